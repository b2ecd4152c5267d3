"""Compares whole plans, outlook included, with those of an earlier checkout, on parties of 4 to 12 units.

Each checkout runs in its own process, and they take turns on each party. Times are CPU seconds without imports.
`--cache` stores the baseline's results, so that later runs with the same seed time only this checkout.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from math import hypot
from pathlib import Path
from random import Random
from statistics import geometric_mean
from time import process_time
from typing import NamedTuple

from harness import describe_environment, format_table
from rosters import (
    Roster,
    generate_chronology_roster,
    generate_hummel_roster,
    generate_low_coins_roster,
    generate_lur_asko_roster,
)

SPEEDUP_TARGET = 3
SIZES = 4, 6, 8, 10, 12
# By title: a generator, and the range of limits in hours in which success is usually uncertain.
FAMILIES: dict[str, tuple[Callable[[Random, int], Roster], range]] = {
    "Hummel Quest, DT": (generate_hummel_roster, range(3, 5)),
    "Hummel Quest, DT and OST": (partial(generate_hummel_roster, has_ost_damage=True), range(5, 7)),
    "Lur-Asko, field": (generate_lur_asko_roster, range(12, 21, 4)),
    "Lur-Asko, city": (generate_low_coins_roster, range(8, 17, 4)),
    "Chronology": (generate_chronology_roster, range(4, 7)),
}


class Measurement(NamedTuple):
    probability: float
    margin: float  # 0 if the plan is exact
    plan_seconds: float
    seconds: float  # with the outlook


def iter_parties(seed: int) -> Iterator[tuple[str, Roster, str]]:
    """Yield (title, roster, limit) for each family and size."""
    rng = Random(seed)
    for family, (generate_roster, limits) in FAMILIES.items():
        for size in SIZES:
            roster, hours = generate_roster(rng, size), rng.choice(limits)
            yield f"{family}, {size} units, {hours}h", roster, f"{hours}h"


def measure_plan(roster: Roster, within: str) -> Measurement:
    # A local import, since each worker process imports its own checkout.
    import repairbay

    with repairbay.load(roster) as campaign:
        start = process_time()
        plan = campaign.plan(within=within)
        plan_seconds = process_time() - start
        _ = plan.outlook
        return Measurement(plan.chance, plan.margin, plan_seconds, process_time() - start)


def serve_requests() -> None:
    """Answer each JSON line of [roster, limit] on standard input with a `Measurement`."""
    measure_plan(generate_hummel_roster(Random(0), 16), "2h")  # warm-up: imports the planner
    for line in sys.stdin:
        print(json.dumps(measure_plan(*json.loads(line))), flush=True)


def start_worker(checkout: Path) -> subprocess.Popen[str]:
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "--worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def request_measurement(worker: subprocess.Popen[str], roster: Roster, within: str) -> Measurement:
    assert worker.stdin
    assert worker.stdout
    print(json.dumps([roster, within]), file=worker.stdin, flush=True)
    return Measurement(*json.loads(worker.stdout.readline()))


def compare_checkouts(baseline: Path, checkout: Path, seed: int, cache_path: Path | None) -> bool:
    """Print the comparison, and return whether the target is met with no probability lower beyond the margins."""
    cache = json.loads(cache_path.read_text()) if cache_path and cache_path.exists() else {}
    rows, pairs = [], []
    with start_worker(baseline) as baseline_worker, start_worker(checkout) as worker:
        for title, roster, within in iter_parties(seed):
            if (key := f"{seed}: {title}") not in cache:
                cache[key] = request_measurement(baseline_worker, roster, within)
                if cache_path:
                    cache_path.write_text(json.dumps(cache))
            old, new = Measurement(*cache[key]), request_measurement(worker, roster, within)
            is_lower = old.probability - new.probability > hypot(old.margin, new.margin) + 1e-6
            pairs.append((old, new, is_lower))
            cells = (f"{100 * run.probability:.1f} ± {100 * run.margin:.1f}, {run.seconds:.2f} s" for run in (old, new))
            rows.append([title, *cells, f"{old.seconds / new.seconds:.1f}×", "lower" * is_lower])
    print(format_table(["Party", "Baseline", "This checkout", "Speed-up", "Chance"], rows), end="\n\n")
    # The target applies to parties that the baseline did not solve exactly.
    approximate = [(old, new) for old, new, _ in pairs if old.margin]
    speedup = geometric_mean(old.seconds / new.seconds for old, new in approximate)
    plan_speedup = geometric_mean(old.plan_seconds / new.plan_seconds for old, new in approximate)
    overall = geometric_mean(old.seconds / new.seconds for old, new, _ in pairs)
    lower_count = sum(is_lower for _, _, is_lower in pairs)
    print(f"{len(approximate)} approximate plans: {speedup:.2f}×, and {plan_speedup:.2f}× without the outlook.")
    print(f"All {len(pairs)} plans: {overall:.2f}×. Chances lower beyond the margins: {lower_count}.")
    return speedup >= SPEEDUP_TARGET and not lower_count


def main() -> None:
    if sys.argv[1:] == ["--worker"]:
        serve_requests()
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the root directory of the earlier checkout")
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1], help="the one to compare with it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a JSON file for the baseline's results")
    options = parser.parse_args()
    print(describe_environment("numpy", "scipy"), end="\n\n")
    if not compare_checkouts(options.baseline, options.checkout, options.seed, options.cache):
        sys.exit("The target is missed.")


if __name__ == "__main__":
    main()
