"""The moves that create, edit, rename and remove units in any game."""

from collections.abc import Iterable, Iterator, Mapping
from copy import replace
from typing import Annotated, Any, ClassVar, Self, cast

from msgspec import NODEFAULT

from repairbay.core.builtin_commands.field_updates import (
    adjust_fields,
    is_additive,
    match_field_names,
    require_unsigned_values,
    set_fields,
)
from repairbay.core.commands import CommandGroup, Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, Name, Text, about, get_fields
from repairbay.core.form_spec import CREATE_FORM, DELTA_FORM, UPDATE_FORM
from repairbay.core.messages import OptionRef, Placeholder, Remedy, join_list
from repairbay.core.parsing import FieldError, parse_fields, parse_record
from repairbay.core.records import Record, to_builtins
from repairbay.core.state import State, StatePath
from repairbay.core.text import find_name, match_choice, require_name, slugify, to_text
from repairbay.core.units import (
    ANY_KIND,
    PARTY,
    Unit,
    UnitKind,
    find_references,
    find_unit,
    get_own_fields,
    get_party_kind,
    get_unit_kinds,
    redirect_references,
    validate_references,
)

FieldValues = Annotated[dict[str, Any], about("The fields to set.", variadic=True)]
UnitLabel = Annotated[Text, about("A unit's name, or 'party'.", positional=True, refers=(ANY_KIND,))]


def _merge_kind_fields(kinds: Iterable[UnitKind | None]) -> dict[str, Field]:
    """Return the union of the fields of `kinds`. Each help text is prefixed with the kinds that have the field."""
    kind_names: dict[str, list[str]] = {}
    fields: dict[str, Field] = {}
    for kind in filter(None, kinds):
        for name, field in get_own_fields(kind).items():
            fields.setdefault(name, field)
            kind_names.setdefault(name, []).append(kind.name)
    return {name: _prefix_help(field, kind_names[name]) for name, field in fields.items()}


def _prefix_help(field: Field, kind_names: Iterable[str]) -> Field:
    """Prefix the help of `field` with `kind_names`, except in forms, which show one kind at a time."""
    form_help = field.help if field.form_help is None else field.form_help
    return replace(field, help=f"[{', '.join(kind_names)}] {field.help}", form_help=form_help)


def add_unit[S: State](state: S, kind: UnitKind, name: str, values: Mapping[str, Any]) -> S:
    """Return `state` with a new unit built from the raw `values`. Its references are not validated."""
    values = {slugify(key): value for key, value in values.items()}
    parent_path: StatePath = ()
    if kind.parent:
        if kind.parent not in values:
            option = OptionRef(kind.parent, Placeholder("NAME"))
            raise BadInput(t"Say which {kind.parent} has this {kind.name}, with {option}.")
        parent_name = require_name(to_text(values.pop(kind.parent)), state.get(kind.parent), kind.parent)
        parent_path = (kind.parent, parent_name)
    if existing_name := find_name(name, state.get(*parent_path, kind.name)):
        edit = Remedy("edit", Unit(kind, (*parent_path, kind.name, existing_name)).label)
        raise BadInput(t"There is already a {kind.name} called {existing_name}. Choose another name, or {edit}.")
    try:
        record = parse_record(kind.record_type, values, f"{kind.name} field")
    except BadInput as error:
        raise FieldError.wrap(name, error) from None
    return state.put((*parent_path, kind.name, name), record)


class FieldEditMove[S: State](Move[S], frozen=True, kw_only=True):
    """A move whose options are the fields of a record."""

    group: ClassVar[CommandGroup] = "party"

    values: FieldValues = {}

    def resolve_references(self, state: State) -> Self:
        # The ledger stores the raw values, so they must be serializable.
        try:
            return cast(Self, replace(super().resolve_references(state), values=to_builtins(self.values)))
        except TypeError, ValueError, RecursionError:
            raise BadInput("Give each field as text, a number, true or false, a list or a table.") from None


class Add[S: State](FieldEditMove[S], frozen=True, kw_only=True):
    """Add someone or something to the party."""

    verb = "add"
    form_spec = CREATE_FORM

    kind: Annotated[Name, about("What it is.", positional=True)]
    name: Annotated[Name, about("Its name.", positional=True, form_help="")]

    @classmethod
    def get_variadic_fields(cls, state_type: type[State], /) -> dict[str, Field]:
        kinds = get_unit_kinds(state_type).values()
        name_type = get_fields(cls)["name"].descriptor
        parent_fields = {
            kind.parent: _prefix_help(
                Field(kind.parent, name_type, False, NODEFAULT, "Whose it is.", refers=(kind.parent,)), [kind.name]
            )
            for kind in kinds
            if kind.parent
        }
        return _merge_kind_fields(kinds) | parent_fields

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        state_type: type[Record] = type(state)
        return list(get_unit_kinds(state_type)) if field.name == "kind" else super().list_suggestions(field, state)

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        kinds = get_unit_kinds(type(state))
        kind = kinds[match_choice(self.kind, kinds, "kind")]
        fields = get_fields(kind.record_type)
        accepted_names = [*fields, *filter(None, [kind.parent])]
        provided_names = {match_choice(key, accepted_names, f"{kind.name} field") for key in self.values}
        missing = [OptionRef(name) for name, field in fields.items() if field.required and name not in provided_names]
        if missing and not find_name(self.name, state.get(kind.parent or kind.name)):
            raise BadInput(t"To add the {kind.name} {self.name}, give {join_list(missing)} too.")
        state = validate_references(add_unit(state, kind, self.name, self.values))
        return Outcome(state, f"Added the {kind.name} {self.name}.")


class Edit[S: State](FieldEditMove[S], frozen=True, kw_only=True):
    """Set any field, on the record.

    Repeat an option to give a list, or end it with = to empty it, as in --fits=. A table takes NAME=VALUE and keeps
    its other entries; NAME=none removes one.
    """

    verb = "edit"
    form_spec = UPDATE_FORM

    name: UnitLabel

    @classmethod
    def get_variadic_fields(cls, state_type: type[State], /) -> dict[str, Field]:
        return _merge_kind_fields([get_party_kind(state_type), *get_unit_kinds(state_type).values()])

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        unit = find_unit(state, self.name)
        values = match_field_names(unit, self.values)
        require_unsigned_values(unit, values)
        edited = set_fields(state, unit, values)
        return Outcome(edited, f"Edited {unit.label}." if edited != state else f"Left {unit.label} as it was already.")


class Adjust[S: State](FieldEditMove[S], frozen=True, kw_only=True):
    """Add to a number or a list. A negative number takes away."""

    verb = "adjust"
    form_spec = DELTA_FORM

    name: UnitLabel

    @classmethod
    def get_variadic_fields(cls, state_type: type[State], /) -> dict[str, Field]:
        return {name: field for name, field in Edit.get_variadic_fields(state_type).items() if is_additive(field)}

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        unit = find_unit(state, self.name)
        return Outcome(adjust_fields(state, unit, match_field_names(unit, self.values)), f"Adjusted {unit.label}.")


class Loot[S: State](FieldEditMove[S], frozen=True, kw_only=True):
    """Add what the party has found to its stock."""

    verb, group = "loot", "bookkeeping"

    @classmethod
    def get_variadic_fields(cls, state_type: type[State], /) -> dict[str, Field]:
        party_kind = get_party_kind(state_type)
        fields = get_own_fields(party_kind) if party_kind else {}
        return {name: field for name, field in fields.items() if is_additive(field)}

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        party = find_unit(state, PARTY)
        state = adjust_fields(state, party, match_field_names(party, self.values), gain=True)
        return Outcome(state, "The party stows its loot.")


def _find_unit_except_party(state: State, name: str) -> Unit:
    unit = find_unit(state, name)
    if unit.path == (PARTY,):
        raise BadInput("The party as a whole cannot be renamed or removed. Name one of its units.")
    return unit


class Rename[S: State](Move[S], frozen=True, kw_only=True):
    """Give a unit a new name. Whatever refers to it follows."""

    verb, group, is_rebasable = "rename", "party", True

    name: Annotated[UnitLabel, about("Its present name.")]
    new_name: Annotated[Name, about("Its new name.", positional=True, form_help="")]

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        unit = _find_unit_except_party(state, self.name)
        state = redirect_references(state, unit, self.new_name)
        record, container_path = state.get(*unit.path), unit.path[:-1]
        state = state.put(unit.path, None)
        if existing_name := find_name(self.new_name, state.get(*container_path)):
            raise BadInput(f"There is already a {unit.kind.name} called {existing_name}. Choose another name.")
        state = validate_references(state.put((*container_path, self.new_name), record))
        return Outcome(state, f"{unit.label} is now {self.new_name}.")


class Remove[S: State](Move[S], frozen=True, kw_only=True):
    """Take a unit out of the party, and out of whatever refers to it."""

    verb, group = "remove", "party"

    name: Annotated[UnitLabel, about("Its name.", form_help="")]

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        unit = _find_unit_except_party(state, self.name)
        return Outcome(
            redirect_references(state, unit, None).put(unit.path, None),
            f"Removed the {unit.kind.name} {unit.label}.",
            notices=tuple(_describe_removal(state, unit)),
        )


def _describe_removal(state: State, unit: Unit) -> Iterator[str]:
    """Yield a sentence for each other unit that removing `unit` deletes or changes."""
    for kind in get_unit_kinds(unit.kind.record_type):
        for name in state.get(*unit.path, kind):
            yield f"Its {kind} {name} is removed with it."
    for referrer, field in find_references(state, unit):
        value = state.get(*referrer.path, field.name)
        suffix = ", which is left empty" if isinstance(value, str) or len(value) == 1 else ""
        yield f"{referrer.label} loses {unit.name} from “{field.title}”{suffix}."


class ChangeRules[S: State](FieldEditMove[S], frozen=True, kw_only=True):
    """Change settings. The `rules` command executes this move when it receives values."""

    verb = "rules"

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        rules = replace(state.rules, **parse_fields(type(state.rules), self.values, "setting"))
        return Outcome(state.put(("rules",), rules), "The table changes its rules.")


EDIT_MOVES: tuple[type[Move[Any]], ...] = (Add, Edit, Adjust, Rename, Remove)
