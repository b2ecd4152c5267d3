"""State augmentation for stock that arrives, or that the worker makes, while the job is in progress.

A delay for stock makes the number of checks before the deadline depend on the dice. Adding the time and the units used
to the state restores the Markov property, and idle steps keep the number of steps fixed.
"""

from collections.abc import Hashable
from copy import replace
from typing import Any, NamedTuple

from repairbay.analysis.odds.horizon import Horizon, count_fitting_checks
from repairbay.analysis.odds.markov_chain import MarkovChain, ProblemTooLargeError
from repairbay.core.chance import Spread, mapped
from repairbay.core.jobs import Job, Step, Stop
from repairbay.core.messages import OptionRef


def can_wait_for_stock(job: Job, start_time: int) -> bool:
    """Return whether any unit of stock arrives after the earliest check that could use it."""
    return any(
        arrival > start_time + index * job.minutes + job.compute_setup_minutes(index + 1)
        for index, arrival in enumerate(job.stock_arrival_times)
    )


def build_delayed_chain(job: Job, horizon: Horizon, goal: int) -> MarkovChain:
    """Return the chain of `job` to the level `goal`, augmented for `horizon`, on which its size depends."""
    try:
        return MarkovChain(DelayedStockJob(job, horizon), goal)
    except ProblemTooLargeError:
        raise ProblemTooLargeError(
            t"That limit is too long to follow the stock that is being made. "
            t"Give a shorter one, with {OptionRef('checks')} or {OptionRef('within')}."
        ) from None


class DelayedPhase(NamedTuple):
    inner_phase: Hashable
    minute: int  # the end of the last step. It skips the checks after the last arrival, which keeps the chain small.
    ready_minute: int  # the end of the fabrication that the next check needs, or else `minute`
    units_used: int
    item_count: int  # made for the checks so far


class DelayedStockJob(Job):
    """`job` within `horizon`, with a `DelayedPhase`. Each check that a delay displaces is an idle step.

    If the limit is a number of checks, delays displace none, and the phase only counts the items made.
    """

    def __init__(self, job: Job, horizon: Horizon) -> None:
        vars(self).update(vars(job))
        assert horizon.check_count is not None
        self._job, self._check_limit, self._is_timed = job, horizon.check_count, horizon.minutes is not None
        start = horizon.start_time + self._get_setup_minutes(1)
        self._deadline = start + 1 if horizon.minutes is None else horizon.start_time + horizon.minutes
        self._arrival_times = job.stock_arrival_times if horizon.deadline is not None else ()
        self._last_arrival_time = min(max(self._arrival_times, default=0), self._deadline)
        self.phase, self.stock = DelayedPhase(job.phase, start, start, 0, 0), None

    def _get_setup_minutes(self, unit: int) -> int:
        """Return the minutes of fabrication for the unit with the 1-based index `unit`."""
        return (self.compute_setup_minutes(unit) - self.compute_setup_minutes(unit - 1)) if self._is_timed else 0

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        inner_phase, minute, ready_minute, units_used, item_count = phase
        if units_used == self._job.stock:
            return Stop(self._job.out_of_stock_reason)
        if ready_minute >= self._deadline or units_used == self._check_limit:
            return Stop("Time runs out.")
        start = max([ready_minute, *self._arrival_times[units_used : units_used + 1]])
        if count_fitting_checks(self, self._deadline - start) < count_fitting_checks(self, self._deadline - minute):
            idle_end = min(minute + self.minutes, start)
            return Step(0, False, DelayedPhase(inner_phase, idle_end, start, units_used, item_count))
        inner_terms = self._job.terms(level, inner_phase)
        if isinstance(inner_terms, Stop):
            return inner_terms
        if not self.fabrication:
            return inner_terms, min(start + self.minutes, self._last_arrival_time), units_used
        # A later fabrication displaces checks according to the minute modulo `self.minutes`, which this preserves.
        return inner_terms, start + self.minutes * (start < self._last_arrival_time), units_used

    def check(self, terms: Any) -> Spread[Step]:
        if isinstance(terms, Step):
            return {terms: 1}
        inner_terms, end, units_used = terms
        item_count = self.fabrication.count_items(units_used + 1) if self.fabrication else 0

        def augment_step(step: Step) -> Step:
            ready_minute = end + step.uses * self._get_setup_minutes(units_used + 2)
            return replace(step, phase=DelayedPhase(step.phase, end, ready_minute, units_used + step.uses, item_count))

        return mapped(self._job.check(inner_terms), augment_step)
