"""The joint state space of the exact solver, and the rewards on it.

A value array has shape (rewards, resource states, joint states). A resource state is a flat index over the levels of
all resources. A joint state index is a flat index over the windows, in C order.
"""

from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.objectives import Objective, RewardSpec

Windows = Sequence[Array]  # by axis: the state indices that are relevant in some period, in ascending order

# Convergence tolerances. Smaller ones take more backups, and the rewards that only break ties need less precision.
PRIMARY_CONVERGENCE_TOLERANCE = 1e-14  # relative
SECONDARY_CONVERGENCE_TOLERANCE = 1e-9  # relative and absolute


class StateSpace:
    def __init__(self, mdp: FactoredMdp, objective: Objective) -> None:
        self.mdp, self.objective = mdp, objective
        self._resource_shape = shape = tuple((mdp.capacities + 1).tolist())
        self.resource_levels = np.indices(shape).reshape(len(shape), prod(shape)).T  # by resource state and resource
        # By shift and resource state: the next resource state.
        self.next_resource_states = self.get_resource_state(self.resource_levels + mdp.resource_shifts[:, None])
        # (reward index, axis, expected cost by action class and state), wherever some cost is not 0.
        self.step_costs: list[tuple[int, int, Array]] = []
        for reward_index, reward in enumerate(objective):
            cost_prices = mdp.workshop.make_cost_prices(reward.cost_weight) if reward.cost_weight else {}
            if prices := dict(reward.prices) | cost_prices:
                for axis, subproblem in enumerate(mdp.subproblems):
                    if (costs := mdp.compute_expected_cost(subproblem, prices)).any():
                        self.step_costs.append((reward_index, axis, costs))
        self.period_rewards = np.array([reward.per_period for reward in objective], dtype=float)[:, None]
        self._max_deficit = sum(max(subproblem.deficit.tolist()) for subproblem in mdp.subproblems)
        # A cache of one entry, because consecutive periods often share their windows.
        self._windows: Windows = ()
        self._deficits: Array = np.zeros(0)
        self._terminal_values: Array | None = None  # by reward and joint state

    def get_resource_state(self, levels: Array) -> Array:
        """Flatten the last dimension of `levels` to resource states, clipping each level to its range."""
        if not self._resource_shape:
            return np.zeros(levels.shape[:-1], dtype=int)
        indices: Array = np.ravel_multi_index(tuple(levels.T), self._resource_shape, mode="clip").T
        return indices

    def compute_deficits(self, windows: Windows) -> Array:
        """Return the total deficit of each joint state."""
        if windows is not self._windows:
            pairs = zip(self.mdp.subproblems, windows, strict=True)
            deficits = [subproblem.deficit[window] for subproblem, window in pairs]
            self._windows, self._deficits = windows, reduce(np.add.outer, deficits).ravel()
            self._terminal_values = None
        return self._deficits

    def compute_terminal_values(self, windows: Windows) -> Array:
        """Return a new value array with the reward for stopping in each state."""
        deficits = self.compute_deficits(windows)
        if self._terminal_values is None:
            self._terminal_values = np.array(
                [np.where(deficits, reward.on_failure, reward.on_success) for reward in self.objective], float
            )
            for reward_index, reward in enumerate(self.objective):
                if reward.per_point:
                    # Points are counted from the maximum deficit, so that no value is negative.
                    self._terminal_values[reward_index] += reward.per_point * (self._max_deficit - deficits)
        return self._terminal_values[:, None].repeat(len(self.resource_levels), axis=1)

    def get_initial_values(self, values: Array) -> dict[RewardSpec, Array]:
        """Return each reward's value in the initial state, with points counted from the initial deficit.

        `values` is a value array, and may have a leading dimension of joint actions.
        """
        initial_values = values[..., self.get_resource_state(self.mdp.initial_resources[None])[0], 0].T
        offset = self._max_deficit - self.mdp.initial_deficit
        return {
            reward: row - reward.per_point * offset for reward, row in zip(self.objective, initial_values, strict=True)
        }


def has_converged(values: Array, previous: Array) -> bool:
    """Return whether two successive value arrays agree within the convergence tolerances."""
    if not (abs(values[0] - previous[0]) <= PRIMARY_CONVERGENCE_TOLERANCE * abs(values[0])).all():
        return False
    return bool((abs(values[1:] - previous[1:]) <= SECONDARY_CONVERGENCE_TOLERANCE * (1 + abs(values[1:]))).all())
