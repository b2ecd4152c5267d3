"""Parses raw input (options, rosters, keyword arguments) into typed records, with errors that name the field."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import timedelta
from itertools import islice
from numbers import Real
from string.templatelib import Template
from typing import Any

from msgspec import Struct, inspect

from repairbay.core import limits
from repairbay.core.durations import format_duration, parse_duration, seconds_to_minutes
from repairbay.core.errors import BadInput
from repairbay.core.fields import TypeDescriptor, get_fields
from repairbay.core.messages import FieldRef, Message, join_list
from repairbay.core.text import (
    UNPRINTABLE,
    describe_ambiguous_number,
    match_choice,
    normalize_name,
    quote_value,
    to_text,
)

BOOLEAN_WORDS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
# Above every field's limit, and small enough to convert to a float or to text.
MAX_MAGNITUDE = 10**30
NUMBER_PATTERN = re.compile(r"[-+]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})", re.ASCII)
# 1.125 is parsed as a decimal, but 1.000, 1.500 and 1,125 may mean thousands.
POSSIBLE_THOUSANDS_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d00|,\d{3})", re.ASCII)


class FieldError(BadInput):
    """Invalid input, with the `path` of the field that holds it."""

    def __init__(self, problem: str | Template, path: tuple[str, ...]) -> None:
        super().__init__(problem, path)
        self.problem = Message(problem)
        self.path = path

    @property
    def message(self) -> Message:
        return Message(t"{Message('.').join(map(FieldRef, self.path))}: {self.problem}") if self.path else self.problem

    @classmethod
    def wrap(cls, name: str, error: BadInput) -> FieldError:
        """Return `error` with `name` prepended to its path."""
        if isinstance(error, FieldError):
            return cls(error.problem, (name, *error.path))
        return cls(error.message, (name,))


def parse_record[R: Struct](record_type: type[R], raw_values: object, noun: str = "field") -> R:
    """Build a `record_type` from the mapping `raw_values`. Errors call an unknown key a `noun`."""
    values = parse_fields(record_type, raw_values, noun)
    missing = [name for name, field in get_fields(record_type).items() if field.required and name not in values]
    if missing:
        raise BadInput(t"{join_list(map(FieldRef, missing))} must be given.")
    return record_type(**values)


def parse_fields(record_type: type[Struct], raw_values: object, noun: str = "field") -> dict[str, Any]:
    """Parse the mapping `raw_values` as a subset of the fields of `record_type`."""
    if not isinstance(raw_values, dict | Mapping):
        raise BadInput(f"Expected a table of fields, not {quote_value(raw_values)}.")
    fields = get_fields(record_type)
    values = {}
    for key, value in raw_values.items():
        name = key if key in fields else match_choice(to_text(key), fields, noun)
        try:
            if name in values:
                raise BadInput("It is given twice.")
            # A duration needs no unit if the field's name states one.
            if name.endswith("_minutes") and isinstance(value, str) and NUMBER_PATTERN.fullmatch(value.strip()):
                value = parse_number(value)
            values[name] = parse_value(fields[name].descriptor, value)
        except BadInput as error:
            raise FieldError.wrap(name, error) from None
    return values


def parse_value(descriptor: TypeDescriptor, value: object) -> Any:
    """Convert the raw `value` to the type in `descriptor`, and check its limits."""
    if descriptor.optional and (value is None or (isinstance(value, str) and not value.strip())):
        return None
    if value is None and not isinstance(descriptor.type, inspect.AnyType):
        raise BadInput("It has no value. Give it one, or leave it out.")
    if "file" in descriptor.metadata and isinstance(value, os.PathLike):
        value = os.fspath(value)
    if "numbered" in descriptor.metadata and isinstance(value, str):
        value = value.removeprefix("#")
    match descriptor.type:
        case inspect.StrType() as string_type:
            return _parse_text(string_type, value)
        case inspect.IntType() | inspect.FloatType() as number_type:
            return _parse_bounded_number(number_type, value, is_duration=descriptor.is_duration)
        case inspect.BoolType():
            return _parse_boolean(value)
        case inspect.LiteralType():
            return match_choice(to_text(value), descriptor.choices, "choice")
        case inspect.StructType(cls=record_type):
            return parse_record(record_type, value)
    if descriptor.key and descriptor.item:
        return _parse_dict(descriptor.key, descriptor.item, value)
    return _parse_list(descriptor, descriptor.item, value) if descriptor.item else value


def _parse_text(string_type: inspect.StrType, value: object) -> str:
    if isinstance(value, list | tuple) and value:
        if len(value) > 1:
            raise BadInput(f"This takes one name, not {len(value)}.")
        (value,) = value
    is_integer = isinstance(value, int) and not isinstance(value, bool) and abs(value) < MAX_MAGNITUDE
    if not (isinstance(value, str) or is_integer):
        raise BadInput(f"Expected text, not {quote_value(value)}.")
    text = unicodedata.normalize("NFC", str(value)).strip()
    if string_type.max_length and len(text) > string_type.max_length:
        raise BadInput(f"{quote_value(text)} is longer than the limit of {string_type.max_length} characters.")
    if UNPRINTABLE.search(text):
        raise BadInput(f"{quote_value(text)} holds a control character. Use printable text on one line.")
    if string_type.min_length and not text:
        raise BadInput("A name cannot be empty.")
    return text


def parse_number(value: object) -> int | float:
    """Convert text or a real number to an int or a float. Text may have a decimal point or a decimal comma."""
    if isinstance(value, str):
        text = value.strip().replace("−", "-")
        if POSSIBLE_THOUSANDS_PATTERN.fullmatch(text):
            raise BadInput(describe_ambiguous_number(text, text))
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        if NUMBER_PATTERN.fullmatch(text):
            return float(text) if "." in text else int(text)
    elif isinstance(value, int) and not isinstance(value, bool):
        return value
    elif isinstance(value, Real) and not isinstance(value, bool) and value == value:
        # A Fraction can overflow a float, so it is clamped first. NaN fails the comparison above.
        return -MAX_MAGNITUDE if value < -MAX_MAGNITUDE else float(value) if value < MAX_MAGNITUDE else MAX_MAGNITUDE
    raise BadInput(f"{quote_value(value)} is not a number. Write only digits, as in 1200 or 1.5, with no units.")


def _parse_bounded_number(
    number_type: inspect.IntType | inspect.FloatType, value: object, *, is_duration: bool
) -> float:
    if is_duration and isinstance(value, str):
        number: float = 0 if value.strip() == "0" else parse_duration(value)
    elif is_duration and isinstance(value, timedelta):
        number = seconds_to_minutes(value.total_seconds())
    else:
        number = parse_number(value)
    format_bound = format_duration if is_duration else "{:,}".format
    if number_type.ge is not None and number < number_type.ge:
        raise BadInput(f"{quote_value(value)} is too small. The least is {format_bound(int(number_type.ge))}.")
    if number_type.le is not None and number > number_type.le:
        raise BadInput(f"{quote_value(value)} is too large. The most is {format_bound(int(number_type.le))}.")
    if isinstance(number_type, inspect.FloatType):
        if round(number, limits.MAX_DECIMAL_PLACES) != number:
            raise BadInput(f"{quote_value(value)} has more than {limits.MAX_DECIMAL_PLACES} decimal places.")
        return float(number)
    if number % 1:
        raise BadInput(f"{quote_value(value)} is not a whole number.")
    return int(number)


def _parse_boolean(value: object) -> bool:
    result = BOOLEAN_WORDS.get(normalize_name(to_text(value)))
    if result is None:
        raise BadInput(f"{quote_value(value)} is neither true nor false.")
    return result


def _parse_list(descriptor: TypeDescriptor, item_type: TypeDescriptor, value: object) -> tuple[Any, ...]:
    if isinstance(value, str):
        # A unit's name may contain a comma, so `resolve_names` splits references once the names are known.
        is_atomic = "refers" in descriptor.metadata or "prose" in item_type.metadata
        parts = [value] if is_atomic else _iter_matches(r"[^,\s]+" if item_type.is_number else "[^,]+", value)
        raw_items: Iterable[object] = (part for part in parts if part.strip())
    else:
        raw_items = value if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    return tuple([parse_value(item_type, item) for item in _collect_within_limit(raw_items)])


def parse_pairs(value: object) -> list[tuple[object, object]]:
    """Return the raw (key, value) pairs of a mapping, or of text such as 'speed=2, will=-1'."""
    if isinstance(value, Mapping):
        return _collect_within_limit(value.items())
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise BadInput(f"Expected a table of names and values, not {quote_value(value)}.")
    # A name may contain a comma, so only a comma after the equals sign ends a pair.
    parts = (part for text in texts for part in _iter_matches(r"[^,\s=][^=]*(=[^,]*)?|=[^,]*", text))
    partitions = _collect_within_limit(part.rpartition("=") for part in parts)
    for _, separator, tail in partitions:
        if not separator:
            raise BadInput(f"{quote_value(tail.strip())} needs a value. Write it as NAME=VALUE.")
    return [(key, item) for key, _, item in partitions]


def _parse_dict(key_type: TypeDescriptor, item_type: TypeDescriptor, value: object) -> dict[str, Any]:
    items, seen_keys = {}, set()
    for raw_key, raw_item in parse_pairs(value):
        key = parse_value(key_type, raw_key)
        if normalize_name(key) in seen_keys:
            raise BadInput(f"{quote_value(key)} is given twice. Names match whatever their letter case.")
        seen_keys.add(normalize_name(key))
        try:
            items[key] = parse_value(item_type, raw_item)
        except BadInput as error:
            raise FieldError.wrap(key, error) from None
    return dict(sorted(items.items()))


def _iter_matches(pattern: str, text: str) -> Iterable[str]:
    return (match[0] for match in re.finditer(pattern, text))


def _collect_within_limit[T](iterable: Iterable[T]) -> list[T]:
    """Return the items of `iterable`, which may be infinite, or raise BadInput if there are too many."""
    items = list(islice(iterable, limits.MAX_LIST_LENGTH + 1))
    if len(items) > limits.MAX_LIST_LENGTH:
        raise BadInput(f"It has too many entries. The limit is {limits.MAX_LIST_LENGTH:,}.")
    return items
