"""The capacity constraint that a `SharedResource` puts on the joint state and the joint action."""

from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np

from repairbay.core.workshop import SharedResource
lazy from repairbay.analysis.planner.mdp.factored_mdp import Array, SubproblemMdp

UNCONSTRAINED = np.iinfo(np.int64).min  # the requirement of an action that is feasible at any level


class CapacityConstraint:
    """The tables are keyed by each axis that uses `resource`, in execution order: the last axis first.

    Usage is a function of the subproblems' states, so the resource adds no dimension to the state space. Parameters
    named `states` and `actions` hold one array of state or action class indices for each axis, and broadcast together.
    """

    def __init__(self, resource: SharedResource, subproblems: Sequence[SubproblemMdp]) -> None:
        self.capacity = resource.capacity
        self.usage: dict[int, Array] = {}  # cumulative, by state
        self.max_draw: dict[int, Array] = {}  # by action class and state
        self.requirement: dict[int, Array] = {}  # the level needed to start, by action class and state
        self.goal_usage = 0  # the least total with which every subproblem is at its goal
        for axis, subproblem in reversed(list(enumerate(subproblems))):
            if (get_usage := resource.usage.get(subproblem.track.name)) is None:
                continue
            usage = self.usage[axis] = np.array([get_usage(state) for state in subproblem.states], np.int64)
            draw = self.max_draw[axis] = usage[subproblem.next_states].max(axis=2) - usage
            requirement = draw.copy()
            for row, task in zip(requirement, subproblem.action_classes, strict=True):
                if task.minimum_draw:
                    np.minimum(row, [task.minimum_draw(state) for state in subproblem.states], out=row)
            self.requirement[axis] = np.where(requirement > 0, requirement, UNCONSTRAINED)
            self.goal_usage += int(usage[subproblem.deficit == 0].min(initial=usage.max()))

    def get_remaining(self, states: Sequence[Array] | Array) -> Array:
        remaining: Array = self.capacity - reduce(
            np.add, (usage[states[axis]] for axis, usage in self.usage.items()), np.zeros((), np.int64)
        )
        return remaining

    def check_feasibility(self, actions: Sequence[Array] | Array, states: Sequence[Array] | Array) -> dict[int, Array]:
        """Return, by axis, whether its action can start even if each feasible action before it draws its maximum."""
        remaining, is_feasible = self.get_remaining(states), {}
        for axis, requirement in self.requirement.items():
            entry = actions[axis], states[axis]
            is_feasible[axis] = requirement[entry] <= remaining
            remaining = remaining - self.max_draw[axis][entry] * is_feasible[axis]
        return is_feasible

    def check_availability(self, states: Array, *, by_priority: bool) -> dict[int, Array]:
        """Return, by axis, whether each action class could start alone, with shape (action classes, episodes).

        With `by_priority`, an axis may not draw on what the unfinished axes before it in execution order can still use.
        """
        remaining, is_available = self.get_remaining(states), {}
        reserved = np.zeros_like(remaining)
        for axis, usage in self.usage.items():
            draw = self.max_draw[axis][:, states[axis]]
            is_unreserved = (reserved == 0) | (draw <= np.maximum(remaining - reserved, 0))
            is_available[axis] = is_unreserved & (self.requirement[axis][:, states[axis]] <= remaining)
            if by_priority:
                reserved = reserved + (usage.max() - usage[states[axis]]) * draw.any(axis=0)
        return is_available

    def build_truncation_index(self, axis: int, before: Sequence[Array], after: Sequence[Array]) -> Array:
        """Map each joint state to the one in which `axis` is truncated to the capacity, as flat indices.

        `before` and `after` are each axis's state indices at the start and end of the period. The layout is that of a
        Bellman backup: the axes from `axis` on, which have moved, and then the axes below `axis`, which have not.
        """
        order = [*range(axis, len(after)), *range(axis)]
        windows = [*after[axis:], *before[:axis]]
        grid = dict(zip(order, np.ix_(*windows), strict=True))
        remaining = self.get_remaining([grid[other] for other in range(len(after))])
        usage, other_count = self.usage[axis][after[axis]], prod(map(len, windows[1:]))
        remaining = np.broadcast_to(remaining, tuple(map(len, windows))).reshape(len(usage), other_count)
        # A truncated track can take no further task, so states with equal usage are equivalent.
        ranking = usage.argsort(kind="stable")
        largest = ranking[np.maximum(usage[ranking].searchsorted(remaining + usage[:, None], side="right") - 1, 0)]
        rows = np.where(remaining < 0, largest, np.arange(len(usage))[:, None])
        flat_indices: Array = (rows * other_count + np.arange(other_count)).ravel()
        return flat_indices
