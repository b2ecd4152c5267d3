"""The root command: dispatches to a subcommand, and reports each error as one message and an exit status."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn, get_args

import click
from click.shell_completion import split_arg_string

from repairbay.campaign import registry
from repairbay.cli import report_interrupt
from repairbay.cli.command_adapter import NEGATIVE_NUMBER_PREFIX, CommandAdapter
from repairbay.cli.commands import standalone
from repairbay.cli.context import CliContext, build_shared_options, get_campaign_option, get_cli_context, print_json
from repairbay.core.commands import CommandGroup
from repairbay.core.errors import BadInput, Refused, RepairbayError
from repairbay.core.text import describe_unknown_name, escape_unprintable
from repairbay.render.writers.shell import format_arguments, format_message, get_program_name

GROUP_HEADINGS: dict[CommandGroup, str] = {
    "work": "Repairs and downtime",
    "time": "Time",
    "bookkeeping": "Bookkeeping",
    "party": "The party",
    "record": "The record",
}


class RootGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        campaign = get_cli_context(ctx).try_open_campaign()
        return [*(campaign.commands if campaign else ()), *standalone.COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        verb = cmd_name.lower()
        if verb in standalone.COMMANDS:
            return standalone.COMMANDS[verb]
        cli_context = get_cli_context(ctx)
        campaign = cli_context.try_open_campaign() if ctx.resilient_parsing else cli_context.campaign
        if campaign and verb in campaign.commands:
            return CommandAdapter(campaign, campaign.commands[verb])
        if campaign and not ctx.resilient_parsing:
            raise BadInput(describe_unknown_name(cmd_name, self.list_commands(ctx), f"{campaign.game.title} command"))
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if campaign := get_cli_context(ctx).try_open_campaign():
            game = campaign.game
            formatter.write(f"\nThe campaign is {escape_unprintable(str(campaign.path))}, a game of {game.title}.\n")
            for group in get_args(CommandGroup):
                commands = [
                    command
                    for command in campaign.commands.values()
                    if command.group == group and registry.is_offered(game, command)
                ]
                if not commands:
                    continue
                with formatter.section(GROUP_HEADINGS[group]):
                    formatter.write_dl([(command.verb, (command.__doc__ or "").split("\n")[0]) for command in commands])
        with formatter.section("Starting out"):
            formatter.write_dl(
                [(verb, command.get_short_help_str(80)) for verb, command in standalone.COMMANDS.items()]
            )
        formatter.write_paragraph()
        formatter.write_text(_format_help_footer(get_cli_context(ctx)))


def _format_help_footer(cli_context: CliContext) -> str:
    try:
        _ = cli_context.campaign
    except BadInput as error:
        return (
            f"A game's commands are listed once a campaign is open. {escape_unprintable(format_message(error.message))}"
        )
    return "For its options and an example, give any command --help."


@click.group(
    cls=RootGroup,
    params=build_shared_options(),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="repairbay")
@click.pass_context
def program(context: click.Context) -> None:
    """The repair and downtime desk for tabletop role-playing games."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run_program(arguments: Sequence[str]) -> int:
    """Run the command in `arguments`, and return its exit status."""
    completion_line = os.environ.get("COMP_WORDS") if standalone.COMPLETION_VARIABLE in os.environ else None
    cli_context = CliContext(split_arg_string(completion_line) if completion_line else arguments)
    try:
        program.main(
            list(arguments), get_program_name(), standalone.COMPLETION_VARIABLE, standalone_mode=False, obj=cli_context
        )
    except click.UsageError as error:
        help_hint = f" See `{_format_help_command(error.ctx)}`." if error.ctx else ""
        return _report_error(
            cli_context,
            BadInput(_truncate_message(error.format_message().replace(NEGATIVE_NUMBER_PREFIX, "")) + help_hint),
        )
    except RepairbayError as error:
        return _report_error(cli_context, error)
    except click.Abort:
        return report_interrupt(cli_context.campaign_option)
    finally:
        cli_context.close()
    return 0


def _format_help_command(context: click.Context) -> str:
    return f"{context.command_path} {format_arguments(['--help'], get_campaign_option(context))}"


def _truncate_message(message: str) -> str:
    """Truncate a very long `message`, since click echoes an unknown option in full."""
    return message if len(message) < 2_000 else f"{message[:100]}..."


def _report_error(cli_context: CliContext, error: RepairbayError) -> int:
    is_refusal = isinstance(error, Refused)
    if cli_context.as_json:
        print_json({"error": str(error), "refused": is_refusal, "rule": getattr(error, "rule", "") or None})
    lines = getattr(error, "lines", [error.message])
    message = "\n  ".join(escape_unprintable(format_message(line, cli_context.campaign_option)) for line in lines)
    click.echo(f"{'Refused' if is_refusal else 'Error'}: {message}", err=True)
    return error.exit_status


def main() -> NoReturn:
    # The analysis multiplies small matrices, which threads only slow down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        # On Windows, a pipe defaults to a code page that lacks block characters and most scripts.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run_program(sys.argv[1:]))
