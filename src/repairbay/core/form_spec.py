"""A command's declaration of its web form, beyond the metadata of its fields."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from repairbay.core.fields import Field
from repairbay.core.records import Record
from repairbay.core.state import State
from repairbay.core.units import get_own_fields, get_unit_kinds, index_units_by_label


class FieldSelection(NamedTuple):
    fields: dict[str, Field]
    record: Record | None = None  # holds the current values of `fields`


def select_all_fields(state: State, subject: str, variadic_fields: dict[str, Field]) -> FieldSelection:
    return FieldSelection(variadic_fields)


def select_kind_fields(state: State, subject: str, variadic_fields: dict[str, Field]) -> FieldSelection:
    """Select the fields of a new unit of the kind `subject`, preceded by its parent if it has one."""
    state_type: type[Record] = type(state)
    kind = get_unit_kinds(state_type).get(subject)
    if kind is None:
        return FieldSelection({})
    return FieldSelection(({kind.parent: variadic_fields[kind.parent]} if kind.parent else {}) | get_own_fields(kind))


def select_unit_fields(state: State, subject: str, variadic_fields: dict[str, Field]) -> FieldSelection:
    """Select the `variadic_fields` that the unit labelled `subject` has."""
    unit = index_units_by_label(state).get(subject)
    if unit is None:
        return FieldSelection({})
    fields = {name: field for name, field in get_own_fields(unit.kind).items() if name in variadic_fields}
    return FieldSelection(fields, state.get(*unit.path))


def select_setting_field(state: State, subject: str, variadic_fields: dict[str, Field]) -> FieldSelection:
    """Select the setting named `subject`."""
    return FieldSelection({name: field for name, field in variadic_fields.items() if name == subject}, state.rules)


class FormSpec(Struct, frozen=True, kw_only=True):
    # Filters the command's variadic fields, given the state and the value of its first argument (the subject).
    select_fields: Callable[[State, str, dict[str, Field]], FieldSelection] = select_all_fields
    # How the controls of those fields behave:
    #   input: they start empty, and at least one must be filled in
    #   create: they start at their defaults
    #   update: they start at the record's values, and only those that changed are submitted
    #   delta: they start empty, and each holds a signed change to the record's value
    value_mode: Literal["input", "create", "update", "delta"] = "input"
    title: str = ""  # the form's heading and button label; defaults to the capitalized verb
    description: str | None = None  # replaces the first line of the command's docstring
    has_form: bool = True  # false for a command that only displays or downloads something
    requires_subject: bool = False  # a mention of the bare verb gets no button


CREATE_FORM = FormSpec(select_fields=select_kind_fields, value_mode="create")
UPDATE_FORM = FormSpec(select_fields=select_unit_fields, value_mode="update")
DELTA_FORM = FormSpec(select_fields=select_unit_fields, value_mode="delta")
SETTING_FORM = FormSpec(
    select_fields=select_setting_field,
    value_mode="update",
    title="Change a rule",
    description="",
    requires_subject=True,
)
