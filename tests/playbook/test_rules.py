"""Rules that are written out here select the tasks that their text states."""

import numpy as np
import pytest
from plans.parties import build_mdp, load_hummel_party, load_lur_asko_party

import repairbay
from repairbay.analysis.planner.playbook.neighbourhood import merge_edits
from repairbay.analysis.planner.playbook.policy import PlaybookPolicy
from repairbay.analysis.planner.playbook.rules import Rule, iter_options
from repairbay.analysis.planner.playbook.wording import RoundLabels, describe_rule

T0_REPAIRS = "T0 repairs itself", "T0 repairs T1", "T0 repairs T2"
T1_REPAIRS = "T1 repairs T0", "T1 repairs itself", "T1 repairs T2"


@pytest.fixture(scope="module")
def mdp():
    return build_mdp(load_hummel_party(damage=(3, 5, 5), ost=(), spares=1), within=150)


def make_rule(mdp, rank, *descriptions, **bounds):
    options = {option.task.says: option for option in iter_options(mdp)}
    return Rule(rank, 0, tuple(options[description] for description in descriptions), **bounds)


def list_selected(mdp, rules, period=0):
    states = np.zeros((1, len(mdp.subproblems)), dtype=int)
    (tasks,), _ = PlaybookPolicy(mdp, frozenset(rules)).select_actions(period, states, mdp.initial_resources[None])
    return [item.tasks[task].says for item, task in zip(mdp.subproblems, tasks, strict=True) if task]


def format_rule(mdp, rule, state=None):
    """`state` is read only for tasks that have locks."""
    return describe_rule(mdp, rule, RoundLabels.build(mdp, [rule], has_clock=True), state).text


def test_largest_deficit_wins_then_the_first_named_and_a_taken_job_is_skipped(mdp):
    rules = [make_rule(mdp, 0, *T0_REPAIRS), make_rule(mdp, 1, *T1_REPAIRS)]
    assert list_selected(mdp, rules) == ["T0 repairs T1", "T1 repairs T2"]
    assert format_rule(mdp, rules[0]) == "T0 repairs any job, whichever needs the most points."
    reversed_rule = make_rule(mdp, 0, *T0_REPAIRS[::-1])
    assert list_selected(mdp, [reversed_rule]) == ["T0 repairs T2"]
    assert format_rule(mdp, reversed_rule) == "T0 repairs T2, T1 or itself, whichever needs the most points."


@pytest.mark.parametrize(
    ("bounds", "periods", "text"),
    [
        ({"min_deficit": 5}, [0, 1, 2, 3, 4], "T0 repairs T1, if T1 DT needs 5 or more points."),
        ({"min_deficit": 6}, [], "T0 repairs T1, if T1 DT needs 6 or more points."),
        ({"max_deficit": 4}, [], "T0 repairs T1, if T1 DT needs at most 4 points."),
        ({"first_period": 3}, [3, 4], "In round 4 (01:30) or later: T0 repairs T1."),
        ({"last_period": 1}, [0, 1], "In round 2 (00:30) or earlier: T0 repairs T1."),
        ({"first_period": 2, "last_period": 2}, [2], "In round 3 (01:00): T0 repairs T1."),
        ({"max_jobs": 2}, [], "With at most 2 jobs left: T0 repairs T1."),
        ({"max_jobs": 3, "last_period": 0}, [0], "In round 1 (00:00), with at most 3 jobs left: T0 repairs T1."),
    ],
)
def test_bounds_are_inclusive(mdp, bounds, periods, text):
    rule = make_rule(mdp, 0, "T0 repairs T1", **bounds)
    assert [period for period in range(5) if list_selected(mdp, [rule], period)] == periods
    assert format_rule(mdp, rule) == text


def test_an_earlier_list_reserves_the_last_spare(mdp):
    first, second = "T0 repairs T1 with a spare part from Cogs", "T1 repairs T2 with a spare part from Cogs"
    assert list_selected(mdp, [make_rule(mdp, 0, first), make_rule(mdp, 1, second)]) == [first]


def test_a_crew_needs_all_its_members():
    mdp = build_mdp(load_lur_asko_party(), within=720)
    solo, crew = "Dov repairs Shell", "Ilse and Dov repair Skiff"
    assert list_selected(mdp, [make_rule(mdp, 0, solo), make_rule(mdp, 1, crew)]) == [solo]
    assert list_selected(mdp, [make_rule(mdp, 1, solo), make_rule(mdp, 0, crew)]) == [crew]


def test_shared_words_of_names_are_not_factored_out():
    vehicles = {f"Old {name} Cart": {"factor": 10, "damage": 5} for name in ("Red", "Blue")}
    roster = {"game": "lur-asko", "party": {"vehicle_materials": 50}, "vehicle": vehicles}
    mdp = build_mdp(repairbay.load(roster | {"character": {"Ada": {"tn": 8, "competence": 1}}}))
    rule = make_rule(mdp, 0, *(f"Ada repairs {name}" for name in vehicles))
    assert format_rule(mdp, rule) == "Ada repairs Old Red Cart or Old Blue Cart, whichever needs the most points."


def test_edits_merge_unless_they_change_the_same_rule(mdp):
    first, second = make_rule(mdp, 0, *T0_REPAIRS), make_rule(mdp, 1, *T1_REPAIRS)
    rules, edited = frozenset([first, second]), first._replace(min_deficit=2)
    assert merge_edits(rules, frozenset([edited, second]), frozenset([first])) == {edited}
    assert merge_edits(rules, frozenset([edited, second]), frozenset([second])) == {edited, second}
