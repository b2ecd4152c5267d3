"""Conversion between cells and field values. `core.parsing` checks the types and limits."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from msgspec.inspect import FloatType

from repairbay.core.durations import format_duration
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, TypeDescriptor
from repairbay.core.parsing import parse_number, parse_value
from repairbay.core.text import describe_ambiguous_number, format_number, normalize_name, quote_value
from repairbay.formats.spreadsheet.formula_escaping import FORMULA_ERROR_REGEX, unescape_formulas
from repairbay.formats.spreadsheet.grid import InputCell, InvalidCell

DASHES = ("-", "–", "\u2014", "−")
NULL_WORDS = ("none", "n/a", *DASHES)
# Check marks, and TRUE and FALSE as spreadsheets write them in other languages.
LOCALIZED_BOOLEANS = {
    **dict.fromkeys(["x", "y", "✓", "✔", "☑", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], True),
    **dict.fromkeys(["n", "☐", "falsch", "faux", "falso", "onwaar"], False),
}
SIGN_REGEX = r"[-+−]?"
QUOTED_REGEX = r'"((?:[^"]|"")*)"'
AMBIGUOUS_SEPARATOR_PATTERN = re.compile(rf"{SIGN_REGEX}[1-9]\d{{0,2}}([.,])\d{{3}}")  # 1,200 or 1.200
DECIMAL_PATTERN = re.compile(rf"({SIGN_REGEX}\d*)([.,])(\d+)")
GROUPED_PATTERN = re.compile(rf"({SIGN_REGEX}[1-9]\d{{0,2}}([.,'\u2019\s])\d{{3}}(?:\2\d{{3}})*)(?:(?!\2)[.,](\d+))?")
SCIENTIFIC_PATTERN = re.compile(r"-?\d([.,]\d+)?[Ee][-+]\d\d?")

OutputCell = str | bool | int | float


def infer_decimal_marks(cells: Iterable[InputCell], delimiter: str) -> set[str]:
    """Return the decimal marks of the unambiguous numbers in `cells`. Without any, a comma `delimiter` implies "."."""
    texts = (cell for cell in cells if isinstance(cell, str) and not AMBIGUOUS_SEPARATOR_PATTERN.fullmatch(cell))
    decimal_marks = {match[2] for text in texts if (match := DECIMAL_PATTERN.fullmatch(text))}
    return decimal_marks or ({"."} if delimiter == "," else set())


def is_blank(field: Field, cell: InputCell) -> bool:
    """Return whether `cell` omits `field`. A dash may mean 0 or no value, so it counts only where those are equal."""
    return cell == "" or (cell in DASHES and not field.required and field.default in (0, None, ""))


def is_null_word(cell: InputCell) -> bool:
    return isinstance(cell, str) and normalize_name(cell) in NULL_WORDS


def parse_cell(descriptor: TypeDescriptor, cell: InputCell, decimal_marks: Collection[str]) -> Any:
    """Parse `cell` as the type in `descriptor`, given the sheet's `decimal_marks`."""
    return parse_value(descriptor, _to_raw_value(descriptor, cell, decimal_marks))


def _to_raw_value(descriptor: TypeDescriptor, cell: InputCell, decimal_marks: Collection[str]) -> object:
    """Convert `cell` from spreadsheet conventions to a value that `parse_value` accepts."""
    if isinstance(cell, InvalidCell):
        raise BadInput(cell.problem)
    if isinstance(cell, timedelta):
        if descriptor.is_duration:
            return cell
        raise BadInput(
            "The spreadsheet has made a time of this. Format the cell as text or a number, and type it again."
        )
    if isinstance(cell, float) and descriptor.is_number:
        return int(cell) if cell.is_integer() else cell
    text = get_cell_text(cell)
    if re.match(FORMULA_ERROR_REGEX, text):
        raise BadInput(f"Its formula gives the error {text}. Correct that in the spreadsheet.")
    if descriptor.item and is_null_word(text):
        return ()
    text = unescape_formulas(text)
    if descriptor.key and descriptor.item:
        return _split_entries(descriptor.item, text, decimal_marks)
    if descriptor.item:
        # `resolve_names` splits unit names at commas once the names are known. In prose, a comma is text.
        keeps_commas = "refers" in descriptor.metadata or "prose" in descriptor.item.metadata
        return _split_items(text, ";\n" if keeps_commas else ",;\n")
    if descriptor.is_number:
        return _normalize_number(descriptor, text, decimal_marks)
    if descriptor.is_boolean:
        return LOCALIZED_BOOLEANS.get(normalize_name(text), text)
    return " ".join(line.strip() for line in text.splitlines())


def get_cell_text(cell: InputCell) -> str:
    """Return `cell` as a spreadsheet displays it, or "" for a time or an invalid cell."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else cell if isinstance(cell, str) else ""


def _normalize_number(descriptor: TypeDescriptor, text: str, decimal_marks: Collection[str]) -> object:
    """Rewrite `text` with a decimal point, and without digit grouping or an exponent."""
    if text in DASHES:
        raise BadInput("A dash could mean 0 or no value. Write 0, or leave the cell empty.")
    if match := AMBIGUOUS_SEPARATOR_PATTERN.fullmatch(text):
        allows_fraction = isinstance(descriptor.type, FloatType)
        if not allows_fraction or set(decimal_marks) != {match[1]} or text.endswith("00"):
            raise BadInput(describe_ambiguous_number(text, text))
    if SCIENTIFIC_PATTERN.fullmatch(text):
        text = f"{Decimal(text.replace(',', '.')):f}"
    elif match := DECIMAL_PATTERN.fullmatch(text):
        text = f"{match[1]}.{match[3]}"
    elif match := GROUPED_PATTERN.fullmatch(text):
        text = match[1].replace(match[2], "") + (f".{match[3]}" if match[3] else "")
    # As in a roster, a duration without a unit is in minutes.
    return parse_number(text) if descriptor.is_duration and re.fullmatch(r"[\d.]+", text) else text


def _split_items(text: str, separators: str) -> list[str]:
    """Split `text` at any of `separators` that is outside double quotes."""
    matches = re.finditer(rf" *{QUOTED_REGEX} *(?=[{separators}]|\Z)|([^{separators}]+)", text)
    return [match[2].strip() if match[2] else match[1].replace('""', '"') for match in matches if match[0].strip()]


def _split_entries(item_type: TypeDescriptor, text: str, decimal_marks: Collection[str]) -> dict[str, object]:
    """Split `text`, such as 'speed=2; will: -1', into raw values of `item_type` by key."""
    entries = {}
    is_prose = "prose" in item_type.metadata
    for entry in _split_items(text, ";\n" if is_prose else ",;\n"):
        if is_prose:
            match = re.fullmatch(r"([^=]+)=(.*)", entry)
        else:
            match = re.fullmatch(r"(.+)=([^=]+)", entry) or re.fullmatch(rf"(.+)[:\s]({SIGN_REGEX}[\d.]+)", entry)
        if not match:
            raise BadInput(f"{quote_value(entry)} needs both a name and a value. Write each as NAME=VALUE.")
        key = match[1] if "=" in entry else match[1].rstrip(": ")
        if key in entries:
            raise BadInput(f"{quote_value(key)} is given twice.")
        entries[key] = match[2] if is_prose else _to_raw_value(item_type, match[2].strip(), decimal_marks)
    return entries


def to_output_cell(field: Field, value: object) -> OutputCell:
    """Return `value` as a number, a boolean or text. The writer escapes text that would run as a formula."""
    if value in ((), {}):
        return "" if value == field.default else NULL_WORDS[0]
    if isinstance(value, Mapping):
        value = tuple(f"{key}={format_scalar(item)}" for key, item in value.items())
    if isinstance(value, tuple):
        return "; ".join(_quote_item(format_scalar(item)) for item in value)
    if isinstance(value, int) and field.descriptor.is_duration:
        return format_duration(value)
    return value if isinstance(value, int | float) else format_scalar(value)


def format_scalar(value: object) -> str:
    if isinstance(value, bool):
        return get_cell_text(value)
    return format_number(value).replace("−", "-") if isinstance(value, int | float) else str(value or "")


def _quote_item(text: str) -> str:
    """Quote `text` if it would not otherwise be parsed as one list item."""
    needs_quotes = not text or is_null_word(text) or re.search('[,;"]', text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
