"""Monte Carlo policy evaluation, vectorized over episodes, with common random numbers."""

from math import sqrt
from typing import NamedTuple, Protocol

import numpy as np

from repairbay.analysis.planner.mdp.episode_timing import EpisodeClock
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.analysis.planner.mdp.transition_sampling import TransitionSampler
from repairbay.core.progress import report_progress
from repairbay.core.workshop import UNBOUNDED

# With an infinite horizon, an episode is censored after this many state changes without a new minimum deficit. Only
# setbacks can cause that, because self-loops are not counted. More narrows the margin, but slows hopeless episodes.
STALL_LIMIT = 2_000
# Episodes × tasks × periods, and limits on the episodes, of `simulate_briefly`. More refines its means.
BRIEF_WORK, MIN_BRIEF_EPISODES, MAX_BRIEF_EPISODES = 2_000_000, 40, 3_000
BRIEF_SEED = 2
HISTORY_EPISODES, HISTORY_STEPS = 64, 200  # recorded by a timed simulation
Z_95 = 1.96  # the normal quantile of a two-sided 95% interval


class Policy(Protocol):
    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        """Return task indices with shape (episodes, subproblems), and by episode whether it continues.

        `states` has shape (episodes, subproblems), and `resources` has shape (episodes, resources).
        """


class IdlePolicy:
    """Stops every episode at once."""

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        return np.zeros_like(states), np.zeros(len(states), dtype=bool)


class SimulationResult(NamedTuple):
    is_success: Array  # by episode
    points_restored: Array  # by episode
    period_counts: Array  # by episode
    costs: Array  # by episode: the usage at `Workshop.prices`
    mean_usage: dict[str, float]  # by the names in `Workshop.prices`
    mean_cost: float  # the mean usage of `Workshop.cost_resource`
    trajectory: list[tuple[Array, Array]]  # if recorded: all episodes' states and resources as each period starts
    mean_step_count: float  # simulated transitions per episode
    minutes: Array | None  # by episode, if the simulation was timed
    history: list[tuple[Array, ...]]  # if timed, by step: the first episodes' indices, states and tasks
    censored_fraction: float  # of episodes that reached `STALL_LIMIT` with the goal still reachable

    @property
    def success_probability(self) -> float:
        return float(self.is_success.mean())

    @property
    def margin(self) -> float:
        """The distance from `success_probability` to the farther end of its 95% Wilson score interval.

        A censored episode could end either way, so the interval extends to the case in which all of them succeed.
        """
        count, z, distances = len(self.is_success), Z_95, []
        for rate in self.success_probability, min(self.success_probability + self.censored_fraction, 1):
            centre = (rate + z * z / 2 / count) / (1 + z * z / count)
            half_width = z * sqrt(rate * (1 - rate) / count + (z / 2 / count) ** 2) / (1 + z * z / count)
            distances.append(abs(centre - self.success_probability) + half_width)
        return max(distances)

    @property
    def mean_periods(self) -> float | None:
        """The mean over successful episodes, if there are any."""
        return float(self.period_counts[self.is_success].mean()) if self.is_success.any() else None

    @property
    def mean_minutes(self) -> float | None:
        """The mean over successful episodes, if there are any and they were timed."""
        if self.minutes is None or not self.is_success.any():
            return None
        return float(self.minutes[self.is_success].mean())


class RolloutStart(NamedTuple):
    """A state to simulate from, and the joint actions to compare in its period."""

    period: int
    states: Array  # by axis
    resources: Array  # by resource
    joint_actions: Array  # task indices, with shape (candidates, subproblems)


def simulate_policy(
    mdp: FactoredMdp,
    policy: Policy,
    episode_count: int,
    seed: int,
    *,
    record_trajectory: bool = False,
    start: RolloutStart | None = None,
    timed: bool = False,
) -> SimulationResult:
    """Simulate `episode_count` episodes of `policy`, or that many for each joint action of `start` in turn.

    The sample for a step, axis and episode depends only on `seed`, which reduces the variance of comparisons.
    """
    rng = np.random.default_rng(seed)
    sampler, precedence = mdp.get_derived(TransitionSampler), mdp.get_derived(PrecedenceGraph)
    axis_count, total_count = len(mdp.subproblems), episode_count * (len(start.joint_actions) if start else 1)
    states = np.tile(start.states if start else np.zeros(axis_count, dtype=int), (total_count, 1))
    resources = np.tile(start.resources if start else mdp.initial_resources, (total_count, 1))
    start_deficit = sum(subproblem.deficit[state] for subproblem, state in zip(mdp.subproblems, states[0], strict=True))
    deficits, names = np.full(total_count, start_deficit), list(mdp.workshop.prices)
    usage_table, usage = np.maximum(-mdp.tabulate_changes(names), 0), np.zeros((len(names), total_count))
    period_counts, is_censored = np.zeros(total_count), np.zeros(total_count, bool)
    trajectory, history = [], list[tuple[Array, ...]]()
    clock = EpisodeClock(mdp, sampler, total_count) if timed else None
    min_deficits, last_improvement = deficits.copy(), np.zeros(total_count, dtype=int)
    active, period, step_count = deficits.nonzero()[0], start.period if start else 0, 0
    while len(active) and period != mdp.horizon:
        fraction_done = period / mdp.horizon if mdp.horizon else 1 - min_deficits.mean() / mdp.initial_deficit
        report_progress("Trying the plan out", fraction_done)
        if record_trajectory:
            trajectory.append((states.copy(), resources.copy()))
        current, levels = states.take(active, axis=0), resources.take(active, axis=0)
        if start and period == start.period:
            tasks = start.joint_actions.repeat(episode_count, axis=0)
        else:
            tasks, is_active = policy.select_actions(period, current, levels)
            if not is_active.all():
                active, tasks, current, levels = (array[is_active] for array in (active, tasks, current, levels))
        tasks = precedence.break_cycles(tasks, current)
        uniform_samples = rng.random((axis_count, episode_count)).take(active % episode_count, axis=1)
        transition = sampler.sample(tasks.T, current.T, uniform_samples)
        if len(usage_table) > 1:
            changes = sampler.change_indices.take(transition.entries)
            for totals, amounts in zip(usage, usage_table.T, strict=True):
                totals[active] += amounts.take(changes).sum(axis=0)
            levels = levels + mdp.resource_changes.take(changes, axis=0).sum(axis=0)
            resources[active] = np.minimum(levels, mdp.capacities)
        if clock:
            clock.advance_period(period, active, tasks.T, transition)
            if len(history) < HISTORY_STEPS:
                count = active.searchsorted(HISTORY_EPISODES)
                history.append(tuple(rows[:count].copy() for rows in (active, current, tasks)))
        states[active] = transition.successors.T
        deficits[active] += sampler.deficit_changes.take(transition.entries).sum(axis=0)
        period_counts[active] += transition.period_counts
        period, step_count = period + 1, step_count + len(active)
        active = active[(deficits[active] > 0) & (transition.period_counts > 0)]
        if mdp.horizon is None:
            last_improvement[deficits < min_deficits] = period
            np.minimum(min_deficits, deficits, out=min_deficits)
            is_censored[active] = period - last_improvement[active] >= STALL_LIMIT
            active = active[~is_censored[active]]
    for subproblem, column in zip(mdp.subproblems, states.T, strict=True) if is_censored.any() else ():
        is_censored &= subproblem.min_steps_to_goal[column] < UNBOUNDED
    mean_usage, cost_resource = dict(zip(names, usage.mean(axis=1).tolist(), strict=True)), mdp.workshop.cost_resource
    return SimulationResult(
        is_success=deficits == 0,
        points_restored=mdp.initial_deficit - deficits,
        period_counts=period_counts,
        costs=np.array(list(mdp.workshop.prices.values())) @ usage,
        mean_usage=mean_usage,
        mean_cost=0 if cost_resource is None else mean_usage[cost_resource],
        trajectory=trajectory,
        mean_step_count=step_count / total_count,
        minutes=clock.minutes if clock else None,
        history=history,
        censored_fraction=float(is_censored.mean()),
    )


def estimate_episode_work(mdp: FactoredMdp) -> int:
    """Return roughly the tasks × periods of one episode. A subproblem's fixed overhead is about that of 10 tasks."""
    min_steps = max((int(subproblem.min_steps_to_goal[0]) % UNBOUNDED for subproblem in mdp.subproblems), default=0)
    task_count = sum(len(subproblem.tasks) + 10 for subproblem in mdp.subproblems)
    return max(task_count * min(mdp.horizon or UNBOUNDED, 4 * min_steps + 10), 1)


def simulate_briefly(mdp: FactoredMdp, policy: Policy, scale: float = 1, *, timed: bool = False) -> SimulationResult:
    """Simulate enough episodes for approximate means, times `scale`."""
    count = scale * min(BRIEF_WORK / estimate_episode_work(mdp), MAX_BRIEF_EPISODES)
    return simulate_policy(mdp, policy, max(int(count), MIN_BRIEF_EPISODES), BRIEF_SEED, timed=timed)
