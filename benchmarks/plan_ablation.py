"""Measures what each heuristic of the approximate planner earns, by switching it off, on parties of 4 to 12 units.

Every policy is simulated on the same fresh episodes. A heuristic is switched off only in the families that use it.
"""

import argparse
from random import Random
from statistics import mean
from typing import Any
from unittest.mock import patch

from harness import describe_environment, format_table
from plan_speed import FAMILIES
from rosters import generate_low_parts_roster

import repairbay
from repairbay.analysis.planner.heuristic import candidates, policy_search
from repairbay.analysis.planner.heuristic.action_selection import BaselinePolicy
from repairbay.analysis.planner.heuristic.long_actions import LongActions
from repairbay.analysis.planner.heuristic.policy_search import PolicySearch
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.simulation import simulate_policy
from repairbay.core.planning import Brief, PlanQuery

EPISODE_COUNT, SEED = 4_000, 7
ABLATION_FAMILIES = FAMILIES | {"Chronology, few parts": (generate_low_parts_roster, range(5, 13))}
# By name: a word in the titles of the families that use it, the object to patch, and the replacement attributes.
HEURISTICS: dict[str, tuple[str, object, dict[str, Any]]] = {
    "Lagrangian policies": ("", PolicySearch, {"_search_configs": lambda *_: None}),
    "Longest processing time": (
        "Chronology",
        policy_search,
        {"iter_priority_rules": lambda selector, _: [BaselinePolicy(selector.mdp)]},
    ),
    "Worker prices": ("", candidates, {"WORKER_PRICES": ()}),
    "Resource prices and weights": ("city", candidates, {"RESOURCE_PRICES": (), "RESOURCE_WEIGHTS": ()}),
    "Committed starts": ("OST", candidates, {"COMMITTED_FRACTIONS": ()}),
    "Stock limits": ("Chronology", candidates, {"STOCK_LIMITS": ()}),
    "Early starts": ("OST", LongActions, {"rank_axes": lambda _: []}),
    "Start model": ("OST", PolicySearch, {"_improve_starts": lambda _: []}),
    "State aggregation": ("", PolicySearch, {"_compute_budget_ratio": lambda *_: 0}),
}


def measure_percent(mdp: FactoredMdp) -> float:
    policy = PolicySearch(mdp, "whole", PlanQuery().think).find_best_policy().policy
    return 100 * simulate_policy(mdp, policy, EPISODE_COUNT, SEED).success_probability


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5, 6, 7, 8, 10])
    parser.add_argument("--only", nargs="+", choices=HEURISTICS, default=list(HEURISTICS))
    options = parser.parse_args()
    rng, gains = Random(options.seed), {name: list[float]() for name in options.only}
    for title, (generate_roster, limits) in ABLATION_FAMILIES.items():
        for size in options.sizes:
            with repairbay.load(generate_roster(rng, size)) as campaign:
                query = campaign.commands["plan"].from_arguments({"within": 60 * rng.choice(limits)})
                mdp = FactoredMdp(Brief(query).build_workshop(query.apply_limit(campaign.state)))
            percent = measure_percent(mdp)
            for name, (word, target, replacements) in HEURISTICS.items():
                if word in title and name in gains:
                    with patch.multiple(target, **replacements):
                        gains[name].append(percent - measure_percent(mdp))
    rows = ([name, len(points), f"{mean(points):z.1f}", f"{max(points):z.1f}"] for name, points in gains.items())
    print(format_table(["Heuristic", "Parties", "Mean gain, in points", "Largest gain"], rows))
    print(f"\n{EPISODE_COUNT:,} simulated episodes each. {describe_environment('numpy', 'scipy')}")


if __name__ == "__main__":
    main()
