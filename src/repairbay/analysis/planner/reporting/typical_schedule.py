"""Builds the schedule of a typical episode: the median one, among those that succeed if any do."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import replace
from itertools import count
from random import Random

import numpy as np

from repairbay.analysis.planner.execution.executor import (
    CheckLimitReached,
    EpisodeRunner,
    MoveRecorder,
    OffPolicyStateError,
    TimedStep,
)
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.mdp.factored_mdp import IDLE
from repairbay.core.dice import RandomDice
from repairbay.core.plan_results import ScheduledTask
from repairbay.core.text import listing

# Sampling stops at any of these limits. Higher limits find a more typical episode, and delay the outlook.
MAX_EPISODES, MAX_SUCCESSES, MAX_TOTAL_MOVES = 31, 5, 600
MAX_EPISODE_CHECKS = 200  # a longer episode is truncated


def trace_typical_episode(plan: SolvedPlan) -> tuple[tuple[ScheduledTask, ...], bool]:
    """Return the tasks of a typical episode of `plan`, grouped by worker, and whether it reaches the goal."""
    tasks, is_success = _sample_timed_episode(plan) if plan.state.has_clock else _select_recorded_episode(plan)
    lanes = dict[str, list[ScheduledTask]]()
    for task in sorted(tasks, key=lambda task: task.start):
        lane = lanes.setdefault(task.worker, [])
        is_continued = lane and (lane[-1].doing, lane[-1].end) == (task.doing, task.start)
        lane.append(replace(task, start=lane.pop().start) if is_continued else task)
    return tuple(task for lane in lanes.values() for task in lane if task.end > task.start), is_success


def _sample_timed_episode(plan: SolvedPlan) -> tuple[Iterable[ScheduledTask], bool]:
    """Execute the game's moves with seeded dice, since a task's workers and duration can differ from its period's."""
    random, origin, move_count = Random(0), plan.state.time.settled, 0
    episodes = list[tuple[bool, int, int, list[TimedStep]]]()
    while len(episodes) < MAX_EPISODES and move_count < MAX_TOTAL_MOVES:
        recorder = MoveRecorder(plan.state, origin, lambda: RandomDice(random), MAX_EPISODE_CHECKS)
        runner = EpisodeRunner(plan, recorder)
        with suppress(CheckLimitReached, OffPolicyStateError):
            runner.run_episode()
        episodes.append((not runner.deficit, runner.deficit, recorder.now, recorder.timed_steps))
        move_count += len(recorder.moves)
        if sum(is_success for is_success, *_ in episodes) == MAX_SUCCESSES:
            break
    episodes = sorted([episode for episode in episodes if episode[0]] or episodes, key=lambda episode: episode[:3])
    is_success, _, _, timed_steps = episodes[len(episodes) // 2]
    tasks = (
        ScheduledTask(worker, step.description, track.name if track else "", work.start - origin, work.end - origin)
        for step, track, work, _ in _merge_partial_steps(plan, timed_steps)
        for worker in work.workers or (track.unit or track.name if track else "Everyone",)
    )
    return tasks, is_success


def _merge_partial_steps(plan: SolvedPlan, timed_steps: list[TimedStep]) -> Iterable[TimedStep]:
    """Join each step that makes no check with the adjacent one of the same track and workers, by `merge_steps`."""
    if not (merge_steps := plan.workshop.merge_steps):
        return timed_steps
    merged, check_ids = dict[object, TimedStep](), count()
    for current in timed_steps:
        step, track, work, is_check = current
        if track and (previous := merged.pop((track, work.workers, work.start), None)):
            step, work = merge_steps(previous.step, step), replace(work, start=previous.work.start)
        merged[next(check_ids) if is_check else (track, work.workers, work.end)] = TimedStep(
            step, track, work, is_check
        )
    return merged.values()


def _select_recorded_episode(plan: SolvedPlan) -> tuple[Iterable[ScheduledTask], bool]:
    """Select from the simulation's history. In a game with no clock, every task takes one period."""
    result = plan.simulation
    episodes = result.history[0][0]
    episodes = episodes[result.is_success[episodes]] if result.is_success[episodes].any() else episodes
    ranking = np.lexsort((result.period_counts[episodes], result.points_restored[episodes]))
    episode = episodes[ranking[len(ranking) // 2]]
    return _iter_recorded_tasks(plan, episode), bool(result.is_success[episode])


def _iter_recorded_tasks(plan: SolvedPlan, episode: int) -> Iterator[ScheduledTask]:
    for period, (active, states, tasks) in enumerate(plan.simulation.history):
        if episode not in active:
            return
        row = active.searchsorted(episode)
        for subproblem, state, index in zip(plan.mdp.subproblems, states[row], tasks[row], strict=True):
            if index != IDLE and subproblem.action_mask[subproblem.action_class_of[index], state]:
                track, task = subproblem.track, subproblem.tasks[index]
                doing = listing(step.description for step in task.list_steps(subproblem.states[state])) or task.says
                for worker in task.workers or (track.unit or track.name,):
                    yield ScheduledTask(worker, doing, track.name, period, period + 1)
