"""Compilation of a workshop into arrays."""

import numpy as np
import pytest
from planner.toy_problems import build_mdp, make_purchase, make_roll, make_task, make_track

import repairbay
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp, find_unique_rows
from repairbay.core.game import find_game
from repairbay.core.planning import Brief
from repairbay.core.workshop import UNBOUNDED, Resource, Schedule, Workshop


def test_tasks_that_differ_only_in_worker_share_an_action_class():
    tasks = [make_roll(0.5, "A"), make_roll(0.5, "B"), make_roll(0.25, "C")]
    (subproblem,) = build_mdp([make_track("x", 2, tasks)], 3).subproblems
    assert subproblem.action_class_of == [0, 1, 1, 2]
    assert subproblem.min_worker_counts.tolist() == [0, 1, 1]


def test_unavailable_action_is_a_masked_self_loop():
    (subproblem,) = build_mdp([make_track("x", 2, [make_roll(0.25)])], 3).subproblems
    assert subproblem.states == [2, 1, 0]
    assert subproblem.action_mask.tolist() == [[False, False, False], [True, True, False]]
    assert subproblem.compute_expectation(subproblem.deficit).tolist() == [[2, 1, 0], [1.75, 0.75, 0]]
    assert subproblem.min_steps_to_goal.tolist() == [2, 1, 0]


def test_states_beyond_the_horizon_are_not_explored():
    (subproblem,) = build_mdp([make_track("x", 9, [make_roll(0.5)])], 2).subproblems
    assert subproblem.states == [9, 8, 7]
    assert subproblem.min_steps_to_goal[0] == UNBOUNDED


def test_duplicate_outcomes_are_merged():
    task = make_task(lambda deficit: [(0, 0.25, ()), (1, 0.5, ()), (0, 0.25, ())] if deficit else None)
    (subproblem,) = build_mdp([make_track("x", 1, [task])], 1).subproblems
    assert subproblem.probabilities[1, 0].tolist() == [0.5, 0.5]


def test_expected_cost_counts_consumption_but_not_production():
    task = make_task(lambda deficit: [(0, 0.25, (("token", -2),)), (1, 0.75, (("token", 5),))] if deficit else None)
    mdp = build_mdp([make_track("x", 1, [task])], 1)
    assert mdp.compute_expected_cost(mdp.subproblems[0], {"token": 3})[1, 0] == 0.25 * 2 * 3


def test_resource_is_pending_until_the_period_after_it_arrives():
    tracks = [make_track("x", 1, [make_purchase("token")])]
    mdp = FactoredMdp(Workshop(Schedule(0, 10, 3, 30), tracks, {"token": Resource(2, 2, [10, 15])}))
    assert [mdp.count_pending_resources(period)[0] for period in range(3)] == [2, 1, 0]


def test_unique_rows_reconstruct_the_input():
    rows = np.array([[1, 2], [2, 1], [1, 2], [0, 3]])
    first_indices, inverse = find_unique_rows(rows)
    assert sorted(first_indices) == [0, 1, 3]
    assert (rows[first_indices][inverse] == rows).all()


@pytest.mark.parametrize(
    ("game_name", "settings", "has_long_actions"),
    [
        ("hummel", {}, True),
        ("hummel", {"sleep_minutes": 30}, False),
        ("chronology", {"fabricate_minutes": 120}, True),
        ("chronology", {"fabricate_minutes": 30}, False),
        ("lur-asko", {}, False),
        ("mecha", {}, False),
    ],
)
def test_declared_long_actions_are_those_that_enter_a_busy_state(game_name, settings, has_long_actions):
    with repairbay.load(find_game(game_name).sample) as campaign:
        if settings:
            campaign.rules(**settings)
        if game_name == "chronology":
            campaign.edit("party", parts=dict.fromkeys(campaign.state.part_kinds, 0))
        query = campaign.commands["plan"].from_arguments({"within": "12h"} if campaign.state.has_clock else {})
        mdp = FactoredMdp(Brief(query).build_workshop(query.apply_limit(campaign.state)))
    for subproblem in mdp.subproblems:
        enters_busy_state = (subproblem.is_busy[subproblem.next_states].any(axis=2) & ~subproblem.is_busy).any(axis=1)
        assert subproblem.starts_long_action.tolist() == enters_busy_state.tolist()
    assert any(subproblem.starts_long_action.any() for subproblem in mdp.subproblems) == has_long_actions
