"""Linearizes a document for media without columns, such as forums and Discord."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from repairbay.core.board import Note, Tone
from repairbay.core.text import escape_unprintable
from repairbay.render.document import SEPARATOR, Bar, Cell, Document, Grid, Heading, Line

BAR_WIDTH = 10  # characters: coarser than the terminal's bar, but the line fits a phone


class LinearLine(NamedTuple):
    kind: Literal["gap", "heading", "line", "item"]
    notes: Sequence[Note] = ()


def linearize_document(document: Document, bar_tone: Tone | None = None) -> Iterator[LinearLine]:
    """Yield the lines of `document`. Each bar becomes a note with `bar_tone`, or by default with its own tone."""
    for block in document:
        match block:
            case Heading(text):
                yield from (LinearLine("gap"), LinearLine("heading", [Note(text)]))
            case Line(notes, indented):
                yield LinearLine("item" if indented else "line", notes) if notes else LinearLine("gap")
            case Grid(rows, None):
                yield from _linearize_rows(rows, bar_tone)
            case Grid([header, *rows], int(subject_column)):
                yield from (_linearize_record(header, row, subject_column) for row in rows)


def merge_runs[Style](notes: Iterable[Note], get_style: Callable[[Note], Style]) -> list[tuple[Style, str]]:
    """Concatenate adjacent notes of equal style, so that escaping detects markup that spans two of them."""
    runs = groupby((note for note in notes if note.text), get_style)
    return [(style, escape_unprintable("".join(note.text for note in run))) for style, run in runs]


def _linearize_rows(rows: Sequence[Sequence[Cell]], bar_tone: Tone | None) -> Iterator[LinearLine]:
    """Yield the lines of a grid that has no header row."""
    has_unit_headings = False
    for row in rows:
        first_cell, *other_cells = cells = [cell for cell in row if not isinstance(cell, Bar)]
        if bars := [cell for cell in row if isinstance(cell, Bar)]:
            if first_cell and first_cell[0].tone == "strong":
                yield LinearLine("line", first_cell)
                has_unit_headings = True
            if has_unit_headings:
                label, value, *remaining_cells = other_cells
                cells = [[*label, Note(" "), *value], *remaining_cells]
            # Bars come first, so that they align in a proportional font.
            bar_notes = [note for bar in bars for note in (_build_bar_note(bar, bar_tone), Note(" "))]
            yield LinearLine("item", [*bar_notes, *_join_cells(cells)])
        elif _get_text(first_cell) and any(other_cells):
            label = [Note(_get_text(first_cell), "strong")]
            if has_unit_headings:
                yield from (LinearLine("line", label), LinearLine("item", _join_cells(other_cells)))
            else:
                yield LinearLine("item", [*label, Note(": "), *_join_cells(other_cells)])
        elif any(map(_get_text, cells)):
            yield LinearLine("item", _join_cells(cells))


def _linearize_record(header: Sequence[Cell], row: Sequence[Cell], subject_column: int) -> LinearLine:
    """Return `row` as its subject, followed by "title: value" for every other column."""
    columns = [(_get_text(title), cell) for title, cell in zip(header, row, strict=True) if not isinstance(cell, Bar)]
    _, subject = columns.pop(subject_column)
    values = _join_cells([Note(f"{title}: "), *cell] for title, cell in columns if _get_text(cell))
    return LinearLine("item", [Note(_get_text(subject), "strong"), Note(SEPARATOR), *values] if values else subject)


def _build_bar_note(bar: Bar, tone: Tone | None) -> Note:
    return Note("".join(bar.render_segments(BAR_WIDTH)), tone or bar.tone)


def _get_text(cell: Cell) -> str:
    return "" if isinstance(cell, Bar) else "".join(note.text for note in cell).strip()


def _join_cells(cells: Iterable[Sequence[Note]]) -> list[Note]:
    return [note for cell in cells if _get_text(cell) for note in (Note(SEPARATOR), *cell)][1:]
