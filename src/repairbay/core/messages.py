"""Structured messages: text with typed references to commands, options and fields.

Each interface renders the references in its own syntax, so none has to parse the text.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Self


class Placeholder(str):
    """An argument that the user must replace, such as NAME. A form leaves its control empty."""

    __slots__ = ()


@dataclass(frozen=True, init=False)
class Remedy:
    """A command that a message suggests. Each key of `options` is a field name, such as `max_dt`."""

    verb: str
    positionals: tuple[str, ...]
    options: tuple[tuple[str, str], ...]

    def __init__(self, verb: str, /, *positionals: str, **options: str) -> None:
        vars(self).update(verb=verb, positionals=positionals, options=tuple(options.items()))

    @property
    def argv(self) -> tuple[str, ...]:
        options = [argument for name, value in self.options for argument in (OptionRef(name).flag, value)]
        if any(argument.startswith("-") for argument in self.positionals):
            return (self.verb, *options, "--", *self.positionals)
        return (self.verb, *self.positionals, *options)

    def __str__(self) -> str:
        return f"`{shlex.join(self.argv)}`"


@dataclass(frozen=True, init=False)
class CommandRemedy(Remedy):
    """A remedy with a complete `argv`, which may have flags and repeated options. Its label shows only `options`."""

    arguments: tuple[str, ...]

    def __init__(self, argv: Sequence[str], /, **options: str) -> None:
        super().__init__(argv[0], **options)
        vars(self).update(arguments=tuple(argv))

    @property
    def argv(self) -> tuple[str, ...]:
        return self.arguments


@dataclass(frozen=True)
class OptionRef:
    """A reference to an option of the current command, by its name without hyphens in front."""

    name: str
    value: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def __str__(self) -> str:
        return f"{self.flag} {self.value}".rstrip()


@dataclass(frozen=True)
class FieldRef:
    """A reference to a field, a setting or a choice, by its identifier."""

    name: str

    def __str__(self) -> str:
        return self.name


type MessagePart = str | Remedy | OptionRef | FieldRef


class Message(str):
    """A string in terminal syntax that retains the `parts` that it was built from.

    A t-string, `+` and `join` preserve the parts. An f-string and every other `str` method discard them.
    """

    __slots__ = ("parts",)
    parts: tuple[MessagePart, ...]

    def __new__(cls, *sources: Template | MessagePart) -> Self:
        parts = tuple(part for source in sources for part in _flatten(source) if part)
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def __reduce__(self) -> tuple[type[Self], tuple[MessagePart, ...]]:
        return type(self), self.parts

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)

    def join(self, items: Iterable[MessagePart], /) -> Message:
        return Message(*[part for item in items for part in (self, item)][1:])


def get_parts(text: str) -> tuple[MessagePart, ...]:
    """Return the parts of `text`. A plain string is one literal part."""
    return text.parts if isinstance(text, Message) else (text,)


def encode_message(value: object) -> str:
    """Encode a `Message` as plain text. This is an `enc_hook`, since msgspec rejects subclasses of `str`."""
    if isinstance(value, Message):
        return str(value)
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


def join_list(items: Iterable[MessagePart], conjunction: str = "and", max_items: int = 16) -> Message:
    """Return `items` as "a, b and c", preserving their parts."""
    parts = list(items)
    if len(parts) > max_items:
        parts[max_items - 1 :] = [f"{len(parts) - max_items + 1} more"]
    if len(parts) < 2:
        return Message(*parts)
    return Message(t"{Message(', ').join(parts[:-1])} {conjunction} {parts[-1]}")


def _flatten(source: Template | MessagePart) -> Iterator[MessagePart]:
    if not isinstance(source, Template):
        yield from source.parts if isinstance(source, Message) else (source,)
        return
    for item in source:
        if isinstance(item, str):
            yield item
        elif isinstance(item.value, Template | Message | Remedy | OptionRef | FieldRef):
            yield from _flatten(item.value)
        else:
            yield format(convert(item.value, item.conversion), item.format_spec)
