"""Expected rewards of a Markov reward process, restricted to the runs that end in given states.

The means over the runs that finish are ratios E[reward; goal] / P(goal). Both terms solve linear systems in (I - Q), so
they reuse the LU factors that state elimination leaves, and never subtract. Limited stock is handled by backward
induction over the units left, with repeated squaring for a large stock.
"""

from collections.abc import Iterable, Sequence
from math import sumprod
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from repairbay.analysis.odds.absorption import AbsorptionSolver

StateValues = list[Any]  # by state: floats, or the rows of a matrix

# Beyond this many units (or a quarter of the state count), building and squaring a matrix is faster than stepping.
MAX_STEPPED_UNITS = 32


class StockSegment(NamedTuple):
    """`unit_count` consecutive units of stock, each of which earns `reward` when its first check starts."""

    unit_count: int
    reward: float = 0.0


class RewardSolver:
    """Solves for rewards on the chain of `solver`, which must be in floating-point mode."""

    def __init__(self, solver: AbsorptionSolver) -> None:
        self._solver, self._state_count = solver, solver.chain.state_count
        # The extra index makes `itemgetter` return a tuple even for one successor.
        self._rows = [
            (state, itemgetter(*successors, state), [*weights, 0.0], exit_total)
            for state, (successors, weights, exit_total, _, _) in reversed(solver.rows.items())
        ]

    def compute_restricted_mean(
        self, final_states: Iterable[int], segments: Sequence[StockSegment], *, counts_checks: bool = False
    ) -> float:
        """Return E[reward; the run from state 0 ends in `final_states`].

        `segments` lists the stock in order of use; unlimited stock that the solver does not count is one unit. With
        `counts_checks`, each check also earns 1.
        """
        probabilities, rewards = [0.0] * self._state_count, [0.0] * self._state_count
        for state in final_states:
            probabilities[state] = 1.0
        for unit_count, unit_reward in reversed(segments):
            for stepped_count in range(unit_count):
                if stepped_count == max(MAX_STEPPED_UNITS, self._state_count // 4):
                    probabilities, rewards = self._add_units_by_squaring(
                        probabilities, rewards, unit_reward, counts_checks, unit_count - stepped_count
                    )
                    break
                previous = probabilities, rewards
                probabilities, rewards = self._add_unit(probabilities, rewards, unit_reward, counts_checks)
                if (probabilities, rewards) == previous:
                    break  # a fixed point: no run needs more units
        return float(rewards[0])

    def _add_unit(
        self, probabilities: StateValues, rewards: StateValues, unit_reward: float, counts_checks: bool
    ) -> tuple[StateValues, StateValues]:
        """Return each state's `probabilities` and restricted `rewards` with one more unit of stock left."""
        zeros = [0.0] * self._state_count
        probabilities = self._substitute_backward(probabilities, zeros)
        rewards = self._substitute_backward(
            rewards, self._substitute_forward(probabilities) if counts_checks else zeros
        )
        if unit_reward:
            for state in self._solver.rows:
                rewards[state] = rewards[state] + unit_reward * probabilities[state]
        return probabilities, rewards

    def _substitute_forward(self, visit_rewards: StateValues) -> StateValues:
        """Return the reward of one visit to each reduced row, including its visits to eliminated states."""
        reduced, per_exit, multipliers = visit_rewards.copy(), visit_rewards.copy(), self._solver.multipliers
        for state, _, _, exit_total in reversed(self._rows):
            if weights := multipliers.get(state):
                reduced[state] = reduced[state] + sumprod(weights.values(), map(per_exit.__getitem__, weights))
            per_exit[state] = reduced[state] / exit_total
        return reduced

    def _substitute_backward(self, next_values: StateValues, visit_rewards: StateValues) -> StateValues:
        """Return each state's value, given `next_values`, those with one unit less. Absorbing states keep theirs."""
        values = next_values + next_values[::-1]  # the index `~state` selects `next_values[state]`
        for state, get_successor_values, weights, exit_total in self._rows:
            values[state] = 0.0  # `exit_total` accounts for the self-loop
            values[state] = (visit_rewards[state] + sumprod(weights, get_successor_values(values))) / exit_total
        return values[: self._state_count]

    def _add_units_by_squaring(
        self, probabilities: StateValues, rewards: StateValues, unit_reward: float, counts_checks: bool, unit_count: int
    ) -> tuple[StateValues, StateValues]:
        """Apply `_add_unit` `unit_count` times, by binary exponentiation of its linear map."""
        identity = np.identity(self._state_count)
        # One unit maps (p, r) to (transitions @ p, transitions @ r + gains @ p). Both have shape (state, state).
        transitions, gains = map(
            np.array, self._add_unit(list(identity), list(0 * identity), unit_reward, counts_checks)
        )
        probability_vector, reward_vector = np.array(probabilities), np.array(rewards)
        transient_states = list(self._solver.rows)
        while unit_count:
            if not transitions[:, transient_states].any():
                unit_count = 1  # every run has ended, so higher powers are equal
            if unit_count & 1:
                reward_vector = transitions @ reward_vector + gains @ probability_vector
                probability_vector = transitions @ probability_vector
            transitions, gains = transitions @ transitions, transitions @ gains + gains @ transitions
            transitions /= transitions.sum(axis=1, keepdims=True)
            unit_count >>= 1
        return probability_vector.tolist(), reward_vector.tolist()
