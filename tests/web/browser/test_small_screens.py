"""On a phone, menus and refusals are on screen, and a failed refresh is reported and retried."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample

pytestmark = pytest.mark.slow

# True if the element is inside the viewport and nothing, such as the navigation bar, covers its edges.
IS_UNOBSCURED = """(element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const points = [[x, top + 2], [x, bottom - 2], [left + 2, y], [right - 2, y]];
    return points.every((point) => element.contains(document.elementFromPoint(...point)));
}"""


def wait_until_unobscured(locator):
    locator.page.wait_for_function(IS_UNOBSCURED, arg=locator.element_handle())


@pytest.mark.parametrize("viewport", [(320, 568), (740, 360)], ids=("portrait", "landscape"))
def test_every_menu_opens_on_screen(game, viewport, start_server, open_phone):
    page = open_phone(start_server(load_sample(game)).base_url).page
    page.set_viewport_size(dict(zip(("width", "height"), viewport, strict=True)))
    menus = page.locator(".menu").all()
    assert len(menus) > 3
    for menu in menus:
        menu.locator("summary").evaluate("(summary) => summary.scrollIntoView({ block: 'end' })")
        menu.locator("summary").click()
        wait_until_unobscured(menu.locator("> div"))
        page.keyboard.press("Escape")


def test_refusal_below_a_long_form_is_on_screen(start_server, open_phone):
    gm = open_phone(start_server(load_sample("lur-asko")).base_url)
    gm.page.set_viewport_size({"width": 320, "height": 568})
    gm.open_dialog("Edit", menu="Warden")
    gm.fill_fields({"Damage": 30})
    refusal = gm.dialog.locator("#preview .error")
    expect(refusal).to_contain_text("needs 5 degrees")
    wait_until_unobscured(gm.dialog.locator("#preview"))
    expect(gm.get_field("Damage")).to_be_focused()
    wait_until_unobscured(gm.get_field("Damage"))


def test_refusal_does_not_cover_the_field_that_caused_it(start_server, open_phone):
    gm = open_phone(start_server(load_sample("lur-asko")).base_url)
    gm.page.set_viewport_size({"width": 320, "height": 568})
    gm.open_dialog("Edit", menu="Warden")
    field = gm.get_field("Pounds per point")
    field.evaluate("(field) => field.scrollIntoView({ block: 'end' })")
    field.fill("-1")
    wait_until_unobscured(gm.dialog.locator("#preview:has(.error)"))
    wait_until_unobscured(field)


def test_refused_query_is_on_screen(start_server, open_phone):
    gm = open_phone(start_server(load_sample("lur-asko")).base_url)
    gm.page.set_viewport_size({"width": 320, "height": 568})
    gm.navigate_to("/odds?target=Skiff&within=4h&checks=2")
    wait_until_unobscured(gm.page.locator("#analysis .error"))


@pytest.mark.parametrize("failure", ["connection", "server"])
def test_failed_refresh_is_reported_and_retried(failure, start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    url, notice, gauge = gm.page.url, gm.page.locator("#stale-notice"), gm.get_card("Grille").locator(".reading").first
    gm.page.route(url, lambda route: route.abort() if failure == "connection" else route.fulfill(status=503))
    campaign.damage("Grille", 2)
    expect(notice).to_contain_text("may be out of date")
    expect(notice).to_be_in_viewport()
    expect(gauge).to_have_text("5 / 9")
    gm.page.unroute(url)
    expect(gauge).to_have_text("3 / 9")
    expect(notice).to_be_hidden()


def test_failed_preview_is_reported_above_the_dialog_and_retried(start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Repair Grille")
    gm.page.route("**/do/repair?*", lambda route: route.abort())
    campaign.battle()
    expect(gm.page.locator("#stale-notice:popover-open")).to_be_visible()
    gm.page.unroute("**/do/repair?*")
    expect(gm.dialog).to_contain_text("in battle")
    expect(gm.page.locator("#stale-notice")).to_be_hidden()


def test_button_that_fails_in_a_result_shows_its_error_in_the_dialog(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url)
    gm.open_dialog("Repair Grille")
    gm.submit_form()
    expect(gm.get_button("Again")).to_be_visible()
    gm.page.route("**/do/repair?*", lambda route: route.abort())
    gm.get_button("Again").click()
    wait_until_unobscured(gm.dialog.get_by_text("cannot be reached"))


def test_closing_the_dialog_aborts_a_pending_auto(start_server, open_phone):
    gm = open_phone(start_server(load_sample("mecha")).base_url)
    gm.navigate_to("/plan")
    gm.open_dialog("Play it out")
    gm.page.route("**/do/auto", lambda route: None)
    with gm.page.expect_request("**/do/auto"):
        gm.submit_form()
    with gm.page.expect_event("requestfailed", lambda request: request.url.endswith("/do/auto")):
        gm.get_button("Close").click()
    expect(gm.page.locator("#toast")).to_be_empty()
