"""A game written from the guide of release 0.1.0 still runs. Never edit `released_guide/`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

SITE = Path(__file__).with_name("released_guide")
PROGRAM = [sys.executable, "-m", "repairbay"]


@pytest.fixture
def process_options(tmp_path):
    """Keyword arguments for `subprocess`, in a directory that holds the guide's sample campaign."""
    environment = os.environ | {"PYTHONPATH": str(SITE), "REPAIRBAY_CAMPAIGN": "beach"}
    options = {"cwd": tmp_path, "env": environment, "encoding": "utf-8"}
    subprocess.check_output([*PROGRAM, "new", "beach", "--game", "kites", "--sample"], **options)
    return options


def test_released_game_gives_the_documented_repair_odds_and_plan(process_options):
    def run_command(line):
        return json.loads(subprocess.check_output([*PROGRAM, *line.split(), "--json"], **process_options))

    assert run_command("odds Swallow --by Ada --within 80m --exact")["exact_chance"] == "5/16"
    plan = run_command("plan --within 80m")
    assert (plan["chance"], plan["optimal"]) == (pytest.approx(5 / 16), True)
    assert plan["next"] == [["repair", "Swallow", "--by", "Ada"]]
    assert run_command("repair Swallow --by Ada --dice 4")["passed"]
    assert run_command("auto")["ending"] == "done"
    assert run_command("status")["kite"]["Swallow"]["sail"] == 6


def test_released_layout_renders_its_board(process_options):
    command = [*PROGRAM, "serve", "--no-browser", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **process_options) as server:
        try:
            address = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["address"]
            board = httpx.get(address, trust_env=False, timeout=60)
        finally:
            server.terminate()
    assert board.status_code == 200
    for expected in ("Swallow", "Odds of repair", "Doubled", "1 flyer: Ada"):
        assert expected in board.text
