"""Reads a CSV file into a `CellGrid`."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.formats.spreadsheet.grid import CellGrid, InputCell, require_in_bounds

DELIMITERS = ",;\t|"
ENCODING_ADVICE = "Save the sheet again as 'CSV UTF-8', or as xlsx."


def read_csv(content: bytes, score_grid: Callable[[CellGrid], int]) -> CellGrid:
    """Parse `content` with the delimiter for which `score_grid` rates the first rows highest."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"Line {line_number} is not UTF-8 text. {ENCODING_ADVICE}") from None
    if "\0" in text:
        raise BadInput(f"It is not UTF-8 text. {ENCODING_ADVICE}")
    # Excel treats a leading "sep=;" as a directive, and does not count it as a row.
    text = re.sub(r"\A\"?sep=.\"?\r?\n", "", text)
    delimiter = max(DELIMITERS, key=lambda candidate: score_grid(_read_first_rows(text, candidate)))
    return CellGrid(list(_iter_rows(text, delimiter)), delimiter)


def _read_first_rows(text: str, delimiter: str) -> CellGrid:
    """Return the rows that may hold the header, up to the first error."""
    rows: list[list[InputCell]] = []
    with suppress(BadInput):
        for row in islice(_iter_rows(text, delimiter, strict=False), limits.MAX_HEADER_ROWS):
            rows.append(row)
    return CellGrid(rows, delimiter)


def _iter_rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[list[InputCell]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    row_index = 0
    try:
        for cells in reader:
            if cells and any(map(str.strip, cells)):
                last_column = next(index for index in reversed(range(len(cells))) if cells[index].strip())
                require_in_bounds(row_index, last_column)
            if row_index < limits.MAX_SHEET_ROWS:
                yield [cell.strip() for cell in cells[: limits.MAX_SHEET_COLUMNS]]
            row_index += 1
    except csv.Error as error:
        raise BadInput(
            f"Row {row_index + 1} has a quotation mark that does not close at the end of its cell, "
            f"or a cell that is far too long ({error})."
        ) from None
