"""Builds a post from a result, adding the undone rolls and the state that the ledger has for its entries."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from repairbay.core import limits
from repairbay.core.diff import apply_changes, invert_changes
from repairbay.core.plan_results import Run
from repairbay.core.questions import Medium
from repairbay.core.results import Entry, Log
from repairbay.core.state import State
from repairbay.render.views import posts
from repairbay.storage.ledger import Ledger

ENTRY_BATCH_SIZE = 100  # a larger batch takes fewer queries, but decodes more entries that are never used


def format_post(ledger: Ledger, result: object, medium: Medium) -> str:
    """Render `result` for `medium`. An entry, a run or a log is rendered as an excerpt of `ledger`."""
    match result:
        case Entry():
            result = _build_excerpt(ledger, result.number - 1, result.number)
        case Run():
            result = _build_excerpt(ledger, result.entries[0].number - 1, result.summary.number)
        case Log():
            result = _build_excerpt(ledger, result.earlier, result.earlier + len(result.entries))
    return posts.render_post(ledger.game, result, medium)


def _build_excerpt(ledger: Ledger, earlier_count: int, last_number: int) -> posts.LogExcerpt:
    # The entries are read again, because the result may predate an undo.
    with ledger.database.transaction():
        entries = ledger.list_entries(earlier_count + 1, last_number)
        undone_rolls = _list_undone_rolls(ledger, entries)
        return posts.LogExcerpt(entries, earlier_count, undone_rolls, _compute_state_after(ledger, last_number))


def _list_undone_rolls(ledger: Ledger, entries: Sequence[Entry]) -> list[Entry]:
    """Return the reverted rolls before `entries` that were made or reverted since the last active roll.

    An unrelated roll must not conceal a reroll, so for each subject that `entries` roll for, the search continues to
    the last active roll for that subject.
    """
    if not entries:
        return []
    first_number = entries[0].number
    candidates = _list_reverted_entries(ledger, entries, first_number)
    subjects, is_recent = {_get_subject(entry) for entry in entries if entry.rolls}, True
    for entry in _iter_entries_reversed(ledger, first_number - 1):
        if entry.rolls and not entry.taken_back_by:
            subjects.discard(_get_subject(entry))
            is_recent = False
        if not is_recent and not subjects:
            break
        candidates += [
            candidate
            for candidate in (entry, *_list_reverted_entries(ledger, [entry], first_number))
            if is_recent or _get_subject(candidate) in subjects
        ]
    undone_rolls = {entry.number: entry for entry in candidates if entry.rolls and entry.taken_back_by}
    return [undone_rolls[number] for number in sorted(undone_rolls)]


def _get_subject(entry: Entry) -> tuple[str, ...]:
    """Return the verb and the first argument of `entry`."""
    return entry.command[:2]


def _list_reverted_entries(ledger: Ledger, entries: Sequence[Entry], end_number: int) -> list[Entry]:
    """Return the entries before `end_number` that `entries` revert."""
    return [ledger.get_entry(number) for entry in entries for number in entry.takes_back if number < end_number]


def _iter_entries_reversed(ledger: Ledger, last_number: int) -> Iterator[Entry]:
    """Yield entries from `last_number` back to the replay limit, so that a first roll never reads the whole log."""
    for batch_end in range(last_number, max(last_number - limits.MAX_REPLAYED_ENTRIES, 0), -ENTRY_BATCH_SIZE):
        yield from reversed(ledger.list_entries(batch_end - ENTRY_BATCH_SIZE + 1, batch_end))


def _compute_state_after(ledger: Ledger, number: int) -> State:
    """Return the state that matches the totals shown for entry `number`.

    For an active entry, that leaves out every undone entry. For any other, it is the state at the time.
    """
    if ledger.get_role(number) == "standing":
        active_entries = takewhile(lambda active: active.entry.number > number, ledger.iter_active_entries_reversed())
        later_changes = [active.revision.changes for active in active_entries]
    else:
        later_changes = [entry.changes for entry in reversed(ledger.list_entries(number + 1, ledger.get_last_number()))]
    inverse_changes = [change for changes in later_changes for change in invert_changes(changes)]
    return apply_changes(ledger.get_state(), inverse_changes)
