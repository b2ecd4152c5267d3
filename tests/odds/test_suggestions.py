"""Odds name their detours, list only legal alternatives, and suggest remaining work when the goal is reached."""

import re
import shlex
from html import unescape

import pytest
from sequences import load_sample
from web.clients import serve_campaign

import repairbay

NAME_WITH_QUOTE = "Tom's old rig"
TECHNICIAN = {"tn": 8, "competence": 1, "kit": True}


def run_suggestion(run_cli, output):
    (command,) = re.findall(r"repairbay (odds .*)", output)
    return run_cli(command)


def test_tank_with_only_ost_damage_leads_to_its_ost_odds(run_cli):
    repairbay.new(
        "party", {"game": "hummel", "tank": {NAME_WITH_QUOTE: {"max_dt": 15, "max_ost": 9, "ost": 4}}}
    ).close()
    output = run_cli(shlex.join(["odds", NAME_WITH_QUOTE, "--within", "1h"])).stdout
    assert "already at 15 DT" in output and "4 of 9 OST" in output
    assert f"{NAME_WITH_QUOTE} at 9 OST within 1h" in run_suggestion(run_cli, output).stdout


def test_odds_page_answers_for_ost_when_dt_is_full(hummel_campaign):
    hummel_campaign.edit("Bison", dt=15)
    with serve_campaign(hummel_campaign) as create_client:
        assert "Bison at 11 OST" in create_client().get("/odds/answer?tank=Bison").text
        page = create_client().get("/odds/answer?tank=Bison&by=Grille").text
        (url,) = re.findall(r'href="/odds\?([^"]*)"', page)
        assert "Bison at 11 OST" in create_client().get(f"/odds/answer?{unescape(url)}").text


@pytest.mark.parametrize(
    ("game", "arguments", "expected_targets"),
    [
        ("hummel", ["Grille", "--unwind"], ["Grille"]),
        ("mecha", ["Petrel", "--to", "1"], ["Petrel"]),
        ("lur-asko", ["Skiff", "--compare", "--to", "99"], ["Skiff"]),
        ("chronology", ["Crawler", "--compare", "--attribute", "strength"], ["Crawler", "Crawler"]),
    ],
)
def test_every_suggestion_has_an_answer(run_cli, game, arguments, expected_targets):
    run_cli(f"new party --game {game} --sample")
    commands = re.findall(r"repairbay (odds .*)", run_cli(shlex.join(["odds", *arguments])).stdout)
    assert [command.split()[1] for command in commands] == expected_targets
    assert all("Chance" in run_cli(command).stdout for command in commands)


def test_undamaged_item_suggests_another_target():
    campaign = load_sample("chronology")
    campaign.add("item", "Anvil", scores={"strength": 1, "endurance": 2})
    odds = campaign.odds("Anvil", compare=True)
    assert odds.is_goal_reached
    assert {suggestion.target for suggestion in odds.suggestions} == {"Crawler", "Scanner"}


def test_machine_at_full_durability_suggests_attaching_its_limb():
    campaign = load_sample("mecha")
    campaign.edit("Halberd", durability=200)
    assert [suggestion.command for suggestion in campaign.odds("Halberd").suggestions] == [
        ("repair", "Halberd", "--salvage", "Gripper")
    ]


def test_comparison_omits_a_worker_whose_body_is_in_mid_repair():
    body = {"factor": 9, "damage": 3, "pounds_per_point": 1, "body_of": "Ann", "progress": 60}
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": 100},
        "character": dict.fromkeys(["Ann", "Bo", "Cy"], TECHNICIAN),
        "vehicle": {"Cart": {"factor": 9, "damage": 5}},
        "tech": {"Body": body},
    }
    odds = repairbay.load(roster).odds("Cart", compare=True, place="field")
    assert {alternative.way for alternative in odds.compared} == {
        f"by {crew} in the field" for crew in ("Bo and Cy", "Bo", "Cy")
    }


def test_comparison_omits_an_untrained_worker_and_says_why():
    campaign = load_sample("chronology")
    campaign.edit("Scanner", trained_only=True)
    campaign.edit("party", parts={"lens": 3})
    odds = campaign.odds("Scanner", compare=True)
    assert [alternative.way.split()[1] for alternative in odds.compared] == ["Tycho"]
    assert any(note.startswith("Not possible by Noor") for note in odds.notes)


def test_comparison_with_no_legal_way_gives_the_reason():
    (alternative,) = load_sample("chronology").odds("Scanner", compare=True).compared
    assert alternative.chance == 0 and "lens" in alternative.obstacles[0].reason


def test_comparison_never_adds_an_owner_who_cannot_take_part():
    campaign = load_sample("lur-asko")
    campaign.edit("Warden", owner="Dov")
    (alternative,) = campaign.odds("Warden", compare=True, place="field").compared
    assert "Dov" not in alternative.way
    assert "--deactivated true" in alternative.obstacles[0].reason


def test_detour_is_named_beside_its_chance(run_cli):
    run_cli("new party --game lur-asko --sample")
    assert "by a city shop (journey not counted)" in run_cli("odds Skiff --shop --place city").stdout
    comparison = run_cli("odds Skiff --compare").stdout
    assert "by a city shop*" in comparison and "* journey not counted" in comparison
    with serve_campaign(load_sample("lur-asko")) as create_client:
        page = create_client().get("/odds/answer?target=Skiff&within=4h").text
    assert re.search(r"100%</b> by a city shop[^<]* \(journey not counted\)\.", page)


def test_hangar_detour_quotes_its_command_and_names_the_escape():
    campaign = load_sample("mecha")
    campaign.rename("Petrel", NAME_WITH_QUOTE)
    (command,) = re.findall("`(.*)`", campaign.odds(NAME_WITH_QUOTE, place="hangar").notes[-1])
    assert shlex.split(command) == ["dock", NAME_WITH_QUOTE]
    campaign.battle()
    assert "escapes" in campaign.odds(NAME_WITH_QUOTE, place="hangar").detour_caveat
