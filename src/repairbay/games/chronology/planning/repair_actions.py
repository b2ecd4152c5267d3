"""The reserve tracks. A track state is (points in the reserve, None): the level and phase of a repair job."""

from repairbay.core.planning import Gauge
from repairbay.core.workshop import (
    Effects,
    Schedule,
    Task,
    Track,
    always,
    job_effects,
    select_candidate_workers,
    short_of,
)
from repairbay.games.chronology.odds import RepairJob
from repairbay.games.chronology.planning.resource_allocation import get_part_kind, get_part_resource
from repairbay.games.chronology.planning.worker_ranking import WorkerRanking, make_repair
from repairbay.games.chronology.state import ChronologyState


def build_repair_track(
    state: ChronologyState, gauge: Gauge, goal: int, ranking: WorkerRanking, track_index: int, schedule: Schedule
) -> Track:
    """Return the track of `gauge`, with a task for each candidate worker who can pass its check."""
    name, part_count = gauge.unit, state.rules.parts_per_repair
    parts = get_part_resource(get_part_kind(state, name))
    effects_by_modifier, tasks = dict[int, Effects](), list[Task]()
    for worker in select_candidate_workers(ranking.eligible, track_index):
        move, modifier = make_repair(state, gauge, worker), ranking.modifiers[worker]
        if modifier not in effects_by_modifier:
            effects_by_modifier[modifier] = job_effects(RepairJob(state, move), goal, ((parts, -part_count),))
        earliest_start = max(state.time.free(worker), state.time.open(name))
        tasks.append(
            Task(
                f"{worker} repairs {name}'s {gauge.name}",
                effects_by_modifier[modifier],
                always(move),
                schedule.fitting(earliest_start),
                workers=(worker,),
                locks=(name,),
                needs=((parts, part_count),),
                obvious=2,
                earliest_start=earliest_start,
            )
        )
    return Track(
        f"{name} {gauge.name}",
        (gauge.level, None),
        short_of(goal),
        lambda state: (state.item[name].reserves[gauge.name], None),
        tasks,
        unit=name,
    )
