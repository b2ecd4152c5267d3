"""Allocates a time budget to the numbers of representative states and joint actions in each period.

It is a separable knapsack problem, solved by marginal analysis with one Lagrange multiplier on time. As in
`exact/cost_model.py`, time is estimated and not measured.
"""

from collections.abc import Sequence
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.aggregation.representative_states import FEATURE_COUNT
from repairbay.analysis.planner.exact.bellman_backup import TransitionTerms
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp

# The time model. Higher rates give coarser policies, and lower ones overrun the budget.
SECONDS_PER_Q_VALUE = 6e-9
SECONDS_PER_FEATURE_OUTCOME = 5e-9  # in one period
SELECTION_SECONDS_PER_STATE = 4e-5  # in selecting one period's representatives
SELECTION_SECONDS_PER_AXIS = 2e-3
STATE_OVERHEAD = 10  # a joint state's fixed cost, in Q-values

# The coarsest useful resolution. Lower values try aggregation on problems where an index policy would beat it.
MIN_REPRESENTATIVES = 3
MIN_REPRESENTATIVES_WITH_LONG_ACTIONS = 5
JOINT_ACTION_GROWTH_PER_WORKER, GROWTH_WITH_CREWS = 2.5, 3.8

NEGLIGIBLE_LOSS = 1e-4  # a reduction in loss that is not worth the whole budget
MULTIPLIER_GROWTH = 1.15  # a smaller factor fills the budget more closely, in more iterations
MAX_AGGREGATED_AXES = 30  # no budget covers more, and the products would overflow
MAX_AXIS_OUTCOMES = 100_000  # limits the memory of the features
MAX_SECONDS_PER_PERIOD = 1.0  # limits the memory of one backup


def compute_budget_ratio(mdp: FactoredMdp, seconds: float) -> float:
    """Return `seconds` divided by the cost of the coarsest useful aggregation, or 0 if the problem is too large."""
    subproblems, horizon = mdp.subproblems, mdp.horizon or 1
    if len(subproblems) > MAX_AGGREGATED_AXES:
        return 0
    if any(subproblem.next_states.size > MAX_AXIS_OUTCOMES for subproblem in subproblems):
        return 0
    state_count = prod(map(_count_min_representatives, subproblems))
    has_crews = any(len(task.workers) > 1 for subproblem in subproblems for task in subproblem.action_classes)
    action_count = min(
        (GROWTH_WITH_CREWS if has_crews else JOINT_ACTION_GROWTH_PER_WORKER)
        ** min(len(mdp.workers), MAX_AGGREGATED_AXES),
        prod(len(subproblem.action_classes) for subproblem in subproblems),
    )
    period_seconds = max(min(_subtract_setup_time(mdp, seconds) / horizon, MAX_SECONDS_PER_PERIOD), 0)
    return period_seconds / _estimate_pair_seconds(mdp) / (action_count + STATE_OVERHEAD) / state_count


def _count_min_representatives(subproblem: SubproblemMdp) -> float:
    minimum = MIN_REPRESENTATIVES_WITH_LONG_ACTIONS if subproblem.is_busy.any() else MIN_REPRESENTATIVES
    return min(len(subproblem.states), max(minimum, sqrt(len(subproblem.states))))


def _subtract_setup_time(mdp: FactoredMdp, seconds: float) -> float:
    """Return what is left of `seconds` after computing the features and selecting the representatives."""
    period_seconds = sum(
        subproblem.next_states.size * FEATURE_COUNT * SECONDS_PER_FEATURE_OUTCOME
        + len(subproblem.states) * SELECTION_SECONDS_PER_STATE
        + SELECTION_SECONDS_PER_AXIS
        for subproblem in mdp.subproblems
    )
    return seconds - period_seconds * (mdp.horizon or 1)


def _estimate_pair_seconds(mdp: FactoredMdp) -> float:
    """Return the time for one pair of a joint state and a joint action, over all resource states and terms."""
    terms_per_action = max(
        len(TransitionTerms(mdp, subproblem).shift_indices) / len(subproblem.action_classes)
        for subproblem in mdp.subproblems
    )
    return SECONDS_PER_Q_VALUE * terms_per_action * prod((mdp.capacities + 1.0).tolist())


class _RefinementPath(NamedTuple):
    """One period's resolutions, from the coarsest, with one count raised at each step. Every field is by step."""

    counts: Array
    costs: Array  # in pairs of a joint state and a joint action
    losses: Array


def allocate_resolution(
    mdp: FactoredMdp, losses: Sequence[Sequence[Array]], seconds: float, share: float = 1
) -> list[Array]:
    """Return, by period, the number of representatives for each axis, followed by the number of joint actions.

    `losses` has the same layout, with an array in place of each number: its entry i is the loss with a count of i + 1.
    Only `share` of the time that is left of `seconds` after the setup is allocated.
    """
    pair_seconds = _estimate_pair_seconds(mdp)
    total_budget = max(share * _subtract_setup_time(mdp, seconds) / pair_seconds, 1)
    paths = [_build_refinement_path(period_losses, MAX_SECONDS_PER_PERIOD / pair_seconds) for period_losses in losses]
    multiplier = NEGLIGIBLE_LOSS / total_budget
    while True:
        steps = [(path, (path.losses + multiplier * path.costs).argmin()) for path in paths]
        if sum(path.costs[step] - path.costs[0] for path, step in steps) <= total_budget:
            return [path.counts[step] for path, step in steps]
        multiplier *= MULTIPLIER_GROWTH


def _build_refinement_path(losses: Sequence[Array], max_cost: float) -> _RefinementPath:
    """Order the increments by the loss that they remove for each unit of log cost, up to `max_cost`."""
    overheads = np.array([0] * (len(losses) - 1) + [STATE_OVERHEAD])
    efficiencies = []
    for curve, overhead in zip(losses, overheads, strict=True):
        log_growth = np.diff(np.log(np.arange(1, len(curve) + 1) + overhead))
        # An increment is as efficient as the best later one, which cannot be taken without it.
        efficiencies.append(np.maximum.accumulate((-np.diff(curve) / log_growth)[::-1])[::-1])
    order = np.argsort(-np.concatenate(efficiencies), kind="stable")
    increments = np.eye(len(losses)).repeat(list(map(len, efficiencies)), axis=0)[order]
    counts = np.vstack([np.ones(len(losses)), increments]).cumsum(axis=0)
    costs = (counts + overheads).prod(axis=1)
    counts = counts[costs <= max(max_cost, costs[0])].astype(int)
    total_losses = np.sum([curve[column - 1] for curve, column in zip(losses, counts.T, strict=True)], axis=0)
    return _RefinementPath(counts, costs[: len(counts)], total_losses)
