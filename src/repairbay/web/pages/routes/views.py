"""The read-only pages, and the dialogs whose forms post to the JSON API."""

from secrets import token_urlsafe
from typing import Annotated, Literal

from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath, FromQuery, QueryParameter

from repairbay.campaign.commands.settings import RulesCommand
from repairbay.core import limits
from repairbay.core.records import to_builtins
from repairbay.render.views.settings import SOURCE_LABELS
from repairbay.storage.seats import GRANT_DESCRIPTIONS, Seat
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedAppState, InjectedSeat
from repairbay.web.guards import require_gm
from repairbay.web.pages.page_context import PageContext
from repairbay.web.pages.routes.demo import load_all_games, render_demo_page
from repairbay.web.pages.templating import render_page

ENTRIES_PER_PAGE = 25
SEAT_PAGE_GUARDS = [require_gm("see and change seats")]


@get("/", sync_to_thread=True)
def show_board(
    app_state: InjectedAppState, seat: InjectedSeat, find: FromQuery[str] = "", everything: FromQuery[bool] = False
) -> Response[str]:
    if app_state.service is None:
        return render_demo_page(app_state) if app_state.is_demo else render_page("start.html", games=load_all_games())
    context = PageContext(app_state.service, seat, find, show_all=everything)
    return render_page("game/board.html" if context.layout else "board.html", context)


@get("/log", sync_to_thread=True)
def show_log(
    app_state: InjectedAppState, seat: InjectedSeat, upto: Annotated[int | None, QueryParameter(ge=1)] = None
) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    last_number = min(upto or context.last_entry_number, context.last_entry_number)
    entries = context.list_entries(last_number, ENTRIES_PER_PAGE)
    return render_page("log.html", context, entries=entries, last_number=last_number, page_size=ENTRIES_PER_PAGE)


def _render_entry(template: str, app_state: AppState, seat: Seat, number: int) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    if not 1 <= number <= context.last_entry_number:
        raise NotFoundException
    return render_page(template, context, entry=context.list_entries(number, 1)[0])


@get("/log/{number:int}", sync_to_thread=True)
def show_entry(app_state: InjectedAppState, seat: InjectedSeat, number: FromPath[int]) -> Response[str]:
    return _render_entry("entry.html", app_state, seat, number)


@get("/import", sync_to_thread=True)
def show_import_form(app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    return render_page(
        "dialogs/import.html", context, idempotency_key=token_urlsafe(12), max_bytes=limits.MAX_SHEET_BYTES
    )


@get("/import/{number:int}", sync_to_thread=True)
def show_import_result(app_state: InjectedAppState, seat: InjectedSeat, number: FromPath[int]) -> Response[str]:
    return _render_entry("dialogs/import_result.html", app_state, seat, number)


@get("/rules", sync_to_thread=True)
def show_rules(app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    settings = RulesCommand.get_variadic_fields(context.game.state)
    return render_page("rules.html", context, settings=settings, source_labels=SOURCE_LABELS)


@get("/more", sync_to_thread=True)
def show_all_actions(app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    return render_page("more.html", PageContext(app_state.require_service(), seat))


@get("/players", guards=SEAT_PAGE_GUARDS, sync_to_thread=True)
def show_seats(app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    seats = context.service.seats.get_seats()
    return render_page("players.html", context, seats=seats, is_shared=app_state.is_shared, grants=GRANT_DESCRIPTIONS)


@get("/players/seat", guards=SEAT_PAGE_GUARDS, sync_to_thread=True)
def show_seat_form(app_state: InjectedAppState, seat: InjectedSeat, name: FromQuery[str] = "") -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    edited_seat = context.service.seats.get_seat(name) if name else None
    return render_page(
        "dialogs/seat.html",
        context,
        edited_seat=edited_seat,
        expected=to_builtins(edited_seat),
        grants=GRANT_DESCRIPTIONS,
    )


@get("/players/seat/confirm", guards=SEAT_PAGE_GUARDS, sync_to_thread=True)
def confirm_seat_action(
    app_state: InjectedAppState,
    seat: InjectedSeat,
    name: FromQuery[str],
    action: FromQuery[Literal["revoke", "remove"]],
) -> Response[str]:
    context = PageContext(app_state.require_service(), seat)
    edited_seat = context.service.seats.get_seat(name)
    return render_page("dialogs/seat_confirmation.html", context, edited_seat=edited_seat, action=action)


routes = [
    show_board,
    show_log,
    show_entry,
    show_import_form,
    show_import_result,
    show_rules,
    show_all_actions,
    show_seats,
    show_seat_form,
    confirm_seat_action,
]
