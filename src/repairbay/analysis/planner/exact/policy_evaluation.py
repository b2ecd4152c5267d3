"""The evaluation step of modified policy iteration, by Gauss-Seidel sweeps, for an infinite horizon.

A sweep follows one joint action in each state, so it is far cheaper than a Bellman backup over all of them. Deficits
mostly decrease, so a sweep in ascending order of deficit is nearly a back substitution, and few are needed.
"""

from itertools import pairwise
from math import prod

import numpy as np

from repairbay.analysis.planner.exact.joint_actions import JointActionSet
from repairbay.analysis.planner.exact.lexicographic_argmax import STOP
from repairbay.analysis.planner.exact.state_space import StateSpace, Windows, has_converged
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp

MAX_POLICY_TRANSITIONS = 6_000_000  # limits memory; a larger problem uses value iteration
MAX_SWEEPS = 25  # more evaluates a policy better, but that policy may be about to change
REGRESSION_TOLERANCE = 1e-10  # relative; larger than the loss that ties can accumulate


def count_max_transitions(mdp: FactoredMdp) -> float:
    """Return an upper bound on the number of non-zero entries in a policy's joint transition matrix."""
    counts = [float((subproblem.probabilities > 0).sum(axis=2).max(axis=0).sum()) for subproblem in mdp.subproblems]
    return float(prod((mdp.capacities + 1).tolist()) * prod(counts))


def evaluate_policy(
    space: StateSpace, windows: Windows, joint_actions: JointActionSet, policy: Array, values: Array
) -> Array:
    """Return the values of `policy`, iterating from `values`, and keeping those where they are better.

    `policy` holds joint action indices by resource state and joint state. `windows` must contain every state.
    """
    estimates, policy = values.reshape(len(values), -1).copy(), policy.ravel()
    deficits = np.tile(space.compute_deficits(windows), len(space.resource_levels))
    (active,) = (policy != STOP).nonzero()
    active = active[deficits[active].argsort(kind="stable")]
    actions = joint_actions.action_classes[policy[active]].T
    resource_states, *states = np.unravel_index(active, (len(space.resource_levels), *map(len, windows)))
    rewards = np.tile(space.period_rewards, len(active))
    for reward_index, axis, costs in space.step_costs:
        rewards[reward_index] -= costs[actions[axis], states[axis]]
    sources, targets, probabilities = _list_transitions(space, actions, states, resource_states)
    # Self-loops are eliminated: V(s) = (reward + the sum of p × V over the exits) / the probability of an exit.
    is_exit = targets != active[sources]
    sources, targets, probabilities = sources[is_exit], targets[is_exit], probabilities[is_exit]
    row_starts = np.flatnonzero(np.diff(sources, prepend=-1))
    active, rewards = active[sources[row_starts]], rewards[:, sources[row_starts]]
    if not len(active):
        return values
    exit_probabilities, row_bounds = np.add.reduceat(probabilities, row_starts), np.append(row_starts, len(sources))
    blocks = list(pairwise([*np.flatnonzero(np.diff(deficits[active], prepend=-1)).tolist(), len(active)]))
    for _ in range(MAX_SWEEPS):
        previous = estimates.copy()
        for low, high in blocks:
            entries = slice(row_bounds[low], row_bounds[high])
            weighted = estimates.take(targets[entries], axis=1) * probabilities[entries]
            continuation = np.add.reduceat(weighted, row_starts[low:high] - entries.start, 1)
            estimates[:, active[low:high]] = (continuation + rewards[:, low:high]) / exit_probabilities[low:high]
        if has_converged(estimates, previous):
            break
    result = estimates.reshape(values.shape)
    result = np.where(result[0] < values[0] - REGRESSION_TOLERANCE * abs(values[0]), values, result)
    # As in `LexicographicArgmax`, ties must not lower the primary value.
    np.maximum(result[0], values[0], out=result[0])
    return result


def _list_transitions(
    space: StateSpace, actions: Array, states: list[Array], resource_states: Array
) -> tuple[Array, Array, Array]:
    """Return the joint transitions in coordinate format: input rows, flat next states and probabilities.

    `actions` and `states` are by axis and row, and `resource_states` is by row.
    """
    sources, probabilities = np.arange(len(resource_states)), np.ones(len(resource_states))
    joint_states, stride = np.zeros_like(resource_states), 1
    for axis, subproblem in reversed(list(enumerate(space.mdp.subproblems))):
        _, state_count, outcome_count = subproblem.next_states.shape
        rows = (actions[axis] * state_count + states[axis])[sources]
        prefixes, outcomes = (subproblem.probabilities > 0).reshape(-1, outcome_count).take(rows, axis=0).nonzero()
        entries = rows[prefixes] * outcome_count + outcomes
        sources, resource_states = sources[prefixes], resource_states[prefixes]
        probabilities = probabilities[prefixes] * subproblem.probabilities.take(entries)
        joint_states = joint_states[prefixes] + (subproblem.next_states * stride).take(entries)
        if (shifts := space.mdp.shift_index_of[subproblem.change_indices]).any():
            offsets = (shifts * len(space.resource_levels)).take(entries)
            resource_states = space.next_resource_states.take(offsets + resource_states)
        stride *= state_count
    return sources, resource_states * stride + joint_states, probabilities
