"""Ranks a period's joint actions by how often sampled episodes take them, so that a prefix can replace the full set."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.exact.joint_actions import (
    BudgetExceededError,
    JointActionSet,
    compute_dominance_matrix,
    enumerate_joint_actions,
)
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, find_unique_rows

MAX_ENUMERATED_CANDIDATES = 200_000  # limits time; past this, only the sampled joint actions are ranked
MAX_COMPARED_ACTIONS = 600  # the dominance test is quadratic, so it covers only this many of the most frequent
# Larger values of these two favour joint actions that no sampled policy took, at the expense of those that one did.
PRIOR_MASS = 0.1  # the weight spread over all joint actions, where the samples together weigh 1
ACTION_CLASS_PSEUDOCOUNT = 0.1  # added to each action class's frequency in that prior
# About the success probability that an episode loses if its joint action is pruned. More buys actions over states.
PRUNING_REGRET = 0.015


class JointActionRanking(NamedTuple):
    mdp: FactoredMdp
    tasks: Array  # with shape (joint actions, subproblems), best first
    losses: Array  # entry i is the estimated loss from keeping only the first i + 1

    def select_best(self, count: int) -> JointActionSet:
        tasks = self.tasks[:count]
        return JointActionSet(self.mdp, tasks[np.lexsort(self.mdp.get_action_classes(tasks).T[::-1])])


class JointActionRanker:
    def __init__(self, mdp: FactoredMdp) -> None:
        self._mdp, self._enumerate_cached = mdp, cache(self._enumerate_actions)
        self._weak_dominance = [
            compute_dominance_matrix(subproblem) | np.eye(len(subproblem.action_classes), dtype=bool)
            for subproblem in mdp.subproblems
        ]

    def _enumerate_actions(self, *available_tasks: tuple[int, ...]) -> Array:
        """Return the tasks of every joint action, or of only the idle one if there are too many."""
        with suppress(BudgetExceededError):
            return enumerate_joint_actions(self._mdp, available_tasks, MAX_ENUMERATED_CANDIDATES)[0]
        return np.zeros((1, len(available_tasks)), dtype=int)

    def _compute_prior(self, actions: Array, frequencies: Array) -> Array:
        """Return a weight for each row of `actions`, from the product of its action classes' marginal `frequencies`."""
        marginals = [np.bincount(column, frequencies)[column] + ACTION_CLASS_PSEUDOCOUNT for column in actions.T]
        likelihoods = np.prod(marginals, axis=0)
        prior: Array = PRIOR_MASS * likelihoods / likelihoods.sum()
        # Joint actions that differ on an axis with long actions are no substitutes, so each pattern's best ranks high.
        patterns = find_unique_rows(actions * [subproblem.is_busy.any() for subproblem in self._mdp.subproblems])[1]
        order = np.lexsort((-likelihoods, -frequencies, patterns))
        best_per_pattern = order[np.flatnonzero(np.diff(patterns[order], prepend=-1))]
        prior[best_per_pattern] += 1 / len(best_per_pattern)
        return prior

    def rank_actions(self, period: int, sampled_tasks: Array) -> JointActionRanking:
        """Rank the joint actions of `period`. `sampled_tasks` has shape (episodes, subproblems)."""
        mdp = self._mdp
        available_tasks = (tuple(subproblem.list_available_tasks(period)) for subproblem in mdp.subproblems)
        tasks = np.vstack([sampled_tasks, self._enumerate_cached(*available_tasks)])
        actions = mdp.get_action_classes(tasks)
        unique, inverse = find_unique_rows(actions)
        weights = np.bincount(inverse[: len(sampled_tasks)], minlength=len(unique)) / max(len(sampled_tasks), 1)
        weights += self._compute_prior(actions[unique], weights)
        # Each joint action passes its weight to the one, of those that weakly dominate it, that covers the most weight.
        frequent = np.argsort(-weights, kind="stable")[:MAX_COMPARED_ACTIONS]
        pairs = zip(self._weak_dominance, actions[unique[frequent]].T, strict=True)
        is_dominated_by = np.all([dominance[column][:, column] for dominance, column in pairs], axis=0)
        replacements = (is_dominated_by * (weights[frequent] @ is_dominated_by)).argmax(axis=1)
        weights[frequent] = np.bincount(replacements, weights[frequent], len(frequent))
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return JointActionRanking(mdp, tasks[unique[order]], PRUNING_REGRET * (weights.sum() - weights[order].cumsum()))
