"""A hit that ends remaining time says so, and can be entered again as an earlier hit."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample
from web.browser.page_driver import READY_DIALOG

pytestmark = pytest.mark.slow


def test_damage_that_ends_remaining_time_can_be_replaced_by_earlier_damage(start_server, open_phone):
    campaign = load_sample("hummel")
    campaign.rename("Grille", "Grille's (old) hull")
    campaign.sleep("Bison")
    driver = open_phone(start_server(campaign).base_url)
    driver.open_dialog("Damage Grille's (old) hull")
    driver.fill_fields({"Points": 2})
    expect(driver.dialog).to_contain_text("ends the remaining time of")
    driver.submit_form()
    expect(driver.dialog.locator(".suggestion")).to_contain_text("first undo it")
    assert campaign.state.time.free("Nashorn") == 240
    for number, expected_text in (4, "Took back #3"), (5, "takes 2 DT damage"):
        driver.page.locator(f"{READY_DIALOG} .suggestion button").click()
        driver.page.locator(f"{READY_DIALOG} form").wait_for()
        driver.submit_form()
        expect(driver.page.locator("body")).to_contain_text(expected_text)
        driver.page.locator(f'a[href="/log/{number}"]').first.wait_for(state="attached")
    assert (campaign.state.time.free("Nashorn"), campaign.state.tank["Grille's (old) hull"].dt) == (0, 3)
