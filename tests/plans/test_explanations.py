"""What a plan says about itself: its scope, its reasons, its bottleneck, its schedule and how to continue it."""

from copy import replace
from itertools import pairwise

import pytest
from plans.parties import load_hummel_party

import repairbay
from repairbay.analysis.planner.reporting import plan_report
from repairbay.core.plan_results import WhatIfResult

NEEDS_CITY = {
    "game": "lur-asko",
    "party": {"coins": 500, "vehicle_materials": 200},
    "character": {"Ada": {"tn": 9, "competence": 1}},
    "vehicle": {"Barge": {"factor": 10, "damage": 35, "failures": {"engine": 2, "structural": 1}}},
}
IN_CITY = {
    "game": "lur-asko",
    "party": {"place": "city", "coins": 100, "vehicle_materials": 200},
    "character": {"Ada": {"tn": 6, "competence": 1}},
    "vehicle": {"Cart": {"factor": 30, "damage": 14}},
}


def format_text(campaign, plan):
    return campaign.format_post(plan, "text")


def test_headline_names_the_restriction_and_its_remedy():
    campaign = repairbay.load(NEEDS_CITY)
    plan = campaign.plan(within="24h")
    assert plan.not_considered[0] == "travel"
    text = format_text(campaign, plan)
    assert f"plans that {plan.restrictions[0]}" in text.splitlines()[0]
    assert "“Travel”" in text
    assert "optimal" not in text


def test_advantage_of_a_last_step_is_the_difference_in_the_odds():
    campaign = load_hummel_party(damage=(1,), ost=(), spares=1)
    plan = campaign.plan(within="30m")
    (reason,) = plan.outlook.reasons
    without_spare = campaign.odds("T0", checks=1).chance
    assert (reason.step, reason.measure, reason.margin) == (0, "chance", 0)
    assert reason.advantage == pytest.approx(plan.chance - without_spare)
    assert f"percentage points better than if {reason.alternative}." in format_text(campaign, plan)


def test_reasons_for_most_restored_are_in_points_of_damage():
    campaign = load_hummel_party(damage=(5, 4), ost=(), spares=1)
    plan = campaign.plan(within="30m", aim="most")
    assert [reason.step for reason in plan.outlook.reasons] == [0, 1]
    assert all(reason.advantage >= 0 for reason in plan.outlook.reasons)
    assert "percentage" not in format_text(campaign, plan)


@pytest.mark.parametrize(("damage", "is_out_of_reach"), [(6, False), (7, True)])
def test_low_chance_names_the_bottleneck_and_the_plan_without_it(damage, is_out_of_reach):
    campaign = load_hummel_party(damage=(1, damage, 1), ost=(), spares=0)
    plan = campaign.plan(within="3h", to={"T1": campaign.state.tank["T1"].max_dt})
    outlook = plan.outlook
    assert (plan.out_of_reach, outlook.bottlenecks) == (is_out_of_reach, ("T1",))
    assert outlook.without_bottlenecks == ("plan", "--within", "3h", "--only", "T0", "--only", "T2")
    for unit in outlook.units:
        assert unit.chance == pytest.approx(campaign.plan(within="3h", only=unit.unit).chance)


def test_high_chance_has_no_breakdown():
    assert load_hummel_party(damage=(1, 1), ost=()).plan(within="6h").outlook.units == ()


def test_schedule_starts_with_the_next_steps_and_fits_the_limit():
    plan = load_hummel_party(damage=(2, 3), ost=(5,)).plan(within="5h")
    schedule = plan.outlook.schedule
    assert {task.doing for task in schedule if not task.start} == set(plan.doing)
    assert all(task.start < task.end <= 300 for task in schedule)
    assert all(first.end <= second.start for first, second in pairwise(schedule) if first.worker == second.worker)


def test_figures_that_say_nothing_are_hidden():
    campaign = load_hummel_party(damage=(2,), ost=())
    exact = campaign.plan(within="90m")
    extras = (WhatIfResult("small", 0.51, 0, 0, margin=0.02), WhatIfResult("large", 0.6, 0, 0, margin=0.02))
    outlook = replace(exact.outlook, extras=extras, obvious_chance=0.485)
    plan = replace(exact, chance=0.5, margin=0.02, optimal=False, upper_bound=0.998).with_outlook(lambda: outlook)
    text = format_text(campaign, plan)
    assert "small: no clear gain" in text
    assert "large: 60.0% (+10 percentage points)" in text
    assert "can beat" not in text
    assert "this plan gains" not in text


def test_next_query_and_auto_carry_the_price_and_not_the_playbook():
    plan = repairbay.load(IN_CITY).plan(within="12h", enough=80, playbook=True)
    assert float(plan.again[plan.again.index("--price") + 1]) == pytest.approx(plan.price, abs=1e-6)
    assert "--until" in plan.again
    assert "--playbook" not in plan.again + plan.auto


def test_terminal_prints_the_steps_before_computing_the_outlook(run_cli, capsys, monkeypatch):
    compute_outlook, earlier_output = plan_report.compute_explained_outlook, []

    def record_output(*arguments):
        earlier_output.append(capsys.readouterr().out)
        return compute_outlook(*arguments)

    run_cli("new tonight --game hummel --sample")
    monkeypatch.setattr(plan_report, "compute_explained_outlook", record_output)
    run_cli("plan --within 30m")
    (output,) = earlier_output
    assert "repairbay auto" in output
    assert "What to expect" not in output
