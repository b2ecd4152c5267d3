"""Interleaved timing and Markdown output, which all the benchmarks share."""

import os
import platform
import sysconfig
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter

EXECUTABLE = Path(sysconfig.get_path("scripts"), "repairbay")
# An installed program runs from cached bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def time_interleaved[K: Hashable](
    tasks: Mapping[K, Callable[[], object]], repeat_count: int, *, setup: Callable[[], object] = lambda: None
) -> dict[K, float]:
    """Return each task's median seconds over `repeat_count` runs. Tasks alternate, so load affects them equally.

    One extra run warms the caches and is discarded. `setup` is called before each run, and is not timed.
    """
    samples: dict[K, list[float]] = {name: [] for name in tasks}
    for _ in range(repeat_count + 1):
        for name, task in tasks.items():
            setup()
            start = perf_counter()
            task()
            samples[name].append(perf_counter() - start)
    return {name: median(seconds[1:]) for name, seconds in samples.items()}


def format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f} ms"


def format_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def describe_environment(*packages: str) -> str:
    """Return the platform, the Python version and the version of each of `packages`."""
    system = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    return ", ".join([system, *(f"{name} {version(name)}" for name in packages)])
