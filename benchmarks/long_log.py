"""Times common commands on a long log and on a short one, and measures the bytes that an entry adds to the file.

Run it with `uv run python benchmarks/long_log.py`. It fails if a ratio exceeds `MAX_RATIO`.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from harness import describe_environment, format_milliseconds, format_table
from long_campaign import create_long_campaign
from rosters import generate_hummel_roster

import repairbay

MAX_RATIO = 1.2
ENTRY_COUNTS = 100, 100_000
TANK_COUNTS = 4, 200
# Each undo reverts the repair before it, so every repetition starts from the same state.
COMMANDS = {"status": (), "repair": ("Tank1",), "undo": (), "log": ()}

Runner = Callable[[Path, str], object]


def run_in_python(path: Path, verb: str) -> None:
    with repairbay.open(path) as campaign:
        getattr(campaign, verb)(*COMMANDS[verb])


def run_as_process(path: Path, verb: str) -> None:
    command = [sys.executable, "-m", "repairbay", verb, *COMMANDS[verb], "--campaign", str(path)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def time_commands(run_command: Runner, paths: list[Path], repeat_count: int) -> dict[str, list[float]]:
    """Return median seconds by verb and path. The order of `paths` alternates, and one warm-up run is discarded."""
    samples: dict[str, dict[Path, list[float]]] = {verb: {path: [] for path in paths} for verb in COMMANDS}
    for repetition in range(repeat_count + 1):
        for verb in COMMANDS:
            for path in paths[:: (-1) ** repetition]:
                start = perf_counter()
                run_command(path, verb)
                samples[verb][path].append(perf_counter() - start)
    return {verb: [median(seconds[1:]) for seconds in by_path.values()] for verb, by_path in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    repeat_count = parser.parse_args().rounds
    time_rows, size_rows, max_ratio = [], [], 0.0
    with TemporaryDirectory() as directory:
        for tank_count in TANK_COUNTS:
            for title, run_command in (("Python, with opening", run_in_python), ("Process", run_as_process)):
                roster = generate_hummel_roster(Random(0), tank_count)
                paths = [create_long_campaign(Path(directory, str(count)), roster, count) for count in ENTRY_COUNTS]
                short_bytes, long_bytes = (path.stat().st_size for path in paths)
                for verb, seconds in time_commands(run_command, paths, repeat_count).items():
                    ratio = seconds[1] / seconds[0]
                    time_rows.append(
                        [tank_count, title, f"`{verb}`", *map(format_milliseconds, seconds), f"{ratio:.2f}"]
                    )
                    max_ratio = max(max_ratio, ratio)
                for path in paths:
                    path.unlink()
            entry_bytes = (long_bytes - short_bytes) // (ENTRY_COUNTS[1] - ENTRY_COUNTS[0])
            size_rows.append([tank_count, f"{short_bytes / 1e3:,.0f} kB", f"{long_bytes / 1e6:,.1f} MB", entry_bytes])
    lengths = [f"{count:,} entries" for count in ENTRY_COUNTS]
    print(format_table(["Tanks", "Through", "Command", *lengths, "Ratio"], time_rows), end="\n\n")
    print(format_table(["Tanks", *lengths, "Bytes an entry"], size_rows))
    print(f"\nMedians of {repeat_count} interleaved runs, each of which adds two entries. {describe_environment()}.")
    if max_ratio > MAX_RATIO:
        sys.exit(f"A ratio of {max_ratio:.2f} exceeds the target of {MAX_RATIO}.")


if __name__ == "__main__":
    main()
