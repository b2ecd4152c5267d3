"""Arguments and text that several Lur-Asko moves share, and the removal of damage."""

from collections.abc import Collection
from copy import replace
from decimal import Decimal
from typing import Annotated, Any

from repairbay.core.commands import Move, Outcome, include_if
from repairbay.core.errors import Refused
from repairbay.core.fields import Field, Name, about
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.text import counted, format_number, listing, match_choice
from repairbay.core.timeline import Work
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.state import DAMAGE_TYPES, LurAskoState, Target, Tech, describe_type

TargetName = Annotated[Name, about("The vehicle or tech.", positional=True, refers=("vehicle", "tech"))]


LurAskoOutcome = Outcome[LurAskoState]


def format_pounds(amount: Decimal) -> str:
    return counted(float(amount), "pound")


def format_materials_working(points: int, pounds_per_point: Decimal) -> str:
    total = format_pounds(points * pounds_per_point)
    return f"Materials: {points} × {format_number(float(pounds_per_point))} = {total}"


class DamageReduction(Move[LurAskoState], frozen=True, kw_only=True):
    """A move that lowers a target's damage and removes the degrees that go with it: repair, shop or restore."""

    target: TargetName
    remove: Annotated[
        tuple[Name, ...],
        about(
            "The types of failure or injury to remove, in order. By default, the highest degree.",
            blank_label="Default",
            ordered=True,
        ),
    ] = ()

    @classmethod
    def list_suggestions(cls, field: Field, state: Any) -> list[str]:
        return list(DAMAGE_TYPES) if field.name == "remove" else super().list_suggestions(field, state)

    def resolve_removal_order(self, target: Target, repairable_types: Collection[str]) -> list[str]:
        """L9: return `remove` as types of `target`. Raise `Refused` for one that is not in `repairable_types`."""
        removal_order = [match_choice(kind, target.types, f"type of {target.degrees_field}") for kind in self.remove]
        for kind in removal_order:
            if kind not in repairable_types:
                problem = "cannot be repaired here" if kind in target.degrees else "is not damaged"
                choices = listing(map(describe_type, repairable_types), "or")
                remedy = f"Pick {choices}." if choices else Message(t"Leave out {OptionRef('remove')}.")
                raise Refused("L9", t"{self.target}'s {describe_type(kind)} {problem}. {remedy}")
        return removal_order

    def reduce_damage(self, target: Target, points: int, repairable_types: Collection[str]) -> Target:
        damage = target.damage - points
        removal_order = self.resolve_removal_order(target, repairable_types)
        degrees = rules.compute_remaining_degrees(target, damage, repairable_types, removal_order)
        return target.with_damage(damage, degrees)

    def apply_repair(
        self, state: LurAskoState, work: Work, points: int, repairable_types: Collection[str]
    ) -> LurAskoState:
        """Return the state after `work` repairs `points`: materials are spent, and any paused repair is ended."""
        target = state.get_target(self.target)
        repaired = replace(self.reduce_damage(target, points, repairable_types), progress=0, easing=0)
        state = state.add_materials(target.kind, -points * state.get_pounds_per_point(target))
        return state.put((target.kind, self.target), repaired).doing(work)

    def list_degree_rulings(self, before: Target, after: Target) -> tuple[str, ...]:
        removed_count = sum(before.degrees.values()) - sum(after.degrees.values())
        used_default_order = removed_count > len(self.remove) and len(before.degrees) > 1 and after.degrees
        return include_if(used_default_order, "With no pick given, the highest degree goes first (L9).")

    def require_access(self, target: Target, crew: Collection[str]) -> None:
        """L11: raise `Refused` if `target` is an active bound tech whose owner is not in `crew`."""
        if isinstance(target, Tech) and target.owner and not target.deactivated and target.owner not in crew:
            prefix = f"Add {target.owner} to the crew, or" if crew else "First"
            raise Refused(
                "L11",
                t"{self.target} is bound to {target.owner} and still active. {prefix} deactivate it with "
                t"{Remedy('edit', self.target, deactivated='true')}.",
                caused_by_crew=True,
            )

    def get_body_free_time(self, state: LurAskoState) -> int:
        """L12: return the minute at which the character whose body is the target is free, or 0 if there is none."""
        target = state.get_target(self.target)
        return state.time.free(target.body_of) if isinstance(target, Tech) and target.body_of else 0
