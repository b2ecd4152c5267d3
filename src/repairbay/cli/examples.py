"""A click command whose help ends in an example that can be pasted into the user's shell."""

import shlex
from typing import Any

import click

from repairbay.cli.context import get_campaign_option
from repairbay.core.text import escape_unprintable
from repairbay.render.writers.shell import format_command


class ExampleCommand(click.Command):
    """`example` is a command line in POSIX syntax, without the program name."""

    def __init__(self, *args: Any, example: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example_argv = shlex.split(example)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if not self.example_argv:
            return
        command_line = format_command(self.example_argv, get_campaign_option(ctx))
        formatter.write_paragraph()
        with formatter.indentation():
            # A leading backspace disables click's line wrapping for the paragraph.
            formatter.write_text(f"\b\nExample:\n  {escape_unprintable(command_line)}")
