"""Forms retain partial input, and offer a next step when they cannot be submitted."""

import pytest
from playwright.sync_api import expect
from sequences import load_sample

import repairbay

pytestmark = pytest.mark.slow


def test_table_row_without_a_number_is_reported_as_incomplete(start_server, open_phone):
    campaign = load_sample("chronology")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Loot")
    gm.fill_fields({"Resources": 1, "Parts 1: name": "lens"})
    expect(gm.dialog).to_contain_text("Still to fill in: a number for lens.")
    gm.fill_fields({"Parts 1: number": 1})
    gm.submit_form()
    expect(gm.page.locator("#stock dt")).to_have_text(["Resources", "Lens part", "Standard parts"])
    assert (campaign.state.party.resources, campaign.state.get_part_count("lens")) == (7, 1)


def test_clearing_a_rows_number_deletes_the_entry(start_server, open_phone):
    campaign = load_sample("chronology")
    open_phone(start_server(campaign).base_url).run_command("Edit", {"Skills 1: number": ""}, menu="Noor")
    assert campaign.state.character["Noor"].skills == {}


def test_edit_link_shows_only_the_field_that_it_sets(start_server, open_phone):
    campaign = load_sample("lur-asko")
    campaign.travel("city")
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("City shop for Warden")
    gm.open_dialog("edit Warden (deactivated on)")
    expect(gm.dialog.get_by_label("Deactivated")).to_be_in_viewport()
    expect(gm.get_field("Factor")).to_be_hidden()
    gm.submit_form()
    expect(gm.dialog).to_be_hidden()
    assert campaign.state.tech["Warden"].deactivated


def test_empty_choice_list_offers_to_add_a_unit(start_server, open_phone):
    gm = open_phone(start_server(repairbay.load({"game": "mecha"})).base_url + "/odds")
    expect(gm.main).to_contain_text("The party has no machine yet.")
    gm.open_dialog("Add machine")
    expect(gm.dialog).to_contain_text("The party has no character yet.")
    gm.run_command("Add character", {"Name": "Ada"})
    gm.run_command("Add machine", {"Name": "Kite", "Max durability": 90})
    expect(gm.page.locator(".lead")).to_contain_text("Kite is already at 90")


def test_add_form_collapses_the_tally_fields(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url)
    gm.open_dialog("Add tank")
    expect(gm.get_field("MechaniCon")).to_be_visible()
    expect(gm.get_field("Unwind failures")).to_be_hidden()
    gm.dialog.get_by_text("More options").click()
    expect(gm.get_field("Unwind failures")).to_be_visible()


def test_again_is_not_offered_when_the_work_is_finished(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url)
    gm.open_dialog("Repair Nashorn")
    gm.submit_dice(9, 9)
    gm.open_dialog("Again")
    gm.submit_dice(8, 8)
    expect(gm.dialog).to_contain_text("11 → 12")
    expect(gm.get_button("Again")).to_have_count(0)


def test_aim_options_have_descriptive_labels(start_server, open_phone):
    gm = open_phone(start_server(load_sample("hummel")).base_url + "/plan")
    aims = {"Most restored": "most", "Least spent": "cheapest", "Least time": "soonest", "Everything whole": "whole"}
    for label, aim in aims.items():
        expect(gm.page.get_by_label(label)).to_have_attribute("value", aim)


def test_odds_default_to_the_most_depleted_reserve(start_server, open_phone):
    gm = open_phone(start_server(load_sample("chronology")).base_url + "/odds")
    expect(gm.page.locator(".lead")).to_contain_text("Crawler at 120 speed reserve")


def test_start_page_labels_its_errors_and_opens_the_top_of_the_board(start_server, open_phone):
    gm = open_phone(start_server(None).base_url)
    gm.page.get_by_label("Hummel Quest").check()
    gm.page.get_by_label("Campaign name").fill("Friday: tanks")
    gm.get_button("Start the campaign").click()
    expect(gm.page.get_by_role("alert")).to_contain_text("Campaign name: A name cannot")
    gm.page.get_by_label("Campaign name").fill("Friday")
    gm.get_button("Start the campaign").click()
    expect(gm.get_card("Grille")).to_be_visible()
    gm.page.wait_for_load_state()
    assert gm.page.evaluate("scrollY") == 0


def test_missing_die_is_focused_and_scrolled_into_view(start_server, open_phone):
    gm = open_phone(start_server(load_sample("mecha")).base_url)
    gm.open_dialog("Repair Halberd")
    gm.get_field("Use real dice").check()
    gm.get_field("Mechanics check, die 1").fill("18")
    gm.submit_form()
    expect(gm.get_field("Repair roll, die 1")).to_be_focused()
    expect(gm.get_field("Repair roll, die 1")).to_be_in_viewport()
