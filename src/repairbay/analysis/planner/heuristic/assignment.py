"""Selects a joint action with a high total score by lazy greedy set packing, vectorized over episodes.

Each step takes the subproblem with the highest priority, and gives it the feasible task with the largest gain for each
added worker. Dividing by the added workers keeps one large crew from starving the other subproblems. A step examines
only that subproblem's tasks, so the time is linear in the size of the party.

A greedy step never revokes a worker, so solo tasks can block a crew that is worth more. `set_packing` repairs that.
"""

from functools import partial

import numpy as np

from repairbay.analysis.planner.heuristic.set_packing import MAX_CLAIMS, reoptimize_packing
from repairbay.analysis.planner.heuristic.stacked_mdp import StackedMdp
from repairbay.analysis.planner.mdp.factored_mdp import Array

# A subproblem whose gain has fallen below this fraction of its priority is queued again. Higher values take more steps.
REQUEUE_RATIO = 0.3
REVERSED_PRIORITY = 0.5  # about the score of a small crew's upgrade, so that upgrades do not starve later subproblems


class GreedyMatcher:
    """`requirements` has shape (resources, subproblems, tasks).

    A private subproblem has one possible worker and no other requirement. Its best score is that worker's reservation
    price, which every other task of the worker pays. It gets the worker if none of them is selected.
    """

    def __init__(self, tables: StackedMdp, requirements: Array) -> None:
        self._tables, self._requirements = tables, requirements.astype(np.float32)
        subproblems, (axis_count, task_count) = tables.mdp.subproblems, tables.class_of.shape
        private_axes: dict[str, int] = {}
        for axis, subproblem in enumerate(subproblems):
            names = {name for task in subproblem.tasks for name in task.workers + task.locks}
            if (
                len(names) == 1
                and all(task.workers for task in subproblem.tasks[1:])
                and not requirements[:, axis].any()
            ):
                private_axes.setdefault(names.pop(), axis)
        self._private_axes = np.array(list(private_axes.values()), dtype=int)
        self._private_task_count = max((len(subproblems[axis].tasks) for axis in self._private_axes), default=1)
        # Workers and locks are numbered from 1, the private workers first, so that 0 can pad `slots`.
        numbers = {name: number for number, name in enumerate(private_axes, 1)}
        claims = [
            (slot, axis, index, numbers.setdefault(name, len(numbers) + 1))
            for axis, subproblem in enumerate(subproblems)
            for index, task in enumerate(subproblem.tasks)
            for slot, name in enumerate(task.workers + task.locks)
        ]
        slots, axes, tasks, claimed = np.array(claims, dtype=int).reshape(-1, 4).T
        self.can_reoptimize = len(numbers) <= MAX_CLAIMS
        self._bit_sets = np.zeros((len(numbers) // 63 + 1, axis_count, task_count), dtype=np.int64)
        np.bitwise_or.at(self._bit_sets, (claimed // 63, axes, tasks), 1 << claimed % 63)
        price_columns = np.zeros((slots.max(initial=0) + 1, axis_count, task_count), dtype=int)
        price_columns[slots, axes, tasks] = claimed * (claimed <= len(private_axes))
        self._price_columns = price_columns[price_columns.any(axis=(1, 2))]
        # The workers of the shared tasks as a bit set. If a task needs none, it is bit 0, which is never in use.
        self._worker_bits = np.zeros((len(self._bit_sets), 1), dtype=np.int64)
        for axis in set(range(axis_count)) - set(private_axes.values()):
            for task in subproblems[axis].tasks[1:]:
                word, bit = divmod(numbers[task.workers[0]] if task.workers else 0, 63)
                self._worker_bits[word] |= 1 << bit
        # By task: whether it takes resources in place of workers.
        self._is_outsourced = requirements.any(axis=0) & (tables.worker_counts == 0)

    def match(self, scores: Array, biases: Array, available: Array, is_multistart: bool) -> Array:
        """Return task indices with shape (episodes, subproblems). Only a task with a positive score is selected.

        A task's score is its action class's, from `scores` (episodes, subproblems, action classes), plus its entry in
        `biases` (subproblems, tasks). `available` has shape (resources, episodes). With `is_multistart`, an episode
        that can outsource gets the best of three packings. Two assign the workers first, in opposite orders, so that
        each resource then goes where it adds most.
        """
        private, count = self._private_axes, self._private_task_count
        private_scores = scores[:, private[:, None], self._tables.class_of[private, :count]] + biases[private, :count]
        prices = np.zeros((len(scores), len(private) + 1), dtype=np.float32)
        prices[:, 1:] = _maximize_last_axis(private_scores).clip(min=0)
        sizes = self._tables.worker_counts
        class_sizes = (-self._tables.maximize_by_class(-sizes)).clip(1, sizes.max() + 1)
        priorities = _maximize_last_axis((scores + self._tables.maximize_by_class(biases)) / class_sizes)
        priorities[:, private] = 0
        available = available.astype(np.float32)
        selected, used_bits, totals = self._pack_tasks(scores, available, prices, [(biases, priorities)])
        if is_multistart:
            outsourcing_biases = self._tables.maximize_by_class(np.where(self._is_outsourced, biases, -np.inf))
            (rows,) = ((scores > -outsourcing_biases).any(axis=(1, 2)) & available.any(axis=0)).nonzero()
            pack = partial(self._pack_tasks, scores[rows], available[:, rows], prices[rows])
            crew_biases, forward = np.where(self._is_outsourced, biases - 1e9, biases), priorities[rows]
            for order in forward, (forward > 0) * np.minimum(REVERSED_PRIORITY * forward.clip(1e-9) ** -0.1, forward):
                tasks, bits, new_totals = pack([(crew_biases, order), (biases, forward)])
                better = rows[is_better := new_totals > totals[rows]]
                selected[better], used_bits[:, better] = tasks[is_better], bits[:, is_better]
                totals[better] = new_totals[is_better]
        is_free = ~(used_bits[..., None] & self._bit_sets[:, None, private, 1 % count]).any(axis=0)
        selected[:, private] = private_scores.argmax(axis=2) * (is_free & (prices[:, 1:] > 0))
        return selected

    def reoptimize_tasks(self, selected: Array, scores: Array, biases: Array) -> Array:
        """Return `selected`, the result of `match`, with the workers reassigned. Resources stay with their tasks."""
        values = scores[:, np.arange(len(biases))[:, None], self._tables.class_of] + biases
        is_selected = selected[..., None] == np.arange(biases.shape[1])
        values[self._requirements.any(axis=0) & ~is_selected] = 0
        return reoptimize_packing(selected, values, self._bit_sets[0] >> 1)

    def _pack_tasks(
        self, scores: Array, available: Array, prices: Array, passes: list[tuple[Array, Array]]
    ) -> tuple[Array, Array, Array]:
        """Return the shared subproblems' tasks, the bit sets that they use (words, episodes), and their total scores.

        Each of `passes` holds biases and initial priorities, and improves on the selection of the previous one.
        """
        tables, (episode_count, axis_count, class_count) = self._tables, scores.shape
        sizes, available, biases, priorities = tables.worker_counts, available.copy(), passes[0][0], passes[0][1].copy()
        can_upgrade = sizes.max() > 1
        selected, selected_scores = np.zeros(priorities.shape, dtype=int), np.zeros_like(priorities)
        used_bits, episodes = np.zeros((len(self._bit_sets), episode_count), dtype=np.int64), np.arange(episode_count)
        # A worker whose reservation price is above every priority takes no shared task.
        is_reserved = prices[:, 1:] >= _maximize_last_axis(priorities)[:, None]
        open_bits = self._worker_bits & ~(self._bit_sets[:, self._private_axes, 1 % sizes.shape[1]] @ is_reserved.T)
        while True:
            if not can_upgrade:  # an episode with no free worker is complete
                episodes = episodes[(open_bits & ~used_bits).any(axis=0)[episodes]]
            axes = priorities.take(episodes, axis=0).argmax(axis=1)
            (queued,) = (priorities[episodes, axes] > 0).nonzero()
            if not len(queued):
                if not (passes := passes[1:]):
                    return selected, used_bits, selected_scores.sum(axis=1)
                biases, priorities, episodes = passes[0][0], passes[0][1].copy(), np.arange(episode_count)
                continue
            episodes, axes, rows = episodes[queued], axes[queued], np.arange(len(queued))
            cells = episodes * axis_count + axes
            current = selected.take(cells)
            other_bits = used_bits[:, episodes] ^ self._bit_sets[:, axes, current]
            levels = available[:, episodes] + self._requirements[:, axes, current]
            values = scores.take(tables.class_of.take(axes, axis=0) + (cells * class_count)[:, None])
            values += biases.take(axes, axis=0)
            for columns in self._price_columns:
                values -= prices.take(columns.take(axes, axis=0) + (episodes * prices.shape[1])[:, None])
            is_feasible = ~(self._bit_sets.take(axes, axis=1) & other_bits[..., None]).any(axis=0)
            for requirements, level in zip(self._requirements, levels, strict=True):
                is_feasible &= requirements.take(axes, axis=0) <= level[:, None]
            values *= is_feasible
            gains = _compute_gains(values, sizes, axes, current, selected_scores.take(cells)) if can_upgrade else values
            best = gains.argmax(axis=1)
            gain = gains[rows, best]
            is_taken = gain > REQUEUE_RATIO * priorities.take(cells)
            tasks = np.where(is_taken, best, current)
            selected.put(cells, tasks)
            used_bits[:, episodes] = other_bits | self._bit_sets[:, axes, tasks]
            available[:, episodes] = levels - self._requirements[:, axes, tasks]
            if can_upgrade:
                selected_scores.put(cells, task_scores := np.maximum(values[rows, tasks], 0))
                gains = _compute_gains(values, sizes, axes, tasks, task_scores)
                priorities.put(cells, gains[rows, gains.argmax(axis=1)])
            else:
                priorities.put(cells, gain * ~is_taken)


def _compute_gains(values: Array, sizes: Array, axes: Array, current: Array, current_values: Array) -> Array:
    """Return the gain for each unit of added size from replacing the `current` tasks, with the shape of `values`."""
    added_sizes = np.maximum(sizes.take(axes, axis=0) - sizes[axes, current][:, None], 1)
    gains: Array = (values - current_values[:, None]) / added_sizes
    return gains


def _maximize_last_axis(values: Array) -> Array:
    """Return `values.max(axis=-1)`, which is several times slower for a short axis."""
    maxima: Array = np.moveaxis(values, -1, 0).copy().max(axis=0)
    return maxima
