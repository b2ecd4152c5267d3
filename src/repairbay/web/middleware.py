"""Checks that run before routing: the Host header, the request's origin, and authentication by a seat's key."""

import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from litestar import Request, Response
from litestar.datastructures import Cookie, MutableScopeHeaders
from litestar.exceptions import NotAuthorizedException
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from repairbay.core.errors import BadInput, NotAllowed, RepairbayError
from repairbay.web.app_state import JOIN_PATH_PREFIX, AppState
from repairbay.web.error_handlers import build_error_response
from repairbay.web.executors import is_write_request

LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "::1"}
STATIC_PATH_PREFIX = "/static/"  # needs no authentication, because the 401 page uses these files too
COOKIE_MAX_AGE_SECONDS = 400 * 24 * 60 * 60  # the maximum that browsers accept
SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    # With no-referrer, a browser would post same-origin forms with `Origin: null`.
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def get_cookie_name(app_state: AppState) -> str:
    """Return a name that includes the port, because browsers share cookies between the ports of a host."""
    return f"repairbay-{urlsplit(app_state.base_url).port}"


def build_auth_cookie(app_state: AppState, key: str | None) -> Cookie:
    """Return the cookie that stores `key`. It is Lax: a Strict one is not sent after a chat link or a QR code."""
    return Cookie(
        key=get_cookie_name(app_state), value=key, max_age=COOKIE_MAX_AGE_SECONDS, httponly=True, samesite="lax"
    )


class SecurityMiddleware:
    """Rejects foreign and unauthenticated requests, serves join URLs, and adds `SECURITY_HEADERS` to responses."""

    def __init__(self, app: ASGIApp, app_state: AppState) -> None:
        self._app, self._app_state = app, app_state
        hostname = socket.gethostname().lower().partition(".")[0]
        network_hosts = {hostname, f"{hostname}.local", urlsplit(app_state.base_url).hostname}
        self._allowed_hosts = LOOPBACK_HOSTS | (network_hosts if app_state.is_shared else set())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableScopeHeaders.from_message(message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request: Request[Any, Any, Any] = Request(scope)
        is_write_request.set(request.method == "POST")
        try:
            response = await self._intercept_request(request)
        except (RepairbayError, NotAuthorizedException) as error:
            response = build_error_response(scope["path"], error)
        app = self._app if response is None else response.to_asgi_response(None, request)
        await app(scope, receive, send_with_headers)

    async def _intercept_request(self, request: Request[Any, Any, Any]) -> Response[Any] | None:
        """Check and authenticate `request`. Return the redirect for a join URL, or None to route the request."""
        self._require_allowed_host(request)
        _require_same_origin(request)
        app_state, path = self._app_state, request.scope["path"]
        if path.startswith(STATIC_PATH_PREFIX):
            return None
        is_join_url = path.startswith(JOIN_PATH_PREFIX)
        key = path.removeprefix(JOIN_PATH_PREFIX) if is_join_url else self._read_key(request)
        if app_state.is_shared:
            seat = await app_state.run_in_database_thread(app_state.authenticate_key, key)
        else:
            seat = app_state.authenticate_key(key)
        if seat is None:
            raise NotAuthorizedException(headers={"www-authenticate": "Bearer"})
        if is_join_url:
            headers = {"location": "/", "referrer-policy": "no-referrer"}
            cookies = [build_auth_cookie(app_state, key)] if app_state.is_shared else []
            return Response(b"", status_code=303, headers=headers, cookies=cookies, media_type="text/plain")
        request.scope["user"], request.scope["auth"] = seat, key
        return None

    def _read_key(self, request: Request[Any, Any, Any]) -> str | None:
        """Return the bearer token of `request`, or else the value of its cookie."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else request.cookies.get(get_cookie_name(self._app_state))

    def _require_allowed_host(self, request: Request[Any, Any, Any]) -> None:
        """Reject an unknown Host header. This prevents DNS rebinding, which would pass the origin check."""
        local_address, _ = request.scope["server"] or ("", None)
        with suppress(ValueError):
            hostname = urlsplit("//" + request.headers.get("host", "")).hostname
            if hostname and (hostname in self._allowed_hosts or hostname == local_address):
                return
        raise BadInput("This table does not answer to that name. Use the address that Repairbay printed.")


def _require_same_origin(request: Request[Any, Any, Any]) -> None:
    """Prevent CSRF: reject a cross-origin request unless it is a navigation.

    Clients other than browsers send neither Origin nor Sec-Fetch-Site, and are accepted.
    """
    headers = request.headers
    server_origin = f"http://{headers['host']}"
    has_foreign_origin = headers.get("origin", server_origin) != server_origin
    is_cross_origin = has_foreign_origin or headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_navigation = request.method in ("GET", "HEAD") and headers.get("sec-fetch-mode", "navigate") == "navigate"
    if is_cross_origin and not is_navigation:
        raise NotAllowed("That request came from another site.")
