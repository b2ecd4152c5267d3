"""Lur-Asko plans that travel, hand repairs over and buy as they go."""

from statistics import mean

import pytest

import repairbay
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.reporting.next_steps import list_next_steps
from repairbay.core.planning import Brief


def build_roster(tns, damages, *, hours=None, competences=(), **party):
    characters = {name: {"tn": tn, "competence": 2 if name in competences else 1} for name, tn in tns.items()}
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": 900, **party},
        "character": characters,
        "vehicle": {name: {"factor": 99, "damage": damage} for name, damage in damages.items()},
    }
    return roster | ({"time": {"deadline": int(hours * 60)}} if hours else {})


def build_city_only_roster(hours):
    roster = build_roster({"Mara": 9}, {}, hours=hours, coins=500)
    return roster | {"vehicle": {"Ship": {"factor": 10, "damage": 27, "failures": {"engine": 2}}}}


def build_purchase_roster(damages, coins, tns=None, hours=8):
    return build_roster(tns or {"A": 6}, damages, hours=hours, place="city", coins=coins, vehicle_materials=0)


def run_first_step(campaign, **options):
    """Enter the first of the next steps alone, as the web page does."""
    query = campaign.parse_command("plan", options)
    first, *_ = list_next_steps(SolvedPlan(Brief(query), query.apply_limit(campaign.state)), campaign.state)
    campaign.execute_command(first.move)


def play_auto(roster, run_count, **options):
    """Return the success rate and the mean coins spent over `run_count` seeded runs."""
    results = []
    for seed in range(run_count):
        campaign = repairbay.load(roster, seed=seed)
        coins = campaign.state.party.coins
        results.append((campaign.auto(**options).ending == "done", coins - campaign.state.party.coins))
    return tuple(map(mean, zip(*results, strict=True)))


def test_city_is_reported_and_valued_without_the_travel_option():
    plan = repairbay.load(build_city_only_roster(12)).plan()
    assert (plan.chance, plan.not_considered[0]) == (0, "travel")
    (city,) = (extra for extra in plan.outlook.extras if "city" in extra.more)
    assert "journey is not counted" in city.more
    assert city.chance == 1


@pytest.mark.parametrize("options", [{}, {"within": "6h"}])
def test_journey_is_made_once(options):
    campaign = repairbay.load(build_city_only_roster(6))
    plan = campaign.plan(travel="2h", **options)
    assert (plan.chance, plan.not_considered, plan.next[0]) == (1, (), ("travel", "city", "--for", "2h"))
    run_first_step(campaign, travel="2h", **options)
    assert ("--until" in plan.again) == bool(options)
    later = campaign.plan(travel="2h", until="6h")
    assert (later.chance, later.next) == (1, plan.next[1:])


def test_auto_spends_the_journey_time():
    campaign = repairbay.load(build_city_only_roster(6))
    assert campaign.auto(travel="2h").ending == "done"
    assert (campaign.state.party.place, campaign.state.clock) == ("city", 360)


def test_journey_that_leaves_no_time_is_not_made():
    plan = repairbay.load(build_city_only_roster(6)).plan(travel="3h")
    assert plan.chance == 0
    assert all(step[0] != "travel" for step in plan.next)


@pytest.mark.parametrize(("travel", "expected"), [("1h", 1 - (5 / 12) ** 2), ("2h", 1 - (6 / 12) ** 2)])
def test_journey_is_made_only_when_it_is_better(travel, expected):
    plan = repairbay.load(build_roster({"Mara": 6}, {"Cart": 5}, hours=9)).plan(travel=travel)
    assert plan.chance == pytest.approx(expected)
    assert (plan.next[0][0] == "travel") == (travel == "1h")


@pytest.mark.parametrize(
    "roster",
    [
        build_roster({"Mara": 6}, {"Cart": 5}, hours=3),
        build_roster({"Mara": 6}, {"Cart": 5}),
        build_roster({"Mara": 6}, {"Cart": 5}, hours=8, vehicle_materials=0),
        build_roster({"Mara": 6}, {"Cart": 5}, hours=8) | {"rules": {"city_easing": 0}},
    ],
    ids=["no time", "certain", "no materials or coins", "no easing"],
)
def test_travel_is_not_reported_where_a_city_cannot_help(roster):
    assert repairbay.load(roster).plan().not_considered == ()


def test_novice_begins_and_expert_finishes():
    plan = repairbay.load(build_roster({"Ace": 10, "Novice": 2}, {"A": 5, "B": 5}, hours=5)).plan()
    assert plan.chance == pytest.approx((10 / 12) ** 2)
    assert "handover" not in plan.not_considered
    assert [step[2:] for step in plan.next] == [("--by", "Ace"), ("--by", "Novice", "--for", "3h"), ("--by", "Ace")]
    assert not plan.idle


@pytest.mark.parametrize("think", [0, 3])
def test_handovers_survive_replanning_after_every_step(think):
    campaign = repairbay.load(build_roster({"Ace": 12, "N1": 1, "N2": 1}, {"A": 5, "B": 5, "C": 5}, hours=6))
    while (plan := campaign.plan(think=think)).missing:
        assert plan.chance > 0.999
        run_first_step(campaign, think=think)
    assert campaign.state.clock == 360


def test_handover_is_planned_in_a_city_with_purchases():
    roster = build_purchase_roster({"A": 4, "B": 4}, coins=20, tns={"Ace": 11, "Novice": 1}, hours=5)
    campaign = repairbay.load(roster)
    assert campaign.plan().chance == 1
    assert campaign.auto().ending == "done"


def test_starter_must_be_able_to_work_on_the_target():
    roster = build_roster({"Ace": 12, "Novice": 2}, {}, hours=5, competences=["Ace"])
    roster["vehicle"] = {name: {"factor": 2, "damage": 4, "failures": {"engine": 2}} for name in "AB"}
    campaign = repairbay.load(roster)
    assert campaign.plan(think=0).chance == 0
    # The hourly plan lets Ace start both, since anyone may continue a repair that has started (L10).
    assert campaign.plan().chance == 1
    assert campaign.auto().ending == "done"


def test_equal_workers_share_three_repairs_by_pausing():
    roster = build_roster({"X": 12, "Y": 12}, {"A": 5, "B": 5, "C": 5}, hours=6)
    campaign = repairbay.load(roster)
    plan = campaign.plan()
    assert plan.chance == 1
    assert any(step[-2:] in (("--for", "2h"), ("--for", "3h")) for step in plan.next)
    assert campaign.auto().ending == "done"


@pytest.mark.parametrize(
    ("tns", "damages", "hours", "is_reported"),
    [
        ({"Ace": 10, "Novice": 2}, {"A": 5, "B": 5}, 4, False),
        ({"Ace": 10, "Novice": 2}, {"A": 15}, 9, False),
        ({"Ace": 10}, {"A": 5, "B": 5}, 9, False),
        ({"X": 6, "Y": 6}, dict.fromkeys("ABCD", 9), 16, False),
        ({"Ace": 10, "Novice": 2}, {"A": 5, "B": 5}, 4.5, True),
        ({"Ace": 10, "Novice": 2}, dict.fromkeys("ABCD", 9), 16, True),
    ],
)
def test_handover_is_reported_only_if_one_that_is_left_out_could_help(tns, damages, hours, is_reported):
    plan = repairbay.load(build_roster(tns, damages, hours=hours)).plan()
    assert ("handover" in plan.not_considered) == is_reported


def test_affordable_shop_with_long_blocks_does_not_slow_the_crews():
    rosters = [build_roster({"A": 6}, {"V": 9}, hours=8, place="city", coins=coins) for coins in (0, 1)]
    poor, rich = (repairbay.load(roster | {"rules": {"shop_minutes": 300}}).plan() for roster in rosters)
    assert rich.chance >= poor.chance > 0.5


def test_purchase_covers_only_the_roll_that_matters():
    # Any pass repairs 5, so the first roll needs 9 of the 14 points, which take 45 pounds and cost 23 coins.
    plan = repairbay.load(build_purchase_roster({"V": 14}, coins=35)).plan()
    assert plan.next[0] == ("buy", "vehicle", "46")
    assert plan.mean_coins == pytest.approx(23 + 7 / 12 * 12)
    assert plan.chance == pytest.approx(repairbay.load(build_roster({"A": 7}, {"V": 14}, hours=8)).plan().chance)


def test_roll_that_exceeds_the_stock_continues_the_plan():
    roster = build_purchase_roster({"V": 8}, coins=20, tns={"A": 2})
    plan = repairbay.load(roster).plan()
    assert plan.next[0] == ("buy", "vehicle", "16")
    assert plan.mean_coins == pytest.approx(8 + 3 / 12 * 12)
    assert play_auto(roster, 60)[1] == pytest.approx(plan.mean_coins, abs=2)


def test_partial_goal_buys_no_overshoot():
    plan = repairbay.load(build_purchase_roster({"V": 30}, coins=100, hours=None)).plan(to={"V": 24})
    assert (plan.chance, plan.mean_coins) == (1, 15)


def test_simulated_plan_buys_as_it_goes():
    campaign = repairbay.load(build_purchase_roster(dict.fromkeys("UV", 16), coins=80, hours=16))
    exact, simulated = campaign.plan(), campaign.plan(think=0)
    assert simulated.margin
    assert simulated.next[0] == exact.next[0] == ("buy", "vehicle", "56")
    assert simulated.mean_coins == pytest.approx(exact.mean_coins, abs=3)
