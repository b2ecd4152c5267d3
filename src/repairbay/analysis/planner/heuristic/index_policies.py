"""The longest-expected-processing-time rule.

With a long horizon or none, the time to the goal is that of the slowest subproblem. Serving the longest expected
processing time first is the standard rule for that makespan objective, and needs no table per period.
"""

import numpy as np

from repairbay.analysis.planner.heuristic.action_selection import (
    DEFAULT_RATIONING,
    ActionSelector,
    IndexPolicy,
    Rationing,
)
from repairbay.analysis.planner.heuristic.stacked_mdp import StackedMdp
from repairbay.analysis.planner.mdp.factored_mdp import Array
from repairbay.core.workshop import UNBOUNDED

MAX_COST_TO_GO = 1e3  # in periods; keeps an unreachable goal from dominating every other score
# Value iteration stops at either limit. Higher limits refine the indices of slow subproblems, and take longer.
MAX_ITERATIONS = 400
MAX_TRANSITION_EVALUATIONS = 15_000_000


def estimate_cost_to_go(tables: StackedMdp, prices: dict[str, float], max_iterations: int = MAX_ITERATIONS) -> Array:
    """Return, by stacked state, the expected periods to the goal if its subproblem had every worker.

    This is value iteration on a stochastic shortest path problem. `prices` converts resources to periods.
    """
    costs = np.where(tables.action_mask, tables.compute_expected_cost(prices), np.inf)
    values = np.minimum(tables.min_steps_to_goal, MAX_COST_TO_GO).astype(float)
    is_reachable = tables.min_steps_to_goal < UNBOUNDED
    for _ in range(min(max_iterations, MAX_TRANSITION_EVALUATIONS // tables.outcome_count)):
        previous = values
        backed_up = 1 + (costs + tables.compute_expectation(values)).min(axis=1)
        values = np.minimum(backed_up, values + MAX_COST_TO_GO) * (tables.deficit > 0)
        if (abs(values - previous) <= 1e-3 * values).all(where=is_reachable):
            break
    return values


class LongestProcessingTimePolicy(IndexPolicy):
    """Scores an action by the cost-to-go that it removes, weighted by its subproblem's cost-to-go."""

    def __init__(
        self, selector: ActionSelector, prices: dict[str, float], rationing: Rationing = DEFAULT_RATIONING
    ) -> None:
        """Build the score table. `prices` gives each resource's cost in periods per unit."""
        super().__init__(selector, rationing)
        values = estimate_cost_to_go(selector, prices)
        reduction = values[:, None] - selector.compute_expected_cost(prices) - selector.compute_expectation(values)
        # Where the goal is unreachable, maximize the points restored.
        restored = selector.deficit[:, None] - selector.compute_expectation(selector.deficit)
        is_unreachable = selector.min_steps_to_goal[selector.offsets][selector.axes, None] == UNBOUNDED
        advantages = np.where(is_unreachable, restored, np.minimum(values, MAX_COST_TO_GO)[:, None] * reduction)
        self._scores = selector.build_score_table(advantages)

    def compute_scores(self, period: int, states: Array, resources: Array) -> Array:
        scores = self._scores.take(states + self.selector.offsets, axis=0)
        return self.selector.score_production(scores)
