"""Every page is accessible, fits a phone's viewport, and escapes names."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample
from web.browser.accessibility import assert_accessible
from web.browser.page_driver import READY_DIALOG

import repairbay
from repairbay.core.text import format_percent

pytestmark = pytest.mark.slow

MARKUP_NAME = "<img src=x onerror=alert(1)>\"'`battle` --by {{7*7}}"


def test_game_pages_have_no_serious_accessibility_violation(game, start_server, open_phone):
    app_state = start_server(load_sample(game), shared=True)
    app_state.service.campaign.run("downtime", {"duration": None if game == "mecha" else "8h"})
    gm = open_phone(app_state.build_join_url(app_state.gm_key))
    gm.page.locator(".unit .primary").first.click()
    gm.get_field("Use real dice").check()
    gm.dialog.locator("[name=dice]").first.wait_for()
    assert_accessible(gm)
    gm.get_field("Roll for me").check()
    gm.submit_form()
    gm.get_button("Done").wait_for()
    assert_accessible(gm)
    for path in ("/", "/odds", "/plan", "/log", "/rules"):
        gm.navigate_to(path)
        assert_accessible(gm)
    gm.navigate_to("/")
    gm.page.locator("[data-dialog-url^='/do/add']").first.click()
    gm.get_field("Name").wait_for()
    assert_accessible(gm)


def test_shared_pages_have_no_serious_accessibility_violation(start_server, open_phone):
    app_state = start_server(None, shared=True)
    assert_accessible(open_phone(app_state.base_url))
    gm = open_phone(app_state.build_join_url(app_state.gm_key))
    assert_accessible(gm)
    gm.page.get_by_label("Chronology").check()
    gm.get_button("Start the campaign").click()
    gm.page.locator(".unit").first.wait_for()
    app_state.service.campaign.downtime()
    for path in ("/log/1", "/more", "/players"):
        gm.navigate_to(path)
        assert_accessible(gm)
    for label in ("Add player", "Invite Onlookers"):
        gm.navigate_to("/players")
        gm.open_dialog(label)
        assert_accessible(gm)


def test_name_containing_markup_is_rendered_as_text(start_server, open_phone):
    campaign = load_sample("hummel")
    campaign.rename("Grille", MARKUP_NAME)
    campaign.downtime("30m")
    app_state = start_server(campaign, shared=True)
    gm = open_phone(app_state.build_join_url(app_state.gm_key))
    gm.open_dialog(f"Repair {MARKUP_NAME}")
    gm.submit_form()
    gm.open_dialog("Again")
    expect(gm.dialog.locator(".error").first).to_contain_text("past the deadline")
    expect(gm.dialog.locator(".command-link")).to_have_text(["extend 30m"])
    campaign.extend("4h")
    for path in ("/", "/odds", "/plan", "/log", "/players"):
        gm.navigate_to(path)
        expect(gm.main).to_contain_text(MARKUP_NAME)
        expect(gm.page.locator("img, .command-link")).to_have_count(0)
        assert gm.page.evaluate("document.documentElement.scrollWidth") <= 360


def test_large_party_is_truncated_until_searched_or_shown_in_full(start_server, open_phone):
    tanks = {f"Tank {number}": {"max_dt": 9, "max_ost": 9} for number in range(200)}
    gm = open_phone(start_server(repairbay.load({"game": "hummel", "tank": tanks})).base_url)
    expect(gm.page.locator(".unit")).to_have_count(30)
    gm.page.get_by_label("Show all").check()
    expect(gm.page.locator(".unit")).to_have_count(200)
    gm.page.get_by_label("Find by name").fill("tank 199")
    expect(gm.page.locator(".unit h3")).to_have_text(["Tank 199"])
    expect(gm.page.get_by_label("Find by name")).to_be_focused()


def test_odds_update_when_their_form_changes(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url + "/odds")
    gm.page.get_by_label("hours").fill("3")
    gm.page.get_by_text("More options").click()
    gm.page.get_by_role("group", name="By").get_by_label("Bison").check()
    odds = load_sample("hummel").odds("Grille", by="Bison", within="3h")
    expect(gm.page.locator(".lead")).to_contain_text(format_percent(odds.chance))
    expect(gm.page.locator(".comparison li")).to_have_count(4)


@pytest.mark.parametrize(
    ("game", "limit", "current_method", "detour_method", "button"),
    [
        ("mecha", "checks=3", "in the field", "in the hangar", "Dock first"),
        ("lur-asko", "within=8h", "in the field", "by a city shop", "Travel first"),
    ],
)
def test_odds_lead_with_a_method_that_needs_no_detour(
    start_server, open_phone, game, limit, current_method, detour_method, button
):
    gm = open_phone(start_server(load_sample(game)).base_url + f"/odds?{limit}")
    method_row = gm.page.locator(".summary tr").first
    expect(method_row).to_contain_text(current_method)
    expect(gm.page.locator(".lead")).to_contain_text("It would be 100%")
    gm.page.get_by_role("button", name=button).first.click()
    gm.page.locator(READY_DIALOG).wait_for()
    gm.submit_form()
    expect(method_row).to_contain_text(detour_method)
    expect(gm.page.locator(".lead")).not_to_contain_text("It would be")


def test_odds_for_another_location_offer_the_detour_first(start_server, open_phone):
    gm = open_phone(start_server(load_sample("mecha")).base_url + "/odds?machine=Halberd&place=hangar")
    expect(gm.page.locator(".summary .primary")).to_have_text("Dock")
