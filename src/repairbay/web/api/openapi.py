"""The OpenAPI document, generated from the declarations of the open game's commands."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any, get_args, get_origin

from litestar import get

from repairbay.campaign import registry
from repairbay.campaign.commands.base import CampaignCommand
from repairbay.campaign.commands.export import MEDIA_TYPES, Export
from repairbay.campaign.commands.import_sheet import Import
from repairbay.campaign.commands.log import Redo, Undo
from repairbay.campaign.commands.status import ShowStatus
from repairbay.core import limits
from repairbay.core.commands import Command, Move
from repairbay.core.fields import get_fields
from repairbay.core.game import Game, list_installed_games
from repairbay.core.planning import PlanQueryBase
from repairbay.core.questions import Query
from repairbay.core.results import Entry
from repairbay.service.preview import Preview
from repairbay.storage.seats import Seat
from repairbay.web.api.campaigns import FILE_NAME_PATTERN, NewCampaignRequest
from repairbay.web.api.commands import IDEMPOTENCY_HEADER
from repairbay.web.api.downloads import BACKUP_MEDIA_TYPE
from repairbay.web.api.json_schema import ResponseSchemaRegistry, Schema, build_request_schema
from repairbay.web.api.seats import SeatLink, SeatReference, SeatUpdate
from repairbay.web.dependencies import InjectedAppState
from repairbay.web.error_handlers import STATUS_DESCRIPTIONS, ErrorBody
from repairbay.web.middleware import get_cookie_name

JSON_MEDIA_TYPE = "application/json"
IDEMPOTENCY_PARAMETER = {
    "name": IDEMPOTENCY_HEADER,
    "in": "header",
    "schema": {"type": "string"},
    "description": "Any text that is new for each command. Sent again, it gives the first result and changes nothing.",
}


def _get_result_type(game: Game[Any], command_type: type[Command]) -> Any:
    """Return the type of a command's result, which is the last type argument of its generic base class."""
    if issubclass(command_type, Move):
        return Entry
    if command_type is ShowStatus:
        return game.state
    bases = (base for ancestor in command_type.__mro__ for base in vars(ancestor).get("__orig_bases__", ()))
    return next(get_args(base)[-1] for base in bases if get_origin(base) in (CampaignCommand, Query, PlanQueryBase))


def _build_operation(
    operation_id: str,
    description: str,
    response_schemas: dict[str, Schema],
    request_schema: Schema | None = None,
    *,
    status: int = 200,
    can_be_busy: bool = False,
) -> Schema:
    """Return an Operation Object. `response_schemas` maps each media type of the success `status` to its schema."""
    error_statuses = [400, 401, 403, 409, *([404, 413] if request_schema else []), *([429] if can_be_busy else [])]
    content = {media_type: {"schema": schema} for media_type, schema in response_schemas.items()}
    responses: Schema = {str(status): {"description": "Success.", "content": content}}
    responses |= {str(code): {"$ref": f"#/components/responses/{code}"} for code in sorted(error_statuses)}
    operation: Schema = {
        "operationId": operation_id,
        "summary": description.partition("\n")[0],
        "description": description,
        "responses": responses,
    }
    if request_schema is not None:
        operation["requestBody"] = {
            "required": bool(request_schema["required"]),
            "content": {JSON_MEDIA_TYPE: {"schema": request_schema}},
        }
    return operation


def _build_query_parameters(command_type: type[Command]) -> list[Schema]:
    properties = build_request_schema(get_fields(command_type).values())["properties"]
    return [{"name": name, "in": "query", "schema": schema} for name, schema in properties.items()]


def _build_command_paths(game: Game[Any], schemas: ResponseSchemaRegistry) -> Schema:
    paths: Schema = {}
    for verb, command_type in registry.get_commands(game).items():
        if registry.requires_file(command_type):
            continue
        fields = get_fields(command_type).values()
        variadic_fields = command_type.get_variadic_fields(game.state).values()
        request_schema = build_request_schema(fields, variadic_fields, allow_null=True)
        if command_type in (Undo, Redo):  # a remote caller must name the entry
            request_schema["required"] = ["entry"]
            request_schema["properties"]["entry"]["type"].remove("null")
        result_type = _get_result_type(game, command_type)
        if any(field.selects_format for field in fields):
            result_type |= str
        description = inspect.cleandoc(command_type.__doc__ or verb)
        response = {JSON_MEDIA_TYPE: schemas.build_schema(result_type)}
        operation = _build_operation(verb, description, response, request_schema, can_be_busy=True)
        operation |= {"tags": [command_type.group], "parameters": [IDEMPOTENCY_PARAMETER]}
        paths[f"/api/commands/{verb}"] = {"post": operation}
        if issubclass(command_type, Move):
            description = f"Say what `{verb}` would do, or why it is not allowed."
            response = {JSON_MEDIA_TYPE: schemas.build_schema(Preview)}
            operation = _build_operation(f"preview-{verb}", description, response, request_schema, can_be_busy=True)
            paths[f"/api/previews/{verb}"] = {"post": operation | {"tags": ["previews"]}}
    return paths


def _build_campaign_paths() -> Schema:
    request_schema = build_request_schema(get_fields(NewCampaignRequest).values())
    properties = request_schema["properties"]
    properties["name"]["pattern"] = FILE_NAME_PATTERN
    properties["game"]["enum"] = [*sorted(list_installed_games()), None]
    properties["roster"] = {"type": ["string", "null"], "description": "A roster's text, in TOML or JSON."}
    response = {JSON_MEDIA_TYPE: {"type": "object"}}
    create_operation = _build_operation(
        "start", "Start a campaign, if none is open.", response, request_schema, status=201
    )
    events_operation = _build_operation(
        "events",
        "Server-sent events: the latest entry's number, at once and after each change.",
        {"text/event-stream": {}},
    )
    return {"/api/campaign": {"post": create_operation}, "/api/events": {"get": events_operation}}


def _build_file_paths(schemas: ResponseSchemaRegistry) -> Schema:
    export_schemas: dict[str, Schema] = {media_type: {} for media_type in MEDIA_TYPES.values()}
    export_schemas[JSON_MEDIA_TYPE] = {"type": "object"}
    export_operation = _build_operation(
        "download", "Download a roster, or the party, a blank sheet or the log as CSV or xlsx.", export_schemas
    )
    export_operation["parameters"] = _build_query_parameters(Export)
    backup_operation = _build_operation("backup", "Download the whole campaign, as the GM.", {BACKUP_MEDIA_TYPE: {}})
    import_operation = _build_operation(
        "import",
        f"Add the rows of a CSV or xlsx sheet.\nThe body is the file, of at most {limits.MAX_SHEET_BYTES:,} bytes.",
        {JSON_MEDIA_TYPE: schemas.build_schema(Entry)},
        {"required": True},
        can_be_busy=True,
    )
    import_operation["requestBody"] = {"required": True, "content": {"application/octet-stream": {}}}
    import_operation["parameters"] = [
        IDEMPOTENCY_PARAMETER,
        {"name": "file", "in": "query", "schema": {"type": "string"}, "description": "The file's name, for the log."},
        *_build_query_parameters(Import),
    ]
    return {
        "/api/export": {"get": export_operation},
        "/api/backup": {"get": backup_operation},
        "/api/import": {"post": import_operation},
    }


def _build_seat_paths(schemas: ResponseSchemaRegistry) -> Schema:
    operations = (
        ("get", "", "list-seats", "List the seats.", None, list[Seat]),
        ("post", "", "put-seat", "Add or replace a seat. Its links stay.", Seat, Seat),
        ("post", "/add", "add-seat", "Add a seat, unless its name is in use.", Seat, Seat),
        ("post", "/update", "update-seat", "Replace a seat, if it still equals `expected`.", SeatUpdate, Seat),
        ("post", "/remove", "remove-seat", "Remove a seat and its links.", SeatReference, list[Seat]),
        ("post", "/link", "new-link", "Make a link to a seat.", SeatReference, SeatLink),
        ("post", "/revoke", "revoke-links", "Stop every link to a seat.", SeatReference, list[Seat]),
    )
    paths: Schema = {}
    for method, subpath, operation_id, description, request_type, response_type in operations:
        request_schema = build_request_schema(get_fields(request_type).values()) if request_type else None
        response = {JSON_MEDIA_TYPE: schemas.build_schema(response_type)}
        path_item = paths.setdefault(f"/api/seats{subpath}", {})
        path_item[method] = _build_operation(operation_id, description, response, request_schema)
    return paths


@cache
def build_openapi_document(game: Game[Any] | None, cookie_name: str | None) -> Schema:
    """Return the document for `game`. `cookie_name` is None for an unshared server, which has no authentication."""
    schemas = ResponseSchemaRegistry()
    paths = _build_command_paths(game, schemas) if game else {}
    paths |= _build_campaign_paths() | _build_file_paths(schemas) | _build_seat_paths(schemas)
    error_content = {JSON_MEDIA_TYPE: {"schema": schemas.build_schema(ErrorBody)}}
    security_schemes = {
        "bearer": {"type": "http", "scheme": "bearer", "description": "The last part of a link."},
        "cookie": {"type": "apiKey", "in": "cookie", "name": cookie_name},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Repairbay: {game.title}" if game else "Repairbay", "version": version("repairbay")},
        "paths": paths,
        "security": [{name: []} for name in security_schemes if cookie_name],
        "components": {
            "schemas": schemas.components,
            "responses": {
                str(status): {"description": description, "content": error_content}
                for status, description in STATUS_DESCRIPTIONS.items()
            },
            "securitySchemes": security_schemes if cookie_name else {},
        },
    }


@get("/openapi.json", sync_to_thread=True)
def get_openapi_document(app_state: InjectedAppState) -> dict[str, Any]:
    game = app_state.service.campaign.game if app_state.service else None
    return build_openapi_document(game, get_cookie_name(app_state) if app_state.is_shared else None)
