"""What the tracks of a plan share: the workers, the schedule, the materials and the purse."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, partial
from math import inf, prod

from repairbay.core.planning import Brief
from repairbay.core.workshop import UNBOUNDED, Schedule
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.odds import compute_points_distribution, list_eligible_workers
from repairbay.games.lur_asko.planning.crews import CrewCatalog
from repairbay.games.lur_asko.planning.resource_allocation import MATERIAL_KINDS, allocate_materials
from repairbay.games.lur_asko.state import LurAskoState, Rules, Tech

MAX_ORDER_COMBINATIONS = 30_000  # past this, a sample of the sizes of order keeps an exact plan affordable
# More targets than this cannot share a binding purse in an exact plan anyway. The policy search is linear in the sizes,
# and needs them all to divide the purse, since an order reserves the fee for its full size.
MAX_EXACT_TARGETS, MAX_SEARCHED_ORDER_SIZES = 5, 30
HOUR = 60  # minutes; a plan pauses a repair only on whole hours


class PlanningContext:
    """`goals` is the damage that may remain, by target. `coins` and `stock`, in pounds by kind, are spendable.

    If a repair or a shop's block takes over `max_task_minutes`, the plan does without it.
    """

    def __init__(
        self,
        state: LurAskoState,
        brief: Brief,
        goals: dict[str, int],
        coins: int,
        stock: Mapping[str, Decimal],
        max_task_minutes: int,
    ) -> None:
        self.state, self.goals, self.stock, settings = state, goals, stock, state.rules
        self.coins, coins = coins, coins if state.in_city else 0
        self.maximizes_restoration, self.minimizes_time = brief.maximizes_restoration, brief.asked.aim == "soonest"
        # L12: a character whose body stays open throughout the plan can do no work.
        excluded = {tech.body_of for name, tech in state.tech.items() if tech.progress and name not in goals}
        excluded.update(state.character if settings.repair_minutes > max_task_minutes else brief.asked.without)
        self.workers = [name for name in list_eligible_workers(state) if name not in excluded]
        self.competences = {state.character[name].competence for name in self.workers}
        self.target_indices = {name: index for index, name in enumerate(goals)}
        self.crews = CrewCatalog(state, self.workers, [state.get_target(name) for name in goals])
        self.get_roll_probabilities = cache(partial(_compute_roll_probabilities, settings))
        min_fee = rules.compute_shop_fee(settings, 1, rush=False)
        can_afford_shop = state.in_city and coins >= min_fee and settings.shop_minutes <= max_task_minutes

        self.task_minutes = {settings.repair_minutes} if self.workers else set()
        self.task_minutes |= {settings.shop_minutes} if can_afford_shop else set()
        self.schedule = Schedule.of(state.time, max(self.task_minutes, default=settings.repair_minutes))
        self.get_fitting_periods = cache(self.schedule.fitting)
        block_count = self.schedule.period_minutes // settings.shop_minutes if can_afford_shop else 0
        # The points that the shop repairs in one period.
        self.normal_order_limit = rules.compute_shop_speed(settings, False) * block_count
        self._rush_order_limit = rules.compute_shop_speed(settings, True) * block_count

        self.unfinishable_targets = [name for name, goal in goals.items() if self._compute_damage_floor(name) > goal]
        best_roll = self._compute_best_roll()
        self.min_pass_points = self._compute_min_pass_points()
        self._max_points = {name: self._compute_demand(name, max(best_roll)) for name in goals}
        crew_capacity = self._estimate_crew_capacity(best_roll) if self.maximizes_restoration else inf
        # A roll stops only where the real stock ends, so it cannot be relied on to stop at a reserve.
        self.reserved_kinds = {kind for kind in MATERIAL_KINDS if stock[kind] < state.get_materials(kind)}
        self.allocation = allocate_materials(state, self._list_purchase_demand(), stock, coins, crew_capacity)
        self.undersupplied_targets: list[str] = []
        self.constrained_targets: dict[str, list[str]] = {}  # by kind: those that a `SharedResource` must limit
        for kind in MATERIAL_KINDS:
            self._limit_to_materials(kind)

        lacks_materials = bool(self.undersupplied_targets) and not any(goals.values())
        # Whether the objective is a success probability that is 0 at any limit.
        self.is_unreachable = not self.maximizes_restoration and (lacks_materials or bool(self.unfinishable_targets))

        self.purse = coins - self.allocation.price
        self.can_use_shop = can_afford_shop and self.purse >= min_fee
        point_counts = self._max_points.values()
        self.is_purse_binding = self.purse < sum(map(self.compute_fee, point_counts))
        self.max_order = min(self._rush_order_limit, self.purse // min_fee) if min_fee else self._rush_order_limit
        self.max_shop_points = (self.purse // min_fee if min_fee else UNBOUNDED) if self.can_use_shop else 0
        combination_count = prod(min(count, self.max_order) + 4 for count in point_counts)
        self.offers_all_orders = combination_count <= MAX_ORDER_COMBINATIONS or (
            self.is_purse_binding
            and len(goals) > MAX_EXACT_TARGETS
            and min(self.max_order, max(point_counts)) <= MAX_SEARCHED_ORDER_SIZES
        )

    def _list_purchase_demand(self) -> dict[str, int]:
        """Return the points to cover, by target. The stock truncates a kind's only target, so it needs no overshoot."""
        targets = {name: self.state.get_target(name) for name in self.goals}
        counts = Counter(target.kind for target in targets.values())
        return self._max_points | {
            name: min(self._max_points[name], target.damage - self.goals[name])
            for name, target in targets.items()
            if counts[target.kind] == 1 and target.kind not in self.reserved_kinds
        }

    def _limit_to_materials(self, kind: str) -> None:
        """Cap each target of `kind` at what the whole allocation covers, and record whether they compete for it."""
        state, points, pounds = self.state, self._max_points, self.allocation.pounds[kind]
        names = [name for name in self.goals if state.get_target(name).kind == kind and points[name] > 0]
        rates = {name: state.get_pounds_per_point(state.get_target(name)) for name in names}
        if sum(points[name] * rates[name] for name in names) <= pounds:
            return
        demand = self._list_purchase_demand()
        if sum(demand[name] * rates[name] for name in names) > pounds:
            self.undersupplied_targets += names
        if kind not in self.reserved_kinds:
            points |= {name: min(points[name], rules.compute_covered_points(pounds, rates[name])) for name in names}
        if sum(points[name] * rates[name] for name in names) > pounds:
            self.constrained_targets[kind] = names

    def compute_fee(self, point_count: int) -> int:
        """Return the shop's fee in coins for `point_count` points in one period."""
        return rules.compute_shop_fee(self.state.rules, point_count, rush=point_count > self.normal_order_limit)

    def get_min_damage(self, name: str) -> int:
        """Return the damage at which the target `name` has used all the materials that it can."""
        return self.state.get_target(name).damage - self._max_points[name]

    def get_required_owner(self, name: str) -> str | None:
        """Return the owner who must join any crew that repairs the target `name` (L11)."""
        target = self.state.get_target(name)
        return target.owner if isinstance(target, Tech) and not target.deactivated else None

    def _compute_damage_floor(self, name: str) -> int:
        state, competence = self.state, max(self.competences, default=0)
        return rules.compute_damage_floor(state.rules, state.get_target(name), competence, state.in_city)

    def _compute_best_roll(self) -> dict[int, float]:
        """Return the probability of each number of points that the best crew can roll."""
        if not self.workers:
            return {0: 1}
        state, settings = self.state, self.state.rules
        easing = rules.compute_crew_easing(settings, min(len(self.workers), settings.max_crew), state.in_city)
        return self.get_roll_probabilities(state.character[self.workers[0]].tn, easing)

    def _compute_min_pass_points(self) -> int:
        """Return the fewest points that any crew rolls on a pass."""
        state = self.state
        tn = min((state.character[name].tn for name in self.workers), default=0)
        probabilities = self.get_roll_probabilities(tn, rules.compute_crew_easing(state.rules, 1, state.in_city))
        return min(filter(None, probabilities), default=state.rules.repair_base)

    def _compute_demand(self, name: str, max_roll: int) -> int:
        """Return the most points that the target `name` can use materials for. A roll can overshoot a partial goal."""
        min_damage = max(self.goals[name] - max(max_roll - 1, 0), self._compute_damage_floor(name))
        point_count, horizon = self.state.get_target(name).damage - min_damage, self.schedule.horizon
        return point_count if horizon is None else min(point_count, horizon * max(max_roll, self._rush_order_limit))

    def _estimate_crew_capacity(self, best_roll: dict[int, float]) -> float:
        """Return roughly how many points the crews can repair within the horizon."""
        mean_points = sum(points * probability for points, probability in best_roll.items())
        horizon = UNBOUNDED if self.schedule.horizon is None else self.schedule.horizon
        return mean_points * min(len(self.workers), len(self.goals)) * horizon


def _compute_roll_probabilities(settings: Rules, tn: int, easing: int) -> dict[int, float]:
    weights = compute_points_distribution(settings, tn, easing)
    total = sum(weights.values())
    return {points: weight / total for points, weight in weights.items()}
