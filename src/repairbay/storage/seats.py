"""Seats (user accounts with a role and grants) and their access keys. They are not part of the state or the log."""

from collections.abc import Iterable
from copy import replace
from typing import Literal
lazy from secrets import token_hex

from msgspec import Struct, json, structs

from repairbay.core import limits
from repairbay.core.diff import Change
from repairbay.core.errors import BadInput, Refused
from repairbay.core.fields import Name
from repairbay.core.parsing import parse_record
from repairbay.core.text import find_name, normalize_name, require_name
from repairbay.storage.database import Database, hash_key

SeatRole = Literal["gm", "player", "onlooker"]
Grant = Literal["dice", "others", "bookkeeping", "editing", "undo", "settings"]

GRANT_DESCRIPTIONS: dict[Grant, str] = {
    "dice": "type in real dice",
    "others": "act for other people's characters",
    "bookkeeping": "record damage and loot, spend coins and pass time",
    "editing": "add, edit and remove",
    "undo": "undo and redo",
    "settings": "change the rules",
}

MAX_SEATS = 1_100  # one for each of `limits.MAX_UNITS` characters, and 100 more
# The least recently used key is evicted. A higher limit keeps old links valid for longer, leaked ones included.
MAX_KEYS_PER_SEAT = 50


class Seat(Struct, frozen=True):
    name: Name  # recorded as `Entry.given_by`
    role: SeatRole = "player"
    characters: tuple[Name, ...] = ()
    grants: tuple[Grant, ...] = ()

    def has_grant(self, grant: Grant) -> bool:
        return self.role == "gm" or (self.role == "player" and grant in self.grants)


GM_SEAT = Seat("GM", "gm")
ONLOOKER_SEAT = Seat("Onlookers", "onlooker")


def generate_key() -> str:
    """Return a random 128-bit key in hexadecimal, because chat clients drop a final - or _ from a link."""
    return token_hex(16)


def _is_gm_name(name: str) -> bool:
    return normalize_name(name) == normalize_name(GM_SEAT.name)


class SeatStore:
    """Reads and writes the seats and the hashes of their keys. Each method is one transaction."""

    def __init__(self, database: Database) -> None:
        self._database, self._connection = database, database.connection

    def get_seats(self) -> dict[str, Seat]:
        """Return every seat, by name."""
        with self._database.transaction():
            rows = self._connection.execute("SELECT record FROM seat")
            seats = [json.decode(record, type=Seat) for (record,) in rows]
        return {seat.name: seat for seat in seats}

    def get_seat(self, name: str) -> Seat:
        """Return the seat called `name`, in any letter case, or raise BadInput."""
        seats = self.get_seats()
        return seats[require_name(name, seats, "seat")]

    def save_seat(self, seat: Seat) -> Seat:
        """Insert `seat`, or update the seat with its name and keep that seat's keys. Return it as stored."""
        seat = parse_record(Seat, structs.asdict(seat))
        with self._database.transaction(writing=True):
            seats = self.get_seats()
            seat = replace(seat, name=find_name(seat.name, seats) or seat.name)
            if _is_gm_name(seat.name) and seat.role != "gm":
                raise BadInput("The GM's seat stays the GM's. Choose another name.")
            if seat.name not in seats and len(seats) >= MAX_SEATS:
                raise BadInput(f"A table can have {MAX_SEATS:,} seats.")
            query = "INSERT INTO seat VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET record = ?2"
            self._connection.execute(query, (seat.name, json.encode(seat)))
        return seat

    def require_unused(self, name: str) -> None:
        """Raise Refused if a seat has this `name`, in any letter case."""
        if existing := find_name(name, self.get_seats()):
            raise Refused("", f"There is already a seat called {existing}. Choose another name, or manage that seat.")

    def require_unchanged(self, expected: Seat) -> None:
        """Raise Refused unless the stored seat with the name of `expected` equals it."""
        current = self.get_seats().get(expected.name)
        if current is None:
            raise Refused("", f"The seat {expected.name} has been removed. Nothing was saved.")
        if current != expected:
            raise Refused("", f"The seat {expected.name} has changed since you opened it. Close it and open it again.")

    def create_default_seats(self, character_names: Iterable[str]) -> None:
        """Create the GM's seat, the onlookers' seat and a seat per character, skipping roles that have a seat."""
        with self._database.transaction(writing=True):
            self.save_seat(GM_SEAT)
            existing_seats = self.get_seats()
            existing_roles = {seat.role for seat in existing_seats.values()}
            used_names = set(map(normalize_name, existing_seats))
            rows = []
            for seat in (*(Seat(name, characters=(name,)) for name in character_names), ONLOOKER_SEAT):
                if seat.role in existing_roles:
                    continue
                name, suffix_number = seat.name, 1
                while normalize_name(name) in used_names:
                    suffix_number += 1
                    name = f"{seat.name[: limits.MAX_NAME_LENGTH - 5]} {suffix_number}"
                used_names.add(normalize_name(name))
                rows.append((name, json.encode(replace(seat, name=name))))
            self._connection.executemany("INSERT INTO seat VALUES (?, ?)", rows)

    def remove_seat(self, name: str) -> None:
        """Delete the seat called `name` and its keys."""
        with self._database.transaction(writing=True):
            name = self.get_seat(name).name
            if _is_gm_name(name):
                raise BadInput("The GM's seat cannot be removed. Its links can be revoked.")
            self.revoke_keys(name)
            self._connection.execute("DELETE FROM seat WHERE name = ?", (name,))

    def create_key(self, name: str) -> str:
        """Return an additional key for the seat called `name`. Only its hash is stored."""
        key = generate_key()
        self.add_key(name, key)
        return key

    def add_key(self, name: str, key: str) -> None:
        """Make `key` authenticate as the seat called `name`, and evict that seat's keys over `MAX_KEYS_PER_SEAT`."""
        with self._database.transaction(writing=True):
            name = self.get_seat(name).name
            query = "INSERT OR REPLACE INTO seat_key (digest, seat) VALUES (?, ?)"
            self._connection.execute(query, (hash_key(key), name))
            self._connection.execute(
                """DELETE FROM seat_key WHERE rowid IN
                   (SELECT rowid FROM seat_key WHERE seat = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                (name, MAX_KEYS_PER_SEAT),
            )

    def refresh_key(self, key: str) -> None:
        """Mark `key` as the most recently used, so that each session's new keys do not evict it."""
        with self._database.transaction(writing=True):
            if seat := self.find_seat_by_key(key):
                self.add_key(seat.name, key)

    def revoke_keys(self, name: str) -> None:
        """Delete every key of the seat called `name`."""
        with self._database.transaction(writing=True):
            self._connection.execute("DELETE FROM seat_key WHERE seat = ?", (self.get_seat(name).name,))

    def find_seat_by_key(self, key: str) -> Seat | None:
        with self._database.transaction():
            query = "SELECT record FROM seat JOIN seat_key ON seat = name WHERE digest = ?"
            row = self._connection.execute(query, (hash_key(key),)).fetchone()
            return json.decode(row[0], type=Seat) if row else None

    def apply_character_rename(self, changes: Iterable[Change], worker_kind: str) -> None:
        """Update `Seat.characters` if `changes` are a rename: one unit of `worker_kind` removed and one added."""
        unit_changes = [change for change in changes if change.path[:-1] == (worker_kind,)]
        removed_names = [change.path[-1] for change in unit_changes if change.new is None]
        added_names = [change.path[-1] for change in unit_changes if change.old is None]
        if len(removed_names) == len(added_names) == 1:
            old_name, new_name = removed_names[0], added_names[0]
            for seat in self.get_seats().values():
                if old_name in seat.characters:
                    characters = tuple(new_name if name == old_name else name for name in seat.characters)
                    self.save_seat(replace(seat, characters=characters))
