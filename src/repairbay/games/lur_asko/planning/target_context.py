"""A target's track states, and the transitions that rolled repairs and shop orders share."""

from functools import cache
from typing import NamedTuple, Self

from repairbay.core.workshop import ResourceChanges
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.planning.context import PlanningContext
from repairbay.games.lur_asko.planning.resource_allocation import COINS, PURSE, get_material_resource, to_micropounds
from repairbay.games.lur_asko.state import Target, Tech

# Coins for each purchased pound. It breaks ties, so that such work follows the rolls that may fail, but must stay
# far below any real difference in cost.
PURCHASE_TIE_PENALTY = 1e-5

Degrees = tuple[tuple[str, int], ...]  # (failure type, degree), sorted


class TargetState(NamedTuple):
    damage: int
    degrees: Degrees
    progress: int = 0  # the minutes spent on a paused repair
    easing: int = 0  # the Easing that a paused repair has held

    @classmethod
    def from_target(cls, target: Target) -> Self:
        easing = target.easing if target.progress else 0
        return cls(target.damage, tuple(sorted(target.degrees.items())), target.progress, easing)


class TargetContext:
    def __init__(self, context: PlanningContext, name: str) -> None:
        self.context, self.name, self.state = context, name, context.state
        self.goal, self.min_damage = context.goals[name], context.get_min_damage(name)
        target = self.target = self.state.get_target(name)
        # L12: a character does no other work while their body is open.
        self.locked_characters = (target.body_of,) if isinstance(target, Tech) and target.body_of else ()
        self.earliest_start = max([self.state.time.open(name), *map(self.state.time.free, self.locked_characters)])
        self.get_next_state, self.get_consumption = cache(self._compute_next_state), cache(self._compute_consumption)
        self.is_constrained = name in context.constrained_targets.get(target.kind, ())
        self.is_truncatable = self.is_constrained and target.kind not in context.reserved_kinds
        rate = self.state.get_pounds_per_point(target)
        self.point_usage, self.pounds_per_point = to_micropounds(rate), float(rate)
        self._can_save_purchases = (
            target.kind in context.allocation.purchases
            and context.schedule.horizon is not None
            and not context.maximizes_restoration
            and not context.constrained_targets
        )
        self.can_run_short = self._can_save_purchases and target.kind not in context.reserved_kinds
        # Competence above the highest degree makes no difference, and in a city none does (L3).
        self.max_competence = 0 if self.state.in_city else max(target.degrees.values(), default=0)
        self.owner = context.get_required_owner(name)
        self.crews = context.crews.list_crews(context.target_indices[name], self.owner)

    def get_usage(self, track_state: TargetState) -> int:
        """Return the micropounds of materials used between the initial state and `track_state`."""
        return (self.target.damage - track_state.damage) * self.point_usage

    def get_minimum_draw(self, track_state: TargetState) -> int:
        """Return the micropounds that a roll from `track_state` needs in stock (L8, L10)."""
        return 0 if track_state.progress else self.point_usage

    def get_roll_minutes(self, track_state: TargetState) -> int:
        return self.state.rules.repair_minutes - track_state.progress

    def count_sufficient_points(self, track_state: TargetState, max_points: int) -> int:
        """Return the fewest points at which the stock can truncate a roll of up to `max_points` without loss (L8).

        The deficits that any pass would finish are equivalent, unless the shop could finish one of them.
        """
        deficit = track_state.damage - self.goal
        if deficit - max_points > self.context.max_shop_points:
            deficit = max(deficit - self.context.min_pass_points, 1)
        return min(max_points, deficit)

    def _compute_next_state(self, track_state: TargetState, points: int, repairable: tuple[str, ...]) -> TargetState:
        """Return the state after repairing `points`, which removes degrees only of the `repairable` failure types."""
        damage, degrees = track_state.damage - points, track_state.degrees
        if damage // self.target.factor < track_state.damage // self.target.factor:
            before = self.target.with_damage(track_state.damage, dict(degrees))
            remaining = rules.compute_remaining_degrees(before, damage, repairable, ())
            degrees = tuple(sorted((kind, degree) for kind, degree in remaining.items() if degree))
        return TargetState(damage, degrees)

    def _compute_consumption(self, points: int, fee: int) -> ResourceChanges:
        pounds = points * self.pounds_per_point
        penalty = PURCHASE_TIE_PENALTY * pounds * self._can_save_purchases
        return (get_material_resource(self.target.kind), -pounds), (PURSE, -fee), (COINS, -fee - penalty)
