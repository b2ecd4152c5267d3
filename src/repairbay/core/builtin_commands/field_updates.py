"""Sets or increments the fields of a unit from raw values."""

from collections.abc import Iterable, Mapping
from copy import replace
from typing import Any

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, Field, TypeDescriptor, get_fields
from repairbay.core.messages import OptionRef, Remedy, join_list
from repairbay.core.parsing import FieldError, parse_fields, parse_number, parse_pairs, parse_value
from repairbay.core.records import Record, to_decimal
from repairbay.core.state import State
from repairbay.core.text import (
    find_name,
    format_number,
    match_choice,
    normalize_name,
    quote_value,
    require_name,
    to_text,
)
from repairbay.core.units import Unit, UnitKind, get_own_fields, validate_references


def match_field_names(unit: Unit, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` keyed by the field names of `unit`. Raise BadInput if it is empty or has an unknown key."""
    fields = get_own_fields(unit.kind)
    if not values:
        raise BadInput(t"Say what to change. {unit.label} has {join_list(map(OptionRef, fields))}.")
    return {match_choice(key, fields, f"{unit.kind.name} field"): value for key, value in values.items()}


def require_unsigned_values(unit: Unit, values: Mapping[str, Any]) -> None:
    """Reject a signed value such as "+1" for a non-negative field: it is meant as an increment, not as the total."""
    for name, value in values.items():
        field = get_own_fields(unit.kind)[name]
        descriptor = field.descriptor.item or field.descriptor
        minimum = getattr(descriptor.type, "ge", None)
        if not descriptor.is_number or minimum is None or minimum < 0:
            continue
        try:
            raw_numbers = [item for _, item in parse_pairs(value)] if field.descriptor.key else [value]
        except BadInput as error:
            raise FieldError.wrap(f"{unit.label}.{name}", error) from None
        for raw_number in raw_numbers:
            if isinstance(raw_number, str) and raw_number.strip().startswith(("+", "-", "−")):
                raise BadInput(
                    t"{Remedy('edit')} sets {OptionRef(name)}, so give the new value without a sign. "
                    t"To change it by {quote_value(raw_number)}, use {Remedy('adjust')} in place of {Remedy('edit')}."
                )


def set_fields[S: State](state: S, unit: Unit, values: Mapping[str, Any]) -> S:
    """Return `state` with the fields in `values` set on `unit`. Omitted gauges follow their maximums (G6)."""
    try:
        record = edit_record(state.get(*unit.path), unit.kind, values)
    except BadInput as error:
        raise FieldError.wrap(unit.label, error) from None
    return validate_references(state.put(unit.path, record))


def edit_record(record: Record, kind: UnitKind, values: Mapping[str, Any]) -> Record:
    """Return `record`, a unit of `kind`, with `values` set as by `set_fields`. Its references are not validated."""
    fields = get_own_fields(kind)
    raw_values, explicit_keys = dict(values), {}
    for name, value in values.items():
        if fields[name].descriptor.key and (pairs := parse_pairs(value)):
            merged = raw_values[name] = _merge_entries(fields[name], getattr(record, name), pairs)
            explicit_keys[name] = {_resolve_key(fields[name], merged, key) for key, _ in pairs} & merged.keys()
    changes = parse_fields(kind.record_type, raw_values)
    edited = record.apply_edits(_compute_gauges(record, changes) | changes)
    # `apply_edits` receives merged dicts, and cannot tell an omitted entry from one that was set to its old value.
    for name, keys in explicit_keys.items():
        edited = replace(edited, **{name: getattr(edited, name) | {key: changes[name][key] for key in keys}})
    return edited


def _merge_entries(field: Field, entries: Mapping[str, Any], pairs: Iterable[tuple[object, object]]) -> dict[str, Any]:
    """Return `entries` updated with `pairs`. A value that is blank or "none" deletes its key."""
    merged = dict(entries)
    for raw_key, value in pairs:
        key = _resolve_key(field, merged, raw_key)
        if value is None or normalize_name(to_text(value)) in ("", "none"):
            del merged[require_name(key, merged, f"{field.title} entry")]
        else:
            merged[key] = value
    return merged


def _resolve_key(field: Field, entries: Mapping[str, Any], raw_key: object) -> str:
    """Parse `raw_key` as a key of the dict `field`, keeping the spelling that `entries` already has."""
    assert field.descriptor.key
    key: str = parse_value(field.descriptor.key, raw_key)
    return find_name(key, entries) or key


def _compute_gauges(record: Record, changes: Mapping[str, Any]) -> dict[str, int]:
    """Return the new value of each gauge that `changes` omits (G6). A gauge is a field whose default is FULL."""
    fields = get_fields(type(record))
    full_gauges = {name: FULL for name, field in fields.items() if field.default == FULL and name not in changes}
    if not full_gauges:
        return {}
    # A record resolves FULL to the maximum, so these two hold the maximums before and after the change.
    before, after = replace(record, **full_gauges), record.apply_edits({**changes, **full_gauges})
    gauges = {}
    for name in full_gauges:
        value, maximum = getattr(record, name), getattr(after, name)
        gauges[name] = maximum if value == getattr(before, name) else min(value, maximum)
    return gauges


def is_additive(field: Field) -> bool:
    """Return whether `field` is a number, a list or a dict of numbers."""
    return field.descriptor.is_list or (field.descriptor.item or field.descriptor).is_number


def adjust_fields[S: State](state: S, unit: Unit, values: Mapping[str, Any], *, gain: bool = False) -> S:
    """Return `state` with `values` added to the additive fields of `unit`. With `gain`, reject negative numbers."""
    totals: dict[str, Any] = {}
    for name, delta in values.items():
        try:
            totals[name] = _add_to_field(get_own_fields(unit.kind)[name], state.get(*unit.path, name), delta, gain=gain)
        except BadInput as error:
            raise FieldError.wrap(f"{unit.label}.{name}", error) from None
    return set_fields(state, unit, totals)


def _add_to_field(field: Field, current: Any, delta: object, *, gain: bool) -> object:
    descriptor = field.descriptor
    if descriptor.is_number:
        return _add_to_number(descriptor, current, delta, gain=gain)
    if descriptor.key and descriptor.item and descriptor.item.is_number:
        pairs = [(_resolve_key(field, current, key), item) for key, item in parse_pairs(delta)]
        return {key: _add_to_number(descriptor.item, current.get(key, 0), item, gain=gain) for key, item in pairs}
    if descriptor.is_list:
        return (*current, *(item for item in parse_value(descriptor, delta) if not find_name(item, current)))
    raise BadInput(t"It cannot be added to. Set it with {Remedy('edit')}.")


def _add_to_number(descriptor: TypeDescriptor, current: float, delta: object, *, gain: bool) -> float:
    amount = parse_number(delta)
    if gain and amount < 0:
        raise BadInput(t"{quote_value(delta)} is negative. To take something away, use {Remedy('adjust', 'party')}.")
    if abs(amount) > limits.MAX_MINUTES:  # the largest limit of any field
        raise BadInput(f"{quote_value(delta)} is far too large a change.")
    total = to_decimal(current) + to_decimal(amount)
    try:
        validated_total: float = parse_value(descriptor, float(total) if total % 1 else int(total))
    except BadInput as error:
        raise BadInput(t"It is {format_number(current)} now, and the result {error.message}") from None
    return validated_total
