"""Gives input just past each stated limit and far past it, and measures the time and memory of the refusal.

    python benchmarks/limits.py [KEYWORD]

Each case runs in its own process, with limited address space. The time is CPU time, from the call to the error. The
memory is the process's peak, with its imports and its input. It needs Linux. KEYWORD selects cases by name.
"""

import os
import resource
import sys
import tempfile
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import Connection
from time import process_time
from typing import NamedTuple

from harness import describe_environment, format_milliseconds, format_table
from limit_cases import LIMIT_CASES, LimitCase

import repairbay

ADDRESS_SPACE_BYTES = 1_000_000_000
TIMEOUT_SECONDS = 30
PRELOADED_MODULES = (
    "analysis.queries",
    "analysis.planner.reporting.plan_report",
    "analysis.planner.execution.executor",
    "formats.spreadsheet.xlsx_reader",
)


class RefusalMeasurement(NamedTuple):
    seconds: float
    peak_bytes: int
    failure: str  # empty if the input was refused with the expected message


def _run_in_child(case: LimitCase, size: int, directory: str, connection: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES))
    os.chdir(directory)
    call, failure = case.prepare(size), "it was accepted"
    start = process_time()
    try:
        call()
    except repairbay.RepairbayError as error:
        failure = "" if case.expected_text in str(error) else str(error)
    connection.send((process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, failure))


def measure_refusal(case: LimitCase, size: int) -> RefusalMeasurement:
    context = get_context("fork")
    receiver, sender = context.Pipe()
    with tempfile.TemporaryDirectory() as directory:
        child = context.Process(target=_run_in_child, args=(case, size, directory, sender))
        child.start()
        child.join(TIMEOUT_SECONDS)
        child.kill()
    if receiver.poll():
        return RefusalMeasurement(*receiver.recv())
    return RefusalMeasurement(TIMEOUT_SECONDS, ADDRESS_SPACE_BYTES, "it crashed, or ran out of time or memory")


def main(keyword: str = "") -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for module in PRELOADED_MODULES:
        import_module(f"repairbay.{module}")
    rows, costs, failures = [], [], []
    for case in (case for case in LIMIT_CASES if keyword.lower() in case.name.lower()):
        results = {size: measure_refusal(case, size) for size in case.sizes}
        seconds, peak_bytes, _ = zip(*results.values(), strict=True)
        sizes = " and ".join(f"{size:,}" for size in case.sizes)
        rows.append((case.name, sizes, *map(format_milliseconds, seconds), f"{max(peak_bytes) / 1e6:,.0f} MB"))
        costs += [(result.seconds, result.peak_bytes, case.name) for result in results.values()]
        failures += [f"{case.name}, {size:,}: {result.failure}" for size, result in results.items() if result.failure]
    if not rows:
        sys.exit(f"No case has {keyword!r} in its name.")
    print(format_table(["Limit", "Sizes", "Just past", "Far past", "Peak memory"], rows))
    seconds, peak_bytes, name = max(costs)
    print(f"\nThe slowest refusal: {format_milliseconds(seconds)} and {peak_bytes / 1e6:,.0f} MB ({name}).")
    print(f"The address space was limited to {ADDRESS_SPACE_BYTES / 1e6:,.0f} MB. {describe_environment()}.")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
