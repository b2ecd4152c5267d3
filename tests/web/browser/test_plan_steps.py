"""Steps that roll no dice, the outlook's late arrival, and the price of a cheapest plan."""

import re

import pytest
from plans.test_explanations import IN_CITY, NEEDS_CITY
from playwright.sync_api import expect
from sequences import load_sample
from web.browser.test_plan_following import run_first_step, wait_for_plan

import repairbay

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_input_lock")]

NEEDS_MATERIALS = IN_CITY | {"party": {"place": "city", "coins": 40}}


@pytest.mark.parametrize(
    ("roster", "query", "expected_verbs"),
    [
        (None, "checks=2&only=Halberd", ["dock", "resupply", "repair"]),
        (NEEDS_CITY, "within=24h&travel=2h", ["travel"]),
        (NEEDS_MATERIALS, "within=12h", ["buy", "repair"]),
    ],
)
def test_steps_without_dice_run_from_their_buttons(roster, query, expected_verbs, start_server, open_phone):
    campaign = repairbay.load(roster) if roster else load_sample("mecha")
    if roster is None:
        campaign.downtime(attempts=2)
    driver = open_phone(f"{start_server(campaign).base_url}/plan?{query}")
    wait_for_plan(driver, campaign)
    for verb in expected_verbs:
        run_first_step(driver, campaign)
        assert campaign.log().entries[-1].command[0] == verb
    assert not driver.page.locator(".steps [data-dialog-url^='/do/travel']").count()


def test_steps_work_before_the_outlook_arrives_and_continue_with_the_first_price(start_server, open_phone):
    campaign = repairbay.load(IN_CITY)
    expected_price = campaign.plan(within="12h", enough=80).price
    driver = open_phone("about:blank")
    page = driver.page
    holds_outlook = True
    # Removing the route would race with requests in flight, so it stays and lets later ones through.
    page.route(
        lambda url: "/plan/answer" in url and "_steps" not in url,
        lambda route: None if holds_outlook else route.continue_(),
    )
    page.goto(start_server(campaign).base_url + "/plan?within=12h&enough=80")
    run_first_step(driver, campaign)
    expect(page.locator("#outlook")).to_contain_text("Working out what to expect")
    expect(page.locator("#analysis")).to_have_attribute("data-src", re.compile(f"_price={expected_price}_0_"))
    holds_outlook = False
    campaign.undo()
    expect(page.locator("#outlook:not([inert])")).to_contain_text("Likely schedule")
    expect(page.locator(".steps .reason").last).to_contain_text(" if ")
