"""Renders the commands, options and fields in a message as the labels of pages and posts."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from repairbay.core.fields import get_fields
from repairbay.core.game import Game
from repairbay.core.messages import FieldRef, OptionRef, Placeholder, Remedy, get_parts
from repairbay.core.state import State
from repairbay.core.text import humanize_identifier
from repairbay.core.units import get_all_kinds

BOOLEAN_LABELS = {"true": "on", "false": "off"}


class Fragment(NamedTuple):
    """Part of a message. `argv` holds the arguments of the command that `text` labels, if it labels one."""

    text: str
    argv: Sequence[str] = ()


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _get_labels(game: Game[Any]) -> dict[str, str]:
    """Map each field name and choice that `game` declares to its display text."""
    state_type: type[State] = game.state
    struct_types = [
        *game.moves,
        *game.questions,
        get_fields(state_type)["rules"].descriptor.struct_type,
        *(kind.record_type for kind in get_all_kinds(state_type).values()),
    ]
    fields = [field for struct_type in struct_types if struct_type for field in get_fields(struct_type).values()]
    descriptors = [
        descriptor
        for field in fields
        for descriptor in (field.descriptor, field.descriptor.key, field.descriptor.item)
        if descriptor
    ]
    choice_labels = {choice: humanize_identifier(choice) for descriptor in descriptors for choice in descriptor.choices}
    choice_labels |= {choice: label for field in fields for choice, label in field.choice_labels if "_" in choice}
    return choice_labels | {
        field.name: "attempts" if field.attempts and not state_type.has_clock else field.title for field in fields
    }


def get_field_title(game: Game[Any], name: str) -> str:
    """Return the label of the field, option or choice `name`."""
    labels = _get_labels(game)
    words = re.split("[-_ ]", labels.get(name, name))
    return capitalize_first(" ".join(word.upper() if word == "tn" else labels.get(word, word) for word in words))


def label_message(game: Game[Any], message: str) -> Iterator[Fragment]:
    """Yield one fragment for each part of `message`."""
    preceding_text = ""
    for part in get_parts(message):
        match part:
            case Remedy():
                label = _label_remedy(game, part)
                argv = ["" if isinstance(argument, Placeholder) else argument for argument in part.argv]
                fragment = Fragment(capitalize_first(label) if preceding_text[-2:] in ("", ". ") else label, argv)
            case OptionRef(name, value) if value and not isinstance(value, Placeholder):
                fragment = Fragment(f"“{get_field_title(game, name)}” {value}")
            case FieldRef(name):
                fragment = Fragment(_label_field(game, name))
            case OptionRef(name):
                fragment = Fragment(f"“{get_field_title(game, name)}”")
            case str():
                fragment = Fragment(part)
        preceding_text += fragment.text
        yield fragment


def reword_message(game: Game[Any], message: str) -> str:
    """Return `message` with every part replaced by its label."""
    return "".join(fragment.text for fragment in label_message(game, message))


def _label_field(game: Game[Any], path: str) -> str:
    """Return the label of the last component of `path`, after its unit's name. An undeclared name is unchanged."""
    unit_name, _, name = path.rpartition(".")
    return f"{unit_name} {get_field_title(game, name)}".lstrip() if name in _get_labels(game) else path


def _label_remedy(game: Game[Any], remedy: Remedy) -> str:
    labels = _get_labels(game) | BOOLEAN_LABELS
    if remedy.verb == "rules" and len(remedy.positionals) == 2:
        setting, value = remedy.positionals
        return f"setting “{get_field_title(game, setting)}” to {labels.get(value, value)}"
    options = " ".join(
        humanize_identifier(name)
        if isinstance(value, Placeholder)
        else f"{humanize_identifier(name)} {BOOLEAN_LABELS.get(value, value)}"
        for name, value in remedy.options
    )
    return " ".join((remedy.verb, *remedy.positionals)) + (f" ({options})" if options else "")
