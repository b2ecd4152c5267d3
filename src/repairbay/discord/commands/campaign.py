"""The `/repairbay` command set, and its subcommands that bind and unbind a channel's campaign."""

from functools import cache
from pathlib import Path
from typing import Annotated

from repairbay.campaign import factory
from repairbay.core.board import Note
from repairbay.core.commands import Command
from repairbay.core.errors import Refused
from repairbay.core.fields import Field, Name, about, get_fields
from repairbay.core.game import find_game, list_installed_games
from repairbay.core.messages import Message, Remedy
from repairbay.core.state import State
from repairbay.discord.commands.base import BotCommand, build_text_document, require_gm_invoker
from repairbay.discord.commands.seats import (
    ClaimCharacter,
    GrantPermission,
    ListSeats,
    ReleaseCharacter,
    RevokePermission,
    SetRole,
)
from repairbay.discord.interaction_context import InteractionContext
from repairbay.discord.slash_commands import CommandSet, build_game_commands, get_summary
from repairbay.render.document import Document, Heading, Line, build_command_note
from repairbay.render.views.status import build_status_document

BOT_COMMAND_NAME = "repairbay"


class BindCommand(BotCommand, frozen=True, kw_only=True):
    """Binds the channel to the file that `acquire_file` returns, and makes the invoker its GM."""

    def acquire_file(self, context: InteractionContext) -> Path:
        raise NotImplementedError

    def execute(self, context: InteractionContext) -> Document:
        if context.find_campaign_path():
            raise Refused(
                "", t"This channel has a campaign already. Use another channel, or {Remedy('end')} this one first."
            )
        path = self.acquire_file(context)
        with context.open_campaign(path) as channel:
            seat = channel.save_member_seat(context.data.invoker, role="gm")
            context.channel_store.bind_channel(context.data.channel_id, path)
            hint = Message(t"Players, {Remedy('claim')} a character. For the commands, see {Remedy('help')}.")
            return [
                Line([Note(f"{seat.name} is the GM here.", "strong")]),
                Line([Note(hint)]),
                Line(),
                *build_status_document(channel.campaign.game, channel.campaign.state),
            ]


class StartCampaign(BindCommand, frozen=True, kw_only=True):
    """Start a campaign in this channel, as its GM."""

    verb = "start"

    game: Annotated[Name, about("The game.", suggested=True)]
    sample: Annotated[bool, about("Start with the game's sample party, not an empty one.")] = False

    @classmethod
    def list_suggestions(cls, field: Field, state: State | None) -> list[str]:
        return sorted(list_installed_games())

    def acquire_file(self, context: InteractionContext) -> Path:
        path = context.channel_store.generate_campaign_path(find_game(self.game).name)
        context.require_live_interaction()
        factory.new(path, game=self.game, sample=self.sample).close()
        return path


class AttachCampaign(BindCommand, frozen=True, kw_only=True):
    """Play an existing campaign file in this channel, as its GM."""

    verb = "attach"

    code: Annotated[Name, about("The code that whoever runs the bot has made for the file.")]

    def acquire_file(self, context: InteractionContext) -> Path:
        context.require_live_interaction()
        return context.channel_store.redeem_attach_code(self.code)


class EndCampaign(BotCommand, frozen=True, kw_only=True):
    """Free this channel of its campaign. The file is kept."""

    verb = "end"

    sure: Annotated[bool, about("Only whoever runs the bot can bring the campaign back.")]

    def execute(self, context: InteractionContext) -> Document:
        path = context.find_campaign_path()
        # A missing file has no seats to check, so anyone may unbind it.
        if not (path and (context.data.can_manage_channel or not path.exists())):
            with context.open_campaign() as channel:
                require_gm_invoker(channel, context, "end the campaign, or someone who may manage this channel")
        if not self.sure or path is None:
            raise Refused("", "The campaign goes on.")
        context.require_live_interaction()
        context.channel_store.unbind_channel(context.data.channel_id)
        return build_text_document(f"This channel is free. Whoever runs the bot can bring back {path.name}.")


class ShowHelp(BotCommand, frozen=True, kw_only=True):
    """List the commands for this channel."""

    verb, is_ephemeral = "help", True

    def execute(self, context: InteractionContext) -> Document:
        sections = [("The table", build_bot_commands())]
        if context.find_campaign_path():
            with context.open_campaign() as channel:
                sections.insert(0, (channel.campaign.game.title, build_game_commands(channel.campaign.game)))
        document: Document = []
        for title, command_set in sections:
            document.append(Heading(title))
            for verb, subcommand in command_set.subcommands.items():
                document.append(Line([build_command_note([verb]), Note(f" {get_summary(subcommand.command_type)}")]))
        return document


@cache
def build_bot_commands() -> CommandSet:
    command_types: tuple[type[Command], ...] = (
        StartCampaign,
        AttachCampaign,
        ClaimCharacter,
        ReleaseCharacter,
        ListSeats,
        GrantPermission,
        RevokePermission,
        SetRole,
        EndCampaign,
        ShowHelp,
    )
    fields_by_command = {command_type: get_fields(command_type).values() for command_type in command_types}
    command_set = CommandSet()
    command_set.add_command(BOT_COMMAND_NAME, "This channel's campaign, and its players", fields_by_command)
    return command_set
