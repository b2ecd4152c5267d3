"""Per-unit chances, schedules, refusals and the baseline policy, against the rules that the moves enforce."""

import shlex

import pytest
from plans.parties import load_hummel_party

import repairbay
from repairbay.core.errors import Refused


def load_vehicles(damages, materials, tns=(10, 10), competence=3):
    return repairbay.load(
        {
            "game": "lur-asko",
            "party": {"vehicle_materials": materials},
            "character": {f"W{index}": {"tn": tn, "competence": competence} for index, tn in enumerate(tns)},
            "vehicle": {f"V{index}": {"factor": 30, "damage": damage} for index, damage in enumerate(damages)},
        }
    )


def load_machine():
    machine = {"pilot": "Kai", "max_durability": 100, "durability": 70}
    party = {"transport": True, "crew": 5}
    return repairbay.load({"game": "mecha", "party": party, "character": {"Kai": {}}, "machine": {"Lance": machine}})


def test_unit_chances_respect_shared_materials():
    campaign = load_vehicles((25, 15), 100)
    assert [unit.chance for unit in campaign.plan(within="12h").outlook.units] == pytest.approx(
        [0, campaign.plan(within="12h", only="V1").chance], abs=0.02
    )
    assert campaign.plan(within="12h", keep={"vehicle materials": 30}).outlook.without_bottlenecks == ()


def test_remaining_units_fit_the_shared_materials():
    assert len(load_vehicles((6, 6, 6), 40).plan(within="8h").outlook.bottlenecks) == 2


def test_auto_reports_stock_shortage():
    with pytest.raises(Refused, match="not enough stock"):
        load_vehicles((25, 15), 100).auto(within="12h", keep={"vehicle materials": 50})


def test_schedule_assigns_handover_to_both_workers():
    schedule = load_vehicles((5, 5), 500, tns=(11, 3), competence=1).plan(within="5h").outlook.schedule
    intervals = sorted((task.worker, task.start, task.end) for task in schedule)
    assert intervals == [("W0", 0, 240), ("W0", 240, 300), ("W1", 0, 180)]
    assert len({task.job for task in schedule if task.worker == "W0"}) == 2


def test_mecha_limit_assumes_no_battle():
    campaign = load_machine()
    expected = campaign.plan(checks=3)
    campaign.battle()
    plan = campaign.plan(checks=3)
    assert (plan.chance, plan.next, plan.next[0][0]) == (expected.chance, expected.next, "dock")
    assert all("`downtime`" in refusal for refusal in plan.refusals)


@pytest.mark.parametrize("verb", ["repair", "resupply"])
def test_dock_remedy_in_battle_includes_escape(verb):
    campaign = load_machine()
    campaign.battle()
    with pytest.raises(Refused) as refusal:
        getattr(campaign, verb)("Lance")
    assert shlex.split(refusal.value.reason.split("`")[1]) == ["dock", "Lance", "--escape", "passed"]


def test_baseline_reassigns_excluded_workers_repair():
    plan = load_hummel_party(damage=(2, 0), ost=(), spares=0).plan(within="3h", without="T0")
    assert plan.chance > 0.2
    assert plan.outlook.obvious_chance == pytest.approx(plan.chance, abs=0.04)
