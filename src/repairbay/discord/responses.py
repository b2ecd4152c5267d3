"""Sends a reply: within Discord's deadline, with the correct visibility, and with mentions disabled."""

import asyncio
from collections.abc import Awaitable, Callable
from io import BytesIO
from typing import Any

import aiohttp
import discord

from repairbay.core.errors import Cancelled
from repairbay.discord import limits
from repairbay.discord.pagination import Reply, ReplyMessage

NO_MENTIONS = discord.AllowedMentions.none()
ALREADY_ACKNOWLEDGED_CODE = 40060
SEND_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)


class Responder:
    """Sends every response to one interaction."""

    def __init__(self, interaction: discord.Interaction[Any]) -> None:
        self._interaction, self._loop = interaction, asyncio.get_running_loop()
        self._deferral: asyncio.Task[None] | None = None

    @property
    def is_deferred(self) -> bool:
        """Whether Discord has accepted a deferral."""
        return self._deferral is not None and self._deferral.done() and self._deferral.exception() is None

    def acknowledge_interaction(self) -> None:
        """From a worker thread, block until Discord accepts a deferral. Raise `Cancelled` if it does not.

        Only Discord can tell whether an interaction has expired: the gateway can deliver it late, and the local
        clock can be wrong.
        """
        try:
            asyncio.run_coroutine_threadsafe(self._defer_response(is_ephemeral=False), self._loop).result()
        except SEND_ERRORS:
            raise Cancelled("Discord did not accept the interaction's acknowledgement.") from None

    async def _defer_response(self, *, is_ephemeral: bool) -> None:
        """Defer at most once. Later calls get the outcome of the first."""
        if self._deferral is None:
            defer = self._interaction.response.defer
            self._deferral = asyncio.create_task(_send_idempotent(lambda: defer(ephemeral=is_ephemeral)))
        await self._deferral

    async def send_reply(self, reply_task: asyncio.Task[Reply]) -> None:
        """Send the result of `reply_task`. Deferring fixes the visibility, so a fast result is awaited first."""
        interaction = self._interaction
        await asyncio.wait([reply_task], timeout=limits.DEFER_AFTER_SECONDS)
        is_ready = self._deferral is None and reply_task.done()
        is_original_ephemeral = is_ready and reply_task.result().is_ephemeral
        # An upload could outlast the deadline for the first response.
        must_defer = not is_ready or bool(reply_task.result().messages[0].files)
        if must_defer:
            await self._defer_response(is_ephemeral=is_original_ephemeral)
        reply = await asyncio.shield(reply_task)
        original, *follow_ups = reply.messages
        needs_placeholder = must_defer and reply.is_ephemeral and not is_original_ephemeral
        if needs_placeholder:
            # Without a placeholder, the first follow-up would replace the public "thinking" message.
            original, follow_ups = ReplyMessage("Answered privately."), reply.messages
        if must_defer:
            await _send_idempotent(lambda: interaction.edit_original_response(**_build_kwargs(original, "attachments")))
        else:
            await _send_idempotent(
                lambda: interaction.response.send_message(**_build_kwargs(original), ephemeral=reply.is_ephemeral)
            )
        for message in follow_ups:
            await interaction.followup.send(**_build_kwargs(message), ephemeral=reply.is_ephemeral)
        if needs_placeholder:
            await interaction.delete_original_response()


async def _send_idempotent(send_request: Callable[[], Awaitable[object]]) -> None:
    """Call `send_request`, with one retry after a connection error. discord.py itself retries after a 5xx status."""
    try:
        try:
            await send_request()
        except aiohttp.ClientConnectionError:
            await send_request()
    except discord.HTTPException as error:
        # This code in answer to a retry means that the earlier attempt succeeded.
        if error.code != ALREADY_ACKNOWLEDGED_CODE:
            raise


def _build_kwargs(message: ReplyMessage, files_keyword: str = "files") -> dict[str, Any]:
    """Return discord.py's arguments for `message`. It uses no embed, since disabling link previews hides those."""
    files = [discord.File(BytesIO(content), name) for name, content in message.files.items()]
    return {"content": message.text, "allowed_mentions": NO_MENTIONS, **({files_keyword: files} if files else {})}
