"""Allocates salvaged limbs to machines in advance, which makes the problem separable."""

from collections.abc import Mapping, Sequence

from repairbay.core.resources import ResourceKey
from repairbay.games.mecha.state import MechaState

LIMBS = "salvaged limbs"


def list_fitting_limbs(state: MechaState, name: str, spendable: Mapping[ResourceKey, int]) -> list[str]:
    """Return the limbs in `spendable` that the machine `name` could attach."""
    return [
        limb_name
        for limb_name, limb in state.salvage.items()
        if spendable["salvage"] and spendable["limb", limb_name] and limb.part in state.machine[name].lost
        if limb.part != "head" or state.rules.salvage_heads
    ]


def allocate_limbs(
    state: MechaState, names: Sequence[str], spendable: Mapping[ResourceKey, int]
) -> tuple[dict[str, list[str]], set[str]]:
    """Return the limbs for each machine of `names`, greedily in that order, and the machines that were denied one."""
    allocation: dict[str, list[str]] = {name: [] for name in names}
    allocated, denied = set[str](), set[str]()
    for name in names:
        fitting = list_fitting_limbs(state, name, spendable)
        for part in state.machine[name].lost:
            matching = [limb for limb in fitting if state.salvage[limb].part == part]
            available = [limb for limb in matching if limb not in allocated]
            if available and len(allocated) < spendable["salvage"]:
                allocation[name].append(available[0])
                allocated.add(available[0])
            elif matching and len(allocated) > len(allocation[name]):
                denied.add(name)
    return allocation, denied
