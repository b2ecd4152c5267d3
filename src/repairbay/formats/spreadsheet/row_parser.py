"""Parses a CSV or xlsx file into an `ImportRows` move. It needs the game's state type, but not the current state."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field
from repairbay.core.messages import FieldRef, Message, OptionRef, join_list
from repairbay.core.state import State
from repairbay.core.text import (
    counted,
    describe_unknown_name,
    escape_unprintable,
    listing,
    match_choice,
    normalize_name,
    quote_value,
    slugify,
)
from repairbay.core.units import PARTY, UnitKind, get_all_kinds, get_unit_kinds
from repairbay.formats.spreadsheet.cell_values import get_cell_text, infer_decimal_marks
from repairbay.formats.spreadsheet.csv_reader import read_csv
from repairbay.formats.spreadsheet.gauges import find_gauge_for_field
from repairbay.formats.spreadsheet.grid import NAME_COLUMN, CellGrid, InputCell, has_content
from repairbay.formats.spreadsheet.headers import Header, find_header
from repairbay.formats.spreadsheet.headings import get_sheet_fields
from repairbay.formats.spreadsheet.import_move import ImportRows, RowProblem, SheetRow
from repairbay.formats.spreadsheet.orientation import orient_grid, score_header
from repairbay.formats.spreadsheet.row_values import RowValues
lazy from repairbay.formats.spreadsheet.xlsx_reader import read_workbook

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of xls files and encrypted xlsx files
# Footer rows that would otherwise be imported as units.
TOTALS_PATTERN = re.compile(r"(grand |sub)?totals?:?|sum:?")
COMMENT_PATTERN = re.compile(r"^[#*`(]|:|(\S+ ){4}")


def read_sheet(
    content: bytes,
    state_type: type[State],
    *,
    file_name: str,
    kind: str | None = None,
    sheet: str | None = None,
    update: bool = False,
) -> ImportRows[Any]:
    """Return the move that imports the file `content`. The keyword arguments are those of the `import` command.

    Raise BadInput for a problem of the entire sheet. The move reports the problems of single rows when it is played.
    """
    source = escape_unprintable(re.split(r"[/\\]", file_name)[-1][-limits.MAX_NAME_LENGTH :]) or "the sheet"
    kinds = get_all_kinds(state_type)
    selected_kind = (_find_kind(kind, kinds) or kinds[match_choice(kind, kinds, "kind")]) if kind else None
    candidate_kinds = [selected_kind] if selected_kind else list(kinds.values())
    try:
        grid = orient_grid(_read_grid(content, sheet, candidate_kinds), candidate_kinds)
        parser = _RowParser(grid, kinds, selected_kind, update=update)
        parser.parse_rows()
    except BadInput as error:
        raise BadInput(t"{source}: {error.message}") from None
    return ImportRows(
        source=source,
        options=(
            *(("--kind", selected_kind.name) if selected_kind else ()),
            *(("--sheet", sheet) if sheet else ()),
            *(("--update",) if update else ()),
        ),
        rows=tuple(parser.rows),
        columns=parser.get_column_labels(),
        remarks=tuple(parser.generate_remarks()),
        faults=tuple(parser.problems),
        update=update,
        transposed=grid.axes.transposed,
    )


def _find_kind(word: str, kinds: dict[str, UnitKind]) -> UnitKind | None:
    return next((kind for kind in kinds.values() if slugify(word) in _get_kind_spellings(kind)), None)


def _get_kind_spellings(kind: UnitKind) -> set[str]:
    return {kind.name, f"{kind.name}s", kind.name.removesuffix("s")}


def _read_grid(content: bytes, sheet_name: str | None, kinds: list[UnitKind]) -> CellGrid:
    def score_grid(grid: CellGrid) -> int:
        return score_header(orient_grid(grid, kinds), kinds)

    if len(content) > limits.MAX_SHEET_BYTES:
        raise BadInput(f"A sheet's file can be at most {limits.MAX_SHEET_BYTES // 1_000_000} MB.")
    if content.startswith(ZIP_SIGNATURE):
        return read_workbook(content, sheet_name, _get_kind_spellings(kinds[0]) if len(kinds) == 1 else (), score_grid)
    if content.startswith(OLE_SIGNATURE):
        raise BadInput("It is an old xls workbook, or has a password. Save it again as xlsx, with no password.")
    if sheet_name:
        raise BadInput(t"It is not a workbook, so it has no sheets to choose from. Leave out {OptionRef('sheet')}.")
    return read_csv(content, score_grid)


class _RowParser:
    """Parses the rows below the header of `grid`. `selected_kind` restricts the import to one of `kinds`."""

    def __init__(
        self, grid: CellGrid, kinds: dict[str, UnitKind], selected_kind: UnitKind | None, *, update: bool
    ) -> None:
        self._grid, self._kinds, self._selected_kind, self._update = grid, kinds, selected_kind, update
        self._row_noun, self._column_noun = grid.axes.row_noun, grid.axes.column_noun
        candidate_kinds = [selected_kind] if selected_kind else list(kinds.values())
        self._header = header = self._find_header(candidate_kinds)
        # The non-empty cells by row number and column index. Repeated header rows are skipped.
        self._body = {
            row_number: {column: cell for column, cell in enumerate(cells) if cell != ""}
            for row_number, cells in enumerate(grid.rows[header.row_number :], header.row_number + 1)
            if has_content(cells) and cells != grid.rows[header.row_number - 1]
        }
        self._kind_column = self._find_kind_column()
        self._bindings = {kind: header.bind_columns(kind) for kind in candidate_kinds}
        self._decimal_marks = infer_decimal_marks(self._iter_numeric_cells(), grid.delimiter)
        self._bound_columns = {column for bindings in self._bindings.values() for column in bindings}
        kinds_in_sheet = candidate_kinds if self._kind_column is None else kinds.values()
        expected_columns = {self._kind_column}.union(*map(header.bind_columns, kinds_in_sheet))
        # The columns that are not imported, each with the kind that has no such field.
        self._ignored_columns: dict[int, UnitKind | None] = {
            column: selected_kind
            for column, heading in enumerate(header.headings)
            if heading and column not in expected_columns
        }
        self._ignored_row_numbers: list[int] = []
        self._other_kind_row_count = 0
        self.rows: list[SheetRow] = []
        self.problems: list[RowProblem] = []

    def parse_rows(self) -> None:
        """Fill `rows` and `problems`, or raise BadInput for a problem of the entire sheet."""
        for row_number, cells in self._body.items():
            self._parse_row(row_number, cells)
        selected_kind = self._selected_kind
        if not self.rows and not self.problems:
            kind_prefix = f"{selected_kind.name} " if selected_kind else ""
            raise BadInput(f"It has no {kind_prefix}{self._row_noun}s after its header.")
        for kind in [selected_kind] if selected_kind else dict.fromkeys(self._kinds[row.kind] for row in self.rows):
            self._header.require_unambiguous(kind)
            self._require_columns(kind)
        if len(self.rows) > limits.MAX_UNITS + 1:
            raise BadInput(f"It has {len(self.rows):,} units, and a party can have at most {limits.MAX_UNITS:,}.")

    def get_column_labels(self) -> dict[str, dict[str, str]]:
        """Return the label of each field's first column, by kind name and field name."""
        return {
            kind.name: {
                binding.field_name: self._header.describe_column(column)
                for column, binding in reversed(bindings.items())
            }
            for kind, bindings in self._bindings.items()
        }

    def generate_remarks(self) -> Iterator[str]:
        """Yield a sentence for each part of the file that was ignored, or whose meaning was inferred."""
        yield from self._grid.remarks
        if self._grid.axes.transposed:
            yield "Read one unit from each column."
        yield from dict.fromkeys(
            f"Read {self._column_noun} {self._header.describe_column(column)} as {binding.describe_binding(kind)}."
            for kind in self._bindings
            if any(row.kind == kind.name for row in self.rows)
            for column, binding in self._header.find_inferred_bindings(kind).items()
        )
        yield from self._describe_ignored_columns()
        leading_rows = enumerate(self._grid.rows[: self._header.row_number - 1], 1)
        before_header = "left of the header" if self._grid.axes.transposed else "above the header"
        for row_numbers, reason in (
            ([row_number for row_number, cells in leading_rows if has_content(cells)], before_header),
            (self._ignored_row_numbers, f"with nothing in a known {self._column_noun}"),
        ):
            if row_numbers:
                labels = listing(map(self._grid.axes.format_row, row_numbers))
                yield f"Left out {self._row_noun}{'s' * (len(row_numbers) > 1)} {labels}, {reason}."
        if self._other_kind_row_count:
            yield f"Left out {counted(self._other_kind_row_count, self._row_noun)} of another kind."

    def _find_header(self, candidate_kinds: list[UnitKind]) -> Header:
        if not any(map(has_content, self._grid.rows)):
            raise BadInput("It is empty.")
        if header := find_header(self._grid, candidate_kinds):
            return header
        kind = self._selected_kind
        expected = listing(get_sheet_fields(kind)) if kind else "kind, name and the roster's fields"
        raise BadInput(
            f"None of its first {limits.MAX_HEADER_ROWS} rows is a header"
            f"{'' if kind and kind.name == PARTY else ' with a name column'}. The columns are {expected}."
        )

    def _find_kind_column(self) -> int | None:
        """Return the column headed Kind, unless it is the user's own, with values such as 'light' and 'heavy'."""
        column = self._header.kind_column
        if column is not None and any(
            _find_kind(get_cell_text(cells.get(column, "")), self._kinds) for cells in self._body.values()
        ):
            return column
        if self._selected_kind is None and self._body:
            kind_names = listing(self._kinds, "or")
            raise BadInput(t"Say what its {self._row_noun}s are with {OptionRef('kind')}: {kind_names}.")
        return None

    def _iter_numeric_cells(self) -> Iterator[InputCell]:
        for kind, bindings in self._bindings.items():
            for column, binding in bindings.items():
                if binding.key or get_sheet_fields(kind)[binding.field_name].descriptor.is_number:
                    yield from (cells.get(column, "") for cells in self._body.values())

    def _add_problem(self, row_number: int, column: int | None, problem: object) -> None:
        label = "" if column is None else self._header.describe_column(column)
        self.problems.append(RowProblem(row_number, label, str(problem)))

    def _parse_row(self, row_number: int, cells: dict[int, InputCell]) -> None:
        kind_text = "" if self._kind_column is None else get_cell_text(cells.pop(self._kind_column, ""))
        kind = _find_kind(kind_text, self._kinds) if kind_text else self._selected_kind
        if kind and self._selected_kind and kind != self._selected_kind:
            self._other_kind_row_count += 1
        elif self._bound_columns.isdisjoint(cells):
            self._ignored_columns |= dict.fromkeys(cells, self._selected_kind)
            self._ignored_row_numbers.append(row_number)
        elif kind is None and kind_text:
            self._add_problem(row_number, self._kind_column, describe_unknown_name(kind_text, self._kinds, "kind"))
        elif kind is None:
            self._add_problem(row_number, self._kind_column, f"Say its kind: {listing(self._kinds, 'or')}.")
        elif self._grid.delimiter and max(cells) >= len(self._header.headings):
            self._add_problem(
                row_number,
                max(cells),
                "The row has more cells than the header, so they may have slipped. Put quotation marks round "
                f"a value that holds {quote_value(self._grid.delimiter)}, or give the column a heading.",
            )
        else:
            self._parse_unit(row_number, kind, cells, has_explicit_kind=bool(kind_text))

    def _parse_unit(
        self, row_number: int, kind: UnitKind, cells: dict[int, InputCell], *, has_explicit_kind: bool
    ) -> None:
        bindings = self._bindings[kind]
        row_values = self._parse_cells(row_number, kind, cells)
        values = row_values.values
        self._ignored_columns |= {column: kind for column in cells if column not in bindings}
        name = values.pop(NAME_COLUMN, PARTY if kind.name == PARTY else "")
        parent_name = values.pop(kind.parent or "", "")
        name_column = next((column for column, binding in bindings.items() if binding.field_name == NAME_COLUMN), None)
        if not has_explicit_kind and TOTALS_PATTERN.fullmatch(normalize_name(name)):
            problem = f"{quote_value(name)} looks like a {self._row_noun} of totals. Delete it, or change the name."
            self._add_problem(row_number, name_column, problem)
        elif not has_explicit_kind and len(bindings) > 1 and [*cells] == [name_column] and COMMENT_PATTERN.search(name):
            problem = f"{quote_value(name)} looks like a note. Delete it, or fill in more of the {self._row_noun}."
            self._add_problem(row_number, name_column, problem)
        if kind.name == PARTY and any(row.kind == PARTY for row in self.rows):
            self._add_problem(row_number, name_column, f"The party has a {self._row_noun} already. Keep one.")
        if name and (parent_name or not kind.parent):
            self.rows.append(SheetRow(row_number, kind.name, name, values, parent_name, tuple(row_values.gauge_cells)))
        elif not (self.problems and self.problems[-1].row == row_number):
            missing = f"{kind.parent if name else NAME_COLUMN} {self._column_noun}"
            self._add_problem(row_number, None, f"The header has no {missing} for this {kind.name}.")

    def _parse_cells(self, row_number: int, kind: UnitKind, cells: dict[int, InputCell]) -> RowValues:
        """Return the values in `cells`, and record a problem for each invalid cell and each empty required one."""
        bindings = self._bindings[kind]
        row_values = RowValues(kind, self._decimal_marks, update=self._update)
        for column, binding in bindings.items():
            try:
                row_values.add_cell(binding, cells.get(column, ""), self._header.describe_column(column))
            except BadInput as error:
                self._add_problem(row_number, column, error)
        for name, field in get_sheet_fields(kind).items():
            columns = [column for column, binding in bindings.items() if binding.field_name == name]
            is_empty = columns and cells.keys().isdisjoint(columns) and name not in row_values.values
            if is_empty and self._is_required(kind, field):
                problem = f"It is empty, and every {kind.name} needs its {field.title}."
                self._add_problem(row_number, columns[0], problem)
        return row_values

    def _is_required(self, kind: UnitKind, field: Field) -> bool:
        """Return whether every row needs `field`. An update needs only the fields that identify the unit."""
        return field.required and (not self._update or field.name in (NAME_COLUMN, kind.parent))

    def _require_columns(self, kind: UnitKind) -> None:
        """Raise BadInput if a required field of `kind` has no column, so that this is not reported for every row."""
        provided_names = {binding.field_name for binding in self._bindings[kind].values()}
        provided_names.update(*(row.values for row in self.rows if row.kind == kind.name))
        # An invalid cell may be a pair such as 12/15, which would supply the maximum. Its own problem is more specific.
        invalid_labels = {problem.column for problem in self.problems}
        invalid_gauges = {
            find_gauge_for_field(kind, binding.field_name)
            for column, binding in self._bindings[kind].items()
            if self._header.describe_column(column) in invalid_labels
        } - {None}
        missing = [
            name
            for name, field in get_sheet_fields(kind).items()
            if self._is_required(kind, field)
            and name not in provided_names
            and find_gauge_for_field(kind, name) not in invalid_gauges
        ]
        if not missing:
            return
        sentences = [
            Message(
                t"The header, in {self._grid.axes.describe_row(self._header.row_number)}, has no {self._column_noun} "
                t"for {join_list(map(FieldRef, missing))}, which every new {kind.name} needs."
            ),
            *self._describe_ignored_columns(),
        ]
        if kind.parent not in missing:
            sentences.append(Message(t"To correct those that the party has, use {OptionRef('update')}."))
        raise BadInput(Message(" ").join(sentences))

    def _describe_ignored_columns(self) -> Iterator[str]:
        for column, kind in sorted(self._ignored_columns.items()):
            slug = self._header.slugs[column] if column < len(self._header.slugs) else ""
            if kind and kind.name == PARTY and slug == NAME_COLUMN:
                continue
            hint = ""
            if kind and (nested := _find_kind(slug, get_unit_kinds(kind.record_type))):
                hint = f" Give each {nested.name} a row, with a {kind.name} column, and import those as {nested.name}."
            elif kind and (matches := get_close_matches(slug[:100], get_sheet_fields(kind), n=1, cutoff=0.7)):
                hint = f" Did you mean {matches[0]}?"
            label, kind_prefix = self._header.describe_column(column), f"{kind.name} " if kind else ""
            yield f"Left out {self._column_noun} {label}, which is no {kind_prefix}field.{hint}"
