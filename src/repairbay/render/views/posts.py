"""Renders results as forum posts. A post includes the undone rolls and the state that a reader needs to audit it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from repairbay.core.board import Note, Row
from repairbay.core.game import Game
from repairbay.core.questions import Medium
from repairbay.core.results import Entry
from repairbay.core.state import State
from repairbay.render.document import Bar, Block, Document, Grid, Heading, Line
from repairbay.render.labels import reword_message
from repairbay.render.views import dispatch
from repairbay.render.views.entries import build_attributed_entry_document, iter_dice_notes
from repairbay.render.views.status import iter_row_cells
from repairbay.render.writers import bbcode, markdown, plain_text

WRITERS: dict[Medium, Callable[[Document], str]] = {
    "text": plain_text.write_plain_text,
    "markdown": markdown.write_markdown,
    "bbcode": bbcode.write_bbcode,
}


class LogExcerpt(Struct, frozen=True):
    entries: Sequence[Entry]
    earlier_count: int
    undone_rolls: Sequence[Entry]  # undone rolls that precede `entries`
    state: State  # after the last of `entries`


def render_post(game: Game[Any], result: object, medium: Medium) -> str:
    """Render `result` as a post."""
    document = (
        _build_excerpt_document(game, result)
        if isinstance(result, LogExcerpt)
        else dispatch.build_document(game, result)
    )
    return WRITERS[medium]([_label_block(game, block) for block in document])


def _label_block(game: Game[Any], block: Block) -> Block:
    match block:
        case Heading():
            return block
        case Line(notes, indented):
            return Line(_label_notes(game, notes), indented)
        case Grid(rows, subject_column):
            rows = [[cell if isinstance(cell, Bar) else _label_notes(game, cell) for cell in row] for row in rows]
            return Grid(rows, subject_column)


def _label_notes(game: Game[Any], notes: Sequence[Note]) -> list[Note]:
    """Replace the parts of each note by labels. A complete command is unchanged, so that it can be copied and run."""
    return [
        note if note.argv else Note(reword_message(game, note.text), "plain" if note.tone == "command" else note.tone)
        for note in notes
    ]


def _build_excerpt_document(game: Game[Any], excerpt: LogExcerpt) -> Document:
    if not excerpt.entries:
        period = f"since #{excerpt.earlier_count}" if excerpt.earlier_count else "yet"
        return [Line([Note(f"Nothing has been entered {period}.")])]
    document: Document = []
    if excerpt.undone_rolls:
        document += [
            Line([Note("Rolled earlier, and undone", "warning")]),
            *map(_build_undone_roll_line, excerpt.undone_rolls),
            Line(),
        ]
    for entry in excerpt.entries:
        document += [*build_attributed_entry_document(game, entry), Line()]
    if rows := [cells for row in _iter_affected_rows(game, excerpt) for cells in iter_row_cells(row)]:
        return [*document[:-1], Heading(f"After #{excerpt.entries[-1].number}"), Grid(rows)]
    return document[:-1]


def _build_undone_roll_line(entry: Entry) -> Line:
    dice = [note for notes in iter_dice_notes(entry) for note in (*notes, Note(". "))]
    reversal = Note(f"Taken back by #{entry.taken_back_by}.")
    return Line([Note(f"#{entry.number} {entry.headline} "), *dice, reversal], indented=True)


def _iter_affected_rows(game: Game[Any], excerpt: LogExcerpt) -> Iterator[Row]:
    """Yield the board rows of the changed units, and of the targets, which a failed roll leaves unchanged."""
    names = {name for entry in excerpt.entries for name in entry.command[1:2]}
    changes = (change for entry in excerpt.entries for change in entry.changes if not change.affects_time)
    names |= {name for change in changes for name in change.path[1:2]}
    return (row for section in game.board(excerpt.state) for row in section.rows if row.gauges and row.name in names)
