"""Chronology's decisions: who works on which reserve, and when to make parts."""

from collections.abc import Iterable, Iterator, Mapping
from math import ceil, inf

from repairbay.core.commands import include_if
from repairbay.core.planning import Brief, Gauge
from repairbay.core.resources import ResourceKey
from repairbay.core.text import listing, normalize_name
from repairbay.core.workshop import (
    MAX_CANDIDATE_WORKERS,
    SOME_WORKERS,
    WHOLE_PERIODS,
    OmittedChoice,
    Schedule,
    Workshop,
)
from repairbay.games.chronology import rules
from repairbay.games.chronology.planning.fabrication_actions import build_fabrication_track
from repairbay.games.chronology.planning.repair_actions import build_repair_track
from repairbay.games.chronology.planning.resource_allocation import (
    PART,
    RAW_RESOURCES,
    build_resources,
    get_part_kind,
    get_part_resource,
)
from repairbay.games.chronology.planning.worker_ranking import WorkerRanking, make_repair, rank_workers
from repairbay.games.chronology.state import ChronologyState

MAX_SENSITIVITY_CASES = 2  # of one kind; each is another plan to solve


def list_gauges(state: ChronologyState) -> list[Gauge]:
    return [
        Gauge(name, attribute, item.reserves[attribute], item.get_full_reserve(attribute))
        for name, item in state.item.items()
        for attribute in item.scores
    ]


def list_resources(state: ChronologyState) -> dict[ResourceKey, int]:
    """Return the raw resources, and the count of each kind of part."""
    parts: dict[ResourceKey, int] = {(PART, kind): state.get_part_count(kind) for kind in state.part_kinds}
    return {RAW_RESOURCES: state.party.resources, **parts}


def build_workshop(state: ChronologyState, brief: Brief) -> Workshop:
    """Return one track for each reserve below its goal, and one for each worker if parts may have to be made."""
    goals = {gauge: goal for gauge, goal in brief.goals(list_gauges(state)).items() if gauge.level < goal}
    settings, workers = state.rules, [name for name in state.character if name not in brief.asked.without]
    schedule = Schedule.of(state.time, settings.check_minutes)
    spendable = brief.subtract_reserves(list_resources(state))
    max_checks = inf if schedule.horizon is None else schedule.horizon * len(workers)
    resources, kinds_to_make = build_resources(state, goals, spendable, max_checks)
    rankings = rank_workers(state, goals, workers)
    tracks = [
        build_repair_track(state, gauge, goal, rankings[gauge], track_index, schedule)
        for track_index, (gauge, goal) in enumerate(goals.items())
    ]
    if kinds_to_make:
        # Making parts needs no check, so the worst repairers are preferred for it.
        distinct_rankings = {id(ranking): ranking for ranking in rankings.values()}.values()
        fabricators = sorted(workers, key=lambda name: max(ranking.modifiers[name] for ranking in distinct_rankings))
        for worker in fabricators[:MAX_CANDIDATE_WORKERS]:
            tracks.append(build_fabrication_track(state, worker, kinds_to_make, schedule))

    omissions: dict[OmittedChoice, str] = {}  # each with its cause
    if kinds_to_make and settings.fabricate_minutes % settings.check_minutes:
        omissions[WHOLE_PERIODS] = "with these settings, making parts does not fit evenly between checks"
    if goals and len(workers) > MAX_CANDIDATE_WORKERS:
        omissions[SOME_WORKERS] = "each reserve is offered only some of the workers"
    scarce_kinds = [
        kind
        for kind in state.part_kinds
        if (resource := resources.get(get_part_resource(kind)))
        and resource.initial_level < resource.capacity + (kind not in kinds_to_make)
    ]
    return Workshop(
        schedule,
        tracks,
        resources,
        prices={RAW_RESOURCES: 0, **{get_part_resource(get_part_kind(state, gauge.unit)): 1 for gauge in goals}},
        loose=next(iter(omissions.values()), ""),
        not_considered=tuple(omissions),
        sensitivity_cases=[
            *_iter_tool_cases(state, goals),
            *(
                (f"one more {kind} part", state.put(("party", "parts", kind), state.get_part_count(kind) + 1))
                for kind in scarce_kinds[:MAX_SENSITIVITY_CASES]
            ),
        ],
        notes=(
            *include_if(not workers, "Nobody is left to do the work."),
            *dict.fromkeys(note for gauge in goals for note in _iter_requirement_notes(state, gauge, rankings[gauge])),
            *_iter_shortage_notes(state, goals if workers else {}, rankings, spendable),
        ),
    )


def _iter_tool_cases(state: ChronologyState, gauges: Iterable[Gauge]) -> Iterator[tuple[str, ChronologyState]]:
    """Yield `state` with every tool that `gauges` lack, and with those of each item if there are few such sets.

    One tool of several gains nothing, since an item takes its penalty while any is missing (C6).
    """
    tool_sets: dict[frozenset[str], None] = {}
    spellings: dict[str, str] = {}  # by normalized name
    for gauge in gauges:
        if missing := rules.list_missing_tools(state.party, state.item[gauge.unit]):
            tool_sets[frozenset(spellings.setdefault(normalize_name(tool), tool) for tool in missing)] = None
    all_tools = [frozenset(spellings.values())] if spellings else []
    for tool_set in dict.fromkeys([*all_tools, *(tool_sets if len(tool_sets) <= MAX_SENSITIVITY_CASES else ())]):
        tools = sorted(tool_set)
        label = f"having the missing tool{'s' * (len(tools) > 1)} ({listing(tools)})"
        yield label, state.update("party", tools=(*state.party.tools, *tools))


def _iter_requirement_notes(state: ChronologyState, gauge: Gauge, ranking: WorkerRanking) -> Iterator[str]:
    """Yield why no worker can repair `gauge`, or else the reference that its repairs are assumed to consult."""
    if ranking.modifiers and not ranking.permitted:
        _, reason = next(make_repair(state, gauge, next(iter(ranking.modifiers))).list_unmet_skills_and_tools(state))
        yield f"Nobody can repair {gauge.unit}. " + reason
    elif references := state.item[gauge.unit].references:
        yield f"The plan assumes that {references[0]} can be consulted for {gauge.unit}."


def _iter_shortage_notes(
    state: ChronologyState,
    goals: Mapping[Gauge, int],
    rankings: Mapping[Gauge, WorkerRanking],
    spendable: Mapping[ResourceKey, int],
) -> Iterator[str]:
    """Yield a note for each kind of part that would run out even with the best rolls."""
    settings, min_demand = state.rules, dict[str, int]()
    for gauge, goal in goals.items():
        best_modifier = next(iter(rankings[gauge].modifiers.values()))
        best_total = best_modifier + max(rules.CHECK_DICE.weights())
        if (max_points := rules.compute_repair_effect(settings, best_total, risky=False)) > 0:
            kind, min_repairs = get_part_kind(state, gauge.unit), ceil((goal - gauge.level) / max_points)
            min_demand[kind] = min_demand.get(kind, 0) + min_repairs * settings.parts_per_repair
    for kind, count in min_demand.items():
        if (count - spendable[PART, kind]) * settings.resources_per_part > spendable[RAW_RESOURCES]:
            yield f"There are too few {get_part_resource(kind)}, and too few resources to make the rest."
