"""The parts that a plan may use or make. Only those that can run out become dimensions of the state space."""

from collections.abc import Mapping

from repairbay.core.planning import Gauge
from repairbay.core.resources import ResourceKey
from repairbay.core.workshop import Resource
from repairbay.games.chronology import rules
from repairbay.games.chronology.state import ChronologyState

RAW_RESOURCES = "resources"
FABRICATION_BUDGET = "resources for one part"  # the raw resources in units of a part, which takes fewer levels
PART = "part"  # the kind in a part's `ResourceKey`


def get_part_resource(kind: str) -> str:
    return f"{kind} parts"


def get_part_kind(state: ChronologyState, item_name: str) -> str:
    return state.resolve_part_kind(state.item[item_name].part)


def build_resources(
    state: ChronologyState, goals: Mapping[Gauge, int], spendable: Mapping[ResourceKey, int], max_checks: float
) -> tuple[dict[str, Resource], list[str]]:
    """Return the resources that can run out in `max_checks` checks, and the kinds of part that are worth making."""
    demand = _compute_max_demand(state, goals, max_checks)
    shortfall = {kind: count - spendable[PART, kind] for kind, count in demand.items() if count > spendable[PART, kind]}
    budget = sum(shortfall.values())
    if state.rules.resources_per_part:
        budget = min(budget, spendable[RAW_RESOURCES] // state.rules.resources_per_part)
    resources = {FABRICATION_BUDGET: Resource(budget, budget)} if budget else {}
    for kind, count in demand.items():
        level = spendable[PART, kind]
        arrival_times = [minute for minute in state.time.making.get(kind, ()) if minute > state.time.settled]
        if count and level - len(arrival_times) < count:
            capacity = level + min(shortfall.get(kind, 0), budget)
            resources[get_part_resource(kind)] = Resource(level, capacity, arrival_times)
    return resources, list(shortfall) if budget else []


def _compute_max_demand(state: ChronologyState, goals: Mapping[Gauge, int], max_checks: float) -> dict[str, int]:
    """Return, by kind, the most parts that the repairs can use."""
    settings, success_counts = state.rules, dict[str, int]()
    for gauge, goal in goals.items():
        always_gains = settings.restore_base and not rules.is_risky(state.party, state.item[gauge.unit])
        # With setbacks there is no maximum, so the full reserve stands for more than any plan would use.
        max_successes = -((gauge.level - goal) // settings.restore_base) if always_gains else gauge.maximum
        kind = get_part_kind(state, gauge.unit)
        success_counts[kind] = success_counts.get(kind, 0) + max_successes
    return {kind: int(min(count, max_checks)) * settings.parts_per_repair for kind, count in success_counts.items()}
