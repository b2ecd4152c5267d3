"""The integrity check of a campaign file. It executes no rules, so a changed rule cannot fail an old campaign."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from msgspec import DecodeError, convert, json

from repairbay.campaign import registry
from repairbay.campaign.campaign import Campaign
from repairbay.campaign.commands.log import Redo, Undo
from repairbay.core.diff import Change, PatchConflictError, diff_states, patch_in_place
from repairbay.core.errors import BadInput
from repairbay.core.game import Game
from repairbay.core.plan_results import Run
from repairbay.core.results import Entry, IntegrityCheckResult, Revision
from repairbay.core.state import State
from repairbay.core.text import escape_unprintable, listing
from repairbay.storage.database import Database
from repairbay.storage.ledger import EntryRole
from repairbay.storage.seats import Seat


class InconsistencyError(Exception):
    """The first inconsistency in the file. Later ones are usually its consequences, so they are not collected."""


def check_integrity(campaign: Campaign) -> IntegrityCheckResult:
    """Verify a snapshot of `campaign`, so that writers are not blocked. Raise BadInput if it is inconsistent."""
    with closing(campaign.database.create_snapshot()) as snapshot, snapshot.transaction():
        try:
            entry_count = _IntegrityChecker(snapshot, campaign.game).verify_database()
        except InconsistencyError as error:
            reason = f"is damaged: {escape_unprintable(str(error))}. Keep it, and go back to a copy of it"
            raise snapshot.make_file_error(reason) from None
    return IntegrityCheckResult(str(campaign.path) if campaign.path else None, entry_count)


@contextmanager
def _report_decode_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except DecodeError, BadInput, LookupError, TypeError, ValueError:
        raise InconsistencyError(f"{subject} cannot be read") from None


class _StateAccumulator:
    """Applies recorded changes to `initial_state`. `label` names the sequence of changes in errors."""

    def __init__(self, initial_state: State, label: str) -> None:
        self._state_type, self._label = type(initial_state), label
        self._document = json.decode(json.encode(initial_state))

    def apply_changes(self, number: int, changes: Iterable[Change]) -> None:
        try:
            patch_in_place(self._document, changes)
        except PatchConflictError as conflict:
            raise InconsistencyError(
                f"in {self._label}, entry #{number} does not follow from those before it, at {conflict}"
            ) from None
        except AttributeError, LookupError:
            raise InconsistencyError(f"entry #{number} changes something that the party does not have") from None

    def require_equal(self, current_state: State) -> None:
        with _report_decode_errors(f"the party that {self._label} adds up to"):
            expected_state = convert(self._document, self._state_type)
        if changes := diff_states(expected_state, current_state):
            differences = (
                f"{'.'.join(change.path)} is {_abbreviate_value(change.new)} "
                f"and should be {_abbreviate_value(change.old)}"
                for change in changes
            )
            raise InconsistencyError(
                f"{self._label} does not add up to the party, where {listing(differences, most=3)}"
            )


def _abbreviate_value(value: object) -> str:
    return "absent" if value is None else "present" if isinstance(value, dict) else json.encode(value).decode()[:80]


class _RoleTracker:
    """Derives each entry's role, and which entry reverted it, from the entries' records alone."""

    def __init__(self) -> None:
        self.roles: dict[int, EntryRole] = {}
        self.reversions: set[tuple[int, int]] = set()  # (reverted number, reverting number)
        self._redo_stack: list[Entry] = []

    def add_entry(self, entry: Entry) -> None:
        number, verb = entry.number, entry.command[0]
        if any(self.roles.get(reverted) != "standing" for reverted in entry.takes_back):
            raise InconsistencyError(f"entry #{number} takes back an entry that was not active")
        if any(summarized not in self.roles for summarized in entry.sums_up):
            raise InconsistencyError(f"entry #{number} sums up entries that do not come before it")
        self.reversions.update((reverted, number) for reverted in entry.takes_back)
        if verb == Undo.verb:
            self.roles.update(dict.fromkeys(entry.takes_back, "undone"))
            self.roles[number] = "redoable"
            self._redo_stack.append(entry)
        elif verb == Redo.verb:
            if not self._redo_stack:
                raise InconsistencyError(f"entry #{number} is a redo with no undo before it")
            undo = self._redo_stack.pop()
            self.roles.update(dict.fromkeys(undo.takes_back, "standing"))
            self.roles[undo.number] = self.roles[number] = "spent"
            self.reversions -= {(reverted, undo.number) for reverted in undo.takes_back}
        else:
            while self._redo_stack:
                self.roles[self._redo_stack.pop().number] = "spent"
            self.roles[number] = "standing"


def _read_schema(database: Database) -> set[tuple[str, str]]:
    return set(database.connection.execute("SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL"))


class _IntegrityChecker:
    def __init__(self, database: Database, game: Game[Any]) -> None:
        self._database, self._connection, self._game = database, database.connection, game

    def verify_database(self) -> int:
        """Return the number of entries, or raise InconsistencyError."""
        if not self._database.is_intact():
            raise InconsistencyError("some of its pages are broken")
        self._verify_schema()
        entry_count = self._verify_log()
        self._verify_seats_and_idempotency_keys()
        return entry_count

    def _verify_schema(self) -> None:
        with closing(Database(None)) as reference:
            reference.create_schema()
            if missing := _read_schema(reference) - _read_schema(self._database):
                raise InconsistencyError(f"its table {min(missing)[0]} is missing or altered")

    def _verify_log(self) -> int:
        """Verify that both the whole log and its active entries, which undo rewinds, sum to the current state."""
        initial_state = self._read_state("start", "the first party")
        current_state = self._read_state("present", "the party")
        full_log = _StateAccumulator(initial_state, "the log")
        active_log = _StateAccumulator(initial_state, "the active part of the log")
        tracker, revisions, changes_by_number = _RoleTracker(), self._read_revisions(), {}
        for entry in self._iter_entries():
            full_log.apply_changes(entry.number, entry.changes)
            tracker.add_entry(entry)
            changes_by_number[entry.number] = revisions.get(entry.number, entry).changes
        full_log.require_equal(current_state)
        self._verify_roles(tracker)
        for number, changes in changes_by_number.items():
            if tracker.roles[number] == "standing":
                active_log.apply_changes(number, changes)
        active_log.require_equal(current_state)
        return len(changes_by_number)

    def _read_state(self, table: str, subject: str) -> State:
        with _report_decode_errors(subject):
            ((encoded,),) = self._connection.execute(f"SELECT state FROM {table}")
            state: State = json.decode(encoded, type=self._game.state)
            return state

    def _iter_entries(self) -> Iterator[Entry]:
        command_types = registry.get_logged_commands(self._game)
        rows = self._connection.execute("SELECT number, record, move FROM entry ORDER BY number")
        for expected_number, (number, record, encoded_move) in enumerate(rows, 1):
            with _report_decode_errors(f"entry #{number}"):
                entry = json.decode(record, type=Entry)
                command_type = command_types[entry.command[0]]
                if encoded_move is not None:
                    json.decode(encoded_move, type=command_type)
            if not expected_number == number == entry.number:
                raise InconsistencyError(f"entry #{expected_number} is missing")
            yield entry

    def _read_revisions(self) -> dict[int, Revision]:
        with _report_decode_errors("what an undo did to later entries"):
            rows = self._connection.execute("SELECT entry, effect FROM reworked ORDER BY undo")
            return {number: json.decode(encoded, type=Revision) for number, encoded in rows}

    def _verify_roles(self, tracker: _RoleTracker) -> None:
        mismatches = set(self._connection.execute("SELECT number, role FROM entry")) ^ tracker.roles.items()
        mismatches |= set(self._connection.execute("SELECT entry, by FROM taken_back")) ^ tracker.reversions
        if mismatches:
            number = min((number for number, _ in mismatches), key=str)  # a corrupt row can hold any type
            raise InconsistencyError(f"whether entry #{number} is taken back does not agree with the log")

    def _verify_seats_and_idempotency_keys(self) -> None:
        with _report_decode_errors("a seat"):
            for (record,) in self._connection.execute("SELECT record FROM seat"):
                json.decode(record, type=Seat)
        with _report_decode_errors("an automatic run"):
            for (encoded_run,) in self._connection.execute("SELECT run FROM request WHERE run IS NOT NULL"):
                json.decode(encoded_run, type=Run)
        for (number,) in self._connection.execute("SELECT entry FROM request EXCEPT SELECT number FROM entry"):
            raise InconsistencyError(f"entry #{number} is missing")
