"""The factored backup against explicit joint transitions, and its lexicographic argmax."""

from itertools import product

import numpy as np
import pytest
from planner.toy_problems import build_mdp, generate_mdp, list_available_tasks, make_purchase, make_roll, make_track

from repairbay.analysis.planner.exact import bellman_backup
from repairbay.analysis.planner.exact.bellman_backup import BellmanBackup, TransitionTerms
from repairbay.analysis.planner.exact.joint_actions import JointActionSet, enumerate_joint_actions
from repairbay.analysis.planner.exact.lexicographic_argmax import STOP, LexicographicArgmax
from repairbay.analysis.planner.exact.state_space import StateSpace
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY, MIN_COST


def build_backup(mdp, objective):
    space, windows = StateSpace(mdp, objective), [np.arange(len(subproblem.states)) for subproblem in mdp.subproblems]
    joint_actions = JointActionSet(mdp, enumerate_joint_actions(mdp, list_available_tasks(mdp), 10**6)[0])
    terms = [TransitionTerms(mdp, subproblem) for subproblem in mdp.subproblems]
    return space, windows, joint_actions, BellmanBackup(space, terms, joint_actions)


def compute_explicit_expectation(mdp, actions, token_count, states, values):
    """Sum over the joint outcomes. `values` is by token count and by each axis's state."""
    tasks = [subproblem.action_classes[action] for subproblem, action in zip(mdp.subproblems, actions, strict=True)]
    distributions = []
    for subproblem, task, state in zip(mdp.subproblems, tasks, states, strict=True):
        effects = task.effects(subproblem.states[state]) or [(subproblem.states[state], 1, ())]
        distributions.append([(subproblem.state_index[deficit], probability) for deficit, probability, _ in effects])
    # A purchase is charged even where it is unavailable, and a level is clipped at 0.
    tokens_left = max(token_count - sum(bool(task.needs) for task in tasks), 0)
    outcomes = (zip(*joint_outcome, strict=True) for joint_outcome in product(*distributions))
    return sum(np.prod(probabilities) * values[(tokens_left, *next_states)] for next_states, probabilities in outcomes)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "overrides", [{}, {"MAX_DENSE_ENTRIES": 0}, {"BATCH_SIZE": 1}], ids=["dense", "sparse", "split"]
)
def test_q_values_equal_the_sum_over_joint_outcomes(seed, overrides, monkeypatch):
    for name, value in overrides.items():
        monkeypatch.setattr(bellman_backup, name, value)
    mdp = generate_mdp(seed, horizon=3)
    _, windows, joint_actions, backup = build_backup(mdp, [MAX_SUCCESS_PROBABILITY])
    values = np.random.default_rng(seed).random((mdp.capacities[0] + 1, *map(len, windows)))
    batches = [batch.ravel() for _, batch in backup.compute_q_values(windows, windows, values)]
    expected = [
        compute_explicit_expectation(mdp, actions, token_count, states, values)
        for actions in joint_actions.action_classes
        for token_count, *states in np.ndindex(values.shape)
    ]
    assert np.concatenate(batches) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("roll_probability", "expected_actions", "expected_costs"), [(0.5, [1, 2], [0, -1]), (1.0, [1, 1], [0, 0])]
)
def test_cost_decides_only_when_success_probabilities_tie(roll_probability, expected_actions, expected_costs):
    track = make_track("x", 1, [make_roll(roll_probability), make_purchase("token")])
    mdp = build_mdp([track], 1, {"token": 1}, prices={"token": 1}, cost_resource="token")
    space, windows, joint_actions, backup = build_backup(mdp, [MAX_SUCCESS_PROBABILITY, MIN_COST])
    q_values = backup.compute_q_values(windows, windows, space.compute_terminal_values(windows))
    values, policy = LexicographicArgmax(space, joint_actions, [0]).maximize(windows, q_values)
    assert values[:, :, 0].tolist() == [[roll_probability, 1], expected_costs]
    assert policy.tolist() == [[action, STOP] for action in expected_actions]
