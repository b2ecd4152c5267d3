"""Hits, and points that the GM restores."""

from typing import Annotated

from repairbay.core.builtin_commands.damage import DamageMove, Earlier, RestoreMove
from repairbay.core.commands import Outcome
from repairbay.core.fields import Positive, about
from repairbay.games.chronology.moves.base import ChronologyOutcome, ReserveMove
from repairbay.games.chronology.state import ChronologyState


class Damage(ReserveMove, DamageMove[ChronologyState], frozen=True, kw_only=True):
    """Record a loss from wear or a hit."""

    example = "damage Crawler 15 --attribute strength"

    points: Annotated[Positive, about("Reserve points lost.", positional=True)]
    earlier: Earlier = False

    def apply_damage(self, state: ChronologyState) -> ChronologyOutcome:
        state = self.shift_reserve(state, -self.points)
        headline = f"{self.reserve_label} takes {self.points} damage. {self.describe_score(state)}"
        return Outcome(state, headline, (self.attribute_description,))


class Restore(ReserveMove, RestoreMove[ChronologyState], frozen=True, kw_only=True):
    """Give points back by the GM's word, with no roll, time or part."""

    example = "restore Crawler 10 --attribute endurance"

    points: Annotated[Positive, about("Reserve points restored.", positional=True)]

    def remove_damage(self, state: ChronologyState) -> ChronologyOutcome:
        state = self.shift_reserve(state, self.points)
        headline = f"The GM restores {self.reserve_label}. {self.describe_score(state)}"
        return Outcome(state, headline, (self.attribute_description,))
