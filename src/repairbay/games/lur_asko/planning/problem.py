"""Lur-Asko's decisions: where to work, how the crew splits, rolling against the shop, and buying materials."""

from collections.abc import Callable, Sequence
from copy import replace
from functools import partial

from repairbay.core.commands import include_if
from repairbay.core.limits import MAX_DECIMAL_PLACES
from repairbay.core.planning import Brief, Gauge
from repairbay.core.records import to_decimal
from repairbay.core.resources import ResourceKey
from repairbay.core.text import listing
from repairbay.core.workshop import (
    UNBOUNDED,
    OmittedChoice,
    PlanStep,
    PurchasableResource,
    Resource,
    Schedule,
    SharedResource,
    Task,
    Track,
    Workshop,
)
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import format_pounds
from repairbay.games.lur_asko.moves.city import Buy
from repairbay.games.lur_asko.planning.context import HOUR, PlanningContext
from repairbay.games.lur_asko.planning.handover_actions import add_handover_tasks
from repairbay.games.lur_asko.planning.hourly_actions import estimate_think_seconds, iter_hourly_tasks, merge_hours
from repairbay.games.lur_asko.planning.journey import (
    NO_TRAVEL,
    build_journey,
    can_city_help,
    iter_later_journeys,
    plan_journey,
)
from repairbay.games.lur_asko.planning.omitted_choices import can_handover_help, iter_omitted_choices
from repairbay.games.lur_asko.planning.repair_actions import iter_repair_tasks
from repairbay.games.lur_asko.planning.resource_allocation import (
    COINS,
    MATERIAL_KINDS,
    PURSE,
    get_material_resource,
    to_micropounds,
)
from repairbay.games.lur_asko.planning.shop_actions import iter_shop_tasks
from repairbay.games.lur_asko.planning.target_context import TargetContext, TargetState
from repairbay.games.lur_asko.state import LurAskoState

SENSITIVITY_COINS = 10  # added in the sensitivity case
MIN_PURCHASE_POUNDS = 0.001


def list_gauges(state: LurAskoState) -> list[Gauge]:
    return [Gauge(name, "damage", -target.damage, 0) for name, target in state.targets.items()]


def list_resources(state: LurAskoState) -> dict[ResourceKey, float]:
    """Return the coins, and the pounds of each kind of materials."""
    materials: dict[ResourceKey, float] = {
        f"{kind} materials": float(state.get_materials(kind)) for kind in MATERIAL_KINDS
    }
    return {COINS: state.party.coins, **materials}


def build_workshop(state: LurAskoState, brief: Brief) -> Workshop:
    """Return one track for each vehicle or tech whose damage is above its goal. A journey to a city is a variant."""
    goals = {gauge.unit: -goal for gauge, goal in brief.goals(list_gauges(state)).items() if gauge.level < goal}
    context = _build_context(state, brief, goals)
    journey = plan_journey(context, brief.get_option("travel"))
    if journey is None:
        return _build_for_context(context, brief, state)

    def build_with_journey() -> Workshop:
        arrival = _build_context(journey.state, brief, goals)
        return _build_for_context(arrival, brief, state, (journey.step,), omitted)

    omitted = tuple(iter_later_journeys(context, journey))
    if context.is_unreachable:
        return build_with_journey()
    workshop = _build_for_context(context, brief, state, omitted=omitted)
    return replace(workshop, variants=(*workshop.variants, build_with_journey))


def _build_context(
    state: LurAskoState, brief: Brief, goals: dict[str, int], max_task_minutes: int = UNBOUNDED
) -> PlanningContext:
    """`goals` is the damage that may remain, by target."""
    spendable = brief.subtract_reserves(list_resources(state))
    coins = int(spendable[COINS]) if brief.allows_spending else 0
    stock = {kind: to_decimal(round(spendable[f"{kind} materials"], MAX_DECIMAL_PLACES)) for kind in MATERIAL_KINDS}
    return PlanningContext(state, brief, goals, coins, stock, max_task_minutes)


def _build_for_context(
    context: PlanningContext,
    brief: Brief,
    origin: LurAskoState,
    opening_steps: Sequence[PlanStep] = (),
    omitted: Sequence[OmittedChoice] = (),
) -> Workshop:
    """`origin` is the state before `opening_steps`, and `omitted` holds the journeys that the plan leaves out."""
    state, goals = context.state, context.goals
    subjects = {name: TargetContext(context, name) for name in goals}
    if context.constrained_targets:
        # The last track draws first. That should be the cheapest per point, and then the one that can use least.
        order = sorted(
            subjects.values(), key=lambda subject: (subject.point_usage, subject.target.damage - subject.goal)
        )
        subjects = {subject.name: subject for subject in reversed(order)}
    tasks = {name: list(iter_repair_tasks(subject)) for name, subject in subjects.items()}
    add_handover_tasks(context, subjects, tasks)
    has_cost = context.can_use_shop or context.allocation.price
    cases = []
    if state.in_city and (context.is_purse_binding or context.undersupplied_targets):
        richer_state = origin.update("party", coins=origin.party.coins + SENSITIVITY_COINS)
        cases.append((f"{SENSITIVITY_COINS} more coins", richer_state))
    if brief.get_option("travel") is None and can_city_help(context):
        cases.append(("being in a city (the journey is not counted)", build_journey(state, 0).state))
        omitted = [NO_TRAVEL]
    hourly_seconds = estimate_think_seconds(context, subjects.values())
    is_hourly = hourly_seconds < brief.asked.think and can_handover_help(context)
    workshop = Workshop(
        context.schedule,
        [_build_track(subject, [*tasks[name], *iter_shop_tasks(subject)]) for name, subject in subjects.items()],
        {PURSE: Resource(context.purse, context.purse)} if context.is_purse_binding and context.can_use_shop else {},
        prices=({COINS: 1.0} if has_cost else {}) | {get_material_resource(kind): 0 for kind in MATERIAL_KINDS},
        purchasable_resources=[_build_purchasable(context, kind) for kind in context.allocation.purchases],
        sensitivity_cases=cases,
        notes=_list_notes(context),
        shared_resources=[
            SharedResource(
                to_micropounds(context.allocation.pounds[kind]), {name: subjects[name].get_usage for name in names}
            )
            for kind, names in context.constrained_targets.items()
        ],
        isolate_track=lambda name: _build_for_context(_build_context(state, brief, {name: goals[name]}), brief, state),
        cost_resource=COINS if has_cost else None,
        budget_resource=PURSE,
        not_considered=(*omitted, *iter_omitted_choices(context, None if is_hourly else hourly_seconds)),
        opening_steps=opening_steps,
    )

    def build_hourly() -> Workshop:
        schedule = Schedule.of(state.time, HOUR)
        tracks = [
            replace(_build_track(subject, list(iter_hourly_tasks(subject, schedule))), is_monotone=False)
            for subject in subjects.values()
        ]
        return replace(workshop, schedule=schedule, tracks=tracks, merge_steps=merge_hours)

    def build_with_shorter_periods() -> Workshop:
        """The longer of a repair and a shop's block sets the period, so the other alone can fit in more often."""
        shorter = _build_context(state, brief, goals, min(context.task_minutes))
        variant = _build_for_context(shorter, brief, origin, opening_steps, omitted)
        return replace(variant, notes=workshop.notes, not_considered=workshop.not_considered, sensitivity_cases=cases)

    variants: list[Callable[[], Workshop]] = [build_hourly] if is_hourly else []
    if len(context.task_minutes) > 1 and state.time.deadline is not None:
        variants.append(build_with_shorter_periods)
    return replace(workshop, variants=variants)


def _build_track(subject: TargetContext, tasks: Sequence[Task]) -> Track:
    name, goal = subject.name, subject.goal
    return Track(
        name,
        TargetState.from_target(subject.target),
        lambda track_state: max(track_state.damage - goal, 0),
        lambda state: TargetState.from_target(state.get_target(name)),
        tasks,
        is_monotone=subject.state.in_city and not subject.target.progress,
    )


def _build_purchasable(context: PlanningContext, kind: str) -> PurchasableResource:
    return PurchasableResource(
        get_material_resource(kind),
        initial_amount=float(context.stock[kind]),
        shortfall=float(context.allocation.purchases[kind]),
        amount_per_cost_unit=context.state.rules.pounds_per_coin,
        make_purchase=partial(_make_purchase, kind),
    )


def _make_purchase(kind: str, pounds: float) -> tuple[str, Buy]:
    move = Buy.from_arguments({"stock": kind, "pounds": max(pounds, MIN_PURCHASE_POUNDS)})
    return f"Buy {format_pounds(to_decimal(move.pounds))} of {kind} materials", move


def _list_notes(context: PlanningContext) -> tuple[str, ...]:
    state, workers = context.state, context.workers
    undersupplied, unfinishable = context.undersupplied_targets, context.unfinishable_targets
    supplies = "materials and coins" if state.in_city else "materials"
    has_easing = len(workers) > 1 or (state.in_city and workers)
    return (
        *include_if(not workers, "Nobody is left with Repair Competence, a tech kit and a hand (L1)."),
        *include_if(undersupplied, f"The {supplies} do not cover all the damage on {listing(undersupplied)}."),
        *include_if(unfinishable and workers, f"In the field, nobody here can finish {listing(unfinishable)} (L4)."),
        *(
            f"{name} is bound to {owner}, who cannot take part. Deactivate it first (L11)."
            for name in context.goals
            if (owner := context.get_required_owner(name)) and owner not in workers
        ),
        *include_if(has_easing, rules.build_easing_note(state.rules)),
    )
