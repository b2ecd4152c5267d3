"""Hits, points that the GM restores, and looted spare parts."""

from copy import replace
from typing import Annotated

from repairbay.core.builtin_commands.damage import DamageMove, Earlier, RestoreMove, shift_gauge
from repairbay.core.commands import Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.errors import BadInput
from repairbay.core.fields import Name, Positive, about
from repairbay.core.messages import OptionRef
from repairbay.core.text import counted, find_name, listing
from repairbay.core.units import validate_references
from repairbay.games.hummel.moves.base import HummelOutcome, TankName
from repairbay.games.hummel.state import HummelState, Spares


class ThresholdMove(Move[HummelState], frozen=True, kw_only=True):
    """A move that adds points to a tank's DT or OST, or takes them away."""

    tank: TankName
    points: Annotated[Positive, about("How many points.", positional=True)]
    ost: Annotated[bool, about("OST, not DT.")] = False

    @property
    def threshold(self) -> str:
        return "ost" if self.ost else "dt"

    def shift_threshold(self, state: HummelState, points: int) -> HummelState:
        maximum = getattr(state.tank[self.tank], f"max_{self.threshold}")
        return shift_gauge(state, ("tank", self.tank, self.threshold), points, maximum)


class Damage(ThresholdMove, DamageMove[HummelState], frozen=True, kw_only=True):
    """Record a hit."""

    example = "damage Nashorn 3"

    earlier: Earlier = False

    def apply_damage(self, state: HummelState) -> HummelOutcome:
        headline = f"{self.tank} takes {self.points} {self.threshold.upper()} damage."
        return Outcome(self.shift_threshold(state, -self.points), headline)


class Restore(ThresholdMove, RestoreMove[HummelState], frozen=True, kw_only=True):
    """Give points back by the GM's word, with no roll and no time."""

    example = "restore Bison 2 --ost"

    def has_damage(self, state: HummelState) -> bool:
        tank = state.tank[self.tank]
        return tank.ost < tank.max_ost if self.ost else tank.dt < tank.max_dt

    def describe_undamaged_target(self) -> str:
        return f"{self.tank} is already at its full {self.threshold.upper()}."

    def remove_damage(self, state: HummelState) -> HummelOutcome:
        headline = f"The GM restores {self.tank}'s {self.threshold.upper()}."
        return Outcome(self.shift_threshold(state, self.points), headline)


class Loot(Move[HummelState], frozen=True, kw_only=True):
    """Add spare parts to a lot, or start a new lot."""

    verb, group, example = "loot", "bookkeeping", "loot Bearings 2 --fits Nashorn"

    lot: Annotated[Name, about("The lot's name.", positional=True)]
    count: Annotated[Positive, about("How many units.", positional=True)] = 1
    fits: Annotated[tuple[Name, ...], about("The tanks that a new lot fits.", refers=("tank",))] = ()

    def play(self, state: HummelState, dice: Dice) -> HummelOutcome:
        name = find_name(self.lot, state.spares) or self.lot
        lot = state.spares.get(name, Spares(count=0, fits=self.fits))
        if name not in state.spares and not self.fits:
            raise BadInput(t"{name} is a new lot, so say which tanks it fits, with {OptionRef('fits')}.")
        if self.fits and set(self.fits) != set(lot.fits):
            raise BadInput(f"The lot {name} fits {listing(lot.fits) or 'no tank'}. Give these another name.")
        state = validate_references(state.put(("spares", name), replace(lot, count=lot.count + self.count)))
        return Outcome(state, f"The party adds {counted(self.count, 'spare part')} to {name}.")
