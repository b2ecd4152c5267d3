"""The append-only log of entries, and the current state that they sum to. Call every method inside a transaction."""

from collections.abc import Iterable, Iterator, Mapping
from copy import replace
from typing import Any, Literal

from msgspec import Struct, ValidationError, json

from repairbay.core.commands import Command
from repairbay.core.errors import BadInput
from repairbay.core.game import Game, find_game, list_installed_games
from repairbay.core.parsing import parse_record
from repairbay.core.plan_results import Run
from repairbay.core.records import to_builtins
from repairbay.core.results import Entry, Revision
from repairbay.core.state import State
from repairbay.core.text import quote_value
from repairbay.storage.database import CORRUPT_REASON, Database, hash_key
from repairbay.storage.seats import SeatStore

# These values are stored. A move is "standing" (active) or "undone". An undo is "redoable" until the next move, and
# "spent" after it. A redo is always "spent".
EntryRole = Literal["standing", "undone", "redoable", "spent"]


class ActiveEntry(Struct, frozen=True):
    """An entry that has not been undone, with what is needed to revert or replay it."""

    entry: Entry
    encoded_move: bytes | None  # None for an ambush and for the summary of an automatic run
    revision: Revision  # the recorded effect, or the recomputed one if an earlier entry has since been undone


def _encode_json(value: object) -> bytes:
    return json.encode(value, order="deterministic")


def _hash_command(command: Command) -> bytes:
    return hash_key(command.verb + _encode_json(command).decode())


class Ledger:
    """Reads and writes the entries, the current state and the idempotency keys in `database`."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._connection = database.connection
        game_name = self._fetch_required_value("SELECT game FROM start")
        if game_name not in list_installed_games():
            raise database.make_file_error(
                f"is a campaign of {quote_value(game_name)}, which is not installed. Install that game first"
            )
        self.game: Game[Any] = find_game(game_name)
        self._state_cache: tuple[bytes, State] | None = None

    @classmethod
    def create(cls, database: Database, state: State) -> Ledger:
        """Create the schema in the empty `database`, with `state` as the initial and the current state."""
        database.create_schema()
        database.connection.execute("INSERT INTO start VALUES (?, ?)", (state.game, _encode_json(state)))
        database.connection.execute("INSERT INTO present VALUES (?)", (_encode_json(state),))
        return cls(database)

    def _fetch_value(self, query: str, *parameters: object) -> Any:
        row = self._connection.execute(query, parameters).fetchone()
        return row and row[0]

    def _fetch_required_value(self, query: str) -> Any:
        value = self._fetch_value(query)
        if value is None:
            raise self.database.make_file_error(CORRUPT_REASON)
        return value

    def get_state(self) -> State:
        """Return the current state. It is cached, so the caller must not mutate it."""
        return self._decode_state(self._fetch_required_value("SELECT state FROM present"))

    def copy_state(self) -> State:
        """Return the current state without sharing any dict with the cached one."""
        state: State = json.decode(self._fetch_required_value("SELECT state FROM present"), type=self.game.state)
        return state

    def _decode_state(self, encoded: bytes) -> State:
        if self._state_cache is None or self._state_cache[0] != encoded:
            self._state_cache = encoded, json.decode(encoded, type=self.game.state)
        return self._state_cache[1]

    def encode_valid_state(self, state: State) -> bytes:
        """Return `state` as JSON, or raise BadInput if that JSON could not be decoded again."""
        encoded = _encode_json(state)
        try:
            self._decode_state(encoded)
        except ValidationError:
            # The roster parser's error names the field and the limit.
            parse_record(type(state), to_builtins(state))
            raise
        return encoded

    def get_last_number(self) -> int:
        """Return the last entry's number, or 0 if the log is empty."""
        return self._fetch_value("SELECT max(number) FROM entry") or 0

    def find_latest_number(self, role: EntryRole) -> int | None:
        number: int | None = self._fetch_value("SELECT max(number) FROM entry WHERE role = ?", role)
        return number

    def get_role(self, number: int) -> EntryRole:
        role: EntryRole = self._fetch_value("SELECT role FROM entry WHERE number = ?", number)
        return role

    def list_active_numbers(self, first: int, last: int) -> list[int]:
        """Return the numbers of the active entries from `first` to `last`, inclusive."""
        query = "SELECT number FROM entry WHERE role = 'standing' AND number BETWEEN ? AND ?"
        return [number for (number,) in self._connection.execute(query, (first, last))]

    def list_entries(self, first: int, last: int) -> list[Entry]:
        """Return the entries from `first` to `last`, inclusive, with `taken_back_by` and `revision` set."""
        rows = self._connection.execute(
            """SELECT record, (SELECT max(by) FROM taken_back JOIN entry AS reverter ON reverter.number = by
                               WHERE entry = e.number AND reverter.role != 'undone'),
                      (SELECT effect FROM reworked WHERE entry = e.number ORDER BY undo DESC LIMIT 1)
               FROM entry AS e WHERE number BETWEEN ? AND ? ORDER BY number""",
            (first, last),
        )
        return [
            replace(
                json.decode(record, type=Entry),
                taken_back_by=reverted_by,
                revision=encoded_revision and json.decode(encoded_revision, type=Revision),
            )
            for record, reverted_by, encoded_revision in rows
        ]

    def get_entry(self, number: int) -> Entry:
        if entries := self.list_entries(number, number):
            return entries[0]
        raise BadInput(f"There is no entry #{number}. The log has {self.get_last_number()}.")

    def iter_active_entries_reversed(self) -> Iterator[ActiveEntry]:
        """Yield the active entries from the latest to the first, reading each row on demand."""
        rows = self._connection.execute(
            """SELECT record, move, (SELECT effect FROM reworked WHERE entry = number ORDER BY undo DESC LIMIT 1)
               FROM entry WHERE role = 'standing' ORDER BY number DESC"""
        )
        try:
            for record, encoded_move, encoded_revision in rows:
                entry = json.decode(record, type=Entry)
                revision = json.decode(encoded_revision, type=Revision) if encoded_revision else None
                yield ActiveEntry(entry, encoded_move, revision or Revision(entry.changes, entry.work))
        finally:
            rows.close()

    def append_entry(self, entry: Entry, state: State, role: EntryRole, move: Command | None = None) -> None:
        """Append `entry` and make `state` the current state. `move` is stored for replay."""
        self._connection.execute("UPDATE present SET state = ?", (self.encode_valid_state(state),))
        if any(change.path[:-1] == (state.worker_kind,) for change in entry.changes):
            SeatStore(self.database).apply_character_rename(entry.changes, state.worker_kind)
        if role == "standing":
            self._connection.execute("UPDATE entry SET role = 'spent' WHERE role = 'redoable'")
        self.insert_entry(entry, role, None if move is None else _encode_json(move))

    def insert_entry(self, entry: Entry, role: EntryRole, encoded_move: bytes | None) -> None:
        """Insert the rows for `entry`, without updating the current state or other entries' roles."""
        row = entry.number, role, _encode_json(entry), encoded_move
        self._connection.execute("INSERT INTO entry VALUES (?, ?, ?, ?)", row)
        reversions = [(number, entry.number) for number in entry.takes_back]
        self._connection.executemany("INSERT INTO taken_back VALUES (?, ?)", reversions)

    def mark_undone(self, undo: Entry, revisions: Mapping[int, Revision]) -> None:
        """Deactivate the entries that `undo` reverts, and store the `revisions` of later entries, by number."""
        self._set_role("undone", undo.takes_back)
        rows = [(number, undo.number, _encode_json(revision)) for number, revision in revisions.items()]
        self._connection.executemany("INSERT INTO reworked VALUES (?, ?, ?)", rows)

    def mark_redone(self, undo: Entry) -> None:
        """Reverse `mark_undone` for `undo`."""
        self._set_role("standing", undo.takes_back)
        self._set_role("spent", [undo.number])
        parameters = min(undo.takes_back), undo.number
        self._connection.execute("DELETE FROM taken_back WHERE entry >= ? AND by = ?", parameters)
        self._connection.execute("DELETE FROM reworked WHERE entry >= ? AND undo = ?", parameters)

    def _set_role(self, role: EntryRole, numbers: Iterable[int]) -> None:
        rows = [(role, number) for number in numbers]
        self._connection.executemany("UPDATE entry SET role = ? WHERE number = ?", rows)

    def store_idempotency_key(self, key: str, command: Command, result: Entry | Run) -> None:
        """Store `result` under the hash of `key` followed by the hash of `command`."""
        entry, run = (result.summary, replace(result, entries=())) if isinstance(result, Run) else (result, None)
        row = hash_key(key) + _hash_command(command), entry.number, run and _encode_json(run)
        self._connection.execute("INSERT INTO request VALUES (?, ?, ?)", row)

    def find_idempotent_result(self, key: str, command: Command) -> Entry | Run | None:
        """Return the result stored under `key`, if any. Raise BadInput if it is not the result of `command`."""
        prefix = hash_key(key)
        query = "SELECT digest, entry, run FROM request WHERE digest BETWEEN ? AND ?"
        row = self._connection.execute(query, (prefix, prefix + b"\xff" * len(prefix))).fetchone()
        if row is None:
            return None
        digest, number, encoded_run = row
        if digest != prefix + _hash_command(command):
            raise BadInput(f"That request has already made entry #{number}, with another command. Send a new one.")
        entry = self.get_entry(number)
        if encoded_run is None:
            return entry
        return replace(json.decode(encoded_run, type=Run), entries=tuple(self.list_entries(*entry.sums_up)))
