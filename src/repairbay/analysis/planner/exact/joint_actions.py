"""Enumeration of one period's feasible joint actions, with pruning by first-order stochastic dominance.

A joint action is one action class for each axis, with one feasible assignment of workers. The set is stored as a trie
with a level for each axis, so that a Bellman backup computes a common prefix once.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import inf, prod
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import (
    IDLE,
    Array,
    FactoredMdp,
    SubproblemMdp,
    find_unique_rows,
    tabulate_amounts,
)
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.core.workshop import UNBOUNDED

DEDUPLICATION_THRESHOLD = 300  # up to this many partial joint actions, duplicates cost less to carry than to remove
MAX_LEVEL_CANDIDATES = 4_000_000  # extensions examined on one axis; limits memory
# From this many candidates on, the enumeration is abandoned if its extrapolated growth exceeds the limits. The log of
# the growth factor is assumed to shrink by `GROWTH_DECAY` for each axis; a higher decay rejects more feasible sets.
EXTRAPOLATION_THRESHOLD, GROWTH_DECAY = 30_000, 0.7
MAX_DOMINANCE_COMPARISONS = 2_000_000  # past this, the test costs more than the backups that it could save
DOMINANCE_TOLERANCE = 1e-15  # rounding error in a cumulative probability
BIG_INTEGER_COST = 10  # the time of an operation on Python integers, relative to int64


class BudgetExceededError(Exception):
    """An exact solution would exceed its budget of time or memory."""


class TrieLevel(NamedTuple):
    """The nodes for one axis. Those of the last level are the joint actions."""

    parents: Array  # by node: an index into the previous level, in ascending order
    action_classes: Array  # by node


class JointActionSet:
    """`tasks` and `action_classes` have shape (joint actions, subproblems), sorted by action classes."""

    def __init__(self, mdp: FactoredMdp, tasks: Array) -> None:
        self._mdp, self.tasks, self.action_classes = mdp, tasks, mdp.get_action_classes(tasks)
        self.constrained_axis_count = sum(len(constraint.usage) for constraint in mdp.constraints)
        self.resource_needs = np.zeros((len(tasks), len(mdp.resource_names)))
        # The lowest wins a tie. An axis adds 0 for an action that dominates idling, 1 for idling, and 2 for any other.
        self.tie_penalties = np.zeros(len(tasks))
        for subproblem, column in zip(mdp.subproblems, self.action_classes.T, strict=True):
            self.resource_needs += _tabulate_needs(mdp, subproblem)[column]
            penalties = [1, *(0 if task.dominates_idle else 2 for task in subproblem.action_classes[1:])]
            self.tie_penalties += np.array(penalties)[column]

    def __len__(self) -> int:
        return len(self.action_classes)

    @cached_property
    def state_masks(self) -> dict[int, Array]:
        """For each axis whose state can forbid a joint action: whether it is allowed, by joint action and state."""
        masks: dict[int, Array] = {}
        for axis, (subproblem, column) in enumerate(zip(self._mdp.subproblems, self.action_classes.T, strict=True)):
            if subproblem.track.is_busy:
                masks[axis] = (subproblem.action_mask | ~subproblem.is_busy)[column] & masks.get(axis, True)
            for action, task in enumerate(subproblem.action_classes):
                for other_axis, is_met in self._mdp.iter_preconditions(task):
                    masks[other_axis] = (is_met | (column != action)[:, None]) & masks.get(other_axis, True)
        return {axis: mask for axis, mask in masks.items() if not mask.all()}

    @cached_property
    def cycle_table(self) -> tuple[list[Array], Array] | None:
        """Each axis's equivalence classes of states, and a mask of precedence cycles by joint action and classes."""
        graph = self._mdp.get_derived(PrecedenceGraph)
        if not graph.edges:
            return None
        representatives, state_classes = [], []
        for axis, subproblem in enumerate(self._mdp.subproblems):
            tables = [table for _, _, later_axis, table in graph.edges if later_axis == axis]
            first_states, inverse = find_unique_rows(np.vstack([0 * subproblem.deficit, *tables]).T)
            representatives.append(first_states)
            state_classes.append(inverse)
        actions = self.action_classes.T.reshape(len(state_classes), -1, *[1] * len(state_classes))
        is_cyclic = (graph.compute_depths(actions, np.ix_(*representatives)) == UNBOUNDED).any(axis=0)
        return (state_classes, is_cyclic) if is_cyclic.any() else None

    @cached_property
    def trie(self) -> list[TrieLevel]:
        starts_node = np.ones(self.action_classes.shape, dtype=bool)
        np.logical_or.accumulate(self.action_classes[1:] != self.action_classes[:-1], axis=1, out=starts_node[1:])
        levels, node_of = [], np.zeros(len(self), dtype=int)
        for column, is_first in zip(self.action_classes.T, starts_node.T, strict=True):
            levels.append(TrieLevel(node_of[is_first], column[is_first]))
            node_of = is_first.cumsum() - 1
        return levels


def enumerate_joint_actions(
    mdp: FactoredMdp, available_tasks: Sequence[Sequence[int]], max_candidates: int, max_actions: float = inf
) -> tuple[Array, int]:
    """Return the `tasks` of the feasible, undominated joint actions, and the number of candidates examined.

    `available_tasks` is by axis. Raise `BudgetExceededError` past `max_candidates`, or on proof that
    there are more than `max_actions` joint actions.
    """
    tasks, codes, candidate_count = _enumerate_feasible(mdp, available_tasks, max_candidates, max_actions)
    stride = prod(len(subproblem.action_classes) for subproblem in mdp.subproblems)
    for axis, subproblem in enumerate(mdp.subproblems):
        stride //= len(subproblem.action_classes)
        actions = np.array(subproblem.action_class_of)[tasks[:, axis]]
        is_kept = _find_undominated(codes, stride, actions, compute_dominance_matrix(subproblem))
        tasks, codes = tasks[is_kept], codes[is_kept]
    return tasks, candidate_count


def _tabulate_needs(mdp: FactoredMdp, subproblem: SubproblemMdp) -> Array:
    return tabulate_amounts([task.needs for task in subproblem.action_classes], mdp.resource_names)


def _enumerate_feasible(
    mdp: FactoredMdp, available_tasks: Sequence[Sequence[int]], max_candidates: int, max_actions: float
) -> tuple[Array, Array, int]:
    """Return the tasks, ascending codes and candidate count of the joint actions that fit the workers and capacities.

    A code is a mixed-radix integer with one digit for each axis's action class. Until the last axis, it also has a low
    bit for each worker or lock in use. Of the assignments with the same code, the first is kept.
    """
    bits: dict[str, int] = {}
    lock_masks = [
        [
            sum({bits.setdefault(name, 1 << len(bits)) for name in task.workers + task.locks})
            for task in map(subproblem.tasks.__getitem__, task_indices)
        ]
        for subproblem, task_indices in zip(mdp.subproblems, available_tasks, strict=True)
    ]
    stride = prod(len(subproblem.action_classes) for subproblem in mdp.subproblems) << len(bits)
    dtype = np.int64 if stride < 1 << 63 else object
    codes, tasks = np.zeros(1, dtype), np.zeros((1, len(mdp.subproblems)), dtype=np.int32)
    unreserved, candidate_count, prefix_count = mdp.capacities[None], 0, 1
    for axis, (subproblem, task_indices) in enumerate(zip(mdp.subproblems, available_tasks, strict=True)):
        candidate_count += len(codes) * len(task_indices) * (1 if dtype is np.int64 else BIG_INTEGER_COST)
        predicted_counts = [len(codes) * len(task_indices)]
        if axis and candidate_count > EXTRAPOLATION_THRESHOLD:
            predicted_counts = _extrapolate_counts(
                len(codes), prefix_count, list(map(len, available_tasks[axis - 1 :]))
            )
        if candidate_count + sum(predicted_counts[1:]) > max_candidates or max(predicted_counts) > MAX_LEVEL_CANDIDATES:
            raise BudgetExceededError
        prefix_count = len(codes)
        stride //= len(subproblem.action_classes)
        actions = [subproblem.action_class_of[task] for task in task_indices]
        masks, needs = np.array(lock_masks[axis], dtype), _tabulate_needs(mdp, subproblem).take(actions, axis=0)
        is_feasible = (codes[:, None] & masks) == 0
        for resource in range(len(mdp.resource_names)):
            is_feasible &= unreserved[:, resource, None] >= needs[:, resource]
        prefixes, extensions = is_feasible.nonzero()
        codes = codes[prefixes] + (np.array(actions, dtype) * stride + masks)[extensions]
        if (is_last := axis == len(mdp.subproblems) - 1) or len(codes) > DEDUPLICATION_THRESHOLD:
            codes = codes >> len(bits) if is_last else codes
            unique = np.unique(codes, return_index=True)[1]
            unique = unique if is_last else np.sort(unique)
            codes, prefixes, extensions = codes[unique], prefixes[unique], extensions[unique]
        tasks = tasks.take(prefixes, axis=0)
        tasks[:, axis] = np.array(task_indices)[extensions]
        if len(codes) > max_actions and _count_incomparable(mdp, tasks) > max_actions:
            raise BudgetExceededError
        unreserved = unreserved.take(prefixes, axis=0) - needs.take(extensions, axis=0)
    return tasks, codes, candidate_count


def _count_incomparable(mdp: FactoredMdp, tasks: Array) -> int:
    """Count the rows of `tasks` that differ in action classes that never dominate, so that pruning keeps them all."""
    is_kept = [
        np.array([not task.dominates_idle for task in item.tasks])[column]
        for item, column in zip(mdp.subproblems, tasks.T, strict=True)
    ]
    return len(find_unique_rows(mdp.get_action_classes(tasks) * np.transpose(is_kept))[0])


def _extrapolate_counts(count: int, previous_count: int, task_counts: list[int]) -> list[int]:
    """Return a low estimate of the candidates on each remaining axis. `task_counts` starts at the previous axis.

    That axis took the number of partial joint actions from `previous_count` to `count`.
    """
    growth, candidate_counts = max(count / previous_count, 1), []
    for previous_task_count, task_count in pairwise(task_counts):
        candidate_counts.append(count * task_count)
        growth **= GROWTH_DECAY * min(task_count / previous_task_count, 1)
        count = int(count * growth)
    return candidate_counts


def _find_undominated(codes: Array, stride: int, actions: Array, dominance: Array) -> Array:
    """Return a mask of the `codes` that give no other code when one axis's action is replaced by a dominating one.

    `actions` is that axis's digit of each code, and `stride` is the digit's weight.
    """
    rows, dominating = dominance.take(actions, axis=0).nonzero()
    improved_codes = codes[rows] + (dominating - actions[rows]).astype(codes.dtype) * stride
    is_undominated = np.ones(len(codes), dtype=bool)
    is_undominated[rows[codes.take(codes.searchsorted(improved_codes), mode="clip") == improved_codes]] = False
    return is_undominated


def compute_dominance_matrix(subproblem: SubproblemMdp) -> Array:
    """Return a matrix whose entry [a, b] says that action class b can replace a without loss, in every state.

    Only an unconditional action that dominates idling can replace another. On a monotone track, it also replaces any
    such action whose next deficit it strictly dominates in the first-order stochastic sense.
    """
    classes = subproblem.action_classes
    safe = np.array(
        [index for index, task in enumerate(classes) if task.dominates_idle and not task.preconditions], int
    )
    dominance = np.zeros((len(classes),) * 2, dtype=bool)
    dominance[IDLE, safe] = True
    thresholds = sorted(set(subproblem.deficit.tolist())) if subproblem.track.is_monotone and len(safe) > 1 else []
    if 0 < len(thresholds) * subproblem.next_states[0].size * len(safe) ** 2 < MAX_DOMINANCE_COMPARISONS:
        is_within = subproblem.deficit[subproblem.next_states[safe]][..., None] <= np.array(thresholds)
        cdfs = (subproblem.probabilities[safe][..., None] * is_within).sum(axis=2).reshape(len(safe), -1)
        weakly_dominates = (cdfs[:, None] >= cdfs - DOMINANCE_TOLERANCE).all(axis=2)
        dominance[safe[:, None], safe] = weakly_dominates.T & ~weakly_dominates
    return dominance
