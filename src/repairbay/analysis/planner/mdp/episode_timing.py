"""The game time that simulated episodes take."""

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.transition_sampling import Transition, TransitionSampler, concatenate_tables


class EpisodeClock:
    """Starts each period as soon as the results of the one before are known, as `auto` does.

    The schedule aligns periods to the deadline, so a period's index gives only an upper bound on its end.
    """

    def __init__(self, mdp: FactoredMdp, sampler: TransitionSampler, episode_count: int) -> None:
        subproblems, schedule = mdp.subproblems, mdp.workshop.schedule
        self._subproblems, self._sampler, self._schedule = subproblems, sampler, schedule
        tasks = (task for subproblem in subproblems for task in subproblem.tasks)
        self._earliest_starts = np.array([schedule.get_earliest_start(task) - schedule.start for task in tasks])
        # By row. The first row of an axis is its idle action, so `_is_busy` can also be indexed by offset state.
        self._is_available = concatenate_tables(subproblem.action_mask for subproblem in subproblems)
        self._is_busy = concatenate_tables(item.is_busy | np.zeros_like(item.action_mask) for item in subproblems)
        self._durations = concatenate_tables(  # mean minutes; NaN until `Task.duration` is called, on first use
            np.where(is_available, np.nan if task.duration else schedule.period_minutes, 0.0)
            for subproblem in subproblems
            for is_available, task in zip(subproblem.action_mask, subproblem.action_classes, strict=True)
        )
        self._task_ends = np.zeros((len(subproblems), episode_count)) if self._is_busy.any() else None
        self.minutes = np.zeros(episode_count)  # since the schedule's start

    def _compute_durations(self, rows: Array) -> Array:
        durations = self._durations.take(rows)
        if not (missing := list(set(rows[np.isnan(durations)].tolist()))):
            return durations
        for row, axis in zip(missing, self._sampler.row_offsets.searchsorted(missing, side="right") - 1, strict=True):
            subproblem = self._subproblems[axis]
            action_class, state = divmod(row - self._sampler.row_offsets[axis], len(subproblem.states))
            get_duration = subproblem.action_classes[action_class].duration
            self._durations[row] = get_duration and get_duration(subproblem.states[state])
        return self._durations.take(rows)

    def advance_period(self, period: int, episodes: Array, tasks: Array, transition: Transition) -> None:
        """Add `transition` to the time of `episodes`. `tasks` has shape (axes, episodes)."""
        sampler, schedule, rows = self._sampler, self._schedule, transition.rows
        starts = period_start = self.minutes[episodes]
        if self._earliest_starts.any():
            starts = np.maximum(period_start, self._earliest_starts.take(tasks + sampler.task_offsets))
        durations, has_result = self._compute_durations(rows), self._is_available.take(rows)
        if self._task_ends is not None:
            starts = np.where(self._is_busy.take(rows), self._task_ends.take(episodes, axis=1), starts)
            self._task_ends[:, episodes] = starts + durations
            has_result &= ~self._is_busy.take(transition.successors + sampler.row_offsets[:, None])
        period_end = np.maximum(period_start, ((starts + durations) * has_result).max(axis=0))
        if schedule.horizon is not None:
            period_end = np.minimum(period_end, schedule.get_period_end(period) - schedule.start)
        self.minutes[episodes] += (period_end - period_start) * transition.period_counts
