"""Describes an entry's state changes as text."""

from collections.abc import Iterator
from copy import replace
from typing import Any

from msgspec import Struct

from repairbay.core.diff import Change
from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.fields import Field, get_fields
from repairbay.core.game import Game
from repairbay.core.plan_results import Run
from repairbay.core.results import Entry
from repairbay.core.text import format_number, humanize_identifier, listing
from repairbay.render.labels import get_field_title


def describe_changes(game: Game[Any], entry: Entry) -> Iterator[str]:
    """Yield lines such as "Wespe DT: 4 → 5 (+1)". Worker schedules are omitted, since `entry.work` shows them."""
    unit_changes = [
        change for change in entry.changes if not change.affects_time and isinstance(change.old or change.new, dict)
    ]
    is_rename = (
        len(unit_changes) == 2 and unit_changes[0].old is not None and unit_changes[0].old == unit_changes[1].new
    )
    for change in entry.changes:
        if change.affects_time:
            yield from _describe_time_change(entry, change)
        elif not (is_rename and change in unit_changes):
            yield _describe_change(game, change)
        elif change.new is None:
            yield f"Name: {unit_changes[0].path[-1]} → {unit_changes[1].path[-1]}"


def describe_run(game: Game[Any], run: Run) -> Iterator[str]:
    """Yield the net changes of `run`, except for a resource that it both created and exhausted."""
    changes = tuple(change for change in run.changes if (change.old, change.new) != (None, 0))
    return describe_changes(game, replace(run.summary, changes=changes))


def _describe_time_change(entry: Entry, change: Change) -> Iterator[str]:
    if change.path[1] == "deadline" and change.new is not None:
        yield f"Deadline: {format_game_time(change.new)}"
    elif change.path[1] == "clock" and entry.work is None:
        yield f"Clock: {format_game_time(change.old)} → {format_game_time(change.new)}"


def describe_path(game: Game[Any], path: tuple[str, ...]) -> str:
    """Return the label of the value at `path` in the state, such as "Wespe DT"."""
    labels, field = _resolve_path(game.state, path)
    return " ".join([get_field_title(game, field.name), *labels[1:]] if path[0] == "rules" else labels)


def format_value_at(game: Game[Any], path: tuple[str, ...], value: object) -> str:
    """Format `value` in the unit of the field at `path` in the state."""
    return format_value(value, _resolve_path(game.state, path)[1])


def _describe_change(game: Game[Any], change: Change) -> str:
    old_value, new_value = change.old, change.new
    subject, (_, field) = describe_path(game, change.path), _resolve_path(game.state, change.path)
    if struct_type := field.descriptor.item and field.descriptor.item.struct_type:
        return (
            f"{subject}: removed"
            if new_value is None
            else f"{subject}: {_describe_new_unit(struct_type, new_value) or 'added'}"
        )
    text = f"{subject}: {_describe_value(old_value, field)} → {_describe_value(new_value, field)}"
    if {type(old_value), type(new_value)} <= {int, float} and not field.descriptor.is_duration:
        return f"{text} ({'+' if new_value > old_value else ''}{format_number(new_value - old_value)})"
    return text


def _describe_new_unit(struct_type: type[Struct], values: dict[str, Any]) -> str:
    """Describe the fields of `values` that differ from their defaults."""
    descriptions = []
    for name, field in get_fields(struct_type).items():
        value = values.get(name)
        if value != field.default and value not in (None, [], {}):
            holds_units = field.descriptor.item and field.descriptor.item.struct_type
            descriptions.append(f"{field.title} {listing(value) if holds_units else _describe_value(value, field)}")
    return "added with " + " · ".join(descriptions) if descriptions else ""


def _resolve_path(struct_type: type[Struct], path: tuple[str, ...]) -> tuple[list[str], Field]:
    """Return the labels of the components of `path`, and the last field on it."""
    field_name, *subpath = path
    field = get_fields(struct_type)[field_name]
    if field.descriptor.struct_type and subpath:
        labels, leaf_field = _resolve_path(field.descriptor.struct_type, tuple(subpath))
        return (labels if field_name == "rules" else [field_name.capitalize(), *labels]), leaf_field
    if field.descriptor.item and field.descriptor.item.struct_type and subpath:
        labels, leaf_field = (
            _resolve_path(field.descriptor.item.struct_type, tuple(subpath[1:])) if subpath[1:] else ([], field)
        )
        return [subpath[0], *labels], leaf_field
    return [field.title, *(f"({_describe_key(key, field)})" for key in subpath)], field


def _describe_key(key: str, field: Field) -> str:
    """Return the label of `key` in the table `field`. A key that the user named is unchanged."""
    return (
        dict(field.choice_labels).get(key, humanize_identifier(key))
        if field.descriptor.key and field.descriptor.key.choices
        else key
    )


def _describe_value(value: object, field: Field) -> str:
    """Format `value` with display labels instead of identifiers."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = {_describe_key(key, field): item for key, item in value.items()}
    return (
        humanize_identifier(value)
        if isinstance(value, str) and field.descriptor.choices
        else format_value(value, field)
    )


def format_value(value: object, field: Field | None = None) -> str:
    """Format `value` in the spelling that a command accepts."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and field and field.descriptor.is_duration:
        return format_duration(value)
    if isinstance(value, int | float):
        return format_number(value)
    if isinstance(value, dict):
        return ", ".join(f"{key} {format_value(item)}" for key, item in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(format_value(item, field) for item in value) or "none"
    if isinstance(value, str) and field and field.descriptor.item and field.descriptor.item.choices:
        return humanize_identifier(value)
    return str(value or "none")
