"""The relaxation's scores and the model of long actions' starts, against hand-computed values."""

import numpy as np
import pytest
from planner.bernoulli_problems import build_mdp, make_task, select_initial_action

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector
from repairbay.analysis.planner.heuristic.lagrangian_policy import LagrangianPolicy, PolicyConfig, Relaxation
from repairbay.analysis.planner.heuristic.long_actions import LongActions, StartSchedule
from repairbay.analysis.planner.heuristic.opening import PRIORITY_SCORE, Opening, OpeningScorer
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.core.workshop import Resource, Schedule, Task, Track, Workshop


def build_policy(mdp, *, maximizes_restoration=False, **settings):
    relaxation = Relaxation(ActionSelector(mdp), maximizes_restoration=maximizes_restoration)
    return LagrangianPolicy(relaxation, PolicyConfig(**settings), {})


def compute_initial_scores(policy):
    states = np.zeros((1, len(policy.mdp.subproblems)), dtype=int)
    return policy.compute_scores(0, states, policy.mdp.initial_resources[None])[0]


def test_scores_are_log_probability_advantages_over_idling():
    mdp = build_mdp([(1, [make_task("A", probability=probability)]) for probability in (0.5, 0.8)], horizon=3)
    expected = [np.log((1 - failure**3) / (1 - failure**2)) for failure in (0.5, 0.2)]
    assert compute_initial_scores(build_policy(mdp, worker_price=0))[:, 1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("maximizes_restoration", [False, True])
def test_certain_task_with_slack_scores_the_worker_price_that_it_saves(maximizes_restoration):
    mdp = build_mdp([(1, [make_task("A")])], horizon=3)
    policy = build_policy(mdp, maximizes_restoration=maximizes_restoration, worker_price=0.25)
    assert compute_initial_scores(policy)[0, 1] == pytest.approx(0.25)


def test_subproblem_with_no_slack_gets_the_worker():
    mdp = build_mdp([(1, [make_task("A", probability=0.3)]), (3, [make_task("A", probability=0.9)])], horizon=3)
    assert select_initial_action(mdp, build_policy(mdp)) == [0, 1]


@pytest.mark.parametrize(("resource_price", "expected"), [(0, [2]), (1, [1])])
def test_resource_price_saves_a_resource_for_later(resource_price, expected):
    tasks = [make_task("A", probability=0.5), make_task("A", needs=(("part", 1),))]
    mdp = build_mdp([(1, tasks)], horizon=3, resources={"part": Resource(1, 1)})
    assert select_initial_action(mdp, build_policy(mdp, resource_price=resource_price)) == expected


def build_long_actions():
    """Two subproblems finish by a roll, or surely by a long action of two periods, within four periods."""

    def build_track(worker, probability):
        def roll(state):
            return {"open": [("done", probability, ()), ("open", 1 - probability, ())], "busy": [("done", 1, ())]}.get(
                state
            )

        def start(state):
            return [("busy", 1, ())] if state == "open" else None

        tasks = [
            Task("", roll, str, range(4), (worker,), dominates_idle=True),
            Task("", start, str, range(3), (worker,), is_long=True),
        ]
        return Track(worker, "open", lambda state: int(state != "done"), str, tasks, lambda state: state == "busy")

    tracks = [build_track("A", 0.7), build_track("B", 0.3)]
    return LongActions(ActionSelector(FactoredMdp(Workshop(Schedule(0, 1, 4, 4), tracks))))


def test_schedule_allows_one_start_period_for_each_long_action():
    actions = build_long_actions()
    is_unscheduled, _ = actions.tabulate_schedule(StartSchedule(frozenset({1}), 2))
    assert (actions.last_period, actions.rank_axes()) == (2, [1, 0])
    assert (~is_unscheduled[..., 2]).T.tolist() == [[False, False, True, False], [True, False, False, False]]


@pytest.mark.parametrize(("rate_with_both_started", "expected"), [(0.99, [True, True]), (0.2, [False, True])])
def test_start_model_keeps_the_likelier_subproblem_available_only_if_needed(rate_with_both_started, expected):
    actions, rng = build_long_actions(), np.random.default_rng(0)
    states, resources, start_mask = np.zeros((4_000, 2), dtype=int), np.zeros((4_000, 0)), rng.random((4_000, 2)) < 0.5
    rates = np.where(start_mask, 1, [1 - 0.3**2, 1 - 0.7**2]).prod(axis=1)
    rates *= np.where(start_mask.all(axis=1), rate_with_both_started, 0.99)
    weights = actions.fit_weights(actions.build_inputs(states, resources, start_mask), rng.random(4_000) < rates)
    assert actions.select_starts(weights, states[:1], resources[:1], np.ones((1, 2), bool)).tolist() == [expected]


@pytest.mark.parametrize(("target_count", "expected"), [(1, False), (2, True)])
def test_opening_prioritizes_the_smallest_workload_until_its_target(target_count, expected):
    actions = build_long_actions()
    states = np.array([[0, 0], [0, actions.selector.mdp.subproblems[1].state_index["done"]]])
    scores = OpeningScorer(actions).compute_scores(Opening(1, target_count), states)
    assert (scores[..., 1] >= PRIORITY_SCORE).tolist() == [[True, False], [expected, False]]


@pytest.mark.parametrize(("product_price", "expected"), [(0, 1), (50, 0)])
def test_product_price_applies_even_if_every_task_needs_the_product(product_price, expected):
    subproblems = [(1, [make_task("A", needs=(("part", 1),))]), (0, [make_task("B", produces="part")])]
    mdp = build_mdp(subproblems, horizon=3, resources={"part": Resource(1, 1)})
    assert select_initial_action(mdp, build_policy(mdp, product_price=product_price))[0] == expected
