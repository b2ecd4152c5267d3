"""The state of one invocation: the selected campaign and the output format."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import click

from repairbay.campaign import factory
from repairbay.campaign.campaign import Campaign
from repairbay.cli.progress import display_progress
from repairbay.core.errors import BadInput
from repairbay.core.plan_results import Plan
from repairbay.core.questions import Medium
from repairbay.core.records import serialize_with_derived_fields
from repairbay.core.text import escape_unprintable, listing
from repairbay.render.writers.shell import get_program_name
lazy from repairbay.render.views import dispatch, plans
lazy from repairbay.render.writers import terminal

CAMPAIGN_VARIABLE = "REPAIRBAY_CAMPAIGN"


class CliContext:
    """Reads the shared options before click parses anything, because the campaign determines the commands."""

    def __init__(self, arguments: Sequence[str]) -> None:
        options = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
        self.as_json = "--json" in options
        self.campaign_option: str | None = None  # printed commands repeat it
        for argument, next_argument in zip(options, [*options[1:], None], strict=False):
            if argument == "--campaign" or argument.startswith("--campaign="):
                self.campaign_option = argument.partition("=")[2] or next_argument
        self._campaign_file = self.campaign_option or os.environ.get(CAMPAIGN_VARIABLE)

    @cached_property
    def campaign(self) -> Campaign:
        return factory.open(self._campaign_file or _find_only_campaign())

    @property
    def has_campaign(self) -> bool:
        """Whether a campaign file is selected or in the working directory, even if it cannot be opened."""
        return bool(self._campaign_file or list_campaign_files())

    def try_open_campaign(self) -> Campaign | None:
        try:
            return self.campaign
        except BadInput:
            return None

    def close(self) -> None:
        if "campaign" in vars(self):
            self.campaign.close()

    def print_result(self, campaign: Campaign, result: object, medium: Medium | None = None) -> None:
        if isinstance(result, Plan):
            prints_steps_first = not medium and not self.as_json
            if prints_steps_first:
                terminal.print_document(plans.build_steps_document(result), self.campaign_option)
            with display_progress():
                outlook = result.outlook
            if prints_steps_first:
                terminal.print_document(plans.build_outlook_document(result, outlook), self.campaign_option)
                return
        if isinstance(result, str):
            click.echo(result, nl=False)
        elif medium and self.as_json:
            print_json(serialize_with_derived_fields(result) | {"post": campaign.format_post(result, medium)})
        elif medium:
            # Write UTF-8 bytes, since the stream's encoding may lack the block characters of bars.
            click.echo(campaign.format_post(result, medium).encode(), nl=False)
        elif self.as_json:
            print_json(serialize_with_derived_fields(result))
        else:
            terminal.print_document(dispatch.build_document(campaign.game, result), self.campaign_option)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def list_campaign_files() -> list[Path]:
    # macOS writes an AppleDouble file, "._NAME", beside each file on a FAT volume.
    return sorted(path for path in Path().glob(f"*{factory.SUFFIX}") if not path.name.startswith("._"))


def _find_only_campaign() -> Path:
    paths = list_campaign_files()
    if not paths:
        raise BadInput(
            "There is no campaign in this folder. "
            f"Start one with `{get_program_name()} new NAME --game GAME --sample`, or name one with --campaign FILE."
        )
    if len(paths) > 1:
        names = listing(escape_unprintable(path.name) for path in paths)
        raise BadInput(f"This folder has {names}. Choose one with --campaign FILE, or set {CAMPAIGN_VARIABLE}.")
    return paths[0]


def get_cli_context(context: click.Context) -> CliContext:
    cli_context: CliContext = context.find_root().obj
    return cli_context


def get_campaign_option(context: click.Context) -> str | None:
    """Return the user's campaign option, if the command of `context` accepts that option."""
    accepts_campaign = any(parameter.name == "campaign" for parameter in context.command.params)
    return get_cli_context(context).campaign_option if accepts_campaign else None


def build_shared_options(*, with_campaign: bool = True) -> list[click.Parameter]:
    """Declare the options that `CliContext` reads, so that click accepts and lists them."""
    campaign_option = click.Option(
        ["--campaign"], type=click.Path(), metavar="FILE", expose_value=False, help="The campaign file."
    )
    json_option = click.Option(["--json"], is_flag=True, expose_value=False, help="Answer in JSON.")
    return [campaign_option, json_option] if with_campaign else [json_option]
