"""The move that `import` executes. It holds the parsed rows, so replay does not need the file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from repairbay.core.builtin_commands.field_updates import edit_record
from repairbay.core.commands import Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.errors import BadInput
from repairbay.core.messages import Message, OptionRef
from repairbay.core.parsing import FieldError, parse_record
from repairbay.core.records import FieldConflictError, Record
from repairbay.core.state import State, StatePath
from repairbay.core.text import counted, listing, normalize_name, quote_value, require_name
from repairbay.core.units import (
    PARTY,
    Unit,
    UnitKind,
    get_all_kinds,
    get_own_fields,
    get_reference_fields,
    index_units_by_label,
    resolve_names,
    validate_references,
)
from repairbay.formats.spreadsheet.gauges import GaugeCell, GaugeConflictError, apply_gauge_cells
from repairbay.formats.spreadsheet.grid import NAME_COLUMN, Axes


class RowProblem(Struct, frozen=True, order=True):
    row: int  # 1-based
    column: str  # its label, such as "C (Max DT)", or "" for the entire row
    problem: str

    def describe_problem(self, axes: Axes) -> str:
        column = f", {axes.column_noun} {self.column}" if self.column else ""
        return Message(t"{axes.row_noun.capitalize()} {axes.format_row(self.row)}{column}: {self.problem}")


class InvalidRowsError(BadInput):
    """Reports every problem of the sheet `source`, one per line."""

    def __init__(self, source: str, problems: Iterable[RowProblem], remarks: Iterable[str], axes: Axes) -> None:
        # Shorter column letters sort first, so that Z precedes AA.
        ordered = sorted(problems, key=lambda problem: (problem.row, problem.column.find(" "), problem.column))
        row_count = counted(len({problem.row for problem in ordered}), f"bad {axes.row_noun}")
        descriptions = (problem.describe_problem(axes) for problem in ordered)
        self.lines = [f"{source} has {row_count}, so nothing was imported.", *descriptions, *remarks]
        super().__init__(Message("\n").join(self.lines))


class SheetRow(Struct, frozen=True, omit_defaults=True):
    number: int  # 1-based
    kind: str
    name: str
    values: dict[str, Any]
    holder: str = ""  # the name of the parent unit
    gauges: tuple[GaugeCell, ...] = ()


class ImportRows[S: State](Move[S], frozen=True, kw_only=True):
    """Add or update a unit for each of `rows`, atomically."""

    verb, group = "import", "party"

    source: str  # the file's name, without its directory
    options: tuple[str, ...] = ()  # as argv, for the log
    rows: tuple[SheetRow, ...]
    columns: dict[str, dict[str, str]]  # the column label by kind name and field name
    remarks: tuple[str, ...] = ()
    # The cells that could not be parsed. They are reported together with the rows that conflict with the state.
    faults: tuple[RowProblem, ...] = ()
    update: bool = False  # a row may name an existing unit
    transposed: bool = False  # the sheet had one unit in each column

    def to_argv(self) -> list[str]:
        return [self.verb, self.source, *self.options]

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        kinds, axes = get_all_kinds(type(state)), Axes(self.transposed)
        problems = list(self.faults)
        unparsed_numbers = {problem.row for problem in problems}
        name_index = _NameIndex(state, axes, update=self.update)
        applied: list[tuple[SheetRow, Unit]] = []
        updated_rows: list[SheetRow] = []
        # A reference to an invalid row is not reported as a second problem.
        invalid_names: set[str] = set()
        # Parent units are created before the units nested in them.
        for row in sorted(self.rows, key=lambda row: bool(row.holder)):
            try:
                if normalize_name(row.holder) not in invalid_names:
                    unit, exists = name_index.claim_unit(state, kinds[row.kind], row)
                    if row.number not in unparsed_numbers:
                        state = state.put(unit.path, _build_record(state, unit, row, exists=exists))
                        applied.append((row, unit))
                        if exists and row.kind != PARTY:
                            updated_rows.append(row)
                        continue
            except BadInput as error:
                problems.append(self._locate_error(row, error))
            invalid_names.add(normalize_name(row.name))
        for row, unit in applied:
            try:
                resolve_names(state, state.get(*unit.path))
            except BadInput as error:
                if invalid_names.isdisjoint(_iter_referenced_names(row, unit.kind)):
                    problems.append(self._locate_error(row, error))
        if problems:
            raise InvalidRowsError(self.source, problems, self.remarks, axes)
        return Outcome(validate_references(state), self._format_headline(updated_rows), self.remarks)

    def _locate_error(self, row: SheetRow, error: BadInput) -> RowProblem:
        """Attribute `error` to the column of the field that it carries, or else to the entire `row`."""
        columns = self.columns[row.kind]
        match error:
            case GaugeConflictError():
                return RowProblem(row.number, error.column, error.message)
            case FieldConflictError():
                return RowProblem(row.number, columns.get(error.field_name, ""), error.message)
            case FieldError(path=(field_name, *_)) if field_name in columns:
                return RowProblem(row.number, columns[field_name], error.problem)
        return RowProblem(row.number, "", error.message)

    def _format_headline(self, updated_rows: list[SheetRow]) -> str:
        updated_numbers = {row.number for row in updated_rows}
        added_rows = [row for row in self.rows if row.number not in updated_numbers]
        groups = ("imported", added_rows), ("updated", updated_rows)
        summary = " and ".join(f"{verb} {_format_row_counts(rows)}" for verb, rows in groups if rows)
        return f"{summary[:1].upper()}{summary[1:]} from {self.source}."


def _format_row_counts(rows: Iterable[SheetRow]) -> str:
    return listing(
        "the party's own fields" if kind == PARTY else counted(count, kind, kind if kind.endswith("s") else "")
        for kind, count in Counter(row.kind for row in rows).items()
    )


class _NameIndex:
    """The labels of the existing units, and those that the sheet's rows have claimed so far."""

    def __init__(self, state: State, axes: Axes, *, update: bool) -> None:
        self._axes, self._update = axes, update
        self._existing_units = {normalize_name(label): unit for label, unit in index_units_by_label(state).items()}
        self._label_owners = {PARTY: "the party as a whole"}

    def claim_unit(self, state: State, kind: UnitKind, row: SheetRow) -> tuple[Unit, bool]:
        """Return the unit that `row` describes, and whether it already exists."""
        if kind.name == PARTY:
            return Unit(kind, (PARTY,)), True
        parent_path: StatePath = ()
        if kind.parent:
            try:
                parent_path = kind.parent, require_name(row.holder, state.get(kind.parent), kind.parent)
            except BadInput as error:
                raise FieldError.wrap(kind.parent, error) from None
        unit = Unit(kind, (*parent_path, kind.name, row.name))
        key = normalize_name(unit.label)
        existing, owner = self._existing_units.get(key), self._label_owners.get(key)
        advice = Message(t"Change it, or delete the {self._axes.row_noun}.")
        if existing and not owner and not (self._update and existing.kind == kind):
            owner = f"the party's {existing.kind.name} {existing.label}"
            if existing.kind == kind:
                advice = Message(t"{advice} To correct that one from the sheet, use {OptionRef('update')}.")
        if owner:
            raise FieldError(t"The name {quote_value(row.name)} is taken by {owner}. {advice}", (NAME_COLUMN,))
        self._label_owners[key] = self._axes.describe_row(row.number)
        return existing or unit, existing is not None


def _build_record(state: State, unit: Unit, row: SheetRow, *, exists: bool) -> Record:
    """Return the record of `unit` with the values of `row`. If it `exists`, its other fields keep their values (G6)."""
    if exists:
        record = edit_record(state.get(*unit.path), unit.kind, row.values)
    else:
        fields = get_own_fields(unit.kind).values()
        if missing := [field.title for field in fields if field.required and field.name not in row.values]:
            raise BadInput(f"{row.name} is a new {row.kind}, so it needs its {listing(missing)}.")
        record = parse_record(unit.kind.record_type, row.values)
    return apply_gauge_cells(unit.kind, record, row.gauges, row.values)


def _iter_referenced_names(row: SheetRow, kind: UnitKind) -> Iterator[str]:
    """Yield the normalized names that `row` may refer to, both with and without splitting at commas."""
    for field in get_reference_fields(kind.record_type):
        value = row.values.get(field.name) or ()
        for name in [value] if isinstance(value, str) else value:
            yield from map(normalize_name, [name, *name.split(",")])
