"""The sections of plans.py about size: the cost of large parties, and where the default plan stops being exact."""

import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from random import Random
from time import perf_counter
from typing import NamedTuple
from unittest.mock import patch

from harness import format_table
from rosters import (
    Roster,
    build_tank_roster,
    generate_chronology_roster,
    generate_hummel_roster,
    generate_lur_asko_roster,
    generate_mecha_roster,
    generate_tank,
)

import repairbay
from repairbay.analysis.planner import solver
from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver

TARGET_SECONDS, TARGET_MEGABYTES = 3.5, 1_000  # for a limit of 6 hours
PARTIES_PER_SIZE = 3
PARTY_SIZES = *range(1, 9), 12, 25, 50, 100, 200, 400


class PlanMeasurement(NamedTuple):
    is_exact: bool
    probability: float
    seconds: float
    seconds_with_outlook: float
    peak_megabytes: float


def measure_plan(roster: Roster, within: str | None) -> PlanMeasurement:
    with repairbay.load(generate_hummel_roster(Random(0), 1)) as campaign:
        # Warm-up: import both planners before timing.
        campaign.plan(within="1h", think=0)
    with repairbay.load(roster) as campaign:
        start = perf_counter()
        plan = campaign.plan(within=within)
        seconds = perf_counter() - start
        _ = plan.outlook
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return PlanMeasurement(plan.optimal, plan.chance, seconds, perf_counter() - start, peak_megabytes)


def iter_large_parties(rng: Random) -> Iterator[tuple[str, Roster, str | None]]:
    """Yield (title, roster, limit)."""

    def build_roster(damages: list[int], pools: list[int]) -> Roster:
        return build_tank_roster(
            [generate_tank(rng, *pair) for pair in zip(damages, pools, strict=True)], spare_count=3
        )

    random_pools = [rng.randint(2, 6) for _ in range(5)]
    yield "5 tanks, 2 to 6 damage", build_roster([rng.randint(2, 6) for _ in range(5)], random_pools), "6h"
    yield "5 tanks, 6 damage each", build_roster([6] * 5, random_pools), "6h"
    worst_case = build_roster([6] * 5, [2, 3, 4, 5, 6])
    for within in "6h", "8h", None:
        yield "5 tanks, 6 damage each, pools all different", worst_case, within
    yield "12 tanks, DT and OST damage", generate_hummel_roster(rng, 12, has_ost_damage=True), "6h"
    yield "4 tanks, DT and OST damage", generate_hummel_roster(rng, 4, has_ost_damage=True), "5h"


def measure_large_parties(seed: int) -> bool:
    """Print each party's time and memory, and return whether the targets are met."""
    rows, meets_targets = [], True
    for title, roster, within in iter_large_parties(Random(seed)):
        # A spawned process would inherit this one's peak memory, so each comes from a fork server.
        with ProcessPoolExecutor(1, get_context("forkserver")) as executor:
            result = executor.submit(measure_plan, roster, within).result()
        if within == "6h":
            meets_targets &= result.seconds <= TARGET_SECONDS and result.peak_megabytes < TARGET_MEGABYTES
            meets_targets &= result.is_exact or len(roster["tank"]) > 5
        costs = f"{result.seconds:.2f} s", f"{result.seconds_with_outlook:.2f} s", f"{result.peak_megabytes:.0f} MB"
        rows.append([title, within or "none", "yes" if result.is_exact else "no", f"{result.probability:.6f}", *costs])
    print(format_table(["Party", "Limit", "Exact", "Probability", "Plan", "With outlook", "Peak memory"], rows))
    return meets_targets


def measure_growth(seed: int) -> bool:
    """Print the time and memory of parties near the size limit. There is no numeric target, so return True."""
    families: list[tuple[str, Callable[[Random, int], Roster], str, tuple[int, ...]]] = [
        ("Hummel Quest, DT damage", generate_hummel_roster, "6h", (100, 399)),
        ("Hummel Quest, DT and OST damage", partial(generate_hummel_roster, has_ost_damage=True), "6h", (50, 199)),
        ("Lur-Asko in the field", generate_lur_asko_roster, "48h", (100, 399)),
        ("Chronology", generate_chronology_roster, "8h", (100, 388)),
    ]
    rows = []
    for title, generate_roster, within, sizes in families:
        for size in sizes:
            with ProcessPoolExecutor(1, get_context("forkserver")) as executor:
                result = executor.submit(measure_plan, generate_roster(Random(seed), size), within).result()
            rows.append(
                [title, within, size, f"{result.seconds_with_outlook:.2f} s", f"{result.peak_megabytes:.0f} MB"]
            )
    print(format_table(["Party", "Limit", "Units", "With outlook", "Peak memory"], rows))
    return True


class SolverSelected(Exception):
    """Aborts planning once the exact or the approximate solver has been chosen."""


def is_solved_exactly(roster: Roster, within: str | None) -> bool:
    with (
        repairbay.load(roster) as campaign,
        patch.object(BackwardInductionSolver, "solve", side_effect=SolverSelected) as solve_exactly,
        patch.object(solver, "_solve_approximately", side_effect=SolverSelected),
        suppress(SolverSelected),
    ):
        campaign.plan(within=within)
    return solve_exactly.called


def measure_exact_size_limits(seed: int) -> bool:
    """Print the party sizes at which plans stop being exact. There is no target, so return True."""
    families: list[tuple[str, Callable[[Random, int], Roster], list[str | None]]] = [
        ("Hummel Quest, tanks with DT damage", generate_hummel_roster, ["6h", None]),
        (
            "Hummel Quest, tanks with DT and OST damage",
            partial(generate_hummel_roster, has_ost_damage=True),
            ["6h", None],
        ),
        ("Mecha, machines", generate_mecha_roster, [None]),
        ("Lur-Asko in the field, vehicles and techs", generate_lur_asko_roster, ["24h", None]),
        ("Lur-Asko in a city, vehicles and techs", partial(generate_lur_asko_roster, in_city=True), ["24h", None]),
        ("Chronology, items", generate_chronology_roster, ["6h", None]),
    ]
    rows = []
    for title, generate_roster, limits in families:
        for within in limits:
            rng, largest_all_exact, smallest_none_exact, are_all_exact = Random(seed), 0, "not reached", True
            for size in PARTY_SIZES:
                exact_count = sum(
                    is_solved_exactly(generate_roster(rng, size), within) for _ in range(PARTIES_PER_SIZE)
                )
                if are_all_exact := are_all_exact and exact_count == PARTIES_PER_SIZE:
                    largest_all_exact = size
                if not exact_count:
                    smallest_none_exact = size
                    break
            rows.append([title, within or "none", largest_all_exact, smallest_none_exact])
    print(format_table(["Party", "Limit", f"All {PARTIES_PER_SIZE} exact up to", "None exact at"], rows))
    return True
