"""Chronology's rules C1 to C8."""

import pytest
from games.sample_campaigns import assert_refused, get_work_interval, load_chronology

from repairbay import BadInput
from repairbay.games.chronology.attributes import ATTRIBUTE_MEANINGS

ATTRIBUTES = (
    "strength", "endurance", "agility", "dexterity", "speed", "appearance",
    "intelligence", "will", "awareness", "ingenuity", "reflex", "charisma",
)  # fmt: skip


def get_sled(campaign):
    return campaign.status().item["Sled"]


def measure_repair(campaign, roll, by="Eve", **options):
    """Repair the Sled's speed with four dice that come to `roll`, and return the change in its reserve."""
    first_offset = min(abs(roll), 5)
    high, low = [1 + first_offset, 1 + abs(roll) - first_offset], [1, 1]
    before = get_sled(campaign).reserves["speed"]
    campaign.repair("Sled", attribute="speed", by=by, dice=high + low if roll >= 0 else low + high, **options)
    return get_sled(campaign).reserves["speed"] - before


@pytest.mark.parametrize(("score", "reserve"), [(-10, 10), (0, 110), (10, 210)])
def test_c1_new_item_has_full_reserves(score, reserve):
    campaign = load_chronology()
    campaign.add("item", "Mill", scores=dict.fromkeys(ATTRIBUTES, score))
    assert campaign.status().item["Mill"].reserves == dict.fromkeys(ATTRIBUTES, reserve)


@pytest.mark.parametrize(
    "fields",
    [
        {"scores": {"speed": 11}},
        {"scores": {"speed": -11}},
        {"scores": {"luck": 0}},
        {"scores": {"speed": 0}, "reserves": {"speed": 111}},
        {"scores": {"speed": 0}, "reserves": {"will": 1}},
    ],
)
def test_c1_invalid_score_or_reserve_is_rejected(fields):
    with pytest.raises(BadInput):
        load_chronology().add("item", "Mill", **fields)


def test_c1_reserve_follows_edited_score():
    campaign = load_chronology()
    campaign.edit("Sled", scores={"speed": 5, "will": 5})
    assert get_sled(campaign).reserves == {"speed": 50, "will": 160}
    campaign.edit("Sled", scores={"speed": -9, "will": "none"})
    assert get_sled(campaign).reserves == {"speed": 20}


@pytest.mark.parametrize(
    ("reserve", "score", "expected_points"), [(110, 0, 10), (101, 0, 1), (100, -1, 10), (1, -10, 1), (0, -10, 0)]
)
def test_c2_reserve_determines_score_and_points(reserve, score, expected_points):
    campaign = load_chronology()
    campaign.edit("Sled", reserves={"speed": reserve})
    current = get_sled(campaign).current["speed"]
    assert (current.score, current.points) == (score, expected_points)


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_c3_status_and_result_describe_attribute(attribute):
    campaign = load_chronology()
    campaign.add("item", "Mill", scores={attribute: 0}, reserves={attribute: 0})
    rows = {row.name: row for section in campaign.game.board(campaign.status()) for row in section.rows}
    board = " ".join(note.text for note in (*rows["Mill"].gauges[0].notes, *rows[attribute].notes))
    result = " ".join(campaign.repair("Mill", attribute=attribute, by="Eve").working)
    assert "critical loss" in board
    assert all(fact in board and fact in result for fact in ATTRIBUTE_MEANINGS[attribute])


@pytest.mark.parametrize(
    ("rules", "by", "difficulty", "roll", "expected_points"),
    [
        ({}, "Eve", 0, -3, 0),
        ({}, "Eve", 0, -2, 10),
        ({}, "Eve", 0, 10, 22),
        ({}, "Eve", 3, 0, 0),
        ({}, "Eve", 3, 1, 10),
        ({}, "Fay", 0, 6, 0),
        ({}, "Fay", 0, 7, 10),
        ({"untrained_skill": -2}, "Fay", 0, 0, 11),
        ({"restore_base": 3, "check_minutes": 15}, "Eve", 0, 0, 5),
    ],
)
def test_c4_check_total_determines_restored_points(rules, by, difficulty, roll, expected_points):
    campaign = load_chronology(**rules)
    campaign.edit("Sled", difficulty=difficulty)
    assert measure_repair(campaign, roll, by) == expected_points
    assert campaign.status().clock == rules.get("check_minutes", 60)


def test_c4_other_skills_and_attributes_do_not_apply():
    campaign = load_chronology()
    campaign.edit("Sled", skill="welding")
    assert [measure_repair(campaign, roll) for roll in (8, 9)] == [0, 10]
    with pytest.raises(BadInput, match="no charisma"):
        campaign.repair("Sled", attribute="charisma", by="Eve")


def test_c5_trained_only_item_refuses_untrained_worker():
    campaign = load_chronology()
    campaign.edit("Sled", trained_only=True)
    with assert_refused(campaign, "C5"):
        measure_repair(campaign, 0, "Fay")
    campaign.edit("Fay", skills={"repair": 0})
    assert measure_repair(campaign, 0, "Fay") == 13


def test_c5_repair_without_listed_reference_is_refused():
    campaign = load_chronology()
    campaign.edit("Sled", references=["Manual", "Smith"])
    for consult in (None, "Oracle"):
        with assert_refused(campaign, "C5", "Manual or Smith"):
            measure_repair(campaign, 0, consult=consult)
    assert measure_repair(campaign, 0, consult="smith") == 12


@pytest.mark.parametrize(
    ("rules", "without_tools", "roll", "expected_points"),
    [
        ({}, "harder", 1, 0),
        ({}, "harder", 2, 10),
        ({}, "risky", 2, 10),
        ({}, "risky", -3, -5),
        ({"tool_penalty": 1}, "harder", 0, 11),
        ({"tool_penalty": -1}, "harder", 0, 11),
        ({"tool_penalty": 99}, "risky", 0, -50),
    ],
)
def test_c6_missing_tool_applies_penalty(rules, without_tools, roll, expected_points):
    campaign = load_chronology(**rules)
    campaign.edit("Sled", tools=["wrench", "jack"], without_tools=without_tools)
    assert measure_repair(campaign, roll) == expected_points


@pytest.mark.parametrize("without_tools", ["harder", "impossible", "risky"])
def test_c6_no_penalty_applies_with_tools(without_tools):
    campaign = load_chronology()
    campaign.edit("Sled", without_tools=without_tools)
    assert [measure_repair(campaign, roll) for roll in (-9, 0)] == [0, 12]


@pytest.mark.parametrize(("rules", "remaining"), [({}, 2), ({"parts_per_repair": 3}, 0), ({"parts_per_repair": 0}, 3)])
def test_c7_only_success_consumes_parts(rules, remaining):
    campaign = load_chronology(**rules)
    measure_repair(campaign, -9)
    assert campaign.status().party.parts == {"standard": 3}
    measure_repair(campaign, 0)
    assert campaign.status().party.parts == {"standard": remaining}


def test_c7_repair_without_matching_part_is_refused():
    campaign = load_chronology()
    with assert_refused(campaign, "C7", "1 coil part"):
        campaign.repair("Lamp", attribute="speed", by="Eve")


@pytest.mark.parametrize(
    ("rules", "remaining", "minutes"), [({}, 1, 180), ({"resources_per_part": 1, "fabricate_minutes": 10}, 4, 30)]
)
def test_c8_parts_are_fabricated_sequentially_without_roll(rules, remaining, minutes):
    campaign = load_chronology(**rules)
    entry = campaign.fabricate("Coil", by="Fay", count=3)
    assert (entry.rolls, get_work_interval(entry)) == ((), (0, minutes))
    assert (campaign.status().party.resources, campaign.status().party.parts["coil"]) == (remaining, 3)
    with assert_refused(campaign, "C8"):
        campaign.fabricate("coil", by="Fay", count=remaining + 1)


def test_c5_to_c8_refusal_lists_every_unmet_requirement():
    campaign = load_chronology()
    campaign.edit("Lamp", trained_only=True, tools=["jack"], without_tools="impossible")
    campaign.edit("party", resources=1)
    for heading in ("Skills:", "Tools:", "Parts:", "Resources:"):
        with assert_refused(campaign, "C5, C6, C7, C8", heading):
            campaign.repair("Lamp", attribute="speed", by="Fay")
