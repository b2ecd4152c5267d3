"""Times the same queries through `campaign.odds` and through icepool, and checks that the answers agree.

Run it with `uv run python benchmarks/odds.py`. It fails if a target is missed. With `--seed`, every size is multiplied
by a random factor between 0.6 and 1.6.

Each side starts from a loaded party and caches nothing between runs. icepool computes only the probability and mean,
by each method that applies, and its fastest time counts. Repairbay computes its whole result.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from math import ceil, isclose
from pathlib import Path
from random import Random
from statistics import geometric_mean
from timeit import timeit
from typing import Any, NamedTuple

from harness import describe_environment, format_table, time_interleaved

import repairbay

sys.path.append(str(Path(__file__).parents[1]))

from tests.odds.icepool_models import MODEL_BUILDERS
from tests.odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)

MEAN_SPEEDUP_TARGET, MIN_SPEEDUP_TARGET, MIN_EXACT_SPEEDUP_TARGET = 20, 5, 2
BATCH_SECONDS = 0.02


class OddsCase(NamedTuple):
    title: str
    roster: dict[str, Any]
    options: dict[str, Any]
    check_count: int | None


def iter_cases(scale_size: Callable[[int], int]) -> Iterator[OddsCase]:
    for damage in scale_size(4), scale_size(40):
        yield OddsCase(f"{damage} DT, 4d10", build_hummel_roster(5, 5 + damage), {"by": "A"}, damage * 3 // 2)
    for damage in scale_size(5), scale_size(30):
        roster = build_hummel_roster(4, 4 + damage, 6, botch_damage=1, triumph_bonus=1)
        yield OddsCase(f"{damage} DT, 6d10, botch damage", roster, {"by": "A"}, damage * 3 // 2)
    damage = scale_size(4)
    roster = build_hummel_roster(9, 9, tank={"max_ost": 11, "ost": 11 - damage, "mentality": 2, "buffer": 2})
    yield OddsCase(f"{damage} OST, in noise", roster, {"noisy": True}, None)

    for damage, check_count in (scale_size(90), scale_size(4)), (scale_size(120), scale_size(40)):
        roster = build_mecha_roster(200 - damage, 200)
        yield OddsCase(f"{damage} of 200 durability", roster, {"assist": ["B"]}, check_count)
    damage = scale_size(1_200)
    roster = build_mecha_roster(2_000 - damage, 2_000)
    yield OddsCase(f"{damage:,} of 2,000, with salvage", roster, {"salvage": "Arm"}, scale_size(10))
    damage = scale_size(120)
    roster = build_mecha_roster(200 - damage, 200, percent_of="missing")
    yield OddsCase(f"{damage} of 200, % of missing", roster, {}, scale_size(30))

    for damage in scale_size(23), scale_size(600):
        roster = build_lur_asko_roster(damage, [(9, 99)])
        yield OddsCase(f"{damage} damage, TN 9", roster, {"by": ["A"]}, damage * 89 // 600)
    damage = scale_size(200)
    roster = build_lur_asko_roster(damage, easing="dice")
    yield OddsCase(f"{damage} damage, Easing dice", roster, {"by": ["A", "B"]}, damage // 8)

    for damage in scale_size(28), scale_size(130):
        roster = build_chronology_roster(210 - damage, 10)
        yield OddsCase(f"{damage} points", roster, SPEED_REPAIR_OPTIONS, damage // 8 + 1)
    damage = scale_size(40)
    roster = build_chronology_roster(110 - damage, 0, 4, parts=5, tools="risky")
    yield OddsCase(f"{damage} points, risky, 5 parts", roster, SPEED_REPAIR_OPTIONS, 8)


def solve_with_icepool(state: Any, case: OddsCase, method: str, has_mean: bool) -> tuple[Fraction, Fraction | None]:
    model = MODEL_BUILDERS[state.game](state, "T", **case.options)
    probability = getattr(model, f"compute_probability_by_{method}")(case.check_count)
    return probability, model.compute_mean_checks() if has_mean else None


def time_per_call(tasks: dict[str, Callable[[], object]], repeat_count: int) -> dict[str, float]:
    """Time batches of about `BATCH_SECONDS`, because one fast call would mostly measure a cold CPU cache."""
    batch_sizes = {name: ceil(BATCH_SECONDS / timeit(task, number=1)) for name, task in tasks.items()}
    batches = {name: partial(timeit, task, number=batch_sizes[name]) for name, task in tasks.items()}
    return {name: seconds / batch_sizes[name] for name, seconds in time_interleaved(batches, repeat_count).items()}


def measure_case(case: OddsCase, repeat_count: int) -> tuple[float, float, float]:
    """Return the seconds for icepool, for floats and for fractions."""
    with repairbay.load(case.roster) as campaign:
        state = campaign.state
        solve_with_floats = partial(campaign.odds, "T", checks=case.check_count, **case.options)
        solve_with_fractions = partial(solve_with_floats, exact=True)
        odds, exact_odds = solve_with_floats(), solve_with_fractions()
        is_additive = MODEL_BUILDERS[state.game](state, "T", **case.options).gain is not None
        methods = ["stepping", *(["adding", "multiplying"] if is_additive else [])]
        has_mean = odds.mean_checks is not None
        baselines = {method: partial(solve_with_icepool, state, case, method, has_mean) for method in methods}
        for solve in baselines.values():
            probability, mean = solve()
            assert Fraction(exact_odds.exact_chance) == probability, case
            assert isclose(odds.chance, probability, rel_tol=1e-10), case
            if mean is not None:
                assert Fraction(exact_odds.exact_mean_checks) == mean, case
                assert isclose(odds.mean_checks, mean, rel_tol=1e-10), case
        times = time_per_call(
            {"floats": solve_with_floats, "fractions": solve_with_fractions, **baselines}, repeat_count
        )
    return min(times[method] for method in methods), times["floats"], times["fractions"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    rng = Random(options.seed)
    rows, speedups, exact_speedups = [], [], []
    for case in iter_cases(lambda size: size if options.seed is None else round(size * rng.uniform(0.6, 1.6))):
        baseline_seconds, float_seconds, fraction_seconds = measure_case(case, options.rounds)
        speedups.append(baseline_seconds / float_seconds)
        exact_speedups.append(baseline_seconds / fraction_seconds)
        times = (f"{seconds * 1000:,.2f}" for seconds in (baseline_seconds, float_seconds, fraction_seconds))
        ratios = f"{speedups[-1]:.1f}", f"{exact_speedups[-1]:.1f}"
        rows.append((case.roster["game"], case.title, case.check_count or "no limit", *times, *ratios))
    for label, summarize in ("Geometric mean", geometric_mean), ("Minimum", min):
        rows.append((label, *[""] * 5, f"{summarize(speedups):.1f}", f"{summarize(exact_speedups):.1f}"))
    headings = ["Game", "Job", "Checks", "icepool, ms", "odds, ms", "--exact, ms", "Speed-up", "With --exact"]
    print(format_table(headings, rows))
    print(f"\nMedians of {options.rounds} interleaved runs. {describe_environment('icepool', 'numpy')}.")
    if (
        geometric_mean(speedups) < MEAN_SPEEDUP_TARGET
        or min(speedups) < MIN_SPEEDUP_TARGET
        or min(exact_speedups) < MIN_EXACT_SPEEDUP_TARGET
    ):
        sys.exit(
            f"The targets are a mean of {MEAN_SPEEDUP_TARGET}×, a minimum of {MIN_SPEEDUP_TARGET}×, "
            f"and a minimum of {MIN_EXACT_SPEEDUP_TARGET}× with --exact."
        )


if __name__ == "__main__":
    main()
