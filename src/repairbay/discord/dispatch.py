"""Routes an interaction to its command and builds the reply. The handlers block, so they run in worker threads."""

from copy import replace
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

from repairbay.campaign.commands.export import Export
from repairbay.campaign.commands.log import ShowLog
from repairbay.core.commands import Move
from repairbay.core.errors import BadInput, NotAllowed, Refused, RepairbayError
from repairbay.core.game import Game, find_game, list_installed_games
from repairbay.core.messages import Message, Remedy
from repairbay.core.odds_results import Odds
from repairbay.core.parsing import FieldError
from repairbay.discord.autocomplete import LabelsByValue, suggest_entries, suggest_names
from repairbay.discord.commands.base import BotCommand, build_text_document
from repairbay.discord.commands.campaign import StartCampaign, build_bot_commands
from repairbay.discord.interaction_context import ChannelCampaign, InteractionContext, InteractionData
from repairbay.discord.markdown import DiscordWriter
from repairbay.discord.pagination import Reply, paginate_reply
from repairbay.discord.slash_commands import (
    DEFAULT_LOG_ENTRY_COUNT,
    CommandSet,
    Subcommand,
    build_game_commands,
    is_entry_number,
)
from repairbay.render.views.dispatch import build_document
from repairbay.service.campaign_service import can_write
from repairbay.storage.seats import ONLOOKER_SEAT
lazy from repairbay.render.charts.image import render_chart

CHART_FILE_NAME = "odds.png"

_matplotlib_lock = Lock()  # matplotlib's style is global state


class Route(NamedTuple):
    game: Game[Any] | None  # None for a `/repairbay` subcommand
    subcommand: Subcommand


@cache
def list_command_sets() -> list[tuple[Game[Any] | None, CommandSet]]:
    """Return the `/repairbay` command set, whose game is None, and that of each installed game."""
    games = map(find_game, sorted(list_installed_games()))
    return [(None, build_bot_commands()), *((game, build_game_commands(game)) for game in games)]


def find_route(data: InteractionData) -> Route | None:
    for game, command_set in list_command_sets():
        subcommand = command_set.subcommands.get(data.verb)
        if subcommand and subcommand.parent_name == data.command_name:
            return Route(game, subcommand)
    return None


def _create_writer(game: Game[Any] | None) -> DiscordWriter:
    """Return a writer that knows the `/repairbay` subcommands, and those of `game` if there is one."""
    return DiscordWriter(build_bot_commands().subcommands | (build_game_commands(game).subcommands if game else {}))


def build_error_reply(message: str, game: Game[Any] | None = None) -> Reply:
    return paginate_reply(_create_writer(game).render_lines(build_text_document(message)), is_ephemeral=True)


def handle_command(context: InteractionContext) -> Reply:
    """Execute the interaction's command. A `RepairbayError` becomes an ephemeral reply."""
    route = find_route(context.data)
    if route is None:
        return build_error_reply(Message(t"That command is no longer offered. See {Remedy('help')}."))
    channel_game = None
    try:
        if route.game is None:
            return _execute_bot_command(context, route.subcommand)
        with context.open_campaign() as channel:
            channel_game = channel.campaign.game
            return _execute_game_command(context, channel, route.game, route.subcommand)
    except FieldError as error:
        return build_error_reply(route.subcommand.translate_error(error).message, channel_game)
    except RepairbayError as error:
        return build_error_reply(error.message, channel_game)


def _execute_bot_command(context: InteractionContext, subcommand: Subcommand) -> Reply:
    command = subcommand.command_type.from_arguments(subcommand.convert_options(context.data.options))
    assert isinstance(command, BotCommand)
    document = command.execute(context)
    # The game is read afterwards, since the command may have bound or unbound the channel.
    game = None
    if context.find_campaign_path():
        with context.open_campaign() as channel:
            game = channel.campaign.game
    return paginate_reply(_create_writer(game).render_lines(document), is_ephemeral=command.is_ephemeral)


def _execute_game_command(
    context: InteractionContext, channel: ChannelCampaign, game: Game[Any], subcommand: Subcommand
) -> Reply:
    data, service, channel_game = context.data, channel.service, channel.campaign.game
    if channel_game.name != game.name:
        verb = data.verb if data.verb in build_game_commands(channel_game).subcommands else "help"
        raise Refused("", t"This channel plays {channel_game.title}. Use {Remedy(verb)}.")
    command = subcommand.command_type.from_arguments(subcommand.convert_options(data.options, channel.campaign.state))
    if isinstance(command, ShowLog) and command.since is None and command.last is None:
        command = replace(command, last=DEFAULT_LOG_ENTRY_COUNT)
    member_seat = channel.find_seat(data.invoker.id)
    if member_seat and isinstance(command, Move):
        channel.refresh_seat_key(data.invoker.id)
    seat = member_seat or ONLOOKER_SEAT
    if isinstance(command, Export):
        files = {f"{game.name}.{command.file_format}": service.export_file(seat, command)}
        return paginate_reply(["Here it is, as a file."], is_ephemeral=True, files=files)
    try:
        if can_write(command):
            service.validate_command(seat, command)
            context.require_live_interaction()
        result = service.execute_command(seat, command, f"discord {data.id}", context.cancellation)
    except NotAllowed as error:
        if member_seat:
            raise
        raise NotAllowed(t"{error.message} To play, {Remedy('claim')} a character.") from None
    lines = _create_writer(game).render_lines(build_document(game, result))
    return paginate_reply(lines, files=_render_attachments(result))


def _render_attachments(result: object) -> dict[str, bytes]:
    if not isinstance(result, Odds) or result.is_goal_reached:
        return {}
    with _matplotlib_lock:
        return {CHART_FILE_NAME: render_chart(result)}


def handle_autocomplete(context: InteractionContext) -> LabelsByValue:
    """Return the choices for the focused option. There are none if the channel has no campaign of that game."""
    data, route = context.data, find_route(context.data)
    if route is None or data.focused_option not in route.subcommand.fields:
        return {}
    command_type, field = route.subcommand.command_type, route.subcommand.fields[data.focused_option]
    partial_text = str(data.options[data.focused_option])
    if command_type is StartCampaign:
        return suggest_names(StartCampaign.list_suggestions(field, None), field, partial_text)
    try:
        with context.open_campaign() as channel:
            campaign = channel.campaign
            if route.game and route.game.name != campaign.game.name:
                return {}
            if is_entry_number(field):
                return suggest_entries(campaign, command_type, partial_text)
            return suggest_names(command_type.list_suggestions(field, campaign.state), field, partial_text)
    except BadInput, Refused:
        return {}
