"""Decoding of JSON request bodies, and encoding of results."""

from typing import Any

from litestar import Response
from msgspec import json

from repairbay.core.errors import BadInput
from repairbay.core.records import serialize_with_derived_fields
from repairbay.web.dependencies import WebRequest

MAX_BODY_BYTES = 100_000  # the default for all routes; those that take a file set their own


async def read_arguments(request: WebRequest) -> dict[str, Any]:
    """Return the JSON object in the body of `request`. An empty body counts as an empty object."""
    try:
        return json.decode(await request.body() or b"{}", type=dict[str, Any])
    except ValueError, RecursionError:
        raise BadInput("Send the arguments as one JSON object.") from None


def build_json_response(result: object, status_code: int = 200) -> Response[bytes]:
    """Return `result` in the JSON that the terminal prints."""
    body = json.encode(serialize_with_derived_fields(result))
    return Response(body, status_code=status_code, media_type="application/json")
