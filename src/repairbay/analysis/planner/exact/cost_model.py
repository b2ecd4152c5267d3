"""A linear model of the exact solver's running time.

Time is estimated from operation counts, never measured, so that a party gets the same plan on any computer. Raising a
rate sends more problems to the approximate planner; lowering it lets exact plans overrun `--think`.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from repairbay.analysis.planner.exact.bellman_backup import BATCH_SIZE, TransitionTerms
from repairbay.analysis.planner.exact.joint_actions import JointActionSet
from repairbay.analysis.planner.exact.state_space import Windows

SECONDS_PER_CANDIDATE = 3e-8  # in enumerating joint actions
SECONDS_PER_TRANSITION = 4e-8  # in policy evaluation
MIN_SECONDS_PER_STATE = 5e-9  # in one backup
PASSES_PER_CONSTRAINED_AXIS = 3  # over the Q-values, in checking a capacity constraint
CPU_CACHE_VALUES = 400_000


class OperationCounts(NamedTuple):
    """The work of one backup. All but the first two fields count array elements."""

    numpy_calls: float
    matrix_products: float
    copied: float
    multiplied: float
    gathered: float
    compared: float
    masked: float  # checked for feasibility
    tie_broken: float  # compared on several rewards
    uncached: float  # compared in arrays larger than the CPU cache
    stored: float


# Fitted to backups of generated parties in every game. Nine in ten take 0.75 to 1.5 times their estimate.
SECONDS_PER_OPERATION = OperationCounts(5e-6, 4e-8, 4.5e-10, 3e-11, 2e-9, 1.2e-9, 1.3e-9, 7e-10, 1.6e-9, 2.5e-8)


def compute_candidate_limit(budget_seconds: float, state_count: int) -> int:
    """Return how many candidates the enumeration of joint actions may examine.

    It gets at most a quarter of `budget_seconds`, and less when `state_count`, the total over all backups, is large:
    few candidates become joint actions, but each that does is evaluated in every state.
    """
    enumeration_limit = budget_seconds / 4 / SECONDS_PER_CANDIDATE
    return int(min(enumeration_limit, 10_000 + 3_000 * budget_seconds / max(state_count, 1) / 1e-9))


class BackupCostModel:
    """Estimates the backups over one set of `joint_actions`."""

    def __init__(
        self,
        terms: Sequence[TransitionTerms],
        joint_actions: JointActionSet,
        resource_state_count: int,
        reward_count: int,
    ) -> None:
        self._levels = [
            (axis_terms, len(level.parents), axis_terms.count_terms(level))
            for axis_terms, level in zip(terms, joint_actions.trie, strict=True)
        ]
        self._joint_actions, self._reward_count = joint_actions, reward_count
        self._layer_count = resource_state_count * reward_count

    def estimate_seconds(self, before: Windows, after: Windows) -> float:
        counts = self._count_operations(before, after)
        return sum([count * rate for count, rate in zip(counts, SECONDS_PER_OPERATION, strict=True)])

    def _count_operations(self, before: Windows, after: Windows) -> OperationCounts:
        node_size = self._layer_count * prod(map(len, after))
        numpy_calls = copied = multiplied = matrix_products = gathered = batch_count = 0.0
        window_sizes = zip(map(len, before), map(len, after), strict=True)
        for (terms, node_count, term_count), (before_count, after_count) in zip(
            self._levels, window_sizes, strict=True
        ):
            peak_size = node_size // after_count * max(before_count, after_count)
            node_size = node_size // after_count * before_count
            batch_count = min(max(batch_count, 1) + node_count * peak_size / BATCH_SIZE, node_count)
            numpy_calls += min(batch_count * len(terms.term_table), term_count)
            copied += term_count * peak_size
            if terms.is_dense:
                multiplied += term_count * node_size * after_count
                matrix_products += term_count * (self._layer_count + before_count * after_count / 200)
            else:
                gathered += node_count * node_size * terms.outcome_count
        joint_actions = self._joint_actions
        compared = len(joint_actions) * node_size
        mask_passes = (
            bool(joint_actions.state_masks) + PASSES_PER_CONSTRAINED_AXIS * joint_actions.constrained_axis_count
        )
        return OperationCounts(
            numpy_calls + 3 * batch_count,
            matrix_products,
            copied,
            multiplied,
            gathered,
            compared,
            masked=compared / self._reward_count * mask_passes,
            tie_broken=compared * (self._reward_count > 1),
            uncached=compared * (node_size > CPU_CACHE_VALUES),
            stored=node_size,
        )
