"""Detects that the client of the current HTTP request has disconnected."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from litestar.types import ASGIApp, Receive, Scope, Send

from repairbay.service.cancellation import CancellationToken

_current_receive: ContextVar[Receive] = ContextVar("current_receive")


def expose_receive(app: ASGIApp) -> ASGIApp:
    """Wrap `app` so that `cancel_on_disconnect` works in each of its handlers."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        with _current_receive.set(receive):
            await app(scope, receive, send)

    return handle_request


@contextmanager
def cancel_on_disconnect() -> Iterator[CancellationToken]:
    """Yield a token that is cancelled if the client disconnects. Any unread request body is discarded."""
    cancellation, receive = CancellationToken(), _current_receive.get()

    async def wait_for_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        cancellation.cancel("The client disconnected.")

    monitor = asyncio.create_task(wait_for_disconnect())
    try:
        yield cancellation
    finally:
        monitor.cancel()
