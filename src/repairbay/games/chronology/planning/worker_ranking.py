"""Ranks the workers for each item. Items with the same check share a ranking, which avoids quadratic work."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from repairbay.core.planning import Gauge
from repairbay.games.chronology import rules
from repairbay.games.chronology.moves.repair import Repair
from repairbay.games.chronology.odds import compute_total_modifier
from repairbay.games.chronology.state import ChronologyState


class WorkerRanking(NamedTuple):
    modifiers: dict[str, int]  # the total modifier of every worker, highest first
    permitted: list[str]  # the workers who meet the item's requirements, in that order
    eligible: list[str]  # those of `permitted` who can pass the check


def make_repair(state: ChronologyState, gauge: Gauge, worker: str) -> Repair:
    """Return the repair of `gauge` by `worker`, consulting the item's first reference if it has one."""
    attribute: Any = gauge.name
    reference = next(iter(state.item[gauge.unit].references), None)
    return Repair(item=gauge.unit, attribute=attribute, by=worker, consult=reference)


def rank_workers(state: ChronologyState, gauges: Iterable[Gauge], workers: Sequence[str]) -> dict[Gauge, WorkerRanking]:
    """Return the ranking of `workers` for each of `gauges`."""
    by_check: dict[Hashable, WorkerRanking] = {}
    rankings = {}
    for gauge in gauges:
        item = state.item[gauge.unit]
        tool_effect = item.without_tools if rules.list_missing_tools(state.party, item) else None
        key = item.skill, item.trained_only, item.difficulty, tool_effect
        if key not in by_check:
            by_check[key] = _compute_ranking(state, gauge, workers)
        rankings[gauge] = by_check[key]
    return rankings


def _compute_ranking(state: ChronologyState, gauge: Gauge, workers: Sequence[str]) -> WorkerRanking:
    pairs = ((worker, compute_total_modifier(state, worker, gauge.unit)) for worker in workers)
    modifiers, best_roll = dict(sorted(pairs, key=lambda pair: -pair[1])), max(rules.CHECK_DICE.weights())
    permitted = [
        name for name in modifiers if not any(make_repair(state, gauge, name).list_unmet_skills_and_tools(state))
    ]
    return WorkerRanking(
        modifiers, permitted, [name for name in permitted if rules.is_success(modifiers[name] + best_roll)]
    )
