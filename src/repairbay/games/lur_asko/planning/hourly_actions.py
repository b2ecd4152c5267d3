"""The tasks of a plan whose periods are hours, so that any crew can take over any repair on a whole hour.

A target's state then includes its progress and held Easing, which only a small party can afford.
"""

from collections.abc import Collection, Iterator, Sequence
from copy import replace
from functools import cache, partial
from math import inf

from repairbay.core.durations import format_duration
from repairbay.core.workshop import Effect, PlanStep, Schedule, Task
from repairbay.games.lur_asko.moves.repair import Repair
from repairbay.games.lur_asko.planning.context import HOUR, PlanningContext
from repairbay.games.lur_asko.planning.crews import Crew, Rollers
from repairbay.games.lur_asko.planning.repair_actions import build_repair_task
from repairbay.games.lur_asko.planning.roll_effects import RollEffects
from repairbay.games.lur_asko.planning.target_context import TargetContext, TargetState

# Joint states × hours × tasks, for each second of `think`. The solve takes about a third of that time.
WORK_PER_THINK_SECOND = 15_000_000
MIN_ESTIMATED_HOURS = 24  # once a second roll fits, so that a slightly longer limit rarely loses the hourly plan


def estimate_think_seconds(context: PlanningContext, subjects: Collection[TargetContext]) -> float:
    """Return the least `think` for an hourly plan. It is infinite unless the problem has only rolls from stock."""
    deadline, minutes = context.schedule.deadline, context.state.rules.repair_minutes
    if deadline is None or context.can_use_shop or context.allocation.purchases or context.constrained_targets:
        return inf
    if minutes <= HOUR or any(subject.locked_characters for subject in subjects):
        return inf
    hour_count, state_count = (deadline - context.schedule.start) // HOUR, 1.0
    phase_count = 1 + (minutes - 1) // HOUR * min(len(context.workers), context.state.rules.max_crew)
    for subject in subjects:
        damage_count = 1
        if deadline + subject.target.progress - subject.earliest_start >= 2 * minutes:
            damage_count += max(subject.target.damage - subject.goal - context.min_pass_points, 0)
            hour_count = max(hour_count, MIN_ESTIMATED_HOURS)
        state_count *= 1 + phase_count * damage_count
    return state_count * hour_count * sum(len(subject.crews) for subject in subjects) / WORK_PER_THINK_SECOND


def iter_hourly_tasks(subject: TargetContext, schedule: Schedule) -> Iterator[Task]:
    """Yield a task for each crew, which works on the target for one period of `schedule`."""
    rolls = RollEffects(subject)
    bind = cache(lambda rollers, easing: partial(_compute_effects, subject, rolls, rollers, easing))
    for crew in subject.crews:
        task = build_repair_task(subject, rolls, crew, bind(rolls.get_rollers(crew), crew.easing))
        yield replace(
            task,
            says=f"{crew.describe_work('work')} on {subject.name} for {format_duration(HOUR)}",
            move=partial(_make_move, subject, crew),
            rounds=schedule.fitting(task.earliest_start),
            dominates_idle=False,  # a small crew lowers the Easing of the whole repair (L10)
            duration=lambda track_state: min(subject.get_roll_minutes(track_state), HOUR),
        )


def merge_hours(earlier: PlanStep, later: PlanStep) -> PlanStep:
    """Return the one step that replaces a crew's consecutive steps on a repair."""
    first, second = earlier.move, later.move
    assert isinstance(first, Repair) and isinstance(second, Repair)
    minutes = None if first.duration is None or second.duration is None else first.duration + second.duration
    activity = earlier.description.rpartition(" for ")[0]
    ending = f" for {format_duration(minutes)}" if minutes else ", up to the roll"
    return PlanStep(activity + ending, replace(first, duration=minutes))


def _make_move(subject: TargetContext, crew: Crew, track_state: TargetState) -> Repair:
    duration = HOUR if subject.get_roll_minutes(track_state) > HOUR else None
    return Repair(target=subject.name, by=crew.members, duration=duration)


def _compute_effects(
    subject: TargetContext, rolls: RollEffects, rollers: Rollers, easing: int, track_state: TargetState
) -> Sequence[Effect] | None:
    damage, degrees, progress, held_easing = track_state
    if subject.get_roll_minutes(track_state) <= HOUR:
        return rolls.compute_effects(rollers, easing, track_state)
    if not progress and not rolls.compute_effects(rollers, easing, track_state):
        return None
    return [(TargetState(damage, degrees, progress + HOUR, min(easing, held_easing) if progress else easing), 1.0, ())]
