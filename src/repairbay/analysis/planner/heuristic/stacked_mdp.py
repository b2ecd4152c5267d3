"""The subproblems' tables stacked into single arrays, so that one numpy call covers every subproblem."""

from collections.abc import Callable, Iterable

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.core.workshop import Task


def stack_padded(rows: Iterable[Iterable[float]]) -> Array:
    """Return `rows` as a matrix, padded on the right with zeros."""
    lists = list(map(list, rows))
    width = max(map(len, lists))
    return np.array([row + [0] * (width - len(row)) for row in lists])


class StackedMdp:
    """A stacked state is a subproblem's state index plus its entry in `offsets`. `axes` maps it to its subproblem.

    Arrays by action class or by task are padded with unavailable ones. `action_mask` has shape (stacked states, action
    classes). `class_of`, `worker_counts`, `first_periods` and `stop_periods` have shape (subproblems, tasks).
    """

    def __init__(self, mdp: FactoredMdp) -> None:
        self.mdp, subproblems = mdp, mdp.subproblems
        sizes = [len(subproblem.states) for subproblem in subproblems]
        self.offsets, self.axes = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
        self.deficit = np.concatenate([subproblem.deficit for subproblem in subproblems])
        self.is_busy = np.concatenate([subproblem.is_busy for subproblem in subproblems])
        self.min_steps_to_goal = np.concatenate([subproblem.min_steps_to_goal for subproblem in subproblems])
        self.class_of = stack_padded(subproblem.action_class_of for subproblem in subproblems)
        self.worker_counts = self.tabulate_tasks(lambda task: len(task.workers)).astype(np.float32)
        self.first_periods = self.tabulate_tasks(lambda task: task.rounds.start)
        self.stop_periods = self.tabulate_tasks(lambda task: task.rounds.stop)
        self.action_mask = np.zeros((sum(sizes), self.class_of.max() + 1), dtype=bool)
        outcomes = []
        for offset, subproblem in zip(self.offsets.tolist(), subproblems, strict=True):
            class_count, state_count = subproblem.action_mask.shape
            self.action_mask[offset : offset + state_count, :class_count] = subproblem.action_mask.T
            actions, states, _ = index = subproblem.probabilities.nonzero()
            entries = (states + offset) * self.action_mask.shape[1] + actions
            tables = subproblem.next_states + offset, subproblem.probabilities, subproblem.change_indices
            outcomes.append((entries, *(table[index] for table in tables)))
        # The possible outcomes, as a sparse matrix in coordinate format.
        columns = map(np.concatenate, zip(*outcomes, strict=True))
        self._entries, self._next_states, self._probabilities, self._change_indices = columns
        self.outcome_count = len(self._entries)

    def tabulate_tasks(self, get_value: Callable[[Task], float]) -> Array:
        """Return `get_value` of each task, with shape (subproblems, tasks)."""
        return stack_padded(map(get_value, subproblem.tasks) for subproblem in self.mdp.subproblems)

    def tabulate_classes(self, get_value: Callable[[Task], float]) -> Array:
        """Return `get_value` of each action class, with shape (subproblems, action classes)."""
        return stack_padded(map(get_value, subproblem.action_classes) for subproblem in self.mdp.subproblems)

    def maximize_by_class(self, values: Array) -> Array:
        """Reduce `values` from shape (subproblems, tasks) to (subproblems, action classes)."""
        maxima = np.full((len(values), self.action_mask.shape[1]), -np.inf, values.dtype)
        indices = self.class_of + maxima.shape[1] * np.arange(len(values))[:, None]
        np.maximum.at(maxima.ravel(), indices.ravel(), values.ravel())
        return maxima

    def compute_expectation(self, values: Array, change_factors: Array | None = None) -> Array:
        """Return the mean of `values`, given by stacked state, after one step. The shape is that of `action_mask`.

        `change_factors` weights each outcome by its change index.
        """
        values = values.take(self._next_states)
        return self._average_outcomes(
            values if change_factors is None else values * change_factors[self._change_indices]
        )

    def compute_expected_cost(self, prices: dict[str, float]) -> Array:
        """Return the mean cost at `prices` of what one step consumes. The shape is that of `action_mask`."""
        costs = np.maximum(-self.mdp.tabulate_changes(list(prices)), 0) @ np.array(list(prices.values()))
        return self._average_outcomes(costs.take(self._change_indices))

    def _average_outcomes(self, values: Array) -> Array:
        totals = np.bincount(self._entries, values * self._probabilities, self.action_mask.size)
        return totals.reshape(self.action_mask.shape)
