"""Base classes of every game's `damage` and `restore`, including the effect of a hit on time (G1).

They declare no fields. Field order is the order of a command's arguments, and each game has its own.
"""

from copy import replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from repairbay.core.builtin_commands.time_moves import describe_idle_workers
from repairbay.core.commands import Move, Outcome, SuggestedCommand
from repairbay.core.dice import Dice
from repairbay.core.errors import Refused
from repairbay.core.fields import about
from repairbay.core.records import clamp
from repairbay.core.state import State, StatePath

Earlier = Annotated[
    bool, about("A forgotten hit, which costs nobody their remaining time.", requires_clock=True, prominent=True)
]


class DamageMove[S: State](Move[S], frozen=True, kw_only=True):
    """A hit. Unless it is `earlier`, it happens at the clock, and so ends every worker's unused time."""

    verb, group = "damage", "bookkeeping"
    # A hit remains valid whatever the gauge holds after an earlier entry is undone.
    is_rebasable = True

    if TYPE_CHECKING:
        earlier: Earlier = False  # each subclass declares this field

    def resolve_dice(self, state: S, dice: Dice) -> Self:
        """Return this move with its random choices made, so that entering it again needs no roll."""
        return self

    def apply_damage(self, state: S) -> Outcome[S]:
        """Return the effect of the hit on its target, leaving time unchanged."""
        raise NotImplementedError

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        move = self.resolve_dice(state, dice)
        return apply_hit_timing(move, move.apply_damage(state), earlier=self.earlier or not state.has_clock)


class RestoreMove[S: State](Move[S], frozen=True, kw_only=True):
    """Damage that the GM removes, with no roll and no time. It is refused for an undamaged target (G4)."""

    verb, group = "restore", "bookkeeping"

    def has_damage(self, state: S) -> bool:
        raise NotImplementedError

    def describe_undamaged_target(self) -> str:
        """Return the reason for the refusal."""
        raise NotImplementedError

    def remove_damage(self, state: S) -> Outcome[S]:
        raise NotImplementedError

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        if not self.has_damage(state):
            raise Refused("G4", self.describe_undamaged_target())
        return self.remove_damage(state)


def apply_hit_timing[S: State](move: Move[S], outcome: Outcome[S], *, earlier: bool) -> Outcome[S]:
    """Return `outcome` with every worker moved to the clock, unless `earlier`. `move` has an `earlier` field."""
    if earlier:
        return outcome
    idle_workers = describe_idle_workers(outcome.state)
    outcome = replace(outcome, state=outcome.state.synchronize_workers())
    if not idle_workers:
        return outcome
    notice = (
        f"A hit that lands now ends the remaining time of {idle_workers}. "
        "A forgotten hit, entered as earlier, costs nobody their time."
    )
    changes: dict[str, Any] = {"earlier": True}
    alternative = SuggestedCommand("To enter it as a forgotten hit", tuple(replace(move, **changes).to_argv()))
    return replace(outcome, notices=(*outcome.notices, notice), alternative=alternative)


def shift_gauge[S: State](state: S, path: StatePath, points: int, maximum: int) -> S:
    """G5: return `state` with `points` added to the value at `path`, clamped to the range 0 to `maximum`."""
    return state.put(path, clamp(state.get(*path) + points, maximum))
