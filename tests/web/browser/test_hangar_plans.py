"""Following a Mecha plan on the web when its steps include docking and resupply."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample
from web.browser.test_plan_following import follow_plan, wait_for_plan

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_input_lock")]


def test_page_follows_a_plan_that_only_resupplies(start_server, open_phone):
    campaign = load_sample("mecha")
    campaign.edit("Halberd", durability=200, lost=[])
    campaign.edit("Petrel", durability=120)
    driver = open_phone(start_server(campaign).base_url + "/plan")
    wait_for_plan(driver, campaign)
    expect(driver.main).to_contain_text("Halberd resupplies")
    assert follow_plan(driver, campaign) == 2
    assert campaign.state.machine["Halberd"].weapon["Cannon"].ammo == 8
    expect(driver.main).to_contain_text("nothing to mend")


def test_page_states_the_restriction_of_staying(start_server, open_phone):
    campaign = load_sample("mecha")
    driver = open_phone(start_server(campaign).base_url + "/plan?checks=3&stay=true")
    wait_for_plan(driver, campaign)
    expect(driver.main).to_contain_text("plans that do not dock")
