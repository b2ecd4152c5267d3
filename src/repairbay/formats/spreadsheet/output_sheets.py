"""Builds the sheets that `export` writes: the party, the log, and blank templates."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from repairbay.core.game import Game
from repairbay.core.results import Entry
from repairbay.core.state import State
from repairbay.core.text import match_choice
from repairbay.core.units import PARTY, UnitKind, get_all_kinds, index_units_by_label
from repairbay.formats.spreadsheet.cell_values import OutputCell, to_output_cell
from repairbay.formats.spreadsheet.gauges import find_gauges
from repairbay.formats.spreadsheet.grid import KIND_COLUMN, NAME_COLUMN
from repairbay.formats.spreadsheet.headings import get_sheet_fields
from repairbay.render.views.changes import describe_changes

LOG_COLUMNS = (
    "entry", "entered_utc", "given_by", "command", "result", "check",
    "dice", "dice_from", "working", "changes", "clock_minutes", "taken_back_by",
)  # fmt: skip


class OutputSheet(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[OutputCell]]
    text_columns: frozenset[str] = frozenset()  # formatted as text, so that a spreadsheet does not convert input


def build_blank_sheet(state_type: type[State], kind_name: str | None) -> OutputSheet:
    """Return a sheet with only the header for the kind `kind_name`, or for every kind if that is None."""
    kinds = _select_kinds(state_type, kind_name)
    return _build_unit_sheet(kinds, list(get_sheet_fields(kinds[0])) if kind_name else _list_columns(kinds), [])


def build_party_sheet(state: State, kind_name: str | None) -> OutputSheet:
    """Return a sheet with a row for each unit of the kind `kind_name`, or of every kind if that is None."""
    kinds = _select_kinds(type(state), kind_name)
    columns = _list_columns(kinds)
    rows = []
    for unit in index_units_by_label(state).values():
        if unit.kind in kinds:
            names = {NAME_COLUMN: unit.name, unit.kind.parent: unit.path[1]} if unit.kind.name != PARTY else {}
            cells: dict[str, OutputCell] = {KIND_COLUMN: unit.kind.name} | {
                name: to_output_cell(field, names.get(name) or state.get(*unit.path, name))
                for name, field in get_sheet_fields(unit.kind).items()
            }
            rows.append([cells.get(column, "") for column in columns])
    return _build_unit_sheet(kinds, columns, rows)


def build_log_sheet(game: Game[Any], entries: Iterable[Entry]) -> OutputSheet:
    return OutputSheet("log", LOG_COLUMNS, [_build_log_row(game, entry.apply_revision()) for entry in entries])


def _select_kinds(state_type: type[State], kind_name: str | None) -> list[UnitKind]:
    kinds = get_all_kinds(state_type)
    return [kinds[match_choice(kind_name, kinds, "kind")]] if kind_name else list(kinds.values())


def _list_columns(kinds: list[UnitKind]) -> list[str]:
    return list(dict.fromkeys([KIND_COLUMN, NAME_COLUMN, *(name for kind in kinds for name in get_sheet_fields(kind))]))


def _build_unit_sheet(kinds: list[UnitKind], columns: list[str], rows: list[list[OutputCell]]) -> OutputSheet:
    # A gauge is formatted as text too, so that 12/15 does not become a date.
    text_columns = frozenset(
        name
        for kind in kinds
        for name, field in get_sheet_fields(kind).items()
        if name in find_gauges(kind) or not (field.descriptor.is_number or field.descriptor.is_boolean)
    )
    return OutputSheet(kinds[0].name if len(kinds) == 1 else "roster", columns, rows, text_columns)


def _build_log_row(game: Game[Any], entry: Entry) -> list[OutputCell]:
    return [
        entry.number,
        entry.entered[:19].replace("T", " "),
        entry.given_by,
        shlex.join(entry.command),
        entry.headline,
        {True: "passed", False: "failed", None: ""}[entry.passed],
        # Without the "d10:" prefix, a spreadsheet would convert 3 7 1 to a date.
        " · ".join(f"d{roll.sides}: {' '.join(map(str, roll.faces))}" for roll in entry.rolls),
        "" if not entry.rolls else "typed in" if entry.typed else "rolled by Repairbay",
        " · ".join((*entry.working, *entry.notices)),
        " · ".join(describe_changes(game, entry)),
        entry.clock,
        entry.taken_back_by or "",
    ]
