"""Hypothesis strategies for valid and invalid arguments, derived from the commands' declarations."""

from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import inf, nan

from hypothesis import strategies as st

from repairbay.campaign import registry
from repairbay.core.units import index_units_by_label

NAMES = ["Ash", "O'Dell, Jr.", "a.b", "a/b", "a=b", "-x", "[b]$1{}%s", "party", "none", "standard", "x" * 80]
# Relative paths, so that they stay in the test's temporary working directory.
FILE_NAMES = ["a.svg", "a.csv", "", ".", "no/a.svg", "a\0.svg", "\ud800.svg", "\udcff.svg", "x" * 300 + ".svg"]


class DeeplyNestedList(list):
    """Deeper than Python can recurse. Hypothesis must still be able to print it."""

    def _repr_pretty_(self, printer, _cycle):
        printer.text("build_nested_list()")


def build_nested_list(depth=20_000):
    value = []
    for _ in range(depth):
        value = [value]
    return DeeplyNestedList([value])


MALFORMED_STRINGS = [
    *("", " ", "\0", "a\nb", "\x1b[2J", "\u202e", "\ud800", "\udcff", "\ufdfa" * 80, "x" * 20_000),
    *("nan", "inf", "-inf", "1e999", "1e3", "0x10", "1_000", "1,000", "\u0663", "²", "½", "9" * 5_000, "9" * 30),
    *("-1", "-0", "+1", "0", "0.5", ".", "-", "--", "1.0000001", "1000001", "#", "#0", "true", "null", "none"),
    *(",", ",,", "=", "a=", "=1", "a=1,A=2", "a=nan", "a=-1", "a=1e9", "1," * 1_001, "[" * 3_000, "{}", "%s{0}"),
    *("-1h", "1s", "0m", "1.5m", "1..5h", "1.2.3m", ".h", "1h1h", "9" * 50 + "w", "99999w", "1y"),
    *("1d 25:61", "\u0663h"),
]
EXTREME_NUMBERS = [
    -1,
    0,
    101,
    -101,
    10**6 + 1,
    2**31,
    2**63,
    -(2**63) - 1,
    10**400,
    0.5,
    -0.0,
    1e-300,
    1e308,
    nan,
    inf,
    -inf,
]
NON_JSON_OBJECTS = [
    *(b"\xff", 1j, object(), len, {1, 2}, range(10**12), date(2020, 1, 1), timedelta.max, timedelta(seconds=1)),
    *(Decimal("NaN"), Decimal("sNaN"), Decimal("1.5"), Fraction(1, 3), Fraction(10**400), {1: 2}, {None: None}),
]

strings = st.sampled_from(MALFORMED_STRINGS) | st.text(st.characters(), max_size=8)
scalars = strings | st.sampled_from([*EXTREME_NUMBERS, None, True, False])


def wrap_in_containers(inner):
    return inner | st.lists(inner, max_size=3) | st.dictionaries(strings | st.sampled_from(NAMES), inner, max_size=2)


json_values = wrap_in_containers(wrap_in_containers(scalars))
# Hypothesis cannot print the last two, so they are made only when drawn.
python_values = wrap_in_containers(
    json_values
    | st.sampled_from(NON_JSON_OBJECTS)
    | st.builds(build_nested_list)
    | st.builds(pow, st.just(10), st.just(5_000))
)


def valid_values(descriptor, names):
    """Return a strategy for the values that `descriptor` allows, biased towards its bounds."""
    if descriptor.key:
        return st.dictionaries(valid_values(descriptor.key, names), valid_values(descriptor.item, names), max_size=2)
    if descriptor.item:
        return st.lists(valid_values(descriptor.item, names), max_size=3)
    if descriptor.is_boolean:
        return st.booleans()
    if descriptor.is_number:
        minimum, maximum = descriptor.type.ge or 0, descriptor.type.le or 1
        numbers = st.sampled_from(
            [n for n in (minimum, maximum, minimum + 1, 0, 1, 2, 7, 60, 999) if minimum <= n <= maximum]
        )
        return numbers.map("{}m".format) if descriptor.is_duration else numbers
    return st.sampled_from(descriptor.choices or names)


def valid_field_values(campaign, command, field):
    if field.file:
        return st.sampled_from(FILE_NAMES)
    if field.name == "think":
        return st.sampled_from([0, 0.000001, 0.05])
    state = campaign.state
    key_names = [*index_units_by_label(state), "coins", "spares", "parts", "speed", "engine", *NAMES[:3]]
    return valid_values(
        field.descriptor, command.list_suggestions(field, state) or (key_names if field.descriptor.key else NAMES)
    )


@st.composite
def arguments(draw, campaign, verb, invalid_values=None):
    """Draw valid arguments for `verb`, and replace up to two with `invalid_values`."""
    command = campaign.commands[verb]
    fields = {field.name: field for field in registry.list_arguments(campaign.game, command, medium=True)}
    if not fields:
        return {}
    field_names = st.sampled_from(list(fields))
    names = [name for name, field in fields.items() if field.positional or name in ("by", "think")]
    names += [name for name, field in fields.items() if field.required and name in command.__struct_fields__]
    names += draw(st.lists(field_names, max_size=3))
    raw_arguments = {name: draw(valid_field_values(campaign, command, fields[name])) for name in dict.fromkeys(names)}
    for name in draw(st.lists(field_names, min_size=1, max_size=2)) if invalid_values is not None else ():
        if not fields[name].file:
            raw_arguments[name if draw(st.integers(0, 15)) < 15 else draw(strings)] = draw(invalid_values)
    return raw_arguments


@st.composite
def commands(draw, campaign, invalid_values=None):
    verb = draw(st.sampled_from(list(campaign.commands)))
    return verb, draw(arguments(campaign, verb, invalid_values))


def to_cli_arguments(value):
    """Return `value` as command-line strings, one per occurrence of its option."""
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
