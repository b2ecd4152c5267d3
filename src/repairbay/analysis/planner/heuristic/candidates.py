"""The policies that the search compares: a few priority rules, then a coordinate search over `PolicyConfig`."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, BaselinePolicy, IndexPolicy, Rationing
from repairbay.analysis.planner.heuristic.index_policies import LongestProcessingTimePolicy
from repairbay.analysis.planner.heuristic.lagrangian_policy import PolicyConfig, Relaxation
from repairbay.analysis.planner.heuristic.long_actions import LongActions, StartSchedule
from repairbay.analysis.planner.heuristic.opening import Opening
from repairbay.analysis.planner.heuristic.search_budget import has_short_horizon
from repairbay.core.plan_results import Aim

# Prices in periods per unit. A higher price accepts a longer wait to save a unit.
COST_RESOURCE_PRICE, SCARCE_RESOURCE_PRICES = 100, (10, 300)
# The values that the coordinate search tries.
WORKER_PRICES = 0.1, 0.01, 0.25
RESOURCE_PRICES = (0.3, 0.15), (0.05, 0.05), (10, 0.1)  # (in the relaxation, in the scores)
COMMITTED_FRACTIONS = 0.7, 0.5, 0.3
OUTSOURCING_PRICES = 1, 0.3
STOCK_LIMITS = 2, 1
PRODUCT_PRICES = 0.3, 0.1
PRIORITY_FRACTIONS = 0.25, 0.5, 0.66, 1  # of the subproblems with long actions


def iter_priority_rules(selector: ActionSelector, aim: Aim) -> Iterator[IndexPolicy]:
    """Yield the policies that need no table per period."""
    mdp, cost_prices = selector.mdp, selector.mdp.workshop.make_cost_prices(COST_RESOURCE_PRICE)
    yield LongestProcessingTimePolicy(selector, {} if aim == "soonest" else cost_prices)
    yield BaselinePolicy(mdp)
    if mdp.constraints:
        yield LongestProcessingTimePolicy(selector, cost_prices, Rationing(by_priority=True))
    if cost_prices and not has_short_horizon(mdp):
        yield LongestProcessingTimePolicy(selector, {})
    if selector.deficit[selector.offsets][selector.needs_resources].any():
        # When resources bind and time does not, a subproblem should wait for its most efficient worker.
        # Producing ahead of demand could also use up the inputs of another product.
        for price in SCARCE_RESOURCE_PRICES:
            yield LongestProcessingTimePolicy(
                selector, dict.fromkeys(mdp.resource_names, price), Rationing(stock_limit=1)
            )


def list_openings(long_actions: LongActions) -> list[Opening]:
    """Return the openings to compare, by ascending `priority_count`."""
    count = len(long_actions.rank_axes()) * (long_actions.last_period > 0)
    sizes = sorted({ceil(count * fraction) for fraction in PRIORITY_FRACTIONS} - {0})
    return [Opening(size, target) for size in sizes for target in sorted({ceil(size / 2), size})]


def iter_configs(relaxation: Relaxation, get_best: Callable[[], PolicyConfig]) -> Iterator[PolicyConfig]:
    """Yield changes to the best configuration so far, which `get_best` returns, most promising first."""
    selector, long_actions = relaxation.selector, relaxation.long_actions
    axes, last_period = long_actions.rank_axes(), long_actions.last_period

    def change_rationing(**fields: Any) -> PolicyConfig:
        return get_best()._replace(rationing=get_best().rationing._replace(**fields))

    if selector.mdp.constraints:
        yield change_rationing(by_priority=True)
    if selector.worker_counts.max() > 1 and relaxation.uses.any():
        # Crews and outsourcing are substitutes, so their prices are only useful together.
        yield from (PolicyConfig(0.25, price, price, Rationing(is_multistart=True)) for price in OUTSOURCING_PRICES)
    leads = [lead for lead in dict.fromkeys([last_period, 2, 1]) if 0 < lead <= last_period and len(axes) > 1]
    yield from (get_best()._replace(committed_fraction=fraction) for fraction in COMMITTED_FRACTIONS if axes)
    # With no prices, each subproblem assumes that it can have every worker and resource.
    yield get_best()._replace(worker_price=0, future_resource_price=0)
    for lead in leads:
        # The largest workloads start early, since they gain least by waiting.
        yield PolicyConfig(0, schedule=StartSchedule(frozenset(axes[: len(axes) // 2]), lead))
    for _ in range(2):
        yield from (get_best()._replace(worker_price=price) for price in WORKER_PRICES)
        if selector.products:
            # A price keeps scarce products for the workers who restore most with each.
            yield from (get_best()._replace(product_price=price) for price in PRODUCT_PRICES)
            yield from (change_rationing(stock_limit=limit) for limit in STOCK_LIMITS)
        elif relaxation.uses.any():
            if selector.worker_counts.max() > 1:
                yield change_rationing(is_multistart=True)
            for future, price in RESOURCE_PRICES:
                yield get_best()._replace(future_resource_price=future, resource_price=price)
        for axis in axes if leads else ():
            early_axes, lead = get_best().schedule
            yield get_best()._replace(schedule=StartSchedule(early_axes ^ {axis}, lead or last_period))
        if early_axes := get_best().schedule.early_axes:
            yield from (get_best()._replace(schedule=StartSchedule(early_axes, lead)) for lead in leads)
