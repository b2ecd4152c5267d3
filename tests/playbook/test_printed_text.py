"""A playbook's text states the simulated workers, periods and cost, and warns where its figures do not apply."""

from functools import partial
from html import unescape

import pytest
from plans.parties import build_mdp, load_hummel_party
from sequences import load_sample
from web.clients import serve_campaign

import repairbay
from repairbay.analysis.planner.playbook.instructions import iter_instructions
from repairbay.analysis.planner.playbook.rules import Rule, iter_options
from repairbay.analysis.planner.playbook.search import PlaybookSearch
from repairbay.analysis.planner.playbook.wording import RoundLabels, describe_rule
from repairbay.render.views.playbooks import build_playbook_document


def load_expert_and_novices():
    characters = {name: {"tn": tn, "competence": 1} for name, tn in (("Ace", 11), ("Bo", 5), ("Cy", 4))}
    vehicles = {name: {"factor": 10, "damage": 5} for name in "XYZ"}
    party = {"vehicle_materials": 100}
    return repairbay.load({"game": "lur-asko", "party": party, "character": characters, "vehicle": vehicles})


def load_party_without_materials():
    party = {"place": "city", "coins": 30, "vehicle_materials": 0}
    units = {"character": {"A": {"tn": 6, "competence": 1}}, "vehicle": {"V": {"factor": 20, "damage": 12}}}
    return repairbay.load({"game": "lur-asko", "party": party} | units)


def format_playbook(minutes, *choices):
    """Return the rule texts and instructions for `choices`, each a (description, workers), within `minutes`."""
    campaign = load_expert_and_novices()
    mdp = build_mdp(campaign, within=minutes)
    options = {(option.task.says, option.task.workers): option for option in iter_options(mdp)}
    rules = [Rule(rank, 0, (options[choice],)) for rank, choice in enumerate(choices)]
    labels = RoundLabels.build(mdp, rules, has_clock=True)
    texts = [describe_rule(mdp, rule, labels, campaign.state).text for rule in rules]
    return texts, " ".join(iter_instructions(mdp, rules, labels, campaign.state))


REPAIR = "Ace repairs X", ("Ace",)
HANDOVERS = ("Ace finishes Y, in its last hour", ("Bo",)), ("Ace finishes Z, in its last hour", ("Cy",))


def test_a_handover_does_not_require_a_free_expert():
    (repair, handover), _ = format_playbook(300, REPAIR, HANDOVERS[0])
    assert repair == "Ace repairs X."
    assert handover.endswith(
        "This takes only Bo for the round: Ace can do it in spare time, even if another rule has taken Ace."
    )


@pytest.mark.parametrize(("minutes", "has_limit"), [(300, True), (360, False)])
def test_the_handover_limit_is_stated_if_the_rules_can_exceed_it(minutes, has_limit):
    _, instructions = format_playbook(minutes, REPAIR, *HANDOVERS)
    assert ("Ace can do at most 1 task in spare time" in instructions) == has_limit


def test_handovers_that_share_a_lock_are_stated_to_be_exclusive():
    _, instructions = format_playbook(300, HANDOVERS[0], ("Bo finishes Z, in its last hour", ("Cy",)))
    assert "skip the other: Ace finishes Y, in its last hour; Bo finishes Z, in its last hour." in instructions


@pytest.mark.parametrize(
    ("minutes", "expected"),
    [
        (300, "Play 1 round, from 00:00 to 05:00."),
        (480, "Play up to 2 rounds of 4h, from 00:00 to 08:00."),
        (600, "Play up to 2 rounds, from 00:00 to 10:00. Round 1 lasts 6h, and each later one 4h."),
    ],
)
def test_round_lengths_sum_to_the_limit(minutes, expected):
    assert expected in format_playbook(minutes, REPAIR)[1]


def test_the_cost_includes_purchases():
    campaign = load_party_without_materials()
    playbook = campaign.plan(within=480, playbook=True).playbook
    material_cost = playbook.uses["pounds of vehicle materials"] / campaign.state.rules.pounds_per_coin
    assert 0 < material_cost <= playbook.uses["coins"] <= 30
    assert any("rounded up to whole coins" in instruction for instruction in playbook.instructions)
    assert playbook.warnings == ()


@pytest.mark.slow
def test_refused_work_has_a_warning_in_the_view_and_on_the_page():
    campaign = load_sample("mecha", 0)
    campaign.battle()
    plan = campaign.plan(playbook=True)
    (warning,) = plan.playbook.warnings
    assert warning.startswith("Not yet") and warning.endswith(plan.blocked)
    assert "refuses now" in repr(build_playbook_document(plan, plan.playbook))
    with serve_campaign(campaign) as connect:
        assert "refuses now" in unescape(connect("GM").get("/plan/playbook").text)


def test_a_limit_past_the_deadline_has_a_warning():
    campaign = load_hummel_party(damage=(2, 3), ost=(), spares=3)
    campaign.downtime(duration=60)
    assert "30m past the deadline" in campaign.plan(within=90, playbook=True).playbook.warnings[-1]


def test_a_chance_below_the_threshold_has_a_warning(monkeypatch):
    campaign = load_hummel_party(damage=(2, 3), ost=(), spares=3)
    compute_plan = partial(campaign.plan, within=120, playbook=True, enough=70)
    monkeypatch.setattr(PlaybookSearch, "find_rules", lambda _search: frozenset())
    assert compute_plan().playbook.warnings == (
        "These rules fall short of the 70.0% that is enough. Asking again each round reaches it.",
    )
