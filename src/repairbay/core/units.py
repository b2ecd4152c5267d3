"""Enumerates the named units in any game's state, and maintains referential integrity between them."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, get_fields
from repairbay.core.messages import Placeholder, Remedy
from repairbay.core.parsing import FieldError
from repairbay.core.records import Record
from repairbay.core.state import State, StatePath
from repairbay.core.text import find_name, listing, normalize_name, quote_value, require_name

PARTY = "party"  # the state's field, kind and label for what the party shares
# Placeholders in `Field.refers`:
WORKER_KIND = "worker"  # the game's `State.worker_kind`
ANY_KIND = "any"  # every kind, and the party


class UnitKind(Struct, frozen=True):
    """A dict of units in the state, such as `tank`. A kind with a `parent` is nested: a weapon in a machine."""

    name: str
    record_type: type[Record]
    parent: str | None = None


class Unit(Struct, frozen=True):
    """A reference to one record in the state."""

    kind: UnitKind
    path: StatePath

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def label(self) -> str:
        """The unique, qualified name: 'Machine/Weapon' for a nested unit."""
        return "/".join(self.path[1::2]) or self.name


@cache
def get_unit_kinds(container_type: type[Record], parent: str | None = None) -> dict[str, UnitKind]:
    """Return the kinds of unit that `container_type` holds at any depth. `parent` is the container's own kind."""
    kinds: dict[str, UnitKind] = {}
    for name, field in get_fields(container_type).items():
        record_type = field.descriptor.item and field.descriptor.item.struct_type
        if record_type and issubclass(record_type, Record):
            kinds[name] = UnitKind(name, record_type, parent)
            kinds.update(get_unit_kinds(record_type, name))
    return kinds


def get_party_kind(state_type: type[State]) -> UnitKind | None:
    """Return the kind of the shared `party` record, or None if `state_type` has none."""
    field = get_fields(state_type).get(PARTY)
    return UnitKind(PARTY, type(field.default)) if field else None


def get_all_kinds(state_type: type[State]) -> dict[str, UnitKind]:
    """Return the unit kinds of `state_type`, followed by the party kind if it has one."""
    party_kind = get_party_kind(state_type)
    return get_unit_kinds(state_type) | ({PARTY: party_kind} if party_kind else {})


def get_own_fields(kind: UnitKind) -> dict[str, Field]:
    """Return the fields of `kind`, except its dicts of nested units."""
    nested_kinds = get_unit_kinds(kind.record_type)
    return {name: field for name, field in get_fields(kind.record_type).items() if name not in nested_kinds}


def iter_units(state: State) -> Iterator[Unit]:
    """Yield every unit in `state`, except the party."""
    for kind in get_unit_kinds(type(state)).values():
        parent_paths: list[StatePath] = (
            [(kind.parent, name) for name in state.get(kind.parent)] if kind.parent else [()]
        )
        for parent_path in parent_paths:
            for name in state.get(*parent_path, kind.name):
                yield Unit(kind, (*parent_path, kind.name, name))


def index_units_by_label(state: State) -> dict[str, Unit]:
    """Return every unit in `state` by label, including the party."""
    party_kind = get_party_kind(type(state))
    units = {unit.label: unit for unit in iter_units(state)}
    return units | ({PARTY: Unit(party_kind, (PARTY,))} if party_kind else {})


def find_unit(state: State, name: str) -> Unit:
    """Return the unit with the label `name`, or the only nested unit called `name`. Otherwise raise BadInput."""
    units = index_units_by_label(state)
    if label := find_name(name, units):
        return units[label]
    matches = [unit for unit in units.values() if normalize_name(unit.name) == normalize_name(name)]
    if len(matches) > 1:
        labels = listing((unit.label for unit in matches), "or")
        raise BadInput(f"Several are called {quote_value(name)}. Say {labels}.")
    return matches[0] if matches else units[require_name(name, units, "one called")]


def list_referable_names(state: State, field: Field) -> list[str]:
    """Return the names that the reference `field` can hold in `state`."""
    if field.refers == (ANY_KIND,):
        return list(index_units_by_label(state))
    return [name for kind in _list_referenced_kinds(state, field) for name in state.get(kind)]


def _list_referenced_kinds(state: State, field: Field) -> list[str]:
    return [state.worker_kind if kind == WORKER_KIND else kind for kind in field.refers]


@cache
def get_reference_fields(struct_type: type[Struct]) -> tuple[Field, ...]:
    """Return the fields of `struct_type` that refer to units of specific kinds."""
    return tuple(field for field in get_fields(struct_type).values() if field.refers and field.refers != (ANY_KIND,))


def resolve_names(state: State, record: Struct) -> dict[str, Any]:
    """Return the reference fields of `record` that differ from the spelling in `state`, with that spelling.

    `record` may be a command. Raise BadInput for a dangling reference.
    """
    changes: dict[str, Any] = {}
    for field in get_reference_fields(type(record)):
        value = getattr(record, field.name)
        if not value:
            continue
        try:
            resolved = _resolve_reference(state, field, value)
        except BadInput as error:
            raise (error if field.positional else FieldError.wrap(field.name, error)) from None
        if resolved != value:
            changes[field.name] = resolved
    return changes


def _resolve_reference(state: State, field: Field, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
    kinds = _list_referenced_kinds(state, field)
    known_names = state.get(kinds[0]) if len(kinds) == 1 else set(list_referable_names(state, field))
    noun = listing(kinds, "or")
    if not known_names:
        first_name = value if isinstance(value, str) else value[0]
        raise BadInput(
            t"There is no {noun} {quote_value(first_name)}. The party has none yet, so {Remedy('add')} one first."
        )
    if isinstance(value, str):
        return require_name(value, known_names, noun)
    # A comma separates names, unless it is part of a known name.
    names = [name for item in value for name in ([item] if find_name(item, known_names) else item.split(","))]
    return tuple([require_name(name, known_names, noun) for name in names])


def validate_references[S: State](state: S) -> S:
    """Return `state` with its references resolved. Raise BadInput for a duplicate label or a dangling reference."""
    units = list(iter_units(state))
    if len(units) > limits.MAX_UNITS:
        raise BadInput(f"That makes {len(units):,} units, and the limit is {limits.MAX_UNITS:,}.")
    label_owners = {PARTY: "the party as a whole"}
    for unit in units:
        key = normalize_name(unit.label)
        try:
            if key in label_owners:
                raise BadInput(f"That name is taken by {label_owners[key]}. Choose another.")
            label_owners[key] = f"the {unit.kind.name} {unit.label}"
            if changes := resolve_names(state, state.get(*unit.path)):
                state = state.update(*unit.path, **changes)
        except BadInput as error:
            raise FieldError.wrap(".".join(unit.path), error) from None
    scheduled_names = {*state.time.busy, *state.time.repairing, *state.time.revived}
    if dangling_names := scheduled_names - {unit.label for unit in units}:
        name = quote_value(min(dangling_names))
        raise FieldError(f"There is no one called {name}. Remove that line, or the whole table.", ("time",))
    return state


def redirect_references[S: State](state: S, unit: Unit, new_name: str | None) -> S:
    """Return `state` with each reference to `unit` changed to `new_name`, or removed if that is None."""
    for referrer, field in find_references(state, unit):
        value = state.get(*referrer.path, field.name)
        if isinstance(value, tuple):
            names = (new_name if normalize_name(name) == normalize_name(unit.name) else name for name in value)
            state = state.update(*referrer.path, **{field.name: tuple(dict.fromkeys(filter(None, names)))})
        elif new_name is None and not field.descriptor.optional:
            edit = Remedy("edit", referrer.label, **{field.name: Placeholder("NAME")})
            raise BadInput(
                t"{unit.name} is the {field.title} of {referrer.label}. "
                t"First give it another with {edit}, or {Remedy('remove', referrer.label)}."
            )
        else:
            state = state.update(*referrer.path, **{field.name: new_name})
    return state.put(("time",), state.time.rename_unit(unit.name, new_name))


def find_references(state: State, unit: Unit) -> list[tuple[Unit, Field]]:
    """Return each unit and field that names `unit`.

    A field with `may_refer` metadata holds free text, which counts as a reference if it matches a unit of those kinds.
    """
    if unit.kind.parent:
        return []
    references = []
    for referrer in index_units_by_label(state).values():
        for field in get_fields(referrer.kind.record_type).values():
            kinds = {*_list_referenced_kinds(state, field), *field.descriptor.metadata.get("may_refer", ())}
            if {unit.kind.name, ANY_KIND} & kinds:
                value = state.get(*referrer.path, field.name) or ()
                if find_name(unit.name, [value] if isinstance(value, str) else value):
                    references.append((referrer, field))
    return references
