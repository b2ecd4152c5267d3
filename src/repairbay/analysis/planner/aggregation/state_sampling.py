"""The distributions that weight states for aggregation: sampled visits, and a prior from random policies.

The optimal policy may visit states that no sampled policy does, so the prior gives every reachable state some weight.
"""

from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp

# The probability of acting in a period, for each random policy. A wider spread covers more states, but more thinly.
ACTIVITY_RATES = 0.3, 0.7, 1
LONG_ACTION_WEIGHT = 0.15  # relative to any other action class; more moves representatives to the busy states


class Visits(NamedTuple):
    """One period's samples. Both fields have shape (episodes, subproblems)."""

    states: Array
    tasks: Array


def compute_random_occupancy(mdp: FactoredMdp, subproblem: SubproblemMdp) -> list[Array]:
    """Return the state distribution at each period's start and at the horizon, averaged over the random policies."""
    distributions = [np.eye(1, len(subproblem.states)).repeat(len(ACTIVITY_RATES), axis=0)]
    for period in range(mdp.horizon or 0):
        actions = [subproblem.action_class_of[task] for task in subproblem.list_available_tasks(period)]
        is_available = np.isin(np.arange(len(subproblem.action_classes)), actions)
        class_weights = is_available * np.where(subproblem.starts_long_action, LONG_ACTION_WEIGHT, 1)
        weights = class_weights[:, None] * subproblem.action_mask
        action_probabilities = weights / np.maximum(weights.sum(axis=0), LONG_ACTION_WEIGHT)
        probabilities = action_probabilities[..., None] * subproblem.probabilities
        rates = np.where(subproblem.is_busy, 1, np.array(ACTIVITY_RATES)[:, None])
        outflow = distributions[-1] * rates * weights.any(axis=0)
        inflow = [
            np.bincount(subproblem.next_states.ravel(), (probabilities * mass[:, None]).ravel(), len(mass))
            for mass in outflow
        ]
        distributions.append(distributions[-1] - outflow + inflow)
    return [distribution.mean(axis=0) for distribution in distributions]
