"""The exact solvers against expectimax and closed forms."""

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

from repairbay.analysis.planner.exact import backward_induction, stage_groups
from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver, DecomposedSolver
from repairbay.analysis.planner.exact.joint_actions import BudgetExceededError
from repairbay.analysis.planner.mdp.objectives import (
    MAX_RESTORED,
    MAX_SUCCESS_PROBABILITY,
    MIN_COST,
    MIN_FAILURE_PROBABILITY,
    MIN_TIME,
)


def solve_mdp(mdp, *objective, solver_type=BackwardInductionSolver):
    return list(solver_type(mdp, objective, 10).solve().values())


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("max_unpruned_states", [0, 600], ids=["pruned", "unpruned"])
def test_optimal_values_equal_expectimax(seed, max_unpruned_states, monkeypatch):
    monkeypatch.setattr(stage_groups, "MAX_UNPRUNED_STATES", max_unpruned_states)
    mdp = generate_mdp(seed, horizon=3)
    probability = compute_optimal_probability(mdp.workshop)
    points = solve_by_expectimax(mdp.workshop, lambda deficit: mdp.initial_deficit - deficit)
    assert solve_mdp(mdp, MAX_SUCCESS_PROBABILITY) == pytest.approx([probability])
    assert solve_mdp(mdp, MIN_FAILURE_PROBABILITY) == pytest.approx([probability - 1])
    assert solve_mdp(mdp, MAX_RESTORED) == pytest.approx([points])


@pytest.mark.parametrize(("cost_resource", "expected_cost"), [("token", 0.25), (None, 0)])
def test_cost_is_the_mean_usage_of_the_declared_resource(cost_resource, expected_cost):
    """The cheapest certain policy rolls twice, and buys only if both rolls fail."""
    track = make_track("x", 1, [make_roll(0.5), make_purchase("token")])
    mdp = build_mdp([track], 3, {"token": 1}, prices={"token": 1}, cost_resource=cost_resource)
    assert solve_mdp(mdp, MAX_SUCCESS_PROBABILITY, MIN_COST) == pytest.approx([1, -expected_cost])


@pytest.mark.parametrize("max_transitions", [0, 10**6], ids=["value iteration", "policy iteration"])
def test_infinite_horizon_time_is_the_sum_of_geometric_means(max_transitions, monkeypatch):
    monkeypatch.setattr(backward_induction, "MAX_POLICY_TRANSITIONS", max_transitions)
    mdp = build_mdp([make_track("x", 2, [make_roll(0.5, "A")]), make_track("y", 1, [make_roll(0.25, "A")])], None)
    assert solve_mdp(mdp, MAX_SUCCESS_PROBABILITY, MIN_TIME) == pytest.approx([1, -(2 / 0.5 + 1 / 0.25)])


def test_decomposed_solver_multiplies_probabilities_and_adds_points():
    mdp = build_mdp([make_track("x", 1, [make_roll(0.5)]), make_track("y", 1, [make_roll(0.2)])], 2)
    values = solve_mdp(
        mdp, MAX_SUCCESS_PROBABILITY, MIN_FAILURE_PROBABILITY, MAX_RESTORED, solver_type=DecomposedSolver
    )
    assert values == pytest.approx([0.75 * 0.36, 0.75 * 0.36 - 1, 0.75 + 0.36])


def test_zero_budget_raises_budget_exceeded():
    with pytest.raises(BudgetExceededError):
        BackwardInductionSolver(generate_mdp(0, horizon=3), [MAX_SUCCESS_PROBABILITY], 0)
