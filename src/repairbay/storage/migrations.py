"""Upgrades a campaign file from an earlier format to `FORMAT_VERSION`."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, Struct, convert, inspect, json

from repairbay.core.errors import BadInput
from repairbay.core.fields import TypeDescriptor, get_fields
from repairbay.core.records import to_builtins
from repairbay.core.state import State
from repairbay.storage.database import CORRUPT_REASON, FORMAT_VERSION, Database, get_error_code
from repairbay.storage.generations import append_generation

# The statements that produce each format from the previous one. `check` compares the schema's text, so the result
# must equal `database.SCHEMA` character for character.
SCHEMA_CHANGES = {
    2: (
        "ALTER TABLE seat_key ADD COLUMN last_used TEXT",
        "CREATE TABLE setting (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE generation (number INTEGER PRIMARY KEY, token BLOB NOT NULL)",
    ),
}
# The (table, column) pairs whose JSON documents have a `changes` list.
CHANGE_COLUMNS = (("entry", "record"), ("reworked", "effect"), ("request", "run"))


def migrate_campaign(database: Database, state_type: type[State]) -> None:
    """Upgrade the file of `database` in one transaction. `state_type` is its game's state class.

    A file that is read-only, corrupt or on a full disk is left unchanged, and `database` then reads an upgraded
    in-memory copy.
    """
    try:
        with database.transaction(writing=True):
            if not database.is_intact():
                raise database.make_file_error(CORRUPT_REASON)
            _upgrade_schema(database)
            _upgrade_changes(database.connection, state_type)
    except BadInput as error:
        if get_error_code(error.__cause__) == sqlite3.SQLITE_BUSY:
            raise
        with database.detach_read_only(str(error)):
            _upgrade_schema(database)
            # A corrupt log must not prevent `export` from recovering the party.
            if database.is_intact():
                _upgrade_changes(database.connection, state_type)


def _upgrade_schema(database: Database) -> None:
    # The version is read under the write lock, because another process may have migrated the file in the meantime.
    for version in range(database.get_format_version() + 1, FORMAT_VERSION + 1):
        for statement in SCHEMA_CHANGES[version]:
            database.connection.execute(statement)
        database.connection.execute(f"PRAGMA user_version = {version}")
        append_generation(database.connection)


def _upgrade_changes(connection: sqlite3.Connection, state_type: type[State]) -> None:
    """Add new fields, with their defaults, to the complete records that recorded changes contain. It is idempotent.

    A state gains these fields when it is decoded. Undo and `check` compare it with the recorded values, which must
    therefore gain them too.
    """
    for table, column in CHANGE_COLUMNS:
        upgraded = {}
        for (encoded,) in connection.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
            # An unreadable document stays as it is, for `check` to report.
            with suppress(DecodeError, AttributeError, BadInput, LookupError, TypeError, ValueError):
                if document := _upgrade_document(encoded, state_type):
                    upgraded[encoded] = document
        if upgraded:
            connection.create_function("get_upgraded", 1, upgraded.get)
            connection.execute(
                f"UPDATE {table} SET {column} = get_upgraded({column}) WHERE get_upgraded({column}) NOT NULL"
            )


def _upgrade_document(encoded: bytes, state_type: type[State]) -> bytes | None:
    """Return the upgraded JSON of an `Entry`, `Revision` or `Run`, or None if it needs no change."""
    document, is_modified = json.decode(encoded), False
    for change in document.get("changes", ()):
        for side in ("old", "new"):
            if isinstance(change[side], dict | list):
                value = _fill_defaults(change[side], _get_descriptor(state_type, change["path"]))
                is_modified |= value != change[side]
                change[side] = value
    return json.encode(document) if is_modified else None


def _get_descriptor(state_type: type[Struct], path: Sequence[str]) -> TypeDescriptor:
    descriptor = TypeDescriptor(inspect.StructType(state_type, ()), optional=False, help="", metadata={})
    for key in path:
        descriptor = (
            get_fields(descriptor.struct_type)[key].descriptor
            if descriptor.struct_type
            else descriptor.item or descriptor
        )
    return descriptor


def _fill_defaults(value: Any, descriptor: TypeDescriptor) -> Any:
    """Return the JSON `value` as it would be stored now, by decoding and encoding each record in it."""
    if value is not None and descriptor.struct_type:
        return json.decode(json.encode(to_builtins(convert(value, descriptor.struct_type))))
    if isinstance(value, dict) and descriptor.item:
        return {key: _fill_defaults(item, descriptor.item) for key, item in value.items()}
    if isinstance(value, list) and descriptor.item:
        return [_fill_defaults(item, descriptor.item) for item in value]
    return value
