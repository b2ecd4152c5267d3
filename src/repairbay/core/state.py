"""The immutable state of a campaign. Each game extends `State` with its settings and its dicts of units."""

from collections.abc import Sequence
from copy import replace
from typing import Any, ClassVar, Self, cast

from msgspec import field

from repairbay.core.fields import Name
from repairbay.core.messages import Remedy
from repairbay.core.records import Record
from repairbay.core.timeline import Time, Work

StatePath = tuple[str, ...]  # field names and dict keys, starting at the state: ("tank", "Grille", "dt")


class State(Record, frozen=True, kw_only=True):
    derived_fields: ClassVar[tuple[str, ...]] = ("clock",)
    has_clock: ClassVar[bool] = True
    worker_kind: ClassVar[str] = "character"  # the unit kind that does the work

    game: Name
    rules: Record
    time: Time = field(default_factory=Time)

    @property
    def clock(self) -> int:
        return self.time.clock

    def reset_for_battle(self) -> Self:
        """Return the state with the game's resets for the start of a battle."""
        return self

    def reset_for_downtime(self) -> Self:
        """Return the state with the game's resets for the start of a downtime."""
        return self

    def list_notices(self, before: Self) -> tuple[str, ...]:
        """Return what a result must point out about the transition from `before` to this state."""
        return ()

    def list_remedies(self, before: Self) -> tuple[tuple[str, Remedy], ...]:
        """Return the purpose and the command of each remedy for `list_notices`, whose text is stored without parts."""
        return ()

    def get(self, *path: str) -> Any:
        """Return the value at `path`."""
        value: Any = self
        for key in path:
            value = value[key] if isinstance(value, dict) else getattr(value, key)
        return value

    def put(self, path: Sequence[str], value: object) -> Self:
        """Return the state with `value` at `path`. In a dict, None deletes the key."""
        state: Self = _replace_at_path(self, path, value)
        return state

    def update(self, *path: str, **changes: Any) -> Self:
        """Return the state with `changes` applied to the fields of the record at `path`."""
        return self.put(path, replace(self.get(*path), **changes))

    def doing(self, work: Work) -> Self:
        """Return the state with `work` added to its timeline."""
        return cast(Self, replace(self, time=self.time.add_work(work)))

    def synchronize_workers(self) -> Self:
        """Return the state with every worker advanced to the clock."""
        return cast(Self, replace(self, time=self.time.synchronize_workers()))


def _replace_at_path(container: Any, path: Sequence[str], value: object) -> Any:
    key, *subpath = path
    if not isinstance(container, dict):
        child = _replace_at_path(getattr(container, key), subpath, value) if subpath else value
        return replace(container, **{key: child})
    if value is None and not subpath:
        return {name: item for name, item in container.items() if name != key}
    return {**container, key: _replace_at_path(container[key], subpath, value) if subpath else value}
