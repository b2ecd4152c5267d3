"""A FIFO queue of jobs for one worker process. A job is cancelled when its last waiter leaves."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import get_context
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any

from repairbay.core.errors import Busy
from repairbay.service.cancellation import CancellationToken

# Restarting the worker costs about this long, so an abandoned job that finishes sooner is not killed.
ABANDONMENT_POLL_SECONDS = 0.5


@dataclass(eq=False)
class QueuedJob:
    key: object
    waiter_count: int = 0
    future: Future[Any] = field(init=False)


class AnalysisQueue:
    """Holds up to `capacity` jobs, including the running one. The worker process starts on first use."""

    def __init__(self, capacity: int) -> None:
        self.jobs: list[QueuedJob] = []
        self._capacity, self._lock = capacity, Lock()
        # Jobs wait here and not in the process pool, so that killing the worker loses only the running job.
        self._dispatcher = ThreadPoolExecutor(1)
        self._pool: ProcessPoolExecutor | None = None
        # The worker exits when this pipe closes, which also happens if the parent process is killed.
        self._pipe_reader, self._pipe_writer = get_context("spawn").Pipe(duplex=False)

    def run_job[T](self, key: object, function: Callable[[], T], cancellation: CancellationToken) -> T:
        """Return `function()`, computed in the worker. Concurrent calls with an equal `key` share one job."""
        cancellation.raise_if_cancelled()
        job = self._add_waiter(key, function)
        try:
            result: T = cancellation.wait_for_result(job.future)
        except BrokenProcessPool:
            raise Busy("The analysis was stopped before it finished. Ask again, or about less.") from None
        finally:
            self._remove_waiter(job)
        return result

    def _add_waiter(self, key: object, function: Callable[[], Any]) -> QueuedJob:
        with self._lock:
            self._require_open()
            self.jobs = [job for job in self.jobs if not job.future.done()]
            job = next((job for job in self.jobs if job.key == key), None)
            if job is None:
                if len(self.jobs) >= self._capacity:
                    raise Busy("Too many questions are waiting. Ask again in a moment.")
                job = QueuedJob(key)
                job.future = self._dispatcher.submit(self._dispatch_job, job, function)
                self.jobs.append(job)
            job.waiter_count += 1
            return job

    def _remove_waiter(self, job: QueuedJob) -> None:
        with self._lock:
            job.waiter_count -= 1
            if not job.waiter_count:
                job.future.cancel()  # no effect on a running job, which the dispatcher kills

    def _require_open(self) -> None:
        if self._pipe_writer.closed:
            raise Busy("Repairbay is stopping.")

    def _dispatch_job(self, job: QueuedJob, function: Callable[[], Any]) -> Any:
        self._require_open()
        pool, future = self._submit_to_worker(function)
        while not wait([future], ABANDONMENT_POLL_SECONDS).done:
            with self._lock:
                if job.waiter_count:
                    continue
                self.jobs.remove(job)
            self._pool = None
            pool.kill_workers()
            return None
        return future.result()

    def _submit_to_worker(self, function: Callable[[], Any]) -> tuple[ProcessPoolExecutor, Future[Any]]:
        if self._pool:
            # A worker that has died, for example when out of memory, is replaced.
            with suppress(BrokenProcessPool):
                return self._pool, self._pool.submit(function)
        self._pool = ProcessPoolExecutor(1, get_context("spawn"), _initialize_worker, (self._pipe_reader,))
        return self._pool, self._pool.submit(function)

    def close(self) -> None:
        """Stop the worker. Every waiter gets `Busy`."""
        with self._lock:
            self._pipe_writer.close()
        self._dispatcher.shutdown()
        if self._pool:
            self._pool.shutdown()


def _initialize_worker(pipe_reader: Connection) -> None:
    def exit_on_pipe_close() -> None:
        with suppress(OSError):  # as Windows reports a closed pipe
            pipe_reader.poll(None)
        os._exit(0)

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    Thread(target=exit_on_pipe_close, daemon=True).start()
