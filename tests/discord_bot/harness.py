"""Runs the bot against the fake server, with members who can send only what the registered commands allow."""

import asyncio
import re
from contextlib import contextmanager
from itertools import count
from threading import Thread

from discord_bot.fake_discord_server import (
    APPLICATION_ID,
    AUTOCOMPLETE_INTERACTION,
    BOT_TOKEN,
    COMMAND_INTERACTION,
    GUILD_ID,
    FakeDiscordServer,
    FakeInteraction,
    poll_until,
    redirect_discord_library,
)

from repairbay.discord.channel_store import ChannelStore
from repairbay.discord.client import BotClient
from repairbay.discord.markdown import strip_markup

SNOWFLAKE_IDS = count(10**17)
MANAGE_CHANNELS_PERMISSION = 1 << 4
PYTHON_TYPE_BY_OPTION_TYPE = {3: str, 4: int, 5: bool, 6: str}


class EventLoopThread:
    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit_coroutine(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def run_coroutine(self, coroutine):
        return self.submit_coroutine(coroutine).result()

    def close(self):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class InstrumentedBot(BotClient):
    """Records the id of each interaction that it has finished handling."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.finished_ids = []

    async def on_interaction(self, interaction):
        try:
            await super().on_interaction(interaction)
        finally:
            self.finished_ids.append(str(interaction.id))


class BotHarness:
    """A running `FakeDiscordServer`, to which `run_bot` connects a bot."""

    def __init__(self):
        self.loop, self.discord, self.bot = EventLoopThread(), FakeDiscordServer(), None
        self.loop.run_coroutine(self.discord.start())
        redirect_discord_library(self.discord.port)

    @contextmanager
    def run_bot(self, directory):
        self.directory, self.channel_store = directory, ChannelStore(directory)
        bot_loop, ready_bots = EventLoopThread(), []
        self.bot = InstrumentedBot(self.channel_store, ready_bots.append)
        bot_future = bot_loop.submit_coroutine(self.bot.start(BOT_TOKEN))
        try:
            self.loop.run_coroutine(poll_until(lambda: ready_bots or bot_future.done()))
            assert ready_bots, bot_future.exception()
            yield self
        finally:
            bot_loop.run_coroutine(self.bot.close())
            bot_future.exception()
            bot_loop.close()
            self.channel_store.close()
            self.bot = None

    def close(self):
        self.loop.run_coroutine(self.discord.stop())
        self.loop.close()

    def get_options(self, command_name, verb):
        """Return the options that the bot registered for a subcommand, by name."""
        (command,) = (command for command in self.discord.commands if command["name"] == command_name)
        (subcommand,) = (subcommand for subcommand in command["options"] if subcommand["name"] == verb)
        return {option["name"]: option for option in subcommand["options"]}

    def send_interaction(self, interaction):
        self.discord.interactions[interaction.payload["token"]] = interaction
        self.loop.run_coroutine(self.discord.dispatch_event("INTERACTION_CREATE", interaction.payload))
        return interaction

    def wait_for_reply(self, interaction, delivery_count=1):
        """Wait until the bot has handled `interaction` that many times, or a bot subprocess has acknowledged it."""

        def is_finished():
            if self.bot is None:
                return interaction.is_acknowledged
            return self.bot.finished_ids.count(interaction.payload["id"]) >= delivery_count

        self.loop.run_coroutine(poll_until(is_finished))
        return ObservedReply(interaction)


class ObservedReply:
    """The messages that an interaction received."""

    def __init__(self, interaction):
        self.interaction, self.messages = interaction, interaction.messages
        self.markup = "\n".join(message.markup for message in self.messages)
        self.text = "\n".join(map(strip_markup, self.markup.split("\n")))
        self.files = {name: content for message in self.messages for name, content in message.files.items()}

    @property
    def public_text(self):
        """The text, after asserting that the reply is complete and visible to the channel."""
        assert self.messages, "There is no reply."
        assert not any(message.is_ephemeral or message.is_loading for message in self.messages), self.text
        return self.text

    @property
    def ephemeral_text(self):
        """The text, after asserting that the reply is complete and that the channel never saw it."""
        assert self.messages, "There is no reply."
        assert all(message.is_ephemeral and not message.is_loading for message in self.messages), self.text
        assert self.interaction.public_history in ("", "Answered privately.")
        return self.text


class FakeMember:
    """A member in one channel. Calling it sends a command and returns the `ObservedReply`."""

    def __init__(self, harness, name, channel_id, *, can_manage_channel=False, member_id=None):
        self.harness, self.name, self.channel_id = harness, name, channel_id
        self.id = member_id or str(next(SNOWFLAKE_IDS))
        self.user_payload = {
            "id": self.id,
            "username": "user",
            "global_name": name,
            "discriminator": "0",
            "avatar": None,
        }
        permissions = MANAGE_CHANNELS_PERMISSION if can_manage_channel else 0
        self.member_payload = {"roles": [], "flags": 0, "permissions": str(permissions)}

    def create_peer(self, name, **options):
        """Return another member in the same channel."""
        return FakeMember(self.harness, name, self.channel_id, **options)

    def enter_new_channel(self):
        """Return the same member in a new channel."""
        return FakeMember(self.harness, self.name, next(SNOWFLAKE_IDS), member_id=self.id)

    @property
    def campaign_path(self):
        return self.harness.channel_store.find_campaign_path(self.channel_id)

    def __call__(self, line, **extra_options):
        return self.harness.wait_for_reply(self.harness.send_interaction(self.build_interaction(line, **extra_options)))

    def request_choices(self, line):
        """Return the autocomplete labels for the last option in `line`, by value."""
        interaction = self.harness.send_interaction(self.build_interaction(line, is_autocomplete=True))
        self.harness.wait_for_reply(interaction)
        return {choice["value"]: choice["name"] for choice in interaction.choices}

    def build_interaction(self, line, *, is_autocomplete=False, **extra_options):
        """Return the interaction for `line`, whose syntax is "/command verb name:value name:value"."""
        invocation, *terms = re.split(r" ([a-z][a-z-]*):", line)
        command_name, verb = invocation.removeprefix("/").split()
        values = dict(zip(terms[::2], terms[1::2], strict=True)) | extra_options
        declarations = self.harness.get_options(command_name, verb)
        options = [_build_option(declarations[name], value) for name, value in values.items()]
        if is_autocomplete:
            assert declarations[options[-1]["name"]]["autocomplete"]
            options[-1]["focused"] = True
        else:
            assert {name for name, declaration in declarations.items() if declaration["required"]} <= set(values)
        members = [value for value in values.values() if isinstance(value, FakeMember)]
        resolved = {
            "users": {member.id: member.user_payload for member in members},
            "members": {member.id: member.member_payload for member in members},
        }
        subcommand = {"type": 1, "name": verb, "options": options}
        interaction_id = str(next(SNOWFLAKE_IDS))
        return FakeInteraction(
            {
                "id": interaction_id,
                "token": f"reply-{interaction_id}",
                "type": AUTOCOMPLETE_INTERACTION if is_autocomplete else COMMAND_INTERACTION,
                "version": 1,
                "application_id": APPLICATION_ID,
                "guild_id": GUILD_ID,
                "attachment_size_limit": 10 * 2**20,
                "channel_id": str(self.channel_id),
                "channel": {"id": str(self.channel_id), "type": 0, "name": "table", "position": 0},
                "member": {**self.member_payload, "user": self.user_payload},
                "data": {"id": "1", "type": 1, "name": command_name, "options": [subcommand], "resolved": resolved},
            }
        )


def _build_option(declaration, value):
    python_type = PYTHON_TYPE_BY_OPTION_TYPE[declaration["type"]]
    if isinstance(value, FakeMember):
        value = value.id
    else:
        value = value.lower() == "true" if python_type is bool else python_type(value)
    assert "choices" not in declaration or value in [choice["value"] for choice in declaration["choices"]]
    return {"name": declaration["name"], "type": declaration["type"], "value": value}
