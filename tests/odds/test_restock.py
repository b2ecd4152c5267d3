"""`odds --restock` against the real moves, played over every outcome of their dice."""

from collections import Counter
from copy import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from msgspec import json
from odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)

import repairbay
from repairbay.core.chance import every_outcome
from repairbay.core.dice import TypedDice
from repairbay.core.messages import Remedy, get_parts
from repairbay.core.timeline import Time
from repairbay.games.chronology.moves.fabrication import Fabricate
from repairbay.games.chronology.moves.repair import Repair as ChronologyRepair
from repairbay.games.lur_asko.moves.city import Buy
from repairbay.games.lur_asko.moves.repair import Repair as LurAskoRepair
from repairbay.render.charts.series import build_svg_chart

RESTOCK_OPTIONS = {**SPEED_REPAIR_OPTIONS, "restock": True}


def load_chronology(reserve=2, score=-9, modifier=1, *, resources=20, **options):
    roster = build_chronology_roster(reserve, score, modifier, **{"parts": 0, "restore_base": 5, **options})
    roster["party"]["resources"] = resources
    return repairbay.load(roster)


def load_lur_asko(damage=20, *, coins=300, materials=0, place="city", **options):
    party = {"place": place, "coins": coins, "vehicle_materials": materials, "tech_materials": materials}
    return repairbay.load(build_lur_asko_roster(damage, party=party, **options))


def enumerate_outcomes(move, state):
    """Return (state, probability) for each outcome of `move`."""
    states = {}

    def play_move(dice):
        after = move.play(state, dice).state
        states[key := json.encode(after)] = after
        return key

    weights = every_outcome(play_move)
    return [(states[key], Fraction(weight, sum(weights.values()))) for key, weight in weights.items()]


def fabricate_and_repair(state):
    if (shortfall := state.rules.parts_per_repair - state.get_part_count("standard")) > 0:
        state = Fabricate(kind="standard", by="A", count=shortfall).play(state, TypedDice([])).state
    return enumerate_outcomes(ChronologyRepair(item="T", **SPEED_REPAIR_OPTIONS), state)


def buy_and_repair(state):
    """Buy one coin's worth at a time, until the best roll is not limited by the materials."""
    repair, target = LurAskoRepair(target="T", by=("A",)), state.get_target("T")
    unlimited_outcomes = enumerate_outcomes(repair, state.add_materials(target.kind, 10_000))
    best_points = target.damage - min(after.get_target("T").damage for after, _ in unlimited_outcomes)
    while state.party.coins and state.get_materials(target.kind) < best_points * state.get_pounds_per_point(target):
        state = Buy(stock=target.kind, pounds=state.rules.pounds_per_coin).play(state, TypedDice([])).state
    return enumerate_outcomes(repair, state)


def enumerate_final_states(start, advance, check_limit=1_000):
    """Return (state, probability) after repeating `advance` until it is refused, or `check_limit` times."""
    frontier, final_states = [(start, Fraction(1))], []
    for _ in range(check_limit):
        states, probabilities = {}, Counter()
        for state, probability in frontier:
            try:
                for after, outcome_probability in advance(state):
                    states[key := json.encode(after)] = after
                    probabilities[key] += probability * outcome_probability
            except repairbay.Refused:
                final_states.append((state, probability))
        frontier = [(states[key], probability) for key, probability in probabilities.items()]
    return final_states + frontier


def compute_mean(final_states, get_value):
    return sum(probability * get_value(state) for state, probability in final_states)


def get_reserve(state):
    return state.item["T"].reserves["speed"]


def assert_fabrication_matches_play(campaign, checks=None):
    start, odds = campaign.state, campaign.odds("T", exact=True, checks=checks, **RESTOCK_OPTIONS)
    final_states = enumerate_final_states(start, fabricate_and_repair, checks or 1_000)
    assert Fraction(odds.exact_chance) == compute_mean(final_states, lambda state: get_reserve(state) == odds.whole)
    assert odds.chance == pytest.approx(float(Fraction(odds.exact_chance)))
    assert odds.mean_ending == pytest.approx(compute_mean(final_states, get_reserve))
    expected_resources = start.party.resources - compute_mean(final_states, lambda state: state.party.resources)
    assert odds.uses.get("resources", 0) == pytest.approx(expected_resources)
    return odds


FABRICATION_CASES = {
    "no parts": {},
    "one part": {"parts": 1, "fabricate_minutes": 35},
    "leftover part": {"parts": 3, "parts_per_repair": 2, "fabricate_minutes": 25, "resources": 7},
    "resources run out": {"resources": 5, "fabricate_minutes": 100},
    "risky": {"reserve": 3, "score": -10, "modifier": 4, "tools": "risky", "resources": 6, "fabricate_minutes": 45},
    "free parts": {"reserve": 3, "score": -10, "modifier": 4, "tools": "risky", "resources_per_part": 0},
}


@pytest.mark.parametrize("minutes", [50, 170, 335])
@pytest.mark.parametrize("case", FABRICATION_CASES)
def test_fabrication_before_deadline_matches_play(case, minutes):
    campaign = load_chronology(**FABRICATION_CASES[case])
    campaign.downtime(minutes)
    odds = assert_fabrication_matches_play(campaign)
    assert odds.get_chance_by_time(minutes) == pytest.approx(odds.chance)


@pytest.mark.parametrize("case", FABRICATION_CASES)
def test_fabrication_with_check_limit_matches_play(case):
    assert_fabrication_matches_play(load_chronology(**FABRICATION_CASES[case]), checks=3)


@pytest.mark.parametrize("minutes", [200, 290, 385])
@pytest.mark.parametrize(("parts_per_repair", "pending_count"), [(1, 1), (2, 1), (2, 3)])
def test_fabrication_after_pending_parts_matches_play(parts_per_repair, pending_count, minutes):
    campaign = load_chronology(score=-10, restore_base=2, parts_per_repair=parts_per_repair, fabricate_minutes=40)
    campaign.downtime(minutes)
    campaign.wait(25, by="B")
    campaign.fabricate("standard", by="B", count=pending_count)
    assert assert_fabrication_matches_play(campaign).chance > 0


def test_fabrication_starts_when_worker_is_free():
    campaign = load_chronology()
    campaign.downtime("6h")
    campaign.wait("3h", by="B")
    campaign.wait("50m", by="A")
    odds = assert_fabrication_matches_play(campaign)
    assert (odds.starts, odds.first_minutes, odds.checks) == (50, 120, 4)
    assert odds.restock_command == ("fabricate", "standard", "--by", "A")


def solve_fabrication_means(start):
    """Return P(goal), E[minutes | goal] and E[resources], by a dense solve over the states without their time."""
    states, indices, edges = [start], {json.encode(start): 0}, []
    for index, state in enumerate(states):
        try:
            outcomes = fabricate_and_repair(state)
        except repairbay.Refused:
            continue
        for after, probability in outcomes:
            successor = replace(after, time=Time())
            successor_index = indices.setdefault(json.encode(successor), len(states))
            if successor_index == len(states):
                states.append(successor)
            resources = state.party.resources - after.party.resources
            edges.append((index, successor_index, float(probability) * np.array([1, after.clock, resources])))
    transitions, minutes, resources = matrices = np.zeros((3, len(states), len(states)))
    for source, successor, values in edges:
        matrices[:, source, successor] += values
    fundamental = np.linalg.inv(np.identity(len(states)) - transitions)
    success = fundamental @ [get_reserve(state) == state.item["T"].get_full_reserve("speed") for state in states]
    return success[0], fundamental[0] @ minutes @ success / success[0], fundamental[0] @ resources.sum(axis=1)


@pytest.mark.parametrize("case", FABRICATION_CASES)
def test_unlimited_fabrication_matches_play(case):
    campaign = load_chronology(**FABRICATION_CASES[case])
    odds = campaign.odds("T", **RESTOCK_OPTIONS)
    probability, minutes, resources = solve_fabrication_means(campaign.state)
    assert (odds.chance, odds.mean_minutes_if_finished) == pytest.approx((probability, minutes))
    assert odds.uses["resources"] == pytest.approx(resources)
    assert odds.mean_minutes == (odds.mean_minutes_if_finished if odds.chance == 1 else None)
    assert (odds.chance == 1) == (case in ("no parts", "one part", "free parts"))


@pytest.mark.parametrize("case", ["one part", "free parts"])
def test_time_quantiles_are_first_limits_that_reach_them(case):
    campaign = load_chronology(**FABRICATION_CASES[case])
    odds = campaign.odds("T", **RESTOCK_OPTIONS)
    for quantile, minutes in (0.5, odds.median_minutes), (0.9, odds.p90_minutes):
        before, after = (campaign.odds("T", within=limit, **RESTOCK_OPTIONS) for limit in (minutes - 1, minutes))
        assert before.chance < quantile <= after.chance
    assert build_svg_chart(after).curves[0].limit_y == pytest.approx(100 - 100 * after.chance)


PURCHASE_CASES = {
    "no materials": {"damage": 31},
    "coins run out": {"coins": 34, "materials": 7},
    "decimal rates": {"unit": {"injuries": {"core": 2}, "pounds_per_point": 0.7}, "pounds_per_coin": 1.5},
    "Easing dice": {"damage": 27, "materials": 70, "easing": "dice"},
}


@pytest.mark.parametrize("checks", [0, 1, 3])
@pytest.mark.parametrize("case", PURCHASE_CASES)
def test_purchases_match_play(case, checks):
    campaign = load_lur_asko(**PURCHASE_CASES[case])
    odds = campaign.odds("T", by="A", restock=True, exact=True, within=240 * checks + 30)
    final_states = enumerate_final_states(campaign.state, buy_and_repair, checks)
    assert Fraction(odds.exact_chance) == compute_mean(final_states, lambda state: not state.get_target("T").damage)
    assert odds.mean_ending == pytest.approx(compute_mean(final_states, lambda state: state.get_target("T").damage))
    expected_coins = campaign.state.party.coins - compute_mean(final_states, lambda state: state.party.coins)
    assert odds.uses.get("coins", 0) == pytest.approx(expected_coins)


def test_crew_buys_only_for_requested_goal():
    odds = load_lur_asko(materials=4).odds("T", by="A", restock=True, to=15)
    assert (odds.chance, odds.uses["coins"]) == (1, 11)  # 21 pounds short, at 2 a coin


@pytest.mark.parametrize(("coins", "rush", "expected_damage"), [(70, False, 0), (69, False, 1), (70, True, 5)])
def test_shop_order_matches_its_commands(coins, rush, expected_damage):
    campaign = load_lur_asko(coins=coins)
    odds = campaign.odds("T", shop=True, rush=rush, restock=True)
    campaign.buy(*odds.restock_command[1:])
    campaign.shop("T", rush=rush, points=20 - expected_damage)
    assert odds.mean_ending == campaign.state.get_target("T").damage == expected_damage
    assert (odds.chance, odds.uses["coins"]) == (not expected_damage, coins - campaign.state.party.coins)
    assert ("--points" in odds.command) == bool(expected_damage)


def list_remedies(message):
    return [" ".join(part.argv) for part in get_parts(message) if isinstance(part, Remedy)]


@pytest.mark.parametrize(
    ("materials", "options", "expected"),
    [
        (0, {"shop": True, "within": "8h"}, "odds T --within 8h --restock --shop"),
        (0, {"by": "A"}, "odds T --restock --by A"),
        (30, {"by": ["A", "B"]}, "odds T --restock --by A --by B"),
        (0, {"compare": True}, "odds T --restock --compare"),
        (30, {"compare": True}, "odds T --restock --compare"),
    ],
)
def test_shortage_of_materials_offers_restock(materials, options, expected):
    campaign = load_lur_asko(materials=materials)
    assert list_remedies(campaign.odds("T", **options).restock_advice) == [expected]
    restocked = campaign.odds("T", restock=True, **options)
    assert restocked.restock_advice == ""
    assert all(odds.chance == 1 for odds in (restocked, *restocked.compared))


@pytest.mark.parametrize("parts", [0, 2])
@pytest.mark.parametrize("options", [{"by": "A"}, {"compare": True}])
def test_shortage_of_parts_offers_restock(parts, options):
    (remedy,) = list_remedies(load_chronology(parts=parts).odds("T", **options).restock_advice)
    assert "--restock" in remedy


@pytest.mark.parametrize("restock", [False, True])
@pytest.mark.parametrize(
    ("load_campaign", "options", "reason"),
    [
        (partial(load_lur_asko, place="field"), {"by": "A"}, "Only a city sells"),
        (partial(load_lur_asko, coins=2), {"by": "A"}, "3 coins, and the party has 2"),
        (partial(load_lur_asko, coins=3), {"shop": True}, "4 coins, and the party has 3"),
        (partial(load_lur_asko, coins=0, materials=30), {"compare": True}, "the party has 0"),
        (partial(load_chronology, resources=1), {"by": "A"}, "2 resources, and the party has 1"),
    ],
)
def test_impossible_restock_gives_reason(load_campaign, options, reason, restock):
    odds = load_campaign().odds("T", restock=restock, **options)
    assert odds.chance == 0
    assert reason in odds.restock_advice


def test_restock_does_not_lift_other_refusals():
    campaign = load_chronology(tools="impossible")
    assert campaign.odds("T", by="A").restock_advice == ""
    (obstacle,) = campaign.odds("T", **RESTOCK_OPTIONS).obstacles
    assert "Tools" in obstacle.reason
    assert "Parts" not in obstacle.reason


@pytest.mark.parametrize(
    ("roster", "options"),
    [
        (build_hummel_roster(3, 7, spares={"Cogs": 1}), {"spare": True}),
        (build_mecha_roster(70, 100), {}),
        (build_lur_asko_roster(23, party={"place": "city", "coins": 50}), {"compare": True}),
        (build_chronology_roster(80, 0, parts=3), SPEED_REPAIR_OPTIONS),
        (build_chronology_roster(110, 0, parts=0), SPEED_REPAIR_OPTIONS),
    ],
)
def test_restock_changes_nothing_without_shortage(roster, options):
    campaign = repairbay.load(roster)
    assert campaign.odds("T", restock=True, **options) == campaign.odds("T", **options)


def test_parts_made_equal_parts_used_in_extremely_slow_job():
    odds = load_chronology(10, 10, -2, tools="risky", resources_per_part=0, restore_base=10).odds(
        "T", **RESTOCK_OPTIONS
    )
    assert odds.uses["standard parts"] > 1e20
    assert odds.mean_minutes == pytest.approx(60 * (odds.mean_checks + odds.uses["standard parts"]), rel=1e-9)


@pytest.mark.parametrize("within", [None, "5h"])
def test_worker_who_cannot_pass_makes_one_part(within):
    assert load_chronology(modifier=-30).odds("T", within=within, **RESTOCK_OPTIONS).uses["resources"] == 2
