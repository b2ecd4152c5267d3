"""The horizon of an odds query: how many checks fit into its limit, or into the campaign's."""

from typing import Any, NamedTuple

from repairbay.core.dice import TypedDice
from repairbay.core.errors import Refused
from repairbay.core.jobs import Job
from repairbay.core.limit_text import describe_check_limit, describe_time_limit
from repairbay.core.questions import Query
from repairbay.core.state import State
from repairbay.core.text import counted


class Horizon(NamedTuple):
    description: str
    start_time: int  # minute of the campaign
    check_count: int | None = None  # None with no limit
    minutes: int | None = None  # from `start_time`
    deadline: int | None = None  # only if the campaign's deadline is the limit


def compute_horizon(query: Query[Any, Any], state: State, job: Job) -> Horizon:
    """Return the limit that `query` gives, or else the attempts or time that `state` has left."""
    time = state.time
    if query.checks is not None:
        return Horizon(describe_check_limit(query.checks, has_clock=state.has_clock), time.clock, query.checks)
    if query.within is not None:
        description = describe_time_limit(within=query.within)
        return Horizon(description, time.clock, _count_max_checks(job, query.within), query.within)
    if not state.has_clock:
        if job.attempt_limit and not time.battle:
            return Horizon(f"in the {counted(job.attempt_limit, 'attempt')} left", time.clock, job.attempt_limit)
        return Horizon(f"in 1 attempt, assumed since {'a battle is on' if time.battle else 'none is left'}", 0, 1)
    if time.battle:
        return Horizon(describe_time_limit(in_battle=True), time.clock)
    start_time, description = _find_start_time(state, job), describe_time_limit(deadline=time.deadline)
    if time.deadline is None:
        return Horizon(description, start_time)
    minutes = max(time.deadline - start_time, 0)
    return Horizon(description, start_time, _count_max_checks(job, minutes), minutes, time.deadline)


def count_fitting_checks(job: Job, minutes: int) -> int:
    return (minutes + job.completed_minutes) // job.minutes


def _count_max_checks(job: Job, minutes: int) -> int:
    """Return the checks that fit into `minutes` after any fabrication that the first needs."""
    return count_fitting_checks(job, max(minutes - job.compute_setup_minutes(1), 0))


def _find_start_time(state: State, job: Job) -> int:
    """Return the minute at which the work can begin (G1), by playing its first check on a copy of `state`."""
    if state.time.settled == state.clock:
        return state.clock
    trial_state = state.update("time", deadline=None)
    try:
        # A detour can bring every worker up to the clock, as a journey does.
        for move in filter(None, (job.detour, job.restock_move)):
            trial_state = move.play(trial_state, TypedDice([])).state
        work = job.move.play(trial_state, TypedDice([])).work
    except Refused:
        return state.clock
    return work.start - job.compute_setup_minutes(1) if work else state.clock
