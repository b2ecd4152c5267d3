"""Prints a document in the terminal. Rich disables color under NO_COLOR and in a pipe."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from repairbay.core.board import Note, Tone
from repairbay.core.text import escape_unprintable
from repairbay.render.document import SEPARATOR, Bar, Cell, Document, Grid, Heading, Line
from repairbay.render.writers.shell import format_command, format_message

TONE_STYLES: dict[Tone, Style] = {
    "plain": Style(),
    "good": Style(color="green"),
    "warning": Style(color="yellow"),
    "bad": Style(color="red"),
    "quiet": Style(dim=True),
    "strong": Style(bold=True),
    "command": Style(color="cyan"),
}
HEADING_STYLE = Style(bold=True, underline=True)
COLUMN_GAP = 2
MIN_WRAP_WIDTH = 24  # a narrower last column overflows the terminal instead of wrapping after every word


def print_document(document: Document, campaign_file: str | None = None) -> None:
    """Print `document` to standard output. Each command in it selects `campaign_file`, if that is set."""
    console = Console(soft_wrap=True)
    if console.no_color:
        console = Console(soft_wrap=True, color_system=None)
    lines = _render_lines(document, console, campaign_file)
    console.print(Segments([segment for line in lines for segment in (*line, Segment.line())]), end="")


def _render_lines(document: Document, console: Console, campaign_file: str | None) -> Iterator[list[Segment]]:
    for block in document:
        match block:
            case Heading(text):
                yield from ([], [Segment(escape_unprintable(text), HEADING_STYLE)])
            case Line(notes, indented):
                yield [Segment(" " * COLUMN_GAP * indented), *_render_cell(notes, campaign_file)]
            case Grid(rows):
                yield from _align_columns(
                    [[_render_cell(cell, campaign_file) for cell in row] for row in rows], console
                )


def _render_cell(cell: Cell, campaign_file: str | None) -> list[Segment]:
    if isinstance(cell, Bar):
        filled, empty = cell.render_segments()
        cell = [Note(filled, cell.tone), Note(empty, "quiet")]
    return [Segment(escape_unprintable(_format_note(note, campaign_file)), TONE_STYLES[note.tone]) for note in cell]


def _format_note(note: Note, campaign_file: str | None) -> str:
    return format_command(note.argv, campaign_file) if note.argv else format_message(note.text, campaign_file)


def _measure_width(segments: list[Segment]) -> int:
    return sum(cell_len(segment.text) for segment in segments)


def _align_columns(rows: list[list[list[Segment]]], console: Console) -> Iterator[list[Segment]]:
    """Yield the lines of a grid. Rich's `Table` has no column spans, and takes a second for 1,000 rows."""
    column_widths: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row[:-1]):
            column_widths[column] = max(column_widths.get(column, 0), _measure_width(cell) + COLUMN_GAP)
    for *cells, last_cell in rows:
        prefix = [Segment(" " * COLUMN_GAP)]
        for column, cell in enumerate(cells):
            prefix += [*cell, Segment(" " * (column_widths[column] - _measure_width(cell)))]
        indent = _measure_width(prefix)
        max_width = max(console.width - indent, MIN_WRAP_WIDTH)
        for segments in _break_at_separators(last_cell, max_width):
            for line in _wrap_words(segments, max_width, console):
                yield [*prefix, *line] if line else prefix[:-1]
                prefix = [Segment(" " * indent)]


def _break_at_separators(segments: list[Segment], max_width: int) -> Iterator[list[Segment]]:
    """Split `segments` greedily into lines, at each `SEPARATOR` after which a line would exceed `max_width`."""
    line: list[Segment] = []
    for segment in segments:
        if line and line[-1].text == SEPARATOR and _measure_width([*line, segment]) > max_width:
            yield line[:-1]
            line = []
        line.append(segment)
    yield line


def _wrap_words(segments: list[Segment], max_width: int, console: Console) -> list[list[Segment]]:
    # A command is never wrapped: its first line alone could be a different valid command.
    if _measure_width(segments) <= max_width or segments[-1].style is TONE_STYLES["command"]:
        return [segments]
    text = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
    lines = text.wrap(console, max_width, no_wrap=False)
    for line in lines:
        line.rstrip()
    return [list(line.render(console)) for line in lines]
