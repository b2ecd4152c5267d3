"""Sends SIGKILL to a writing process at random times, and verifies the campaign file afterwards.

Run it with `uv run python benchmarks/crash_recovery.py`. It fails unless each file opens, passes `check`, accepts
further commands, and holds exactly the acknowledged commands and possibly all of the next one.
"""

import argparse
import sqlite3
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import describe_environment, format_table

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from durability.crash_injection import CrashResult, inject_crashes


def build_row(title: str, results: list[CrashResult]) -> list[object]:
    return [
        title,
        f"{len(results):,}",
        sum(result.is_mid_write for result in results),
        sum(result.is_saved for result in results),
        sum(bool(result.failure) for result in results),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        results = list(inject_crashes(Path(directory), options.kills, options.seed))
    verbs = sorted({result.verb for result in results})
    rows = [build_row(f"`{verb}`", [result for result in results if result.verb == verb]) for verb in verbs]
    headings = ["Killed during", "Kills", "In mid-write", "Saved, not yet acknowledged", "Failures"]
    print(format_table(headings, [*rows, build_row("All", results)]))
    print(f"\nSeed {options.seed}, over the four games. {describe_environment()}, SQLite {sqlite3.sqlite_version}.")
    if failures := [result.failure for result in results if result.failure]:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
