"""Views of one entry and of the log."""

from collections.abc import Iterator
from typing import Any

from repairbay.core.board import Note, Tone
from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.game import Game
from repairbay.core.results import Entry, Log
from repairbay.core.text import counted
from repairbay.render.document import Document, Line, build_command_note
from repairbay.render.views.changes import describe_changes

OUTCOME_TONES: dict[bool | None, Tone] = {True: "good", False: "bad", None: "strong"}


def build_entry_document(game: Game[Any], entry: Entry) -> Document:
    entry = entry.apply_revision()
    headline = [
        Note(f"#{entry.number} ", "quiet"),
        Note(entry.headline, "quiet" if entry.taken_back_by else OUTCOME_TONES[entry.passed]),
    ]
    if entry.taken_back_by:
        headline.append(Note(f" Taken back by #{entry.taken_back_by}.", "warning"))
    return [Line(headline), *(Line(notes, indented=True) for notes in _iter_detail_lines(game, entry))]


def build_attributed_entry_document(game: Game[Any], entry: Entry) -> Document:
    attribution = Note(f"Entered by {entry.given_by}, {entry.entered[:10]} {entry.entered[11:16]} UTC", "quiet")
    return [*build_entry_document(game, entry), Line([attribution], indented=True)]


def iter_dice_notes(entry: Entry) -> Iterator[list[Note]]:
    for roll in entry.rolls:
        origin = "typed in" if entry.typed else "rolled by Repairbay"
        details = f" ({len(roll.faces)}d{roll.sides} for the {roll.label}; {origin})"
        yield [Note("Dice: "), Note(" ".join(map(str, roll.faces)), "strong"), Note(details, "quiet")]


def _iter_detail_lines(game: Game[Any], entry: Entry) -> Iterator[list[Note]]:
    for line in entry.working:
        yield [Note(line)]
    yield from iter_dice_notes(entry)
    for text in describe_changes(game, entry):
        yield [Note(text, "strong")]
    if work := entry.work:
        interval = f"from {format_game_time(work.start)} to {format_game_time(work.end)}"
        yield [Note(f"Time: {format_duration(work.end - work.start)}, {interval}")]
    for notice in entry.notices:
        yield [Note(notice, "warning")]
    for ruling in entry.rulings:
        yield [Note(f"Our ruling: {ruling}", "quiet")]
    for call in entry.calls:
        yield [Note(f"{call.decision}: "), build_command_note(call.command)]


def build_log_document(game: Game[Any], log: Log) -> Document:
    document: Document = []
    if log.earlier and len(log.entries) != 1:
        earlier_label = counted(log.earlier, "earlier entry", "earlier entries")
        document += [Line([Note(f"{earlier_label}: ", "quiet"), build_command_note(["log", "--since", "0"])]), Line()]
    for entry in log.entries:
        document += [*build_attributed_entry_document(game, entry), Line()]
    return document[:-1] or [Line([Note("Nothing has been entered yet.")])]
