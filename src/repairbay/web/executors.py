"""Thread pools that isolate writes from queries and page renders, so that a roll waits for neither."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any

from repairbay.core.errors import Busy

# Per BoundedExecutor. Each pending task holds a thread, so a higher limit trades memory for fewer 429 responses.
MAX_PENDING_TASKS = 64

is_write_request = ContextVar("is_write_request", default=False)


class PriorityExecutor(ThreadPoolExecutor):
    """The event loop's default executor, which gives write requests priority over read requests.

    After a change, every open page requests a render. Those share one thread, and write requests have another.
    """

    def __init__(self, database_executor: ThreadPoolExecutor) -> None:
        super().__init__(1)
        self._database_executor = database_executor
        self._write_executor = ThreadPoolExecutor(1)

    def submit[T](self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if is_write_request.get():
            return self._write_executor.submit(function, *args, **kwargs)
        return super().submit(self._run_after_writes, partial(function, *args, **kwargs))

    def _run_after_writes[T](self, function: Callable[[], T]) -> T:
        """Call `function` once the tasks now queued in the database and write executors have finished."""
        for executor in (self._database_executor, self._write_executor):
            executor.submit(lambda: None).result()
        return function()


class BoundedExecutor:
    """A thread pool for one kind of slow task, which raises `Busy` when it is full instead of queueing."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(MAX_PENDING_TASKS)
        self._pending_count = 0

    async def run_task[T](self, function: Callable[..., T], *arguments: Any) -> T:
        if self._pending_count >= MAX_PENDING_TASKS:
            raise Busy("Too many questions are waiting. Ask again in a moment.")
        self._pending_count += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)
        finally:
            self._pending_count -= 1
