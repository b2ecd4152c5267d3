"""Small workshops that belong to no game, and an expectimax oracle that shares no code with the planner.

A track's state is its deficit, unless a test says otherwise.
"""

from functools import cache
from itertools import product
from math import prod
from random import Random

from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.core.workshop import UNBOUNDED, Resource, Schedule, Task, Track, Workshop

PERIOD_MINUTES = 10


def make_task(effects, worker=None, rounds=range(UNBOUNDED), **fields):
    return Task("", effects, lambda _: None, rounds, (worker,) if worker else (), **fields)


def make_roll(probability, worker=None, **fields):
    """Return a task that removes one point with `probability`."""

    def compute_effects(deficit):
        return [(deficit - 1, probability, ()), (deficit, 1 - probability, ())] if deficit else None

    return make_task(compute_effects, worker, **fields)


def make_purchase(resource, worker=None, **fields):
    """Return a task that removes one point for certain, and consumes one unit of `resource`."""

    def compute_effects(deficit):
        return [(deficit - 1, 1.0, ((resource, -1),))] if deficit else None

    return make_task(compute_effects, worker, needs=((resource, 1),), **fields)


def make_track(name, deficit, tasks, **fields):
    return Track(name, deficit, int, lambda _: deficit, tasks, **fields)


def build_mdp(tracks, horizon, levels=None, **fields):
    """`levels` is each resource's initial level, which is also its capacity."""
    schedule = Schedule(0, PERIOD_MINUTES, horizon, None if horizon is None else horizon * PERIOD_MINUTES)
    stock = {name: Resource(level, level) for name, level in (levels or {}).items()}
    return FactoredMdp(Workshop(schedule, tracks, stock, **fields))


def generate_mdp(seed, horizon):
    """Return two or three tracks that compete for two workers and for up to two tokens."""
    rng, tracks = Random(seed), []
    for name in "xyz"[: rng.randint(2, 3)]:
        rolls = [make_roll(rng.uniform(0.1, 0.9), worker, dominates_idle=True) for worker in "AB"]
        tasks = [*rolls, make_purchase("token", rng.choice("AB"))]
        tracks.append(make_track(name, rng.randint(1, 2), tasks, is_monotone=True))
    return build_mdp(tracks, horizon, {"token": rng.randint(0, 2)}, prices={"token": 1}, cost_resource="token")


def solve_by_expectimax(workshop, terminal_reward):
    """Return the optimal mean of `terminal_reward(total deficit)`, for a workshop from `generate_mdp`."""

    @cache
    def compute_value(period, deficits, token_count):
        best = terminal_reward(sum(deficits))
        if period == workshop.schedule.horizon:
            return best
        options = [
            [None, *(task for task in track.tasks if task.effects(deficit))]
            for track, deficit in zip(workshop.tracks, deficits, strict=True)
        ]
        for tasks in product(*options):
            workers = [worker for task in tasks if task for worker in task.workers]
            tokens_left = token_count - sum(bool(task and task.needs) for task in tasks)
            if len(set(workers)) < len(workers) or tokens_left < 0:
                continue
            distributions = [
                task.effects(deficit) if task else [(deficit, 1, ())]
                for task, deficit in zip(tasks, deficits, strict=True)
            ]
            value = 0
            for outcomes in product(*distributions):
                next_deficits, probabilities, _ = zip(*outcomes, strict=True)
                value += prod(probabilities) * compute_value(period + 1, next_deficits, tokens_left)
            best = max(best, value)
        return best

    return compute_value(0, tuple(track.start for track in workshop.tracks), workshop.stock["token"].initial_level)


def compute_optimal_probability(workshop):
    return solve_by_expectimax(workshop, lambda deficit: float(deficit == 0))


def list_available_tasks(mdp, period=0):
    return [subproblem.list_available_tasks(period) for subproblem in mdp.subproblems]
