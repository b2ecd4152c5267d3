"""Index policies: score each action class on its own, then select a feasible joint action with a high total score.

The subproblems are coupled only through workers, locks and resources, so selection is a matching problem and joint
actions are never enumerated. Every function handles a batch of episodes: `states` has shape (episodes, subproblems),
`resources` has shape (episodes, resources), and `scores` has shape (episodes, subproblems, action classes).
"""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.heuristic.assignment import GreedyMatcher
from repairbay.analysis.planner.heuristic.stacked_mdp import StackedMdp
from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array, FactoredMdp, SubproblemMdp, find_unique_rows
from repairbay.core.workshop import Task

FORCED_SCORE = 1e7  # of continuing a long action; above every optional score
MASKED_SCORE = -1e9  # of an infeasible action
MIN_POSITIVE_SCORE = 1e-7  # enough to employ an idle worker, and too little to displace a real advantage
PRODUCTION_WEIGHT = 0.3  # a production action's share of the best other score; more produces earlier


class Rationing(NamedTuple):
    """How a policy produces and shares resources."""

    stock_limit: float = inf  # on the units to hold for each subproblem
    is_multistart: bool = False  # see `GreedyMatcher.match`
    by_priority: bool = False  # reserves a shared resource for the subproblems that draw on it first
    reoptimizes: bool = False  # see `GreedyMatcher.reoptimize_tasks`


DEFAULT_RATIONING = Rationing()


def _get_requirement(resource: str, task: Task) -> int:
    return dict(task.needs).get(resource, 0)


def _is_producer(resource: str, task: Task) -> bool:
    return task.produces == resource


class ActionSelector(StackedMdp):
    """Selects joint actions from scores, subject to the MDP's constraints."""

    def __init__(self, mdp: FactoredMdp) -> None:
        super().__init__(mdp)
        self._preconditions = [
            (axis, action, *precondition)
            for axis, subproblem in enumerate(mdp.subproblems)
            for action, task in enumerate(subproblem.action_classes)
            for precondition in mdp.iter_preconditions(task)
        ]
        self._dominates_idle = self.tabulate_classes(lambda task: task.dominates_idle).astype(bool)[self.axes]
        # Among actions with no advantage, prefer the one with the smallest expected deficit.
        self._tie_breakers = MIN_POSITIVE_SCORE * (
            2 - self.compute_expectation(self.deficit) / (1 + self.deficit.max())
        )
        # Unmet demand is rationed as a pseudo-resource, after the real ones.
        products = {task.produces for subproblem in mdp.subproblems for task in subproblem.action_classes}
        self.products = [name for name in mdp.resource_names if name in products]
        self._is_production = self.tabulate_classes(lambda task: task.produces in self.products).astype(bool)
        self._demands = list(map(self._estimate_demand, mdp.subproblems)) if self.products else []
        amounts = [self.tabulate_classes(partial(_get_requirement, name)) for name in mdp.resource_names]
        amounts += [self.tabulate_classes(partial(_is_producer, name)) for name in self.products]
        requirements = np.reshape(
            [np.take_along_axis(table, self.class_of, 1) for table in amounts], (-1, *self.class_of.shape)
        )
        # By subproblem: whether every task consumes a limited resource.
        self.needs_resources = (requirements.any(axis=0) | (self.class_of == IDLE)).all(axis=1)
        self._matcher = GreedyMatcher(self, requirements)
        self.can_reoptimize = self._matcher.can_reoptimize and self.worker_counts.max() > 1

    def _estimate_demand(self, subproblem: SubproblemMdp) -> tuple[Array, Array]:
        """Return the uses of products that `subproblem` needs, by state, and the units of each product in one use.

        The uses for each point restored are extrapolated from the initial state.
        """
        deficit, probabilities = subproblem.deficit, subproblem.probabilities[:, 0]
        usage = np.maximum(-self.mdp.tabulate_changes(self.products), 0)[subproblem.change_indices[:, 0]]
        restored = np.maximum(deficit[0] - deficit[subproblem.next_states[:, 0]], 0) * probabilities
        expected_uses = (usage.any(axis=2) * probabilities).sum()
        use_counts = np.ceil(deficit * expected_uses / restored.sum()) if restored.any() else np.zeros(len(deficit))
        return use_counts, usage.max(axis=(0, 1))

    def build_score_table(self, advantages: Array) -> Array:
        """Convert `advantages` over idling to scores, both with shape (stacked states, action classes).

        Infeasible actions are masked, long ones are forced to continue, and those that dominate idling are positive.
        """
        scores = np.where(self._dominates_idle, np.maximum(advantages, self._tie_breakers), advantages)
        scores = np.where(self.is_busy[:, None], FORCED_SCORE, scores.clip(-FORCED_SCORE / 10, FORCED_SCORE / 10))
        return np.where(self.action_mask, scores, MASKED_SCORE).astype(np.float32)

    def get_biases(self, period: int) -> Array:
        """Return 0 for each task that is available in `period`, and else `MASKED_SCORE`, by subproblem and task."""
        return ((period < self.first_periods) | (period >= self.stop_periods)) * np.float32(MASKED_SCORE)

    def score_production(self, scores: Array) -> Array:
        """Set each optional production action in `scores` to a fraction of the best other score, and return `scores`.

        Production has no advantage in its own subproblem, since the other subproblems consume its output.
        """
        if self.products:
            other_scores, own_scores = scores[:, ~self._is_production], scores[:, self._is_production]
            best = (other_scores * (other_scores < FORCED_SCORE)).max(axis=1, keepdims=True, initial=MIN_POSITIVE_SCORE)
            scores[:, self._is_production] = np.where(
                abs(own_scores) < FORCED_SCORE, PRODUCTION_WEIGHT * best, own_scores
            )
        return scores

    def select_tasks(
        self, period: int, scores: Array, biases: Array, states: Array, resources: Array, rationing: Rationing
    ) -> Array:
        """Return task indices with shape (episodes, subproblems). Infeasible actions are masked in `scores`."""
        mdp = self.mdp
        for axis, action, other_axis, is_allowed in self._preconditions:
            scores[~is_allowed[states[:, other_axis]], axis, action] = MASKED_SCORE
        for constraint in mdp.constraints:
            for axis, mask in constraint.check_availability(states.T, by_priority=rationing.by_priority).items():
                scores[:, axis, : len(mask)][~mask.T] = MASKED_SCORE
        available = np.maximum(resources - mdp.count_pending_resources(period), 0)
        if self.products:
            uses = np.column_stack(
                [counts[column] for (counts, _), column in zip(self._demands, states.T, strict=True)]
            )
            uses = np.minimum(uses, rationing.stock_limit)
            demand = np.round(uses @ np.array([units for _, units in self._demands]))
            levels = resources[:, list(map(mdp.resource_names.index, self.products))]
            # What is produced in the last period cannot be used.
            available = np.hstack([available, np.maximum(demand - levels, 0) * (period + 1 != mdp.horizon)])
        tasks = self._matcher.match(scores, biases, available.T, rationing.is_multistart)
        if rationing.reoptimizes and self.can_reoptimize:
            tasks = self._matcher.reoptimize_tasks(tasks, scores, biases)
        for constraint in mdp.constraints:
            action_classes = np.take_along_axis(self.class_of, tasks.T, axis=1)
            for axis, is_feasible in constraint.check_feasibility(action_classes, states.T).items():
                tasks[~is_feasible, axis] = IDLE
        return tasks


class IndexPolicy:
    """A policy that computes a score, or priority index, for each action class and passes the scores to `selector`."""

    def __init__(self, selector: ActionSelector, rationing: Rationing = DEFAULT_RATIONING) -> None:
        self.mdp, self.selector, self.rationing = selector.mdp, selector, rationing

    def compute_scores(self, period: int, states: Array, resources: Array) -> Array:
        """Return a new float32 array of shape (episodes, subproblems, action classes)."""
        raise NotImplementedError

    def get_biases(self, period: int) -> Array:
        """Return what each task adds to its action class's score, with shape (subproblems, tasks)."""
        return self.selector.get_biases(period)

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        unique_rows, inverse = find_unique_rows(np.hstack([states, resources]))
        states, resources = states[unique_rows], resources[unique_rows]
        scores, biases = self.compute_scores(period, states, resources), self.get_biases(period)
        tasks = self.selector.select_tasks(period, scores, biases, states, resources, self.rationing)[inverse]
        # With no horizon the policy is stationary, so an all-idle joint action would repeat forever.
        return tasks, np.asarray(tasks.any(axis=1)) if self.mdp.horizon is None else np.ones(len(tasks), dtype=bool)


class BaselinePolicy(IndexPolicy):
    """Play without a plan: the tasks that the game marks `obvious`, by rank and then by largest deficit."""

    def __init__(self, mdp: FactoredMdp) -> None:
        super().__init__(selector := mdp.get_derived(ActionSelector))
        # These are in [0, 1), so they only break ties between ranks, and an unranked task stays negative.
        self._scores = selector.build_score_table((selector.deficit / (1 + selector.deficit))[:, None])
        self._ranks = selector.tabulate_tasks(lambda task: task.obvious or -2).astype(np.float32)

    def get_biases(self, period: int) -> Array:
        biases: Array = self.selector.get_biases(period) + self._ranks
        return biases

    def compute_scores(self, period: int, states: Array, resources: Array) -> Array:
        scores: Array = self._scores.take(states + self.selector.offsets, axis=0)
        return scores
