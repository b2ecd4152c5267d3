"""The Q-values of first actions, and the selection among a workshop's variants, against closed forms."""

from copy import replace

import numpy as np
import pytest
from planner.toy_problems import build_mdp, make_purchase, make_roll, make_track

from repairbay.analysis.planner.execution.action_values import compute_action_values
from repairbay.analysis.planner.execution.solved_workshop import solve_variants
from repairbay.analysis.planner.solver import SolveRequest, solve_mdp

PRICED = {"prices": {"token": 1}, "cost_resource": "token"}


@pytest.mark.parametrize("seconds", [1, 0], ids=["exact", "rollout"])
@pytest.mark.parametrize("is_separable", [False, True])
def test_probability_is_that_of_the_action_and_then_the_policy(seconds, is_separable):
    tracks = [make_track("x", 1, [make_roll(0.5, "A"), make_roll(0.2, "A")]), make_track("y", 1, [make_roll(0.9, "B")])]
    mdp = build_mdp(tracks, 2, is_separable=is_separable)
    solution = solve_mdp(mdp, SolveRequest("whole", seconds))
    values = compute_action_values(mdp, solution, 0, np.array([[1, 1], [2, 1], [0, 0]]), maximizes_restoration=False)
    expected = [0.75 * 0.99, 0.6 * 0.99, 0.5 * 0.9]
    assert values.probability == pytest.approx(expected, abs=1e-12 if seconds else 0.04)
    assert (values.margin > 0).tolist() == [False, not seconds, not seconds]


def test_cost_separates_actions_with_equal_probability():
    mdp = build_mdp([make_track("x", 1, [make_roll(0.5), make_purchase("token")])], 2, {"token": 1}, **PRICED)
    solution = solve_mdp(mdp, SolveRequest("whole", 1))
    values = compute_action_values(mdp, solution, 0, np.array([[1], [2]]), maximizes_restoration=False)
    assert (values.probability.tolist(), values.cost.tolist()) == ([1, 1], [0.5, 1])


def test_action_that_exceeds_the_stock_is_infeasible():
    tracks = [make_track(name, 1, [make_roll(0.5), make_purchase("token")]) for name in "xy"]
    mdp = build_mdp(tracks, 1, {"token": 1})
    solution = solve_mdp(mdp, SolveRequest("whole", 1))
    values = compute_action_values(mdp, solution, 0, np.array([[1, 2], [2, 2]]), maximizes_restoration=False)
    assert values.probability.tolist() == [0.5, -np.inf]


@pytest.mark.parametrize(
    ("request_", "uses_variant"),
    [
        (SolveRequest("whole", 1), True),
        (SolveRequest("most", 1), True),
        (SolveRequest("cheapest", 1, min_probability=0.4), False),
        (SolveRequest("cheapest", 1, min_probability=0.9), True),
        (SolveRequest("cheapest", 1, price=0.4), True),
        (SolveRequest("cheapest", 1, price=0.6), False),
    ],
)
def test_variant_is_selected_only_if_it_is_better_at_the_aim(request_, uses_variant):
    variant = build_mdp([make_track("x", 1, [make_purchase("token")])], 1, {"token": 1}, **PRICED).workshop
    workshop = replace(build_mdp([make_track("x", 1, [make_roll(0.5)])], 1).workshop, variants=[lambda: variant])
    assert (solve_variants(workshop, request_)[0].workshop is variant) == uses_variant
