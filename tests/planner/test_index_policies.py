"""The cost-to-go estimate and the index policies, against closed forms."""

import pytest
from planner.bernoulli_problems import build_mdp, make_task, select_initial_action

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, BaselinePolicy
from repairbay.analysis.planner.heuristic.index_policies import LongestProcessingTimePolicy, estimate_cost_to_go
from repairbay.core.workshop import Resource


@pytest.mark.parametrize(("price", "periods_per_point"), [(0, 1), (0.5, 1.5), (5, 2)])
def test_cost_to_go_uses_the_cheapest_task(price, periods_per_point):
    """A point costs 2 periods on average without a part, and 1 period plus `price` with one."""
    tasks = [make_task("A", probability=0.5), make_task("A", needs=(("part", 1),))]
    mdp = build_mdp([(3, tasks)], horizon=None, resources={"part": Resource(9, 9)})
    (subproblem,) = mdp.subproblems
    values = estimate_cost_to_go(ActionSelector(mdp), {"part": price})
    assert values == pytest.approx(subproblem.deficit * periods_per_point, rel=0.01)


def test_longest_processing_time_policy_serves_the_slowest_subproblem():
    """The expected times are 3 and 2 / 0.25 = 8 periods, so the smaller deficit comes first."""
    mdp = build_mdp([(3, [make_task("A")]), (2, [make_task("A", probability=0.25)])], horizon=None)
    assert select_initial_action(mdp, LongestProcessingTimePolicy(ActionSelector(mdp), {})) == [0, 1]


@pytest.mark.parametrize(("ranks", "expected"), [((1, 1), [0, 1]), ((2, 1), [1, 0]), ((0, 0), [0, 0])])
def test_baseline_policy_orders_by_rank_and_then_by_deficit(ranks, expected):
    tracks = [(deficit, [make_task("A", obvious=rank)]) for deficit, rank in zip((1, 5), ranks, strict=True)]
    mdp = build_mdp(tracks, horizon=3)
    assert select_initial_action(mdp, BaselinePolicy(mdp)) == expected
