"""The cells of a sheet, independent of the file format."""

from datetime import timedelta
from typing import NamedTuple

from repairbay.core import limits
from repairbay.core.errors import BadInput

# The two columns that are not fields of a unit's record.
NAME_COLUMN, KIND_COLUMN = "name", "kind"


class InvalidCell(NamedTuple):
    """A cell without a usable value. It is an error only if its column is imported."""

    problem: str


InputCell = str | bool | float | timedelta | InvalidCell  # an empty cell is ""
DATE_CELL = InvalidCell(
    "The spreadsheet has made a date of this. Format the cell as text or a number, and type it again."
)


class Axes(NamedTuple):
    """Names rows and columns as the spreadsheet shows them, for a grid that may have been transposed."""

    transposed: bool = False

    @property
    def row_noun(self) -> str:
        return "column" if self.transposed else "row"

    @property
    def column_noun(self) -> str:
        return "row" if self.transposed else "column"

    def format_row(self, number: int) -> str:
        """Return the label of the row with the 1-based `number`."""
        return format_column_letters(number - 1) if self.transposed else str(number)

    def format_column(self, index: int) -> str:
        """Return the label of the column with the 0-based `index`."""
        return str(index + 1) if self.transposed else format_column_letters(index)

    def describe_row(self, number: int) -> str:
        return f"{self.row_noun} {self.format_row(number)}"


class CellGrid(NamedTuple):
    rows: list[list[InputCell]]  # from row 1 and column A; rows may differ in length
    delimiter: str = ""  # of a CSV file
    remarks: tuple[str, ...] = ()
    axes: Axes = Axes()


def has_content(cells: list[InputCell]) -> bool:
    return any(cell != "" for cell in cells)


def format_column_letters(index: int) -> str:
    """Return the letters of the column `index`: 0 is A, and 26 is AA."""
    return (format_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def require_in_bounds(row_index: int, column_index: int) -> None:
    """Raise BadInput if a non-empty cell at these 0-based indexes is past the limits of a sheet."""
    if row_index >= limits.MAX_SHEET_ROWS or column_index >= limits.MAX_SHEET_COLUMNS:
        raise BadInput(
            f"Cell {format_column_letters(column_index)}{row_index + 1} is filled, and a sheet can have at most "
            f"{limits.MAX_SHEET_ROWS:,} rows and {limits.MAX_SHEET_COLUMNS} columns."
        )
