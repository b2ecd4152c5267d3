"""Routes that return a file: an export, or a backup of the campaign."""

import re
from asyncio import to_thread
from urllib.parse import quote

from litestar import Response, get

from repairbay.campaign.commands.export import MEDIA_TYPES, Export
from repairbay.campaign.commands.maintenance import make_backup_name, serialize_campaign
from repairbay.core.fields import get_fields
from repairbay.core.text import slugify
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest
from repairbay.web.guards import require_gm

BACKUP_MEDIA_TYPE = "application/vnd.sqlite3"


@get("/export")
async def download_export(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[bytes]:
    command = Export.from_arguments({name: request.query_params.get(name) or None for name in get_fields(Export)})
    service = app_state.require_service()
    file_name = _make_export_name(service.campaign.game.name, command)
    return Response(
        await app_state.run_in_database_thread(service.export_file, seat, command),
        media_type=MEDIA_TYPES[command.file_format],
        headers={"content-disposition": f'attachment; filename="{file_name}"'},
    )


def _make_export_name(game_name: str, command: Export) -> str:
    """Return a file name such as "GAME-roster.toml". Only letters are taken from `command.kind`, which is input."""
    if command.log:
        return f"{game_name}-log.{command.file_format}"
    subject = re.sub("[^a-z]", "", slugify(command.kind or "roster"))
    return f"{game_name}-{subject}{'-blank' if command.blank else ''}.{command.file_format}"


@get("/backup", guards=[require_gm("download a backup")])
async def download_backup(app_state: InjectedAppState) -> Response[bytes]:
    campaign = app_state.require_service().campaign
    content, _ = await to_thread(serialize_campaign, campaign)
    file_name = quote(make_backup_name(campaign), errors="replace")
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{file_name}"}
    return Response(content, media_type=BACKUP_MEDIA_TYPE, headers=headers)
