"""Measures how far a playbook's success probability is below its plan's, on random parties of every game.

Each party gets the shortest limit at which a quick plan reaches a probability drawn from 0.4 to 0.9, where decisions
matter most. Seed 0 was used to tune the search, so report another.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import mean
from time import process_time
from typing import NamedTuple

from harness import describe_environment, format_table
from rosters import (
    Roster,
    generate_chronology_roster,
    generate_hummel_roster,
    generate_low_coins_roster,
    generate_lur_asko_roster,
    generate_mecha_roster,
)

import repairbay
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.playbook.report import compute_playbook
from repairbay.core.planning import Brief

TARGET_POINTS = 5
MAX_HORIZON = 16
SIZES = 3, 4, 2, 6, 5, 8
# By title: a generator, and the minutes of a period, or 0 in a game with no clock.
FAMILIES: dict[str, tuple[Callable[[Random, int], Roster], int]] = {
    "Hummel Quest, DT": (generate_hummel_roster, 30),
    "Hummel Quest, DT and OST": (partial(generate_hummel_roster, has_ost_damage=True), 30),
    "Mecha": (generate_mecha_roster, 0),
    "Lur-Asko, field": (generate_lur_asko_roster, 240),
    "Lur-Asko, city": (generate_low_coins_roster, 240),
    "Chronology": (generate_chronology_roster, 60),
}


class Measurement(NamedTuple):
    plan_percent: float
    gap: float  # in percentage points
    rules_per_list: float
    seconds: float  # of CPU time


def solve_party(roster: Roster, period_minutes: int, min_probability: float) -> SolvedPlan | None:
    """Bisect for the shortest horizon that reaches `min_probability`. Return its plan, or None if there is none."""
    with repairbay.load(roster) as campaign:

        def solve_horizon(horizon: int, *, is_probe: bool) -> SolvedPlan:
            limit = {"within": horizon * period_minutes} if period_minutes else {"checks": horizon}
            query = campaign.commands["plan"].from_arguments(limit | ({"think": 0.05} if is_probe else {}))
            return SolvedPlan(Brief(query), query.apply_limit(campaign.state))

        low, high = 1, MAX_HORIZON + 1
        while low < high:
            middle = (low + high) // 2
            is_enough = solve_horizon(middle, is_probe=True).requested_solution.probability >= min_probability
            low, high = (low, middle) if is_enough else (middle + 1, high)
        return solve_horizon(low, is_probe=False) if low <= MAX_HORIZON else None


def measure_playbook(plan: SolvedPlan) -> Measurement:
    start = process_time()
    playbook = compute_playbook(plan)
    assert playbook
    percent, rule_count = 100 * plan.solution.probability, mean(len(section.rules) for section in playbook.sections)
    return Measurement(percent, percent - 100 * playbook.chance, rule_count, process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--parties", type=int, default=len(SIZES), help="of each family")
    options, rows, gaps = parser.parse_args(), [], []
    for title, (generate_roster, period_minutes) in FAMILIES.items():
        rng, measurements = Random(options.seed), list[Measurement]()
        while len(measurements) < options.parties:
            roster = generate_roster(rng, SIZES[len(measurements) % len(SIZES)])
            if plan := solve_party(roster, period_minutes, rng.uniform(0.4, 0.9)):
                measurements.append(measure_playbook(plan))
                print(title, measurements[-1], file=sys.stderr)
        percent, gap, rule_count, seconds = map(mean, zip(*measurements, strict=True))
        worst = max(measurement.gap for measurement in measurements)
        rows.append([title, f"{percent:.0f}%", f"{gap:z.1f}", f"{worst:z.1f}", f"{rule_count:.1f}", f"{seconds:.1f} s"])
        gaps.append(gap)
    print(format_table(["Parties", "Plan's chance", "Mean gap", "Worst gap", "Rules a list", "Added time"], rows))
    print(f"\nMean gap: {mean(gaps):.1f} points. {describe_environment('numpy')}")
    if mean(gaps) > TARGET_POINTS:
        sys.exit("The target is missed.")


if __name__ == "__main__":
    main()
