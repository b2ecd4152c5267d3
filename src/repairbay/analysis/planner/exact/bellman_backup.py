"""The factored Bellman backup: from the values after a period, to the Q-value of each joint action before it.

A joint action's transition matrix is the Kronecker product of its action classes', so it is applied one axis at a time
and never built. Joint actions with a common prefix share that work, through the trie of `JointActionSet`. Intermediate
arrays are by trie node, layer and joint state, where a layer is a pair of a reward and a resource state.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.exact.joint_actions import JointActionSet, TrieLevel
from repairbay.analysis.planner.exact.state_space import StateSpace, Windows
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp

BATCH_SIZE = 30_000  # values: enough to amortize numpy's call overhead, and few enough to stay in the CPU cache
MAX_DENSE_ENTRIES = 4_000_000  # in one axis's matrices; trades memory for the speed of dense products
MAX_DENSE_STATES_PER_OUTCOME = 40  # past this sparsity, gathering the outcomes is faster than a dense product
MAX_UNTHREADED_MULTIPLICATIONS = 250_000  # a larger product starts BLAS threads, which are slow on a loaded computer

# From term indices by node, and values with shape (nodes, layers, other axes, states after), to the expected values
# with shape (nodes, layers, other axes, states before).
AxisOperator = Callable[[Array, Array], Array]
Batches = Iterator[tuple[slice, Array]]  # consecutive ranges of trie nodes, each with its values


class TransitionTerms:
    """A subproblem's transition matrices, each split into a sum of terms with one resource shift apiece.

    `shift_indices` is by term. `term_table` has shape (ranks, action classes), and is -1 past a class's last term.
    """

    def __init__(self, mdp: FactoredMdp, subproblem: SubproblemMdp) -> None:
        self._subproblem, self._outcome_shifts = subproblem, _tabulate_shifts(mdp, subproblem)
        action_count, state_count, self.outcome_count = subproblem.next_states.shape
        outcome_keys = np.arange(action_count)[:, None, None] * len(mdp.resource_shifts) + self._outcome_shifts
        term_keys = sorted(set(outcome_keys[subproblem.probabilities > 0].tolist()))
        self._action_of, self.shift_indices = np.divmod(term_keys, len(mdp.resource_shifts))
        ranks = np.arange(len(term_keys)) - self._action_of.searchsorted(self._action_of)
        self.term_table = np.full((max(ranks.tolist()) + 1, action_count), -1)
        self.term_table[ranks, self._action_of] = np.arange(len(term_keys))
        self.is_dense = (
            len(term_keys) * state_count**2 <= MAX_DENSE_ENTRIES
            and state_count <= MAX_DENSE_STATES_PER_OUTCOME * self.outcome_count
        )
        self._outcome_terms = np.array(term_keys).searchsorted(outcome_keys)  # by action class, state and outcome

    def count_terms(self, level: TrieLevel) -> int:
        """Return the total number of terms over the nodes of `level`."""
        return int(np.count_nonzero(self.term_table.take(level.action_classes, axis=1) >= 0))

    @cached_property
    def _matrices(self) -> Array:
        """The shape is (terms, 1, next states, states). The second dimension broadcasts over layers."""
        subproblem, size, count = self._subproblem, len(self._subproblem.states), len(self.shift_indices)
        flat_indices = (self._outcome_terms * size + subproblem.next_states) * size + np.arange(size)[:, None]
        entries = np.bincount(flat_indices.ravel(), subproblem.probabilities.ravel(), count * size**2)
        return entries[: count * size**2].reshape(count, 1, size, size)

    def build_operator(self, before: Array, after: Array) -> AxisOperator:
        """Return the expectation operator between two windows. A state outside `after` is a dead end, with value 0."""
        if not self.is_dense:
            return self._build_sparse_operator(before, after)
        matrices = self._matrices.take(after, axis=2).take(before, axis=3)
        return lambda terms, values: _multiply_unthreaded(values, matrices.take(terms, axis=0))

    def build_interpolating_operator(self, before: Array, weights: Array) -> AxisOperator:
        """Return a float32 operator on values known only at representative states.

        `weights` interpolates every state's value from theirs, and has shape (states, representatives).
        """
        entries, subproblem = np.ix_(self._action_of, before), self._subproblem
        is_in_term = self._outcome_shifts[entries] == self.shift_indices[:, None, None]
        probabilities = subproblem.probabilities[entries] * is_in_term
        matrices = np.einsum("tbo,tboa->tab", probabilities, weights[subproblem.next_states[entries]])[:, None]
        matrices = np.ascontiguousarray(matrices, np.float32)
        return lambda terms, values: _multiply_unthreaded(values, matrices.take(terms, axis=0))

    def _build_sparse_operator(self, before: Array, after: Array) -> AxisOperator:
        window_index = np.full(len(self._subproblem.states), -1)
        window_index[after] = np.arange(len(after))
        successors, shifts = window_index[self._subproblem.next_states[:, before]], self._outcome_shifts[:, before]
        probabilities = self._subproblem.probabilities[:, before] * (successors >= 0)

        def apply_terms(terms: Array, values: Array) -> Array:
            result = np.zeros((*values.shape[:3], len(before)))
            for term in set(terms.tolist()):
                action, nodes = self._action_of[term], (terms == term).nonzero()[0]
                weights, sources = probabilities[action] * (shifts[action] == self.shift_indices[term]), values[nodes]
                expectation = np.zeros((*sources.shape[:3], len(before)))
                for outcome in weights.any(axis=0).nonzero()[0]:
                    expectation += sources.take(successors[action, :, outcome], axis=3) * weights[:, outcome]
                result[nodes] = expectation
            return result

        return apply_terms


def _multiply_unthreaded(values: Array, matrices: Array) -> Array:
    """Return `values @ matrices`, in blocks of rows that are small enough to run on one thread."""
    row_count, (after_count, before_count) = values.shape[2], matrices.shape[2:]
    block_size = max(MAX_UNTHREADED_MULTIPLICATIONS // (after_count * before_count), 16)
    is_scalar = after_count == before_count == 1
    if row_count <= block_size or is_scalar:
        product: Array = values * matrices if is_scalar else values @ matrices
        return product
    product = np.empty((*values.shape[:3], before_count), values.dtype)
    for start in range(0, row_count, block_size):
        np.matmul(values[:, :, start : start + block_size], matrices, out=product[:, :, start : start + block_size])
    return product


def _tabulate_shifts(mdp: FactoredMdp, subproblem: SubproblemMdp) -> Array:
    """Return indices into `mdp.resource_shifts`, by action class, state and outcome.

    An action class that always consumes the same amount is charged that even where it is unavailable, so that it has
    one term and not two. The optimum is unchanged, because the joint action that idles there is as good.
    """
    shifts: Array = mdp.shift_index_of[subproblem.change_indices]
    for action, task in enumerate(subproblem.action_classes):
        if task.needs and not task.dominates_idle:
            is_possible = subproblem.action_mask[action, :, None] & (subproblem.probabilities[action] > 0)
            distinct = set(shifts[action][is_possible].tolist())
            if len(distinct) == 1 and max(mdp.resource_shifts[(shift := distinct.pop())].tolist(), default=0) <= 0:
                shifts[action] = shift
    return shifts


class _TermPass(NamedTuple):
    """The nodes of a trie level whose action classes have a term of one rank."""

    nodes: Array
    terms: Array  # by node
    source_rows: Array  # by node and layer: the row of the parent level's values, after the resource shift


class BellmanBackup:
    def __init__(self, space: StateSpace, terms: Sequence[TransitionTerms], joint_actions: JointActionSet) -> None:
        self._terms, self._parents = terms, [level.parents.tolist() for level in joint_actions.trie]
        self._constraints = space.mdp.constraints
        reward_count, resource_state_count = len(space.objective), len(space.resource_levels)
        self._layer_count = reward_count * resource_state_count
        next_layers = np.arange(reward_count)[:, None] * resource_state_count + space.next_resource_states[:, None]
        self._next_layers = next_layers.reshape(-1, self._layer_count)  # by shift and layer
        self._passes = [list(self._iter_passes(*pair)) for pair in zip(terms, joint_actions.trie, strict=True)]
        # A cache of one entry, because consecutive periods often share their windows.
        self._windows: tuple[Windows, Windows] = (), ()
        self._operators: list[AxisOperator] = []

    def _iter_passes(self, terms: TransitionTerms, level: TrieLevel) -> Iterator[_TermPass]:
        for node_terms in terms.term_table.take(level.action_classes, axis=1):
            (nodes,) = (node_terms >= 0).nonzero()
            if len(nodes):
                next_layers = self._next_layers[terms.shift_indices[node_terms[nodes]]]
                yield _TermPass(nodes, node_terms[nodes], level.parents[nodes, None] * self._layer_count + next_layers)

    def compute_q_values(self, before: Windows, after: Windows, values: Array) -> Batches:
        """Yield ranges of joint actions, with the expectation of `values` by joint action, layer and joint state.

        `values` is over the windows `after`, and the results are over `before`. Step rewards are not included.
        """
        if before is not self._windows[0] or after is not self._windows[1]:
            self._windows = before, after
            self._operators = list(map(TransitionTerms.build_operator, self._terms, before, after, strict=True))
        return self.apply_operators(self._operators, before, after, values)

    def apply_operators(
        self, operators: Sequence[AxisOperator], before: Windows, after: Windows, values: Array
    ) -> Batches:
        """Yield what `compute_q_values` does, using one of `operators` for each axis."""
        batches = iter([(slice(0, 1), values)])
        for axis, operator in enumerate(operators):
            for constraint in self._constraints:
                if axis in constraint.usage:
                    batches = self._remap_states(constraint.build_truncation_index(axis, before, after), batches)
            batches = self._apply_axis(axis, operator, len(before[axis]), len(after[axis]), batches)
        return batches

    @staticmethod
    def _remap_states(indices: Array, batches: Batches) -> Batches:
        """Give each joint state the value of the state that `indices` maps it to."""
        return ((nodes, values.reshape(-1, len(indices)).take(indices, axis=1)) for nodes, values in batches)

    def _apply_axis(
        self, axis: int, operator: AxisOperator, before_count: int, after_count: int, batches: Batches
    ) -> Batches:
        """Descend one trie level. `axis` is the first state dimension of the input, and the last of the output."""
        parents, passes, layer_count = self._parents[axis], self._passes[axis], self._layer_count
        for parent_range, values in batches:
            values = values.reshape((parent_range.stop - parent_range.start) * layer_count, after_count, -1)
            nodes_per_batch = max(BATCH_SIZE // (layer_count * values.shape[2] * max(before_count, after_count)), 1)
            first_child, child_stop = bisect_left(parents, parent_range.start), bisect_left(parents, parent_range.stop)
            for start in range(first_child, child_stop, nodes_per_batch):
                stop, total = min(start + nodes_per_batch, child_stop), None
                for nodes, terms, rows in passes:
                    if stop - start < len(parents):
                        low, high = nodes.searchsorted((start, stop)).tolist()
                        if low == high:
                            break
                        nodes, terms = nodes[low:high] - start, terms[low:high]
                        rows = rows[low:high] - parent_range.start * layer_count
                    if len(terms) == 1 and not self._terms[axis].shift_indices[terms[0]]:
                        sources = values[None, rows[0, 0] : rows[0, 0] + layer_count]  # a view, which saves a copy
                    else:
                        sources = values.take(rows, axis=0)
                    contribution = operator(terms, sources.swapaxes(2, 3))
                    if total is None:
                        total = contribution
                    elif len(contribution) == len(total):
                        total += contribution
                    else:
                        total[nodes] += contribution
                yield slice(start, stop), np.asarray(total)
