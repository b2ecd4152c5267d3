"""The order in which one period's tasks must be entered, so that no outcome violates another task's precondition.

A task must precede each task whose outcome could violate its preconditions. A joint action with a cycle in that
precedence graph has no safe order, so it is infeasible in that state.
"""

from collections.abc import Sequence

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.core.workshop import UNBOUNDED


class PrecedenceGraph:
    """Parameters named `actions` and `states` hold action class or state indices by axis, and broadcast together."""

    def __init__(self, mdp: FactoredMdp) -> None:
        self._mdp = mdp
        # (earlier axis, its action class, later axis, whether that can violate the precondition by class and state).
        self.edges: list[tuple[int, int, int, Array]] = []
        for axis, subproblem in enumerate(mdp.subproblems):
            for action, task in enumerate(subproblem.action_classes):
                for later_axis, is_met in mdp.iter_preconditions(task):
                    later = mdp.subproblems[later_axis]
                    can_violate = (~is_met[later.next_states] & (later.probabilities > 0)).any(axis=2) & is_met
                    if later_axis != axis and can_violate.any():
                        self.edges.append((axis, action, later_axis, can_violate))

    def compute_depths(self, actions: Sequence[Array] | Array, states: Sequence[Array] | Array) -> Array:
        """Return, by axis, the length of the longest path that ends there; `UNBOUNDED` if a cycle precedes it."""
        shape = np.broadcast_shapes(*map(np.shape, actions), *map(np.shape, states))
        edges = [
            (earlier, later, is_edge)
            for earlier, action, later, can_violate in self.edges
            if (is_edge := (actions[earlier] == action) & can_violate[actions[later], states[later]]).any()
        ]
        depths, has_path = np.zeros((len(states), *shape), np.int32), np.ones((len(states), *shape), bool)
        while True:  # Kahn's algorithm: each pass removes the axes that have no predecessor left
            previous, has_path = has_path, np.zeros_like(has_path)
            for earlier, later, is_edge in edges:
                has_path[later] |= is_edge & previous[earlier]
            if (has_path == previous).all():
                return np.where(has_path, UNBOUNDED, depths)
            depths += has_path

    def break_cycles(self, tasks: Array, states: Array) -> Array:
        """Return `tasks` with one task of each cycle made idle. Both parameters have shape (episodes, subproblems)."""
        while self.edges:
            is_cyclic = self.compute_depths(self._mdp.get_action_classes(tasks).T, states.T).T == UNBOUNDED
            if not is_cyclic.any():
                break
            tasks = tasks * ~(is_cyclic & (is_cyclic.cumsum(axis=1) == 1))
        return tasks
