"""Improves a weighted set packing by dynamic programming over subsets of claims, which are workers and locks.

The result is optimal with up to `WINDOW_SIZE` claims. With more, it is a large neighbourhood search: overlapping
windows of claims are reassigned in turn.
"""

from functools import cache

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array

WINDOW_SIZE = 10  # in claims; each one more doubles the time and memory
MAX_CLAIMS = 25  # limits the number of windows
BATCH_SIZE = 256  # in episodes; limits memory


def reoptimize_packing(selected: Array, values: Array, bit_sets: Array) -> Array:
    """Return task indices with shape (episodes, subproblems) and a total value at least that of `selected`.

    `values` has shape (episodes, subproblems, tasks), and only a task with a positive value is selected. `bit_sets`
    holds the claims of each task, with shape (subproblems, tasks).
    """
    claim_count = int(bit_sets.max()).bit_length()
    size, selected = min(claim_count, WINDOW_SIZE), selected.copy()
    for shift in [*range(0, claim_count - size, WINDOW_SIZE // 2), claim_count - size]:
        window = ((1 << size) - 1) << shift
        for start in range(0, len(selected), BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            # Outside the window, a subproblem may use only the claims that it holds.
            available_bits = bit_sets[np.arange(len(bit_sets)), selected[batch]] | window
            is_allowed = (values[batch] > 0) & (bit_sets & ~available_bits[..., None] == 0)
            allowed_values = np.where(is_allowed, values[batch], -np.inf)
            allowed_values[..., IDLE] = 0
            selected[batch] = _solve_packing(allowed_values, (bit_sets & window) >> shift, size)
    return selected


@cache
def _build_subset_indices(bit_set: int, claim_count: int) -> tuple[tuple[int | slice, ...], ...]:
    """Return the indices of the supersets of `bit_set`, and of those without it, in a table with an axis per claim."""
    bits = [bit_set >> claim & 1 for claim in reversed(range(claim_count))]
    return tuple(tuple(value if bit else slice(None) for bit in bits) for value in (1, 0))


def _solve_packing(values: Array, bit_sets: Array, claim_count: int) -> Array:
    """Return the optimal task indices. The value of an unavailable task is -inf."""
    episodes = np.arange(len(values))
    # Table i holds the best total of the first i subproblems, by subset of claims and episode.
    tables = [np.zeros((2,) * claim_count + (len(values),), dtype=np.float32)]
    for task_values, task_bits in zip(values.transpose(1, 2, 0).copy()[:-1], bit_sets[:-1].tolist(), strict=True):
        table = tables[-1].copy()
        for task in np.flatnonzero(task_values.max(axis=1) > 0).tolist():
            supersets, remainders = _build_subset_indices(task_bits[task], claim_count)
            np.maximum(table[supersets], tables[-1][remainders] + task_values[task], out=table[supersets])
        tables.append(table)
    selected, free_bits = np.zeros(values.shape[:2], dtype=int), np.full((len(values), 1), (1 << claim_count) - 1)
    for axis, table in reversed(list(enumerate(tables))):
        # The sum is in float64, so that a tie-breaking value is not rounded away.
        totals = table.reshape(-1, len(values))[free_bits & ~bit_sets[axis], episodes[:, None]].astype(float)
        totals = np.where(bit_sets[axis] & ~free_bits, -np.inf, totals + values[:, axis])
        selected[:, axis] = totals.argmax(axis=1)
        free_bits ^= bit_sets[axis, selected[:, axis], None]
    return selected
