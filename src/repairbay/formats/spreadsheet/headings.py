"""Maps the text of a column heading to the field of a unit kind that the column holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec import NODEFAULT

from repairbay.core import limits
from repairbay.core.builtin_commands.edit_moves import Add
from repairbay.core.fields import Field, get_fields
from repairbay.core.text import normalize_name
from repairbay.core.units import PARTY, UnitKind, get_own_fields
from repairbay.formats.spreadsheet.abbreviations import is_abbreviation
from repairbay.formats.spreadsheet.gauges import find_damage_gauge, find_gauges
from repairbay.formats.spreadsheet.grid import NAME_COLUMN

CURRENT_WORDS = frozenset({"current", "curr", "cur"})
DAMAGE_WORDS = ("damage", "damage taken")


class ColumnBinding(NamedTuple):
    """The field that a column is imported into."""

    field_name: str
    key: str = ""  # set if the column is one entry of a dict: "Speed", or "Skills: repair"
    is_damage: bool = False  # the column counts down from the gauge's maximum

    def describe_binding(self, kind: UnitKind) -> str:
        title = f"{self.key} in " * bool(self.key) + get_sheet_fields(kind)[self.field_name].title
        return f"damage to {title}" if self.is_damage else title


@cache
def get_sheet_fields(kind: UnitKind) -> dict[str, Field]:
    """Return the columns of a sheet of `kind`: its name, its parent if it has one, and its own fields."""
    name_field = get_fields(Add)[NAME_COLUMN]
    parent = {kind.parent: Field(kind.parent, name_field.descriptor, True, NODEFAULT, "")} if kind.parent else {}
    return ({} if kind.name == PARTY else {NAME_COLUMN: name_field}) | parent | get_own_fields(kind)


def match_heading(kind: UnitKind, heading: str) -> ColumnBinding | None:
    """Return the binding that `heading` spells in full, or None."""
    if not heading or len(heading) > limits.MAX_TEXT_LENGTH:
        return None
    if (binding := _index_by_heading(kind).get(normalize_heading(heading))) and _is_plausible(binding, heading):
        return binding
    for name, field in get_sheet_fields(kind).items():
        if field.descriptor.key and not field.descriptor.key.choices:
            # A dict with free keys: "Skills: repair", "Skills (repair)" or "Repair skill".
            name_regex = f"(?:{name}|{singularize(name)})"
            if match := re.fullmatch(rf"(?i){name_regex} *[.:_/(] *(.+?)\)?|(.+) {name_regex}", heading):
                return ColumnBinding(name, match[1] or match[2])
    return None


def expand_heading(kind: UnitKind, heading: str) -> list[ColumnBinding]:
    """Return every binding that `heading` may abbreviate."""
    words = _split_words(heading[: limits.MAX_TEXT_LENGTH])
    spellings = _index_by_initials(kind).get("".join(word[0] for word in words), ())
    bindings = dict.fromkeys(binding for full_words, binding in spellings if is_abbreviation(words, full_words))
    return [binding for binding in bindings if _is_plausible(binding, heading)]


def normalize_heading(heading: str) -> str:
    """Return a key that is equal for 'Max. DT', 'MaxDT' and 'Maximum DT', and for 'DT' and 'Current DT'."""
    return "".join(_split_words(heading))


def singularize(name: str) -> str:
    return re.sub("s$", "", re.sub("ies$", "y", name))


def _split_words(heading: str) -> list[str]:
    words = re.findall(r"[^\W_]+|[%#]", normalize_name(heading))
    return ["max" if word == "maximum" else word for word in words if word not in CURRENT_WORDS]


def _is_plausible(binding: ColumnBinding, heading: str) -> bool:
    """Return False for a dict entry under a heading such as 'Current speed', which is not the score 'Speed'."""
    return not binding.key or CURRENT_WORDS.isdisjoint(re.findall(r"[^\W_]+", normalize_name(heading)))


def _generate_spellings(kind: UnitKind) -> Iterator[tuple[str, ColumnBinding]]:
    """Yield each heading that `kind` accepts, in order of precedence."""
    fields = get_sheet_fields(kind)
    yield from ((name, ColumnBinding(name)) for name in fields)
    for name, field in fields.items():
        key_type, item_type = field.descriptor.key, field.descriptor.item
        spellings = [field.title, " ".join(reversed(name.split("_"))), singularize(name) if item_type else name]
        for spelling in spellings + ([f"{kind.name} {name}"] if name == NAME_COLUMN else []):
            yield spelling, ColumnBinding(name)
        for key in key_type.choices if key_type else ():
            # A bare key belongs to the first dict of numbers that allows it.
            for word in name, singularize(name), *([""] if item_type and item_type.is_number else []):
                yield f"{word} {key}", ColumnBinding(name, key)
                yield f"{key} {word}", ColumnBinding(name, key)
    for name in find_gauges(kind):
        field = fields[name]
        for key in field.descriptor.key.choices if field.descriptor.key else [""]:
            title = key or field.title
            for word in *DAMAGE_WORDS, "lost", "used", "spent":
                yield f"{title} {word}", ColumnBinding(name, key, is_damage=True)
                yield f"{word} {title}", ColumnBinding(name, key, is_damage=True)
        if not field.descriptor.key:
            for suffix in "left", "remaining", f"max {field.title}":
                yield f"{field.title} {suffix}", ColumnBinding(name)
    if gauge := find_damage_gauge(kind):
        yield from ((word, ColumnBinding(gauge, is_damage=True)) for word in DAMAGE_WORDS)


@cache
def _index_by_heading(kind: UnitKind) -> dict[str, ColumnBinding]:
    return {normalize_heading(spelling): binding for spelling, binding in reversed(list(_generate_spellings(kind)))}


@cache
def _index_by_initials(kind: UnitKind) -> dict[str, list[tuple[list[str], ColumnBinding]]]:
    """Return the words and the binding of each heading that may be abbreviated, by the initials of its words."""
    index = defaultdict(list)
    for spelling, binding in _generate_spellings(kind):
        if binding.field_name != NAME_COLUMN and _index_by_heading(kind)[normalize_heading(spelling)] == binding:
            words = _split_words(spelling)
            index["".join(word[0] for word in words)].append((words, binding))
    return dict(index)
