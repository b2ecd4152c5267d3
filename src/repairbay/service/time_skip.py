"""Decides whether a move advances the shared clock by so much that it needs the `bookkeeping` grant."""

from copy import replace
from random import Random
from typing import Any

from repairbay.core.builtin_commands.time_moves import Wait
from repairbay.core.commands import Move
from repairbay.core.dice import RandomDice
from repairbay.core.errors import RepairbayError
from repairbay.core.fields import get_fields
from repairbay.core.state import State

MAX_ADVANCE_MINUTES = 12 * 60  # covers a long night's sleep


def is_time_skip(move: Move[Any], state: State) -> bool:
    """Return whether `move` advances `state.clock` by an amount that the player chose and the GM did not allow.

    A wait may only catch up with the clock. Work may run to the deadline. With no deadline, it may advance the clock
    by `MAX_ADVANCE_MINUTES`, or by as much as it does with its default duration and count, whichever is more.
    A required argument of `move` can be None, when a page asks whether to offer the move at all.
    """
    if not state.has_clock:
        return False
    if isinstance(move, Wait):
        return move.by is None or state.time.free(move.by) + (move.duration or 1) > state.clock
    fields = get_fields(type(move)).values()
    overridden_fields = [
        field for field in fields if field.descriptor.is_number and getattr(move, field.name) != field.default
    ]
    if not overridden_fields or any(field.required and getattr(move, field.name) is None for field in fields):
        return False
    clock, deadline = _simulate_clock(move, state), state.time.deadline
    if clock <= (state.clock + MAX_ADVANCE_MINUTES if deadline is None else max(deadline, state.clock)):
        return False
    if any(field.required and field.descriptor.is_duration for field in overridden_fields):
        return True
    defaults = {field.name: field.default for field in overridden_fields if not field.required}
    return clock > _simulate_clock(replace(move, **defaults), state)


def _simulate_clock(move: Move[Any], state: State) -> int:
    """Return the clock after `move`. A move that the rules refuse leaves it unchanged, and reports its own error."""
    try:
        clock: int = move.play(state, RandomDice(Random(0))).state.clock
    except RepairbayError:
        return state.clock
    return clock
