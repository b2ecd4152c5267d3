"""The `repairbay discord` command, and its handling of the token."""

import os
import signal
import subprocess
import sys
from tempfile import TemporaryFile

import pytest
from discord_bot.fake_discord_server import BOT_TOKEN, PRIVILEGED_INTENTS
from discord_bot.harness import SNOWFLAKE_IDS, FakeMember
from pages import ROOT

from repairbay.cli.commands.discord import TOKEN_VARIABLE

LAUNCHER_SCRIPT = """
import logging, signal
from discord_bot.fake_discord_server import redirect_discord_library
from repairbay.cli import main
redirect_discord_library({port})
logging.root.setLevel(logging.DEBUG)
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It sends Ctrl-C as a signal.")
@pytest.mark.slow
def test_running_bot_never_prints_or_stores_its_token(isolated_harness, tmp_path):
    command = [
        sys.executable,
        "-c",
        LAUNCHER_SCRIPT.format(port=isolated_harness.discord.port),
        "discord",
        "--folder",
        tmp_path,
    ]
    environment = {**os.environ, TOKEN_VARIABLE: f' "{BOT_TOKEN}"\n', "PYTHONPATH": str(ROOT / "tests")}
    with (
        TemporaryFile("w+") as stderr_file,
        subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=stderr_file) as process,
    ):
        try:
            first_line = process.stdout.readline()
            assert "online as Repairbay" in first_line and "client_id=900" in first_line
            member = FakeMember(isolated_harness, "Gwen", next(SNOWFLAKE_IDS))
            assert member("/repairbay start game:hummel sample:True").interaction.is_acknowledged
            assert member("/hummel repair tank:Grille").interaction.is_acknowledged
        finally:
            process.send_signal(signal.SIGINT)
            stdout, _ = process.communicate(timeout=30)
        stderr_file.seek(0)
        stderr = stderr_file.read()
    assert process.returncode == 0
    assert "logging in" in stderr and "Traceback" not in stderr
    assert not isolated_harness.discord.intents & PRIVILEGED_INTENTS
    assert BOT_TOKEN not in first_line + stdout + stderr
    assert [BOT_TOKEN.encode() in path.read_bytes() for path in tmp_path.iterdir()] == [False, False]


@pytest.mark.parametrize(
    ("token", "expected_message"),
    [("", "Put the bot's token in"), ("two halves", "Copy the token again"), ("wrong.one", "does not accept")],
)
def test_invalid_token_is_reported_without_its_value(isolated_harness, run_cli, monkeypatch, token, expected_message):
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    result = run_cli("discord --folder bot")
    assert result.exit_status == 2 and expected_message in result.stderr
    assert not token or token not in result.stderr


def test_traceback_redacts_the_token(isolated_harness, run_cli, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, BOT_TOKEN)
    isolated_harness.discord.registration_error = f"Nothing for {BOT_TOKEN}"
    result = run_cli("discord --folder bot")
    assert result.exit_status == 1 and "Traceback" in result.stderr and "Nothing for [token]" in result.stderr
    assert BOT_TOKEN not in result.stderr


def test_missing_extra_reports_the_install_command(run_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "discord", None)
    result = run_cli("discord --folder bot")
    assert result.exit_status == 2 and 'uv tool install ".[discord]"' in result.stderr


def test_attach_rejects_a_file_that_is_not_a_campaign(run_cli, working_directory):
    (working_directory / "notes.txt").write_text("These are only some notes.")
    assert "not a Repairbay campaign" in run_cli("discord --attach notes.txt --folder bot").stderr


def test_cli_import_does_not_load_the_bot():
    script = (
        "import sys, repairbay.cli.program; sys.exit('discord' in sys.modules or 'repairbay.discord' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
