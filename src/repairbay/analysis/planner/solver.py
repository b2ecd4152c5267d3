"""Solves an MDP for an aim: by backward induction if that fits the time limit, and otherwise by policy search.

An aim is a lexicographic objective. The exception is "cheapest", a chance-constrained problem, which is solved by
Lagrangian relaxation: bisection finds the highest resource price at which the policy still meets the constraint.
That policy is optimal for its price from every later state, but not for the same constraint imposed afresh there. So a
query that continues a plan gives the price, and skips the bisection.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import exp, inf
from typing import NamedTuple

from repairbay.analysis.planner.bounds import compute_probability_upper_bound
from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver, DecomposedSolver
from repairbay.analysis.planner.exact.joint_actions import BudgetExceededError
from repairbay.analysis.planner.heuristic.policy_search import EvaluatedPolicy, PolicySearch
from repairbay.analysis.planner.heuristic.search_budget import has_short_horizon
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.objectives import (
    MAX_RESTORED,
    MAX_SUCCESS_PROBABILITY,
    MIN_COST,
    MIN_FAILURE_PROBABILITY,
    MIN_TIME,
    Objective,
    RewardSpec,
)
from repairbay.analysis.planner.mdp.simulation import IdlePolicy, Policy, SimulationResult
from repairbay.core.limits import MAX_DECIMAL_PLACES
from repairbay.core.plan_results import Aim

MAX_UNPROVEN_PROBABILITY = 1 - 1e-12  # a probability of 1 is reported only when failure is impossible
NEAR_CERTAINTY = 1 - 1e-10  # above it, the failure probability is solved for instead
BISECTION_STEPS = 9  # each step halves the interval of the log multiplier, and costs one more solve
MIN_LOG_MULTIPLIER = -12.0  # a lower end finds plans for higher probabilities, with a coarser bisection
MIN_SEARCH_SECONDS = 1  # the simulations take about this long anyway, so aggregation may too
NEGLIGIBLE_PROBABILITY = 1e-4  # below this bound, the search is skipped, since its episodes would all fail


class Solution(NamedTuple):
    """A policy and its expected results."""

    policy: Policy
    probability: float  # of reaching the goal
    mean_cost: float  # of tasks, in the cost resource; purchases are not included
    mean_restored: float | None = None
    simulation: SimulationResult | None = None  # set if the figures are estimates
    is_optimal: bool = False  # among the workshop's tasks
    price: float = 0  # the Lagrange multiplier: the probability that one unit at `Workshop.prices` is worth
    search: PolicySearch | None = None  # set if the policy is approximate

    @property
    def margin(self) -> float:
        """The half-width of the 95% confidence interval of `probability`, or 0 if it is exact."""
        return self.simulation.margin if self.simulation else 0.0


class SolveRequest(NamedTuple):
    aim: Aim
    seconds: float  # roughly, the time allowed
    min_probability: float = 0  # the constraint of the aim "cheapest"
    price: float | None = None  # if set, it replaces the bisection for `min_probability`
    base: Solution | None = None  # of a similar problem, to start from
    max_exact_seconds: float = inf  # a lower limit than `seconds`, for backward induction only


def solve_mdp(mdp: FactoredMdp, request: SolveRequest) -> Solution:
    if request.aim != "most" and any(shared.goal_usage > shared.capacity for shared in mdp.constraints):
        return Solution(IdlePolicy(), 0.0, 0.0, is_optimal=True)
    seconds = min(request.seconds, request.max_exact_seconds)
    with suppress(BudgetExceededError):
        solve = partial(_solve_exactly, mdp, request.aim, seconds, request.base is None)
        return _minimize_cost(mdp, request, solve, lambda prices: _solve_priced(mdp, prices, seconds / 3))
    return _solve_approximately(mdp, request)


def _create_solver(
    mdp: FactoredMdp, objective: Objective, seconds: float
) -> BackwardInductionSolver | DecomposedSolver:
    """Return an exact solver, or raise `BudgetExceededError` if it would need more than `seconds`."""
    is_decomposable = mdp.workshop.is_separable and mdp.horizon is not None
    return (DecomposedSolver if is_decomposable else BackwardInductionSolver)(mdp, objective, seconds)


def _list_cost_rewards(mdp: FactoredMdp) -> list[RewardSpec]:
    return [] if mdp.workshop.cost_resource is None else [MIN_COST]


def _solve_exactly(mdp: FactoredMdp, aim: Aim, seconds: float, is_executed: bool) -> Solution:
    """`is_executed` is false if only the solution's values are needed, so that it can do with fewer tie-breakers."""
    if aim == "soonest":
        tie_breakers = [MIN_TIME, *_list_cost_rewards(mdp)]
    else:
        tie_breakers = [*_list_cost_rewards(mdp), *([] if has_short_horizon(mdp) else [MIN_TIME])]
    if aim == "most":
        objective = [MAX_RESTORED, *tie_breakers, MAX_SUCCESS_PROBABILITY]
    else:
        objective = [MAX_SUCCESS_PROBABILITY, *tie_breakers]
    can_measure_failure = mdp.horizon is not None and aim != "most"
    precise_objective = list(dict.fromkeys([MIN_FAILURE_PROBABILITY, *tie_breakers, *[MIN_TIME] * is_executed]))
    if can_measure_failure and _can_outsource_all(mdp):
        with suppress(BudgetExceededError):  # success is probably certain, which needs only the precise solve
            if (solution := _solve_near_certainty(mdp, precise_objective, seconds)).probability > NEAR_CERTAINTY:
                return solution
    solver = _create_solver(mdp, objective, seconds)
    # For a long action or an independent subproblem, starting now often ties with waiting. Prefer now, if affordable.
    has_long_actions = any(subproblem.track.is_busy for subproblem in mdp.subproblems)
    if is_executed and MIN_TIME not in objective and (mdp.workshop.is_separable or has_long_actions):
        with suppress(BudgetExceededError):
            solver = _create_solver(mdp, [*objective, MIN_TIME], seconds / 10)
    values = solver.solve()
    probability = min(values[MAX_SUCCESS_PROBABILITY], 1)
    if probability > NEAR_CERTAINTY:
        probability = min(probability, MAX_UNPROVEN_PROBABILITY) if mdp.has_setbacks or can_measure_failure else 1
        if can_measure_failure:
            with suppress(BudgetExceededError):
                return _solve_near_certainty(mdp, precise_objective, seconds - solver.estimated_seconds)
    return Solution(solver, float(probability), -values.get(MIN_COST, 0), values.get(MAX_RESTORED), is_optimal=True)


def _solve_near_certainty(mdp: FactoredMdp, objective: Objective, seconds: float) -> Solution:
    """Minimize the failure probability, since floats can separate values near 0 but not values near 1."""
    solver = _create_solver(mdp, objective, seconds)
    values = solver.solve()
    failure_reward = float(values[MIN_FAILURE_PROBABILITY])
    probability = min(1 + failure_reward, MAX_UNPROVEN_PROBABILITY) if failure_reward else 1.0
    return Solution(solver, probability, -values.get(MIN_COST, 0), is_optimal=True)


def _can_outsource_all(mdp: FactoredMdp) -> bool:
    """Return whether resources are unlimited, and every subproblem has a deterministic action that takes no worker."""
    return not mdp.resource_names and all(
        (item.action_mask[:, 0] & (item.min_worker_counts == 0) & (item.probabilities[:, 0, 0] == 1)).any()
        for item in mdp.subproblems
    )


def _solve_priced(mdp: FactoredMdp, prices: dict[str, float], seconds: float) -> Solution:
    """Maximize the Lagrangian exactly: the success probability minus the resources used at `prices`."""
    lagrangian = RewardSpec(on_success=1, prices=tuple(prices.items()))
    solver = _create_solver(mdp, [lagrangian, MAX_SUCCESS_PROBABILITY, *_list_cost_rewards(mdp), MIN_TIME], seconds)
    values = solver.solve()
    return Solution(solver, min(values[MAX_SUCCESS_PROBABILITY], MAX_UNPROVEN_PROBABILITY), -values.get(MIN_COST, 0))


def _minimize_cost(
    mdp: FactoredMdp,
    request: SolveRequest,
    solve_unpriced: Callable[[], Solution],
    solve_priced: Callable[[dict[str, float]], Solution],
) -> Solution:
    """Bisect on the log multiplier of the workshop's prices. Return the unpriced solution if no other is feasible."""
    unit_prices = {name: price for name, price in mdp.workshop.prices.items() if price and request.aim == "cheapest"}

    def solve_at(multiplier: float) -> Solution:
        prices = {name: price * multiplier for name, price in unit_prices.items()}
        return solve_priced(prices)._replace(price=multiplier)

    if request.price and unit_prices:
        return solve_at(request.price)
    best, low, high = solve_unpriced(), MIN_LOG_MULTIPLIER, 0.0
    if request.price is not None or not unit_prices or best.probability <= request.min_probability:
        return best
    best = best._replace(is_optimal=False)
    for _ in range(BISECTION_STEPS):
        middle = (low + high) / 2
        candidate = solve_at(round(float(f"{exp(middle):.3g}"), MAX_DECIMAL_PLACES))  # as the next query prints it
        if candidate.probability - candidate.margin >= request.min_probability:
            best, low = candidate, middle
        else:
            high = middle
    return best


def _to_solution(evaluated: EvaluatedPolicy[Policy]) -> Solution:
    policy, result = evaluated
    probability = min(result.success_probability, MAX_UNPROVEN_PROBABILITY)
    return Solution(policy, probability, result.mean_cost, float(result.points_restored.mean()), result)


def _solve_approximately(mdp: FactoredMdp, request: SolveRequest) -> Solution:
    if request.aim != "most" and compute_probability_upper_bound(mdp) < NEGLIGIBLE_PROBABILITY:
        return Solution(IdlePolicy(), 0.0, 0.0)
    search = PolicySearch(
        mdp, request.aim, max(request.seconds, MIN_SEARCH_SECONDS), request.base and request.base.search
    )
    best = _to_solution(search.find_best_policy())._replace(search=search)
    priced = _minimize_cost(mdp, request, lambda: best, lambda prices: _to_solution(search.find_priced_policy(prices)))
    if not priced.price:
        return best
    cheapest = _to_solution(search.evaluate_final_policy(priced.policy))._replace(price=priced.price, search=search)
    return cheapest if request.price or cheapest.probability >= request.min_probability else best
