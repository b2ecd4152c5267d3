"""The tracks that produce parts, one for each worker. A track state is None, or (kind of part, periods left)."""

from typing import Any

from repairbay.core.workshop import Effect, Schedule, Task, Track, always
from repairbay.games.chronology.moves.fabrication import Fabricate
from repairbay.games.chronology.planning.resource_allocation import (
    FABRICATION_BUDGET,
    RAW_RESOURCES,
    get_part_resource,
)
from repairbay.games.chronology.state import ChronologyState

MAX_BATCH_SIZE = 6  # parts that one worker makes in a period; each size is another action class


def build_fabrication_track(state: ChronologyState, worker: str, kinds: list[str], schedule: Schedule) -> Track:
    """Return a track with no deficit, on which `worker` makes parts of `kinds`. A slow part is a long action."""
    settings, earliest_start = state.rules, state.time.free(worker)
    period_count = -(-settings.fabricate_minutes // schedule.period_minutes)
    is_long = period_count > 1

    def build_task(kind: str, count: int) -> Task:
        consumption = (FABRICATION_BUDGET, -count), (RAW_RESOURCES, -count * settings.resources_per_part)
        effect: Effect = (None, 1.0, (*consumption, (get_part_resource(kind), count)))
        if is_long:
            effect = ((kind, period_count - 1), 1.0, consumption)
        minutes = count * settings.fabricate_minutes
        periods = schedule.fitting(earliest_start, minutes - (period_count - 1) * schedule.period_minutes)
        return Task(
            f"{worker} makes {count} {kind} part{'s' * (count > 1)}",
            lambda track_state: None if track_state else [effect],
            always(Fabricate(kind=kind, by=worker, count=count)),
            # A part is useful only if a period is left for a repair.
            periods if schedule.horizon is None else range(periods.start, schedule.horizon - period_count),
            workers=(worker,),
            needs=((FABRICATION_BUDGET, count),),
            produces=get_part_resource(kind),
            obvious=1,
            duration=lambda _: minutes,
            is_long=is_long,
        )

    max_count = min(max(schedule.period_minutes // settings.fabricate_minutes, 1), MAX_BATCH_SIZE)
    tasks = [build_task(kind, count) for kind in kinds for count in range(1, max_count + 1)]
    if is_long:
        periods = schedule.fitting(earliest_start)
        tasks.append(Task("", _continue_fabrication, lambda _: None, periods, (worker,), duration=lambda _: 0))
    return Track(f"{worker}'s bench", None, lambda _: 0, lambda _: None, tasks, is_busy=bool if is_long else None)


def _continue_fabrication(track_state: Any) -> list[Effect] | None:
    if track_state is None:
        return None
    kind, periods_left = track_state
    if periods_left > 1:
        return [((kind, periods_left - 1), 1.0, ())]
    return [(None, 1.0, ((get_part_resource(kind), 1),))]
