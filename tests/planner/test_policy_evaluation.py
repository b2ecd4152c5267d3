"""Gauss-Seidel policy evaluation against hand-solved Markov chains."""

import numpy as np
import pytest
from planner.toy_problems import build_mdp, make_roll, make_task, make_track

from repairbay.analysis.planner.exact.joint_actions import JointActionSet
from repairbay.analysis.planner.exact.lexicographic_argmax import STOP
from repairbay.analysis.planner.exact.policy_evaluation import count_max_transitions, evaluate_policy
from repairbay.analysis.planner.exact.state_space import StateSpace
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY, MIN_TIME


def evaluate_first_tasks(mdp, is_active, initial_probability=0):
    """Return (probabilities, negated periods) by joint state, for taking each track's first task where `is_active`."""
    space = StateSpace(mdp, [MAX_SUCCESS_PROBABILITY, MIN_TIME])
    windows = [np.arange(len(subproblem.states)) for subproblem in mdp.subproblems]
    values = space.compute_terminal_values(windows)
    values[0, 0, 0] = initial_probability
    joint_actions = JointActionSet(mdp, np.ones((1, len(windows)), int))
    return evaluate_policy(space, windows, joint_actions, np.where([is_active], 0, STOP), values)[:, 0]


def test_parallel_rolls_take_the_mean_of_the_maximum_of_two_geometrics():
    mdp = build_mdp([make_track(name, 1, [make_roll(0.5)]) for name in "xy"], None)
    probabilities, times = evaluate_first_tasks(mdp, [True, True, True, False])
    assert probabilities == pytest.approx([1, 1, 1, 1])
    assert -times == pytest.approx([8 / 3, 2, 2, 0])
    assert count_max_transitions(mdp) == (2 + 1) ** 2


def build_random_walk():
    """From deficit 1, success has probability 0.2, a self-loop 0.5, and the dead end at deficit 2 has 0.3."""
    task = make_task(lambda deficit: [(0, 0.2, ()), (1, 0.5, ()), (2, 0.3, ())] if deficit == 1 else None)
    return build_mdp([make_track("x", 1, [task])], None)


def test_absorbing_failure_gives_the_conditional_exit_probability():
    assert evaluate_first_tasks(build_random_walk(), [True, False, False])[:, 0] == pytest.approx([0.4, -2])


def test_worse_policy_keeps_the_previous_values():
    assert evaluate_first_tasks(build_random_walk(), [True, False, False], 0.9)[:, 0].tolist() == [0.9, 0]
