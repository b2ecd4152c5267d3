"""The journey to a city, which a plan makes at its start or not at all."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from repairbay.core.dice import RandomDice
from repairbay.core.durations import format_duration
from repairbay.core.messages import Message, OptionRef, Placeholder
from repairbay.core.workshop import OmittedChoice, PlanStep
from repairbay.games.lur_asko.moves.bookkeeping import Travel
from repairbay.games.lur_asko.planning.context import PlanningContext
from repairbay.games.lur_asko.state import LurAskoState

NO_TRAVEL = OmittedChoice(
    "travel",
    "stay in the field",
    Message(t"To let it go to a city, give the journey's time with {OptionRef('travel', Placeholder('DURATION'))}."),
)


class Journey(NamedTuple):
    step: PlanStep
    state: LurAskoState  # on arrival


def build_journey(state: LurAskoState, minutes: int) -> Journey:
    move = Travel(place="city", duration=minutes or None)
    description = "The party travels to a city" + (f", which takes {format_duration(minutes)}" if minutes else "")
    return Journey(PlanStep(description, move), move.play(state, RandomDice(Random(0))).state)


def plan_journey(context: PlanningContext, minutes: int | None) -> Journey | None:
    """Return the journey of `minutes`, or None if `minutes` is None or a city could not help after that long."""
    return build_journey(context.state, minutes) if minutes is not None and can_city_help(context, minutes) else None


def can_city_help(context: PlanningContext, journey_minutes: int = 0) -> bool:
    """Return whether the party is in the field, and could do work in a city that it cannot do as well here."""
    state, settings = context.state, context.state.rules
    targets = [state.get_target(name) for name in context.goals]
    if state.in_city or not targets:
        return False
    if not context.coins and all(context.stock[target.kind] < state.get_pounds_per_point(target) for target in targets):
        return False
    durations = [settings.shop_minutes] if context.coins >= settings.shop_fee else []
    has_easing = settings.city_easing and (settings.easing == "dice" or settings.easing_step)
    is_limited = any(
        target.lost_limbs or max(target.degrees.values(), default=0) > min(context.competences, default=0)
        for target in targets
    )
    if context.workers and (has_easing or is_limited or (context.coins and context.undersupplied_targets)):
        durations.append(settings.repair_minutes - max(target.progress for target in targets))
    deadline = state.time.deadline
    return any(deadline is None or state.clock + journey_minutes + minutes <= deadline for minutes in durations)


def iter_later_journeys(context: PlanningContext, journey: Journey) -> Iterator[OmittedChoice]:
    """Yield an omitted choice if working in the field before `journey` could be better than either alternative.

    Work is never worse in a city. So it takes idle time before the party can leave, or a roll that shows whether the
    journey is worth the period that it costs.
    """
    schedule, time = context.schedule, context.state.time
    if schedule.deadline is None or not context.workers:
        return
    before, after = (
        (schedule.deadline - start) // schedule.period_minutes for start in (schedule.start, journey.state.clock)
    )
    has_idle_time = min(map(time.free, context.workers)) < time.clock
    if has_idle_time or (before > after > 1 and not context.is_unreachable):
        yield OmittedChoice("travel", "travel at once or not at all", "Ask again after each roll, to decide afresh.")
