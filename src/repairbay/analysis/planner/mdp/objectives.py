"""Lexicographic objectives: the first reward decides, and each later one breaks ties in those before it."""

from collections.abc import Sequence
from typing import NamedTuple


class RewardSpec(NamedTuple):
    """The weights of a linear reward, whose expected total is maximized."""

    on_success: float = 0  # terminal, at the goal
    on_failure: float = 0  # terminal, anywhere else
    per_point: float = 0  # terminal, for each point of deficit removed
    per_period: float = 0  # for each period before stopping
    prices: tuple[tuple[str, float], ...] = ()  # by resource name: subtracted for each unit consumed
    cost_weight: float = 0  # subtracted for each unit of `Workshop.cost_resource`; replaces its entry in `prices`


MAX_SUCCESS_PROBABILITY = RewardSpec(on_success=1)
# The same optimum, but floats resolve it near probability 1, whereas they resolve the other near 0.
MIN_FAILURE_PROBABILITY = RewardSpec(on_failure=-1)
MAX_RESTORED = RewardSpec(per_point=1)
MIN_COST = RewardSpec(cost_weight=1)
MIN_TIME = RewardSpec(per_period=-1)

Objective = Sequence[RewardSpec]
