"""Measures the approximate planner's optimality gap, on parties up to the largest whose optimum can be computed.

Each party gets the shortest limit at which the optimal success probability reaches 0.5, where decisions matter most.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random
from statistics import mean
from typing import NamedTuple

from harness import describe_environment, format_table
from rosters import (
    Roster,
    build_tank_roster,
    generate_chronology_roster,
    generate_hummel_roster,
    generate_low_coins_roster,
    generate_low_parts_roster,
    generate_lur_asko_roster,
    generate_tank,
)

import repairbay
from repairbay.analysis.planner.bounds import compute_probability_upper_bound
from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver
from repairbay.analysis.planner.exact.joint_actions import BudgetExceededError
from repairbay.analysis.planner.heuristic.policy_search import PolicySearch
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY, MIN_TIME
from repairbay.analysis.planner.mdp.simulation import simulate_policy
from repairbay.core.planning import Brief, PlanQuery

EPISODE_COUNT = 100_000
MAX_HORIZON = 20
DEFAULT_THINK_SECONDS = PlanQuery().think


def generate_heavy_damage_roster(rng: Random, size: int) -> Roster:
    tanks = [generate_tank(rng, rng.randint(3, 9), rng.randint(2, 6), rng.randint(2, 5)) for _ in range(size)]
    return build_tank_roster(tanks, rng.randint(1, 3))


def generate_mixed_damage_roster(rng: Random, size: int) -> Roster:
    """Give OST damage to three tanks of four, or to two of five."""
    ost_damages = [rng.randint(1, 4) * (index < 7 - size) for index in range(size)]
    tanks = [generate_tank(rng, rng.randint(2, 6), rng.randint(2, 6), ost_damage) for ost_damage in ost_damages]
    return build_tank_roster(tanks, rng.randint(1, 3))


# By title: a generator, its sizes, and the minutes of a period, or 0 for an infinite horizon.
FAMILIES: dict[str, tuple[Callable[[Random, int], Roster], tuple[int, ...], int]] = {
    "5 to 7 tanks, DT damage": (generate_hummel_roster, (5, 6, 7), 30),
    "3 tanks, DT and OST damage": (partial(generate_hummel_roster, has_ost_damage=True), (3,), 30),
    "3 tanks, heavy DT and OST damage": (generate_heavy_damage_roster, (3,), 30),
    "4 or 5 tanks, some with OST damage": (generate_mixed_damage_roster, (4, 5), 30),
    "Lur-Asko in the field, 4 to 6 targets": (generate_lur_asko_roster, (4, 5, 6), 240),
    "Lur-Asko in a city, 3 to 5 targets": (generate_low_coins_roster, (3, 4, 5), 240),
    "Chronology, 3 to 6 items": (generate_chronology_roster, (3, 4, 5, 6), 60),
    "Chronology, 2 to 4 items, few parts, no limit": (generate_low_parts_roster, (2, 3, 4), 0),
}


class GapMeasurement(NamedTuple):
    """Gaps are in percentage points of success probability."""

    gap: float
    gap_without_aggregation: float
    is_approximate_by_default: bool


def measure_gap(roster: Roster, period_minutes: int, exact_seconds: float) -> GapMeasurement | None:
    """Return None if no horizon has a proven optimum of at least 0.5."""
    objective = [MAX_SUCCESS_PROBABILITY] if period_minutes else [MAX_SUCCESS_PROBABILITY, MIN_TIME]
    limits = [horizon * period_minutes for horizon in range(1, MAX_HORIZON + 1)] if period_minutes else [None]
    with repairbay.load(roster) as campaign, suppress(BudgetExceededError):
        for minutes in limits:
            query = campaign.commands["plan"].from_arguments({"within": minutes})
            mdp = FactoredMdp(Brief(query).build_workshop(query.apply_limit(campaign.state)))
            if mdp.workshop.loose or compute_probability_upper_bound(mdp) < 0.5:
                continue
            optimum = BackwardInductionSolver(mdp, objective, exact_seconds).solve()[MAX_SUCCESS_PROBABILITY]
            if optimum >= 0.5:
                gaps = []
                for seconds in DEFAULT_THINK_SECONDS, 0:
                    policy = PolicySearch(mdp, "whole", seconds).find_best_policy().policy
                    gaps.append(100 * (optimum - simulate_policy(mdp, policy, EPISODE_COUNT, 7).success_probability))
                return GapMeasurement(*gaps, not campaign.plan(within=minutes).optimal)
    return None


def iter_rows(seed: int, party_count: int, exact_seconds: float) -> Iterator[list[object]]:
    for title, (generate_roster, sizes, period_minutes) in FAMILIES.items():
        rng = Random(seed)
        rosters = [generate_roster(rng, sizes[index % len(sizes)]) for index in range(party_count)]
        with ProcessPoolExecutor() as pool:
            measure = partial(measure_gap, period_minutes=period_minutes, exact_seconds=exact_seconds)
            measurements = list(filter(None, pool.map(measure, rosters)))
        if not measurements:
            yield [title, 0, *"––––"]
            continue
        gaps, gaps_without_aggregation, is_approximate = zip(*measurements, strict=True)
        summaries = (f"{mean(column):z.1f}, {max(column):z.1f}" for column in (gaps, gaps_without_aggregation))
        yield [title, len(gaps), sum(is_approximate), sum(gap <= 2 for gap in gaps), *summaries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--parties", type=int, default=12, help="of each family")
    parser.add_argument("--exact-seconds", type=float, default=40, help="allowed for each optimum")
    options = parser.parse_args()
    headings = ["Parties", "Known", "Not exact by default", "Within 2 points", "Mean gap, worst", "Without aggregation"]
    print(format_table(headings, iter_rows(options.seed, options.parties, options.exact_seconds)))
    print(f"\n{EPISODE_COUNT:,} simulated episodes each. {describe_environment('numpy', 'scipy')}")


if __name__ == "__main__":
    main()
