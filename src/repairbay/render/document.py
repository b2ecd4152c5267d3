"""The medium-independent document model. Its text is unescaped, since each writer escapes for its own medium."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from repairbay.core.board import Note, Tone

SEPARATOR = " · "


class Bar(Struct, frozen=True):
    value: float
    maximum: float
    is_color_coded: bool = True  # whether a larger value is better, so that the tone can grade it

    @property
    def tone(self) -> Tone:
        if not self.is_color_coded:
            return "plain"
        fraction = self.value / self.maximum
        return "good" if fraction > 2 / 3 else "warning" if fraction > 1 / 3 else "bad"

    def render_segments(self, width: int = 16) -> tuple[str, str]:
        """Return the filled and the empty segment. Neither has zero length unless `value` is 0 or `maximum`."""
        filled_width = round(width * self.value / self.maximum)
        filled_width = min(max(filled_width, self.value > 0), width - (self.value < self.maximum))
        return "█" * filled_width, "░" * (width - filled_width)


Cell = Sequence[Note] | Bar


class Heading(Struct, frozen=True):
    text: str
    key: str = ""  # identifies the section to a template, independently of `text`


class Line(Struct, frozen=True):
    notes: Sequence[Note] = ()
    indented: bool = False


class Grid(Struct, frozen=True):
    """Rows in aligned columns. A row's last cell takes the rest of the line, and may wrap."""

    rows: Sequence[Sequence[Cell]]
    subject_column: int | None = None  # if set, the first row is a header, and this column identifies each row


Block = Heading | Line | Grid
Document = list[Block]


def join_notes(notes: Sequence[Note], separator: str = SEPARATOR) -> list[Note]:
    return [item for note in notes for item in (Note(separator, "quiet"), note)][1:]


def build_command_note(argv: Sequence[str]) -> Note:
    """Return a note that holds `argv`, and whose text is the command line in POSIX syntax."""
    return Note(shlex.join(["repairbay", *argv]), "command", tuple(argv))
