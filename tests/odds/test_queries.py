"""Limits, goals, comparisons and charts, through the public interfaces."""

import json
from contextlib import suppress

import pytest
from odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)
from sequences import generate_commands, load_sample

import repairbay
from repairbay.campaign import registry
from repairbay.render.views.odds import build_odds_document
from repairbay.render.writers.terminal import print_document


def test_explicit_limit_ignores_booked_work_and_battle():
    campaign = repairbay.load(build_hummel_roster(5, 9))
    expected_probability = campaign.odds("T", by="A", within="3h").chance
    campaign.downtime("3h")
    campaign.wait("1h", by="A")
    assert [campaign.odds("T", by=name).checks for name in "AT"] == [4, 6]
    assert campaign.odds("T", by="A", within="3h").chance == expected_probability
    campaign.battle()
    assert campaign.odds("T", by="A", within="3h").chance == expected_probability
    odds = campaign.odds("T", by="A")
    assert (odds.checks, odds.chance, odds.limit) == (None, 1, "with no time limit, once the battle is over")


def test_mecha_limit_defaults_to_remaining_attempts_or_one():
    campaign = repairbay.load(build_mecha_roster(50, 200, machine={"attempts": 3}))
    assert campaign.odds("T").checks == 3
    campaign.battle()
    assert campaign.odds("T").limit == "in 1 attempt, assumed since a battle is on"
    campaign.downtime(attempts=0)
    assert campaign.odds("T").limit == "in 1 attempt, assumed since none is left"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"within": "1h", "checks": 2}, "not both"), ({"to": 10}, "goes up to 9"), ({"plot": "chart.txt"}, ".png")],
)
def test_invalid_query_is_rejected(options, message):
    with pytest.raises(repairbay.BadInput, match=message):
        repairbay.load(build_hummel_roster(5, 9)).odds("T", **options)


def test_partial_goal_is_reachable_with_insufficient_materials():
    campaign = repairbay.load(build_lur_asko_roster(23, party={"vehicle_materials": 51}))
    full_repair = campaign.odds("T", by="A")
    assert (full_repair.chance, full_repair.best, full_repair.uses) == (
        0,
        13,
        {"pounds of vehicle materials": pytest.approx(50)},
    )
    assert "64 pounds more, for 32 coins" in full_repair.obstacles[0].reason
    assert campaign.odds("T", by="A", to=19).mean_checks == pytest.approx(12 / 8)
    assert campaign.odds("T", by="A", to=23, exact=True).exact_mean_checks == "0/1"


def test_field_floor_makes_full_repair_impossible():
    odds = repairbay.load(build_lur_asko_roster(23, [(8, 1)], unit={"failures": {"engine": 2}})).odds("T", by="A")
    assert (odds.chance, odds.mean_checks, odds.best) == (0, None, 20)
    assert "below 20" in odds.obstacles[0].reason


def test_expected_part_use_equals_success_probability():
    # The one part goes with the first success, which comes in 721 of 1,296 checks.
    odds = repairbay.load(build_chronology_roster(10, 0, 0, parts=1)).odds("T", checks=2, **SPEED_REPAIR_OPTIONS)
    assert odds.uses == {"standard parts": pytest.approx(1 - (575 / 1296) ** 2)}


def test_shop_odds_report_time_fee_and_shortfall():
    campaign = repairbay.load(build_lur_asko_roster(70, party={"coins": 100, "place": "city"}))
    odds = campaign.odds("T", shop=True)
    assert (odds.mean_minutes, odds.uses["coins"]) == (720, 70)
    assert campaign.odds("T", shop=True, within="11h").chance == 0
    assert "short of 40 coins" in campaign.odds("T", rush=True).obstacles[0].reason


def test_two_dice_rank_above_six_at_tn_2():
    campaign = repairbay.load(build_hummel_roster(15, 20, 6, spares={"Cogs": 2}))
    odds = campaign.odds("T", compare=True, within="3h")
    alternatives = ["by T with 2d10, spare parts first", "by T with 2d10", "by A with 6d10"]
    assert [alternative.way for alternative in odds.compared] == alternatives
    assert odds.chance == campaign.odds("T", spare=True, within="3h").chance


def test_truncated_comparison_has_note():
    campaign = repairbay.load(build_hummel_roster(15, 20))
    for index in range(12):
        campaign.add("tank", f"W{index}", max_dt=5, max_ost=5, dexterity=3)
    odds = campaign.odds("T", compare=True)
    assert len(odds.compared) == 12
    assert "These are 12 of the ways" in odds.notes[-1]


TARGETS = {"hummel": "Grille", "mecha": "Halberd", "lur-asko": "Skiff", "chronology": "Crawler --attribute speed"}


def test_comparison_is_sorted_and_fits_terminal(game, run_cli, monkeypatch):
    run_cli(f"new party --game {game} --sample")
    monkeypatch.setenv("COLUMNS", "80")
    command_line = f"odds {TARGETS[game]} --compare --checks 3"
    alternatives = json.loads(run_cli(f"{command_line} --json").stdout)["compared"]
    chances = [round(alternative["chance"], 10) for alternative in alternatives]
    assert len(alternatives) > 1
    assert chances == sorted(chances, reverse=True)
    assert len(run_cli(command_line).stdout.split("\n\n")[0].splitlines()) == 2 + len(alternatives)


@pytest.mark.parametrize("seed", range(3))
def test_generated_states_have_consistent_odds(game, seed, capsys):
    campaign, (target, *attribute) = load_sample(game, seed), TARGETS[game].split()
    options, answer_count = {"attribute": attribute[1]} if attribute else {}, 0
    for verb, arguments in generate_commands(campaign, seed, 25):
        with suppress(repairbay.Refused, repairbay.BadInput):
            campaign.run(verb, arguments)
            odds = campaign.odds(target, compare=True, **options)
            print_document(build_odds_document(campaign.game, odds))
            for alternative in odds.compared:
                print_document(build_odds_document(campaign.game, alternative))
                assert sum(ending.chance for ending in alternative.endings) == pytest.approx(1)
                assert 0 <= alternative.chance <= alternative.chance_ever + 1e-12
            answer_count += 1
    assert answer_count


def test_odds_leave_campaign_file_unchanged(game, run_cli, working_directory):
    run_cli(f"new party --game {game} --sample")
    before, campaign = (working_directory / "party.repairbay").read_bytes(), load_sample(game)
    example = registry.get_example(campaign.game, campaign.commands["odds"])
    assert run_cli(f"{example} --exact --compare").exit_status == 0
    assert (working_directory / "party.repairbay").read_bytes() == before


@pytest.mark.parametrize(("file", "file_signature"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_chart_is_saved_in_format_of_suffix(hummel_campaign, working_directory, file, file_signature):
    hummel_campaign.rename("Grille", "$x^$ <b>")
    hummel_campaign.odds("$x^$ <b>", compare=True, within="3h", plot=file)
    assert (working_directory / file).read_bytes().startswith(file_signature)


def test_chart_handles_reached_goal_and_missing_directory(hummel_campaign, working_directory):
    hummel_campaign.odds("Grille", unwind=True, plot="whole.svg")
    assert "Grille at 10 OST" in (working_directory / "whole.svg").read_text(encoding="utf-8")
    with pytest.raises(repairbay.BadInput, match="cannot be saved"):
        hummel_campaign.odds("Grille", plot="nowhere/chart.png")


@pytest.mark.parametrize(
    ("game", "command_line", "headline"),
    [
        ("hummel", "Grille --by Bison", "Grille at 9 DT in 2h 9m on average"),
        ("hummel", "Bison --sleep", "Bison at 11 OST in 4h.\nIt is certain"),
        ("hummel", "Grille --by Bison --within 3h", "Grille at 9 DT within 3h: 99.4%"),
        ("mecha", "Petrel --checks 1", "Expect Petrel at about"),
    ],
)
def test_headline_shows_most_relevant_figure(game, command_line, headline, run_cli):
    run_cli(f"new party --game {game} --sample")
    assert run_cli(f"odds {command_line}").stdout.startswith(headline)


def test_work_in_another_place_has_travel_detour():
    campaign = repairbay.load(build_lur_asko_roster(20, party={"coins": 100, "vehicle_materials": 900}))
    target = "T"
    assert campaign.odds(target, shop=True, place="city").detour == ("travel", "city")
    assert "repairbay travel city" in campaign.odds(target, shop=True, place="city", format="text")
    campaign.travel("city")
    assert campaign.odds(target, shop=True, place="city").detour == ()
