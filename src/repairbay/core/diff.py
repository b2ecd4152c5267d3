"""Structural diffs between states. The ledger stores them, and undo inverts and applies them."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from repairbay.core.errors import BadInput
from repairbay.core.records import to_builtins, to_decimal
from repairbay.core.state import State, StatePath


class Change(Struct, frozen=True):
    """The replacement of the value at `path`. None in `old` or `new` means that the value is absent."""

    path: StatePath
    old: Any
    new: Any

    @property
    def affects_time(self) -> bool:
        return self.path[0] == "time"

    @property
    def delta(self) -> object:
        """The difference `new - old` for numbers, where absent counts as 0. For other values, both in encoded form."""
        old, new = (0 if value is None else value for value in (self.old, self.new))
        if type(old) in (int, float) and type(new) in (int, float):
            return to_decimal(new) - to_decimal(old)
        return msgspec.json.encode([self.old, self.new], order="deterministic")


class PatchConflictError(Exception):
    """A change's old value differs from the current one, or its result is not a valid state."""


def diff_states(old: State, new: State) -> tuple[Change, ...]:
    """Return the changes that turn `old` into `new`."""
    return tuple(_diff_values((), old, new))


def _diff_values(path: StatePath, old: Any, new: Any) -> Iterator[Change]:
    if old is new or old == new:
        return
    if isinstance(old, Struct) and isinstance(new, Struct):
        for name in old.__struct_fields__:
            yield from _diff_values((*path, name), getattr(old, name), getattr(new, name))
    elif isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            if old.get(name) is not new.get(name):
                yield from _diff_values((*path, name), old.get(name), new.get(name))
    else:
        yield Change(path, _to_json_tree(old), _to_json_tree(new))


def invert_changes(changes: Iterable[Change]) -> list[Change]:
    """Return the changes that revert `changes`."""
    return [Change(change.path, change.new, change.old) for change in changes][::-1]


def apply_changes[S: State](state: S, changes: Iterable[Change]) -> S:
    """Return `state` with `changes` applied, or raise PatchConflictError."""
    tree = _to_json_tree(state)
    patch_in_place(tree, changes)
    return msgspec.convert(to_builtins(tree), type(state))


def rebase_changes[S: State](state: S, changes: Iterable[Change]) -> S:
    """Apply `changes` to a different base `state`. A numeric change is applied as a delta to the current value."""
    tree, rebased = _to_json_tree(state), []
    for change in changes:
        current, delta = _get_parent(tree, change.path).get(change.path[-1]), change.delta
        if current != change.old and isinstance(delta, Decimal):
            total = to_decimal(current or 0) + delta
            rebased.append(Change(change.path, current, float(total) if total % 1 else int(total)))
        else:
            rebased.append(change)
    try:
        return apply_changes(state, rebased)
    except (msgspec.ValidationError, BadInput) as error:
        raise PatchConflictError(str(error)) from None


def patch_in_place(tree: Any, changes: Iterable[Change]) -> None:
    """Apply `changes` to `tree`, a state decoded from JSON, or raise PatchConflictError."""
    for change in changes:
        parent, key = _get_parent(tree, change.path), change.path[-1]
        if parent.get(key) != change.old and _drop_nulls(parent.get(key)) != _drop_nulls(change.old):
            raise PatchConflictError(".".join(change.path))
        if change.new is None:
            del parent[key]
        else:
            parent[key] = _to_json_tree(change.new)


def _to_json_tree(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, order="deterministic"))


def _get_parent(tree: Any, path: StatePath) -> Any:
    for key in path[:-1]:
        tree = tree.get(key, {})
    return tree


def _drop_nulls(value: Any) -> Any:
    """Remove null entries recursively. A patch deletes an emptied field, whereas encoding writes it as null."""
    if type(value) is not dict:
        return value
    return {key: _drop_nulls(item) for key, item in value.items() if item is not None}
