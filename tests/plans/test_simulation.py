"""Simulated plans: unbounded horizons, elapsed time, policy selection and memory."""

import tracemalloc

import pytest
from plans.parties import load_tanks_from_rows

import repairbay
from repairbay.analysis.planner.heuristic import policy_search

SHOP_ONLY = {
    "game": "lur-asko",
    "party": {"place": "city", "coins": 500, "vehicle_materials": 200},
    "vehicle": {"Ship": {"factor": 50, "damage": 25}},
}


@pytest.mark.parametrize("think", [0, 3])
def test_rare_successes_are_certain_with_no_limit(think):
    """An untrained check passes once in 1,296, and each reserve needs two passes."""
    item = {"scores": {"speed": 0}, "reserves": {"speed": 90}}
    roster = {"party": {"parts": {"standard": 9}}, "character": {"A": {}}, "item": {"Radio": item, "Lamp": item}}
    plan = repairbay.load({"game": "chronology", **roster}).plan(think=think)
    assert plan.chance > 0.9999
    assert plan.outlook.obvious_chance == 1
    assert plan.outlook.mean_rounds == pytest.approx(4 * 1296, rel=0.04)
    assert plan.outlook.mean_minutes == pytest.approx(4 * 1296 * 60, rel=0.04)


def test_parallel_rare_successes_take_the_longer_of_two_waits():
    item = {"scores": {"speed": 0}, "reserves": {"speed": 100}}
    roster = {"party": {"parts": {"standard": 9}}, "character": {"A": {}, "B": {}}, "item": {"S": item, "T": item}}
    outlook = repairbay.load({"game": "chronology", **roster}).plan().outlook
    assert outlook.obvious_rounds == pytest.approx(1.5 * 1296, rel=0.01)


@pytest.mark.slow
def test_long_episode_with_steady_progress_is_not_truncated():
    tank = {"max_dt": 2_101, "dt": 1, "max_ost": 9, "mechanicon": 2}
    assert repairbay.load({"game": "hummel", "tank": {"Maus": tank}}).plan(think=0).chance > 0.9999


@pytest.mark.parametrize("query", [{"aim": "soonest"}, {}, {"think": 0}])
@pytest.mark.parametrize("within", ["7h", "23h", None])
def test_mean_time_excludes_idle_time_before_the_deadline(within, query):
    assert repairbay.load(SHOP_ONLY).plan(within=within, **query).outlook.mean_minutes == 240


def test_time_includes_the_wait_for_booked_work():
    roster = SHOP_ONLY | {"time": {"clock": 60, "deadline": 420, "repairing": {"Ship": 60}}}
    assert repairbay.load(roster).plan().outlook.mean_minutes == 300


def test_a_paused_repair_takes_only_its_remaining_time():
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": 99},
        "character": {"A": {"tn": 12, "competence": 1}},
        "vehicle": {"Ship": {"factor": 50, "damage": 5, "progress": 180}},
    }
    assert repairbay.load(roster).plan(within="7h").outlook.mean_minutes == 60


@pytest.mark.slow
def test_late_start_training_never_lowers_the_probability(monkeypatch):
    fields = "max_dt", "dt", "max_ost", "ost", "mechanicon", "dexterity", "mentality", "buffer"
    rows = [
        (10, 7, 9, 5, 2, 2, 3, 1),
        (15, 13, 12, 10, 1, 2, 1, 2),
        (12, 10, 11, 7, 2, 3, 2, 1),
        (10, 5, 8, 4, 1, 1, 3, 2),
        (12, 6, 8, 4, 2, 3, 3, 2),
        (13, 11, 11, 7, 1, 1, 1, 1),
        (12, 8, 12, 11, 1, 2, 1, 1),
    ]
    campaign = load_tanks_from_rows(fields, dict(zip("ABCDEFG", rows, strict=True)), spares=3)
    default_chance = campaign.plan(within="5h").chance
    monkeypatch.setattr(policy_search, "MIN_EPISODES_FOR_START_MODEL", 10**9)
    assert default_chance >= max(campaign.plan(within="5h").chance, 0.55)


def measure_peak_memory(vehicle_count):
    campaign = repairbay.load(
        {
            "game": "lur-asko",
            "party": {"vehicle_materials": 99_999},
            "character": {f"C{index}": {"tn": 9, "competence": 1} for index in range(7)},
            "vehicle": {f"V{index}": {"factor": 50, "damage": 3} for index in range(vehicle_count)},
        }
    )
    tracemalloc.start()
    try:
        assert len(campaign.plan(within="4h", aim="most", think=0).next) == 7
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_is_not_quadratic_in_the_task_count():
    """100 vehicles have 12,000 tasks, so one byte for each pair of tasks would be 144 MB."""
    assert measure_peak_memory(100) < 100e6


def test_a_character_does_not_work_while_their_body_is_repaired():
    roster = {
        "game": "lur-asko",
        "rules": {"max_crew": 1},
        "party": {"vehicle_materials": 99, "tech_materials": 99},
        "character": {name: {"tn": 12, "competence": 1} for name in "AB"},
        "vehicle": {"Cart": {"factor": 50, "damage": 5}},
        "tech": {"Body": {"factor": 50, "damage": 5, "pounds_per_point": 1, "body_of": "A", "owner": "B"}},
    }
    assert repairbay.load(roster).plan(within="4h", aim="most", think=0).mean_restored == 5


@pytest.mark.parametrize("within", ["250m", "7h", None])
def test_sleep_counts_as_its_own_duration(within):
    tank = {"max_dt": 9, "max_ost": 9, "ost": 1, "mentality": 0, "buffer": 0}
    assert repairbay.load({"game": "hummel", "tank": {"Maus": tank}}).plan(within=within).outlook.mean_minutes == 240


def test_short_task_does_not_count_as_a_full_period():
    """One die at TN 10 gets one attempt of 10 minutes, since a failure removes the die."""
    tank = {"max_dt": 9, "max_ost": 9, "ost": 8, "mentality": 1, "buffer": 0}
    assert repairbay.load({"game": "hummel", "tank": {"Maus": tank}}).plan(within="1h").outlook.mean_minutes == 10
