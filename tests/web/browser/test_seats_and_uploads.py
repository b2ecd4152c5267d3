"""The Players page's safeguards, and files that change after they are chosen."""

import os

import pytest
from playwright.sync_api import expect
from sequences import load_sample

import repairbay
from repairbay.storage.seats import Seat

pytestmark = pytest.mark.slow

NAME = 'O\'Hara & "Co"'


@pytest.fixture
def app_state(start_server):
    app_state = start_server(load_sample("hummel"), shared=True)
    app_state.service.save_seat(Seat(NAME, characters=("Bison",)))
    return app_state


@pytest.fixture
def gm(app_state, open_phone):
    driver = open_phone(app_state.build_join_url(app_state.gm_key))
    driver.navigate_to("/players")
    return driver


def test_add_player_refuses_an_existing_name(app_state, gm):
    gm.open_dialog("Add player")
    gm.fill_fields({"Name": "bison", "Grille": True, "Undo and redo": True})
    gm.submit_form()
    expect(gm.dialog.get_by_role("alert")).to_contain_text("already a seat called Bison")
    gm.fill_fields({"Name": "Ben"})
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert app_state.service.seats.get_seat("Bison") == Seat("Bison", characters=("Bison",))
    assert app_state.service.seats.get_seat("Ben") == Seat("Ben", characters=("Grille",), grants=("undo",))


def test_manage_saves_but_does_not_restore_a_removed_seat(app_state, gm):
    gm.run_command(f"Manage {NAME}", {"Undo and redo": True})
    assert app_state.service.seats.get_seat(NAME).grants == ("undo",)
    gm.open_dialog(f"Manage {NAME}")
    app_state.service.seats.remove_seat(NAME)
    gm.submit_form()
    expect(gm.dialog.get_by_role("alert")).to_contain_text("has been removed")
    assert NAME not in app_state.service.seats.get_seats()


@pytest.mark.parametrize("action", ["Revoke links", "Remove seat"])
def test_revoke_and_remove_need_confirmation(app_state, gm, action):
    seats = app_state.service.seats
    key = seats.create_key(NAME)
    gm.open_dialog(f"Manage {NAME}")
    gm.get_button(action).click()
    gm.get_button("Cancel").click()
    expect(gm.get_button("Save")).to_be_visible()
    gm.get_button(action).click()
    expect(gm.get_button("Cancel")).to_be_visible()
    assert seats.find_seat_by_key(key)
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert (seats.find_seat_by_key(key), NAME in seats.get_seats()) == (None, action == "Revoke links")


def assert_changed_file_is_reported(driver, file_input, submit, path, content):
    path.write_text("draft")
    os.utime(path, (1_000_000, 1_000_000))
    file_input.set_input_files(path)
    file_input.evaluate("input => input.files[0].size")  # Chromium takes its snapshot of the file lazily
    path.write_text(content)
    submit()
    expect(driver.page.get_by_role("alert")).to_contain_text("changed or moved since you chose it")
    expect(file_input).to_have_value("")
    file_input.set_input_files(path)
    submit()


def test_import_reports_a_file_that_changed_on_disk(start_server, open_phone, tmp_path):
    driver = open_phone(start_server(repairbay.load({"game": "hummel"})).base_url)
    driver.open_dialog("Import a spreadsheet")
    driver.get_field("Tank").check()
    content = "Name,Max DT,Max OST\nLuchs,9,8\n"
    assert_changed_file_is_reported(
        driver, driver.get_field("File"), driver.submit_form, tmp_path / "tanks.csv", content
    )
    expect(driver.dialog).to_contain_text("Imported 1 tank")


def test_start_page_accepts_any_file_type_and_reports_a_changed_roster(start_server, open_phone, tmp_path):
    driver = open_phone(start_server(None).base_url)
    file_input, submit = driver.page.get_by_label("Roster"), driver.get_button("Start from this file").click
    assert file_input.get_attribute("accept") is None
    assert_changed_file_is_reported(driver, file_input, submit, tmp_path / "party.toml", load_sample("hummel").export())
    expect(driver.get_card("Bison")).to_be_visible()
