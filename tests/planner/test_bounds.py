"""The Lagrangian relaxation, and the upper bounds against expectimax."""

from math import exp

import numpy as np
import pytest
from planner.toy_problems import (
    build_mdp,
    compute_optimal_probability,
    generate_mdp,
    make_purchase,
    make_roll,
    make_track,
    solve_by_expectimax,
)

from repairbay.analysis.planner.bounds import (
    compute_probability_upper_bound,
    compute_restored_upper_bound,
)
from repairbay.analysis.planner.mdp.lagrangian import solve_relaxed_subproblem


@pytest.mark.parametrize(
    ("worker_multiplier", "resource_multiplier", "expected"),
    [(0, 0, 1), (0, 50, 0.75), (1, 50, 0.5 / exp(1) + 0.25 / exp(2)), (50, 1, 1 / exp(1))],
)
def test_relaxed_value_discounts_success_by_the_penalties(worker_multiplier, resource_multiplier, expected):
    mdp = build_mdp([make_track("x", 1, [make_roll(0.5, "A"), make_purchase("token")])], 2, {"token": 1})
    (subproblem,) = mdp.subproblems
    penalties = np.tile(worker_multiplier * subproblem.min_worker_counts, (2, 1, 1))
    values = solve_relaxed_subproblem(mdp, subproblem, penalties, np.array([resource_multiplier]))
    assert values[0][0, 0] == pytest.approx(expected)


def test_missing_worker_periods_bound_the_probability_by_the_largest_multiplier():
    """Four certain tasks have two worker periods, so the slack is -2, and the grid ends at 2."""
    mdp = build_mdp([make_track(name, 2, [make_roll(1, "A")]) for name in "xy"], 2)
    assert compute_probability_upper_bound(mdp) == pytest.approx(exp(2 * -2))


def test_goal_beyond_the_horizon_gives_a_zero_bound():
    assert compute_probability_upper_bound(build_mdp([make_track("x", 3, [make_roll(1, "A")])], 2)) == 0


@pytest.mark.parametrize("seed", range(8))
def test_bounds_are_at_least_the_optimum(seed):
    mdp = generate_mdp(seed, horizon=3)
    probability = compute_optimal_probability(mdp.workshop)
    points = solve_by_expectimax(mdp.workshop, lambda deficit: mdp.initial_deficit - deficit)
    assert probability - 1e-12 <= compute_probability_upper_bound(mdp) <= 1
    assert points - 1e-12 <= compute_restored_upper_bound(mdp) <= mdp.initial_deficit + 1e-12
