"""Views of the results of `backup` and `check`."""

from typing import Any

from repairbay.core.board import Note
from repairbay.core.game import Game
from repairbay.core.messages import Message, OptionRef, Placeholder
from repairbay.core.results import BackupResult, IntegrityCheckResult
from repairbay.core.text import escape_unprintable
from repairbay.render.document import Document, Line


def _format_entry_count(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


def build_backup_document(game: Game[Any], backup: BackupResult) -> Document:
    confirmation = Line(
        [Note(f"Saved a copy, with {_format_entry_count(backup.entries)}, as {escape_unprintable(backup.file)}.")]
    )
    warning = Message(
        t"It is in the campaign's own folder. Move it elsewhere, or choose between them with "
        t"{OptionRef('campaign', Placeholder('FILE'))}."
    )
    return [confirmation, Line([Note(warning, "warning")])] if backup.beside else [confirmation]


def build_integrity_document(game: Game[Any], result: IntegrityCheckResult) -> Document:
    file_name, entry_count = escape_unprintable(result.file or "The campaign"), _format_entry_count(result.entries)
    return [
        Line(
            [
                Note(f"{file_name} is sound.", "good"),
                Note(f" Its log of {entry_count} adds up to the party as it stands."),
            ]
        )
    ]
