"""A form stores exactly what was typed or picked, and shows every control that the move needs."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample

pytestmark = pytest.mark.slow


def list_checked_values(driver, name):
    return [box.get_attribute("value") for box in driver.dialog.locator(f"[name={name}]:checked").all()]


def test_button_after_a_triumph_adds_one_dt(start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Repair Grille")
    gm.get_field("Use real dice").check()
    for index, face in enumerate((0, 10, 2, 3, 4), 1):
        gm.get_field(f"Repair check, die {index}").fill(str(face))
    gm.submit_form()
    expect(gm.dialog.locator(".die")).to_have_text(["10", "10", "2", "3", "4"])
    gm.dialog.locator(".suggestion button").click()
    expect(gm.get_field("DT")).to_have_value("1")
    expect(gm.get_field("Max DT")).to_be_hidden()
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert (campaign.state.tank["Grille"].dt, campaign.state.tank["Grille"].max_dt) == (7, 9)


def test_degrees_are_removed_in_the_picked_order_and_a_type_can_repeat(start_server, open_phone):
    campaign = load_sample("lur-asko")
    campaign.edit("Skiff", damage=48, failures={"engine": 3, "structural": 2, "control": 1})
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Restore", menu="Skiff")
    gm.fill_fields({"Points": 16})
    for index, label in enumerate(("Structural", "Structural", "Control"), 1):
        gm.get_field(f"Remove {index}").select_option(label=label)
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert campaign.state.vehicle["Skiff"].failures == {"engine": 3, "control": 1}


def test_short_downtime_opens_with_the_best_crew_and_a_pause(start_server, open_phone):
    campaign = load_sample("lur-asko")
    campaign.add("character", "Abe", tn=12)
    campaign.downtime("3h")
    campaign.wait("1h", by="Corvin")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Repair Skiff")
    assert list_checked_values(gm, "by") == ["Corvin", "Ilse"]
    expect(gm.dialog.locator("#submit")).to_have_text("Work for 2h, then pause")
    gm.get_field("hours").fill("")
    expect(gm.dialog.locator("#preview")).to_contain_text("past the deadline")
    gm.open_dialog("Work for 2h, then pause")
    expect(gm.get_field("hours")).to_have_value("2")
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert (campaign.state.vehicle["Skiff"].progress, campaign.state.vehicle["Skiff"].easing) == (120, 1)


def test_crew_that_can_finish_is_preferred_to_one_that_must_pause(start_server, open_phone):
    campaign = load_sample("lur-asko")
    campaign.downtime("4h")
    campaign.wait("1h", by="Corvin")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Repair Skiff")
    assert list_checked_values(gm, "by") == ["Ilse"]
    expect(gm.dialog.locator("#submit")).to_contain_text("Roll 1d12")


def test_blank_first_die_spends_no_attempt(start_server, open_phone):
    campaign = load_sample("mecha")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Repair Petrel")
    gm.get_field("Use real dice").check()
    gm.get_field("Repair roll, die 1").fill("3")
    gm.submit_form()
    expect(gm.dialog).to_contain_text("Still to fill in: Mechanics check, die 1.")
    expect(gm.get_field("Repair roll, die 1")).to_have_value("3")
    assert campaign.state.machine["Petrel"].attempts == 2
    # A failed Mechanics check needs no second die.
    gm.fill_fields({"Mechanics check, die 1": 2, "Repair roll, die 1": ""})
    gm.submit_form()
    expect(gm.dialog.locator(".die")).to_have_text(["2"])
    assert campaign.state.machine["Petrel"].attempts == 1


def test_typed_dice_stay_with_their_throw(start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Unwind Bison")
    gm.get_field("Use real dice").check()
    gm.fill_fields({f"Unwinding check, die {index}": index + 5 for index in range(1, 5)})
    gm.dialog.get_by_text("More options").click()
    noisy, boxes = gm.dialog.get_by_label("Noisy"), gm.dialog.locator("[name=dice]")
    noisy.check()
    expect(boxes).to_have_count(6)
    assert [box.input_value() for box in boxes.all()] == ["", "", "6", "7", "8", "9"]
    boxes.nth(0).fill("2")
    boxes.nth(1).fill("3")
    noisy.uncheck()
    expect(boxes).to_have_count(4)
    noisy.check()
    expect(boxes).to_have_count(6)
    gm.submit_form()
    expect(gm.dialog.locator(".die")).to_have_text(["2", "3", "6", "7", "8", "9"])


@pytest.mark.parametrize(
    ("button", "values", "text"),
    [
        ("Add tank", {"Name": "Luchs", "Max DT": 10, "Max OST": 9, "DT": ""}, "7-"),
        ("New downtime", {"minutes": 30, "hours": ""}, "2+1"),
    ],
)
def test_malformed_number_is_refused(start_server, open_phone, button, values, text):
    campaign = load_sample("hummel")
    original = campaign.state
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog(button)
    gm.fill_fields(values)
    gm.get_field(list(values)[-1]).press_sequentially(text)
    gm.submit_form()
    expect(gm.dialog.locator("#preview")).to_contain_text("is not a number")
    expect(gm.dialog.locator("form[aria-busy=true]")).to_have_count(0)
    assert campaign.state == original


def test_stored_entry_with_a_comma_is_not_split(start_server, open_phone):
    campaign = load_sample("chronology")
    campaign.edit("Crawler", tools=["nuts, bolts"])
    open_phone(start_server(campaign).base_url).run_command("Edit", {"Tools 2": "wrench, torch"}, menu="Crawler")
    assert campaign.state.item["Crawler"].tools == ("nuts, bolts", "wrench", "torch")


def test_dock_asks_for_the_escape_only_in_battle(start_server, open_phone):
    campaign = load_sample("mecha")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Dock Petrel")
    expect(gm.dialog).not_to_contain_text("Escape")
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    gm.run_command("Battle")
    gm.open_dialog("Dock Halberd")
    expect(gm.dialog).to_contain_text("Still to fill in: Escape.")
    gm.get_field("Passed").check()
    gm.submit_form()
    gm.dismiss_result()
    assert campaign.state.machine["Halberd"].docked


def test_damage_warns_that_it_ends_remaining_time_and_offers_earlier(start_server, open_phone):
    campaign = load_sample("hummel")
    campaign.downtime("4h")
    campaign.sleep("Bison")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Damage Grille")
    gm.fill_fields({"Points": 1})
    expect(gm.dialog.locator("#notices")).to_contain_text("Nashorn")
    expect(gm.dialog.get_by_label("Earlier")).to_be_in_viewport()
    gm.dialog.get_by_label("Earlier").check()
    expect(gm.dialog.locator("#notices")).to_be_hidden()
    gm.submit_form()
    expect(gm.dialog.locator("form[data-command]")).to_have_count(0)
    assert (campaign.state.tank["Grille"].dt, campaign.state.time.free("Nashorn")) == (4, 0)


def test_remove_says_what_else_changes(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url)
    gm.open_dialog("Remove", menu="Grille")
    expect(gm.dialog.locator("#notices")).to_contain_text("Roadwheels")
