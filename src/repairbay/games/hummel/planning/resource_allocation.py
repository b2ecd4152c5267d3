"""The spares that a plan may use. Each level is capped at what could be needed, which keeps the state space small."""

from collections.abc import Mapping

from repairbay.core.resources import ResourceKey
from repairbay.core.workshop import Resource
from repairbay.games.hummel.state import HummelState

SPARES = "spare parts"  # the resource for all lots together


def get_lot_resource(lot: str) -> str:
    return f"lot {lot}"


def build_resources(
    state: HummelState, goals: Mapping[str, int], spendable: Mapping[ResourceKey, int]
) -> dict[str, Resource]:
    """Return a resource for each usable lot, and `SPARES` if the limit on their total binds. `goals` is DT by tank."""
    total_limit = spendable["spares"]
    levels = {
        get_lot_resource(lot): min(spendable["lot", lot], _compute_max_demand(state, goals, lot), total_limit)
        for lot in state.spares
    }
    if total_limit < sum(levels.values()):
        levels[SPARES] = total_limit
    return {name: Resource(level, level) for name, level in levels.items() if level}


def _compute_max_demand(state: HummelState, goals: Mapping[str, int], lot: str) -> int:
    tanks = {name: state.tank[name] for name in goals if name in state.spares[lot].fits}
    if state.rules.botch_damage:
        return sum(tank.max_dt for tank in tanks.values())
    return sum(goals[name] - tank.dt for name, tank in tanks.items())
