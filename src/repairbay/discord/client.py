"""The gateway client, which registers the slash commands and runs each interaction in a worker thread."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

import discord

from repairbay.core.questions import Query
from repairbay.discord import dispatch, limits
from repairbay.discord.channel_store import ChannelStore
from repairbay.discord.interaction_context import InteractionContext, InteractionData, Member
from repairbay.discord.pagination import Reply
from repairbay.discord.responses import NO_MENTIONS, SEND_ERRORS, Responder
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.cancellation import CancellationToken

logger = logging.getLogger(__name__)

THREADS_PER_EXECUTOR = 32  # trades memory against the number of channels that can block at once
DEDUPLICATION_WINDOW = 200  # interaction ids; a redelivery comes within seconds, and the lookup is linear
SHUTDOWN_TIMEOUT_SECONDS = 5  # trades a prompt exit against letting running commands reply
TIMEOUT_MESSAGE = "That did not finish within Discord's time limit, so nothing was changed. Ask again, or about less."


class BotClient(discord.Client):
    """The bot. It calls `ready_callback` once, after the first connection."""

    def __init__(self, channel_store: ChannelStore, ready_callback: Callable[[BotClient], None]) -> None:
        # The bot never joins a voice channel, so warnings about missing voice libraries are noise.
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            intents=discord.Intents(guilds=True),
            allowed_mentions=NO_MENTIONS,
            max_messages=None,
            guild_ready_timeout=0.1,
        )
        self._channel_store = channel_store
        self._analysis_pool = AnalysisProcessPool()
        self._ready_callback: Callable[[BotClient], None] | None = ready_callback
        # Separate executors, so that a roll never waits for a plan or for autocomplete.
        self._command_executor = ThreadPoolExecutor(THREADS_PER_EXECUTOR)
        self._query_executor = ThreadPoolExecutor(THREADS_PER_EXECUTOR)
        self._autocomplete_executor = ThreadPoolExecutor(THREADS_PER_EXECUTOR)
        self._channel_locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._recent_interaction_ids: deque[int] = deque(maxlen=DEDUPLICATION_WINDOW)
        self._command_tasks: set[asyncio.Task[None]] = set()

    @property
    def invite_url(self) -> str:
        """The URL that adds the bot to a server. It requests no permissions, since replies need none."""
        assert self.application_id
        return discord.utils.oauth_url(self.application_id, permissions=discord.Permissions.none())

    async def setup_hook(self) -> None:
        assert self.application_id
        # discord.py's own CommandTree needs a Python signature per command, so the payloads are sent directly.
        payloads = [payload for _, command_set in dispatch.list_command_sets() for payload in command_set.payloads]
        await self.http.bulk_upsert_global_commands(self.application_id, payloads)

    async def on_ready(self) -> None:
        if self._ready_callback:
            self._ready_callback(self)
        self._ready_callback = None

    async def on_interaction(self, interaction: discord.Interaction[BotClient]) -> None:
        is_autocomplete = interaction.type is discord.InteractionType.autocomplete
        if not (is_autocomplete or interaction.type is discord.InteractionType.application_command):
            return
        responder = Responder(interaction)
        context = InteractionContext(
            _extract_data(interaction),
            self._channel_store,
            self._analysis_pool,
            responder.acknowledge_interaction,
            CancellationToken(),
        )
        if is_autocomplete:
            with suppress(*SEND_ERRORS):
                await self._send_choices(interaction, context)
        # Idempotency keys protect commands that make an entry. This also protects the others, such as `start`.
        elif interaction.id not in self._recent_interaction_ids:
            self._recent_interaction_ids.append(interaction.id)
            task = asyncio.create_task(self._run_command(context, responder))
            self._command_tasks.add(task)
            task.add_done_callback(self._command_tasks.discard)
            await task

    async def _run_command(self, context: InteractionContext, responder: Responder) -> None:
        timer = self.loop.call_later(limits.COMMAND_TIMEOUT_SECONDS, context.cancellation.cancel, TIMEOUT_MESSAGE)
        reply_task = asyncio.create_task(self._compute_reply(context))
        try:
            await responder.send_reply(reply_task)
        except SEND_ERRORS as error:
            context.cancellation.cancel("The reply cannot be sent.")
            # aiohttp's errors quote the URL, which contains the interaction's token.
            cause = error if isinstance(error, discord.HTTPException) else type(error).__name__
            outcome = "Any roll that it made is in the campaign's log." if responder.is_deferred else "Nothing changed."
            logger.warning("The reply to %s was not sent (%s). %s", context.data.invocation, cause, outcome)
            await reply_task
        finally:
            timer.cancel()

    async def _compute_reply(self, context: InteractionContext) -> Reply:
        route = dispatch.find_route(context.data)
        is_query = route is not None and issubclass(route.subcommand.command_type, Query)
        executor = self._query_executor if is_query else self._command_executor
        try:
            # The lock is FIFO, so a channel's commands execute in order of arrival. Queries bypass it.
            async with nullcontext() if is_query else self._channel_locks[context.data.channel_id]:
                return await self.loop.run_in_executor(executor, dispatch.handle_command, context)
        except Exception:
            logger.exception("%s failed.", context.data.invocation)
            return dispatch.build_error_reply(
                "Repairbay has hit a fault. Look at the log to see whether the command was saved."
            )

    async def _send_choices(self, interaction: discord.Interaction[BotClient], context: InteractionContext) -> None:
        """Answer an autocomplete interaction, with no choices if computing them times out."""
        future = self.loop.run_in_executor(self._autocomplete_executor, dispatch.handle_autocomplete, context)
        try:
            labels = await asyncio.wait_for(future, limits.AUTOCOMPLETE_TIMEOUT_SECONDS)
        except TimeoutError:
            labels = {}
        await interaction.response.autocomplete(
            [discord.app_commands.Choice(name=label, value=value) for value, label in labels.items()]
        )

    async def close(self) -> None:
        # Running commands reply before the session closes. Otherwise they would show "thinking" indefinitely.
        await asyncio.to_thread(self._analysis_pool.close)
        if self._command_tasks:
            await asyncio.wait(self._command_tasks, timeout=SHUTDOWN_TIMEOUT_SECONDS)
        await super().close()
        await asyncio.to_thread(self._shut_down_executors)

    def _shut_down_executors(self) -> None:
        for executor in self._command_executor, self._query_executor, self._autocomplete_executor:
            executor.shutdown(cancel_futures=True)


def _extract_data(interaction: discord.Interaction[BotClient]) -> InteractionData:
    payload: Any = interaction.data
    subcommand: dict[str, Any] = next(iter(payload.get("options", ())), {})
    options, resolved = subcommand.get("options", ()), payload.get("resolved", {})
    resolved_members = {
        member_id: Member(int(member_id), member.get("nick") or user.get("global_name") or user["username"])
        for member_id, member in resolved.get("members", {}).items()
        if not (user := resolved["users"][member_id]).get("bot")
    }
    assert interaction.channel_id
    return InteractionData(
        id=interaction.id,
        channel_id=interaction.channel_id,
        invoker=Member(interaction.user.id, interaction.user.display_name),
        can_manage_channel=interaction.permissions.manage_channels,
        command_name=payload["name"],
        verb=subcommand.get("name", ""),
        options={option["name"]: option.get("value", "") for option in options},
        resolved_members=resolved_members,
        focused_option=next((option["name"] for option in options if option.get("focused")), ""),
    )
