"""Assembles the API and the pages into one ASGI application."""

from litestar import Litestar, Router
from litestar.di import Provide
from litestar.types import ASGIApp

from repairbay.storage.seats import Seat
from repairbay.web import pages
from repairbay.web.api import campaigns, commands, downloads, events, openapi, seats, uploads
from repairbay.web.api.events import ChangePoller
from repairbay.web.api.json_bodies import MAX_BODY_BYTES
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import WebRequest
from repairbay.web.disconnects import expose_receive
from repairbay.web.error_handlers import handle_exception
from repairbay.web.middleware import SecurityMiddleware


def create_app(app_state: AppState) -> ASGIApp:
    """Return the application that serves `app_state`.

    `SecurityMiddleware` wraps it from outside, because Litestar's own middleware does not run for unrouted paths.
    """
    change_poller = ChangePoller(app_state)

    async def provide_app_state() -> AppState:
        return app_state

    async def provide_change_poller() -> ChangePoller:
        return change_poller

    async def provide_seat(request: WebRequest) -> Seat:
        return request.user

    api_router = Router(
        "/api",
        route_handlers=[
            campaigns.create_campaign,
            commands.execute_command,
            commands.preview_move,
            downloads.download_backup,
            downloads.download_export,
            events.stream_events,
            openapi.get_openapi_document,
            seats.router,
            uploads.import_sheet,
        ],
    )
    app = Litestar(
        [api_router, *pages.routes],
        dependencies={
            "app_state": Provide(provide_app_state),
            "change_poller": Provide(provide_change_poller),
            "seat": Provide(provide_seat),
        },
        exception_handlers={Exception: handle_exception},
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )
    return SecurityMiddleware(expose_receive(app), app_state)
