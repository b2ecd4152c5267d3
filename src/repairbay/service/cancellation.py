"""A thread-safe signal that the client of a request no longer needs its result."""

from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any

from repairbay.core.errors import Cancelled


class CancellationToken:
    def __init__(self) -> None:
        # Unlike an Event, a Future can be waited for together with another Future.
        self._reason: Future[str] = Future()

    def cancel(self, reason: str) -> None:
        """Cancel the request. The first `reason` becomes the message of `Cancelled`."""
        with suppress(InvalidStateError):
            self._reason.set_result(reason)

    def raise_if_cancelled(self) -> None:
        if self._reason.done():
            raise Cancelled(self._reason.result())

    def wait_for_result[T](self, future: Future[T]) -> T:
        """Block until `future` completes and return its result, or raise `Cancelled` on cancellation."""
        futures: list[Future[Any]] = [future, self._reason]
        wait(futures, return_when=FIRST_COMPLETED)
        self.raise_if_cancelled()
        return future.result()
