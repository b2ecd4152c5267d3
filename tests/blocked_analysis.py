"""Blocks the analysis of selected queries in the worker process, so that tests need no slow plan."""

import time
from functools import partial

from repairbay.service import analysis_pool

BLOCKED_ARGUMENTS = {"checks": 3}


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"The condition did not hold within {timeout_seconds} s."
        time.sleep(0.005)


def run_after_release(directory, verb, arguments, *remaining_arguments):
    if arguments.get("checks") == BLOCKED_ARGUMENTS["checks"]:
        (directory / "started").touch()
        wait_until((directory / "released").exists, 600)
    return analysis_pool._run_in_worker(verb, arguments, *remaining_arguments)


class AnalysisBlocker:
    """Queries with `BLOCKED_ARGUMENTS` block until `release` is called. Others run normally."""

    def __init__(self, directory, monkeypatch):
        self._directory = directory
        monkeypatch.setattr(analysis_pool, "_run_in_worker", partial(run_after_release, directory))

    def wait_until_started(self):
        wait_until((self._directory / "started").exists)

    def release(self):
        (self._directory / "released").touch()
