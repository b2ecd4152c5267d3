"""Precedence cycles, and episodes that setbacks keep from ending."""

import numpy as np
import pytest
from planner.toy_problems import build_mdp, make_task, make_track

from repairbay.analysis.planner.mdp import simulation
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.analysis.planner.solver import SolveRequest, solve_mdp
from repairbay.core.workshop import UNBOUNDED

MAX_DEFICIT = 2


class FirstTaskPolicy:
    def select_actions(self, period, states, resources):
        return np.ones_like(states), np.ones(len(states), dtype=bool)


def compute_risky_effects(deficit):
    return [(0, 0.5, ()), (min(deficit + 1, MAX_DEFICIT), 0.5, ())] if deficit else None


def build_ring(size, horizon):
    """Return tracks whose only task needs the next track's deficit to be below `MAX_DEFICIT`."""
    tracks = []
    for axis in range(size):
        precondition = str((axis + 1) % size), lambda deficit: deficit < MAX_DEFICIT
        tracks.append(make_track(str(axis), 1, [make_task(compute_risky_effects, preconditions=(precondition,))]))
    return build_mdp(tracks, horizon)


@pytest.mark.parametrize(
    ("actions", "expected"), [([1, 1, 0], [0, 1, 0]), ([1, 0, 1], [1, 0, 0]), ([1, 1, 1], [UNBOUNDED] * 3)]
)
def test_task_precedes_the_task_that_could_violate_its_precondition(actions, expected):
    assert PrecedenceGraph(build_ring(3, 1)).compute_depths(np.array(actions), np.zeros(3, int)).tolist() == expected


@pytest.mark.parametrize("size", [2, 3])
def test_solver_and_simulator_exclude_a_cycle(size):
    mdp = build_ring(size, 1)
    assert solve_mdp(mdp, SolveRequest("most", 1)).probability == 0
    assert simulation.simulate_policy(mdp, FirstTaskPolicy(), 200, 0).points_restored.max() == size - 1


def test_solver_allows_the_same_tasks_where_they_form_no_cycle():
    assert solve_mdp(build_ring(2, 2), SolveRequest("whole", 1)).probability == 0.25


def test_margin_covers_censored_episodes(monkeypatch):
    """A reflecting random walk reaches the goal with probability 1, however long it drifts away."""

    def compute_effects(deficit):
        return [(deficit - 1, 0.2, ()), (min(deficit + 1, 8), 0.8, ())] if deficit else None

    monkeypatch.setattr(simulation, "STALL_LIMIT", 20)
    mdp = build_mdp([make_track("x", 2, [make_task(compute_effects)])], None)
    result = simulation.simulate_policy(mdp, FirstTaskPolicy(), 200, 0)
    assert result.success_probability < 0.5
    assert result.success_probability + result.margin == pytest.approx(1)
