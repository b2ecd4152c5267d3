"""The heuristic policies and the upper bounds, against the exact planner."""

from functools import cache
from random import Random

import pytest
from conformance.game_specs import is_fully_repaired
from plans.parties import build_mdp, load_tanks_from_rows
from plans.random_cases import PlanCase, generate_case

import repairbay
from repairbay.analysis.planner import bounds, solver


@pytest.fixture(autouse=True)
def disable_aggregation(monkeypatch):
    """Give `think=0` no time for state aggregation, so that a small party is planned as a large one would be."""
    monkeypatch.setattr(solver, "MIN_SEARCH_SECONDS", 0)


def assert_run_is_consistent(campaign, run, deadline):
    """Assert that `run` made checks, kept to `deadline`, and reports its ending correctly."""
    assert run.checks == sum(entry.passed is not None for entry in run.entries) > 0
    assert max(entry.work.end for entry in run.entries if entry.work) <= deadline
    assert (run.ending == "done") == is_fully_repaired(campaign.state)


def load_random_tanks(seed, count, strained_count):
    random = Random(seed)
    roster = {}
    for index in range(count):
        max_dt, strain = random.randint(9, 15), random.randint(1, 3) * (index < strained_count)
        roster[f"T{index}"] = {
            "max_dt": max_dt,
            "dt": max_dt - random.randint(2, 6),
            "max_ost": 9,
            "ost": 9 - strain,
            "mechanicon": random.randint(2, 6),
            "mentality": random.randint(2, 5),
        }
    return repairbay.load({"game": "hummel", "tank": roster, "spares": {"Wheels": {"count": 2, "fits": list(roster)}}})


@pytest.mark.parametrize(
    ("seed", "count", "strained_count", "within"), [(1, 4, 0, "3h"), (2, 3, 0, "3h"), (3, 3, 1, "4h")]
)
@pytest.mark.slow
def test_heuristic_plan_is_within_two_points_and_not_reported_optimal(seed, count, strained_count, within):
    campaign = load_random_tanks(seed, count, strained_count)
    exact, heuristic = campaign.plan(within=within), campaign.plan(within=within, think=0)
    assert exact.optimal
    assert not heuristic.optimal
    assert exact.chance - 0.02 <= heuristic.chance <= exact.chance + heuristic.margin
    assert heuristic.upper_bound >= exact.chance


@pytest.mark.slow
def test_parts_are_not_made_while_the_stock_is_sufficient():
    workers = {"A": (2, 1), "B": (2, 0), "C": (1, 1)}
    items = {"Winch": ("strength", 3, 124), "Bike": ("speed", 1, 89), "Tent": ("endurance", 5, 126)}
    campaign = repairbay.load(
        {
            "game": "chronology",
            "party": {"resources": 6, "parts": {"standard": 6}},
            "character": {
                name: {"ingenuity": ingenuity, "skills": {"repair": skill}}
                for name, (ingenuity, skill) in workers.items()
            },
            "item": {
                name: {"scores": {attribute: score}, "reserves": {attribute: points}, "difficulty": 1}
                for name, (attribute, score, points) in items.items()
            },
        }
    )
    exact, heuristic = campaign.plan(within="5h"), campaign.plan(within="5h", think=0)
    assert [command[0] for command in heuristic.next] == ["repair"] * 3
    assert exact.chance - 0.02 - heuristic.margin <= heuristic.chance <= exact.chance + heuristic.margin


@pytest.mark.parametrize("within", [None, "12h"])
def test_scarce_parts_and_a_long_horizon_employ_only_the_best_worker(within):
    """Each success consumes a part, and an unskilled worker's success restores less."""
    item = {"scores": {"speed": 2}, "reserves": {"speed": 103}}
    campaign = repairbay.load(
        {
            "game": "chronology",
            "party": {"parts": {"standard": 5}},
            "character": {name: {"skills": {"repair": skill}} for name, skill in {"A": 3, "B": 0}.items()},
            "item": {"Bike": item, "Cart": item},
        }
    )
    exact, heuristic = campaign.plan(within=within), campaign.plan(within=within, think=0)
    assert exact.optimal
    assert exact.chance - 0.02 <= heuristic.chance <= exact.chance + 1.5 * heuristic.margin
    assert len(heuristic.next) == 1


def test_resources_are_not_all_spent_on_one_kind_of_part():
    campaign = PlanCase(
        {name: value for name, value in generate_case("chronology", 62).roster.items() if name != "time"}, {}
    ).load_campaign()
    assert campaign.plan(think=0).chance == pytest.approx(campaign.plan().chance, abs=0.02)


def load_strained_tanks():
    fields = "max_dt", "dt", "max_ost", "ost", "mechanicon", "mentality", "buffer"
    rows = {"A": (9, 6, 8, 5, 2, 2, 2), "B": (10, 7, 8, 5, 5, 3, 1), "C": (10, 4, 12, 8, 3, 3, 1)}
    return load_tanks_from_rows(fields, rows, spares=2)


@cache
def solve_strained_tanks_exactly():
    return load_strained_tanks().plan(within="5h", think=30)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_solves")
def test_default_plan_for_three_strained_tanks_is_within_one_point():
    campaign = load_strained_tanks()
    exact, heuristic = solve_strained_tanks_exactly(), campaign.plan(within="5h")
    assert (exact.optimal, heuristic.optimal) == (True, False)
    assert exact.chance - 0.01 <= heuristic.chance <= exact.chance + heuristic.margin
    assert heuristic.upper_bound >= exact.chance
    run = campaign.auto(within="5h")
    assert min(run.chance, heuristic.upper_bound) == heuristic.chance
    assert_run_is_consistent(campaign, run, deadline=300)


@pytest.mark.slow
def test_choice_of_sleepers_is_deferred_until_after_unwinding():
    """Choosing the sleepers in the first period loses 22 percentage points."""
    campaign = load_strained_tanks()
    exact, heuristic = solve_strained_tanks_exactly(), campaign.plan(within="5h", think=0)
    assert exact.optimal
    assert exact.chance - 0.02 <= heuristic.chance <= exact.chance + heuristic.margin
    assert [command[0] for command in heuristic.next] == ["unwind"] * 3


@pytest.mark.slow
def test_some_tanks_unwind_first_so_that_they_can_stay_awake():
    """With fixed worker prices in the periods before sleep, the chance is 68%."""
    fields = "max_dt", "dt", "max_ost", "ost", "mechanicon", "mentality", "buffer"
    rows = (9, 6, 12, 11, 5, 2, 1), (15, 11, 11, 9, 2, 1, 2), (10, 4, 11, 8, 6, 1, 1)
    rows += (14, 9, 10, 8, 4, 2, 2), (9, 3, 9, 8, 5, 2, 2), (14, 8, 12, 9, 4, 1, 2)
    assert (
        load_tanks_from_rows(fields, dict(zip("ABCDEF", rows, strict=True)), spares=2).plan(within="6h").chance > 0.72
    )


@pytest.mark.slow
def test_cheapest_plan_with_sleep_uses_almost_no_spares():
    fields = "max_dt", "dt", "max_ost", "ost", "mechanicon", "mentality", "buffer"
    rows = (15, 8, 11, 6, 4, 2, 2), (9, 4, 10, 6, 2, 3, 1), (12, 6, 8, 4, 5, 1, 0), (10, 5, 9, 6, 3, 2, 1)
    plan = load_tanks_from_rows(fields, dict(zip("ABCD", rows, strict=True)), spares=3).plan(
        within="7h", enough=50, think=0
    )
    assert plan.chance >= 0.5
    assert plan.outlook.uses.get("spare parts", 0) < 0.1


def load_exhausted_tanks(*damage, seed=None):
    tank = {"max_dt": 12, "max_ost": 9, "ost": 4, "mechanicon": 3, "dexterity": 3, "mentality": 1, "buffer": 1}
    roster = {f"T{index}": tank | {"dt": 12 - points} for index, points in enumerate(damage)}
    return repairbay.load({"game": "hummel", "tank": roster}, seed=seed)


@pytest.mark.parametrize("damage", [(6, 1), (6, 2, 2)])
@pytest.mark.slow
def test_sleep_is_staggered_when_every_tank_needs_it(damage):
    """Simultaneous sleep leaves the longest repair unstaffed, which loses over 20 percentage points."""
    campaign = load_exhausted_tanks(*damage)
    exact, heuristic = campaign.plan(within="6h", think=60), campaign.plan(within="6h", think=0)
    assert exact.optimal
    assert exact.chance - 0.02 <= heuristic.chance + heuristic.margin
    assert heuristic.chance <= exact.chance + heuristic.margin


@pytest.mark.slow
def test_staggered_sleep_with_few_spares_is_within_two_points():
    """A relaxation that assumes unlimited spares postpones the work, and succeeds only 68% of the time."""
    fields = "max_dt", "dt", "max_ost", "ost", "mechanicon", "dexterity", "mentality", "buffer"
    rows = {"A": (9, 7, 11, 7, 1, 2, 1, 1), "B": (13, 7, 12, 9, 3, 3, 1, 1)}
    campaign = load_tanks_from_rows(fields, rows, spares=3)
    exact, heuristic = campaign.plan(within="6h"), campaign.plan(within="6h", think=0)
    assert exact.optimal
    assert exact.chance - 0.02 <= heuristic.chance <= exact.chance + heuristic.margin


@pytest.mark.parametrize("has_prior_work", [False, True])
@pytest.mark.slow
@pytest.mark.usefixtures("shared_solves")
def test_auto_staggers_sleep_in_a_large_party(has_prior_work):
    campaign = load_exhausted_tanks(5, 5, 1, 1, 5, 1, seed=1)
    campaign.downtime("6h")
    if has_prior_work:
        campaign.unwind("T0", dice=[1, 1])
    assert campaign.plan().chance > 0.85
    sleep_starts = [entry.work.start for entry in campaign.auto().entries if entry.command[0] == "sleep"]
    assert len(set(sleep_starts)) > 1


@pytest.mark.parametrize(
    ("options", "has_prior_work", "deadline"),
    [
        ({"within": "4h"}, False, 240),
        ({"within": "250m"}, False, 250),
        ({"within": "6h", "enough": 30}, False, 360),
        ({}, True, 300),
    ],
)
@pytest.mark.slow
@pytest.mark.usefixtures("shared_solves")
def test_plan_with_sleep_meets_its_target_and_executes(options, has_prior_work, deadline):
    campaign = load_random_tanks(2, 2, strained_count=2)
    if has_prior_work:
        campaign.downtime("5h")
        campaign.unwind("T0", dice=[1] * campaign.state.tank["T0"].mentality)
    exact, heuristic = campaign.plan(**options | {"enough": None}), campaign.plan(**options, think=0)
    assert exact.optimal
    assert (0.3 if "enough" in options else exact.chance - 0.03) <= heuristic.chance <= exact.chance + heuristic.margin
    run = campaign.auto(**options, think=0)
    assert min(run.chance, heuristic.upper_bound) == heuristic.chance
    assert_run_is_consistent(campaign, run, deadline)


@pytest.mark.parametrize("seed", range(8))
def test_lagrangian_bound_is_at_least_the_optimum(seed):
    campaign = load_random_tanks(seed, 3, strained_count=seed % 2)
    options = {"within": "4h", "without": ["T1", "T2"][: 1 + seed % 3]}
    assert campaign.plan(**options).chance <= bounds.compute_probability_upper_bound(build_mdp(campaign, **options))


def test_too_few_workers_give_a_negligible_upper_bound():
    campaign = load_random_tanks(0, 9, strained_count=0)
    plan = campaign.plan(within="3h", without=[f"T{index}" for index in range(3, 9)], think=0)
    assert plan.out_of_reach
    assert plan.upper_bound < 1e-4
    assert plan.next


def test_every_worker_in_a_large_party_gets_a_task():
    items = {f"I{index}": {"scores": {"speed": 0}, "reserves": {"speed": 100}} for index in range(30)}
    workers = {f"C{index}": {"ingenuity": index % 3, "skills": {"repair": 1}} for index in range(30)}
    campaign = repairbay.load(
        {"game": "chronology", "party": {"parts": {"standard": 99}}, "character": workers, "item": items}
    )
    assert len(campaign.plan(within="6h").next) == 30


def test_shop_order_starts_after_the_roll_that_it_depends_on():
    roster = {
        "game": "lur-asko",
        "party": {"place": "city", "coins": 99, "vehicle_materials": 999},
        "character": {"Ada": {"tn": 9, "competence": 1}},
        "vehicle": {name: {"factor": 50, "damage": 25} for name in ("Cart", "Van")},
    }
    run = repairbay.load(roster, seed=1).auto(within="8h")
    assert [entry.work.start for entry in run.entries if entry.command[0] == "shop"] == [240, 240]


def test_too_large_a_total_deficit_is_refused_unless_the_horizon_is_short():
    tank = {"max_dt": 2_000, "dt": 1, "max_ost": 9, "mechanicon": 2}
    campaign = repairbay.load({"game": "hummel", "tank": {f"T{index}": tank for index in range(51)}})
    with pytest.raises(repairbay.BadInput, match="100,000 points in all"):
        campaign.plan()
    assert len(campaign.plan(within="1h").next) == 51
