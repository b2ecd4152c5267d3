"""The names that the user docs of release 0.1.0 show still exist. Never edit `released_names.json`."""

import inspect
import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest
from sequences import load_sample
from web.clients import serve_campaign

from repairbay.campaign import registry
from repairbay.core.game import find_game
from repairbay.core.records import serialize_with_derived_fields

RELEASED = json.loads(Path(__file__).with_name("released_names.json").read_text(encoding="utf-8"))

# By module: `name` or `name.member`.
PYTHON_NAMES = {
    "": "load open new BadInput Refused RepairbayError Campaign.run Campaign.close Campaign.state Campaign.path",
    ".core.board": "Gauge Row Section",
    ".core.chance": "Spread every_outcome mapped",
    ".core.commands": "Faces Move.play Move.actors Outcome",
    ".core.dice": "Dice.roll Throw.read Throw.weights Lowest Difference Pool",
    ".core.errors": "Refused",
    ".core.fields": "FULL Count Duration Modifier Name Positive about",
    ".core.game": "Game.layout Layout.tools",
    ".core.jobs": "Job.terms Job.check Job.barred Job.stock Job.uses Job.minutes Step Stop",
    ".core.planning": "Brief.asked Brief.goals Gauge.unit planning",
    ".core.questions": "AskOdds.job AskOdds.rivals",
    ".core.records": "Record.settle_gauge",
    ".core.results": "Entry Log Settings",
    ".core.state": "State.has_clock State.worker_kind State.update State.doing State.time",
    ".core.timeline": "Time.book Time.free Time.open Time.require_peace",
    ".core.workshop": "Schedule.of Schedule.fitting Task.needs Track Workshop.stock Workshop.loose always job_effects "
    "short_of",
    ".games.hummel.api": "HummelCampaign",
    ".games.mecha.api": "MechaCampaign",
    ".games.lur_asko.api": "LurAskoCampaign",
    ".games.chronology.api": "ChronologyCampaign",
}
# The leading parameters, in order.
PARAMETERS = {
    (".core.commands", "Outcome"): "state headline working work passed",
    (".core.game", "Game"): "name title state moves board sample questions",
    (".core.game", "Layout"): "folder tagline tools",
    (".core.jobs", "Step"): "shift passed phase uses",
    (".core.workshop", "Task"): "says effects move rounds workers",
    (".core.workshop", "Track"): "name start missing read tasks",
    (".core.workshop", "Workshop"): "schedule tracks stock",
    ("", "new"): "path roster game sample seed",
    ("", "load"): "roster of seed",
    ("", "open"): "path of seed",
}


def resolve_name(module_suffix, dotted_name):
    return reduce(getattr, dotted_name.split("."), import_module(f"repairbay{module_suffix}"))


def has_name(module_suffix, dotted_name):
    try:
        resolve_name(module_suffix, dotted_name)
    except AttributeError:
        return False
    return True


@pytest.mark.parametrize("module_suffix", PYTHON_NAMES)
def test_documented_python_names_exist_at_their_documented_paths(module_suffix):
    assert [name for name in PYTHON_NAMES[module_suffix].split() if not has_name(module_suffix, name)] == []


@pytest.mark.parametrize(("location", "expected"), PARAMETERS.items())
def test_documented_callables_keep_their_parameter_order(location, expected):
    assert " ".join(inspect.signature(resolve_name(*location)).parameters).startswith(expected)


@pytest.mark.parametrize("game_name", RELEASED["commands"])
def test_released_commands_keep_their_arguments_options_and_keywords(game_name):
    game = find_game(game_name)
    for verb, released in RELEASED["commands"][game_name].items():
        fields = registry.list_arguments(game, registry.get_commands(game)[verb], medium=True)
        expected_positionals = [word for word in released.split() if not word.startswith("--")]
        expected_options = {word for word in released.split() if word.startswith("--")}
        positionals = [field.name for field in fields if field.positional]
        assert positionals[: len(expected_positionals)] == expected_positionals, verb
        assert expected_options <= {f"{field.flag}={field.name}" for field in fields}, verb


def test_results_keep_their_released_json_fields():
    campaign = load_sample("hummel", seed=1)
    for verb, released in RELEASED["result_fields"].items():
        result = serialize_with_derived_fields(campaign.run(verb, released["arguments"]))
        for path in released["paths"].split():
            *parents, name = (int(key) if key.isdigit() else key for key in path.split("."))
            assert name in reduce(lambda node, key: node[key], parents, result), f"{verb}: {path}"


def test_released_routes_are_still_served():
    with serve_campaign(load_sample("hummel")) as connect:
        paths = connect().get("/api/openapi.json").json()["paths"]
    assert set(RELEASED["routes"]) <= {f"{method.upper()} {path}" for path in paths for method in paths[path]}
