"""Reoptimized set packing, against enumeration of every joint action."""

from itertools import product

import numpy as np
import pytest
from planner.bernoulli_problems import build_mdp, make_task

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, Rationing
from repairbay.analysis.planner.heuristic.set_packing import BATCH_SIZE, WINDOW_SIZE, reoptimize_packing
from repairbay.core.workshop import Resource


def generate_problem(claim_count, axis_count, episode_count):
    """Return (values, bit_sets) with five tasks for each subproblem. Task 0 is idle."""
    rng = np.random.default_rng(0)
    bit_sets = np.bitwise_or.reduce(1 << rng.integers(claim_count, size=(2, axis_count, 5)))
    values = rng.uniform(-1, 3, (episode_count, axis_count, 5)).astype(np.float32)
    bit_sets[:, 0], values[..., 0] = 0, 0
    return values, bit_sets


def is_disjoint(bit_sets, selected):
    bits = bit_sets[np.arange(len(bit_sets)), selected]
    return bits.sum(axis=1) == np.bitwise_or.reduce(bits, axis=1)


def compute_totals(values, selected):
    return np.take_along_axis(values, selected[..., None], axis=2).sum(axis=(1, 2))


def test_packing_is_optimal_within_one_window():
    values, bit_sets = generate_problem(6, 4, BATCH_SIZE + 3)
    joint_actions = np.array(list(product(range(5), repeat=4)))
    expected = values[:, range(4), joint_actions[is_disjoint(bit_sets, joint_actions)]].sum(axis=2).max(axis=1)
    selected = reoptimize_packing(np.zeros(values.shape[:2], dtype=int), values, bit_sets)
    assert is_disjoint(bit_sets, selected).all()
    assert compute_totals(values, selected) == pytest.approx(expected, abs=1e-5)


def test_packing_over_several_windows_is_feasible_and_never_worse():
    values, bit_sets = generate_problem(2 * WINDOW_SIZE, 12, 30)
    initial = np.zeros(values.shape[:2], dtype=int)
    initial[:, 0] = values[:, 0].argmax(axis=1)
    first = reoptimize_packing(initial, values, bit_sets)
    second = reoptimize_packing(first, values, bit_sets)
    assert is_disjoint(bit_sets, np.vstack([first, second])).all()
    assert (compute_totals(values, first) > compute_totals(values, initial)).all()
    assert (compute_totals(values, second) >= compute_totals(values, first) - 1e-5).all()


def select_tasks(tasks_by_subproblem, task_scores, *, reoptimizes):
    """Return the selected task indices. `task_scores` includes the idle tasks. There is one unit of "part"."""
    mdp = build_mdp([(1, tasks) for tasks in tasks_by_subproblem], 2, {"part": Resource(1, 1)})
    selector, states = ActionSelector(mdp), np.zeros((1, len(task_scores)), dtype=int)
    scores = np.zeros((1, len(task_scores), selector.action_mask.shape[1]), dtype=np.float32)
    biases, rationing = np.array(task_scores, dtype=np.float32), Rationing(reoptimizes=reoptimizes)
    return selector.select_tasks(0, scores, biases, states, mdp.initial_resources[None], rationing)[0].tolist()


@pytest.mark.parametrize(("reoptimizes", "expected"), [(False, [1, 1]), (True, [2, 2])])
def test_reoptimization_moves_a_worker_who_blocks_a_crew(reoptimizes, expected):
    tasks = [[make_task("A"), make_task("A", "B")], [make_task("B"), make_task("C")]]
    assert select_tasks(tasks, [[0, 5, 7], [0, 4, 3.9]], reoptimizes=reoptimizes) == expected


def test_reoptimization_does_not_overdraw_a_resource():
    tasks = [[make_task("A", "B"), make_task(needs=(("part", 1),))]] * 2
    assert select_tasks(tasks, [[0, 1, 9], [0, 1, 5]], reoptimizes=True) == [2, 1]
