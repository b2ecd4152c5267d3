"""Representative states, the ranking of joint actions, and the aggregated policy against expectimax."""

import numpy as np
import pytest
from planner.toy_problems import build_mdp, compute_optimal_probability, generate_mdp, make_roll, make_track

from repairbay.analysis.planner.aggregation.action_pruning import JointActionRanker
from repairbay.analysis.planner.aggregation.policy import AggregatedPolicy, build_aggregated_stages
from repairbay.analysis.planner.aggregation.representative_states import NO_REPRESENTATIVE, RepresentativeStateRanking
from repairbay.analysis.planner.aggregation.resolution import allocate_resolution
from repairbay.analysis.planner.aggregation.state_sampling import ACTIVITY_RATES, compute_random_occupancy
from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, BaselinePolicy
from repairbay.analysis.planner.heuristic.exploration import sample_visits
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY
from repairbay.analysis.planner.mdp.simulation import IdlePolicy, simulate_policy


def test_random_occupancy_is_geometric_in_each_activity_rate():
    mdp = build_mdp([make_track("x", 1, [make_roll(0.5)])], 2)
    unfinished = [np.mean([(1 - 0.5 * rate) ** period for rate in ACTIVITY_RATES]) for period in range(3)]
    expected = np.array([[probability, 1 - probability] for probability in unfinished])
    assert np.array(compute_random_occupancy(mdp, mdp.subproblems[0])) == pytest.approx(expected)


def test_proportional_features_interpolate_by_their_ratio():
    """States 0 and 1 are unfinished with proportional features, state 2 is a dead end, and state 3 is the goal."""
    (subproblem,) = build_mdp([make_track("x", 3, [make_roll(0.5)])], 3).subproblems
    features = np.array([[0.2, 0.1], [0.8, 0.4], [0, 0], [1, 1]])
    ranking = RepresentativeStateRanking(subproblem, features, np.array([0.01, 0.6, 0.1, 0.29]))
    selection = ranking.select_best(2)
    assert sorted(selection.states) == [1, 3]
    column = selection.states.tolist().index(1)
    assert selection.weights[:, column] == pytest.approx([0.25, 1, 0, 0])
    assert selection.nearest.tolist() == [column, column, NO_REPRESENTATIVE, 1 - column]
    assert (np.diff(ranking.losses) < 0).all()


def test_most_sampled_joint_action_ranks_first():
    tasks = [make_roll(0.8, "A"), make_roll(0.3, "B")]
    mdp = build_mdp([make_track(name, 1, tasks) for name in "xy"], 1)
    ranking = JointActionRanker(mdp).rank_actions(0, np.array([[2, 1]] * 3 + [[1, 2]]))
    assert ranking.tasks[:2].tolist() == [[2, 1], [1, 2]]
    assert len(ranking.tasks) == 7
    assert ranking.losses[-1] == pytest.approx(0)


def test_resolution_goes_only_where_it_reduces_the_loss():
    mdp = build_mdp([make_track(name, 2, [make_roll(0.5)]) for name in "xy"], 1)
    losses = [[np.array([0.5, 0.1, 0]), np.array([0.3, 0.3, 0.3]), np.array([0.2, 0])]]
    assert allocate_resolution(mdp, losses, 1)[0].tolist() == [3, 1, 2]
    assert allocate_resolution(mdp, losses, 0)[0].prod() < 6


@pytest.mark.parametrize("seed", range(4))
def test_ample_budget_gives_the_optimal_success_probability(seed):
    mdp = generate_mdp(seed, horizon=3)
    stages = build_aggregated_stages(mdp, sample_visits(ActionSelector(mdp), [(BaselinePolicy(mdp), 20)]), 10)
    result = simulate_policy(mdp, AggregatedPolicy(mdp, MAX_SUCCESS_PROBABILITY, stages, IdlePolicy()), 20_000, 0)
    assert result.success_probability == pytest.approx(compute_optimal_probability(mdp.workshop), abs=2 * result.margin)
