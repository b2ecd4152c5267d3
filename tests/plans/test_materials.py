"""Lur-Asko targets that compete for materials, and reserved materials."""

from random import Random

import pytest
from conformance.game_specs import LUR_ASKO

import repairbay
from repairbay.conformance import ExhaustiveSearch

WORKERS = {name: {"tn": 10, "competence": 3} for name in ("Mara", "Osk")}


def build_roster(damages, pounds=100, **party):
    vehicles = {name: {"factor": 99, "damage": damage} for name, damage in damages.items()}
    party = {"vehicle_materials": pounds, **party}
    return {"game": "lur-asko", "party": party, "character": WORKERS, "vehicle": vehicles}


def build_tech_roster(targets, pounds):
    techs = {
        name: {"factor": 99, "damage": damage, "pounds_per_point": rate} for name, (damage, rate) in targets.items()
    }
    return {"game": "lur-asko", "party": {"tech_materials": pounds}, "character": WORKERS, "tech": techs}


def sum_damage(state):
    return sum(target.damage for target in state.targets.values())


@pytest.mark.parametrize("think", [0, 3])
@pytest.mark.parametrize("damages", [{"Barge": 25, "Cart": 15}, {"Barge": 15, "Cart": 25}])
def test_parallel_rolls_share_the_stock(damages, think):
    points = [*range(5, 15), 0, 0]
    expected = sum(min(first + second, 20) for first in points for second in points) / 144
    plan = repairbay.load(build_roster(damages)).plan(within="4h", aim="most", think=think)
    assert plan.mean_restored == pytest.approx(expected, abs=1e-9 if think else 0.15)
    assert len(plan.next) == 2


def test_only_a_target_that_exceeds_the_total_stock_is_reported_unfinishable():
    plan = repairbay.load(build_roster({"Barge": 25, "Cart": 15})).plan()
    assert (plan.out_of_reach, plan.upper_bound) == (True, 0)
    assert plan.obstacles == ("As things stand, the party cannot finish Barge at all.",)
    assert plan.mean_restored == pytest.approx(20)


@pytest.mark.parametrize("think", [0, 3])
def test_no_step_can_exhaust_the_stock_before_another_starts(think):
    campaign = repairbay.load(build_roster({"Barge": 25, "Cart": 15}, pounds=50))
    assert len(campaign.plan(within="4h", aim="most", think=think).next) == 1


@pytest.mark.parametrize("think", [0, 3])
@pytest.mark.parametrize("within", [None, "48h"])
def test_long_horizon_restores_the_cheapest_points_first(within, think):
    campaign = repairbay.load(build_tech_roster({"Heavy": (20, 4), "Light": (20, 0.5)}, pounds=30))
    assert campaign.plan(within=within, aim="most", think=think).mean_restored == pytest.approx(25, abs=0.05)


@pytest.mark.parametrize("think", [0, 3])
def test_partial_goals_are_reached_although_rolls_overshoot(think):
    campaign = repairbay.load(build_roster({"Barge": 30, "Cart": 30}), seed=1)
    query = {"to": {"Barge": 25, "Cart": 25}, "think": think}
    assert campaign.plan(**query).chance > 0.9999
    assert campaign.auto(**query).ending == "done"


@pytest.mark.parametrize("seed", range(12))
def test_mean_restored_matches_exhaustive_search(seed):
    random = Random(seed)
    targets = {name: (random.randint(2, 6), random.choice([1, 1.5, 2])) for name in ("S", "T")}
    roster = build_tech_roster(targets, pounds=random.randint(4, 9)) | {
        "rules": {"repair_base": 2},
        "character": {name: {"tn": random.randint(1, 3), "competence": 1} for name in ("A", "B")},
        "time": {"deadline": random.choice([240, 480])},
    }
    campaign = repairbay.load(roster)
    initial_state, query = campaign.state, LUR_ASKO.parse_plan_query({})
    search = ExhaustiveSearch(LUR_ASKO, initial_state, query, get_reward=lambda state: -sum_damage(state))
    expected = sum_damage(initial_state) + search.solve(without=["travel", "handover"]).reward
    assert expected * 0.97 <= campaign.plan(aim="most").mean_restored <= expected + 1e-9


@pytest.mark.parametrize("think", [0, 3])
@pytest.mark.parametrize("party", [{}, {"place": "city", "coins": 20}])
@pytest.mark.parametrize("damages", [{"Barge": 40}, {"Barge": 25, "Cart": 15}])
def test_kept_materials_survive_every_roll(damages, party, think):
    for seed in range(3):
        campaign = repairbay.load(build_roster(damages, pounds=150, **party), seed=seed)
        campaign.auto(within="12h", keep={"vehicle materials": 50}, think=think)
        assert campaign.state.party.vehicle_materials >= 50
        assert sum_damage(campaign.state) < 40


def test_kept_materials_are_replaced_by_a_purchase():
    roster = build_tech_roster({"Arm": (10, 1.5)}, pounds=15.5)
    campaign = repairbay.load(roster | {"party": {"place": "city", "coins": 9, "tech_materials": 15.5}}, seed=0)
    assert campaign.auto(keep={"tech materials": 10}).ending == "done"
    assert campaign.state.party.tech_materials == 10


@pytest.mark.parametrize("think", [0, 3])
@pytest.mark.parametrize(
    "names",
    [("coins", "purse", "shop", "vehicle materials"), ("pounds of vehicle materials", "shop", "coins", "purse")],
)
def test_unit_names_do_not_collide_with_resource_names(names, think):
    def get_result(first_worker, second_worker, first_vehicle, second_vehicle):
        roster = build_roster({first_vehicle: 18, second_vehicle: 12}, pounds=140, place="city", coins=30)
        roster["character"] = {name: {"tn": 6, "competence": 1} for name in (first_worker, second_worker)}
        plan = repairbay.load(roster).plan(within="8h", keep={"coins": 15, "vehicle materials": 5}, think=think)
        return plan.chance, plan.mean_coins

    expected = get_result("A", "B", "S", "T")
    assert 0 < expected[0] < 1
    assert get_result(*names) == expected


def test_target_is_not_reported_unfinishable_because_another_got_the_coins():
    roster = build_roster({"Cart": 4}, pounds=0, place="city", coins=10)
    roster["tech"] = {"Arm": {"factor": 99, "damage": 10, "pounds_per_point": 2}}
    plan = repairbay.load(roster).plan()
    assert plan.out_of_reach
    assert plan.obstacles
    assert "at all" not in " ".join(plan.obstacles)
