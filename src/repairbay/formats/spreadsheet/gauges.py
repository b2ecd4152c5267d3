"""Gauges in a sheet: a current value that is given with its maximum (`12/15`), or as damage taken."""

import re
from collections.abc import Iterable, Mapping
from copy import replace
from functools import cache
from typing import Any

from msgspec import Struct

from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, Field
from repairbay.core.records import Record
from repairbay.core.text import find_name, listing
from repairbay.core.units import UnitKind, get_own_fields
from repairbay.formats.spreadsheet.grid import DATE_CELL, InputCell

PAIR_PATTERN = re.compile(r"(?i)([-+−]?\d[\d.,]*)\s*(?:[/\\\u2044\uff0f]|(?:out )?of)\s*(\d[\d.,]*)")
# How spreadsheets write a date to CSV: 15-Dec, 15. Dez, Dec-15, 12/15/2026 or 2026-12-15.
DATE_TEXT_PATTERN = re.compile(
    r"\d\d?[-./]\s?[^\W\d_]{3,5}\.?([-./ ]\d+)?|[^\W\d_]{3,5}\.?[-./]\d\d|\d{1,4}([-./])\d\d?\2\d{1,4}( [\d:]+)?"
)
PAIR_AS_DATE_MESSAGE = (
    "The spreadsheet has made a date of this, as it does of 12/15. "
    "Type it as 12 of 15, or format the column as Text and type it again."
)


class GaugeCell(Struct, frozen=True, omit_defaults=True):
    """A cell that depends on the gauge's maximum, which is known only once the unit is built."""

    column: str  # its label in messages
    field: str
    key: str = ""  # the entry, if `field` is a dict
    damage: int | None = None
    maximum: int | None = None


class GaugeConflictError(BadInput):
    """`cell` contradicts the record that the rest of its row describes."""

    def __init__(self, cell: GaugeCell, problem: str) -> None:
        super().__init__(problem)
        self.column = cell.column


@cache
def find_gauges(kind: UnitKind) -> dict[str, str | None]:
    """Map each gauge of `kind` to the field that holds its maximum, or to None if the record derives it."""
    fields = get_own_fields(kind)
    return {
        name: f"max_{name}" if f"max_{name}" in fields else None
        for name, field in fields.items()
        if field.default == FULL or "gauge" in field.descriptor.metadata
    }


def find_damage_gauge(kind: UnitKind) -> str | None:
    """Return the gauge that a column headed only 'Damage' lowers.

    A gauge with an optional maximum does not qualify: a weapon's damage is what it deals, not missing ammunition.
    """
    fields = get_own_fields(kind)
    return next((name for name, maximum in find_gauges(kind).items() if not maximum or fields[maximum].required), None)


def find_gauge_for_field(kind: UnitKind, field_name: str) -> str | None:
    """Return the gauge whose current value or maximum is `field_name`."""
    return next((name for name, maximum in find_gauges(kind).items() if field_name in (name, maximum)), None)


def split_pair(cell: InputCell) -> tuple[str, str] | None:
    """Return the current value and the maximum in `cell`, or None if it is not a pair. Raise BadInput for a date."""
    if cell == DATE_CELL or (isinstance(cell, str) and DATE_TEXT_PATTERN.fullmatch(cell)):
        raise BadInput(PAIR_AS_DATE_MESSAGE)
    # A leading apostrophe is how people stop the conversion to a date.
    match = PAIR_PATTERN.fullmatch(cell.removeprefix("'")) if isinstance(cell, str) else None
    return (match[1], match[2]) if match else None


def apply_gauge_cells(kind: UnitKind, record: Record, cells: Iterable[GaugeCell], values: Mapping[str, Any]) -> Record:
    """Return `record` with the damage in `cells` applied. `values` are the fields that the row gives directly."""
    for cell in cells:
        field = get_own_fields(kind)[cell.field]
        if field.descriptor.key and not cell.key and cell.damage == 0:
            record = replace(record, **{cell.field: values.get(cell.field, {})})
            continue
        key = _resolve_key(record, field, cell) if field.descriptor.key else ""
        title = f"{key} {field.title}".strip()
        maximum = _get_value(_replace_value(record, field, key, None), field, key)
        if cell.maximum not in (None, maximum):
            raise GaugeConflictError(
                cell, f"It gives a maximum of {cell.maximum}, but the maximum {title} is {maximum}."
            )
        if cell.damage is None:
            continue
        if cell.damage > maximum:
            raise GaugeConflictError(cell, f"Damage of {cell.damage} is more than the maximum {title} of {maximum}.")
        current, remaining = _get_value(record, field, key), maximum - cell.damage
        if current != remaining and (find_name(key, values.get(field.name, {})) if key else field.name in values):
            raise GaugeConflictError(
                cell, f"Damage of {cell.damage} leaves {remaining} of {maximum}, but {title} is given as {current}."
            )
        record = _replace_value(record, field, key, remaining)
    return record


def _resolve_key(record: Record, field: Field, cell: GaugeCell) -> str:
    keys: list[str] = list(getattr(record, field.name))
    if cell.key in keys or (not cell.key and len(keys) == 1):
        return cell.key or keys[0]
    if cell.key or not keys:
        raise GaugeConflictError(cell, f"It has no {cell.key or 'entry'} in its {field.title}.")
    headings = listing((f"'{key} damage'" for key in keys), "or")
    raise GaugeConflictError(cell, f"It does not say what is damaged. Use a heading such as {headings}.")


def _get_value(record: Record, field: Field, key: str) -> int:
    value: int = getattr(record, field.name)[key] if key else getattr(record, field.name)
    return value


def _replace_value(record: Record, field: Field, key: str, value: int | None) -> Record:
    """Return `record` with the gauge set to `value`. None omits it, so that the record fills it to its maximum."""
    if not key:
        return replace(record, **{field.name: FULL if value is None else value})
    entries = {**getattr(record, field.name), key: value}
    return replace(record, **{field.name: {name: entry for name, entry in entries.items() if entry is not None}})
