"""The option labels and help text of form controls."""

from collections.abc import Mapping, Sequence
from typing import Any

from repairbay.core.commands import Command
from repairbay.core.fields import Field
from repairbay.core.text import counted, format_number, humanize_identifier, listing
from repairbay.render.labels import capitalize_first, get_field_title
from repairbay.web.pages.forms.controls import Control, ControlOption
from repairbay.web.pages.page_context import PageContext


def build_options(
    context: PageContext, command: type[Command], field: Field, values: Sequence[str]
) -> list[ControlOption]:
    """Return an option for each of `values`, which are the choices of `field` or, for a table, its keys."""
    game = context.game
    variadic_fields = command.get_variadic_fields(game.state) if values and not field.refers else {}
    declared_labels = dict(field.choice_labels)

    def get_label(value: str) -> str:
        if value in declared_labels:
            return declared_labels[value]
        if value in (field.descriptor.key or field.descriptor.item or field.descriptor).choices:
            return get_field_title(game, humanize_identifier(value))
        if field.refers or value in context.units:
            return value
        if value in variadic_fields:
            return get_field_title(game, value)
        unit_name, _, gauge = value.rpartition(".")
        if unit_name in context.units:
            return f"{unit_name}: {get_field_title(game, gauge)}"
        return capitalize_first(humanize_identifier(value))

    return [ControlOption(value, get_label(value)) for value in values]


def get_control_help(field: Field, *, has_clock: bool) -> str:
    """Return the help of `field` in a form, which is empty if its declared choice labels replace it."""
    if field.choice_labels:
        return ""
    # The `form_help` of an `attempts` field is worded for games that have no clock.
    return field.help if field.form_help is None or (field.attempts and has_clock) else field.form_help


def describe_current_value(control: Control, value: Any) -> str:
    """Return the help of a control that adds to the stored `value`."""
    if isinstance(value, Mapping):
        text = listing([f"{control.get_label(key)} {format_number(amount)}" for key, amount in value.items()])
    elif control.field.descriptor.is_list:
        text = listing([control.get_label(item) for item in value])
    else:
        unit = control.field.descriptor.metadata.get("unit")
        text = counted(value, unit) if unit else format_number(value)
    return f"Now: {text or 'none'}."
