"""`auto`: its success rate, its endings, and the entries that it records."""

import os
from functools import cache
from math import sqrt
from random import Random

import pytest
from conformance.game_specs import get_coins, is_fully_repaired
from games.sample_campaigns import assert_refused
from plans.parties import (
    TYPICAL_LIMITS,
    load_hummel_party,
    load_lur_asko_party,
    load_party_in_downtime,
    load_typical_party,
)
from plans.random_cases import generate_case

import repairbay
from repairbay.analysis.planner.execution.executor import EpisodeRunner, MoveRecorder
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.core.dice import RandomDice
from repairbay.core.planning import Brief

EPISODE_COUNT = 200
SEED_COUNT = int(os.environ.get("PLAN_SEEDS", "25"))


def solve_plan(campaign, options):
    query = campaign.commands["auto"].from_arguments(options)
    return SolvedPlan(Brief(query), query.apply_limit(campaign.state))


def run_episodes(plan, episode_count=EPISODE_COUNT):
    """Execute `plan` with the real moves `episode_count` times, and return the final states."""
    random, final_states = Random(1), []
    for _ in range(episode_count):
        recorder = MoveRecorder(plan.state, plan.state.time.settled, lambda: RandomDice(random), max_checks=200)
        assert EpisodeRunner(plan, recorder).run_episode() == is_fully_repaired(recorder.state)
        final_states.append(recorder.state)
    return final_states


@cache
def compute_probability(game, seed):
    case = generate_case(game, seed).with_campaign_limit()
    return case.load_campaign().plan(**case.options).chance


def assert_success_rate_matches(plan, episode_count=EPISODE_COUNT):
    probability, simulation = plan.solution.probability, plan.solution.simulation
    standard_error = sqrt(probability * (1 - probability) / episode_count)
    tolerance = 4 * standard_error + (simulation.margin if simulation else 0) + 1 / episode_count
    success_rate = sum(map(is_fully_repaired, run_episodes(plan, episode_count))) / episode_count
    assert success_rate == pytest.approx(probability, abs=tolerance)


@pytest.mark.parametrize("think", [3, 0])
def test_success_rate_matches_the_planned_probability(game, think):
    plan = solve_plan(load_party_in_downtime(game), {"think": think})
    assert bool(plan.solution.simulation) == (think == 0)
    assert 0.05 < plan.solution.probability < 0.95
    assert_success_rate_matches(plan)


@pytest.mark.parametrize("think", [3, 0])
@pytest.mark.slow
def test_success_rate_of_random_parties_matches_the_planned_probability(game, think):
    for seed in range(SEED_COUNT):
        case = generate_case(game, seed).with_campaign_limit()
        if compute_probability(game, seed):
            assert_success_rate_matches(solve_plan(case.load_campaign(), case.options | {"think": think}), 30)


def test_mean_spending_matches_the_planned_cost():
    campaign = load_lur_asko_party(place="city", vehicle_materials=20, coins=62)
    plan = solve_plan(campaign, {"within": "8h"})
    assert 0.05 < plan.solution.probability < 0.95
    assert 62 - sum(map(get_coins, run_episodes(plan))) / EPISODE_COUNT == pytest.approx(plan.mean_cost, abs=1.5)


def test_run_is_logged_and_one_undo_reverts_it(game):
    campaign = load_party_in_downtime(game)
    before = campaign.status()
    run = campaign.auto()
    after = campaign.status()
    assert (run.ending == "done") == is_fully_repaired(after)
    assert campaign.log(since=1).entries == (*run.entries, run.summary)
    assert run.checks == sum(entry.passed is not None for entry in run.entries)
    assert any(entry.rolls for entry in run.entries)
    campaign.undo()
    assert campaign.status() == before
    campaign.redo()
    assert campaign.status() == after
    campaign.undo()
    assert campaign.status() == before


def test_run_stays_within_the_query_limit(game):
    for seed in range(3):
        campaign = load_typical_party(game, seed)
        campaign.auto(**TYPICAL_LIMITS[game])
        assert campaign.state.clock <= TYPICAL_LIMITS[game].get("within", 0)


def test_each_stop_condition_gives_its_ending():
    assert load_hummel_party().auto().ending == "done"
    assert load_hummel_party().auto(within="1h").ending == "out of time"
    assert load_lur_asko_party(vehicle_materials=10).auto().ending == "stuck"
    assert load_lur_asko_party(vehicle_materials=10).auto(within="4 days").ending == "stuck"
    run = load_hummel_party().auto(max_checks=4)
    assert (run.ending, run.checks) == ("too many checks", 4)


def test_run_stops_at_200_checks_by_default():
    campaign = load_hummel_party(damage=(1,), ost=(), spares=0)
    campaign.edit("T0", max_dt=400, dt=100)
    assert campaign.auto().checks == 200
    campaign.undo()
    assert campaign.auto(max_checks=1000).ending == "done"


def test_ambush_truncates_a_run_and_can_be_undone():
    campaign = load_party_in_downtime("hummel")
    before = campaign.status()
    run = campaign.auto()
    after = campaign.status()
    ambush = campaign.battle(after="45m")
    assert campaign.state.clock == 45
    assert set(ambush.takes_back) == {entry.number for entry in run.entries if entry.work.end > 45}
    campaign.undo()
    assert campaign.status() == after
    campaign.undo()
    assert campaign.status() == before


def test_run_with_no_possible_move_is_refused():
    campaign = load_hummel_party(damage=(0,), ost=())
    with assert_refused(campaign, "G4", "nothing to mend"):
        campaign.auto()
    campaign = load_hummel_party()
    with assert_refused(campaign, "G4", "No work fits"):
        campaign.auto(within="5m")
    campaign.battle()
    with assert_refused(campaign, "G3"):
        campaign.auto()
    campaign = load_lur_asko_party()
    with assert_refused(campaign, "G4", "Nobody is left"):
        campaign.auto(without=["Ilse", "Corvin", "Dov"])


def test_reserved_resources_are_not_spent():
    for seed in range(4):
        campaign = load_hummel_party(seed=seed)
        campaign.auto(within="2h", keep={"spares": 1})
        assert campaign.state.spares["Cogs"].count == 1
        campaign = load_lur_asko_party(seed, place="city", vehicle_materials=40)
        campaign.auto(within="4h", keep={"coins": 50})
        assert 50 <= campaign.state.party.coins < 110


def test_clockless_game_reports_running_out_of_attempts():
    machine = {"pilot": "Juno", "max_durability": 900, "durability": 1, "attempts": 1}
    campaign = repairbay.load({"game": "mecha", "character": {"Juno": {}}, "machine": {"Kite": machine}})
    assert campaign.auto().summary.headline.endswith("needs more attempts.")
