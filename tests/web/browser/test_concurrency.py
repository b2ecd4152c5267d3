"""Concurrent clients, and unreliable connections."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample

import repairbay
from repairbay.web.server import run_server_in_thread

pytestmark = pytest.mark.slow

POST_SCRIPT = """([verb, body]) =>
    fetch(`/api/${verb}`, {method: "POST", body: JSON.stringify(body)}).then((response) => response.status)"""


def test_gm_and_player_see_each_others_rolls_and_permission_changes(start_server, open_phone):
    app_state = start_server(load_sample("hummel"), shared=True)
    gm = open_phone(app_state.build_join_url(app_state.gm_key))
    gm.navigate_to("/players")
    gm.open_dialog("Invite Bison")
    expect(gm.dialog.get_by_role("img", name="QR code")).to_have_js_property("complete", True)
    player = open_phone(gm.dialog.locator(".link").inner_text())
    gm.navigate_to("/")

    expect(player.get_button("Unwind Bison")).to_be_visible()
    for label in ("Add tank", "Damage Bison", "Battle"):
        expect(player.get_button(label)).to_have_count(0)
    player.open_dialog("Repair Grille")
    expect(player.dialog.get_by_role("radio")).to_have_count(1)
    player.get_button("Roll 4d10").click()
    expect(player.dialog.locator(".die")).to_have_count(4)
    expect(gm.page.locator(".feed .die")).to_have_text(player.dialog.locator(".die").all_inner_texts())
    expect(gm.get_button("Undo #1")).to_be_visible()
    expect(player.get_button("Undo #1")).to_have_count(0)
    player.dismiss_result()

    gm.navigate_to("/players")
    gm.run_command("Manage Bison", {"Undo and redo": True})
    expect(player.get_button("Undo #1")).to_be_visible()
    gm.open_dialog("Manage Bison")
    gm.get_button("Revoke links").click()
    expect(gm.dialog).to_contain_text("Revoke the links for Bison?")
    gm.submit_form()
    expect(player.main).to_contain_text("You need a link")


def test_player_requests_for_gm_commands_are_forbidden(start_server, open_phone):
    app_state = start_server(load_sample("hummel"), shared=True)
    app_state.service.campaign.damage("Bison", 1)
    player = open_phone(app_state.build_join_url(app_state.service.seats.create_key("Bison")))
    for request in (
        ("commands/undo", {"entry": 1}),
        ("commands/edit", {"name": "Bison", "dt": 15}),
        ("commands/rules", {"botch_damage": 1}),
        ("commands/repair", {"tank": "Grille", "by": "Nashorn"}),
        ("commands/repair", {"tank": "Grille", "by": "Bison", "dice": [10, 10, 10, 10]}),
        ("seats", {"name": "Bison", "role": "gm"}),
        ("seats/link", {"name": "GM"}),
    ):
        assert player.page.evaluate(POST_SCRIPT, request) == 403, request
    form = player.page.request.post(f"{app_state.base_url}/do/restore", form={"tank": "Bison", "points": 1})
    assert "Only the GM can" in form.text()
    assert player.page.goto(f"{app_state.base_url}/players").status == 403
    assert app_state.service.last_entry_number == 1


def test_terminal_change_updates_the_page_and_preserves_typed_input(
    start_server, open_phone, run_cli, working_directory
):
    run_cli("new evening --game hummel --sample")
    app_state = start_server(repairbay.open(working_directory / "evening.repairbay"))
    gm = open_phone(app_state.base_url)
    gm.open_dialog("Repair Grille")
    gm.fill_fields({"Bison": True, "Use real dice": True, "Repair check, die 1": 7})
    assert run_cli("damage Grille 2").exit_status == 0
    expect(gm.get_card("Grille")).to_contain_text("3 / 9")
    expect(gm.dialog).to_contain_text("6 damage = 8")
    expect(gm.get_field("Repair check, die 1")).to_have_value("7")
    expect(gm.get_field("Repair check, die 1")).to_be_focused()
    expect(gm.dialog.get_by_label("Bison")).to_be_checked()
    gm.page.keyboard.press("Escape")

    gm.open_dialog("Edit", menu="Grille")
    gm.fill_fields({"Buffer": 4})
    run_cli("damage Grille 1")
    expect(gm.get_card("Grille")).to_contain_text("2 / 9")
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    grille = app_state.service.campaign.state.tank["Grille"]
    assert (grille.buffer, grille.dt) == (4, 2)


def test_page_reconnects_to_a_restarted_server(open_phone, run_cli, working_directory):
    run_cli("new evening --game hummel --sample")
    with run_server_in_thread(repairbay.open(working_directory / "evening.repairbay")) as app_state:
        gm = open_phone(app_state.base_url)
    warning = gm.page.get_by_text("The connection is lost")
    expect(warning).to_be_visible()
    run_cli("damage Grille 2")
    with run_server_in_thread(
        repairbay.open(working_directory / "evening.repairbay"), port=int(app_state.base_url.rpartition(":")[2])
    ):
        expect(gm.get_card("Grille")).to_contain_text("3 / 9")
        expect(warning).to_be_hidden()


def test_double_tap_and_lost_response_each_roll_once(start_server, open_phone):
    app_state = start_server(load_sample("hummel"))
    gm = open_phone(app_state.base_url)
    gm.open_dialog("Repair Grille")
    gm.dialog.locator("#submit").dblclick()
    expect(gm.dialog).to_contain_text("Entry #1")
    gm.dismiss_result()
    assert app_state.service.last_entry_number == 1

    dropped_statuses = []

    def drop_first_response(route):
        if route.request.method != "POST" or dropped_statuses:
            return route.continue_()
        dropped_statuses.append(route.fetch().status)
        return route.abort()

    gm.page.route("**/do/repair", drop_first_response)
    gm.open_dialog("Repair Nashorn")
    gm.submit_form()
    expect(gm.dialog).to_contain_text("Entry #2")
    (roll,) = app_state.service.campaign.log(2).entries[0].rolls
    expect(gm.dialog.locator(".die")).to_have_text([str(face) for face in roll.faces])
    assert (dropped_statuses, app_state.service.last_entry_number) == ([200], 2)


def test_player_is_told_when_a_step_needs_another_players_character(start_server, open_phone):
    app_state = start_server(load_sample("mecha"), shared=True)
    player = open_phone(app_state.build_join_url(app_state.service.seats.create_key("Juno")))
    player.open_dialog("Repair Halberd")
    expect(player.dialog).to_contain_text("chance of success")
    expect(player.dialog.get_by_role("group", name="Assist")).to_have_count(0)
    player.navigate_to("/plan")
    expect(player.page.locator(".steps li", has_text="assisted by").first).to_contain_text("Ask the GM.")
