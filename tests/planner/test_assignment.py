"""Greedy set packing, against enumeration of every joint action."""

from itertools import combinations, product

import numpy as np
import pytest
from planner.bernoulli_problems import build_mdp, make_task

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, Rationing
from repairbay.core.workshop import Resource


def select_tasks(tasks_by_subproblem, task_scores, part_count=0, *, is_multistart=False):
    """Return the selected task indices. Neither argument lists the idle tasks. There is one resource, "part"."""
    mdp = build_mdp([(1, tasks) for tasks in tasks_by_subproblem], 2, {"part": Resource(part_count, part_count)})
    selector, states = ActionSelector(mdp), np.zeros((1, len(mdp.subproblems)), dtype=int)
    biases = np.zeros(selector.class_of.shape, dtype=np.float32)
    for row, scores in zip(biases, task_scores, strict=True):
        row[1 : 1 + len(scores)] = scores
    scores = np.zeros((1, len(task_scores), selector.action_mask.shape[1]), dtype=np.float32)
    rationing = Rationing(is_multistart=is_multistart)
    return selector.select_tasks(0, scores, biases, states, mdp.initial_resources[None], rationing)[0].tolist()


def list_feasible(tasks_by_subproblem, part_count):
    def is_feasible(joint_action):
        tasks = [tasks[index - 1] for tasks, index in zip(tasks_by_subproblem, joint_action, strict=True) if index]
        claims = [name for task in tasks for name in task.workers + task.locks]
        return len(claims) == len(set(claims)) and sum(dict(task.needs).get("part", 0) for task in tasks) <= part_count

    return list(filter(is_feasible, map(list, product(*(range(len(tasks) + 1) for tasks in tasks_by_subproblem)))))


@pytest.mark.parametrize("workers", ["AB", "ABC", "ABCD"])
def test_scores_of_urgency_times_skill_get_the_optimal_assignment(workers):
    rng, tasks = np.random.default_rng(0), [[make_task(worker) for worker in workers]] * 3
    for _ in range(10):
        scores = np.outer(rng.uniform(0.1, 3, 3), rng.uniform(0.5, 1, len(workers)))
        padded = np.column_stack([np.zeros(3), scores])
        assert select_tasks(tasks, scores) == max(list_feasible(tasks, 0), key=lambda row: padded[range(3), row].sum())


@pytest.mark.parametrize(("private_score", "expected"), [(0.5, [1, 0]), (2, [2, 1])])
def test_worker_with_a_private_task_is_replaced_by_the_next_best(private_score, expected):
    tasks = [[make_task("A"), make_task("B")], [make_task("A")]]
    assert select_tasks(tasks, [[5, 4], [private_score]]) == expected


def test_subproblems_that_share_a_lock_do_not_run_together():
    assert select_tasks([[make_task(worker, locks=("bay",))] for worker in "AB"], [[1], [2]]) == [0, 1]


def test_nonpositive_scores_leave_every_subproblem_idle():
    assert select_tasks([[make_task("A"), make_task("B")], [make_task("B")]], [[0, -1], [-1]]) == [0, 0]


@pytest.mark.parametrize(("crew_score", "expected"), [(5, [1, 1]), (7, [2, 0])])
def test_crew_forms_only_if_it_gains_more_per_worker(crew_score, expected):
    tasks = [[make_task("A"), make_task("A", "B")], [make_task("B", locks=("bay",))]]
    assert select_tasks(tasks, [[3, crew_score], [3]]) == expected


@pytest.mark.parametrize(("is_multistart", "expected"), [(False, [3, 1]), (True, [1, 3])])
def test_multistart_outsources_the_subproblem_that_gains_most_over_a_crew(is_multistart, expected):
    tasks = [[make_task("A"), make_task("A", "B"), make_task(needs=(("part", 1),))]] * 2
    assert select_tasks(tasks, [[4, 4, 5], [1, 1, 4]], 1, is_multistart=is_multistart) == expected


@pytest.mark.parametrize("part_count", [0, 1, 2])
def test_joint_action_is_feasible_and_near_the_best_on_average(part_count):
    crews = [make_task(*crew) for size in (1, 2) for crew in combinations("ABC", size)]
    crews.append(make_task("A", needs=(("part", 1),)))
    tasks = [crews, crews, [make_task("B", locks=("C",))], [make_task(needs=(("part", 1),))]]
    rng, feasible, ratios = np.random.default_rng(0), list_feasible(tasks, part_count), []
    for _ in range(30):
        scores = [[0, *rng.uniform(0, 3, len(group))] for group in tasks]
        totals = [sum(map(list.__getitem__, scores, joint_action, strict=True)) for joint_action in feasible]
        selected = select_tasks(tasks, [row[1:] for row in scores], part_count)
        ratios.append(totals[feasible.index(selected)] / max(totals))
    assert np.mean(ratios) > 0.85


def test_more_workers_than_one_bit_set_word_each_get_one_task():
    tasks = [[make_task(f"W{index}"), make_task(f"W{index + 1}")] for index in range(130)]
    assert select_tasks(tasks, [[200 - index, 300 - index] for index in range(130)]) == [2] * 130
    assert select_tasks(tasks, [[300 - index, 200 - index] for index in range(130)]) == [1] * 130
