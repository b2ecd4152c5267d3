"""The commands that run without an open campaign."""

import os
import re

import click
from click.shell_completion import BashComplete, CompletionItem, add_completion_class, get_completion_class

from repairbay.campaign import factory
from repairbay.cli.commands.discord import discord
from repairbay.cli.commands.serve import demo, serve
from repairbay.cli.context import build_shared_options, get_cli_context, list_campaign_files, print_json
from repairbay.cli.examples import ExampleCommand
from repairbay.core.game import list_installed_games
from repairbay.core.text import escape_unprintable, listing
from repairbay.render.writers.shell import format_command

COMPLETION_VARIABLE = "_REPAIRBAY_COMPLETE"


@add_completion_class
class QuotingBashComplete(BashComplete):
    """Escapes completions, since bash inserts them verbatim and would split 'Old Tom' into two words."""

    def format_completion(self, item: CompletionItem) -> str:
        current_word = os.environ["COMP_WORDS"].split("\n")[: int(os.environ["COMP_CWORD"]) + 1][-1]
        special_characters = {"'": "'", '"': r'["$`\\]'}.get(current_word[:1], r"[^\w./=-]")
        replacement = r"'\\''" if current_word.startswith("'") else r"\\\g<0>"
        # The completion script's `read` removes one level of backslash escaping.
        return f"{item.type}," + re.sub(special_characters, replacement, item.value).replace("\\", "\\\\")


def _complete_game_name(_context: click.Context, _parameter: click.Parameter, prefix: str) -> list[str]:
    return [name for name in list_installed_games() if name.startswith(prefix)]


def _print_text(context: click.Context, field: str, text: str) -> None:
    if get_cli_context(context).as_json:
        print_json({field: text})
    else:
        click.echo(text)


json_option = click.option("--json", is_flag=True, expose_value=False, help="Answer in JSON.")


@click.command(
    cls=ExampleCommand,
    example=f"new evening --game {min(list_installed_games(), default='GAME')} --sample",
)
@click.argument("file", type=click.Path())
@click.option("--from", "roster", type=click.Path(), metavar="ROSTER", help="Start from this roster, in TOML or JSON.")
@click.option(
    "--game",
    metavar="GAME",
    shell_complete=_complete_game_name,
    help=f"{listing(sorted(list_installed_games()), 'or')}.",
)
@click.option("--sample", is_flag=True, help="Start with the game's sample party, not an empty one.")
@json_option
@click.pass_context
def new(context: click.Context, file: str, roster: str | None, game: str | None, sample: bool) -> None:
    """Start a campaign in FILE. It never overwrites."""
    cli_context = get_cli_context(context)
    campaign = cli_context.campaign = factory.new(file, roster, game=game, sample=sample)
    cli_context.print_result(campaign, campaign.state)
    if not cli_context.as_json:
        path = escape_unprintable(str(campaign.path))
        campaign_file = None if list_campaign_files() == [campaign.path] else path
        click.echo(f"\nSaved as {path}. To see what you can do: {format_command(['--help'], campaign_file)}")


@click.command(epilog='\b\nExample, for ~/.bashrc:\n  eval "$(repairbay completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@json_option
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and names in your shell."""
    completion_class = get_completion_class(shell)
    assert completion_class
    script = completion_class(context.find_root().command, {}, "repairbay", COMPLETION_VARIABLE).source()
    _print_text(context, "script", script)


@click.command("help", cls=ExampleCommand, params=build_shared_options(), example="help new")
@click.argument("command", required=False)
@click.pass_context
def help_(context: click.Context, command: str | None) -> None:
    """Show a command's options, with an example."""
    root = context.find_root()
    assert isinstance(root.command, click.Group)
    subcommand = root.command.get_command(root, command) if command else None
    _print_text(context, "help", (click.Context(subcommand, root, subcommand.name) if subcommand else root).get_help())


COMMANDS = {command.name or "": command for command in (demo, serve, discord, new, help_, completion)}
