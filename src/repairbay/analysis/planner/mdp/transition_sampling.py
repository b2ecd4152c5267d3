"""Inverse transform sampling of one joint transition, vectorized over axes and episodes.

All subproblems' tables are concatenated. A row is an index of (axis, action class, state), and an entry is an index of
(axis, action class, state, outcome). Batches have shape (axes, episodes).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp


class Transition(NamedTuple):
    rows: Array
    entries: Array
    successors: Array  # state indices
    period_counts: Array  # the mean number of periods that it takes, by episode; 0 in an absorbing state


def concatenate_tables(tables: Iterable[Array]) -> Array:
    return np.concatenate(list(tables) or [np.zeros(0, int)], axis=None)


def _compute_offsets(sizes: list[int]) -> Array:
    return np.cumsum([0, *sizes])[:-1]


class TransitionSampler:
    """With an infinite horizon a policy is stationary, so this samples the jump chain, which skips self-loops.

    `next_states`, `change_indices` and `deficit_changes` are by entry, and `row_offsets` is by axis.
    """

    def __init__(self, mdp: FactoredMdp) -> None:
        subproblems = mdp.subproblems
        self._constraints, self._skips_loops = mdp.constraints, mdp.horizon is None
        self.task_offsets = _compute_offsets([len(subproblem.tasks) for subproblem in subproblems])[:, None]
        self.row_offsets = _compute_offsets([subproblem.action_mask.size for subproblem in subproblems])
        self._task_rows = concatenate_tables(
            offset + np.array(subproblem.action_class_of) * len(subproblem.states)
            for offset, subproblem in zip(self.row_offsets, subproblems, strict=True)
        )
        self._outcome_counts = [subproblem.next_states.shape[2] for subproblem in subproblems]
        is_free = ~mdp.tabulate_changes([*mdp.resource_names, *mdp.workshop.prices]).any(axis=1)
        tables = [self._tabulate_outcomes(subproblem, is_free) for subproblem in subproblems]
        self.next_states, self.change_indices, self.deficit_changes, self._thresholds, self._exits, last_outcomes = (
            concatenate_tables(table[column] for table in tables) for column in range(6)
        )
        row_sizes = np.repeat(
            np.array(self._outcome_counts, int), [subproblem.action_mask.size for subproblem in subproblems]
        )
        self._first_entries = row_sizes.cumsum() - row_sizes
        self._last_entries = self._first_entries + last_outcomes
        self._thresholds[self._last_entries] = 2  # above every sample
        self._strides = [1 << bit for bit in reversed(range(int(last_outcomes.max(initial=0)).bit_length()))]

    def _tabulate_outcomes(self, subproblem: SubproblemMdp, is_free: Array) -> tuple[Array, ...]:
        """Return next states, change indices, deficit changes and the CDF; and by row, P(exit) and the last outcome."""
        next_states, changes = subproblem.next_states, subproblem.change_indices
        probabilities, exits = subproblem.probabilities, np.zeros(0)
        if self._skips_loops:
            is_loop = (next_states == np.arange(len(subproblem.states))[:, None]) & is_free[changes]
            exits, ranking = (probabilities * ~is_loop).sum(axis=2), is_loop.argsort(axis=2, kind="stable")
            next_states, changes, probabilities = (
                np.take_along_axis(table, ranking, axis=2) for table in (next_states, changes, probabilities)
            )
        deficit_changes = subproblem.deficit[next_states] - subproblem.deficit[:, None]
        last_outcomes = ((probabilities > 0) * np.arange(probabilities.shape[2])).max(axis=2)
        return next_states, changes, deficit_changes, probabilities.cumsum(axis=2), exits, last_outcomes

    def sample(self, tasks: Array, states: Array, uniform_samples: Array) -> Transition:
        """Select each axis's outcome by a branchless binary search for its sample, which is in [0, 1)."""
        rows = self._task_rows.take(tasks + self.task_offsets)
        rows += states
        period_counts = np.ones(states.shape[1])
        if self._skips_loops:
            uniform_samples, period_counts = _condition_on_exit(self._exits.take(rows), uniform_samples)
        entries = self._first_entries.take(rows)
        for stride in self._strides:
            probes = np.minimum(entries + (stride - 1), self._last_entries.take(rows)) if stride > 1 else entries
            entries += stride * (uniform_samples >= self._thresholds.take(probes))
        for constraint in self._constraints:
            remaining = constraint.get_remaining(states)
            for axis, usage in constraint.usage.items():
                first, limit = self._first_entries[rows[axis]], remaining + usage[states[axis]]
                # An outcome that exceeds `limit` is replaced with the largest that does not.
                (over,) = (usage[self.next_states[entries[axis]]] > limit).nonzero()
                usages = usage[self.next_states[first[over, None] + np.arange(self._outcome_counts[axis])]]
                entries[axis, over] = first[over] + np.where(usages <= limit[over, None], usages, -1).argmax(axis=1)
                remaining = limit - usage[self.next_states[entries[axis]]]
        return Transition(rows, entries, self.next_states.take(entries), period_counts)


def _condition_on_exit(exits: Array, samples: Array) -> tuple[Array, Array]:
    """Return `samples` conditioned on some axis leaving its state, and the mean holding time in periods."""
    with np.errstate(divide="ignore"):  # by axis: the probability that it or a later axis exits
        tails = -np.expm1(np.log1p(-np.minimum(exits[::-1], 1)).cumsum(axis=0))[::-1]
    conditioned = samples * tails
    np.copyto(conditioned[1:], samples[1:], where=np.logical_or.accumulate(conditioned < exits)[:-1])
    return conditioned, np.divide(1, tails[0], out=np.zeros_like(tails[0]), where=tails[0] > 0)
