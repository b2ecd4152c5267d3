"""Making parts from raw resources (C8)."""

from copy import replace
from typing import Annotated, Any

from msgspec import Meta

from repairbay.core import limits
from repairbay.core.commands import Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Field, Name, about
from repairbay.core.text import counted, require_name
from repairbay.games.chronology.moves.base import ChronologyOutcome, WorkerName
from repairbay.games.chronology.state import ChronologyState


class Fabricate(Move[ChronologyState], frozen=True, kw_only=True):
    """Make parts from raw resources, with no roll."""

    verb, group, example = "fabricate", "work", "fabricate lens --by Tycho --count 2"

    kind: Annotated[Name, about("The kind of part.", positional=True)]
    by: WorkerName
    count: Annotated[int, Meta(ge=1, le=limits.MAX_LIST_LENGTH), about("How many.")] = 1

    @classmethod
    def list_suggestions(cls, field: Field, state: Any) -> list[str]:
        return state.part_kinds if field.name == "kind" else super().list_suggestions(field, state)

    def actors(self, state: ChronologyState) -> tuple[str, ...]:
        return (self.by,)

    def play(self, state: ChronologyState, dice: Dice) -> ChronologyOutcome:
        state.time.require_peace("fabricating")
        kind = state.resolve_part_kind(
            require_name(self.kind, state.part_kinds, "kind of part, in stock or used by an item, called")
        )
        unit_cost = state.rules.resources_per_part
        minutes = state.rules.fabricate_minutes
        resources = state.party.resources
        parts = counted(self.count, f"{kind} part")
        if self.count * unit_cost > resources:
            raise Refused(
                "C8",
                f"Making {parts} takes {self.count * unit_cost} resources. "
                f"The party has {resources}, enough for {resources // unit_cost}.",
            )
        work = state.time.book(f"making {parts}", self.count * minutes, [self.by])
        completion_times = sorted(
            [*state.time.making.get(kind, ()), *range(work.start + minutes, work.end + 1, minutes)]
        )
        state = state.put(("party", "parts", kind), state.get_part_count(kind) + self.count)
        state = state.update("party", resources=resources - self.count * unit_cost)
        state = state.put(("time", "making", kind), tuple(completion_times))
        ruling = f"A part takes {counted(unit_cost, 'resource')} and {format_duration(minutes)}, with no roll (C8)."
        return Outcome(state.doing(work), f"{self.by} makes {parts}.", work=work, rulings=(ruling,))

    def truncate_work(self, state: ChronologyState, minutes: int) -> Fabricate | None:
        finished_count = minutes // state.rules.fabricate_minutes
        return replace(self, count=finished_count) if finished_count else None
