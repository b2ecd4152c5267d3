"""Odds against play: the real moves over every outcome, and the real commands with seeded dice."""

from collections import Counter
from fractions import Fraction
from functools import partial
from math import sqrt
from random import Random

import pytest
from msgspec import json
from odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)
from odds.scenarios import generate_scenario

import repairbay
from repairbay.core.chance import every_outcome

SINGLE_USE_OPTIONS = ("spare", "lot", "salvage", "restore_parts")
# A limb that has been attached is no longer a known name.
REJECTION_ERRORS = (repairbay.Refused, repairbay.BadInput)


def get_level_and_goal(state, options):
    """Return the current level and the goal. Damage is a negative level."""
    if state.game == "lur-asko":
        return -state.get_target("T").damage, -options.get("to", 0)
    if state.game == "hummel":
        tank = state.tank["T"]
        level, get_full_reserve = (tank.ost, tank.max_ost) if is_rest(options) else (tank.dt, tank.max_dt)
    elif state.game == "mecha":
        level, get_full_reserve = state.machine["T"].durability, state.machine["T"].max_durability
    else:
        level, get_full_reserve = state.item["T"].reserves["speed"], state.item["T"].get_full_reserve("speed")
    return level, options.get("to", get_full_reserve)


def is_rest(options):
    return "unwind" in options or "noisy" in options


def list_candidate_commands(state, options):
    """Return the command with `options`, and then without the options that can be used only once."""
    arguments = {name: value for name, value in options.items() if name not in ("to", "unwind")}
    arguments[{"hummel": "tank", "mecha": "machine", "lur-asko": "target", "chronology": "item"}[state.game]] = "T"
    verb = "unwind" if is_rest(options) else "repair"
    return [
        (verb, arguments),
        (verb, {name: value for name, value in arguments.items() if name not in SINGLE_USE_OPTIONS}),
    ]


def enumerate_endings(campaign, options):
    """Return the probability of each final level, by playing every outcome until the goal or a refusal."""
    moves = [
        campaign.commands[verb].from_arguments(arguments)
        for verb, arguments in list_candidate_commands(campaign.state, options)
    ]
    states, endings = {}, Counter()

    def play_move(move, state, dice):
        after = move.play(state, dice).state
        states[key := json.encode(after)] = after
        return key

    def compute_successors(state):
        for move in moves:
            try:
                return every_outcome(partial(play_move, move.resolve_references(state), state))
            except REJECTION_ERRORS:
                continue
        return {}

    states[b""], frontier = campaign.state, {b"": Fraction(1)}
    while frontier:
        before, frontier = frontier, Counter()
        for key, probability in before.items():
            level, goal = get_level_and_goal(states[key], options)
            successors = compute_successors(states[key]) if level < goal else {}
            if not successors:
                endings[level] += probability
            for after, weight in successors.items():
                frontier[after] += probability * weight / sum(successors.values())
    return endings


def assert_odds_match_enumeration(campaign, options):
    odds, endings = campaign.odds("T", exact=True, **options), enumerate_endings(campaign, options)
    goal = get_level_and_goal(campaign.state, options)[1]
    assert Fraction(odds.exact_chance) == sum(probability for level, probability in endings.items() if level >= goal)
    assert {ending.value: ending.chance for ending in odds.endings} == pytest.approx(
        {abs(level): endings[level] for level in endings}
    )
    return odds


@pytest.mark.parametrize("seed", range(100, 125))
def test_default_limit_matches_enumeration(game, seed):
    roster, options = generate_scenario(game, seed)
    campaign = repairbay.load(roster)
    if game == "mecha":
        campaign.downtime(attempts=1 + seed % 2)
    else:
        random, minutes = Random(seed), campaign.odds("T", **options).check_minutes
        campaign.downtime(random.randint(2 * minutes, 4 * minutes))
        campaign.wait(random.randint(1, minutes), by="T" if game == "hummel" and seed % 2 else "A")
    assert_odds_match_enumeration(campaign, options)


@pytest.mark.parametrize("spare_time", [0, 15, 50, 80, 125])
@pytest.mark.parametrize(("fabricate_minutes", "parts_per_repair"), [(100, 1), (35, 2), (70, 1)])
def test_parts_in_fabrication_match_enumeration(spare_time, fabricate_minutes, parts_per_repair):
    rules = {"fabricate_minutes": fabricate_minutes, "parts_per_repair": parts_per_repair, "restore_base": 3}
    campaign = repairbay.load(
        build_chronology_roster(4, -10, 1, parts=1, tools="risky" if parts_per_repair == 2 else None, **rules)
    )
    campaign.downtime("1d")
    campaign.fabricate("standard", by="B", count=3 * parts_per_repair)
    campaign.extend(24 * 60 - campaign.state.clock - spare_time, sooner=True)
    assert "being made" in assert_odds_match_enumeration(campaign, SPEED_REPAIR_OPTIONS).notes[-1]


def test_long_downtime_with_parts_in_fabrication_nears_unlimited_odds():
    campaign = repairbay.load(build_chronology_roster(10, 10, -2, parts=1, fabricate_minutes=150))
    campaign.downtime("10d")
    campaign.fabricate("standard", by="B", count=10)
    odds = campaign.odds("T", **SPEED_REPAIR_OPTIONS, to=125)
    assert odds.chance == pytest.approx(odds.chance_ever, rel=1e-6)


@pytest.mark.parametrize("failures", [{"engine": 2, "control": 1}, {"engine": 3}, {"engine": 2, "control": 2}])
def test_roller_change_matches_enumeration(failures):
    damage = 4 * sum(failures.values()) + 3
    campaign = repairbay.load(
        build_lur_asko_roster(damage, [(3, 3), (9, 1)], factor=4, unit={"failures": failures}, repair_base=2)
    )
    campaign.downtime("16h")
    odds = assert_odds_match_enumeration(campaign, {"by": ["A", "B"]})
    assert odds.next_check == pytest.approx(4 / 12)


def test_removal_order_can_delay_better_roller():
    unit = {"failures": {"engine": 2, "control": 1}}
    campaign = repairbay.load(build_lur_asko_roster(14, [(3, 2), (9, 1)], factor=4, unit=unit, repair_base=2))
    default_mean, chosen_mean = (
        campaign.odds("T", by=["A", "B"], remove=removal_order).mean_checks for removal_order in ([], ["control"])
    )
    assert (
        default_mean
        < chosen_mean
        == campaign.odds("T", by=["A", "B"], remove=["control", "control", "engine"]).mean_checks
    )


@pytest.mark.parametrize("easing", ["tn", "dice"])
def test_paused_repair_keeps_progress_and_lowest_easing(easing):
    campaign = repairbay.load(build_lur_asko_roster(17, easing=easing))
    campaign.downtime("12h")
    campaign.repair("T", by="A", duration="3h")
    odds = assert_odds_match_enumeration(campaign, {"by": ["A", "B"]})
    assert (odds.checks, odds.first_minutes, odds.next_check) == (3, 60, pytest.approx(8 / 12))
    assert [campaign.odds("T", by="A", within=time).checks for time in ("59m", "1h", "299m", "5h")] == [0, 1, 1, 2]


def test_self_repair_with_spares_and_botches_matches_enumeration():
    campaign = repairbay.load(build_hummel_roster(1, 4, spares={"Cogs": 1}, botch_damage=2))
    campaign.downtime("3h")
    odds = assert_odds_match_enumeration(campaign, {"spare": True})
    assert odds.uses == {"spare parts": 1}
    assert "0 DT" in odds.obstacles[0].reason


SIMULATED_CASES = [
    (build_hummel_roster(3, 7, 3, spares={"Cogs": 1}, botch_damage=1, triumph_bonus=1), {"by": "A", "spare": True}, 5),
    (build_hummel_roster(5, 5, tank={"ost": 8, "mentality": 2, "buffer": 2}), {"noisy": True}, 5),
    (build_mecha_roster(70, 100, machine={"attempts": 3}), {"salvage": "Arm", "assist": ["B"]}, 3),
    (build_lur_asko_roster(23, easing="dice"), {"by": ["A", "B"]}, 3),
    (build_chronology_roster(85, 0, 5, parts=3, tools="risky"), SPEED_REPAIR_OPTIONS, 4),
]


@pytest.mark.parametrize(("roster", "options", "checks"), SIMULATED_CASES)
def test_simulated_success_rate_matches_odds(roster, options, checks):
    def reaches_goal(seed):
        with repairbay.load(roster, seed=seed) as campaign:
            for _ in range(checks):
                for verb, arguments in list_candidate_commands(campaign.state, options):
                    try:
                        campaign.run(verb, arguments)
                        break
                    except REJECTION_ERRORS:
                        continue
            level, goal = get_level_and_goal(campaign.state, options)
            return level >= goal

    episode_count, probability = 300, repairbay.load(roster).odds("T", checks=checks, **options).chance
    assert 0.1 < probability < 0.9
    assert sum(map(reaches_goal, range(episode_count))) / episode_count == pytest.approx(
        probability, abs=3.5 * sqrt(probability * (1 - probability) / episode_count)
    )
