"""Upper bounds on the optimal value, from relaxations, for a problem that is too large to solve exactly."""

from math import exp

import numpy as np

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector
from repairbay.analysis.planner.heuristic.search_budget import has_short_horizon
from repairbay.analysis.planner.heuristic.stacked_mdp import StackedMdp
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.core.workshop import UNBOUNDED

MULTIPLIER_GRID = 0.05, 0.12, 0.25, 0.5, 1, 2
MIN_PROBABILITY = 1e-300
ROUNDING_ALLOWANCE = 1 + 1e-9  # keeps a tight bound above the optimum despite rounding error


def _solve_relaxation(tables: StackedMdp, values: Array, worker_multiplier: float, resource_multiplier: float) -> Array:
    """Return each subproblem's maximum of E[terminal `values` × exp(-multipliers · usage)], by backward induction."""
    change_factors = np.exp(resource_multiplier * tables.mdp.resource_changes.sum(axis=1))
    can_act = tables.action_mask | ~tables.is_busy[:, None]
    for period in reversed(range(tables.mdp.horizon or 0)):
        is_available = (tables.first_periods <= period) & (period < tables.stop_periods)
        factors = tables.maximize_by_class(
            np.exp(-worker_multiplier * tables.worker_counts.astype(float)) * is_available
        )
        q_values = tables.compute_expectation(values, change_factors) * factors.clip(min=0)[tables.axes]
        values = (q_values * can_act).max(axis=1)
    return values[tables.offsets]


def compute_probability_upper_bound(mdp: FactoredMdp) -> float:
    """Return a Lagrangian bound on the probability of success, from the supply of worker periods and of resources.

    No episode has negative slack in either. So for any multipliers ≥ 0, P(success) is at most
    E[success × exp(multipliers · slack)], which is a product over the subproblems. Its logarithm is convex in the
    multipliers, and one pass of coordinate descent over a grid minimizes it.
    """
    return mdp.get_derived(_minimize_dual)


def _minimize_dual(mdp: FactoredMdp) -> float:
    max_steps = UNBOUNDED - 1 if mdp.horizon is None else mdp.horizon
    if any(subproblem.min_steps_to_goal[0] > max_steps for subproblem in mdp.subproblems):
        return 0.0
    if not has_short_horizon(mdp):
        return 1.0
    tables, multipliers = mdp.get_derived(ActionSelector), np.zeros(2)
    # Production converts one resource into another, so all resources share one multiplier.
    supplies = len(mdp.workers) * max_steps, mdp.initial_resources.sum()

    def compute_log_bound(multipliers: Array) -> float:
        values = _solve_relaxation(tables, (tables.deficit == 0).astype(float), *multipliers)
        return float(multipliers @ supplies + np.log(np.maximum(values, MIN_PROBABILITY)).sum())

    best = compute_log_bound(multipliers)
    for coordinate in range(1 + bool(mdp.resource_names)):
        for multiplier in MULTIPLIER_GRID:
            candidate = np.where(np.arange(2) == coordinate, multiplier, multipliers)
            if not (log_bound := compute_log_bound(candidate)) < best:
                break
            best, multipliers = log_bound, candidate
    return min(max(exp(best), MIN_PROBABILITY) * ROUNDING_ALLOWANCE, 1)


def compute_restored_upper_bound(mdp: FactoredMdp) -> float:
    """Return a bound on the mean points restored, by giving each subproblem all the workers and resources."""
    if not has_short_horizon(mdp):
        return sum(int(subproblem.deficit[0] - subproblem.deficit.min()) for subproblem in mdp.subproblems)
    tables = mdp.get_derived(ActionSelector)
    ceiling = int(tables.deficit.max())  # keeps the values non-negative
    return mdp.initial_deficit + float((_solve_relaxation(tables, ceiling - tables.deficit, 0, 0) - ceiling).sum())
