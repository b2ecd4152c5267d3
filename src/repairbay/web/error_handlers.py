"""Maps exceptions to HTTP responses: JSON under `/api`, and an HTML page elsewhere."""

import logging
import shlex
from typing import Any

from litestar import MediaType, Request, Response
from litestar.exceptions import HTTPException
from msgspec import Struct

from repairbay.core.errors import BadInput, Busy, NotAllowed, Refused, RepairbayError
from repairbay.core.messages import MessagePart, OptionRef, Remedy, get_parts
from repairbay.core.parsing import FieldError
from repairbay.web import pages

STATUS_BY_ERROR_TYPE: dict[type[RepairbayError], int] = {BadInput: 400, NotAllowed: 403, Refused: 409, Busy: 429}
STATUS_DESCRIPTIONS = {
    400: "A name, a number or the request itself cannot be understood.",
    401: "This table is shared by link. Ask the GM for yours, or for a new one if it has stopped working.",
    403: "This seat may not do that, or the request came from another site.",
    404: "There is nothing at this address.",
    405: "This address does not take that method.",
    409: "The rules, or the campaign as it stands, do not allow it.",
    413: "The request is too large.",
    429: "Too many questions are waiting. Ask again in a moment.",
    500: "Repairbay has gone wrong. The terminal that runs it has the details.",
}


class ErrorPart(Struct, frozen=True):
    """A fragment of an error message. If it refers to an argument, `option` is that argument's name."""

    text: str
    option: str | None = None


class ErrorBody(Struct, frozen=True):
    error: str
    refused: bool
    rule: str | None
    field: str | None
    parts: list[ErrorPart]


def build_error_response(path: str, error: Exception) -> Response[Any]:
    """Return the response for `error`, in the format that the request's `path` calls for."""
    headers = {}
    message: str
    if isinstance(error, RepairbayError):
        status = next(code for error_type, code in STATUS_BY_ERROR_TYPE.items() if isinstance(error, error_type))
        message = error.message
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, headers = error.status_code, dict(error.headers or {})
        message = error.detail if status in (400, 403) else STATUS_DESCRIPTIONS.get(status, error.detail)
    else:
        # The path is not logged, because it can contain a seat's key.
        logging.getLogger("repairbay").error("A request failed.", exc_info=error)
        status, message = 500, STATUS_DESCRIPTIONS[500]
    if not path.startswith("/api/"):
        page = pages.render_error_page(status, message)
        return Response(page, status_code=status, headers=headers, media_type=MediaType.HTML)
    body = ErrorBody(
        error=str(message),
        refused=isinstance(error, Refused),
        rule=getattr(error, "rule", "") or None,
        field=error.path[0] if isinstance(error, FieldError) and error.path else None,
        parts=_split_message(error, message),
    )
    return Response(body, status_code=status, headers=headers, media_type=MediaType.JSON)


def _split_message(error: Exception, message: str) -> list[ErrorPart]:
    """Return the parts of `message`, so that a client can substitute its own labels for argument names."""
    if isinstance(error, FieldError) and error.path:
        location = ErrorPart(".".join(error.path), error.path[0])
        return [location, ErrorPart(": "), *map(_convert_part, get_parts(error.problem))]
    return [_convert_part(part) for part in get_parts(message)]


def _convert_part(part: MessagePart) -> ErrorPart:
    match part:
        case OptionRef(name):
            return ErrorPart(str(part), name.replace("-", "_"))
        case Remedy():
            return ErrorPart(f"“{shlex.join(part.argv)}”")
    return ErrorPart(str(part))


def handle_exception(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    return build_error_response(request.scope["path"], error)
