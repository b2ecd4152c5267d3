"""Routes that execute a command or preview a move."""

from litestar import Response, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from repairbay.core.commands import Command
from repairbay.web.api.json_bodies import build_json_response, read_arguments
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest

IDEMPOTENCY_HEADER = "Idempotency-Key"


def get_idempotency_key(request: WebRequest) -> str | None:
    return request.headers.get(IDEMPOTENCY_HEADER.lower()) or None


async def _parse_command(request: WebRequest, app_state: AppState, verb: str) -> Command:
    command_types = app_state.require_service().campaign.commands
    if verb not in command_types:
        raise NotFoundException
    return command_types[verb].from_arguments(await read_arguments(request))


@post("/commands/{verb:str}")
async def execute_command(
    request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat, verb: FromPath[str]
) -> Response[bytes]:
    command = await _parse_command(request, app_state, verb)
    return build_json_response(await app_state.execute_command(seat, command, get_idempotency_key(request)))


@post("/previews/{verb:str}")
async def preview_move(
    request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat, verb: FromPath[str]
) -> Response[bytes]:
    move = await _parse_command(request, app_state, verb)
    return build_json_response(await app_state.preview_move(seat, move))
