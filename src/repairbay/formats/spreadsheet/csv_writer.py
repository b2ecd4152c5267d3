"""Writes a sheet as CSV."""

import csv
import io

from repairbay.formats.spreadsheet.cell_values import format_scalar
from repairbay.formats.spreadsheet.formula_escaping import escape_formulas
from repairbay.formats.spreadsheet.output_sheets import OutputSheet


def write_csv(sheet: OutputSheet) -> str:
    """Return `sheet` as CSV with a byte-order mark, without which Excel does not decode it as UTF-8."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [escape_formulas(cell) if isinstance(cell, str) else format_scalar(cell) for cell in row]
        for row in (sheet.columns, *sheet.rows)
    )
    return "\ufeff" + output.getvalue()
