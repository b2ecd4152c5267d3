"""Arguments and text that several Chronology moves share."""

from typing import Annotated

from repairbay.core.builtin_commands.damage import shift_gauge
from repairbay.core.commands import Move, Outcome
from repairbay.core.errors import BadInput
from repairbay.core.fields import Name, about
from repairbay.core.text import counted, format_signed, listing
from repairbay.games.chronology.attributes import ATTRIBUTE_MEANINGS, Attribute, compute_current_score
from repairbay.games.chronology.state import ChronologyState, Item

WorkerName = Annotated[Name, about("Who does the work.", refers=("character",))]


ChronologyOutcome = Outcome[ChronologyState]


def describe_score_and_points(reserve: int) -> str:
    current = compute_current_score(reserve)
    return (
        f"score {format_signed(current.score)} with {counted(current.points, 'point')}" if reserve else "critical loss"
    )


class ReserveMove(Move[ChronologyState], frozen=True, kw_only=True):
    """A move on one reserve of one item."""

    item: Annotated[Name, about("The item.", form_help="", positional=True, refers=("item",))]
    attribute: Annotated[Attribute, about("Which reserve.")]

    def require_item(self, state: ChronologyState) -> Item:
        """Return the item. Raise `BadInput` if it lacks the attribute."""
        item = state.item[self.item]
        if self.attribute not in item.scores:
            raise BadInput(f"{self.item} has no {self.attribute}. It has {listing(item.scores) or 'no attributes'}.")
        return item

    def has_damage(self, state: ChronologyState) -> bool:
        item = self.require_item(state)
        return item.reserves[self.attribute] < item.get_full_reserve(self.attribute)

    def describe_undamaged_target(self) -> str:
        return f"{self.reserve_label} reserve is already full."

    def shift_reserve(self, state: ChronologyState, points: int) -> ChronologyState:
        maximum = self.require_item(state).get_full_reserve(self.attribute)
        return shift_gauge(state, ("item", self.item, "reserves", self.attribute), points, maximum)

    def describe_score(self, state: ChronologyState) -> str:
        return f"It is at {describe_score_and_points(state.item[self.item].reserves[self.attribute])}."

    @property
    def reserve_label(self) -> str:
        return f"{self.item}'s {self.attribute}"

    @property
    def attribute_description(self) -> str:
        """C3: what the attribute stands for, as a line of working."""
        meaning = ATTRIBUTE_MEANINGS[self.attribute]
        return f"{self.attribute.capitalize()}: {meaning.capability}; a repair {meaning.repair}"
