"""The tasks in which one crew does a whole repair of one target."""

from collections.abc import Iterator, Sequence
from copy import replace
from functools import cache, partial

from repairbay.core.workshop import Effect, Effects, Task, always
from repairbay.games.lur_asko.moves.repair import Repair
from repairbay.games.lur_asko.planning.crews import Crew
from repairbay.games.lur_asko.planning.roll_effects import RollEffects
from repairbay.games.lur_asko.planning.target_context import TargetContext, TargetState


def iter_repair_tasks(subject: TargetContext) -> Iterator[Task]:
    """Yield a task for each crew that has access to the target, and a variant that finishes its paused repair."""
    rolls, schedule, progress = RollEffects(subject), subject.context.schedule, subject.target.progress
    restrict_to_paused = cache(lambda effects: partial(apply_if_paused, effects))
    for crew in subject.crews:
        task = build_repair_task(subject, rolls, crew, rolls.get_effects(crew))
        yield task
        if not progress:
            continue
        # The rest of a paused repair can fit into a period that is too short for a whole one.
        periods = schedule.fitting(task.earliest_start, subject.state.rules.repair_minutes - progress)
        if periods := range(periods.start, min(periods.stop, task.rounds.start)):
            yield replace(task, effects=restrict_to_paused(task.effects), rounds=periods, dominates_idle=False)


def build_repair_task(subject: TargetContext, rolls: RollEffects, crew: Crew, effects: Effects) -> Task:
    state, name, members = subject.state, subject.name, crew.members
    earliest_start = max(subject.earliest_start, crew.earliest_start)
    return Task(
        f"{crew.describe_work('repair')} {name}",
        effects,
        always(Repair(target=name, by=members)),
        subject.context.get_fitting_periods(earliest_start),
        workers=members,
        locks=subject.locked_characters,
        preconditions=tuple([(body, _is_closed) for body in crew.bodies if state.tech[body].progress and body != name]),
        dominates_idle=not subject.is_constrained,
        obvious=int(len(members) == 1 or (len(members) == 2 and subject.owner is not None)),
        earliest_start=earliest_start,
        duration=subject.get_roll_minutes,
        minimum_draw=subject.get_minimum_draw if subject.is_truncatable or subject.can_run_short else None,
        sufficient_draw=partial(rolls.compute_sufficient_pounds, effects) if subject.can_run_short else None,
    )


def _is_closed(track_state: TargetState) -> bool:
    return not track_state.progress


def apply_if_paused(effects: Effects, track_state: TargetState) -> Sequence[Effect] | None:
    return effects(track_state) if track_state.progress else None
