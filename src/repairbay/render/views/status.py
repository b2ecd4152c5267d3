"""The view of the status board."""

from collections.abc import Iterator
from typing import Any

from repairbay.core.board import Note, Row
from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.game import Game
from repairbay.core.state import State
from repairbay.core.units import iter_units
from repairbay.render.document import Bar, Cell, Document, Grid, Heading, Line, build_command_note, join_notes


def build_status_document(game: Game[Any], state: State) -> Document:
    document: Document = [Line(join_notes([Note(game.title, "strong"), *_iter_time_notes(state)]))]
    for section in game.board(state):
        if section.rows:
            document += [Heading(section.title), Grid([cells for row in section.rows for cells in iter_row_cells(row)])]
    if work_rows := list(_iter_work_rows(state)):
        document += [Heading("Work entered"), Grid(work_rows)]
    if not any(iter_units(state)):
        document += [
            Line(),
            Line([Note("The party is empty. To build it, see "), build_command_note(["add", "--help"])]),
        ]
    return document


def _iter_time_notes(state: State) -> Iterator[Note]:
    time = state.time
    yield Note("in battle", "bad") if time.battle else Note("downtime")
    if state.has_clock:
        yield Note(format_game_time(time.clock))
    if time.deadline is not None:
        yield Note(f"deadline {format_game_time(time.deadline)}")
        if time_left := describe_time_left(state):
            yield Note(time_left)
        else:
            yield Note("the clock is past it" if time.clock > time.deadline else "the clock has reached it", "warning")


def describe_time_left(state: State) -> str:
    """Describe the workers' time before the deadline. Return "" if there is no deadline or nobody has any time.

    Work runs in parallel (G1), so `clock` shows only the worker who finishes last.
    """
    time = state.time
    if time.deadline is None:
        return ""
    free_times = {time.free(name) for name in state.get(state.worker_kind)} or {time.clock}
    minutes = time.deadline - min(free_times)
    return f"{'up to ' if len(free_times) > 1 else ''}{format_duration(minutes)} left" if minutes > 0 else ""


def iter_row_cells(row: Row) -> Iterator[list[Cell]]:
    """Yield a grid row for each gauge of `row`, and one for its notes. Only the first has its name."""
    name_cell = [Note(row.name, "strong")]
    for gauge in row.gauges:
        value = Note(gauge.text or f"{gauge.value}/{gauge.maximum}")
        yield [name_cell, [Note(gauge.label)], Bar(gauge.value, gauge.maximum), [value], join_notes(gauge.notes)]
        name_cell = []
    if row.notes or name_cell:
        yield [name_cell, join_notes(row.notes)]


def _iter_work_rows(state: State) -> Iterator[list[Cell]]:
    time = state.time
    for name in time.busy | time.repairing:
        notes = []
        if period := time.busy.get(name):
            notes.append(Note(f"{period.doing} until {format_game_time(period.until)}"))
            if time.deadline is not None:
                notes.append(Note(f"{format_duration(max(time.deadline - period.until, 0))} left", "quiet"))
        if name in time.repairing:
            notes.append(Note(f"under repair until {format_game_time(time.repairing[name])}", "quiet"))
        yield [[Note(name, "strong")], join_notes(notes)]
