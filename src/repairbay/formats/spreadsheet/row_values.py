"""Accumulates one row's cells into the field values of a unit."""

from collections.abc import Collection, Mapping
from typing import Any

from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, TypeDescriptor
from repairbay.core.text import find_name, quote_value
from repairbay.core.units import UnitKind
from repairbay.formats.spreadsheet.cell_values import is_blank, is_null_word, parse_cell
from repairbay.formats.spreadsheet.gauges import GaugeCell, find_gauge_for_field, find_gauges, split_pair
from repairbay.formats.spreadsheet.grid import InputCell
from repairbay.formats.spreadsheet.headings import ColumnBinding, get_sheet_fields


class RowValues:
    def __init__(self, kind: UnitKind, decimal_marks: Collection[str], *, update: bool) -> None:
        self._kind, self._decimal_marks, self._update = kind, decimal_marks, update
        self._fields = get_sheet_fields(kind)
        self.values: dict[str, Any] = {}
        self.gauge_cells: list[GaugeCell] = []

    def add_cell(self, binding: ColumnBinding, cell: InputCell, column_label: str) -> None:
        """Parse `cell` into the field of `binding`, or raise BadInput."""
        field, key = self._fields[binding.field_name], binding.key
        if cell == "":
            return
        if is_blank(field, cell):
            # In an update, an empty cell keeps the old value, but a dash resets it.
            if self._update:
                self.values[field.name] = field.default
            return
        if binding.is_damage:
            damage = 0 if is_null_word(cell) else self._parse_cell(field.descriptor.item or field.descriptor, cell)
            self.gauge_cells.append(GaugeCell(column_label, field.name, key, damage=damage))
            return
        gauge = find_gauge_for_field(self._kind, field.name) if key or field.descriptor.is_number else None
        if not (gauge and (pair := split_pair(cell))):
            self._set_value(field, key, cell)
            return
        field, (current_text, maximum_text) = self._fields[gauge], pair
        self._set_value(field, key, current_text)
        if maximum_name := find_gauges(self._kind)[gauge]:
            self._set_value(self._fields[maximum_name], "", maximum_text)
        else:
            maximum = self._parse_cell(field.descriptor.item or field.descriptor, maximum_text)
            self.gauge_cells.append(GaugeCell(column_label, gauge, key, maximum=maximum))

    def _parse_cell(self, descriptor: TypeDescriptor, cell: InputCell) -> Any:
        return parse_cell(descriptor, cell, self._decimal_marks)

    def _set_value(self, field: Field, key: str, cell: InputCell) -> None:
        """Set `field`, or its entry `key`, from `cell`. Raise BadInput if that contradicts an earlier cell."""
        value = self._parse_cell(field.descriptor.item if key and field.descriptor.item else field.descriptor, cell)
        if field.descriptor.key:
            earlier_entries: Mapping[str, Any] = self.values.get(field.name, {})
            entries = {key: value} if key else value
            if duplicate := next((name for name in entries if find_name(name, earlier_entries)), None):
                raise BadInput(f"{quote_value(duplicate)} is given in another cell too.")
            value = {**earlier_entries, **entries}
        elif self.values.get(field.name, value) != value:
            raise BadInput(f"It gives {field.title} as {value}, but another cell gives {self.values[field.name]}.")
        self.values[field.name] = value
