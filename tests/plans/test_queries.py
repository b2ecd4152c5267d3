"""The aims, options, edge cases and outlook of `plan`."""

import pytest
from plans.parties import (
    TYPICAL_LIMITS,
    load_hummel_party,
    load_lur_asko_party,
    load_party_in_downtime,
    load_typical_party,
)

import repairbay
from repairbay.cli import progress
from repairbay.core.progress import listen_for_progress


def test_typical_party_gets_an_exact_plan_and_is_unchanged(game):
    campaign = load_typical_party(game)
    before = campaign.status(), campaign.log()
    plan = campaign.plan(**({"checks": 4} if game == "mecha" else {"within": "8h"}))
    assert (plan.optimal, plan.margin, plan.upper_bound) == (True, 0, plan.chance)
    assert plan.outlook.obvious_chance <= plan.chance + 0.02
    assert (campaign.status(), campaign.log()) == before


def test_five_tanks_get_an_exact_plan():
    assert load_hummel_party(damage=(4, 5, 3, 6, 4), ost=(), spares=3).plan(within="4h").optimal


def test_limit_defaults_to_the_campaign_limit(game):
    assert load_party_in_downtime(game).plan().chance == pytest.approx(
        load_typical_party(game).plan(**TYPICAL_LIMITS[game]).chance
    )


def test_within_counts_from_the_clock_with_every_worker_free():
    campaign = load_hummel_party(ost=())
    campaign.downtime("150m")
    campaign.wait("1h", by="T1")
    assert (
        campaign.plan().chance
        < campaign.plan(within="150m").chance
        == load_hummel_party(ost=()).plan(within="150m").chance
    )


def test_plan_with_no_limit_states_that_it_has_none():
    campaign = load_hummel_party(damage=(2, 2))
    plan = campaign.plan()
    assert (plan.chance, plan.optimal, plan.limit) == (1, True, "with no time limit")
    campaign.battle()
    assert campaign.plan().limit == "with no time limit, once the battle is over"


def test_aim_most_trades_probability_for_points():
    campaign = load_lur_asko_party()
    safest_plan, most_plan = campaign.plan(within="8h"), campaign.plan(within="8h", aim="most")
    assert most_plan.optimal
    assert most_plan.chance <= safest_plan.chance <= most_plan.upper_bound
    assert most_plan.outlook.obvious_restored < most_plan.mean_restored == most_plan.most_restorable < most_plan.missing


@pytest.mark.slow
@pytest.mark.usefixtures("shared_solves")
def test_aim_cheapest_spends_less_and_meets_the_threshold():
    campaign = load_lur_asko_party(place="city", vehicle_materials=200, coins=200)
    campaign.edit("Warden", deactivated=True)
    campaign.edit("Skiff", damage=39, failures={"engine": 2, "control": 1})
    safest_plan = campaign.plan(within="12h")
    cheap, cheaper = campaign.plan(within="12h", aim="cheapest"), campaign.plan(within="12h", enough=80)
    assert safest_plan.chance == 1 > cheap.chance >= 0.95
    assert cheaper.chance >= 0.8
    assert safest_plan.mean_coins > cheap.mean_coins > cheaper.mean_coins


def test_unreachable_threshold_gives_the_highest_probability():
    plan = load_hummel_party().plan(within="150m", enough=99)
    assert plan.chance == load_hummel_party().plan(within="150m").chance
    assert "No plan that was found reaches 99" in plan.notes[0]


def test_aim_soonest_spends_coins_to_save_time():
    campaign = load_lur_asko_party(place="city")
    default_plan, soonest = campaign.plan(only="Skiff"), campaign.plan(only="Skiff", aim="soonest")
    assert (default_plan.mean_coins, soonest.mean_coins) == (0, 24)
    assert soonest.outlook.mean_minutes == 240 < default_plan.outlook.mean_minutes


def test_only_and_to_match_the_odds():
    campaign = load_hummel_party(damage=(4,), ost=(), spares=0)
    assert campaign.plan(within="2h", to={"t0": 8}).chance == pytest.approx(
        campaign.odds("T0", within="2h", to=8).chance
    )
    campaign = load_lur_asko_party()
    alone = campaign.plan(within="12h", only="skiff", without=["Corvin", "Dov"])
    assert alone.chance == pytest.approx(campaign.odds("Skiff", by="Ilse", within="12h").chance)
    assert alone.next == (("repair", "Skiff", "--by", "Ilse"),)


def test_keeping_stock_equals_not_having_it():
    assert (
        load_hummel_party().plan(within="150m", keep={"spares": 1}).chance
        == load_hummel_party(spares=1).plan(within="150m").chance
    )
    assert (
        load_hummel_party().plan(within="3h", keep={"cogs": 9}).chance
        == load_hummel_party(spares=0).plan(within="3h").chance
    )
    kept = load_lur_asko_party(place="city").plan(within="8h", keep={"coins": 100})
    assert kept.chance == load_lur_asko_party(place="city", coins=10).plan(within="8h").chance


def test_what_if_results_match_the_relaxed_plans():
    hour, spare = load_hummel_party().plan(within="150m").outlook.extras
    assert hour.chance == pytest.approx(load_hummel_party().plan(within="210m").chance)
    assert spare.chance == pytest.approx(load_hummel_party(spares=3).plan(within="150m").chance)


def test_simulated_what_if_result_is_never_certain():
    hour, _ = load_hummel_party(damage=(3,), spares=3).plan(within="5h", think=0).outlook.extras
    assert 0.9999 < hour.chance < 1


def test_long_command_is_not_wrapped(run_cli, monkeypatch):
    run_cli("new evening --game hummel --sample")
    monkeypatch.setenv("COLUMNS", "40")
    options = "--within 2h --only Bison --only Grille"
    assert f"    repairbay auto {options}" in run_cli(f"plan {options}").stdout.splitlines()


def test_docking_what_if_matches_the_docked_plan():
    campaign = load_typical_party("mecha")
    campaign.edit("party", transport=False)
    assert [extra.more for extra in campaign.plan(checks=2).outlook.extras] == ["one more attempt"]
    campaign.edit("party", transport=True)
    _, docking = campaign.plan(checks=2, stay=True).outlook.extras
    for name in campaign.state.machine:
        campaign.dock(name)
    assert docking.chance == pytest.approx(campaign.plan(checks=2).chance)


def test_spending_near_certainty_is_flagged_as_lavish():
    campaign = load_hummel_party(ost=())
    assert campaign.plan(within="8h").outlook.lavish
    assert not campaign.plan(within="150m").outlook.lavish
    assert campaign.plan(within="8h", enough=99).outlook.uses.get("spare parts", 0) < 0.2


@pytest.mark.parametrize(
    ("load_campaign", "options", "message"),
    [
        (load_hummel_party, {"within": "2h"}, "too little time for T1 DT,"),
        (lambda: load_hummel_party(ost=()), {"within": "150m", "without": ["T0"]}, "not enough time, workers or stock"),
        (lambda: load_lur_asko_party(vehicle_materials=10), {"within": "2 days"}, "cannot finish Skiff at all"),
        (load_lur_asko_party, {"without": ["Corvin"]}, "bound to Corvin"),
        (lambda: load_typical_party("chronology"), {"within": "8h", "keep": {"resources": 6}}, "lens parts"),
        (lambda: load_typical_party("mecha"), {"checks": 1}, "too few attempts for Halberd"),
    ],
)
def test_unreachable_goal_falls_back_to_aim_most_and_states_the_cause(load_campaign, options, message):
    plan = load_campaign().plan(**options)
    assert (plan.out_of_reach, plan.aim, plan.chance) == (True, "most", 0)
    assert len(plan.next) == len(plan.doing) > 0
    assert plan.mean_restored > 0
    assert message in " ".join([*plan.obstacles, *plan.notes])


def test_empty_party_has_nothing_to_mend(game, run_cli):
    plan = repairbay.load({"game": game}).plan()
    assert (plan.chance, plan.optimal, plan.next, plan.outlook.extras) == (1, True, (), ())
    run_cli(f"new empty --game {game}")
    assert run_cli("plan").stdout == "There is nothing to mend.\n"


@pytest.mark.parametrize("arguments", ["", "--think 0", "--aim most", "--aim soonest", "--enough 90"])
def test_plan_with_no_workers_succeeds(game, run_cli, arguments):
    run_cli(f"new evening --game {game} --sample")
    state = repairbay.open("evening").state
    result = run_cli(f"plan --without {','.join(state.get(state.worker_kind))} {arguments}")
    assert result.exit_status == 0
    assert "cannot finish" in result.stdout or "--aim most" in arguments


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "300 days"}, "shorter limit"),
        ({"checks": 3}, "Give --within"),
        ({"think": 601}, "600"),
        ({"enough": 90, "aim": "most"}, "cannot go with"),
        ({"only": "T9"}, "T9"),
        ({"to": {"T0": 5}}, "T0.DT or T0.OST"),
        ({"to": {"T1": 50}}, "past whole"),
        ({"keep": {"coins": 5}}, "coins"),
        ({"without": "Nobody"}, "Nobody"),
    ],
)
def test_invalid_options_are_rejected_with_a_reason(options, message):
    with pytest.raises(repairbay.BadInput, match=message):
        load_hummel_party().plan(**options)


def test_too_many_jobs_are_refused():
    with pytest.raises(repairbay.BadInput, match="--only"):
        load_hummel_party(damage=[1] * 401).plan(within="1h")


def test_too_much_damage_with_no_limit_is_refused():
    campaign = load_lur_asko_party()
    campaign.damage("Skiff", 900_000, type="engine")
    with pytest.raises(repairbay.BadInput, match="Give --within"):
        campaign.plan()


def test_progress_is_reported_and_can_interrupt_a_run():
    campaign, fractions = load_hummel_party(), []
    with listen_for_progress(lambda label, fraction: fractions.append(fraction)):
        campaign.plan(within="3h")
    assert len(set(fractions)) > 3
    assert all(0 <= fraction <= 1 for fraction in fractions)

    def raise_interrupt(label, fraction):
        raise KeyboardInterrupt

    with listen_for_progress(raise_interrupt), pytest.raises(KeyboardInterrupt):
        campaign.auto(within="3h")
    assert not campaign.log().entries


def test_terminal_shows_and_clears_progress(run_cli, monkeypatch):
    run_cli("new evening --game hummel --sample")
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    assert run_cli("plan --within 3h").stderr == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    stderr = run_cli("plan --within 3h").stderr
    assert "Planning…" in stderr
    assert stderr.endswith(" \r")


def test_goal_uses_the_names_as_typed(hummel_campaign):
    assert hummel_campaign.plan(within="1h", only="Grille", to={"grille": 7}).goal == "grille at 7"
    assert hummel_campaign.plan(within="1h", to={"Grille": 7}).goal == "Grille at 7 and everything else whole"
