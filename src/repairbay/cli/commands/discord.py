"""The command that runs the Discord bot. Its imports are lazy, since discord.py is optional."""

import os
import re
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import click

from repairbay.campaign import factory
from repairbay.cli.context import build_shared_options, get_cli_context, print_json
from repairbay.cli.examples import ExampleCommand
from repairbay.core.errors import BadInput
from repairbay.core.text import escape_unprintable
lazy from repairbay.discord.channel_store import ChannelStore
lazy from repairbay.discord.client import BotClient
lazy from repairbay.discord.main import run_bot

TOKEN_VARIABLE = "REPAIRBAY_DISCORD_TOKEN"
DEFAULT_DIRECTORY = "~/repairbay-discord"


@click.command(
    cls=ExampleCommand,
    params=build_shared_options(with_campaign=False),
    help=f"Run the Discord bot.\n\nIt takes its token from the environment variable {TOKEN_VARIABLE}.",
    example="discord",
)
@click.option(
    "--attach",
    "attach_file",
    type=click.Path(),
    metavar="FILE",
    help="Only print a code that gives a channel this file.",
)
@click.option(
    "--folder",
    "directory",
    type=click.Path(),
    metavar="FOLDER",
    default=DEFAULT_DIRECTORY,
    help=f"Where the bot saves. By default, {DEFAULT_DIRECTORY}.",
)
@click.pass_context
def discord(context: click.Context, attach_file: str | None, directory: str) -> None:
    as_json = get_cli_context(context).as_json
    if attach_file is not None:
        with factory.open(attach_file) as campaign, closing(ChannelStore(Path(directory))) as channel_store:
            assert campaign.path
            _print_attach_code(campaign.path, channel_store, as_json)
        return
    if find_spec("discord") is None:
        raise BadInput(
            'The bot needs the extra "discord". In your clone of Repairbay, run `uv tool install ".[discord]"`, '
            'or `pip install ".[discord]"` in a virtual environment.'
        )
    token = _pop_token()

    def print_ready_message(bot: BotClient) -> None:
        if as_json:
            print_json({"invitation": bot.invite_url, "folder": str(channel_store.directory)})
            return
        click.echo(
            f"The bot is online as {escape_unprintable(str(bot.user))}. To add it to a server, open {bot.invite_url}"
        )
        click.echo(f"Campaigns that channels start are saved in {escape_unprintable(str(channel_store.directory))}.")
        click.echo("Keep this window open. Ctrl-C stops it.")

    with closing(ChannelStore(Path(directory))) as channel_store:
        run_bot(token, channel_store, print_ready_message)


def _pop_token() -> str:
    # Remove the variable, so that analysis processes do not inherit it. cmd's `set` keeps quotes in the value.
    token = os.environ.pop(TOKEN_VARIABLE, "").strip().strip("\"'")
    if not token:
        raise BadInput(f"Put the bot's token in the environment variable {TOKEN_VARIABLE}. docs/discord.md says how.")
    if not re.fullmatch(r"[!-~]+", token):
        raise BadInput(
            f"{TOKEN_VARIABLE} holds a space, a line break or a curly quote. Copy the token again, on its own."
        )
    return token


def _print_attach_code(campaign_file: Path, channel_store: ChannelStore, as_json: bool) -> None:
    code, is_bound = channel_store.create_attach_code(campaign_file), channel_store.is_bound(campaign_file)
    if as_json:
        print_json({"code": code, "moves": is_bound})
        return
    click.echo(f"In the channel that is to play {escape_unprintable(campaign_file.name)}, the GM types:\n")
    click.echo(f"  /repairbay attach code:{code}\n")
    click.echo("It works once, within an hour. Whoever uses it becomes the GM, so send it privately.")
    if is_bound:
        click.echo("A channel plays this file already, and will lose it when the code is used.")
