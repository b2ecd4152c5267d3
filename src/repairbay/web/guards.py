"""Litestar guards, which authorize a route. `service.permissions` authorizes commands."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.types import Guard

from repairbay.core.errors import NotAllowed
from repairbay.storage.seats import Seat


def require_gm(action: str) -> Guard:
    """Return a guard that admits only a GM's seat. `action` completes the message "Only the GM can ..."."""

    # Litestar would run a synchronous guard in a thread, where it could wait for a page render.
    async def check_role(connection: ASGIConnection[Any, Seat, Any, Any], _handler: BaseRouteHandler) -> None:
        if connection.user.role != "gm":
            raise NotAllowed(f"Only the GM can {action}.")

    return check_role
