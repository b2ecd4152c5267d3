"""The command-line interface."""

import sys
from typing import NoReturn

lazy from repairbay.cli import program
lazy from repairbay.render.writers.shell import format_command


def report_interrupt(campaign_file: str | None = None) -> int:
    """Print how to check whether the interrupted command was saved, and return the exit status for SIGINT."""
    log_command = format_command(["log"], campaign_file)
    print(f"Interrupted. The command was saved whole or not at all: `{log_command}` shows which.", file=sys.stderr)
    return 130


def main() -> NoReturn:
    """Run the program. `program` is imported lazily, so that Ctrl-C during its import is handled too."""
    try:
        program.main()
    except KeyboardInterrupt:
        sys.exit(report_interrupt())
