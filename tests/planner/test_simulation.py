"""Monte Carlo simulation against closed forms."""

import numpy as np
import pytest
from planner.toy_problems import PERIOD_MINUTES, build_mdp, make_purchase, make_roll, make_task, make_track

from repairbay.analysis.planner.mdp.simulation import IdlePolicy, RolloutStart, simulate_policy
from repairbay.analysis.planner.mdp.transition_sampling import TransitionSampler
from repairbay.core.workshop import SharedResource


class FirstTaskPolicy:
    def select_actions(self, period, states, resources):
        return np.ones_like(states), np.ones(len(states), dtype=bool)


def test_success_rate_matches_the_binomial_tail():
    result = simulate_policy(build_mdp([make_track("x", 2, [make_roll(0.5)])], 3), FirstTaskPolicy(), 20_000, 0)
    assert result.success_probability == pytest.approx(0.5, abs=2 * result.margin)
    assert result.points_restored.mean() == pytest.approx(3 / 8 + 2 * 0.5, abs=0.02)
    assert result.mean_periods == pytest.approx(2.5, abs=0.02)


def test_margin_with_no_successes_is_the_wilson_upper_limit():
    result = simulate_policy(build_mdp([make_track("x", 1, [make_roll(0.5)])], 1), IdlePolicy(), 100, 0)
    assert (result.success_probability, result.mean_periods) == (0, None)
    assert result.margin == pytest.approx(1.96**2 / (100 + 1.96**2))


def test_infinite_horizon_skips_self_loops_but_counts_their_time():
    mdp = build_mdp([make_track("x", 2, [make_roll(0.001)])], None)
    result = simulate_policy(mdp, FirstTaskPolicy(), 10, 0, timed=True)
    assert (result.success_probability, result.mean_step_count) == (1, 2)
    assert (result.mean_periods, result.mean_minutes) == pytest.approx((2_000, 2_000 * PERIOD_MINUTES))


def test_period_lasts_as_long_as_its_slowest_task():
    tracks = [
        make_track(f"{minutes}", 2, [make_roll(1, duration=lambda _, value=minutes: value)]) for minutes in (3, 7)
    ]
    assert simulate_policy(build_mdp(tracks, 5), FirstTaskPolicy(), 1, 0, timed=True).mean_minutes == 14


def test_consumption_is_reported_as_usage_and_cost():
    track = make_track("x", 2, [make_purchase("token")])
    mdp = build_mdp([track], 3, {"token": 3}, prices={"token": 1}, cost_resource="token")
    result = simulate_policy(mdp, FirstTaskPolicy(), 4, 0, record_trajectory=True)
    assert (result.mean_usage, result.mean_cost) == ({"token": 2}, 2)
    assert [resources[0, 0] for _, resources in result.trajectory] == [3, 2]


def test_rollout_candidates_share_their_random_samples():
    mdp = build_mdp([make_track("x", 1, [make_roll(0.4), make_roll(0.6)])], 1)
    start = RolloutStart(0, np.zeros(1, int), mdp.initial_resources, np.array([[1], [2]]))
    worse, better = simulate_policy(mdp, IdlePolicy(), 500, 0, start=start).is_success.reshape(2, -1)
    assert (better >= worse).all()
    assert better.sum() > worse.sum()


def test_shared_resource_truncates_the_track_that_draws_last():
    def compute_effects(deficit):
        return [(0, 1.0, ()), (1, 0.0, ()), (2, 0.0, ())] if deficit == 2 else None

    tracks = [make_track(name, 2, [make_task(compute_effects, minimum_draw=lambda _: 1)]) for name in "xy"]
    resource = SharedResource(3, dict.fromkeys("xy", lambda deficit: 2 - deficit))
    mdp = build_mdp(tracks, 1, shared_resources=[resource])
    transition = TransitionSampler(mdp).sample(np.ones((2, 1), int), np.zeros((2, 1), int), np.full((2, 1), 0.5))
    pairs = zip(mdp.subproblems, transition.successors[:, 0], strict=True)
    assert [subproblem.states[state] for subproblem, state in pairs] == [1, 0]
