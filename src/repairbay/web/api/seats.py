"""Routes for the GM to manage seats and their links."""

from asyncio import to_thread
from typing import Annotated

import segno
from litestar import Response, Router, get, post
from msgspec import Struct

from repairbay.core.errors import BadInput, Refused
from repairbay.core.fields import Name, about
from repairbay.core.messages import OptionRef
from repairbay.core.parsing import parse_record
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.seats import Seat, SeatStore
from repairbay.web.api.json_bodies import build_json_response, read_arguments
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest
from repairbay.web.guards import require_gm
from repairbay.web.middleware import build_auth_cookie


class SeatReference(Struct, frozen=True):
    """A request body that identifies a seat. The name is not in the path, because it can contain a slash."""

    name: Annotated[Name, about("The seat.")]


class SeatLink(Struct, frozen=True):
    name: str
    link: str  # the join URL
    key: str  # for `Authorization: Bearer`
    qr: str  # the join URL as a QR code, in SVG


class SeatUpdate(Seat, frozen=True, kw_only=True):
    """A compare-and-swap: the seat is replaced only if it still equals `expected`."""

    expected: Annotated[Seat, about("The seat as it was last listed.")]


async def _resolve_seat_name(request: WebRequest, seat_store: SeatStore) -> str:
    """Return the stored name of the seat that the body of `request` refers to."""
    reference = parse_record(SeatReference, await read_arguments(request))
    return (await to_thread(seat_store.get_seat, reference.name)).name


async def _build_seat_list_response(seat_store: SeatStore) -> Response[bytes]:
    return build_json_response(list((await to_thread(seat_store.get_seats)).values()))


def _save_new_seat(service: CampaignService, seat: Seat) -> Seat:
    with service.campaign.database.transaction(writing=True):
        service.seats.require_unused(seat.name)
        return service.save_seat(seat)


def _apply_seat_update(service: CampaignService, update: SeatUpdate) -> Seat:
    if update.name != update.expected.name:
        raise BadInput("name must equal expected.name, because a seat cannot be renamed.")
    with service.campaign.database.transaction(writing=True):
        service.seats.require_unchanged(update.expected)
        return service.save_seat(Seat(update.name, update.role, update.characters, update.grants))


def _render_qr_code(url: str) -> str:
    """Return a standalone SVG document. segno's inline form omits the namespace."""
    svg = segno.make_qr(url).svg_inline(omitsize=True, light="#fff")
    return svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


@get()
async def list_seats(app_state: InjectedAppState) -> Response[bytes]:
    return await _build_seat_list_response(app_state.require_service().seats)


@post()
async def save_seat(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    service = app_state.require_service()
    seat = parse_record(Seat, await read_arguments(request))
    return build_json_response(await to_thread(service.save_seat, seat))


@post("/add")
async def add_seat(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    service = app_state.require_service()
    seat = parse_record(Seat, await read_arguments(request))
    return build_json_response(await to_thread(_save_new_seat, service, seat))


@post("/update")
async def update_seat(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    service = app_state.require_service()
    update = parse_record(SeatUpdate, await read_arguments(request))
    return build_json_response(await to_thread(_apply_seat_update, service, update))


@post("/remove")
async def remove_seat(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    seat_store = app_state.require_service().seats
    await to_thread(seat_store.remove_seat, await _resolve_seat_name(request, seat_store))
    return await _build_seat_list_response(seat_store)


@post("/link")
async def create_link(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    seat_store = app_state.require_service().seats
    if not app_state.is_shared:
        raise Refused(
            "", t"Only this computer can reach the table. For links, start Repairbay again with {OptionRef('share')}."
        )
    seat_name = await _resolve_seat_name(request, seat_store)
    key = await to_thread(seat_store.create_key, seat_name)
    url = app_state.build_join_url(key)
    return build_json_response(SeatLink(seat_name, url, key, _render_qr_code(url)))


@post("/revoke")
async def revoke_links(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[bytes]:
    seat_store = app_state.require_service().seats
    seat_name = await _resolve_seat_name(request, seat_store)
    await to_thread(seat_store.revoke_keys, seat_name)
    response = await _build_seat_list_response(seat_store)
    if app_state.is_shared and seat_name == seat.name:
        # A GM who revokes their own leaked key gets a new one, and so stays authenticated.
        response.set_cookie(build_auth_cookie(app_state, await to_thread(seat_store.create_key, seat_name)))
    return response


router = Router(
    "/seats",
    route_handlers=[list_seats, save_seat, add_seat, update_seat, remove_seat, create_link, revoke_links],
    guards=[require_gm("see and change seats")],
)
