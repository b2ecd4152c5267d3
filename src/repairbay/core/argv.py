"""Conversion between a command's field values and its command-line arguments (argv)."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from repairbay.core.durations import format_duration
from repairbay.core.fields import Field, get_fields

END_OF_OPTIONS = "--"


def format_argv(verb: str, command: Struct) -> list[str]:
    """Return `verb` followed by the arguments that reproduce `command`. Options at their default are omitted."""
    positionals: list[str] = []
    options: list[str] = []
    for name, field in get_fields(type(command)).items():
        value = getattr(command, name)
        if field.variadic:
            for option_name, option_value in value.items():
                options += _format_variadic_option(option_name, option_value)
        elif field.positional:
            if value is not None:
                positionals.append(_format_field_value(field, value))
        elif value is True:
            options.append(field.flag)
        elif value != field.default:
            options += _format_option(field, value)
    if any(argument.startswith("-") for argument in positionals):
        return [verb, *options, END_OF_OPTIONS, *positionals]
    return [verb, *positionals, *options]


def parse_argv(argv: Sequence[str], fields: Iterable[Field]) -> dict[str, list[str]]:
    """Return the raw values in `argv` by field name: the inverse of `format_argv`.

    `argv[0]` is the verb, and `fields` are all of the command's arguments, including the variadic ones. A boolean flag
    without a value yields "true". Unknown options and surplus positionals are dropped.
    """
    fields = list(fields)
    fields_by_flag = {field.flag: field for field in fields}
    positional_names = (field.name for field in fields if field.positional)
    values: dict[str, list[str]] = {}
    remaining = deque(argv[1:])
    accepts_options = True
    while remaining:
        argument = remaining.popleft()
        if accepts_options and argument == END_OF_OPTIONS:
            accepts_options = False
        elif not (accepts_options and argument.startswith("--")):
            if name := next(positional_names, None):
                values[name] = [argument]
        elif field := fields_by_flag.get(argument):
            values.setdefault(field.name, []).append(_pop_option_value(field, remaining))
        elif remaining and not remaining[0].startswith("--"):
            remaining.popleft()  # the value of the unknown option
    return values


def _pop_option_value(field: Field, remaining: deque[str]) -> str:
    if field.descriptor.is_boolean and not (remaining and remaining[0] in ("true", "false", "")):
        return "true"
    return remaining.popleft() if remaining else ""


def _format_option(field: Field, value: object) -> Iterator[str]:
    """Yield the flag and its value. A list of names repeats the flag, since a name may contain a comma."""
    item_type = field.descriptor.item
    if isinstance(value, tuple | list) and item_type and not item_type.is_number:
        for item in value:
            yield from (field.flag, _format_field_value(field, item))
    else:
        yield from (field.flag, _format_field_value(field, value))


def _format_variadic_option(name: str, value: object) -> Iterator[str]:
    for item in value if isinstance(value, tuple | list) and value else [value]:
        yield from ("--" + name.replace("_", "-"), _format_value(item))


def _format_field_value(field: Field, value: object) -> str:
    if field.descriptor.is_duration and isinstance(value, int):
        return format_duration(value).replace(" ", "")
    return _format_value(value)


def _format_value(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:f}".rstrip("0").rstrip(".")
        case dict():
            return ",".join(f"{key}={_format_value(item)}" for key, item in value.items())
        case tuple() | list():
            return ",".join(map(_format_value, value))
    return str(value)
