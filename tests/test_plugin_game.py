"""A game in its own package gets every feature of the built-in games, with no change to Repairbay."""

import json
import os
import subprocess
import sys

import plugin_game
import pytest
from pages import ROOT, find_code_blocks

import repairbay


@pytest.fixture
def kites(tmp_path):
    with plugin_game.install_plugin(), repairbay.new(tmp_path / "beach", game="kites", sample=True) as campaign:
        yield campaign


def test_plugin_is_unknown_until_installed():
    with pytest.raises(repairbay.BadInput, match="no game 'kites'"):
        repairbay.load({"game": "kites"})


def test_plugin_moves_run_from_python(kites):
    assert not kites.repair("swallow", by="ada", dice=[3]).passed
    assert kites.repair("Swallow", by="Ada", dice=[4]).passed
    assert (kites.status().kite["Swallow"].sail, kites.status().clock) == (4, 40)
    kites.undo()
    assert (kites.status().kite["Swallow"].sail, kites.status().clock) == (3, 20)


def test_plugin_supports_settings_deadlines_editing_and_rosters(kites):
    kites.rules(tn=2)
    kites.add("flyer", "Bo")
    kites.downtime("30m")
    assert kites.repair("Swallow", by="Bo", dice=[2]).passed
    with pytest.raises(repairbay.Refused, match="10m past the deadline"):
        kites.repair("Swallow", by="Ada")
    assert repairbay.load(json.loads(kites.export(format="json"))).status() == kites.status()


def test_plugin_odds_are_exact(kites):
    # Three passes in four checks, each at even odds.
    odds = kites.odds("Swallow", by="Ada", within="80m", exact=True)
    assert (odds.exact_chance, odds.mean_checks, odds.median_minutes) == ("5/16", 6, 100)
    kites.rules(tn=8)
    assert kites.odds("Swallow", by="Ada").obstacles[0].reason == "No roll can get it any further."


@pytest.mark.slow
def test_plugin_moves_run_from_the_cli(tmp_path):
    def run_subprocess(line):
        environment = os.environ | {"PYTHONPATH": str(plugin_game.SITE_DIRECTORY), "REPAIRBAY_CAMPAIGN": "beach"}
        command = [sys.executable, "-m", "repairbay", *line.split()]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")

    assert "3/6" in run_subprocess("new beach --game kites --sample")
    assert "Try to patch one panel" in run_subprocess("--help")
    assert "Swallow sail: 3 → 4" in run_subprocess("repair Swallow --by Ada --dice 6")
    assert json.loads(run_subprocess("status --json"))["kite"] == {"Swallow": {"max_sail": 6, "sail": 4}}


def test_guide_code_blocks_match_the_plugin_source():
    source = (plugin_game.SITE_DIRECTORY / "kites/__init__.py").read_text(encoding="utf-8")
    code_blocks = find_code_blocks(ROOT / "docs/adding-a-game.md", "python")
    assert code_blocks
    assert [block.content for block in code_blocks if block.content not in source] == []
