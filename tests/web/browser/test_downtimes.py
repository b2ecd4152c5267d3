"""A downtime in each game, from the start page and an empty party, on a phone."""

import plugin_game
import pytest
from playwright.sync_api import expect
from sequences import load_sample

from repairbay.core.game import find_game

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_input_lock")]


@pytest.fixture
def start_campaign(start_server, open_phone):
    def start_empty_campaign(title):
        app_state = start_server(None)
        gm = open_phone(app_state.base_url)
        gm.page.get_by_label(title).check()
        gm.page.get_by_label("Start empty").check()
        gm.get_button("Start the campaign").click()
        expect(gm.page.get_by_role("heading", name="Downtime")).to_be_visible()
        gm.page.wait_for_load_state()
        return gm, app_state.service.campaign

    return start_empty_campaign


def test_hummel_downtime_is_playable_from_an_empty_party(start_campaign):
    gm, campaign = start_campaign("Hummel Quest")
    gm.run_command("Add tank", {"Name": "Luchs", "Max DT": 9, "Max OST": 8, "MechaniCon": 2, "Dexterity": 1})
    gm.run_command("Damage Luchs", {"Points": 2})
    gm.run_command("New downtime", {"minutes": 45})
    gm.open_dialog("Repair Luchs")
    expect(gm.dialog).to_contain_text("TN: 11 − 9 max DT + 2 damage = 4")
    gm.submit_dice(8, 3, 5)
    expect(gm.dialog).to_contain_text("Luchs DT: 7 → 8 (+1)")

    gm.open_dialog("Again")
    expect(gm.dialog).to_contain_text("15m past the deadline")
    gm.run_command("extend 15m")
    expect(gm.page.get_by_role("img", name="Luchs: repairing")).to_be_visible()
    gm.open_dialog("Repair Luchs")
    gm.submit_dice(9, 9, 2)
    gm.dismiss_result()
    expect(gm.get_card("Luchs")).to_contain_text("9 / 9")

    gm.run_command("Undo #6")
    expect(gm.get_card("Luchs")).to_contain_text("8 / 9")
    gm.run_command("Redo #6")
    assert (campaign.state.tank["Luchs"].dt, campaign.state.clock) == (9, 60)


def test_mecha_downtime_is_playable_from_an_empty_party(start_campaign):
    gm, campaign = start_campaign("Mecha")
    gm.run_command("Add character", {"Name": "Juno", "Mechanics": 4})
    gm.run_command("Add machine", {"Name": "Kite", "Max durability": 100})
    gm.run_command("Add weapon", {"Name": "Rifle", "Max ammo": 6}, menu="Kite")
    gm.run_command("Fire", {"Shots": 2}, menu="Kite/Rifle")
    gm.run_command("Damage Kite", {"Points": 50, "Left arm": True})
    expect(gm.page.get_by_role("img", name="Lost: left arm")).to_be_visible()
    expect(gm.get_card("Kite")).to_contain_text("4 / 6")
    gm.run_command("New downtime", {"Attempts": 2})
    gm.open_dialog("Repair Kite")
    expect(gm.dialog).to_contain_text("75.0% chance of success")
    gm.submit_dice(10, 12)
    gm.dismiss_result()
    expect(gm.get_card("Kite")).to_contain_text("70 / 100")
    assert campaign.state.machine["Kite"].attempts == 1


def test_lur_asko_downtime_is_playable_from_an_empty_party(start_campaign):
    gm, campaign = start_campaign("Legends of Lur-Asko")
    gm.run_command("Add character", {"Name": "Ilse", "TN": 9, "Competence": 1})
    gm.run_command("Add vehicle", {"Name": "Skiff", "Factor": 8})
    gm.open_dialog("Damage Skiff")
    gm.fill_fields({"Points": 19, "Engine": True})
    gm.submit_form()
    expect(gm.get_card("Skiff")).to_contain_text("Field repairs stop at 16 damage")
    gm.page.keyboard.press("Escape")
    gm.run_command("Loot", {"Coins": 40, "Vehicle materials": 50})
    gm.run_command("New downtime", {"hours": 12})
    gm.open_dialog("Repair Skiff")
    gm.submit_dice(2)
    gm.dismiss_result()
    assert (campaign.state.vehicle["Skiff"].damage, campaign.state.party.vehicle_materials) == (16, 35)
    gm.run_command("Travel to a city")
    expect(gm.get_button("City shop for Skiff")).to_be_visible()


def test_chronology_downtime_is_playable_from_an_empty_party(start_campaign):
    gm, campaign = start_campaign("Chronology")
    gm.run_command("Add character", {"Name": "Noor", "Ingenuity": 2, "Skills 1: name": "repair", "Skills 1: number": 1})
    gm.open_dialog("Add item")
    gm.fill_fields({"Name": "Crawler"})
    gm.dialog.get_by_role("group", name="Scores").get_by_label("Speed").fill("1")
    gm.submit_form()
    gm.run_command("Damage Crawler", {"Points": 28})
    gm.run_command("Loot", {"Parts 1: name": "standard", "Parts 1: number": 9})
    gm.run_command("New downtime", {"hours": 30})
    gm.open_dialog("Repair Crawler speed")
    gm.submit_dice(4, 4, 3, 3)
    gm.dismiss_result()
    expect(gm.get_card("Crawler")).to_contain_text("107 / 120")

    gm.navigate_to("/odds")
    expect(gm.page.locator(".chart")).to_contain_text("Deadline")
    gm.navigate_to("/plan")
    gm.open_dialog("Do this step")
    expect(gm.dialog.get_by_role("heading")).to_have_text("Repair Crawler")
    gm.page.keyboard.press("Escape")
    gm.open_dialog("Play it out")
    gm.submit_form()
    expect(gm.dialog).to_contain_text("The work is done.")
    expect(gm.main).to_contain_text("There is nothing to mend.")
    assert campaign.state.item["Crawler"].reserves == {"speed": 120}


def test_roster_starts_a_campaign_whose_rules_can_be_changed(start_server, open_phone, tmp_path):
    app_state = start_server(None)
    gm = open_phone(app_state.base_url)
    gm.page.locator("#roster").set_input_files(find_game("hummel").sample)
    gm.get_button("Start from this file").click()
    expect(gm.get_card("Grille")).to_contain_text("5 / 9")
    gm.navigate_to("/rules")
    gm.run_command("Change Repair minutes: 30m", {"hours": 1})
    expect(gm.main).to_contain_text("House rule")
    assert app_state.service.campaign.state.rules.repair_minutes == 90
    gm.navigate_to("/more")
    with gm.page.expect_download() as export:
        gm.page.get_by_role("link", name="Export the party").click()
    assert "[tank.Grille]" in export.value.path().read_text(encoding="utf-8")


def test_game_without_a_layout_is_playable_by_keyboard(start_server, open_phone):
    with plugin_game.install_plugin():
        app_state = start_server(load_sample("kites"))
        gm = open_phone(app_state.base_url)
        gm.get_button("Repair Swallow").wait_for()
        for label in ("Repair Swallow", "Roll 1d6", "Done"):
            expect(gm.get_button(label)).to_be_visible()
            for _ in range(30):
                if gm.get_button(label).and_(gm.page.locator(":focus")).count():
                    break
                gm.page.keyboard.press("Tab")
            gm.page.keyboard.press("Enter")
        expect(gm.get_button("Repair Swallow")).to_be_focused()
        assert app_state.service.last_entry_number == 1
