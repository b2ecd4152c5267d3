"""Reversible escaping against formula injection: an apostrophe before text that a spreadsheet would evaluate."""

import re

FORMULA_ERROR_REGEX = r"#(?:N/A|[A-Z][A-Z/0_]+[!?])\Z"
# Excel splits CSV at semicolons in some locales, so the text after one can also start a cell.
CELL_START_REGEX = r"(^|[;\t\r\n])"
FORMULA_LOOKAHEAD_REGEX = rf"""(?=['"\s]*(?:[-=+@−–\u2014\uff1d\uff0b\uff0d\uff20]|{FORMULA_ERROR_REGEX}))"""


def escape_formulas(text: str) -> str:
    return re.sub(f"{CELL_START_REGEX}{FORMULA_LOOKAHEAD_REGEX}", r"\1'", text)


def unescape_formulas(text: str) -> str:
    return re.sub(f"{CELL_START_REGEX}'{FORMULA_LOOKAHEAD_REGEX}", r"\1", text)
