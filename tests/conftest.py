import os
import shlex
from typing import NamedTuple

import pytest
from sequences import GAME_NAMES, load_sample

from repairbay.cli.program import run_program

CLI_ENVIRONMENT_VARIABLES = ("REPAIRBAY_CAMPAIGN", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS")


class CliResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str


def pytest_configure():
    # Hints start with `uv run` when this is set, as it is by `uv run pytest`.
    os.environ.pop("UV_RUN_RECURSION_DEPTH", None)
    # Each core already runs a worker, so BLAS threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(params=GAME_NAMES)
def game(request):
    return request.param


@pytest.fixture
def hummel_campaign():
    with load_sample("hummel") as campaign:
        yield campaign


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to an empty directory, and clear the environment variables that affect the CLI."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() & CLI_ENVIRONMENT_VARIABLES:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "120")
    return tmp_path


@pytest.fixture
def run_cli(working_directory, capsys):
    """Return a function that runs the command line after `repairbay` in this process."""

    def run_line(line):
        try:
            exit_status = run_program(shlex.split(line))
        except SystemExit as error:
            exit_status = error.code
        return CliResult(exit_status, *capsys.readouterr())

    return run_line
