"""Annotations for the values that Litestar injects into handlers.

Injection is by parameter name, so the parameters must be named `request`, `app_state` and `seat`.
"""

from typing import Any

from litestar import Request
from litestar.di import NamedDependency

from repairbay.storage.seats import Seat
from repairbay.web.app_state import AppState

# `SecurityMiddleware` sets `request.user` to the seat, and `request.auth` to the key that authenticated it.
WebRequest = Request[Seat, str | None, Any]
InjectedAppState = NamedDependency[AppState]
InjectedSeat = NamedDependency[Seat]
