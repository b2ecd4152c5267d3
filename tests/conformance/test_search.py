"""The exhaustive search against values derived on paper, and the plans for the same parties."""

from copy import replace

import pytest
from conformance.game_specs import CHRONOLOGY, LUR_ASKO, MECHA
from plans.random_cases import generate_case

from repairbay.conformance import ExhaustiveSearch, WorkLimitExceededError, check_plan
from repairbay.formats.roster import parse_roster


def build_vehicles(vehicles, party, tns=(3,), **rules):
    """Return a Lur-Asko state with one character for each of `tns`."""
    return parse_roster(
        {
            "game": "lur-asko",
            "rules": rules,
            "party": party,
            "character": {f"Worker {tn}": {"tn": tn, "competence": 1} for tn in tns},
            "vehicle": {name: {"factor": 20, **fields} for name, fields in vehicles.items()},
        }
    )


def build_search(spec, state, **options):
    return ExhaustiveSearch(spec, state, spec.parse_plan_query(options))


@pytest.mark.slow
def test_search_hands_over_a_paused_repair():
    state = build_vehicles({"S": {"damage": 5}, "T": {"damage": 5}}, {"vehicle_materials": 50}, tns=(11, 3))
    search = build_search(LUR_ASKO, state, within="5h")
    assert search.solve(without=["travel", "handover"]).reward == pytest.approx(11 / 12 * 3 / 12)
    assert search.solve(without=["travel"]).reward == pytest.approx((11 / 12) ** 2)
    assert check_plan(LUR_ASKO, state, within="5h").plan.chance == pytest.approx((11 / 12) ** 2)


def test_search_travels_to_a_shop():
    state = build_vehicles({"S": {"damage": 2}}, {"coins": 7}, tns=())
    search = build_search(LUR_ASKO, state, within="6h", travel="2h")
    assert search.solve() == (1, 7)  # 5 coins for 10 pounds, and a fee of 2
    assert search.solve(without=["travel"]).reward == 0
    assert build_search(LUR_ASKO, state, within="6h", travel="3h").solve().reward == 0
    assert check_plan(LUR_ASKO, state, within="6h", travel="2h").verdict == "matched"
    assert check_plan(LUR_ASKO, state, within="6h").verdict == "explained"


def test_search_docks_despite_the_cycle_with_launch():
    machine = {"pilot": "A", "max_durability": 20, "durability": 18}
    roster = {"game": "mecha", "party": {"transport": True}, "character": {"A": {}}, "machine": {"M": machine}}
    state = parse_roster(roster)
    search = build_search(MECHA, state)
    assert search.solve().reward == pytest.approx(1)
    assert search.solve(without=["dock"]).reward == pytest.approx(11 / 20)
    assert check_plan(MECHA, state).verdict == "matched"
    assert check_plan(MECHA, state, stay=True).verdict == "explained"


def test_search_observes_a_roll_only_when_its_work_ends():
    """With foresight, the shop would be paid only when the crew's roll is about to fail."""
    state = build_vehicles({"S": {"damage": 2}}, {"place": "city", "coins": 2, "vehicle_materials": 10})
    assert build_search(LUR_ASKO, state, within="4h").solve() == (1, 2)
    assert build_search(LUR_ASKO, state, within="8h").solve() == pytest.approx((1, 2 * 8 / 12))


def test_materials_are_bought_only_while_the_goal_is_reachable():
    rules = {"repair_base": 2, "shop_rate": 1, "vehicle_pounds": 2, "repair_minutes": 60, "shop_minutes": 60}
    state = build_vehicles({"S": {"damage": 9}}, {"place": "city", "coins": 9}, **rules)
    plan, _, verdict = check_plan(LUR_ASKO, state, within="2h")
    assert (verdict, plan.optimal, plan.next[0][0]) == ("matched", True, "buy")
    assert 5 < plan.mean_coins < 9


@pytest.mark.parametrize("within", ["10h", "12h"])
def test_paused_repair_among_several_targets_conforms(within):
    vehicles = {"S": {"damage": 2, "progress": 120}, "T": {"damage": 2}}
    state = build_vehicles(vehicles, {"vehicle_materials": 50}, repair_base=2)
    plan, optimum, _ = check_plan(replace(LUR_ASKO, extra_verbs=()), state, within=within)
    assert optimum.reward == pytest.approx(10 / 64)  # two passes in three checks, each at 1/4
    assert plan.chance == pytest.approx(optimum.reward)


def test_paused_repairs_that_fit_into_one_period_are_declared():
    """One crew can finish both in turn, with no further pause, and still leave time for the shop."""
    vehicles = {"S": {"damage": 1, "progress": 60}, "T": {"damage": 2, "progress": 100}}
    party = {"place": "city", "coins": 4, "vehicle_materials": 50}
    rules = {"repair_minutes": 120, "shop_minutes": 120, "repair_base": 2, "shop_rate": 1}
    plan, _, _ = check_plan(LUR_ASKO, build_vehicles(vehicles, party, tns=(2, 3), **rules), within=220)
    assert plan.not_considered == ("handover", "timing")


def test_search_waits_for_the_clock_to_travel():
    state = build_vehicles({"S": {"damage": 2}}, {"coins": 7}, tns=()).update("time", clock=60, deadline=420)
    assert build_search(LUR_ASKO, state, travel="2h").solve() == (1, 7)


def test_part_is_made_in_a_partial_period():
    roster = {
        "game": "chronology",
        "rules": {"fabricate_minutes": 20},
        "party": {"resources": 2},
        "character": {"A": {"skills": {"repair": 0}}},
        "item": {"T": {"scores": {"speed": 0}, "reserves": {"speed": 105}}},
    }
    plan, _, verdict = check_plan(CHRONOLOGY, parse_roster(roster), within=80)
    assert (verdict, plan.chance) == ("matched", pytest.approx(721 / 1296))  # 2d6 - 2d6 is at least 0


def test_limit_in_the_query_equals_the_same_limit_in_the_campaign(game):
    """The suite sets each limit in the campaign, so this extends its results to `within` and `checks`."""
    for case in (generate_case(game, seed) for seed in range(12)):
        plan, expected = (each.load_campaign().plan(**each.options) for each in (case, case.with_campaign_limit()))
        assert (plan.chance, plan.mean_coins) == pytest.approx((expected.chance, expected.mean_coins))


def test_search_rejects_what_it_cannot_enumerate():
    state = build_vehicles({"S": {"damage": 9}}, {"vehicle_materials": 50})
    with pytest.raises(ValueError, match="needs a deadline"):
        build_search(LUR_ASKO, state)
    domains = {name: domain for name, domain in LUR_ASKO.domains.items() if name != "shop.points"}
    with pytest.raises(TypeError, match=r"shop\.points is a number"):
        build_search(replace(LUR_ASKO, domains=domains), state, within="4h").solve()
    with pytest.raises(WorkLimitExceededError):
        check_plan(LUR_ASKO, state, within="8h", work_limit=10)
