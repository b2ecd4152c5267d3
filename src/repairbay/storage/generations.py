"""Distinguishes commits by other processes from a replacement of the campaign file by a different copy.

Every write transaction appends a row with a random token to the `generation` table. A file descends from the one that
a connection last read only if it still contains that connection's latest row. Inode, size, modification time and
SQLite's change counter can all be equal in two diverged copies, so none of them is sufficient.
"""

import sqlite3

Generation = tuple[int, bytes]  # number, token


def get_latest_generation(connection: sqlite3.Connection) -> Generation | None:
    generation: Generation | None = connection.execute(
        "SELECT number, token FROM generation ORDER BY number DESC LIMIT 1"
    ).fetchone()
    return generation


def contains_generation(connection: sqlite3.Connection, generation: Generation) -> bool:
    try:
        return bool(
            connection.execute("SELECT 1 FROM generation WHERE number = ? AND token = ?", generation).fetchone()
        )
    except sqlite3.DatabaseError as error:
        # The connection's cached schema can name a root page that another copy uses for a different table.
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            return False
        raise


def append_generation(connection: sqlite3.Connection) -> Generation:
    ((number, token),) = connection.execute(
        "INSERT INTO generation (token) VALUES (randomblob(8)) RETURNING number, token"
    )
    return number, token
