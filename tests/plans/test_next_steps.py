"""The commands in a plan's `next`, executed as printed."""

import json
import shlex

import pytest
from plans.parties import load_hummel_party, load_lur_asko_party, load_party_in_downtime
from plans.random_cases import generate_case

import repairbay
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.reporting.next_steps import list_next_steps
from repairbay.conformance.transitions import TransitionModel
from repairbay.core.planning import Brief


def test_following_next_in_the_terminal_terminates(game, run_cli, working_directory):
    (working_directory / "party.toml").write_text(load_party_in_downtime(game).export())
    run_cli("new evening --from party.toml")
    for _ in range(30):
        plan = json.loads(run_cli("plan --json").stdout)
        if not plan["next"] or plan["blocked"]:
            break
        for argv in plan["next"]:
            result = run_cli(shlex.join(argv))
            assert result.exit_status == 0, result.stderr
    else:
        pytest.fail("The plan never ran out of work.")
    assert not plan["next"] or "no attempts left" in plan["blocked"]
    assert len(json.loads(run_cli("log --json").stdout)["entries"]) > 3


def test_no_step_is_refused_for_any_dice_outcome(game):
    max_step_count = 0
    for seed in range(60):
        case, model = generate_case(game, seed).with_campaign_limit(), TransitionModel()
        campaign = case.load_campaign()
        query = campaign.commands["plan"].from_arguments(case.options)
        moves = [move for _, move in list_next_steps(SolvedPlan(Brief(query), campaign.state))]
        state_ids, max_step_count = {model.intern_state(campaign.state)}, max(max_step_count, len(moves))
        for move in moves[: 1 if game == "mecha" and seed > 10 else None]:
            distributions = [model.compute_distribution(state_id, move) for state_id in state_ids]
            assert all(distributions), f"'{move}' can be refused with seed {seed}."
            state_ids = {transition.state_id for distribution in distributions for transition in distribution}
    assert max_step_count > 1


def test_next_starts_with_the_required_purchase():
    campaign = load_lur_asko_party(place="city", vehicle_materials=0, coins=70)
    plan = campaign.plan(within="8h")
    assert plan.next[0][:2] == ("buy", "vehicle")
    assert not plan.blocked


def test_deadline_or_battle_is_reported_as_blocking():
    campaign = load_hummel_party()
    campaign.downtime("10m")
    assert "extend" in campaign.plan(within="3h").blocked
    campaign.battle()
    plan = campaign.plan(within="3h")
    assert "`downtime`" in plan.blocked
    assert plan.chance == load_hummel_party().plan(within="3h").chance


def test_lack_of_attempts_is_reported_as_blocking():
    campaign = load_party_in_downtime("mecha")
    for name in campaign.state.machine:
        campaign.edit(name, attempts=0)
    plan = campaign.plan(only="Petrel")
    assert "no attempts left" in plan.blocked
    assert "assumes one attempt" in plan.notes[0]


def test_limit_beyond_the_campaign_limit_gets_a_note():
    assert "`extend 30m`" in load_party_in_downtime("hummel").plan(within="3h").notes[0]
    assert "`downtime --attempts 6`" in load_party_in_downtime("mecha").plan(checks=6).notes[0]


def test_fragile_tank_works_before_a_botch_can_disable_it():
    scores = {"A": (8, 3), "B": (2, 1), "C": (8, 3)}
    roster = {
        name: {"max_dt": dt, "dt": dt - 1, "max_ost": 6, "mechanicon": dice} for name, (dt, dice) in scores.items()
    }
    plan = repairbay.load({"game": "hummel", "rules": {"tn_base": 8, "botch_damage": 2}, "tank": roster}).plan(
        within=30
    )
    by_b = next(argv for argv in plan.next if argv[2:] == ("--by", "B"))
    on_b = next(argv for argv in plan.next if argv[1] == "B")
    assert plan.next.index(by_b) < plan.next.index(on_b)


def test_machine_that_is_certain_to_finish_starts_immediately():
    machines = {
        "Safe": {"pilot": "Ann", "max_durability": 100, "durability": 90, "docked": True, "lost": ["head"]},
        "Risky": {"pilot": "Ann", "max_durability": 100, "durability": 50},
    }
    plan = repairbay.load({"game": "mecha", "character": {"Ann": {}}, "machine": machines}).plan(checks=5)
    assert sorted(argv[1] for argv in plan.next) == ["Risky", "Safe"]
