"""The route that creates a campaign."""

import asyncio
import re
from typing import Annotated, Any

from litestar import Response, post
from msgspec import Struct

from repairbay.campaign import factory
from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import Name, about
from repairbay.core.parsing import FieldError, parse_record
from repairbay.core.state import State
from repairbay.formats.roster import decode_roster
from repairbay.web.api.json_bodies import build_json_response, read_arguments
from repairbay.web.dependencies import InjectedAppState, WebRequest

MAX_ROSTER_BODY_BYTES = 2 * limits.MAX_ROSTER_BYTES  # JSON escapes a roster's quotes and newlines
# Excludes directories, hidden files and the characters that Windows forbids, since campaign files are portable.
FILE_NAME_PATTERN = r'^[^./\\:*?"<>|][^/\\:*?"<>|]*$'


class NewCampaignRequest(Struct, frozen=True, kw_only=True):
    name: Annotated[Name, about("The file's name, without its folder or ending.")] = "campaign"
    game: Annotated[Name | None, about("Needed unless there is a roster.")] = None
    sample: Annotated[bool, about("Start with the game's sample party, not an empty one.")] = False


@post("/campaign", request_max_body_size=MAX_ROSTER_BODY_BYTES)
async def create_campaign(request: WebRequest, app_state: InjectedAppState) -> Response[bytes]:
    """Create a campaign and return its state. It needs no guard: without a campaign, only the GM has a key."""
    arguments = await read_arguments(request)
    roster_text = arguments.pop("roster", None)
    options = parse_record(NewCampaignRequest, arguments)
    if not re.match(FILE_NAME_PATTERN, options.name):
        raise FieldError('A name cannot start with a point, or hold any of / \\ : * ? " < > |.', ("name",))

    def create_file() -> State:
        roster = None if roster_text is None else _decode_roster_text(roster_text)
        stem = options.name.removesuffix(factory.SUFFIX)
        return app_state.create_campaign(stem, roster, options.game, options.sample).state

    return build_json_response(await asyncio.to_thread(create_file), 201)


def _decode_roster_text(text: object) -> dict[str, Any]:
    """Decode the TOML or JSON `text`. Passed to `factory.new` undecoded, it would be opened as a path."""
    if not isinstance(text, str):
        raise FieldError("Give the roster's text, in TOML or JSON.", ("roster",))
    is_json = text.lstrip("\ufeff \t\r\n").startswith("{")
    try:
        roster = decode_roster(text.encode(), "roster.json" if is_json else "")
    except BadInput as error:
        raise FieldError.wrap("roster", error) from None
    assert isinstance(roster, dict)
    return roster
