"""Divides the coins between materials and shop fees before planning, by a greedy knapsack."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from repairbay.core.limits import MAX_DECIMAL_PLACES
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.state import LurAskoState

COINS = "coins"  # the cost resource
PURSE = "purse"  # the budget resource: the coins left for fees, once the materials are paid for
MATERIAL_KINDS = "vehicle", "tech"


def get_material_resource(kind: str) -> str:
    return f"pounds of {kind} materials"


def to_micropounds(pounds: Decimal) -> int:
    """Convert `pounds` to the integer unit of a `SharedResource`, which holds any stored amount exactly."""
    return round(pounds.scaleb(MAX_DECIMAL_PLACES))


class MaterialAllocation(NamedTuple):
    pounds: dict[str, Decimal]  # by kind: the most that the plan may use, purchases included
    purchases: dict[str, Decimal]  # pounds, by kind
    price: int  # coins, for all the purchases


def allocate_materials(
    state: LurAskoState, demand: Mapping[str, int], stock: Mapping[str, Decimal], coins: int, crew_capacity: float
) -> MaterialAllocation:
    """Cover as much of `demand`, in points by target, as `coins` and `stock` allow, lightest points first.

    `stock` is the spendable pounds by kind. For points past `crew_capacity`, coins are also reserved for shop fees.
    """

    def compute_purchases(usage: Mapping[str, Decimal]) -> dict[str, Decimal]:
        return {kind: weight - stock[kind] for kind, weight in usage.items() if weight > stock[kind]}

    def compute_total_price(usage: Mapping[str, Decimal]) -> int:
        return sum(rules.compute_price(state.rules, weight) for weight in compute_purchases(usage).values())

    pounds, covered_points = dict.fromkeys(MATERIAL_KINDS, Decimal(0)), 0
    for name in sorted(demand, key=lambda name: state.get_pounds_per_point(state.get_target(name))):
        target = state.get_target(name)
        rate, low, high = state.get_pounds_per_point(target), 0, demand[name]
        while low < high:  # a binary search for the most points that are affordable
            count = (low + high + 1) // 2
            fee = rules.compute_shop_fee(state.rules, int(max(covered_points + count - crew_capacity, 0)), rush=False)
            price = compute_total_price(pounds | {target.kind: pounds[target.kind] + count * rate})
            # Materials that cost nothing more are always available to the crews, whatever the fee.
            is_affordable = price == compute_total_price(pounds) or price + fee <= coins
            low, high = (count, high) if is_affordable else (low, count - 1)
        covered_points += low
        pounds[target.kind] += low * rate
    usable_pounds = {kind: max(weight, stock[kind]) for kind, weight in pounds.items()}
    return MaterialAllocation(usable_pounds, compute_purchases(pounds), compute_total_price(pounds))
