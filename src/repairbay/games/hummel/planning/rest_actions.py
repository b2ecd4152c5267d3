"""The OST tracks. A track state is (OST, consecutive failures), or (`ASLEEP`, periods left): sleep is a long action."""

from collections.abc import Iterator
from functools import cache, partial
from math import ceil
from typing import Any

from repairbay.core.workshop import Effect, Schedule, Task, Track, always, job_effects
from repairbay.games.hummel.moves.rest import Sleep, Unwind
from repairbay.games.hummel.odds import UnwindJob
from repairbay.games.hummel.state import HummelState

ASLEEP = "asleep"


def _is_asleep(track_state: Any) -> bool:
    return bool(track_state[0] == ASLEEP)


class RestActionBuilder:
    """For the tank of `unwind`, whose OST must reach `goal`."""

    def __init__(self, state: HummelState, unwind: Unwind, goal: int, schedule: Schedule) -> None:
        self._state, self._unwind, self._goal, self._schedule = state, unwind, goal, schedule
        self._name, self._job = unwind.tank, UnwindJob(state, unwind)
        self._compute_check_effects = cache(job_effects(self._job, goal))

    def build_track(self) -> Track:
        name, schedule = self._name, self._schedule
        earliest_start = self._state.time.free(name)
        full_periods, usable_periods = schedule.fitting(earliest_start), schedule.fitting(earliest_start, 1)
        tasks = list(self._iter_tasks(schedule.period_minutes, full_periods))
        if usable_periods and usable_periods.start < full_periods.start:
            # The tank becomes free partway through a period.
            minutes = schedule.get_period_end(usable_periods.start) - earliest_start
            tasks = [*self._iter_tasks(minutes, usable_periods[:1]), *tasks]
        return Track(
            f"{name} OST",
            (self._job.level, self._job.phase),
            self._get_deficit,
            lambda state: (state.tank[name].ost, state.tank[name].unwind_failures),
            [task for task in tasks if task.rounds],
            is_busy=_is_asleep,
            unit=name,
        )

    def _get_deficit(self, track_state: Any) -> int:
        return self._job.whole if _is_asleep(track_state) else max(self._goal - track_state[0], 0)

    def _iter_tasks(self, minutes: int, periods: range) -> Iterator[Task]:
        """Yield the tasks for `periods` in which the tank has `minutes` free. The first also continues a sleep."""
        name, settings, schedule = self._name, self._state.rules, self._schedule
        check_count = minutes // settings.unwind_minutes
        yield Task(
            f"{name} unwinds" + (f", up to {check_count} times in a row" if check_count > 1 else ""),
            partial(self._compute_unwind_effects, check_count),
            lambda track_state: None if _is_asleep(track_state) else self._unwind,
            periods,
            workers=(name,),
            repeat_count=check_count,
            dominates_idle=True,
            obvious=1,
            duration=partial(self._compute_unwind_minutes, check_count),
        )
        # A sleep that lasts a whole number of periods gains nothing by starting in a short one.
        if minutes == schedule.period_minutes or settings.sleep_minutes % schedule.period_minutes:
            extra_periods = ceil((settings.sleep_minutes - minutes) / schedule.period_minutes)
            stop = periods.stop if schedule.horizon is None else min(periods.stop, schedule.horizon - extra_periods)
            yield Task(
                f"{name} sleeps",
                partial(self._compute_sleep_effects, extra_periods),
                always(Sleep(tank=name)),
                range(periods.start, stop),
                workers=(name,),
                obvious=2,
                duration=lambda _: settings.sleep_minutes,
                is_long=extra_periods > 0,
            )

    def _advance_sleep(self, periods_left: int) -> list[Effect]:
        return [((ASLEEP, periods_left) if periods_left > 0 else (self._job.whole, 0), 1.0, ())]

    def _compute_sleep_effects(self, extra_periods: int, track_state: Any) -> list[Effect] | None:
        return None if _is_asleep(track_state) or track_state[0] >= self._goal else self._advance_sleep(extra_periods)

    def _compute_unwind_effects(self, max_count: int, track_state: Any) -> list[Effect] | None:
        if _is_asleep(track_state):
            return self._advance_sleep(track_state[1] - 1)
        if not max_count or not self._compute_check_effects(track_state):
            return None
        distribution, _ = self._repeat_unwinding(max_count, track_state)
        return [(next_state, probability, ()) for next_state, probability in distribution.items()]

    def _compute_unwind_minutes(self, max_count: int, track_state: Any) -> float:
        """Return the mean minutes of up to `max_count` checks. A sleep is timed by the task that starts it."""
        if _is_asleep(track_state):
            return 0
        _, mean_count = self._repeat_unwinding(max_count, track_state)
        return mean_count * self._state.rules.unwind_minutes

    def _repeat_unwinding(self, max_count: int, track_state: Any) -> tuple[dict[Any, float], float]:
        """Return the distribution of states after up to `max_count` checks, and the mean number that are made."""
        distribution, mean_count = {track_state: 1.0}, 0.0
        for _ in range(max_count):
            previous, distribution = distribution, {}
            for source, probability in previous.items():
                outcomes = self._compute_check_effects(source)
                mean_count += probability if outcomes else 0
                for next_state, step_probability, _ in outcomes or [(source, 1.0, ())]:
                    distribution[next_state] = distribution.get(next_state, 0) + probability * step_probability
        return distribution, mean_count
