"""Selective undo by rewind and replay, for `undo ENTRY` and for the work that an ambush interrupts.

As in a rebase, the state is rewound by inverting the recorded changes, and each later move is replayed with its
recorded faces. Inverting only the reverted entry would not do, because later results can depend on it. After an undo,
a move must give the same result, possibly at an earlier time. After an ambush, it must only be legal. Any other move
is a conflict, and the command is refused.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from copy import replace
from math import inf
from typing import Any, NamedTuple, TypeGuard

import msgspec

from repairbay.campaign import registry
from repairbay.campaign.call_matching import match_calls
from repairbay.core import limits
from repairbay.core.builtin_commands.time_moves import Battle
from repairbay.core.commands import Move, Outcome, include_if, list_notices
from repairbay.core.dice import TypedDice
from repairbay.core.diff import Change, PatchConflictError, apply_changes, diff_states, invert_changes, rebase_changes
from repairbay.core.errors import Refused, RepairbayError
from repairbay.core.messages import Remedy
from repairbay.core.results import Entry, Revision
from repairbay.core.state import State, StatePath
from repairbay.core.text import listing
from repairbay.storage.ledger import ActiveEntry, Ledger


class ReplayConflictError(Exception):
    """An entry cannot be replayed, or gives a different result."""


class UndoResult(NamedTuple):
    state: State
    revisions: dict[int, Revision]  # by entry number, for the later entries whose effect changed


class AmbushResult(NamedTuple):
    outcome: Outcome[Any]
    reverted_numbers: tuple[int, ...]


def is_ambush(move: Move[Any]) -> TypeGuard[Battle[Any]]:
    """Return whether `move` is a battle that starts at a stated time, which can be before the clock."""
    return isinstance(move, Battle) and move.after is not None


def describe_entries(entries: Collection[Entry]) -> str:
    """Return the number and headline of each of `entries`, for use inside a sentence."""
    return listing((f"#{entry.number} ({entry.headline.removesuffix('.')})" for entry in entries), most=8)


class LogReplayer:
    """Computes the state that results from reverting entries of `ledger`. It writes nothing."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._command_types = registry.get_logged_commands(ledger.game)

    def replay_without(self, numbers: Collection[int]) -> UndoResult:
        """Return the current state without the entries `numbers`, or raise Refused if others depend on them."""
        first_number = min(numbers)
        state, active_entries = self._rewind_state(lambda active: active.entry.number <= first_number, len(numbers))
        revisions, conflicts = {}, []
        roll_numbers = match_calls(active.entry for active in active_entries)
        for active in active_entries:
            if active.entry.number in numbers:
                continue
            try:
                if roll_numbers.get(active.entry.number) in numbers:
                    raise ReplayConflictError
                state, revision = self._replay_after_undo(active, state)
            except ReplayConflictError:
                conflicts.append(active.entry)
                continue
            if revision != active.revision:
                revisions[active.entry.number] = revision
        if conflicts:
            verb = "depends" if len(conflicts) == 1 else "depend"
            raise Refused(
                "",
                t"{describe_entries(conflicts)} {verb} on #{max(numbers)}. Undo from the latest, or correct it with "
                t"{Remedy('edit')}.",
            )
        return UndoResult(state, revisions)

    def replay_ambush(self, battle: Battle[Any]) -> AmbushResult:
        """Return the outcome of `battle`, reverting or truncating the work that ends after it starts (rule G2)."""
        state, active_entries = self._ledger.get_state(), list[ActiveEntry]()
        start_minute = battle.compute_start_minute(state)
        if state.clock > start_minute:
            state, active_entries = self._rewind_state(lambda active: _get_previous_clock(active) <= start_minute)
        if state.clock > start_minute:
            raise Refused(
                "G2", "The work under way then came with the roster, and cannot be taken back. Give a later time."
            )
        working, reverted_numbers, conflicts = [], list[int](), []
        roll_numbers = match_calls(active.entry for active in active_entries)
        for active in active_entries:
            entry, work = active.entry, active.revision.work
            try:
                if work and work.end > start_minute:
                    state, description = self._truncate_work(active, state, start_minute - work.start)
                    reverted_numbers.append(entry.number)
                elif (roll_number := roll_numbers.get(entry.number)) in reverted_numbers:
                    description = f"is taken back, as the GM's call on #{roll_number}: {entry.headline}"
                    reverted_numbers.append(entry.number)
                else:
                    state, description = self._replay_before_ambush(active, state)
                if description:
                    working.append(f"#{entry.number} {description}")
            except ReplayConflictError:
                conflicts.append(entry)
        if conflicts:
            raise Refused(
                "G2", f"The ambush would take back work needed by {describe_entries(conflicts)}. Undo that first."
            )
        outcome = battle.play(state, TypedDice([]))
        rulings = include_if(reverted_numbers, "Only what was done before the attack counts (G2).")
        outcome = Outcome(outcome.state, outcome.headline, tuple(working), rulings=rulings)
        return AmbushResult(outcome, tuple(reverted_numbers))

    def _rewind_state(
        self, is_earliest: Callable[[ActiveEntry], bool], reverted_count: int = 1
    ) -> tuple[State, list[ActiveEntry]]:
        """Return the state before the latest entry that satisfies `is_earliest`, and the entries from it onwards.

        The `reverted_count` entries that will not be replayed count as one towards the limit.
        """
        active_entries = []
        for active in self._ledger.iter_active_entries_reversed():
            active_entries.append(active)
            if is_earliest(active):
                break
            if len(active_entries) >= limits.MAX_REPLAYED_ENTRIES + reverted_count - 1:
                raise Refused(
                    "",
                    t"That reaches back more than {limits.MAX_REPLAYED_ENTRIES:,} entries. Correct it with "
                    t"{Remedy('edit')}.",
                )
        changes = [change for active in active_entries for change in invert_changes(active.revision.changes)]
        return apply_changes(self._ledger.get_state(), changes), active_entries[::-1]

    def _decode_move(self, active: ActiveEntry) -> Move[Any]:
        try:
            move = msgspec.json.decode(active.encoded_move or b"", type=self._command_types[active.entry.command[0]])
        except KeyError, msgspec.DecodeError:
            raise ReplayConflictError from None
        assert isinstance(move, Move)
        return move

    def _replay_after_undo(self, active: ActiveEntry, state: State) -> tuple[State, Revision]:
        """Apply `active` to `state`, and return the new state and the entry's recomputed effect."""
        if active.encoded_move is None:
            # An ambush depends on all earlier entries, so its changes apply only if their old values still match.
            try:
                return apply_changes(state, active.revision.changes), active.revision
            except PatchConflictError, RepairbayError, msgspec.ValidationError:
                raise ReplayConflictError from None
        entry, move = active.entry, self._decode_move(active)
        outcome = _replay_move(move, state, _list_faces(entry))
        changes = diff_states(state, outcome.state)
        is_unchanged = outcome.working == entry.working and _get_deltas(changes) == _get_deltas(active.revision.changes)
        if not is_unchanged and not move.is_rebasable:
            raise ReplayConflictError
        notices = tuple(map(str, list_notices(state, outcome)))
        return outcome.state, Revision(
            changes,
            outcome.work,
            headline=None if outcome.headline == entry.headline else str(outcome.headline),
            notices=None if notices == entry.notices else notices,
            clock=None if outcome.state.clock == entry.clock else outcome.state.clock,
        )

    def _replay_before_ambush(self, active: ActiveEntry, state: State) -> tuple[State, str]:
        """Apply completed work or an instantaneous move to `state`. The text describes a changed result, if any."""
        if active.entry.sums_up:
            return state, ""
        move = self._decode_move(active)
        try:
            outcome = _replay_move(move, state, _list_faces(active.entry))
        except ReplayConflictError:
            # A hit may no longer require the die that it rolled.
            outcome = _replay_move(move, state, [])
        if _get_deltas(diff_states(state, outcome.state)) == _get_deltas(active.revision.changes):
            return outcome.state, ""
        if active.revision.work:
            # Refunded stock was unavailable when the work was done, so the recorded changes take precedence.
            with suppress(PatchConflictError):
                recorded_changes = [change for change in active.revision.changes if not change.affects_time]
                return rebase_changes(replace(state, time=outcome.state.time), recorded_changes), ""
        return outcome.state, f"is applied again, without that work: {outcome.headline}"

    def _truncate_work(self, active: ActiveEntry, state: State, elapsed_minutes: int) -> tuple[State, str]:
        """Apply the first `elapsed_minutes` of `active` to `state`, if partial work counts, and describe the result."""
        partial_move = self._decode_move(active).truncate_work(state, elapsed_minutes) if elapsed_minutes > 0 else None
        if partial_move is None:
            return state, f"is taken back: {active.entry.headline}"
        outcome = _replay_move(partial_move, state, [])
        return outcome.state, f"is cut short: {outcome.headline}"


def _list_faces(entry: Entry) -> list[int]:
    return [face for roll in entry.rolls for face in roll.faces]


def _replay_move(move: Move[Any], state: State, faces: list[int]) -> Outcome[Any]:
    dice = TypedDice(faces)
    try:
        outcome = move.resolve_references(state).play(state, dice)
        dice.collect_rolls()  # raises if faces are left over
    except RepairbayError:
        raise ReplayConflictError from None
    return outcome


def _get_deltas(changes: tuple[Change, ...]) -> dict[StatePath, object]:
    return {change.path: change.delta for change in changes if not change.affects_time and change.delta}


def _get_previous_clock(active: ActiveEntry) -> float:
    """Return the clock before `active` in minutes, or infinity if the entry did not change the clock."""
    return next((change.old for change in active.revision.changes if change.path == ("time", "clock")), inf)
