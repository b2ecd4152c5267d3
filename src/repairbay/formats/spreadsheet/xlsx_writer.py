"""Writes a sheet as an xlsx workbook, in which each cell keeps its type."""

import io
import re

from xlsxwriter import Workbook

from repairbay.formats.spreadsheet.formula_escaping import FORMULA_ERROR_REGEX, escape_formulas, unescape_formulas
from repairbay.formats.spreadsheet.output_sheets import OutputSheet

MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 10, 60  # in characters


def write_workbook(sheet: OutputSheet) -> bytes:
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        worksheet = workbook.add_worksheet(sheet.title[:31])  # Excel's limit
        text_format = workbook.add_format({"num_format": "@"})
        worksheet.write_row(0, 0, sheet.columns, workbook.add_format({"bold": True, "bottom": 1}))
        worksheet.freeze_panes(1, 0)
        for column_index, heading in enumerate(sheet.columns):
            cells = [row[column_index] for row in sheet.rows]
            width = min(max(MIN_COLUMN_WIDTH, *(len(str(cell)) + 2 for cell in (heading, *cells))), MAX_COLUMN_WIDTH)
            column_format = text_format if heading in sheet.text_columns else None
            worksheet.set_column(column_index, column_index, width, column_format)
            for row_index, cell in enumerate(cells, 1):
                if not isinstance(cell, str):
                    worksheet.write(row_index, column_index, cell)
                elif cell:
                    worksheet.write_string(row_index, column_index, _escape_text(cell), text_format)
    return output.getvalue()


def _escape_text(text: str) -> str:
    """Escape only the text that `import` would alter or reject, since a text cell is never evaluated."""
    return escape_formulas(text) if unescape_formulas(text) != text or re.match(FORMULA_ERROR_REGEX, text) else text
