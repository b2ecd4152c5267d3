"""Solves a query, and converts the policy's joint actions to ordered tasks."""

from copy import replace
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.execution.action_values import ActionValues, compute_action_values
from repairbay.analysis.planner.execution.purchasing import PurchasePlanner
from repairbay.analysis.planner.execution.solved_workshop import SolvedWorkshop, solve_variants
from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array, FactoredMdp
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.analysis.planner.mdp.simulation import IdlePolicy, SimulationResult
from repairbay.analysis.planner.solver import Solution, SolveRequest
from repairbay.core.errors import BadInput
from repairbay.core.messages import OptionRef
from repairbay.core.plan_results import Aim
from repairbay.core.planning import DEFAULT_MIN_PERCENT, Brief
from repairbay.core.state import State
from repairbay.core.workshop import Task, Workshop


class Assignment(NamedTuple):
    """One non-idle component of a joint action."""

    axis: int
    action_class: int
    task: Task


class SolvedPlan:
    """The solution of `brief` in `state`, whose deadline is the query's limit.

    If the goal has probability 0, `is_out_of_reach` is set and the aim falls back to "most". A query that continues a
    cheapest plan sets `is_abandoned` instead, since that plan's cost included no such fallback. `requested_mdp` is
    always that of the original aim. `base` is the plan of a similar problem, to start from.
    `max_exact_seconds` limits backward induction further than the query's `think`.
    """

    variants: list[SolvedWorkshop]  # best first; the three attributes below are the best one's
    workshop: Workshop
    mdp: FactoredMdp
    solution: Solution

    def __init__(
        self, brief: Brief, state: State, *, base: SolvedPlan | None = None, max_exact_seconds: float = inf
    ) -> None:
        query = brief.asked
        is_cheapest = query.enough is not None or query.price is not None
        if is_cheapest and query.aim not in ("whole", "cheapest"):
            option = OptionRef("price" if query.enough is None else "enough")
            raise BadInput(t"{option} asks for the cheapest plan, so it cannot go with {OptionRef('aim')} {query.aim}.")
        self.state, self.min_probability = state, (query.enough or DEFAULT_MIN_PERCENT) / 100
        self._base, self._max_exact_seconds = base, max_exact_seconds
        self._solve_aim(brief, "most" if brief.maximizes_restoration else "cheapest" if is_cheapest else query.aim)
        self._requested, self.requested_mdp, self.requested_solution = self.variants, self.mdp, self.solution
        has_failed = not self.solution.probability and self.aim != "most"
        self.is_abandoned = has_failed and query.price is not None
        self.is_out_of_reach = has_failed and not self.is_abandoned
        if self.is_abandoned:
            self.solution = self.variants[0].solution = Solution(IdlePolicy(), 0.0, 0.0)
        if self.is_out_of_reach:
            self._solve_aim(brief, "most")

    def _solve_aim(self, brief: Brief, aim: Aim) -> None:
        self.aim, self.brief = aim, replace(brief, maximizes_restoration=aim == "most")
        base = self._base.solution if self._base and self._base.aim == aim else None
        request = SolveRequest(
            aim, brief.asked.think, self.min_probability, brief.asked.price, base, self._max_exact_seconds
        )
        best, *_ = self.variants = solve_variants(self.brief.build_workshop(self.state), request)
        self.workshop, self.mdp, self.solution = best.workshop, best.mdp, best.solution

    @property
    def price(self) -> float | None:
        """The `price` with which a later query continues this plan. It is None unless the aim is "cheapest"."""
        if self.aim != "cheapest" or self.brief.asked.price is not None:
            return self.brief.asked.price
        # A free plan that meets the constraint must not switch to a variant that costs something.
        is_free = not any(self.workshop.prices.values()) and self.solution.probability >= self.min_probability
        return 1.0 if is_free else float(self.solution.price)

    @property
    def chance(self) -> float:
        """The success probability. An estimate is clipped to `upper_bound`."""
        return min(self.solution.probability, self.upper_bound if self.solution.simulation else 1)

    @property
    def margin(self) -> float:
        """The half-width of the 95% confidence interval of `chance`, or 0 if it is exact."""
        return self.solution.margin if self.solution.simulation and self.upper_bound else 0.0

    @cached_property
    def upper_bound(self) -> float:
        """An upper bound on any policy's success probability."""
        return max(variant.compute_upper_bound() for variant in self._requested)

    @property
    def is_optimal(self) -> bool:
        """Whether every variant's solution is optimal, and no workshop omits an action that could improve it."""
        return all(
            variant.solution.is_optimal and not (variant.workshop.loose and variant.mdp.initial_deficit)
            for variant in self.variants
        )

    @property
    def simulation(self) -> SimulationResult:
        return self.variants[0].simulation

    @property
    def purchase_planner(self) -> PurchasePlanner:
        return self.variants[0].purchase_planner

    @property
    def mean_cost(self) -> float:
        """The expected cost of tasks and purchases."""
        return self.variants[0].mean_cost

    @cached_property
    def _first_decision(self) -> tuple[int, list[Assignment]]:
        mdp, states, period = self.mdp, np.zeros(len(self.mdp.subproblems), dtype=int), 0
        while (assignments := self.list_assignments(period, states, mdp.initial_resources)) == [] and mdp.horizon:
            period += 1
        return period, assignments or []

    @property
    def first_period(self) -> int:
        """The first period that has any assignment."""
        return self._first_decision[0]

    @property
    def first_assignments(self) -> list[Assignment]:
        return self._first_decision[1]

    @property
    def first_tasks(self) -> Array:
        """The task index of each subproblem in `first_period`."""
        tasks = np.full(len(self.mdp.subproblems), IDLE)
        for axis, _, task in self.first_assignments:
            tasks[axis] = self.mdp.subproblems[axis].tasks.index(task)
        return tasks

    def evaluate_first_actions(self, candidates: Array) -> ActionValues:
        """Return the Q-values of `candidates`: feasible alternatives to `first_tasks`, which must be row 0."""
        return compute_action_values(
            self.mdp, self.solution, self.first_period, candidates, maximizes_restoration=self.aim == "most"
        )

    def compute_purchase_amounts(
        self, assignments: list[Assignment], states: Array, inventory: Array, shortfall: Array
    ) -> Array:
        """Return the amount of each purchasable resource to buy before `assignments` start in `states`."""
        indices = [(axis, action_class, states[axis]) for axis, action_class, _ in assignments]
        return self.purchase_planner.compute_amounts(indices, inventory, shortfall)

    def list_assignments(self, period: int, states: Array, resources: Array) -> list[Assignment] | None:
        """Return the joint action for one joint state in execution order, or None if the episode ends there."""
        if period == self.mdp.horizon or not self.mdp.subproblems:
            return None
        mdp, precedence = self.mdp, self.mdp.get_derived(PrecedenceGraph)
        tasks, (is_active,) = self.solution.policy.select_actions(period, states[None], resources[None])
        if not is_active:
            return None
        tasks = precedence.break_cycles(tasks, states[None])
        assignments = [
            Assignment(axis, subproblem.action_class_of[task], subproblem.tasks[task])
            for axis, (subproblem, task) in enumerate(zip(mdp.subproblems, tasks[0].tolist(), strict=True))
            if task != IDLE and subproblem.action_mask[subproblem.action_class_of[task], states[axis]]
        ]
        # Shared resources are drawn on from the last subproblem to the first.
        assignments.sort(key=lambda item: -item.axis if mdp.constraints else item.task.earliest_start)
        if precedence.edges:
            depths = precedence.compute_depths(mdp.get_action_classes(tasks)[0], states)
            assignments.sort(key=lambda item: depths[item.axis])
        return assignments
