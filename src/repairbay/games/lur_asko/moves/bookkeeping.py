"""Hits, damage that the GM removes, and travel."""

from copy import replace
from typing import Annotated, Any

from repairbay.core.builtin_commands.damage import DamageMove, Earlier, RestoreMove
from repairbay.core.builtin_commands.time_moves import describe_idle_workers
from repairbay.core.commands import Faces, Move, Outcome, include_if
from repairbay.core.dice import Dice, Lowest
from repairbay.core.errors import Refused
from repairbay.core.fields import Duration, Field, Name, Positive, about
from repairbay.core.messages import OptionRef
from repairbay.core.text import counted, listing, match_choice
from repairbay.core.timeline import Work
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import DamageReduction, LurAskoOutcome, TargetName
from repairbay.games.lur_asko.state import DAMAGE_TYPES, LurAskoState, Place, Target, Tech, describe_type


class Damage(DamageMove[LurAskoState], frozen=True, kw_only=True):
    """Record a hit, with any failure or injury that it brings."""

    example = "damage Skiff 7 --type engine"

    target: TargetName
    points: Annotated[Positive, about("Damage taken.", positional=True)]
    type: Annotated[
        Name | None,
        about("The type of any new degrees. For a vehicle, a d20 decides by default.", blank_label="Default"),
    ] = None
    earlier: Earlier = False
    dice: Faces = None

    @classmethod
    def list_suggestions(cls, field: Field, state: Any) -> list[str]:
        return list(DAMAGE_TYPES) if field.name == "type" else super().list_suggestions(field, state)

    def _count_new_degrees(self, target: Target) -> int:
        return (target.damage + self.points) // target.factor - target.damage // target.factor

    def resolve_dice(self, state: LurAskoState, dice: Dice) -> Damage:
        """L2: return this move with the `type` of any new degrees, which is rolled for a vehicle if not given."""
        target = state.get_target(self.target)
        kind = self.type and match_choice(self.type, target.types, f"type of {target.degrees_field}")
        if not kind and self._count_new_degrees(target):
            if isinstance(target, Tech):
                types = listing(map(describe_type, target.types), "or")
                raise Refused("L2", t"That injures {self.target}. Say how, with {OptionRef('type')} {types}.")
            kind = rules.get_failure_type(dice.roll(Lowest(1, 20), "type of failure"))
        return replace(self, type=kind, dice=None)

    def apply_damage(self, state: LurAskoState) -> LurAskoOutcome:
        target = state.get_target(self.target)
        degrees, headline = dict(target.degrees), f"{self.target} takes {self.points} damage"
        if self.type and (new_degrees := self._count_new_degrees(target)):
            degrees[self.type] = degrees.get(self.type, 0) + new_degrees
            category = "injury" if isinstance(target, Tech) else "failure"
            headline += f" and {counted(new_degrees, 'degree')} of {describe_type(self.type)} {category}"
        state = state.put((target.kind, self.target), target.with_damage(target.damage + self.points, degrees))
        return Outcome(state, f"{headline}.")


class Restore(DamageReduction, RestoreMove[LurAskoState], frozen=True, kw_only=True):
    """Take damage away by the GM's word, with no roll, time or materials."""

    example = "restore Skiff 5"

    points: Annotated[Positive, about("Damage removed.", positional=True)]

    def has_damage(self, state: LurAskoState) -> bool:
        return state.get_target(self.target).damage > 0

    def describe_undamaged_target(self) -> str:
        return f"{self.target} has no damage."

    def remove_damage(self, state: LurAskoState) -> LurAskoOutcome:
        target = state.get_target(self.target)
        restored = self.reduce_damage(target, min(self.points, target.damage), target.degrees)
        state = state.put((target.kind, self.target), restored)
        headline = f"The GM removes {target.damage - restored.damage} damage from {self.target}."
        return Outcome(state, headline, rulings=self.list_degree_rulings(target, restored))


class Travel(Move[LurAskoState], frozen=True, kw_only=True):
    """Go to a city or into the field, once everyone's work is over."""

    verb, group, example = "travel", "bookkeeping", "travel city --for 3h"

    place: Annotated[Place, about("Where to.", positional=True)]
    duration: Annotated[Duration | None, about("How long the journey takes.", option="for")] = None

    def play(self, state: LurAskoState, dice: Dice) -> LurAskoOutcome:
        destination = "a city" if self.place == "city" else "the field"
        if state.party.place == self.place and not self.duration:
            raise Refused("G4", f"The party is already in {destination}.")
        idle_workers = describe_idle_workers(state)
        notices = include_if(idle_workers, f"Leaving now ends the remaining time of {idle_workers}.")
        work = Work("travelling", state.clock, state.clock + self.duration) if self.duration else None
        state = (state.doing(work) if work else state).synchronize_workers()
        state = state.update("party", place=self.place)
        return Outcome(state, f"The party reaches {destination}.", work=work, notices=notices)
