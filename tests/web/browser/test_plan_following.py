"""Following a plan by its buttons."""

import re

import pytest
from plans.parties import load_hummel_party
from playwright.sync_api import expect
from sequences import load_sample

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_input_lock")]

MAX_STEPS = 80
# By game: minutes, or attempts. Each sample needs more than this, or may.
LIMITS = {"hummel": 60, "mecha": 2, "lur-asko": 480, "chronology": 120}


def wait_for_plan(driver, campaign):
    driver.poll_for(f"#page[data-latest-entry='{campaign.ledger.get_last_number()}'] #analysis[aria-busy=false]")
    expect(driver.page.locator("#page")).to_have_attribute("data-latest-entry", str(campaign.ledger.get_last_number()))
    expect(driver.page.locator("#analysis")).to_have_attribute("aria-busy", "false")


def type_limit(driver, campaign, limit):
    driver.page.locator("#query-form [name=within], #query-form [name=checks]").last.fill(str(limit))
    wait_for_plan(driver, campaign)


def run_first_step(driver, campaign):
    previous = campaign.ledger.get_last_number()
    driver.open_dialog("Do this step")
    driver.submit_form()
    driver.poll_for(f"#page[data-latest-entry='{previous + 1}'] ~ dialog:not(:has(form[data-command]))")
    # A refused step would add no entry.
    expect(driver.page.locator("#page")).to_have_attribute("data-latest-entry", str(previous + 1))
    expect(driver.dialog.locator("form[data-command]")).to_have_count(0)
    driver.page.keyboard.press("Escape")
    expect(driver.dialog).to_be_hidden()
    wait_for_plan(driver, campaign)


def follow_plan(driver, campaign):
    """Run the first step until none is offered, and return how many were run."""
    wait_for_plan(driver, campaign)
    for step_count in range(MAX_STEPS):
        if not driver.get_button("Do this step").count():
            expect(driver.get_button("Play it out")).to_have_count(0)
            expect(driver.page.locator("#analysis .summary")).to_be_visible()
            return step_count
        run_first_step(driver, campaign)
    pytest.fail(f"The plan still offers steps after {MAX_STEPS}.")


def test_plan_with_a_typed_limit_ends_within_it(game, start_server, open_phone):
    campaign, limit = load_sample(game), LIMITS[game]
    if game == "mecha":
        campaign.downtime(attempts=9)
    else:
        campaign.wait("3h")
    driver = open_phone(start_server(campaign).base_url + "/plan")
    type_limit(driver, campaign, limit)
    assert follow_plan(driver, campaign) >= 2
    if game == "mecha":
        assert min(machine.attempts for machine in campaign.state.machine.values()) == 9 - limit
    else:
        assert 180 < campaign.state.clock <= 180 + limit


def test_plan_with_no_typed_limit_ends(game, start_server, open_phone):
    campaign = load_sample(game)
    driver = open_phone(start_server(campaign).base_url + "/plan")
    assert follow_plan(driver, campaign) >= 2
    assert campaign.plan().next == ()
    expect(driver.main).to_contain_text("No more work can be done now" if game == "mecha" else "nothing to mend")


def test_parallel_steps_are_all_reached_across_a_visit_to_the_board(start_server, open_phone):
    campaign = load_hummel_party(damage=(6, 6, 6), ost=(), spares=0)
    driver = open_phone(start_server(campaign).base_url + "/plan?within=1h&aim=most")
    wait_for_plan(driver, campaign)
    run_first_step(driver, campaign)
    driver.page.get_by_role("link", name="Board").click()
    driver.page.get_by_role("link", name="Plan").click()
    assert (follow_plan(driver, campaign), campaign.state.clock) == (5, 60)
    driver.page.get_by_role("link", name="Restart the limit").click()
    expect(driver.get_button("Do this step")).to_have_count(3)


def test_play_it_out_and_undo_use_what_is_left_of_the_limit(start_server, open_phone):
    campaign = load_sample("mecha")
    campaign.downtime(attempts=9)
    driver = open_phone(start_server(campaign).base_url + "/plan?checks=2&only=Halberd")
    wait_for_plan(driver, campaign)
    run_first_step(driver, campaign)
    campaign.undo()
    wait_for_plan(driver, campaign)
    expect(driver.main).to_contain_text("in 2 attempts each")
    run_first_step(driver, campaign)
    driver.open_dialog("Play it out")
    driver.submit_form()
    driver.dismiss_result()
    assert (follow_plan(driver, campaign), campaign.state.machine["Halberd"].attempts) == (0, 7)


@pytest.mark.parametrize("query", ["", "?{limit}"])
def test_no_step_is_offered_in_battle(game, query, start_server, open_phone):
    campaign = load_sample(game)
    campaign.battle()
    limit = f"checks={LIMITS[game]}" if game == "mecha" else f"within={LIMITS[game]}m"
    driver = open_phone(start_server(campaign).base_url + "/plan" + query.format(limit=limit))
    assert follow_plan(driver, campaign) == 0
    expect(driver.page.locator("#analysis")).to_contain_text(re.compile("in battle|a battle is on", re.IGNORECASE))


def hold_plan_requests(driver):
    """Hold back the plan's requests, and return a function that releases them."""
    held_routes = []
    driver.page.route("**/plan/answer*", lambda route: held_routes.append(route))

    def release_requests():
        while held_routes:
            held_routes.pop().continue_()
        driver.page.unroute_all()

    return release_requests


def test_buttons_are_disabled_while_the_plan_is_remade(start_server, open_phone):
    campaign = load_hummel_party(ost=())
    driver = open_phone(start_server(campaign).base_url + "/plan?within=2h")
    wait_for_plan(driver, campaign)
    enabled = driver.page.locator("#analysis button[data-dialog-url]:enabled")
    for change in (
        lambda: driver.page.get_by_label("Most restored").check(),
        lambda: campaign.repair("T0", spare=True),
    ):
        release = hold_plan_requests(driver)
        with driver.page.expect_request("**/plan/answer*"):
            change()
        assert enabled.count() == 0
        release()
        wait_for_plan(driver, campaign)
        assert enabled.count() > 1


def test_late_event_for_a_displayed_entry_does_not_disable_the_buttons(start_server, open_phone):
    campaign = load_hummel_party(ost=())
    driver = open_phone("about:blank")
    driver.page.add_init_script(
        "window.EventSource = class extends EventTarget { close() {}; self = (window.stream = this) }"
    )
    driver.page.goto(start_server(campaign).base_url + "/plan?within=2h")
    run_first_step(driver, campaign)
    is_busy = driver.page.evaluate(
        "(data) => { stream.onmessage({ data }); return document.getElementById('analysis').ariaBusy; }",
        str(campaign.ledger.get_last_number()),
    )
    assert is_busy == "false"


def test_step_done_on_another_device_is_not_done_twice(start_server, open_phone):
    campaign = load_hummel_party(damage=(4,), ost=(), spares=4)
    driver = open_phone(start_server(campaign).base_url + "/plan?within=30m&aim=most")
    driver.open_dialog("Do this step")
    release = hold_plan_requests(driver)
    with driver.page.expect_request("**/plan/answer*"):
        campaign.repair("T0", spare=True)
    driver.submit_form()
    release()
    expect(driver.dialog).to_be_hidden()
    expect(driver.page.locator("#toast")).to_contain_text("The plan has changed")
    assert campaign.state.spares["Cogs"].count == 3


def test_constraints_survive_the_board_and_reach_play_it_out(start_server, open_phone):
    campaign = load_hummel_party(ost=())
    campaign.rename("Cogs", "Nuts, bolts")
    driver = open_phone(start_server(campaign).base_url + "/plan?within=3h")
    page = driver.page
    page.locator("#query-form").get_by_text("More options").click()
    page.get_by_label("Keep 1: name").select_option("Nuts, bolts")
    page.get_by_label("Keep 1: number").fill("2")
    page.get_by_role("group", name="Only").get_by_label("T1").check()
    page.get_by_role("group", name="Without").get_by_label("T0").check()
    expected = "Only: T1. Keep: Nuts, bolts (2). Without: T0."
    expect(page.locator("#analysis")).to_contain_text(expected)
    page.get_by_role("link", name="Board").click()
    page.get_by_role("link", name="Plan").click()
    expect(page.locator("#analysis")).to_contain_text(expected)
    expect(page.get_by_label("Keep 1: name")).to_have_value("Nuts, bolts")
    driver.open_dialog("Play it out")
    driver.submit_form()
    driver.dismiss_result()
    assert campaign.state.spares["Nuts, bolts"].count == 2
    assert set(campaign.state.time.repairing) == {"T1"}
    assert "T0" not in campaign.state.time.busy
    page.get_by_role("link", name="Clear options").click()
    expect(page.locator("#analysis")).to_contain_text("with no time limit")
    expect(page.locator("#analysis")).not_to_contain_text("Keep:")


def test_changing_another_option_does_not_restart_the_limit(start_server, open_phone):
    campaign = load_hummel_party(ost=())
    driver = open_phone(start_server(campaign).base_url + "/plan?within=3h")
    page, analysis = driver.page, driver.page.locator("#analysis")
    wait_for_plan(driver, campaign)
    run_first_step(driver, campaign)
    page.locator("#query-form").get_by_text("More options").click()
    page.get_by_label("Keep 1: name").select_option("Cogs")
    expect(analysis).to_contain_text("Still to fill in")
    page.get_by_label("Keep 1: number").fill("1")
    expect(analysis).to_contain_text("Keep: Cogs (1).")
    expect(analysis).to_contain_text("by day 1, 03:00")
    with page.expect_response("**/api/**plan*") as response:
        driver.get_button("Copy this plan as Markdown").click()
    assert "by day 1, 03:00" in response.value.text()
