"""Decides when long actions start, and on which subproblems. A long action occupies its worker for several periods.

Starting in the last feasible period reveals the most outcomes before the decision. But a subproblem takes one action
per period, so when nearly every worker needs a long action, some must start early to keep a slow subproblem staffed.

Fixed prices cannot represent that some worker must stay available, so the starts in the last period can instead
maximize a model of the joint state's success probability: the probability that each subproblem that passes up its long
action still finishes, times a logistic regression on the workloads.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.heuristic.action_selection import FORCED_SCORE, MASKED_SCORE, ActionSelector
from repairbay.analysis.planner.mdp.factored_mdp import Array

MIN_GOAL_PROBABILITY = 1e-3  # keeps the log probabilities finite
# Ridge penalties on standardized features. The subproblems' own weights are shrunk toward their pooled ones.
OWN_PENALTY, POOLED_PENALTY = 30, 1
SCORING_ITERATIONS = 8


class StartSchedule(NamedTuple):
    """Long actions start as late as they can, or `lead` periods earlier on the subproblems `early_axes`."""

    early_axes: frozenset[int] = frozenset()
    lead: int = 0


class LongActions:
    """`last_period` is the last in which a long action can start, or -1 if there are none to schedule.

    An MDP with production is not scheduled, since delaying production delays its consumers.
    """

    def __init__(self, selector: ActionSelector) -> None:
        self.selector, self._horizon = selector, selector.mdp.horizon or 0
        self._is_long_class = selector.tabulate_classes(lambda task: task.is_long).astype(bool)
        self._is_long = np.take_along_axis(self._is_long_class, selector.class_of, axis=1) & (not selector.products)
        self._is_long &= selector.first_periods < selector.stop_periods
        self.last_period = int(selector.stop_periods.max(initial=0, where=self._is_long)) - 1
        (self._axes,) = (has_long_task := self._is_long.any(axis=1)).nonzero()
        self._pools = np.array([has_long_task, ~has_long_task], dtype=np.float32)  # by pool and subproblem

    @cached_property
    def _features(self) -> Array:
        """By stacked state, the outlook from `last_period` on without resources or long actions.

        The columns are the expected periods of work, the log probability of the goal, the clipped deficit,
        and whether a long action starts. An extra last row is that of a started subproblem, which has no workload.
        """
        selector, period_count = self.selector, self._horizon - self.last_period
        is_allowed = selector.tabulate_classes(lambda task: not (task.needs or task.is_long))[selector.axes]
        probability, workload = (selector.deficit == 0).astype(float), (selector.deficit > 0).astype(float)
        for _ in range(period_count):
            probability = (selector.compute_expectation(probability) * is_allowed).max(axis=1)
            workload += 1 - probability
        columns = (
            workload,
            np.log(probability.clip(MIN_GOAL_PROBABILITY)),
            np.minimum(selector.deficit, period_count),
            0 * workload,
        )
        return np.vstack([np.column_stack(columns), (0, 0, 0, 1)], dtype=np.float32)

    def rank_axes(self) -> list[int]:
        """Return the subproblems that have a long action to schedule, by descending workload without it."""
        return sorted(self._axes.tolist(), key=lambda axis: -self._features[self.selector.offsets[axis], 0])

    def tabulate_schedule(self, schedule: StartSchedule) -> tuple[Array, Array]:
        """Return two masks with shape (periods, subproblems, tasks).

        The first marks the long actions that `schedule` forbids. If it is staggered, the second marks the other
        subproblems' tasks whose workers are occupied if every long action starts.
        """
        selector, periods = self.selector, np.arange(self._horizon)[:, None, None]
        early_axes, lead = schedule
        targets = self.last_period - lead * np.isin(np.arange(len(self._is_long)), list(early_axes))[:, None]
        starts = np.clip(targets, selector.first_periods, selector.stop_periods - 1)
        is_unscheduled = self._is_long & (periods != starts)
        if not early_axes:
            return is_unscheduled, np.zeros_like(is_unscheduled)
        start_of = {
            worker: int(starts[axis, task])
            for axis, task in zip(*self._is_long.nonzero(), strict=True)
            for worker in selector.mdp.subproblems[axis].tasks[task].workers
        }
        elapsed = periods - selector.tabulate_tasks(
            lambda task: min((start_of.get(worker, self._horizon) for worker in task.workers), default=self._horizon)
        )
        is_occupied = (elapsed >= 0) & (elapsed < self._horizon - self.last_period) & (selector.worker_counts > 0)
        is_occupied[:, self._axes] = False
        return is_unscheduled, is_occupied

    def get_goal_probabilities(self, states: Array) -> Array:
        """Return, by episode and subproblem, the probability of finishing from `last_period` with no long action."""
        probabilities: Array = np.exp(self._features[states + self.selector.offsets, 1])
        return probabilities

    def find_startable(self, states: Array, biases: Array) -> Array:
        """Return, by episode and subproblem, whether a long action can start in the period of the task `biases`."""
        selector = self.selector
        is_available = self._is_long_class & (selector.maximize_by_class(biases) == 0)
        can_start: Array = (selector.action_mask & is_available[selector.axes]).any(axis=1)[states + selector.offsets]
        return can_start

    def find_preferred(self, scores: Array, biases: Array) -> Array:
        """Return, by episode and subproblem, whether a long action has the highest score, and that is positive."""
        scores = np.maximum(scores + self.selector.maximize_by_class(biases), 0)
        is_preferred: Array = self._is_long_class[np.arange(scores.shape[1]), scores.argmax(axis=2)]
        return is_preferred

    def force_starts(self, scores: Array, start_mask: Array) -> None:
        """Force the long actions in `start_mask` and mask the others, in `scores`."""
        np.copyto(scores, np.where(start_mask, FORCED_SCORE / 2, MASKED_SCORE)[..., None], where=self._is_long_class)

    def build_inputs(self, states: Array, resources: Array, start_mask: Array) -> Array:
        """Return the model's inputs by episode: each subproblem's features, each pool's sum, `resources` and 1."""
        features = self._features.take(np.where(start_mask, -1, states + self.selector.offsets), axis=0)
        features = np.hstack([features, self._pools @ features]).reshape(len(states), -1)
        return np.hstack([features, resources, np.ones((len(states), 1))])

    def fit_weights(self, inputs: Array, is_success: Array) -> Array:
        """Return the maximum a posteriori weights of `inputs`, by Fisher scoring."""
        own_count = len(self._is_long) * self._features.shape[1]
        penalties = np.where(np.arange(inputs.shape[1]) < own_count, OWN_PENALTY, POOLED_PENALTY) * inputs.var(axis=0)
        weights, ceilings = np.zeros(inputs.shape[1]), np.exp(inputs[:, own_count + 1]) * (1 - MIN_GOAL_PROBABILITY)
        penalties[:-1] += 0.1  # a constant feature gets no weight
        penalties[-1] = 1e-3
        for _ in range(SCORING_ITERATIONS):
            sigmoids = (1 + np.tanh(inputs @ weights / 2)) / 2
            probabilities = ceilings * sigmoids
            slopes = (1 - sigmoids) / (1 - probabilities)
            information = inputs.T * (slopes * probabilities * (1 - sigmoids)) @ inputs + np.diag(penalties)
            gradient = (slopes * (is_success - probabilities)) @ inputs - penalties * weights
            weights += np.linalg.solve(information, gradient)
        return weights

    def select_starts(self, weights: Array, states: Array, resources: Array, can_start: Array) -> Array:
        """Return a start mask by backward elimination: remove one start at a time, and keep the best on that path."""
        axes, episodes, width = self._axes, np.arange(len(states)), self._features.shape[1]
        by_axis = weights[: (states.shape[1] + 1) * width].reshape(-1, width)
        features = self._features[(states + self.selector.offsets)[:, axes]] - self._features[-1]
        logit_changes, log_risks = (features * (by_axis[axes] + by_axis[-1])).sum(axis=2), features[..., 1]
        logits, total_risks = self.build_inputs(states, resources, can_start) @ weights, np.zeros(len(states))
        start_mask, best_mask, best_values = can_start[:, axes], can_start.copy(), -np.logaddexp(0, -logits)
        while start_mask.any():
            values = total_risks[:, None] + log_risks - np.logaddexp(0, -logits[:, None] - logit_changes)
            values[~start_mask] = -np.inf
            removed = episodes, values.argmax(axis=1)
            start_mask[removed] = False
            logits, total_risks = logits + logit_changes[removed], total_risks + log_risks[removed]
            (improved,) = (values[removed] > best_values).nonzero()
            best_mask[improved[:, None], axes], best_values[improved] = start_mask[improved], values[removed][improved]
        return best_mask
