"""Executes moves, undos and redos. Each is one transaction that appends to the ledger."""

from copy import replace
from datetime import UTC, datetime
from random import Random
from typing import Any

from repairbay.campaign.replay import LogReplayer, describe_entries, is_ambush
from repairbay.core.commands import Command, Move, Outcome, SuggestedCommand, list_notices
from repairbay.core.dice import RandomDice, RecordingDice, TypedDice
from repairbay.core.diff import apply_changes, diff_states, invert_changes
from repairbay.core.durations import format_game_time
from repairbay.core.errors import Refused
from repairbay.core.messages import Remedy
from repairbay.core.plan_results import RecordedRun, Run
from repairbay.core.results import Entry
from repairbay.storage.ledger import Ledger


class MoveExecutor:
    """The only writer of entries. `rng` rolls the dice, and None selects the system's generator."""

    def __init__(self, ledger: Ledger, rng: Random | None) -> None:
        self._ledger = ledger
        self._replayer = LogReplayer(ledger)
        self._rng = rng

    def create_dice(self) -> RandomDice:
        return RandomDice(self._rng)

    def execute_move(self, move: Move[Any], given_by: str) -> Entry:
        """Apply `move` to the current state, with its typed faces or else random dice, and log it."""
        with self._ledger.database.transaction(writing=True):
            move = move.resolve_references(self._ledger.get_state())
            if is_ambush(move):
                outcome, reverted_numbers = self._replayer.replay_ambush(move)
                entry = self._build_entry(move, given_by, outcome, takes_back=reverted_numbers)
                self._ledger.append_entry(entry, outcome.state, "standing")
                return entry
            faces = getattr(move, "dice", None)
            dice = self.create_dice() if faces is None else TypedDice(faces)
            return self._append_move(move, dice, given_by, has_typed_faces=bool(faces))

    def commit_run(self, command: Command, run: RecordedRun, given_by: str) -> Run:
        """Log the moves of `run` and a summary entry, unless the state has changed since `run` was simulated."""
        with self._ledger.database.transaction(writing=True):
            if self._ledger.get_state() != run.initial_state:
                raise Refused("", "The party changed while the plan was being made, so nothing was played. Try again.")
            entries = tuple(self._append_move(move, TypedDice(faces), given_by) for move, faces in run.moves)
            outcome = Outcome(self._ledger.get_state(), run.headline, passed=run.ending == "done")
            outcome = replace(outcome, notices=list_notices(run.initial_state, outcome))
            summary = self._build_entry(command, given_by, outcome, sums_up=(entries[0].number, entries[-1].number))
            self._ledger.append_entry(summary, outcome.state, "standing")
            changes = diff_states(run.initial_state, outcome.state)
            return Run(run.ending, run.probability, run.check_count, changes, entries, summary)

    def undo_entry(self, command: Command, number: int | None, given_by: str) -> Entry:
        """Revert entry `number`, by default the latest active one. Reverting a summary reverts its whole run."""
        with self._ledger.database.transaction(writing=True):
            target = self._get_undoable_entry(number)
            run_numbers = self._ledger.list_active_numbers(*target.sums_up) if target.sums_up else ()
            reverted_numbers = (*run_numbers, target.number)
            state, revisions = self._replayer.replay_without(set(reverted_numbers))
            rescheduling_lines = tuple(
                f"#{later_number} now runs from {format_game_time(revision.work.start)}"
                for later_number, revision in revisions.items()
                if revision.work and revision.work != self._ledger.get_entry(later_number).apply_revision().work
            )
            calls = (target.alternative,) if target.alternative else ()
            outcome = Outcome(state, f"Took back {describe_entries([target])}.", rescheduling_lines, calls=calls)
            entry = self._build_entry(command, given_by, outcome, takes_back=reverted_numbers)
            self._ledger.append_entry(entry, state, "redoable")
            self._ledger.mark_undone(entry, revisions)
            return entry

    def redo_entry(self, command: Command, expected_number: int | None, given_by: str) -> Entry:
        """Revert the latest undo. If `expected_number` is given, that undo must have reverted that entry."""
        with self._ledger.database.transaction(writing=True):
            undo_number = self._ledger.find_latest_number("redoable")
            if undo_number is None:
                raise Refused("", "There is nothing to redo. An undo can be redone only until the next new entry.")
            undo = self._ledger.get_entry(undo_number)
            target = self._ledger.get_entry(max(undo.takes_back))
            if expected_number not in (None, target.number):
                raise Refused("", f"The next entry to redo is {describe_entries([target])}, not #{expected_number}.")
            state = apply_changes(self._ledger.get_state(), invert_changes(undo.changes))
            entry = self._build_entry(command, given_by, Outcome(state, f"Brought back {describe_entries([target])}."))
            self._ledger.append_entry(entry, state, "spent")
            self._ledger.mark_redone(undo)
            return entry

    def _get_undoable_entry(self, number: int | None) -> Entry:
        number = number or self._ledger.find_latest_number("standing")
        if number is None:
            raise Refused("", "There is nothing to undo.")
        entry = self._ledger.get_entry(number)
        if entry.taken_back_by:
            raise Refused("", f"#{number} has already been taken back, by #{entry.taken_back_by}.")
        if self._ledger.get_role(number) != "standing":
            raise Refused(
                "", t"#{number} is itself an undo or a redo. Use {Remedy('redo')}, or undo the entry that it names."
            )
        return entry

    def _append_move(
        self, move: Move[Any], dice: RecordingDice, given_by: str, *, has_typed_faces: bool = False
    ) -> Entry:
        outcome = move.play(self._ledger.get_state(), dice)
        entry = self._build_entry(move, given_by, outcome, rolls=dice.collect_rolls(), typed=has_typed_faces)
        self._ledger.append_entry(entry, outcome.state, "standing", move)
        return entry

    def _build_entry(self, command: Command, given_by: str, outcome: Outcome[Any], **extra_fields: Any) -> Entry:
        number, previous_state = self._ledger.get_last_number() + 1, self._ledger.get_state()
        remedies = outcome.state.list_remedies(previous_state)
        calls = outcome.calls + tuple(SuggestedCommand(purpose, remedy.argv) for purpose, remedy in remedies)
        if outcome.alternative:
            # The undo offers the alternative. Offering it here would apply the move twice.
            calls += (SuggestedCommand(f"{outcome.alternative.decision}, first undo it", ("undo", str(number))),)
        # str() converts a Message, which msgspec cannot encode.
        return Entry(
            number=number,
            command=tuple(command.to_argv()),
            given_by=given_by,
            entered=datetime.now(UTC).isoformat(timespec="seconds"),
            headline=str(outcome.headline),
            clock=outcome.state.clock,
            passed=outcome.passed,
            working=tuple(map(str, outcome.working)),
            changes=diff_states(previous_state, outcome.state),
            work=outcome.work,
            rulings=tuple(map(str, outcome.rulings)),
            calls=calls,
            notices=tuple(map(str, list_notices(previous_state, outcome))),
            alternative=outcome.alternative,
            **extra_fields,
        )
