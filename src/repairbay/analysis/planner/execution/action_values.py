"""The Q-values of alternative first actions: exact ones from the value function, or else rollouts of the policy."""

from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver, DecomposedSolver
from repairbay.analysis.planner.mdp import objectives
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.simulation import Z_95, RolloutStart, estimate_episode_work, simulate_policy
from repairbay.analysis.planner.solver import Solution

ROLLOUT_WORK = 3_000_000  # episodes × tasks × periods, over all candidates; more narrows the margins
MIN_ROLLOUT_EPISODES, MAX_ROLLOUT_EPISODES = 16, 2_000  # for each candidate
NEAR_CERTAINTY = 0.99  # above it, the differences are too small for the budget to detect
ROLLOUT_SEED = 11


class ActionValues(NamedTuple):
    """Expected totals by candidate. An exact solver gives None for a measure that is not in its objective."""

    probability: Array  # of reaching the goal; -inf if an exact solver finds the candidate infeasible
    restored: Array | None  # in points
    cost: Array | None  # the tasks' usage at `Workshop.prices`
    periods: Array | None
    margin: Array  # the 95% half-width of the difference from candidate 0, in the aim's measure; 0 if it is exact


def compute_action_values(
    mdp: FactoredMdp, solution: Solution, period: int, candidates: Array, *, maximizes_restoration: bool
) -> ActionValues:
    """Evaluate each row of task indices in `candidates`, taken in the initial state in `period`, then the policy."""
    policy = solution.policy
    if isinstance(policy, BackwardInductionSolver | DecomposedSolver) and (
        q_values := policy.compute_q_values(period, candidates)
    ):
        primary = next(iter(q_values.values()))
        probability = q_values.get(objectives.MAX_SUCCESS_PROBABILITY, 1 + primary)  # else `MIN_FAILURE_PROBABILITY`
        cost, periods = (
            -q_values[key] if key in q_values else None for key in (objectives.MIN_COST, objectives.MIN_TIME)
        )
        if solution.price and isinstance(policy, BackwardInductionSolver):  # the primary reward is the Lagrangian
            cost = (probability - primary) / solution.price
        probability = np.where(primary > -np.inf, probability.clip(0, 1), -np.inf)
        return ActionValues(probability, q_values.get(objectives.MAX_RESTORED), cost, periods, np.zeros(len(primary)))
    count = ROLLOUT_WORK // len(candidates) // estimate_episode_work(mdp)
    count *= solution.probability < NEAR_CERTAINTY
    count = min(max(count, MIN_ROLLOUT_EPISODES), MAX_ROLLOUT_EPISODES)
    start = RolloutStart(period, np.zeros(len(mdp.subproblems), int), mdp.initial_resources, candidates)
    result = simulate_policy(mdp, policy, count, ROLLOUT_SEED, start=start)
    samples = np.reshape(
        [result.is_success, result.points_restored, result.costs, result.period_counts], (4, -1, count)
    )
    returns = samples[int(maximizes_restoration)]
    # One pseudo-observation keeps the margin positive when no paired episode differs.
    margin = (
        Z_95 * np.sqrt(((returns - returns[0]).var(axis=1) + 1 / count) / count) * (candidates != candidates[0]).any(1)
    )
    probability, restored, cost, periods = samples.mean(axis=2)
    return ActionValues(probability, restored, cost, periods, margin)
