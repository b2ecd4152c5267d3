"""The route that imports an uploaded spreadsheet."""

from functools import partial
from typing import Any

from litestar import Response, post

from repairbay.campaign.commands.import_sheet import Import
from repairbay.core import limits
from repairbay.formats.spreadsheet.import_move import ImportRows
from repairbay.formats.spreadsheet.row_parser import read_sheet
from repairbay.service.permissions import require_permission
from repairbay.web.api.commands import get_idempotency_key
from repairbay.web.api.json_bodies import build_json_response
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest
from repairbay.web.executors import BoundedExecutor

# Parsing a large workbook takes seconds, and must not delay rolls or page renders.
_parser_executor = BoundedExecutor()


@post("/import", status_code=200, request_max_body_size=limits.MAX_SHEET_BYTES)
async def import_sheet(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[bytes]:
    """Import the file in the request body. The `file` parameter only labels the entry, and is never opened."""
    campaign = app_state.require_service().campaign
    # Authorize before the body is read or parsed.
    empty_import: ImportRows[Any] = ImportRows(source="", rows=(), columns={})
    await app_state.run_in_database_thread(lambda: require_permission(seat, empty_import, campaign.state))
    parameters = {name: value for name, value in request.query_params.items() if value}
    options = Import.from_arguments({"file": "upload", **parameters})
    parse_sheet = partial(
        read_sheet, file_name=options.file, kind=options.kind, sheet=options.sheet, update=options.update
    )
    move = await _parser_executor.run_task(parse_sheet, await request.body(), campaign.game.state)
    return build_json_response(await app_state.execute_command(seat, move, get_idempotency_key(request)))
