"""The maximization step of a Bellman backup: a streaming lexicographic argmax over joint actions and stopping."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain

import numpy as np

from repairbay.analysis.planner.exact.bellman_backup import Batches
from repairbay.analysis.planner.exact.joint_actions import JointActionSet
from repairbay.analysis.planner.exact.state_space import StateSpace, Windows
from repairbay.analysis.planner.mdp.factored_mdp import Array

STOP = -1  # the joint action index that ends an episode
# Values this close are tied. A smaller tolerance lets rounding error decide, and a larger one gives up real value.
PRIMARY_TIE_TOLERANCE = 1e-12  # relative
SECONDARY_TIE_TOLERANCE = 1e-10  # relative and absolute
FLOAT32_TIE_DISCOUNT = 2e-6  # relative, for each unit of tie penalty; slightly above float32's rounding error


class LexicographicArgmax:
    """For the periods with `joint_actions`, in which `pending_resources` cannot be used yet."""

    def __init__(self, space: StateSpace, joint_actions: JointActionSet, pending_resources: Sequence[int]) -> None:
        self._space, self._joint_actions = space, joint_actions
        usable_levels = np.maximum(space.resource_levels - np.array(pending_resources), 0)
        # By joint action and resource state.
        self._lacks_resources = (joint_actions.resource_needs[:, None] > usable_levels).any(axis=2)
        # By reward index and axis: the cost by joint action and state. A forbidden action has an infinite cost.
        self._costs: dict[int, dict[int, Array]] = {}
        forbidden = [(0, axis, np.where(mask, 0, np.inf)) for axis, mask in joint_actions.state_masks.items()]
        step_costs = [
            (reward_index, axis, costs[joint_actions.action_classes[:, axis]])
            for reward_index, axis, costs in space.step_costs
        ]
        for reward_index, axis, costs in forbidden + step_costs:
            tables = self._costs.setdefault(reward_index, {})
            tables[axis] = tables.get(axis, 0) + costs
        # The higher priority wins a tie. Stopping has the highest, and 0 stands for no action.
        order = joint_actions.tie_penalties.argsort(kind="stable")[::-1]
        dtype = np.min_scalar_type(-len(joint_actions) - 2)
        self._action_by_priority = np.concatenate([[STOP], order, [STOP]]).astype(dtype)
        self._priorities = (order.argsort() + 1).astype(dtype)[:, None]
        self._stop_priority = np.array(len(joint_actions) + 1, dtype)

    def maximize(self, windows: Windows, batches: Batches) -> tuple[Array, Array]:
        """Return the optimal value array, and the joint action that attains it by resource state and joint state."""
        space = self._space
        values = space.compute_terminal_values(windows)
        best = values.reshape(len(values), -1)
        best_priority = np.full(best.shape[1], self._stop_priority)
        # Every joint action earns the period reward, so it is cheaper to subtract that from stopping.
        best -= space.period_rewards
        lower, upper = _compute_tie_bounds(best)
        for action_range, batch in batches:
            q_values = self.subtract_costs(windows, action_range, batch)
            candidate, priority = _reduce_batch(q_values, self._priorities[action_range])
            is_better = priority > best_priority
            for reward in reversed(range(len(best))):
                is_better = (candidate[reward] > upper[reward]) | ((candidate[reward] >= lower[reward]) & is_better)
            (improved,) = is_better.nonzero()
            # The primary value is the maximum over tied actions, so that the tolerance does not accumulate.
            np.maximum(best[0], candidate[0], out=best[0])
            for reward in range(1, len(best)):
                best[reward][improved] = candidate[reward][improved]
            best_priority[improved] = priority[improved] if priority.ndim else priority
            if action_range.stop < len(self._joint_actions):
                new_bounds = chain(*_compute_tie_bounds(best.take(improved, axis=1)))
                for bound, new_bound in zip((*lower, *upper), new_bounds, strict=True):
                    bound[improved] = new_bound
        best += space.period_rewards
        return values, self._action_by_priority.take(best_priority).reshape(values.shape[1:])

    def maximize_float32(self, windows: Windows, batches: Batches) -> tuple[Array, Array]:
        """Return what `maximize` does, for one reward in single precision. A small discount breaks ties."""
        values = self._space.compute_terminal_values(windows).astype(np.float32)
        best, policy = values.reshape(-1), np.full(values.size, STOP, self._action_by_priority.dtype)
        discounts = (1 - FLOAT32_TIE_DISCOUNT * self._joint_actions.tie_penalties[:, None]).astype(np.float32)
        for action_range, batch in batches:
            q_values = self.subtract_costs(windows, action_range, batch)[:, 0]
            q_values *= discounts[action_range]
            candidate = q_values[0] if len(q_values) == 1 else q_values.max(axis=0)
            (improved,) = (candidate > best).nonzero()
            offsets = 0 if len(q_values) == 1 else q_values.take(improved, axis=1).argmax(axis=0)
            policy[improved] = action_range.start + offsets
            np.maximum(best, candidate, out=best)
        return values, policy.reshape(values.shape[1:])

    def subtract_costs(self, windows: Windows, action_range: slice, batch: Array) -> Array:
        """Return Q-values by joint action, reward and flat state. The primary one is -inf for an infeasible action."""
        q_values = batch.reshape(len(batch), len(self._space.objective), len(self._space.resource_levels), -1)
        for reward, tables in self._costs.items():
            costs = _sum_over_axes(windows, {axis: table[action_range] for axis, table in tables.items()})
            q_values[:, reward] -= costs[:, None]
        q_values[:, 0][self._lacks_resources[action_range]] = -np.inf
        if self._joint_actions.cycle_table:
            state_classes, is_cyclic = self._joint_actions.cycle_table
            if (is_cyclic := is_cyclic[action_range]).any():
                for axis in reversed(range(len(windows))):
                    is_cyclic = is_cyclic.take(state_classes[axis][windows[axis]], axis=axis + 1)
                np.copyto(q_values[:, 0], -np.inf, where=is_cyclic.reshape(len(q_values), 1, -1))
        for constraint in self._space.mdp.constraints:
            actions = self._joint_actions.action_classes[action_range].T.reshape(len(windows), -1, *[1] * len(windows))
            is_feasible = reduce(np.logical_and, constraint.check_feasibility(actions, np.ix_(*windows)).values())
            is_feasible = np.broadcast_to(is_feasible, (len(q_values), *map(len, windows)))
            np.copyto(q_values[:, 0], -np.inf, where=~is_feasible.reshape(len(q_values), 1, -1))
        return q_values.reshape(*q_values.shape[:2], -1)


def _sum_over_axes(windows: Windows, tables: dict[int, Array]) -> Array:
    """Return the outer sum of per-axis `tables` of shape (joint actions, states), by joint action and joint state."""
    total = np.zeros((len(next(iter(tables.values()))), 1))
    for axis, window in reversed(list(enumerate(windows))):
        term = tables[axis][:, window, None] if axis in tables else np.zeros((len(window), 1))
        total = (term + total[:, None]).reshape(len(total), -1)
    return total


def _compute_tie_bounds(values: Array) -> tuple[Array, Array]:
    """Return the lowest and highest values that tie with `values`, which has shape (rewards, states)."""
    tolerance = abs(values) * PRIMARY_TIE_TOLERANCE
    if len(values) > 1:
        tolerance[1:] = SECONDARY_TIE_TOLERANCE * (1 + abs(values[1:]))
    return values - tolerance, values + tolerance


def _reduce_batch(q_values: Array, priorities: Array) -> tuple[Array, Array]:
    """Return a batch's best values by reward and state, and by state the priority of the action that attains them."""
    if len(q_values) == 1:
        return q_values[0], priorities[0, 0]
    best = np.empty(q_values.shape[1:])
    maximum = q_values[:, 0].max(axis=0, out=best[0])
    is_tied = q_values[:, 0] >= maximum - PRIMARY_TIE_TOLERANCE * abs(maximum)
    for reward in range(1, len(best)):
        scores = np.where(is_tied, q_values[:, reward], -np.inf)
        maximum = scores.max(axis=0, out=best[reward])
        is_tied = scores >= maximum - SECONDARY_TIE_TOLERANCE * (1 + abs(maximum))
    return best, (is_tied * priorities).max(axis=0)
