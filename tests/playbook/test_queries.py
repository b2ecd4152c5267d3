"""`plan` with `playbook`, under each aim and limit, and its printable page."""

import pytest
from plans.parties import load_hummel_party
from web.clients import serve_campaign


def load_small_party():
    return load_hummel_party(damage=(2, 3), ost=(), spares=3)


def test_there_is_no_playbook_unless_asked_for_or_with_nothing_to_repair():
    assert load_small_party().plan(within=90).playbook is None
    assert load_hummel_party(damage=(0,), ost=()).plan(playbook=True).playbook is None


def test_a_party_that_can_do_nothing_gets_no_rules():
    playbook = load_small_party().plan(within=10, playbook=True).playbook
    assert (playbook.sections, playbook.chance) == ((), 0)


def test_the_same_query_gives_the_same_playbook():
    first, second = (load_small_party().plan(within=90, playbook=True).playbook for _ in range(2))
    assert first == second


def test_with_no_limit_the_rules_finish_and_name_no_round():
    playbook = load_hummel_party(damage=(2, 3), ost=(4,)).plan(playbook=True).playbook
    assert playbook.chance == 1
    assert not any(rule.first_round or rule.last_round for section in playbook.sections for rule in section.rules)


def test_an_unreachable_goal_gets_rules_that_restore_as_much_as_the_plan():
    plan = load_small_party().plan(within=60, playbook=True)
    assert plan.out_of_reach
    assert plan.playbook.mean_restored == pytest.approx(plan.mean_restored, abs=0.05)


def test_the_rules_of_a_cheapest_plan_save_spares():
    campaign = load_small_party()
    best, cheapest = (campaign.plan(within=120, playbook=True, **aim).playbook for aim in ({}, {"enough": 70}))
    assert cheapest.chance > 0.68
    assert cheapest.uses.get("spare parts", 0) < best.uses["spare parts"] - 0.5


@pytest.mark.slow
def test_the_printable_page_shows_every_rule_and_instruction():
    campaign = load_small_party()
    playbook = campaign.plan(within=90, playbook=True).playbook
    with serve_campaign(campaign) as connect:
        page = connect("GM").get("/plan/playbook?within=90m").text.replace("&#39;", "'")
    rules = [rule.text for section in playbook.sections for rule in section.rules]
    assert rules
    assert [text for text in (*rules, *playbook.instructions, *playbook.rounds) if text not in page] == []
