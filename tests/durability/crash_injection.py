"""Kills a writer process during a workload, and compares its file with an uninterrupted reference run."""

import os
import signal
import traceback
from itertools import pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from durability.workload import ADJUSTMENTS, SHEETS, build_workload, get_contents

import repairbay

SEED = 3
TARGET_VERBS = ("new", "repair", "adjust", "undo", "redo", "battle", "import", "auto")


class CrashResult(NamedTuple):
    verb: str  # the first unacknowledged command, or "" if all were acknowledged
    is_mid_write: bool  # the crash left a journal or a temporary file
    is_saved: bool  # the unacknowledged command is in the file
    failure: str  # empty if the file recovered correctly


class CrashInjector:
    def __init__(self, game, directory):
        self.game, self.directory, self.commands = game, directory, build_workload(game, directory)
        self.verbs = ["new", *(verb for verb, _ in self.commands)]
        with TemporaryDirectory(dir=directory) as temporary_directory:
            reference_path, timed_path = (Path(temporary_directory, name) for name in ("reference", "timed"))
            # Indexed by the number of completed commands.
            self.expected_contents = [None, *map(get_contents, self._run_workload(reference_path))]
            timestamps = [perf_counter(), *(perf_counter() for _ in self._run_workload(timed_path))]
        self.durations_seconds = [end - start for start, end in pairwise(timestamps)]

    def _run_workload(self, path):
        with repairbay.new(path, game=self.game, sample=True, seed=SEED) as campaign:
            yield campaign
            for command in self.commands:
                campaign.run(*command)
                yield campaign

    def _run_writer(self, path, write_descriptor):
        """Run the workload in a forked process, writing one byte at the start and one after each command."""
        try:
            os.write(write_descriptor, b".")
            for _ in self._run_workload(path):
                os.write(write_descriptor, b".")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    def inject_crash(self, verb, rng):
        """Kill a writer during a `verb` command: either at a uniform time or just after it starts to write."""
        command_index = rng.choice([index for index, candidate in enumerate(self.verbs) if candidate == verb])
        with TemporaryDirectory(dir=self.directory) as temporary_directory:
            path, (read_descriptor, write_descriptor) = Path(temporary_directory, "camp.repairbay"), os.pipe()
            if not (writer_pid := os.fork()):
                self._run_writer(path, write_descriptor)
            os.close(write_descriptor)
            with os.fdopen(read_descriptor, "rb") as pipe:
                started_count = len(pipe.read(command_index + 1))
                window_seconds = self.durations_seconds[command_index]
                if rng.random() < 0.5:
                    _busy_wait(3 * window_seconds + 0.05, until=lambda: _is_mid_write(path))
                    window_seconds = min(self.durations_seconds)
                _busy_wait(rng.uniform(0, window_seconds))
                os.kill(writer_pid, signal.SIGKILL)
                _, wait_status = os.waitpid(writer_pid, 0)
                acknowledged_count = started_count + len(pipe.read()) - 1
            is_mid_write = _is_mid_write(path)
            is_saved, failure = self._verify_recovery(path, acknowledged_count)
        failure = "the writer failed" if os.waitstatus_to_exitcode(wait_status) > 0 else failure
        failure = failure and f"{self.game}, after {acknowledged_count} commands: {failure}"
        return CrashResult([*self.verbs, ""][acknowledged_count], is_mid_write, is_saved, failure)

    def _verify_recovery(self, path, acknowledged_count):
        """Return whether the file contains the unacknowledged command, and a description of any failure."""
        exists = path.exists()
        try:
            with repairbay.open(path) if exists else repairbay.new(path, game=self.game, sample=True) as campaign:
                actual = get_contents(campaign) if exists else None
                campaign.check()
                campaign.run("adjust", ADJUSTMENTS[self.game])
        except repairbay.RepairbayError as error:
            return False, str(error)
        if actual not in self.expected_contents[acknowledged_count : acknowledged_count + 2]:
            return False, "a command is lost" if actual in self.expected_contents else "a command is partly applied"
        return actual != self.expected_contents[acknowledged_count], ""


def _is_mid_write(path):
    return any(sibling.name != path.name for sibling in path.parent.iterdir())


def _busy_wait(seconds, until=lambda: False):
    """Spin for `seconds` or `until()` is true. Sleeping is too coarse for a write that takes a millisecond."""
    deadline = perf_counter() + seconds
    while perf_counter() < deadline and not until():
        os.sched_yield()


def inject_crashes(directory, count, seed):
    """Yield `count` results. A writer that finished before it was killed is not counted."""
    rng, injectors = Random(seed), [CrashInjector(game, directory) for game in SHEETS]
    targets = [(injector, verb) for injector in injectors for verb in TARGET_VERBS if verb in injector.verbs]
    while count:
        injector, verb = rng.choice(targets)
        result = injector.inject_crash(verb, rng)
        if result.verb or result.failure:
            count -= 1
            yield result
