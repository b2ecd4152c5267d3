"""Scores the periods before long actions start, when nearly every worker is about to be occupied by one.

Fixed worker prices misjudge those periods. What matters then is that some workers finish their own subproblems, and so
stay available, and that the others remove as much of the total workload as they can.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.heuristic.index_policies import estimate_cost_to_go
from repairbay.analysis.planner.heuristic.long_actions import LongActions
from repairbay.analysis.planner.mdp.factored_mdp import Array

PRIORITY_SCORE = 1e3  # above ordinary scores, and below `FORCED_SCORE`
PROHIBITIVE_PRICE = 1e3  # in periods per unit; gives the cost-to-go of using no resources
URGENCY_PERIODS = 50  # a cost-to-go of this many periods doubles a score


class Opening(NamedTuple):
    """The `priority_count` smallest workloads with long actions come first, until `target_count` are finished."""

    priority_count: int
    target_count: int
    resource_price: float = 0.9  # in periods per unit


class OpeningScorer:
    def __init__(self, long_actions: LongActions) -> None:
        self._selector, self._axes = long_actions.selector, long_actions.rank_axes()[::-1]
        self._get_table = cache(self._build_table)

    def _build_table(self, resource_price: float) -> Array:
        """Score each action by the periods of work that it saves, which is 0 where a long action can replace it."""
        selector, names = self._selector, self._selector.mdp.resource_names
        values = estimate_cost_to_go(selector, dict.fromkeys(names, PROHIBITIVE_PRICE))
        values[np.isin(selector.axes, self._axes)] = 0
        costs = selector.compute_expected_cost(dict.fromkeys(names, resource_price))
        savings = values[:, None] - selector.compute_expectation(values) - costs
        return selector.build_score_table(savings * (1 + values[:, None] / URGENCY_PERIODS))

    def compute_scores(self, opening: Opening, states: Array) -> Array:
        """Return scores with shape (episodes, subproblems, action classes)."""
        states, axes = states + self._selector.offsets, self._axes[: opening.priority_count]
        scores: Array = self._get_table(opening.resource_price).take(states, axis=0)
        is_below_target = (self._selector.deficit[states[:, self._axes]] == 0).sum(axis=1) < opening.target_count
        scores[:, axes] += PRIORITY_SCORE * (is_below_target[:, None, None] & (scores[:, axes] > 0))
        return scores
