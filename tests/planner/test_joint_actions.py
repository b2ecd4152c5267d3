"""Enumeration and dominance pruning of joint actions."""

from itertools import product

import pytest
from planner.toy_problems import build_mdp, list_available_tasks, make_purchase, make_roll, make_track

from repairbay.analysis.planner.exact.joint_actions import (
    BudgetExceededError,
    JointActionSet,
    compute_dominance_matrix,
    enumerate_joint_actions,
)


def build_joint_actions(mdp, max_candidates=10**6):
    return JointActionSet(mdp, enumerate_joint_actions(mdp, list_available_tasks(mdp), max_candidates)[0])


def build_two_worker_mdp(**fields):
    """On each of two tracks, action class 1 is the better worker's roll, and 2 is the worse one's."""
    tasks = [make_roll(0.8, "A", **fields), make_roll(0.3, "B", **fields)]
    return build_mdp([make_track(name, 1, tasks, is_monotone=True) for name in "xy"], 1)


def test_without_dominance_every_assignment_of_distinct_workers_is_listed():
    expected = [[first, second] for first, second in product(range(3), repeat=2) if first != second or first == 0]
    assert build_joint_actions(build_two_worker_mdp()).action_classes.tolist() == expected


def test_with_dominance_only_assignments_that_use_both_workers_remain():
    assert build_joint_actions(build_two_worker_mdp(dominates_idle=True)).action_classes.tolist() == [[1, 2], [2, 1]]


def test_equivalent_workers_give_one_joint_action():
    tasks = [make_roll(0.5, worker, dominates_idle=True) for worker in "ABC"]
    joint_actions = build_joint_actions(build_mdp([make_track(name, 1, tasks) for name in "xy"], 1))
    assert joint_actions.tasks.tolist() == [[1, 2]]


@pytest.mark.parametrize("level", range(4))
def test_joint_needs_never_exceed_the_capacity(level):
    mdp = build_mdp([make_track(name, 1, [make_purchase("token")]) for name in "xyz"], 1, {"token": level})
    expected = [list(actions) for actions in product(range(2), repeat=3) if sum(actions) <= level]
    assert build_joint_actions(mdp).action_classes.tolist() == expected


def test_tasks_with_the_same_lock_exclude_each_other():
    mdp = build_mdp([make_track(name, 1, [make_roll(0.5, name, locks=("lock",))]) for name in "xy"], 1)
    assert build_joint_actions(mdp).action_classes.tolist() == [[0, 0], [0, 1], [1, 0]]


def test_precondition_masks_the_other_tracks_states():
    dependent = make_roll(0.5, preconditions=(("y", lambda deficit: deficit == 0),))
    joint_actions = build_joint_actions(
        build_mdp([make_track("x", 1, [dependent]), make_track("y", 1, [make_roll(1)])], 2)
    )
    assert list(joint_actions.state_masks) == [1]
    assert joint_actions.state_masks[1].tolist() == [[True, True], [True, True], [False, True], [False, True]]


@pytest.mark.parametrize(("is_monotone", "expected"), [(True, [[0, 1], [0, 2], [2, 1]]), (False, [[0, 1], [0, 2]])])
def test_better_roll_dominates_only_on_a_monotone_track(is_monotone, expected):
    tasks = [make_roll(0.8, dominates_idle=True), make_roll(0.3, dominates_idle=True), make_purchase("token")]
    (subproblem,) = build_mdp([make_track("x", 2, tasks, is_monotone=is_monotone)], 2).subproblems
    assert [list(pair) for pair in zip(*compute_dominance_matrix(subproblem).nonzero(), strict=True)] == expected


def test_trie_shares_common_prefixes():
    first, second = build_joint_actions(build_two_worker_mdp()).trie
    assert first.action_classes.tolist() == [0, 1, 2]
    assert second.parents.tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_too_many_candidates_raise_budget_exceeded():
    with pytest.raises(BudgetExceededError):
        build_joint_actions(build_two_worker_mdp(), max_candidates=5)
