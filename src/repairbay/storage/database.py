"""The campaign's SQLite database: its schema, its transactions, and the translation of its errors."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path, PurePath
from threading import RLock
from time import monotonic
from typing import Any
from urllib.parse import quote
lazy from hashlib import sha256
lazy from traceback import clear_frames

import msgspec

from repairbay.core.diff import PatchConflictError
from repairbay.core.errors import BadInput
from repairbay.core.messages import Message, Remedy
from repairbay.core.text import escape_unprintable
from repairbay.storage.generations import Generation, append_generation, contains_generation, get_latest_generation

APPLICATION_ID = int.from_bytes(b"RBay")
FORMAT_VERSION = 2
BUSY_TIMEOUT_SECONDS = 60  # a longer timeout outlasts more writers, but reports a stuck one later
BUSY_POLL_SECONDS = 0.02  # a shorter interval is fairer to waiting writers and notices Ctrl-C sooner, but uses more CPU
HEADER_BYTES = 100  # the size of SQLite's file header

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE start (game TEXT NOT NULL, state BLOB NOT NULL);
CREATE TABLE present (state BLOB NOT NULL);
CREATE TABLE entry (number INTEGER PRIMARY KEY, role TEXT NOT NULL, record BLOB NOT NULL, move BLOB);
CREATE INDEX entry_by_role ON entry (role, number);
CREATE TABLE taken_back (entry INTEGER, by INTEGER, PRIMARY KEY (entry, by)) WITHOUT ROWID;
CREATE TABLE reworked (entry INTEGER, undo INTEGER, effect BLOB NOT NULL, PRIMARY KEY (entry, undo)) WITHOUT ROWID;
CREATE TABLE request (digest BLOB PRIMARY KEY, entry INTEGER NOT NULL, run BLOB) WITHOUT ROWID;
CREATE TABLE seat (name TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE seat_key (digest BLOB PRIMARY KEY, seat TEXT NOT NULL, last_used TEXT);
CREATE TABLE setting (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE generation (number INTEGER PRIMARY KEY, token BLOB NOT NULL);
"""

# Each reason completes a sentence that starts with the file's name.
REASONS_BY_ERROR_CODE = {
    sqlite3.SQLITE_NOTADB: Message(
        t"is not a Repairbay campaign. To start one from a roster, use {Remedy('new', 'FILE', **{'from': 'ROSTER'})}"
    ),
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is. Nothing was changed",
    sqlite3.SQLITE_FULL: "cannot be saved, because the disk is full. Nothing was changed",
    sqlite3.SQLITE_IOERR: "cannot be read or saved. The disk may be full or unplugged. Nothing was changed",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened or saved. Check that you may write to it and to its folder",
    sqlite3.SQLITE_BUSY: "is held by another program. Close that, and try again. Nothing was changed",
}
CORRUPT_REASON = "is damaged or cut short. Go back to a copy of it"
REPLACED_REASON = (
    "has been moved, deleted or replaced since it was opened. "
    "Put it back, or restart Repairbay to open the file that is there now. Nothing was changed"
)
MODIFIED_REASON = "was modified by another program while this command ran. Nothing was changed. Try again"


def hash_key(key: str) -> bytes:
    """Return a 160-bit hash of `key`. Campaign files are shared, so they must not contain access keys."""
    return sha256(key.encode(errors="replace")).digest()[:20]


def roll_back_on_interrupt[**P, R](method: Callable[P, R]) -> Callable[P, R]:
    """Wrap `method` so that a KeyboardInterrupt cannot leave a transaction open.

    An interrupt on entry to or exit from a `with` block leaves its transaction open while the traceback is referenced.
    In a notebook, later commands would join it and never be committed. Clearing the frames rolls it back at once.
    """

    @wraps(method)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return method(*args, **kwargs)
        except KeyboardInterrupt as interrupt:
            clear_frames(interrupt.__traceback__)
            raise

    return wrapper


def get_error_code(error: BaseException | None) -> int:
    """Return the primary SQLite result code of `error`, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def build_uri(path: PurePath) -> str:
    """Return a URI that opens the absolute `path` without creating it.

    Separators are percent-encoded too. `Path.as_uri` makes a UNC server name the URI's authority, which SQLite rejects.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?mode=rw"


def _get_signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


class Database:
    """One SQLite connection to `path`, or to memory if that is None. A lock serializes the threads' transactions.

    It uses the rollback journal and not a write-ahead log, so that a plain copy of the file is a complete backup as
    soon as a command has finished.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path  # as the user spelled it, for messages
        self.absolute_path = path and path.absolute()
        self._lock = RLock()
        self._opened_status: os.stat_result | None = None  # set by `require_campaign`
        self._is_campaign = False
        self._generation: Generation | None = None  # the latest that this connection has read or committed
        self._write_error: str | None = None  # set by `detach_read_only`
        uri = build_uri(self.absolute_path) if self.absolute_path else ":memory:"
        try:
            self.connection = sqlite3.connect(
                uri, timeout=BUSY_POLL_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            self.connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's volatile cache
        except sqlite3.Error as error:
            raise self._translate_error(error) from None

    def create_schema(self) -> None:
        self._is_campaign = True
        for statement in SCHEMA.split(";"):
            self.connection.execute(statement)

    def require_campaign(self) -> None:
        """Verify that the file is a campaign, now and before each transaction, as a server holds it for days."""
        self._opened_status, self._is_campaign = self._stat_file(), True
        if self._opened_status.st_size < HEADER_BYTES:
            raise self.make_file_error("is not a Repairbay campaign: it is empty or cut short. Go back to a copy of it")
        with self.transaction():
            pass
        try:
            # An acknowledged command must survive a power failure.
            self._execute_with_busy_retry("PRAGMA synchronous = EXTRA")
            # The file is then written only at COMMIT, so an earlier modification is another program's.
            self._execute_with_busy_retry("PRAGMA cache_spill = OFF")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._translate_error(error) from error

    def _stat_file(self) -> os.stat_result:
        assert self.absolute_path
        try:
            return self.absolute_path.stat()
        except OSError:
            raise self.make_file_error(REPLACED_REASON) from None

    def _read_pragma(self, name: str) -> Any:
        return self.connection.execute(f"PRAGMA {name}").fetchone()[0]

    def get_format_version(self) -> int:
        return int(self._read_pragma("user_version"))

    def _require_usable(self, opened_status: os.stat_result) -> os.stat_result:
        """Verify the file against `opened_status` at the start of a transaction, and return its current status."""
        current_status = self._stat_file()
        is_stale_copy = self._write_error and _get_signature(opened_status) != _get_signature(current_status)
        if is_stale_copy or not os.path.samestat(opened_status, current_status):
            raise self.make_file_error(REPLACED_REASON)
        if self._read_pragma("application_id") != APPLICATION_ID:
            raise self.make_file_error(
                REPLACED_REASON if self._generation else REASONS_BY_ERROR_CODE[sqlite3.SQLITE_NOTADB]
            )
        if (version := self.get_format_version()) > FORMAT_VERSION:
            raise self.make_file_error(
                f"is in format {version}, from a newer Repairbay. This one reads up to {FORMAT_VERSION}, so upgrade it"
            )
        if self._write_error:
            return current_status
        # SQLite does not detect truncation within the last page, and would pad it with zeros.
        if version < 1 or current_status.st_size < self._read_pragma("page_count") * self._read_pragma("page_size"):
            raise self.make_file_error(CORRUPT_REASON)
        if self._generation and not (
            version == FORMAT_VERSION and contains_generation(self.connection, self._generation)
        ):
            raise self.make_file_error(REPLACED_REASON)
        if version == FORMAT_VERSION:
            self._generation = get_latest_generation(self.connection)
        return current_status

    def _execute_with_busy_retry(self, statement: str) -> None:
        """Execute `statement`, retrying for up to `BUSY_TIMEOUT_SECONDS` while the file is locked.

        SQLite's own busy handler ignores Ctrl-C, and its back-off lets later writers starve earlier ones.
        """
        deadline = monotonic() + BUSY_TIMEOUT_SECONDS
        while True:
            try:
                self.connection.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                if get_error_code(error) != sqlite3.SQLITE_BUSY or monotonic() >= deadline:
                    raise

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        """Run the block atomically, under the write lock if `writing`. A nested transaction joins the outer one."""
        with self._lock:
            try:
                if self.connection.in_transaction:
                    yield
                    return
                with self.connection:
                    status, change_count = self._begin_transaction(writing), self.connection.total_changes
                    yield
                    self._commit_transaction(status, has_changes=self.connection.total_changes != change_count)
            except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError, PatchConflictError) as error:
                raise self._translate_error(error) from error

    def _begin_transaction(self, writing: bool) -> os.stat_result | None:
        """Take the lock and verify the campaign file, if there is one. Return the file's status."""
        if self._opened_status:
            # SQLite reuses cached pages while the file's change counter is equal, as it can be in another copy.
            self.connection.execute("PRAGMA shrink_memory")
        self._execute_with_busy_retry("BEGIN IMMEDIATE" if writing and not self._write_error else "BEGIN")
        self._execute_with_busy_retry("PRAGMA schema_version")  # a reader takes its lock at its first read
        return self._require_usable(self._opened_status) if self._opened_status else None

    def _commit_transaction(self, initial_status: os.stat_result | None, *, has_changes: bool) -> None:
        generation = self._generation
        if has_changes and self._is_campaign:
            # File managers and sync clients ignore SQLite's locks.
            if initial_status and _get_signature(initial_status) != _get_signature(self._stat_file()):
                raise self.make_file_error(MODIFIED_REASON)
            generation = append_generation(self.connection)
        self._execute_with_busy_retry("COMMIT")
        self._generation = generation

    @contextmanager
    def detach_read_only(self, write_error: str) -> Iterator[None]:
        """Switch the connection from the file to an in-memory copy, which only the `with` block may modify.

        Later writes fail with the message `write_error`. Reads fail once the file changes, since the copy is stale.
        """
        with self.transaction():
            content, self._opened_status = self.connection.serialize(), self._stat_file()
        self.connection.deserialize(content)
        self._write_error = write_error
        with self.transaction():
            yield
        self.connection.execute("PRAGMA query_only = ON")

    def create_snapshot(self) -> Database:
        """Return a consistent in-memory copy. Writers are blocked only while it is made."""
        snapshot = Database(None)
        snapshot.path = self.path
        with self.transaction():
            self.connection.backup(snapshot.connection)
        return snapshot

    def is_intact(self) -> bool:
        return bool(self._read_pragma("integrity_check(1)") == "ok")

    def close(self) -> None:
        self.connection.close()

    def _translate_error(self, error: Exception) -> BadInput:
        if isinstance(error, sqlite3.ProgrammingError):
            return self.make_file_error("has been closed")
        code = get_error_code(error)
        if code == sqlite3.SQLITE_READONLY and self._write_error:
            return BadInput(f"{self._write_error} Once that is fixed, open the campaign again.")
        if code == sqlite3.SQLITE_NOTADB and self._generation:
            return self.make_file_error(REPLACED_REASON)
        if code in REASONS_BY_ERROR_CODE:
            return self.make_file_error(REASONS_BY_ERROR_CODE[code])
        # Code 0 is a stored value that cannot be decoded.
        is_schema_broken = code == sqlite3.SQLITE_ERROR and str(error).startswith(("no such table", "no such column"))
        if code in (0, sqlite3.SQLITE_CORRUPT) or is_schema_broken:
            return self.make_file_error(CORRUPT_REASON)
        return self.make_file_error(
            f"cannot be used. SQLite reports: {escape_unprintable(str(error))}. Nothing was changed"
        )

    def make_file_error(self, reason: str) -> BadInput:
        """Return an error whose message is the file's name followed by `reason`."""
        return BadInput(t"{escape_unprintable(str(self.path or 'The campaign'))} {reason}.")
