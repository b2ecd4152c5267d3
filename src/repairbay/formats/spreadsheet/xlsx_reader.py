"""Reads one worksheet of an xlsx workbook into a `CellGrid`."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, time, timedelta
from functools import cache, reduce
from pathlib import PurePosixPath
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.messages import OptionRef
from repairbay.core.text import listing, quote_value, require_name, slugify
from repairbay.formats.spreadsheet.grid import DATE_CELL, CellGrid, InputCell, InvalidCell, require_in_bounds

NOT_XLSX_MESSAGE = "It is not an xlsx workbook, or it is damaged. Save it again as xlsx or 'CSV UTF-8'."
TOO_LARGE_MESSAGE = (
    f"It unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES // 1_000_000} MB. "
    "Copy the party's sheet into a new workbook."
)
CELL_REFERENCE_PATTERN = re.compile(r"([A-Z]{1,3})(\d{1,7})")
CORRUPTION_ERRORS = (
    zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, ElementTree.ParseError,
    CalamineError,
)  # fmt: skip
MERGED_CELL = InvalidCell("It is merged with the cell on its left, so its value could belong to either. Unmerge them.")
UNCALCULATED_CELL = InvalidCell(
    "Its formula has no saved result. Open the workbook in a spreadsheet, and save it again."
)


def read_workbook(
    content: bytes, sheet_name: str | None, preferred_slugs: Collection[str], score_grid: Callable[[CellGrid], int]
) -> CellGrid:
    """Read the worksheet `sheet_name` of `content`.

    Without a name, read the only visible sheet, or the only one whose name is in `preferred_slugs`, or the only one in
    which `score_grid` finds a header.
    """
    try:
        workbook = _WorkbookReader(content)
        if sheet_name:
            name = require_name(sheet_name, workbook.sheet_names, "sheet")
        else:
            name = _select_sheet(workbook, preferred_slugs, score_grid)
        other_names = listing(quote_value(other) for other in workbook.sheet_names if other != name)
        remark = f"Read the sheet {quote_value(name)}, and not {other_names}."
        return workbook.read_grid(name)._replace(remarks=(remark,) if other_names else ())
    except CORRUPTION_ERRORS:
        raise BadInput(NOT_XLSX_MESSAGE) from None


def _select_sheet(
    workbook: _WorkbookReader, preferred_slugs: Collection[str], score_grid: Callable[[CellGrid], int]
) -> str:
    if len(workbook.visible_names) == 1:
        return workbook.visible_names[0]
    preferred_names = [name for name in workbook.visible_names if slugify(name) in preferred_slugs]
    if len(preferred_names) == 1:
        return preferred_names[0]
    candidates = []
    for name in workbook.visible_names:
        with suppress(BadInput):
            if score_grid(workbook.read_grid(name)) > 1:
                candidates.append(name)
    if len(candidates) != 1:
        names = listing(map(quote_value, candidates or workbook.sheet_names), "or")
        raise BadInput(t"It has several sheets. Say which to read with {OptionRef('sheet')}: {names}.")
    return candidates[0]


class _WorkbookReader:
    def __init__(self, content: bytes) -> None:
        self._parts = _extract_xml_parts(content)
        # A zip file can understate its sizes, so calamine receives a new archive of only the bytes that were measured.
        repacked = io.BytesIO()
        with zipfile.ZipFile(repacked, "w") as archive:
            for name, part in self._parts.items():
                archive.writestr(name, part)
        targets = {
            relationship.attrib["Id"]: str(PurePosixPath("/xl", relationship.attrib["Target"]))[1:].lower()
            for relationship in ElementTree.fromstring(self._parts["xl/_rels/workbook.xml.rels"])
        }
        self._sheet_paths = {
            sheet.attrib["name"]: targets[value]
            for sheet in ElementTree.fromstring(self._parts["xl/workbook.xml"]).iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        shared_strings = ElementTree.fromstring(self._parts.get("xl/sharedstrings.xml", b"<sst/>"))
        self._shared_string_lengths = [sum(map(len, element.itertext())) for element in shared_strings]
        self._workbook = CalamineWorkbook.from_filelike(io.BytesIO(repacked.getvalue()))
        sheets = [sheet for sheet in self._workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheet_names = [sheet.name for sheet in sheets]
        self.visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self.read_grid = cache(self._read_grid)

    def _read_grid(self, name: str) -> CellGrid:
        uncalculated_cells = _scan_sheet(self._parts[self._sheet_paths[name]], self._shared_string_lengths)
        sheet = self._workbook.get_sheet_by_name(name, load_merged_cells=True)
        rows = [list(map(_convert_cell, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        for row, column in uncalculated_cells:
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED_CELL
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if top < len(rows) and left < len(rows[top]) and (value := rows[top][left]) != "":
                for cells in rows[top : bottom + 1]:
                    cells[left : right + 1] = [value, *(MERGED_CELL for _ in cells[left + 1 : right + 1])]
        return CellGrid(rows)


def _extract_xml_parts(content: bytes) -> dict[str, bytes]:
    """Return the XML members of the zip file `content` by lower-case path, within the size limit."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = [part for part in archive.infolist() if part.filename.lower().endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
            raise BadInput(TOO_LARGE_MESSAGE)
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise BadInput(NOT_XLSX_MESSAGE)
        return {part.filename.lower(): archive.open(part).read(part.file_size) for part in parts}


@cache
def _parse_column_letters(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0) - 1


def _get_local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _require_cell_count(cell_count: int) -> None:
    if cell_count > limits.MAX_WORKBOOK_CELLS:
        raise BadInput(
            f"A workbook's sheet can have at most {limits.MAX_WORKBOOK_CELLS:,} filled cells. Save it as CSV."
        )


def _precheck_limits(sheet_xml: bytes) -> None:
    """Reject an oversized sheet with a regex over the usual cell markup, since parsing its XML takes seconds."""
    for cell_count, match in enumerate(re.finditer(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*><[^/]', sheet_xml), 1):
        require_in_bounds(int(match[2]) - 1, _parse_column_letters(match[1].decode()))
        _require_cell_count(cell_count)


def _scan_sheet(sheet_xml: bytes, shared_string_lengths: list[int]) -> list[tuple[int, int]]:
    """Return the 0-based (row, column) of each formula without a cached result, which calamine reports as empty.

    Also enforce the limits, before calamine allocates every cell up to the last one, and a copy of a shared string for
    each cell that uses it.
    """
    _precheck_limits(sheet_xml)
    uncalculated_cells, row, column, text_length, cell_count = [], 0, -1, 0, 0
    for _, element in ElementTree.iterparse(io.BytesIO(sheet_xml)):
        tag = _get_local_name(element)
        if tag == "row":
            row, column = int(element.get("r", row + 1)), -1
            if any(len(cell) and "r" not in cell.attrib for cell in element):
                require_in_bounds(row - 1, 0)
            element.clear()
        elif tag == "c":
            column += 1
            if reference := CELL_REFERENCE_PATTERN.fullmatch(element.get("r", "").upper()):
                row, column = int(reference[2]) - 1, _parse_column_letters(reference[1])
            elif "r" in element.attrib:
                raise BadInput(NOT_XLSX_MESSAGE)
            if len(element):
                require_in_bounds(row, column)
                _require_cell_count(cell_count := cell_count + 1)
                # Several times faster than `find` with a wildcard, and like it keeps the first child of each name.
                children = {_get_local_name(child): child.text for child in reversed(element)}
                value = children.get("v")
                text_length += shared_string_lengths[int(value or 0)] if element.get("t") == "s" else 0
                if text_length > limits.MAX_UNPACKED_BYTES:
                    raise BadInput(TOO_LARGE_MESSAGE)
                if not value and "f" in children and element.get("t") != "str":
                    uncalculated_cells.append((row, column))
    return uncalculated_cells


def _convert_cell(value: object) -> InputCell:
    match value:
        case str():
            return value.strip()
        case bool() | timedelta():
            return value
        case int() | float():
            # A spreadsheet displays 15 significant digits, which hides the rounding error in 0.1 + 0.2.
            return float(f"{value:.15g}")
        case time():
            return timedelta(hours=value.hour, minutes=value.minute, seconds=value.second)
        case date():
            return DATE_CELL
    assert isinstance(value, CellError)
    return value.value
