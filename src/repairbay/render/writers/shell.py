"""Quotes commands for the shell that started the program, so that they can be pasted into it."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

lazy import shellingham

from repairbay.core.messages import Remedy, get_parts

Shell = Literal["posix", "cmd", "powershell", "pwsh"]  # Windows PowerShell 5.1, and PowerShell 7

PROGRAM_NAME = "repairbay"
# PowerShell splits a word that starts with one hyphen at a dot or a colon, and parses a comma as an operator.
SAFE_UNQUOTED = re.compile(r"(?!-[^-\d])[\w./:=+-]+|\d+(,\d+)+")
# Text that every shell takes literally between double quotes.
SAFE_DOUBLE_QUOTED = re.compile(r'(?!.*%.*%)(?!.*\\(\\|\Z))[^"$`!\u201c-\u201e]+')


@cache
def detect_shell() -> Shell:
    """Return the nearest shell among the parent processes, or the platform's default."""
    try:
        name = shellingham.detect_shell()[0]
    except OSError, RuntimeError:
        return "powershell" if sys.platform == "win32" else "posix"
    windows_shells: tuple[Shell, ...] = ("cmd", "powershell", "pwsh")
    return next((shell for shell in windows_shells if shell == name), "posix")


def quote_argument(argument: str) -> str:
    """Return `argument` as one word. The result suits every shell, unless no such spelling exists."""
    if SAFE_UNQUOTED.fullmatch(argument):
        return argument
    if SAFE_DOUBLE_QUOTED.fullmatch(argument):
        return f'"{argument}"'
    match detect_shell():
        case "posix":
            return shlex.quote(argument)
        case "cmd":
            # cmd expands %NAME% even between quotes, but finds no variable whose name ends in a caret.
            return "^%".join(_quote_for_windows(part) if part else "" for part in argument.split("%")) or '""'
        case "powershell":
            # 5.1 passes the text on without escaping it, so it must already be in the Windows syntax.
            return _quote_for_powershell(_quote_for_windows(argument))
        case "pwsh":
            return _quote_for_powershell(argument)


def _quote_for_windows(argument: str) -> str:
    """Quote for the C runtime's parser. A quote is doubled, since cmd would take one after a backslash as closing."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""') + '"'


def _quote_for_powershell(argument: str) -> str:
    # PowerShell treats curly single quotes as straight ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", argument) + "'"


def get_program_name() -> str:
    """Return the command prefix that starts the program. Under `uv run`, the bare name is not on the user's PATH."""
    if "UV_RUN_RECURSION_DEPTH" not in os.environ:
        return PROGRAM_NAME
    project_directory = Path(sys.prefix).resolve().parent
    if (project_directory / "pyproject.toml").is_file() and not Path.cwd().resolve().is_relative_to(project_directory):
        return f"uv run --project {quote_argument(str(project_directory))} {PROGRAM_NAME}"
    return f"uv run {PROGRAM_NAME}"


def format_arguments(argv: Sequence[str], campaign_file: str | None = None) -> str:
    """Return `argv` quoted, with the option that selects `campaign_file` before any option terminator."""
    if campaign_file:
        index = argv.index("--") if "--" in argv else len(argv)
        argv = [*argv[:index], "--campaign", campaign_file, *argv[index:]]
    return " ".join(map(quote_argument, argv))


def format_command(argv: Sequence[str], campaign_file: str | None = None) -> str:
    """Return the command line that runs the program with `argv` on `campaign_file`."""
    return f"{get_program_name()} {format_arguments(argv, campaign_file)}"


def format_message(message: str, campaign_file: str | None = None) -> str:
    """Return `message` with each remedy quoted for the user's shell, and applied to `campaign_file`."""
    return "".join(
        _format_remedy(part, campaign_file) if isinstance(part, Remedy) else str(part) for part in get_parts(message)
    )


def _format_remedy(remedy: Remedy, campaign_file: str | None) -> str:
    # A bare verb only names a command, and `new` opens no existing campaign.
    is_campaign_command = len(remedy.argv) > 1 and remedy.verb != "new"
    return f"`{format_arguments(remedy.argv, campaign_file if is_campaign_command else None)}`"
