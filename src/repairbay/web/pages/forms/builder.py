"""Builds a command's form from its declared fields.

The server keeps no form state: the browser sends every value after each change, and the form is rebuilt from them.
"""

from collections.abc import Iterable
from copy import replace
from hashlib import sha256
from secrets import token_urlsafe
from typing import Any, NamedTuple

from msgspec import NODEFAULT, DecodeError, json

from repairbay.campaign import registry
from repairbay.core.commands import Command, Move
from repairbay.core.errors import BadInput, RepairbayError
from repairbay.core.fields import Field, get_fields
from repairbay.core.messages import FieldRef, Message, OptionRef, get_parts
from repairbay.core.parsing import FieldError
from repairbay.core.questions import Query
from repairbay.core.text import listing, match_choice, normalize_name
from repairbay.core.units import ANY_KIND, PARTY
from repairbay.render.labels import get_field_title
from repairbay.web.pages.forms.control_labels import build_options, describe_current_value, get_control_help
from repairbay.web.pages.forms.controls import Control, get_control_kind, parse_url_values, to_control_values
from repairbay.web.pages.forms.dice_inputs import DICE_FIELD, DiceInputs
from repairbay.web.pages.labels import FormParameters, get_command_summary, get_command_title
from repairbay.web.pages.page_context import PageContext

# The parameters that carry a form's state between requests.
IDEMPOTENCY_KEY_PARAMETER = "_key"  # absent on the first request
DICE_MODE_PARAMETER = "_dice"
LINKED_FIELDS_PARAMETER = "_opened"  # the fields that the opening URL set
SUBJECT_PARAMETER = "_subject"  # the unit, kind or setting whose variadic fields are shown
ORIGINAL_VALUES_PARAMETER = "_was"  # their values when the form opened, so that an update submits only the changes


class IncompleteFormError(BadInput):
    """A required input is still blank. It is shown as a hint, not as an error."""


class PauseOffer(NamedTuple):
    """The part of a move that fits before the deadline."""

    label: str
    url: str  # of the same form, with the pause filled in
    is_applied: bool


class Form:
    def __init__(self, context: PageContext, verb: str, parameters: FormParameters) -> None:
        self.context, self.parameters = context, parameters
        self.verb = match_choice(verb, context.commands, "command")
        self.command = context.commands[self.verb]
        self.spec = self.command.form_spec
        self.variadic_fields = self.command.get_variadic_fields(context.game.state)
        self.is_new = IDEMPOTENCY_KEY_PARAMETER not in parameters
        self.idempotency_key = self._get_parameter(IDEMPOTENCY_KEY_PARAMETER) or token_urlsafe(12)
        self.linked_fields = (
            [name for name in parameters if not name.startswith("_")]
            if self.is_new
            else parameters.get(LINKED_FIELDS_PARAMETER, [])
        )
        self.rolls_dice = DICE_FIELD in get_fields(self.command)
        self.dice = DiceInputs(parameters, is_selected=self._get_parameter(DICE_MODE_PARAMETER) == "real")
        self.pause: PauseOffer | None = None
        self.controls: list[Control] = []
        self.subject = ""
        self.original_values: dict[str, Any] = {}
        self._target_unit: Any = None
        for field in registry.list_arguments(context.game, self.command):
            if field.name in get_fields(self.command) and self._has_control(field):
                is_required = field.required or (field.battle_only and context.state.time.battle)
                self._add_declared_control(replace(field, required=is_required))
        # A sequence grows with each pick, so it goes last, where it displaces no other control.
        self.controls.sort(key=lambda control: control.field.ordered)
        self._add_variadic_controls()

    def _get_parameter(self, name: str) -> str:
        return next(iter(self.parameters.get(name, ())), "")

    def _has_control(self, field: Field) -> bool:
        context = self.context
        if field.file or field.automatic or field.subject_value or field.name == DICE_FIELD:
            return False
        if field.battle_only and not context.state.time.battle:
            return False
        return registry.is_offered(context.game, field) and (not field.gm_only or context.seat.role == "gm")

    def _add_control(self, field: Field, initial: Any, choices: list[str] | None, *, reset: bool) -> Control:
        """Append a control for `field`. With `reset`, it holds the URL's value or `initial`, not the submitted one.

        `choices` is None for free input.
        """
        context, descriptor = self.context, field.descriptor
        values = self.parameters.get(field.name, [])
        if reset:
            # A blank value in a URL only reveals the control.
            url_values = [value for value in values if value] if self.is_new else []
            values = parse_url_values(descriptor, url_values) if url_values else to_control_values(descriptor, initial)
        control = Control(
            field=field,
            kind=get_control_kind(field, has_options=choices is not None),
            title=get_field_title(context.game, field.label or field.option or field.name),
            help=get_control_help(field, has_clock=context.state.has_clock),
            values=values,
            options=build_options(context, self.command, field, choices or []),
            id=f"{self.verb}-{field.name}",
        )
        if control.kind in ("choice", "sequence") and not field.required and (descriptor.optional or field.ordered):
            control.blank_label = field.blank_label or ("None" if self.is_move else "Any")
        if control.kind == "list":
            control.known_entries = self._collect_known_entries(field)
        self.controls.append(control)
        return control

    def _collect_known_entries(self, field: Field) -> frozenset[str]:
        """Return the normalized names of all units, and the entries of any unit's list that is named like `field`."""
        entries = set(self.context.units)
        for unit in self.context.units.values():
            unit_field = get_fields(unit.kind.record_type).get(field.name)
            if unit_field and unit_field.descriptor.is_list:
                entries.update(map(str, self.context.state.get(*unit.path, field.name)))
        return frozenset(map(normalize_name, entries))

    def _add_declared_control(self, field: Field) -> None:
        context = self.context
        unit_choices = self._get_unit_choices(field)
        control = self._add_control(field, field.default, self._list_choices(field, unit_choices), reset=self.is_new)
        counts_attempts = field.attempts and not context.state.has_clock
        if counts_attempts:
            control.title = "Attempts"
        choices = [option.value for option in control.options]
        # Once the target is known, a choice that depends on it must hold one of the target's own values.
        needs_value = unit_choices is not None and control.kind == "choice" and (field.required or not self.is_move)
        if needs_value:
            control.blank_label = ""
            control.values = control.values if control.value in choices else []
        # Only a new form preselects for a move, so that no move is submitted with a choice that was never displayed.
        if not control.values and control.kind != "table" and (needs_value or (field.required and len(choices) == 1)):
            control.values = choices[:1] if self.is_new or not self.is_move else []
        is_linked = field.name in self.linked_fields
        is_valid = control.value in choices or ("numbered" in field.descriptor.metadata and bool(control.value))
        control.is_fixed = field.positional and is_linked and is_valid and not self.is_query
        is_prominent = (
            field.required
            or field.positional
            or field.prominent
            or is_linked
            or needs_value
            or counts_attempts
            or (self.is_move and (context.is_worker_field(field) or (field.ordered and len(choices) > 1)))
        )
        control.is_collapsed = self.command.group == "work" and not is_prominent
        # A query cannot create a key, so its tables take only suggested ones.
        needs_options = control.kind in ("choice", "choices", "sequence") or (control.kind == "table" and self.is_query)
        if needs_options and not (choices or field.required or any(control.values)):
            self.controls.remove(control)
        if field.positional and field.refers and control.value in context.units:
            self._target_unit = context.state.get(*context.units[control.value].path)

    def _get_unit_choices(self, field: Field) -> Iterable[str] | None:
        """Return the values that the layout allows `field` for the target unit, or None if it does not filter them."""
        if self.context.layout is None or self._target_unit is None or self.command.group == "party":
            return None
        return self.context.layout.filter_choices(field, self._target_unit)

    def _list_choices(self, field: Field, unit_choices: Iterable[str] | None) -> list[str] | None:
        """Return the values (for a table, the keys) that the seat may choose for `field`, or None for free input."""
        context = self.context
        if field.descriptor.key:
            return list(field.descriptor.key.choices or self.command.list_suggestions(field, context.state))
        choices = list(self.command.list_suggestions(field, context.state) if unit_choices is None else unit_choices)
        choices.sort(key=lambda choice: choice != field.default)
        # The party as a whole has fields to change, but is not otherwise a unit.
        if field.refers == (ANY_KIND,) and not self.variadic_fields:
            choices = [choice for choice in choices if choice != PARTY]
        if field.refers and self.is_move:
            references = {
                control.name: control.value for control in self.controls if control.field.refers and control.is_chosen
            }
            choices = [
                name
                for name in choices
                if context.is_allowed(
                    self.verb, references | {field.name: (name,) if field.descriptor.is_list else name}
                )
            ]
        return choices if choices or field.refers or unit_choices is not None else None

    def _add_variadic_controls(self) -> None:
        """Add a control for each variadic field that `FormSpec.select_fields` selects for the subject."""
        if not self.variadic_fields:
            return
        self.subject = self.controls[0].value if self.controls and self.spec.value_mode != "input" else ""
        reset = self.is_new or self._get_parameter(SUBJECT_PARAMETER) != self.subject
        fields, record = self.spec.select_fields(self.context.state, self.subject, self.variadic_fields)
        for name, field in get_fields(self.command).items():
            if field.subject_value and name in self.parameters:
                self.parameters[self.subject] = self.parameters[name]
        for name, field in fields.items():
            control = self._add_variadic_control(field, getattr(record, name, NODEFAULT), reset=reset)
            # If the URL sets some fields, the others are collapsed so that those stand out.
            if record and not fields.keys().isdisjoint(self.linked_fields):
                control.is_collapsed = name not in self.linked_fields
        if self.original_values and not reset:
            try:
                self.original_values |= json.decode(self._get_parameter(ORIGINAL_VALUES_PARAMETER), type=dict[str, Any])
            except DecodeError:
                raise BadInput("This form is damaged. Close it, and open it again.") from None

    def _add_variadic_control(self, field: Field, current: Any, *, reset: bool) -> Control:
        """Add the control of one variadic field. `current` is the subject's stored value, or NODEFAULT."""
        mode = self.spec.value_mode
        initial = {"create": field.default, "update": current}.get(mode, NODEFAULT)
        choices = Command.list_suggestions(field, self.context.state)
        if field.descriptor.key:
            layout = self.context.layout if self._target_unit else None
            choices = list((layout and layout.filter_choices(field, self._target_unit)) or field.descriptor.key.choices)
        if mode in ("input", "delta"):
            # A record requires the field, but a change to the record does not.
            field = replace(field, required=False)
        if mode == "delta" and field.descriptor.is_duration:
            # A change has a sign, so it is one number of minutes.
            field = replace(field, descriptor=replace(field.descriptor, metadata={"unit": "minute"}))
        control = self._add_control(field, initial, choices if choices or field.refers else None, reset=reset)
        # The browser keeps typed text while the element's id is unchanged, so the id depends on the subject.
        control.id += "-" + sha256(self.subject.encode()).hexdigest()[:6]
        if reset and field.required and field.refers and control.kind == "choice" and len(choices) == 1:
            control.values = control.values or choices
        if mode == "update":
            unchanged_control = replace(control, values=to_control_values(field.descriptor, current))
            self.original_values[field.name] = unchanged_control.argument
        elif mode == "delta":
            control.is_delta, control.help = True, describe_current_value(control, current)
        return control

    @property
    def is_move(self) -> bool:
        return issubclass(self.command, Move)

    @property
    def is_query(self) -> bool:
        return issubclass(self.command, Query)

    @property
    def fixed_controls(self) -> list[Control]:
        return [control for control in self.controls if control.is_fixed]

    @property
    def title(self) -> str:
        fixed = self.fixed_controls
        if fixed and not fixed[0].field.refers and self.spec.value_mode == "update":
            return fixed[0].get_label(fixed[0].value)
        separator = ": " if any(control.field.descriptor.choices for control in fixed) else " "
        values = " · ".join(map(_format_fixed_value, fixed))
        return f"{get_command_title(self.context.game, self.verb)}{separator}{values}".strip()

    @property
    def description(self) -> str:
        return get_command_summary(self.command) if self.spec.description is None else self.spec.description

    @property
    def submit_label(self) -> str:
        if self.pause and self.pause.is_applied:
            return self.pause.label
        if self.spec.value_mode in ("update", "delta"):
            return "Save"
        return get_command_title(self.context.game, self.verb)

    @property
    def hidden_inputs(self) -> list[tuple[str, str]]:
        """The (name, value) pairs that carry the form's state and its fixed arguments."""
        inputs = [(IDEMPOTENCY_KEY_PARAMETER, self.idempotency_key), (SUBJECT_PARAMETER, self.subject)]
        inputs += [(LINKED_FIELDS_PARAMETER, name) for name in self.linked_fields]
        if self.original_values:
            inputs.append((ORIGINAL_VALUES_PARAMETER, json.encode(self.original_values).decode()))
        return inputs + [(control.name, control.value) for control in self.fixed_controls]

    def build_arguments(self) -> dict[str, Any]:
        """Return the command's raw arguments. Raise IncompleteFormError if input is missing or nothing changed."""
        for control in self.controls:
            try:
                control.validate_values()
            except BadInput as error:
                raise FieldError.wrap(control.field.option or control.name, error) from None
        _require_no_missing_inputs(
            [
                name
                for control in self.controls
                for name in control.list_missing_inputs(self.original_values.get(control.name))
            ]
        )
        arguments: dict[str, Any] = {}
        for control in self.controls:
            if control.name in self.original_values:
                arguments |= _diff_argument(control, self.original_values[control.name])
            elif not control.is_empty:
                arguments[control.name] = control.argument
        declared_names = get_fields(self.command).keys()
        if self.variadic_fields and self.spec.value_mode != "create" and arguments.keys() <= declared_names:
            if self.subject and all(control.name in declared_names for control in self.controls):
                raise IncompleteFormError(f"{self.subject} has nothing that this form can change.")
            raise IncompleteFormError("Nothing is changed yet.")
        return arguments

    def build_command(self, **overrides: Any) -> Command:
        return self.command.from_arguments(self.build_arguments() | overrides)

    def get_typed_faces(self) -> list[str] | None:
        """Return the faces of the real dice, or None if the program rolls."""
        _require_no_missing_inputs(self.dice.list_skipped())
        return self.dice.get_faces()

    @staticmethod
    def refers_to_any(message: str, controls: Iterable[Control]) -> bool:
        """Return whether `message` refers to one of `controls`, by its option or as the location of an error."""
        names = {part.name.replace("-", "_") for part in get_parts(message) if isinstance(part, OptionRef | FieldRef)}
        return any(names & {control.name, control.field.option} for control in controls)

    @staticmethod
    def describe_error(error: RepairbayError) -> Message:
        """Return the message of `error`, with each step of its path as a field reference."""
        if isinstance(error, FieldError) and error.path:
            return Message(t"{Message(', ').join(map(FieldRef, error.path))}: {error.problem}")
        return error.message


def _require_no_missing_inputs(labels: list[str]) -> None:
    if labels:
        raise IncompleteFormError(f"Still to fill in: {listing(labels)}.")


def _format_fixed_value(control: Control) -> str:
    if "numbered" in control.field.descriptor.metadata:
        return f"#{control.value}"
    return control.get_label(control.value) if control.field.descriptor.choices else control.value


def _diff_argument(control: Control, original: Any) -> dict[str, Any]:
    """Return the argument of `control` if it differs from `original`. A table has only its changed keys."""
    current = control.argument
    if isinstance(current, dict) and isinstance(original, dict):
        deleted = dict.fromkeys(original.keys() - current.keys(), "")
        changes = deleted | {key: value for key, value in current.items() if original.get(key) != value}
        return {control.name: changes} if changes else {}
    if isinstance(current, list) and isinstance(original, list):
        return {} if sorted(current) == sorted(map(str, original)) else {control.name: current}
    return {} if current == original else {control.name: current}
