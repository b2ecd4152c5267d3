"""What Hummel Quest and Chronology plans leave out, and the what-if for a missing tool."""

import pytest
from plans.parties import build_mdp, load_hummel_party

import repairbay


def load_chronology_party(item_tools, party_tools=(), without_tools="risky", worker_count=1, **rules):
    item = {"scores": {"speed": 1}, "reserves": {"speed": 108}, "without_tools": without_tools}
    roster = {
        "game": "chronology",
        "rules": rules,
        "party": {"parts": {"standard": 1}, "resources": 20, "tools": list(party_tools)},
        "character": {f"Worker{index}": {"skills": {"repair": 2}} for index in range(worker_count)},
        "item": {f"Item{index}": item | {"tools": tools} for index, tools in enumerate(item_tools)},
    }
    return repairbay.load(roster)


def get_tool_chances(plan):
    return {extra.more: extra.chance for extra in plan.outlook.extras if "tool" in extra.more}


def list_omitted_keys(campaign, **options):
    return [choice.key for choice in build_mdp(campaign, within=120, **options).workshop.not_considered]


@pytest.mark.parametrize("without_tools", ["harder", "impossible", "risky"])
def test_missing_tool_case_matches_direct_query(without_tools):
    plan = load_chronology_party([["solder", "vice"]], ["Vice"], without_tools).plan(within=240)
    expected = load_chronology_party([["solder", "vice"]], ["vice", "solder"]).plan(within=240).chance
    assert get_tool_chances(plan) == {"having the missing tool (solder)": pytest.approx(expected)}
    assert expected > plan.chance


def test_missing_tools_are_tried_together_and_by_item():
    chances = get_tool_chances(load_chronology_party([["solder"], ["Solder", "vice"]]).plan(within=240))
    assert list(chances) == ["having the missing tools (solder and vice)", "having the missing tool (solder)"]
    assert chances["having the missing tools (solder and vice)"] > chances["having the missing tool (solder)"]


def test_tool_of_unselected_item_is_not_suggested():
    assert get_tool_chances(load_chronology_party([[], ["vice"]]).plan(within=240, only=["Item0"])) == {}


@pytest.mark.parametrize(
    ("options", "expected"), [({}, []), ({"fabricate_minutes": 45}, ["timing"]), ({"worker_count": 13}, ["workers"])]
)
def test_chronology_names_omitted_choices(options, expected):
    assert list_omitted_keys(load_chronology_party([[]], **options)) == expected


@pytest.mark.parametrize(
    ("options", "expected"), [({}, []), ({"unwind_minutes": 7}, ["timing"]), ({"damage": (1,) * 13}, ["workers"])]
)
def test_hummel_names_omitted_choices(options, expected):
    assert list_omitted_keys(load_hummel_party(**options)) == expected
