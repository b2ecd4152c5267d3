"""Reachability pruning of each period's states, and grouping of consecutive periods with the same Bellman operator."""

from functools import cache
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.exact.state_space import Windows
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp
from repairbay.core.workshop import UNBOUNDED

MAX_UNPRUNED_STATES = 600  # up to this many, pruning takes longer than the backups that it saves

AvailableTasks = tuple[tuple[int, ...], ...]  # task indices, by axis


class StageGroup(NamedTuple):
    period_count: int
    before: Windows  # at the start of each period
    after: Windows  # at its end
    available_tasks: AvailableTasks
    pending_resources: tuple[int, ...]


def compute_windows(mdp: FactoredMdp, *, prune_dead_ends: bool) -> list[Windows]:
    """Return the reachable states at the start of each period and at the horizon. Equal windows are one object.

    With `prune_dead_ends`, omit the states from which the goal is unreachable in the remaining periods.
    """
    horizon, state_counts = mdp.horizon, [len(subproblem.states) for subproblem in mdp.subproblems]
    if horizon is None or prod([*(mdp.capacities + 1).tolist(), *state_counts]) <= MAX_UNPRUNED_STATES:
        return [[np.arange(count) for count in state_counts]] * (2 if horizon is None else horizon + 1)

    @cache
    def select_states(subproblem: SubproblemMdp, elapsed: int, remaining: int) -> Array:
        mask = subproblem.min_steps_from_start <= elapsed
        return (mask & (subproblem.min_steps_to_goal <= remaining) if prune_dead_ends else mask).nonzero()[0]

    @cache
    def build_windows(*keys: tuple[SubproblemMdp, int, int]) -> Windows:
        return [select_states(*key) for key in keys]

    # Past these distances a window no longer changes, so clamping to them makes equal windows share a cache entry.
    max_distances = [
        (
            subproblem,
            int(subproblem.min_steps_from_start.max()),
            max(steps % UNBOUNDED for steps in subproblem.min_steps_to_goal.tolist()) if prune_dead_ends else 0,
        )
        for subproblem in mdp.subproblems
    ]
    return [
        build_windows(
            *[
                (subproblem, min(period, from_start), min(horizon - period, to_goal))
                for subproblem, from_start, to_goal in max_distances
            ]
        )
        for period in range(horizon + 1)
    ]


def group_stages(mdp: FactoredMdp, windows: list[Windows]) -> list[StageGroup]:
    """Run-length encode the periods, from the `windows` of `compute_windows`."""
    task_periods = [task.rounds for subproblem in mdp.subproblems for task in subproblem.tasks]
    breakpoints = {0, *(bound for periods in task_periods for bound in (periods.start, periods.stop))}
    has_arrivals = any(mdp.workshop.stock[name].arrival_times for name in mdp.resource_names)
    groups: list[StageGroup] = []
    for period, (before, after) in enumerate(pairwise(windows)):
        if period in breakpoints:
            tasks = tuple([tuple(subproblem.list_available_tasks(period)) for subproblem in mdp.subproblems])
        if has_arrivals or not period:
            pending = tuple(mdp.count_pending_resources(period).tolist())
        last = groups[-1] if groups else None
        if last and last.before is after and (last.available_tasks, last.pending_resources) == (tasks, pending):
            groups[-1] = last._replace(period_count=last.period_count + 1)
        else:
            groups.append(StageGroup(UNBOUNDED if mdp.horizon is None else 1, before, after, tasks, pending))
    return groups
