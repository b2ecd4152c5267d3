"""Times exact plans against the Storm model checker, and measures how they scale with the party.

Run it with `uv run --group bench python benchmarks/plans.py`. It fails if an answer differs or a target is missed.
`--seed` generates other parties. Imports are not timed. Repairbay starts from a loaded party, and Storm from a model
file, which it parses, builds and checks. Neither caches anything between runs.
"""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from math import isclose
from pathlib import Path
from random import Random
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import plan_scaling
from harness import describe_environment, format_milliseconds, format_table, time_interleaved
from rosters import Roster, generate_hummel_roster

import repairbay

SPEEDUP_TARGET = 30
LIMIT_HOURS = 3, 4, 5, 6
STORM_VARIANTS = {"Storm": True, "Storm, pruned": False}  # whether a tank may idle, as the rules allow


def iter_cases(rng: Random, party_count: int) -> Iterator[tuple[Roster, int]]:
    """Yield `party_count` pairs of a roster and hours, for each size and limit."""
    for size in 3, 4:
        for hours in LIMIT_HOURS:
            yield from ((generate_hummel_roster(rng, size), hours) for _ in range(party_count))


def measure_case(roster: Roster, hours: int, repeat_count: int) -> tuple[float, dict[str, float]]:
    """Return the optimal probability, and the seconds for each Storm variant, the plan, and the outlook."""
    # A local import, so that the processes whose memory is measured do not load Storm.
    import storm_model

    with TemporaryDirectory() as directory, repairbay.load(roster) as campaign:
        compute_plan, tasks = partial(campaign.plan, within=f"{hours}h"), {}
        plan = compute_plan()
        for name, allows_idling in STORM_VARIANTS.items():
            path = Path(directory, f"{len(tasks)}.prism")
            path.write_text(storm_model.build_prism_model(roster, allows_idling=allows_idling))
            tasks[name] = partial(storm_model.compute_max_probability, str(path), 2 * hours)
            if not (isclose(plan.chance, expected := tasks[name](), abs_tol=1e-9) and plan.optimal):
                sys.exit(f"Repairbay gives {plan.chance} and {name} {expected} over {hours} hours for {roster}.")
        tasks |= {"With outlook": lambda: compute_plan().outlook, "Plan": lambda: compute_plan().chance}
        return plan.chance, time_interleaved(tasks, repeat_count)


def compare_with_storm(seed: int, party_count: int, repeat_count: int) -> bool:
    """Print the timings, and return whether the target is met."""
    rows, timings = [], []
    for roster, hours in iter_cases(Random(seed), party_count):
        probability, times = measure_case(roster, hours, repeat_count)
        tanks = roster["tank"].values()
        timings.append((len(tanks), times))
        rows.append(
            [
                " ".join(str(tank["max_dt"] - tank["dt"]) for tank in tanks),
                " ".join(str(tank["mechanicon"] + tank["dexterity"]) for tank in tanks),
                sum(lot["count"] for lot in roster["spares"].values()),
                hours,
                f"{probability:.8f}",
                *map(format_milliseconds, times.values()),
            ]
        )
    print(format_table(["DT damage", "Pools", "Spares", "Hours", "Probability", *times], rows), end="\n\n")

    def compute_speedup(task: str, baseline: str, sizes: tuple[int, ...]) -> float:
        return geometric_mean(times[baseline] / times[task] for size, times in timings if size in sizes)

    groups = {"3 tanks": (3,), "4 tanks": (4,), "All": (3, 4)}
    summary = [
        [
            f"{task}, against {baseline}",
            *(f"{compute_speedup(task, baseline, sizes):.1f}×" for sizes in groups.values()),
        ]
        for task in ("Plan", "With outlook")
        for baseline in STORM_VARIANTS
    ]
    print(
        format_table([f"Geometric mean (the target is {SPEEDUP_TARGET}× in the first row, over all)", *groups], summary)
    )
    return compute_speedup("Plan", "Storm", (3, 4)) >= SPEEDUP_TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parties", type=int, default=2, help="for each size and limit, against Storm")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each, of which the median counts")
    parser.add_argument("--only", choices=["storm", "large", "growth", "reach"])
    options = parser.parse_args()
    sections = {
        "storm": partial(compare_with_storm, options.seed, options.parties, options.rounds),
        "large": partial(plan_scaling.measure_large_parties, options.seed),
        "growth": partial(plan_scaling.measure_growth, options.seed),
        "reach": partial(plan_scaling.measure_exact_size_limits, options.seed),
    }
    print(describe_environment("numpy", "stormpy"))
    failed_sections = []
    for name in [options.only] if options.only else sections:
        print(flush=True)
        if not sections[name]():
            failed_sections.append(name)
    if failed_sections:
        sys.exit(f"Targets missed: {', '.join(failed_sections)}.")


if __name__ == "__main__":
    main()
