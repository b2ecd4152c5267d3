"""MDPs for unit tests of the heuristics. A state is a deficit, and a task removes a point with fixed probability."""

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.core.workshop import UNBOUNDED, Schedule, Task, Track, Workshop


def make_task(*workers, probability=1.0, **fields):
    changes = tuple((name, -count) for name, count in fields.get("needs", ()))

    def list_effects(deficit):
        return [(deficit - 1, probability, changes), (deficit, 1 - probability, changes)] if deficit else None

    return Task("", list_effects, lambda _: None, range(UNBOUNDED), workers, **fields)


def build_mdp(tracks, horizon, resources=None):
    """Return an MDP with one subproblem for each (initial deficit, tasks) in `tracks`."""
    tracks = [
        Track(f"T{index}", deficit, lambda state: state, lambda _: None, tasks)
        for index, (deficit, tasks) in enumerate(tracks)
    ]
    return FactoredMdp(Workshop(Schedule(0, 1, horizon, horizon), tracks, resources or {}))


def select_initial_action(mdp, policy):
    """Return the task index that `policy` selects for each subproblem in the initial state."""
    states = np.zeros((1, len(mdp.subproblems)), dtype=int)
    return policy.select_actions(0, states, mdp.initial_resources[None])[0][0].tolist()
