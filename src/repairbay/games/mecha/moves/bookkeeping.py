"""Hits, spent and destroyed weapons, salvage, and what the GM grants."""

from copy import replace
from typing import Annotated, Any

from repairbay.core.builtin_commands import time_moves
from repairbay.core.builtin_commands.damage import DamageMove, Earlier, RestoreMove, shift_gauge
from repairbay.core.builtin_commands.edit_moves import add_unit
from repairbay.core.commands import Move, Outcome, include_if
from repairbay.core.dice import Dice
from repairbay.core.errors import Refused
from repairbay.core.fields import Count, Field, Name, Positive, Text, about
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.records import clamp
from repairbay.core.text import counted, humanize_identifier, listing, require_name
from repairbay.core.units import get_unit_kinds, validate_references
from repairbay.games.mecha.moves.base import MachineName, MechaOutcome
from repairbay.games.mecha.state import MechaState, Part, Weapon


class Downtime(time_moves.Downtime[MechaState], frozen=True, kw_only=True):
    """Begin a downtime, and grant every machine its repair attempts."""

    example = "downtime --attempts 2"

    attempts: Annotated[Count, about("Attempts for each machine.")] = 1

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        state = super().play(state, dice).state
        machines = {name: replace(machine, attempts=self.attempts) for name, machine in state.machine.items()}
        return Outcome(
            replace(state, machine=machines), f"A downtime begins, with {counted(self.attempts, 'attempt')} each."
        )


class Damage(DamageMove[MechaState], frozen=True, kw_only=True):
    """Record a hit, and any part that it takes off."""

    example = "damage Petrel 30 --lose left_leg"

    machine: MachineName
    points: Annotated[Count, about("Durability lost.", positional=True)]
    lose: Annotated[tuple[Part, ...], about("A part that is lost.")] = ()
    earlier: Earlier = False  # accepted as in every game; with no clock, no hit moves anyone's time

    def apply_damage(self, state: MechaState) -> MechaOutcome:
        machine = state.machine[self.machine]
        if not self.points and set(self.lose) <= set(machine.lost):
            raise Refused(
                "G4", t"That hit does nothing. Give some damage, or {OptionRef('lose')} a part that is still there."
            )
        durability = clamp(machine.durability - self.points, machine.max_durability)
        effects = (
            *include_if(self.points, f"takes {self.points} damage"),
            *include_if(self.lose, f"loses its {listing(map(humanize_identifier, dict.fromkeys(self.lose)))}"),
        )
        state = state.update("machine", self.machine, durability=durability, lost=machine.lost + self.lose)
        return Outcome(state, f"{self.machine} {listing(effects)}.")


class Restore(RestoreMove[MechaState], frozen=True, kw_only=True):
    """Give durability back by the GM's word, with no roll and no attempt."""

    example = "restore Petrel 20"

    machine: MachineName
    points: Annotated[Positive, about("Durability restored.", positional=True)]

    def has_damage(self, state: MechaState) -> bool:
        machine = state.machine[self.machine]
        return machine.durability < machine.max_durability

    def describe_undamaged_target(self) -> str:
        return f"{self.machine} is already at full durability."

    def remove_damage(self, state: MechaState) -> MechaOutcome:
        maximum = state.machine[self.machine].max_durability
        state = shift_gauge(state, ("machine", self.machine, "durability"), self.points, maximum)
        return Outcome(state, f"The GM restores {self.machine}'s durability.")


class WeaponMove(Move[MechaState], frozen=True, kw_only=True):
    group = "bookkeeping"

    machine: MachineName
    weapon: Annotated[Name, about("Its weapon.", form_help="", positional=True)]

    @classmethod
    def list_suggestions(cls, field: Field, state: Any) -> list[str]:
        if field.name == "weapon":
            return sorted({name for machine in state.machine.values() for name in machine.weapon})
        return super().list_suggestions(field, state)

    def require_intact_weapon(self, state: MechaState) -> tuple[str, Weapon]:
        weapons = state.machine[self.machine].weapon
        name = require_name(self.weapon, weapons, f"weapon on {self.machine} called")
        if weapons[name].destroyed:
            resupply_command = Remedy("resupply", self.machine)
            raise Refused("M8", t"{self.machine}'s {name} is destroyed. To restore it, {resupply_command}.")
        return name, weapons[name]


class Fire(WeaponMove, frozen=True, kw_only=True):
    """Record spent ammunition."""

    verb, example = "fire", "fire Halberd Cannon 2"

    shots: Annotated[Positive, about("Ammunition spent.", positional=True)] = 1

    def actors(self, state: MechaState) -> tuple[str, ...]:
        return (state.machine[self.machine].pilot,)

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        name, weapon = self.require_intact_weapon(state)
        if self.shots > weapon.ammo:
            problem = (
                Message(t"has {weapon.ammo} ammunition left. To refill it, {Remedy('resupply', self.machine)}")
                if weapon.max_ammo
                else "uses no ammunition"
            )
            raise Refused("G5", t"{self.machine}'s {name} {problem}.")
        state = state.update("machine", self.machine, "weapon", name, ammo=weapon.ammo - self.shots)
        return Outcome(state, f"{self.machine} fires {counted(self.shots, 'shot')} from its {name}.")


class Destroy(WeaponMove, frozen=True, kw_only=True):
    """Record a broken weapon."""

    verb, example = "destroy", "destroy Halberd Cannon"

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        name, _ = self.require_intact_weapon(state)
        state = state.update("machine", self.machine, "weapon", name, destroyed=True)
        return Outcome(state, f"{self.machine}'s {name} is destroyed.")


class Loot(Move[MechaState], frozen=True, kw_only=True):
    """Salvage a limb from an enemy machine."""

    verb, group, example = "loot", "bookkeeping", "loot Talon left_leg --issue 'slow on ice'"

    name: Annotated[Name, about("What to call it.", positional=True)]
    part: Annotated[Part, about("The place where it goes.", positional=True)]
    issue: Annotated[Text, about("The incompatibility that it brings.")] = ""

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        state = add_unit(
            state, get_unit_kinds(MechaState)["salvage"], self.name, {"part": self.part, "issue": self.issue}
        )
        return Outcome(
            validate_references(state), f"The party salvages {self.name}, a {humanize_identifier(self.part)}."
        )
