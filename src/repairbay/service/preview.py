"""Previews a move before its dice are rolled, by enumerating every outcome of the move itself."""

from collections.abc import Sequence
from decimal import Decimal
from math import nextafter
from typing import Any

from msgspec import Struct

from repairbay.campaign.replay import LogReplayer, is_ambush
from repairbay.core import limits
from repairbay.core.chance import every_outcome
from repairbay.core.commands import Move, Outcome, list_notices
from repairbay.core.dice import Dice, Throw
from repairbay.core.diff import diff_states
from repairbay.core.errors import BadInput
from repairbay.core.state import State, StatePath
from repairbay.core.timeline import Work
from repairbay.storage.ledger import Ledger


class RequiredRoll(Struct, frozen=True):
    label: str
    count: int
    sides: int


class ValueRange(Struct, frozen=True):
    """A number that the move can change: its current value, and its minimum and maximum over all outcomes."""

    path: StatePath
    now: float
    low: float
    high: float


class Preview(Struct, frozen=True):
    refusal: str | None = None  # why the rules or the seat's permissions forbid the move
    chance: float | None = None  # the probability of passing, or None if the move is not a check
    dice: tuple[RequiredRoll, ...] = ()  # in the order rolled
    work: Work | None = None
    working: tuple[str, ...] = ()  # the lines that do not depend on the dice
    swings: tuple[ValueRange, ...] = ()
    notices: tuple[str, ...] = ()  # the side effects that do not depend on the dice


class _RollCollector:
    """Delegates to `dice`, and adds each roll to the ordered set `required_rolls`."""

    def __init__(self, dice: Dice, required_rolls: dict[RequiredRoll, None]) -> None:
        self._dice, self._required_rolls = dice, required_rolls

    def roll[T](self, throw: Throw[T], label: str) -> T:
        if throw.count > limits.MAX_DICE:
            raise BadInput(f"That takes {throw.count} dice, and the limit is {limits.MAX_DICE}.")
        self._required_rolls[RequiredRoll(label, throw.count, throw.sides)] = None
        return self._dice.roll(throw, label)

    def skip[T](self, throw: Throw[T]) -> None:
        return


def compute_preview(move: Move[Any], ledger: Ledger) -> Preview:
    """Return the preview of `move` in the current state of `ledger`, or raise the move's refusal."""
    required_rolls: dict[RequiredRoll, None] = {}
    outcomes: list[Outcome[Any]] = []
    with ledger.database.transaction():
        state = ledger.get_state()
        ambush_outcome = LogReplayer(ledger).replay_ambush(move).outcome if is_ambush(move) else None

    def play_move(dice: Dice) -> bool | None:
        outcomes.append(ambush_outcome or move.play(state, _RollCollector(dice, required_rolls)))
        return outcomes[-1].passed

    weights = every_outcome(play_move)
    if not required_rolls:
        # The outcome is certain, so a state that exceeds a limit is a certain refusal.
        with ledger.database.transaction():
            ledger.encode_valid_state(outcomes[0].state)
    probability = None if None in weights else weights.get(True, 0) / sum(weights.values())
    if probability == 1 and False in weights:
        probability = nextafter(1, 0)  # rounding must not present a check that can fail as certain
    return Preview(
        chance=probability,
        dice=tuple(required_rolls),
        work=outcomes[0].work,
        working=_intersect_lines([outcome.working for outcome in outcomes]),
        swings=_compute_value_ranges(state, outcomes),
        notices=_intersect_lines([list_notices(state, outcome) for outcome in outcomes]),
    )


def _intersect_lines(groups: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the lines that every group has, in the order of the first."""
    return tuple(line for line in groups[0] if all(line in group for group in groups))


def _compute_value_ranges(state: State, outcomes: list[Outcome[Any]]) -> tuple[ValueRange, ...]:
    current_values, new_values = dict[StatePath, float](), dict[StatePath, list[float]]()
    for outcome in outcomes:
        for change in diff_states(state, outcome.state):
            if not change.affects_time and isinstance(change.delta, Decimal):
                current_values[change.path] = change.old or 0
                new_values.setdefault(change.path, []).append(change.new or 0)
    for path, values in new_values.items():
        if len(values) < len(outcomes):  # some outcome leaves the value unchanged
            values.append(current_values[path])
    return tuple(
        ValueRange(path, current_values[path], min(values), max(values)) for path, values in new_values.items()
    )
