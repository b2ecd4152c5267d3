"""The medium-independent view model of a game's status board."""

from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "good", "warning", "bad", "quiet", "strong", "command"]


class Note(Struct, frozen=True):
    """A span of text with a semantic style."""

    text: str
    tone: Tone = "plain"
    argv: tuple[str, ...] = ()  # the complete command that `text` spells, if any


class Gauge(Struct, frozen=True):
    """A progress bar that is full when nothing is damaged."""

    label: str
    value: int
    maximum: int
    text: str = ""  # displayed instead of value/maximum
    notes: tuple[Note, ...] = ()


class Row(Struct, frozen=True):
    name: str
    gauges: tuple[Gauge, ...] = ()
    notes: tuple[Note, ...] = ()


class Section(Struct, frozen=True):
    title: str
    rows: tuple[Row, ...]


def select_notes(*candidates: tuple[object, str, Tone]) -> tuple[Note, ...]:
    """Return a note for each `(condition, text, tone)` in `candidates` whose condition is true."""
    return tuple(Note(text, tone) for condition, text, tone in candidates if condition)
