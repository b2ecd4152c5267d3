"""The `format` argument in the terminal, Python and the API."""

import json
import tomllib

import pytest
from jsonschema import validate
from web.clients import serve_campaign

from repairbay.campaign import registry
from repairbay.core.game import find_game

REPAIR_COMMAND = "repair Grille --dice 9,3"


@pytest.fixture
def hummel_cli(run_cli):
    run_cli("new x --game hummel --sample")
    return run_cli


def test_move_post_equals_its_log_post(hummel_cli):
    post = hummel_cli(f"{REPAIR_COMMAND} --format bbcode").stdout
    assert "[list]" in post
    assert post == hummel_cli("log 1 --format bbcode").stdout


def test_invalid_format_records_no_roll(hummel_cli):
    result = hummel_cli(f"{REPAIR_COMMAND} --format html")
    assert (result.exit_status, "--format" in result.stderr) == (2, True)
    assert json.loads(hummel_cli("log --json").stdout)["entries"] == []


def test_json_output_includes_the_post(hummel_cli):
    response = json.loads(hummel_cli(f"{REPAIR_COMMAND} --json --format markdown").stdout)
    assert (response["number"], response["post"]) == (1, hummel_cli("log 1 --format markdown").stdout)


def test_export_format_selects_the_roster_language(hummel_cli):
    assert tomllib.loads(hummel_cli("export --format toml").stdout)["game"] == "hummel"
    assert hummel_cli("export --format bbcode").exit_status == 2


def test_plan_and_auto_accept_a_format(hummel_campaign):
    plan = hummel_campaign.plan(only="Bison", within="1h", format="markdown")
    assert "`repairbay auto" in plan
    assert "--format" not in plan
    post = hummel_campaign.auto(only="Bison", within="1h", format="text")
    assert post.count("Dice: ") == sum(len(entry.rolls) for entry in hummel_campaign.log(since=0).entries) > 0


def test_format_is_not_a_form_argument(game):
    game = find_game(game)
    for verb in "status", "log", "odds", "plan", "auto":
        assert "format" not in [
            field.name for field in registry.list_arguments(game, registry.get_commands(game)[verb])
        ]


def test_api_post_matches_the_openapi_schema(hummel_campaign):
    hummel_campaign.repair("Grille")
    with serve_campaign(hummel_campaign) as connect:
        client = connect()
        specification = client.get("/api/openapi.json").json()
        for verb, arguments in ("status", {}), ("log", {"entry": 1}), ("odds", {"tank": "Grille"}):
            arguments["format"] = "bbcode"
            post, operation = (
                client.post_command(verb, arguments).json(),
                specification["paths"][f"/api/commands/{verb}"]["post"],
            )
            assert post == hummel_campaign.run(verb, arguments)
            for value, body in (arguments, operation["requestBody"]), (post, operation["responses"]["200"]):
                validate(
                    value, body["content"]["application/json"]["schema"] | {"components": specification["components"]}
                )
