"""Matches the entries that apply a GM's call (H3) to the rolls that offered it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from repairbay.core.builtin_commands.edit_moves import Rename
from repairbay.core.builtin_commands.time_moves import Battle, Downtime
from repairbay.core.parsing import NUMBER_PATTERN
from repairbay.core.results import Entry
from repairbay.core.text import normalize_name


def match_calls(entries: Iterable[Entry]) -> dict[int, int]:
    """Return the number of the roll that each call applies to, by the call's entry number.

    `entries` are the active entries, in order. An entry applies the latest unapplied call in its downtime that has
    the same command. Only the sign of an amount must match, since the GM chooses its size.
    """
    pending: dict[int, set[tuple[str, ...]]] = {}
    roll_numbers = {}
    for entry in entries:
        command = _normalize_command(entry.command)
        if entry.command[0] in (Battle.verb, Downtime.verb):
            pending.clear()
        elif entry.command[0] == Rename.verb:
            old_name, new_name = command[-2:]
            pending = {
                number: {_rename_unit(call, old_name, new_name) for call in calls} for number, calls in pending.items()
            }
        elif matches := [number for number, calls in pending.items() if command in calls]:
            roll_numbers[entry.number] = matches[-1]
            pending[matches[-1]].remove(command)
        if entry.calls and entry.alternative is None:
            pending[entry.number] = {_normalize_command(call.command) for call in entry.calls}
    return roll_numbers


def _normalize_command(argv: Sequence[str]) -> tuple[str, ...]:
    """Return `argv` in canonical form, with each option's numeric value reduced to its sign."""
    normalized = [argv[0]]
    for previous, argument in pairwise(argv):
        amount = argument.strip().replace("−", "-")
        is_amount = previous.startswith("--") and previous != "--" and NUMBER_PATTERN.fullmatch(amount)
        normalized.append(str((float(amount) > 0) - (float(amount) < 0)) if is_amount else normalize_name(argument))
    return tuple(normalized)


def _rename_unit(command: tuple[str, ...], old_name: str, new_name: str) -> tuple[str, ...]:
    return (command[0], new_name, *command[2:]) if command[1:2] == (old_name,) else command
