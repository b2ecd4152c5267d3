"""Times `status` and `repair` as whole processes, against a process that rolls dice with d20.

Run it with `uv run --group bench python benchmarks/startup.py`. It fails if a ratio exceeds `MAX_RATIO`.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ENVIRONMENT, EXECUTABLE, describe_environment, format_milliseconds, format_table, time_interleaved

import repairbay
from repairbay.campaign import registry
from repairbay.core.game import find_game, list_installed_games

MAX_RATIO = 1.5
BASELINE_SCRIPT = "import d20; d20.roll('4d10')"


def make_process_task(*argv: str | Path) -> Callable[[], object]:
    return partial(subprocess.run, argv, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)


def measure_processes(directory: Path, repeat_count: int) -> dict[str, float]:
    originals, copies = directory / "originals", directory / "copies"
    originals.mkdir()
    tasks = {BASELINE_SCRIPT: make_process_task(sys.executable, "-c", BASELINE_SCRIPT)}
    for name in sorted(list_installed_games()):
        game, filename = find_game(name), f"{name}.repairbay"
        repairbay.new(originals / filename, game=name, sample=True).close()
        for line in ("status", registry.get_example(game, registry.get_commands(game)["repair"])):
            tasks[f"{name}: `{line}`"] = make_process_task(
                EXECUTABLE, *shlex.split(line), "--campaign", copies / filename
            )
    # Each repair starts from the sample party, because a second one could be refused.
    return time_interleaved(tasks, repeat_count, setup=partial(shutil.copytree, originals, copies, dirs_exist_ok=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    repeat_count = parser.parse_args().rounds
    with TemporaryDirectory() as directory:
        times = measure_processes(Path(directory), repeat_count)
    baseline_seconds = times.pop(BASELINE_SCRIPT)
    rows = [
        (name, format_milliseconds(seconds), f"{seconds / baseline_seconds:.2f}")
        for name, seconds in [(f'`python -c "{BASELINE_SCRIPT}"`', baseline_seconds), *times.items()]
    ]
    print(format_table(["Process", "Median", "× d20"], rows))
    print(f"\nMedians of {repeat_count} interleaved runs. {describe_environment('d20', 'lark')}.")
    if (ratio := max(times.values()) / baseline_seconds) > MAX_RATIO:
        sys.exit(f"A ratio of {ratio:.2f} exceeds the target of {MAX_RATIO}.")


if __name__ == "__main__":
    main()
