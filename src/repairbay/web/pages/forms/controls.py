"""Form controls, and the conversions between their submitted values and command arguments."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal

from msgspec import NODEFAULT, Struct, inspect

from repairbay.core.durations import parse_duration
from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, Field, TypeDescriptor
from repairbay.core.parsing import parse_number, parse_pairs
from repairbay.core.text import normalize_name, quote_value

# "choices" is a set of options, "sequence" an ordered list of them, and "list" a list of free text.
ControlKind = Literal["switch", "duration", "number", "text", "choice", "choices", "sequence", "list", "table"]

# A comma ends a KEY=VALUE pair only after the value, so that a key may contain one.
KEY_VALUE_PATTERN = re.compile(r"\s*(.+?)=([^=,]*)(?:,|$)")


class ControlOption(Struct):
    value: str
    label: str
    probability: float | None = None  # that the move passes with this option
    is_unavailable: bool = False  # the rules would refuse it


class Control(Struct):
    field: Field
    kind: ControlKind
    title: str
    help: str
    values: list[str]  # as the browser sends them: hours and minutes, or each key followed by its value
    options: list[ControlOption]
    id: str
    is_delta: bool = False  # it holds a signed change, so the field's bounds do not apply
    is_fixed: bool = False  # set by the URL, and shown only in the form's title
    is_collapsed: bool = False  # under "More options"
    blank_label: str = ""  # of the option that omits the field, if there is one
    known_entries: frozenset[str] = frozenset()  # list entries that are not split at their commas

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def value(self) -> str:
        return self.values[0] if self.values else ""

    @property
    def value_descriptor(self) -> TypeDescriptor:
        return self.field.descriptor.item or self.field.descriptor

    @property
    def input_mode(self) -> str:
        """The `inputmode` of a number box."""
        minimum = None if self.is_delta else getattr(self.value_descriptor.type, "ge", None)
        # A phone's number pad has no minus sign.
        if minimum is None or minimum < 0:
            return "text"
        return "numeric" if isinstance(self.value_descriptor.type, inspect.IntType) else "decimal"

    @property
    def has_fixed_keys(self) -> bool:
        return bool(self.field.descriptor.key and self.field.descriptor.key.choices)

    @property
    def rows(self) -> list[tuple[str, str]]:
        """A table's (key, value) rows: one for each fixed key, or else the submitted rows and one blank row."""
        pairs = _split_into_pairs(self.values)
        if self.has_fixed_keys:
            return [(option.value, dict(pairs).get(option.value, "")) for option in self.options]
        return pairs if pairs[-1:] == [("", "")] else [*pairs, ("", "")]

    @property
    def lines(self) -> list[str]:
        return [*strip_trailing_blanks(self.values), ""]

    def get_label(self, value: str) -> str:
        return next((option.label for option in self.options if option.value == value), value)

    def get_visible_options(self, selected: Sequence[str]) -> list[ControlOption]:
        """Return the options, and any `selected` value that is no longer one, since it is still submitted."""
        offered_values = {"", *(option.value for option in self.options)}
        return [
            *self.options,
            *(ControlOption(value, value) for value in dict.fromkeys(selected) if value not in offered_values),
        ]

    def get_row_options(self, selected: str) -> list[ControlOption]:
        """Return the options of the row that holds `selected`. A table offers each key in only one row."""
        used_keys = set(self.values[::2]) - {selected} if self.kind == "table" else set()
        return [option for option in self.get_visible_options([selected]) if option.value not in used_keys]

    @property
    def argument(self) -> Any:
        if self.kind == "switch":
            return self.value == "true"
        if self.kind == "duration":
            counts = map(str.strip, self.values)
            return " ".join(f"{count}{unit}" for count, unit in zip(counts, "hm", strict=False) if count)
        if self.kind == "table":
            return {key: value.strip() for key, value in _split_into_pairs(self.values) if value.strip()}
        if self.field.descriptor.is_list:
            return [entry.strip() for line in self.values for entry in self._split_line(line) if entry.strip()]
        return self.value.strip()

    def _split_line(self, line: str) -> list[str]:
        is_atomic = (
            self.kind != "list"
            or "prose" in self.value_descriptor.metadata
            or normalize_name(line) in self.known_entries
        )
        return [line] if is_atomic else line.split(",")

    def validate_values(self) -> None:
        """Raise BadInput for input that `argument` would lose or misread."""
        if self.kind == "duration":
            for count in filter(None, map(str.strip, self.values)):
                if parse_number(count) < 0:
                    raise BadInput(f"{quote_value(count)} is negative. Give hours and minutes of 0 or more.")
        if self.kind == "table":
            keys = [key for key, value in _split_into_pairs(self.values) if value.strip()]
            if duplicate := next((key for key in keys if keys.count(key) > 1), None):
                raise BadInput(f"{quote_value(duplicate)} is given twice.")

    def list_missing_inputs(self, original: object) -> list[str]:
        """Name the inputs that must still be filled in. `original` is the stored value in an update, or None."""
        if self.field.required and self.is_empty and original != self.argument:
            return [self.title]
        if self.kind == "sequence":
            selections = enumerate(strip_trailing_blanks(self.values), 1)
            return [f"{self.title} {index}" for index, value in selections if not value]
        if self.kind != "table" or self.has_fixed_keys:
            return []
        noun = "number" if self.value_descriptor.is_number else "value"
        missing = []
        for key, value in _split_into_pairs(self.values):
            if value.strip() and not key.strip():
                missing.append(f"a name in {self.title}")
            # Clearing the value of a stored entry is how an update deletes it.
            elif key.strip() and not value.strip() and not (isinstance(original, dict) and key in original):
                missing.append(f"a {noun} for {self.get_label(key)}")
        return missing

    @property
    def is_chosen(self) -> bool:
        return self.kind == "choice" and any(option.value == self.value for option in self.options)

    @property
    def is_empty(self) -> bool:
        return self.argument in ("", [], {})


def _split_into_pairs(values: Sequence[str]) -> list[tuple[str, str]]:
    return list(zip_longest(values[::2], values[1::2], fillvalue=""))


def strip_trailing_blanks(values: Sequence[str]) -> list[str]:
    return list(values[: max((index + 1 for index, value in enumerate(values) if value.strip()), default=0)])


def get_control_kind(field: Field, *, has_options: bool) -> ControlKind:
    descriptor = field.descriptor
    if descriptor.is_boolean:
        return "switch"
    if descriptor.key:
        return "table"
    if descriptor.is_list:
        return ("sequence" if field.ordered else "choices") if has_options else "list"
    if descriptor.is_number:
        return "duration" if descriptor.is_duration else "number"
    return "choice" if has_options else "text"


def to_control_values(descriptor: TypeDescriptor, value: Any) -> list[str]:
    """Return the control values that display `value`, which is a stored value or a field's default."""
    if value is None or value is NODEFAULT or (value == FULL and getattr(descriptor.type, "ge", None) == 0):
        return []
    if descriptor.is_boolean:
        return ["true"] * value
    if descriptor.is_duration:
        return [str(part or "") for part in divmod(value, 60)] if value else ["", "0"]
    if isinstance(value, Mapping):
        return [str(part) for pair in value.items() for part in pair]
    if isinstance(value, float):
        return [f"{value:f}".rstrip("0").rstrip(".")]
    return [str(item) for item in value] if descriptor.is_list else [str(value)]


def parse_url_values(descriptor: TypeDescriptor, arguments: list[str]) -> list[str]:
    """Return the control values for `arguments` from a URL, which use command-line syntax."""
    if descriptor.is_duration and len(arguments) == 1:
        return to_control_values(descriptor, parse_duration(arguments[0]))
    if descriptor.key:
        return [
            str(part)
            for argument in arguments
            for pair in KEY_VALUE_PATTERN.findall(argument) or parse_pairs(argument)
            for part in pair
        ]
    return arguments
