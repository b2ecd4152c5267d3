"""The tasks in which one crew begins a repair, and an expert takes over for the last hour and the roll.

Periods are aligned to the deadline, so an expert can have whole hours that no period's repair uses. Each such hour is a
slot at the end of one period, and a lock gives it to one task. A slot is entered after the expert's own repair.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import replace
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from repairbay.core.durations import format_duration
from repairbay.core.workshop import Effect, Effects, PlanStep, Task
from repairbay.games.lur_asko.moves.repair import Repair
from repairbay.games.lur_asko.planning.context import HOUR, PlanningContext
from repairbay.games.lur_asko.planning.crews import Crew
from repairbay.games.lur_asko.planning.repair_actions import apply_if_paused, build_repair_task
from repairbay.games.lur_asko.planning.roll_effects import RollEffects
from repairbay.games.lur_asko.planning.target_context import TargetContext, TargetState

MAX_EXPERTS = 2  # by TN, besides the most competent worker; each multiplies the tasks
MAX_WORKERS_FOR_PAIRS = 4  # in a larger party, a repair is begun by one worker only


class _Slot(NamedTuple):
    expert: str
    period: int
    end: int  # the minute
    ready: int  # the minute from which all of this expert's slots can run, in any order
    is_expert_busy: bool  # the expert has no time for a whole repair in `period`

    @property
    def lock(self) -> str:
        return f"{self.expert}\n{self.end}"  # no name has a line break, so this is no worker's name


def add_handover_tasks(
    context: PlanningContext, subjects: Mapping[str, TargetContext], tasks: Mapping[str, list[Task]]
) -> None:
    """Append the handovers to `tasks`, which holds each target's whole repairs, and lock the slots that those use."""
    schedule, minutes = context.schedule, context.state.rules.repair_minutes
    if schedule.deadline is None or context.constrained_targets or not HOUR < minutes == schedule.period_minutes:
        return
    is_eligible = (name for name in context.workers if not context.crews.get_crew((name,)).bodies)
    experts = dict.fromkeys([*islice(is_eligible, MAX_EXPERTS), *context.crews.most_competent])
    repairs = [task for target_tasks in tasks.values() for task in target_tasks]
    slots = [slot for expert in experts for slot in _list_slots(context, expert, repairs)]

    @cache
    def list_locks(workers: tuple[str, ...], period: int) -> tuple[str, ...]:
        return tuple(slot.lock for slot in slots if slot.expert in workers and slot.period == period)

    for name, subject in subjects.items() if slots else ():
        for index, task in enumerate(tasks[name]):
            if task.rounds.stop <= context.get_fitting_periods(task.earliest_start).start:  # it resumes a paused repair
                tasks[name][index] = replace(task, locks=task.locks + list_locks(task.workers, task.rounds.start))
        tasks[name].extend(_iter_handovers(subject, slots, list_locks))


def _list_slots(context: PlanningContext, expert: str, repairs: Sequence[Task]) -> list[_Slot]:
    """Return the hours that `expert` has to spare, in the period in which they become free or else in the next."""
    schedule, crew = context.schedule, context.crews.get_crew((expert,))
    assert schedule.deadline is not None
    if crew.bodies or (schedule.deadline - crew.earliest_start) % schedule.period_minutes < HOUR:
        return []
    first_period = context.get_fitting_periods(crew.earliest_start).start
    for period in range(max(first_period - 1, 0), min(first_period + 1, schedule.horizon or 0)):
        end, is_busy = schedule.get_period_end(period), period < first_period
        # The latest minute at which a whole repair of this period can start. Earlier work can delay them all.
        latest = end - schedule.period_minutes
        starts = [task.earliest_start for task in repairs if period in task.rounds and task.earliest_start <= latest]
        if is_busy and not starts and not any(period in task.rounds for task in repairs):
            continue
        if starts and all(task.rounds.start >= period for task in repairs if task.rounds):
            latest = max(starts)
        ready = max(latest + schedule.period_minutes - HOUR * is_busy if starts else 0, crew.earliest_start)
        return [_Slot(expert, period, slot_end, ready, is_busy) for slot_end in range(end, ready + HOUR - 1, -HOUR)]
    return []


def _iter_handovers(
    subject: TargetContext, slots: Sequence[_Slot], list_locks: Callable[[tuple[str, ...], int], tuple[str, ...]]
) -> Iterator[Task]:
    context, rolls, start = subject.context, RollEffects(subject), TargetState.from_target(subject.target)
    max_size = (subject.owner is not None) + (2 if len(context.workers) <= MAX_WORKERS_FOR_PAIRS else 1)
    # The weakest crew comes first, so that it wins a tie.
    crews = sorted((crew for crew in subject.crews[::-1] if len(crew.members) <= max_size), key=lambda c: c.easing)
    combine = cache(lambda begin, finish: finish if begin is finish else partial(_apply_if_begun, begin, finish))
    is_last_hour = subject.get_roll_minutes(start) <= HOUR
    for slot in slots:
        periods = range(slot.period, slot.period + 1)
        for crew in crews:
            earliest_start = max(subject.earliest_start, crew.earliest_start)
            if slot.expert in crew.members:
                # The last hour of a paused repair takes one slot, and leaves the expert's others free.
                if is_last_hour and slot.is_expert_busy and earliest_start <= slot.ready:
                    helpers = tuple(name for name in crew.members if name != slot.expert)
                    task = build_repair_task(subject, rolls, crew, partial(apply_if_paused, rolls.get_effects(crew)))
                    locks = (*task.locks, slot.lock, *list_locks(helpers, slot.period))
                    yield replace(task, rounds=periods, workers=helpers, locks=locks, dominates_idle=False, obvious=0)
                continue
            # The expert replaces the best member who is not the owner, which keeps the Easing (L10).
            replaced = next((name for name in crew.members if name != subject.owner), None)
            members = (slot.expert, *(name for name in crew.members if name != replaced))
            if (
                is_last_hour
                or slot.period not in context.get_fitting_periods(earliest_start)
                or len(members) > subject.state.rules.max_crew
            ):
                continue
            finisher = context.crews.get_crew(members)
            if rolls.get_rollers(crew) == rolls.get_rollers(context.crews.get_crew((slot.expert, *crew.members))):
                continue  # the expert would not roll
            effects = rolls.get_effects(finisher, crew.easing)
            if rolls.get_rollers(crew)[0][0] < subject.max_competence:
                effects = combine(rolls.get_effects(crew), effects)
            task, original = (
                build_repair_task(subject, rolls, finisher, effects),
                build_repair_task(subject, rolls, crew, effects),
            )
            yield replace(
                task,
                says=f"{finisher.describe_work('finish')} {subject.name}, in its last hour",
                rounds=periods,
                workers=crew.members,
                locks=(*task.locks, slot.lock, *list_locks(crew.members, slot.period)),
                preconditions=original.preconditions,
                obvious=0,
                earliest_start=slot.end - subject.get_roll_minutes(start),
                setup=partial(_list_first_steps, subject, crew),
            )


def _apply_if_begun(begin: Effects, finish: Effects, track_state: TargetState) -> Sequence[Effect] | None:
    """Return the outcomes of `finish`, if the less competent crew of `begin` may start the repair (L4)."""
    return finish(track_state) if begin(track_state) else None


def _list_first_steps(subject: TargetContext, crew: Crew, track_state: TargetState) -> list[PlanStep]:
    minutes = subject.get_roll_minutes(track_state) - HOUR
    description = f"{crew.describe_work('work')} on {subject.name} for {format_duration(minutes)}"
    return [PlanStep(description, Repair(target=subject.name, by=crew.members, duration=minutes))]
