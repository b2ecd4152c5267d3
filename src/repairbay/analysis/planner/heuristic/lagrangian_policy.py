"""The index policy of a Lagrangian relaxation, for short horizons.

Each subproblem is solved alone by backward induction, with a price on workers and resources in place of their limits.
An action's score is its advantage over idling. Success probabilities multiply, so for that objective the values are
logarithms, and the scores of a joint action add.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.heuristic.action_selection import (
    DEFAULT_RATIONING,
    MASKED_SCORE,
    ActionSelector,
    IndexPolicy,
    Rationing,
)
from repairbay.analysis.planner.heuristic.index_policies import estimate_cost_to_go
from repairbay.analysis.planner.heuristic.long_actions import LongActions, StartSchedule
from repairbay.analysis.planner.heuristic.opening import Opening, OpeningScorer
from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array
from repairbay.core.progress import report_progress

MIN_PROBABILITY = 1e-100  # stands for 0, so that differences of logarithms stay finite
# The log probability lost per period of unfinished work at the horizon. A higher penalty is closer to the true
# objective; a lower one lets near misses guide the policy.
TERMINAL_PENALTY, MAX_TERMINAL_PERIODS = 4, 20
PRICED_FRACTION = 0.7  # of the horizon; after it, a resource is not worth keeping for later


class PolicyConfig(NamedTuple):
    """The parameters of a `LagrangianPolicy`. Prices are in log probability, or in points if those are maximized."""

    worker_price: float = 0.03  # for one worker in one period
    future_resource_price: float = 10  # for a mean use of a resource, in the relaxation
    resource_price: float = 0  # the same, subtracted from the scores
    rationing: Rationing = DEFAULT_RATIONING
    schedule: StartSchedule = StartSchedule()
    # The fraction of the subproblems with long actions, largest workload first, that pay no worker price. They plan to
    # start theirs, and so leave their workers to others until then.
    committed_fraction: float = 0
    product_price: float = 0  # for a mean use of a producible resource, in the relaxation and in the scores
    opening: Opening | None = None  # replaces the scores before long actions start


class Relaxation:
    """What all the Lagrangian policies of one MDP share."""

    def __init__(self, selector: ActionSelector, *, maximizes_restoration: bool) -> None:
        self.selector, self.long_actions, self._is_linear = selector, LongActions(selector), maximizes_restoration
        self.opening_scorer = OpeningScorer(self.long_actions)
        usages = (selector.compute_expected_cost({name: 1}) for name in selector.mdp.resource_names)
        # By stacked state and action class. A subproblem with no alternative pays no price, which would only stall it.
        self.uses = sum(
            (usage / usage[usage > 0].mean() for usage in usages if usage.any()), 0.0 * selector.action_mask
        )
        self.uses *= ~selector.needs_resources[selector.axes, None]
        usage = selector.compute_expected_cost(dict.fromkeys(selector.products, 1))
        self.product_uses = usage / usage[usage > 0].mean() if usage.any() else usage
        self.terminal_values = -selector.deficit
        if not maximizes_restoration:
            periods = np.minimum(estimate_cost_to_go(selector, {}, MAX_TERMINAL_PERIODS), MAX_TERMINAL_PERIODS)
            self.terminal_values = -TERMINAL_PENALTY * ((selector.deficit > 0) + periods)

    def compute_q_values(self, values: Array) -> Array:
        """Return the value of each action class, given the next period's `values` by stacked state."""
        if self._is_linear:
            return self.selector.compute_expectation(values)
        q_values: Array = np.log(np.maximum(self.selector.compute_expectation(np.exp(values)), MIN_PROBABILITY))
        return q_values


class LagrangianPolicy(IndexPolicy):
    """`prices` are subtracted from the scores, per unit consumed.

    `start_weights` are those of `LongActions.select_starts`. If they are None, the scores decide the starts too.
    """

    def __init__(
        self, relaxation: Relaxation, config: PolicyConfig, prices: dict[str, float], start_weights: Array | None = None
    ) -> None:
        super().__init__(selector := relaxation.selector, config.rationing)
        self.long_actions, self.config, self.start_weights = relaxation.long_actions, config, start_weights
        self._opening_scorer = relaxation.opening_scorer
        self._is_unscheduled, is_occupied = self.long_actions.tabulate_schedule(config.schedule)
        is_occupied &= not config.worker_price  # with no price, every unfinished subproblem starts its long action
        self._scores: dict[int, Array] = {}  # by period, stacked state and action class
        costs = selector.compute_expected_cost(prices)
        can_act = selector.action_mask | ~selector.is_busy[:, None]
        product_costs = config.product_price * relaxation.product_uses
        future_costs = np.where(can_act, config.future_resource_price * relaxation.uses + product_costs, np.inf)
        early_costs = config.resource_price * relaxation.uses + product_costs
        axes, worker_costs = self.long_actions.rank_axes(), config.worker_price * selector.worker_counts
        worker_costs[axes[: round(config.committed_fraction * len(axes))]] = 0
        values = relaxation.terminal_values
        for period in reversed(range(len(is_occupied))):
            report_progress("Planning", 1 - period / len(is_occupied))
            q_values = relaxation.compute_q_values(values)
            is_priced = period < PRICED_FRACTION * (len(is_occupied) - 1)
            advantages = q_values - q_values[:, IDLE, None] - costs - is_priced * early_costs
            self._scores[period] = selector.build_score_table(advantages)
            is_masked = (self.get_biases(period) < 0) | is_occupied[period]
            rewards = np.where(is_masked, -np.inf, -worker_costs)
            totals = q_values - future_costs + selector.maximize_by_class(rewards)[selector.axes]
            values = totals.max(axis=1, initial=q_values.min() - 1)
            values -= np.maximum.reduceat(values, selector.offsets)[selector.axes]

    def replace_starts(self, opening: Opening | None, start_weights: Array | None) -> LagrangianPolicy:
        """Return a copy with `opening` and `start_weights`, which shares the score tables."""
        policy = copy(self)
        policy.config, policy.start_weights = self.config._replace(opening=opening), start_weights
        return policy

    def replace_rationing(self, rationing: Rationing) -> LagrangianPolicy:
        """Return a copy with `rationing`, which shares the score tables."""
        policy = copy(self)
        policy.config, policy.rationing = self.config._replace(rationing=rationing), rationing
        return policy

    def get_biases(self, period: int) -> Array:
        biases: Array = self.selector.get_biases(period) + self._is_unscheduled[period] * np.float32(MASKED_SCORE)
        return biases

    def compute_scores(self, period: int, states: Array, resources: Array) -> Array:
        if self.config.opening and period < self.long_actions.last_period:
            return self._opening_scorer.compute_scores(self.config.opening, states)
        scores, actions = self._scores[period].take(states + self.selector.offsets, axis=0), self.long_actions
        if self.start_weights is not None and period == actions.last_period:
            can_start = actions.find_startable(states, self.get_biases(period))
            actions.force_starts(scores, actions.select_starts(self.start_weights, states, resources, can_start))
        return self.selector.score_production(scores)
