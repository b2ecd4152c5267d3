"""The typed classes and the command reference, which scripts/generate.py writes."""

import ast
import importlib
import inspect
import re
import subprocess
import sys

import pytest
from pages import ROOT

import repairbay
from repairbay.campaign import registry
from repairbay.core.game import find_game, list_installed_games
from repairbay.games.mecha.api import MechaCampaign

# mypy must report exactly the lines that name an error code.
SCRIPT = """\
from datetime import timedelta
from typing import assert_type

import repairbay
from repairbay.core.results import Entry, Log
from repairbay.games.chronology.api import ChronologyCampaign
from repairbay.games.hummel.api import HummelCampaign
from repairbay.games.lur_asko.api import LurAskoCampaign
from repairbay.games.mecha.api import MechaCampaign

tanks = repairbay.load("party.toml", HummelCampaign)
assert_type(tanks.repair("Grille", by="Bison", dice=[8, 3, 5, 2]), Entry)
assert_type(tanks.status().tank["Grille"].dt, int)
assert_type(tanks.log(last=3), Log)
tanks.sleep("Bison", duration=timedelta(hours=4))
tanks.edit("Grille", mechanicon=3)
tanks.repair("Grille", worker="Bison")  # call-arg
tanks.repair("Grille", "Bison")  # call-arg
tanks.damage("Grille", "two")  # arg-type
tanks.edit("Grille", durability=3)  # call-arg
tanks.dock("Grille")  # attr-defined

with repairbay.open("crew.repairbay", LurAskoCampaign) as crew:
    crew.repair("Skiff", by="Ilse", duration="2h")
    crew.repair("Skiff", by=["Ilse", "Dov"], dice=[4])
    crew.repair("Skiff")  # call-arg

salvagers = repairbay.load("party.toml", ChronologyCampaign)
salvagers.edit("Noor", skills={"repair": 2, "electronics": None})
salvagers.repair("Crawler", attribute="speed", by="Noor")
salvagers.repair("Crawler", attribute="sped", by="Noor")  # arg-type

pilots = repairbay.load("party.toml", MechaCampaign)
pilots.downtime(attempts=2)
pilots.wait("2h")  # attr-defined
"""


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.slow
def test_generated_files_are_up_to_date():
    result = run_python("scripts/generate.py", "--check")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_mypy_accepts_valid_calls_and_rejects_invalid_ones(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    report = run_python("-m", "mypy", str(script)).stdout
    actual = {(int(line), code) for line, code in re.findall(r"script\.py:(\d+): error: .*\[([\w-]+)\]", report)}
    expected = {(number, line.split("# ")[1]) for number, line in enumerate(SCRIPT.splitlines(), 1) if "# " in line}
    assert actual == expected, report


@pytest.mark.parametrize("name", list_installed_games())
def test_typed_class_matches_the_campaign_methods(name):
    game, module = find_game(name), importlib.import_module(f"{list_installed_games()[name].module}.api")
    (typed_class,) = (value for value in vars(module).values() if getattr(value, "game_name", None) == name)
    campaign = repairbay.load(game.sample, typed_class)
    sources = (inspect.getsource(cls) for cls in typed_class.__mro__ if cls.__module__.startswith("repairbay."))
    methods = {node.name for text in sources for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)}
    assert methods >= {
        command.method_name or verb for verb, command in campaign.commands.items() if registry.is_offered(game, command)
    }
    assert methods <= set(dir(campaign))


def test_typed_class_of_another_game_is_rejected():
    with pytest.raises(repairbay.BadInput, match="a hummel campaign, not a mecha one"):
        repairbay.load({"game": "hummel"}, MechaCampaign)
