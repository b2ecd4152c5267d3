"""Detects whether a sheet has one unit in each row or in each column."""

from collections.abc import Collection
from itertools import zip_longest

from repairbay.core import limits
from repairbay.core.units import UnitKind
from repairbay.formats.spreadsheet.grid import NAME_COLUMN, Axes, CellGrid, InputCell, has_content
from repairbay.formats.spreadsheet.headers import Header, find_header

# The possible contents of the cell above the field names, in the row that has the units' names.
CORNER_LABELS = ("", "stat", "stats", "attribute", "attributes", "field", "unit")


def orient_grid(grid: CellGrid, kinds: Collection[UnitKind]) -> CellGrid:
    """Return `grid` with one unit in each row: transposed, if a column is a better header than any row."""
    if any(map(has_content, grid.rows[limits.MAX_SHEET_COLUMNS :])):
        return grid
    rows = [list(cells) for cells in zip_longest(*grid.rows[: limits.MAX_SHEET_COLUMNS], fillvalue="")]
    transposed = grid._replace(rows=rows, axes=Axes(transposed=True))
    row_score = score_header(grid, kinds)
    if row_score < 2 and score_header(transposed, kinds) < 2:
        rows[: limits.MAX_HEADER_ROWS] = [_label_corner(cells, kinds) for cells in rows[: limits.MAX_HEADER_ROWS]]
    return transposed if score_header(transposed, kinds) > max(row_score, 1) else grid


def score_header(grid: CellGrid, kinds: Collection[UnitKind]) -> int:
    """Return the number of known fields in the header of `grid`, or 0 if it has no header."""
    header = find_header(grid, kinds)
    return header.compute_score(kinds) if header else 0


def _label_corner(cells: list[InputCell], kinds: Collection[UnitKind]) -> list[InputCell]:
    """Return `cells` with 'name' in the unlabelled cell before the first field name."""
    header = Header(1, cells, Axes())
    first_column = min((column for kind in kinds for column in header.bind_columns(kind)), default=0)
    if first_column and header.slugs[first_column - 1] in CORNER_LABELS:
        return [*cells[: first_column - 1], NAME_COLUMN, *cells[first_column:]]
    return cells
