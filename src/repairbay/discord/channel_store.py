"""The bot's database, which binds each channel to a campaign file. No input from Discord is ever used as a path."""

import time
from pathlib import Path
from secrets import token_hex

from repairbay.campaign import factory
from repairbay.core.errors import BadInput, Refused
from repairbay.core.text import escape_unprintable
from repairbay.storage.database import Database, hash_key
from repairbay.storage.seats import generate_key

DATABASE_FILE_NAME = "channels.sqlite"
ATTACH_CODE_LIFETIME_SECONDS = 3600  # trades the time to pass a code on against the exposure of a leaked one

CHANNEL_SCHEMA = """
CREATE TABLE IF NOT EXISTS secret (value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS channel (id INTEGER PRIMARY KEY, file TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS member (channel INTEGER, id INTEGER, PRIMARY KEY (channel, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS code (digest BLOB PRIMARY KEY, file TEXT NOT NULL, expires REAL NOT NULL)
"""


class ChannelStore:
    """Channel bindings, seated members and attach codes. `directory` also holds the campaigns that channels start."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.expanduser().resolve()
        database_path = self.directory / DATABASE_FILE_NAME
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            database_path.touch(0o600)
        except OSError as error:
            name = escape_unprintable(str(directory))
            raise BadInput(f"The bot's folder {name} cannot be used: {error.strerror}.") from None
        self._database = Database(database_path)
        with self._database.transaction(writing=True):
            for statement in CHANNEL_SCHEMA.split(";"):
                self._execute_sql(statement)
            self._execute_sql("INSERT INTO secret SELECT ? WHERE NOT EXISTS (SELECT * FROM secret)", generate_key())
            (self._secret,) = self._execute_sql("SELECT value FROM secret")

    def _execute_sql(self, statement: str, *parameters: object) -> list[str]:
        """Execute `statement` and return the first column of its rows."""
        with self._database.transaction():
            return [row[0] for row in self._database.connection.execute(statement, parameters)]

    def _encode_path(self, path: Path) -> str:
        """Return `path` as it is stored: relative if it is in `directory`, so that the directory can be moved."""
        path = path.resolve()
        return path.name if path.parent == self.directory else str(path)

    def find_campaign_path(self, channel_id: int) -> Path | None:
        stored_paths = self._execute_sql("SELECT file FROM channel WHERE id = ?", channel_id)
        return self.directory / stored_paths[0] if stored_paths else None

    def is_bound(self, path: Path) -> bool:
        return bool(self._execute_sql("SELECT file FROM channel WHERE file = ?", self._encode_path(path)))

    def generate_campaign_path(self, game_name: str) -> Path:
        return self.directory / f"{game_name}-{time.strftime('%Y-%m-%d')}-{token_hex(3)}{factory.SUFFIX}"

    def bind_channel(self, channel_id: int, path: Path) -> None:
        """Bind `channel_id` to `path`. This unbinds any other channel from `path`, and invalidates its codes."""
        with self._database.transaction(writing=True):
            self._execute_sql("INSERT OR REPLACE INTO channel VALUES (?, ?)", channel_id, self._encode_path(path))
            self._execute_sql("DELETE FROM code WHERE file = ?", self._encode_path(path))

    def unbind_channel(self, channel_id: int) -> None:
        self._execute_sql("DELETE FROM channel WHERE id = ?", channel_id)

    def create_attach_code(self, path: Path) -> str:
        """Return a single-use code with which a channel can attach the campaign at `path`."""
        code, expiry_time = token_hex(8), time.time() + ATTACH_CODE_LIFETIME_SECONDS
        self._execute_sql("INSERT INTO code VALUES (?, ?, ?)", hash_key(code), self._encode_path(path), expiry_time)
        return code

    def redeem_attach_code(self, code: str) -> Path:
        statement = "DELETE FROM code WHERE digest = ? AND expires > ? RETURNING file"
        if stored_paths := self._execute_sql(statement, hash_key(code.lower()), time.time()):
            return self.directory / stored_paths[0]
        raise Refused("", "That code is mistyped, used or over an hour old. Ask whoever runs the bot for another.")

    def derive_seat_key(self, channel_id: int, member_id: int) -> str:
        """Return a member's seat key. It includes a secret, since ids are public and the web server accepts it too."""
        return f"{self._secret}/{channel_id}/{member_id}"

    def add_member(self, channel_id: int, member_id: int) -> None:
        self._execute_sql("INSERT OR IGNORE INTO member VALUES (?, ?)", channel_id, member_id)

    def list_member_ids(self, channel_id: int) -> list[int]:
        return list(map(int, self._execute_sql("SELECT id FROM member WHERE channel = ?", channel_id)))

    def close(self) -> None:
        self._database.connection.close()
