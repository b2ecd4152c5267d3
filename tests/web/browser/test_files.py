"""Importing and downloading spreadsheets, and copying posts to the clipboard."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect
from sequences import load_sample

import repairbay
from repairbay.core.limits import MAX_SHEET_BYTES

pytestmark = pytest.mark.slow

# What a phone has over plain HTTP. The tests' own loopback address counts as secure.
PLAIN_HTTP_SCRIPT = "window.clipboard = navigator.clipboard; delete Navigator.prototype.clipboard"


def upload_csv(driver, text):
    driver.get_field("File").set_input_files({"name": "tanks.csv", "mimeType": "text/csv", "buffer": text.encode()})
    driver.submit_form()


def download_file(driver, name):
    with driver.page.expect_download() as download:
        driver.page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_empty_board_imports_a_spreadsheet_once_its_errors_are_fixed(start_server, open_phone):
    campaign = repairbay.load({"game": "hummel"})
    gm = open_phone(start_server(campaign).base_url)
    gm.open_dialog("Import a spreadsheet")
    alert = gm.dialog.get_by_role("alert")
    gm.get_field("What its kind column says").check()
    upload_csv(gm, "x" * (MAX_SHEET_BYTES + 1))
    expect(alert).to_contain_text("That file is over")
    valid_csv = "Name,Max DT,Max OST,Paint\nLuchs,9,8,grey\nPuma,7,6,tan\n"
    upload_csv(gm, valid_csv)
    expect(alert).to_contain_text("with “Each row is”")
    assert gm.get_field("File").input_value().endswith("tanks.csv")
    gm.get_field("Tank").check()
    upload_csv(gm, valid_csv.replace("9", "nine").replace("6", "six"))
    expect(alert).to_contain_text("2 bad rows")
    assert [line[:15] for line in alert.inner_text().splitlines()[1:3]] == ["Row 2, column B", "Row 3, column C"]
    upload_csv(gm, valid_csv)
    expect(gm.dialog).to_contain_text("Imported 2 tanks from tanks.csv.")
    expect(gm.dialog.locator(".error")).to_contain_text("Paint")
    gm.page.get_by_role("link", name="See the party").click()
    expect(gm.page.locator(".unit h3")).to_have_text(["Luchs", "Puma"])
    expect(gm.get_button("Import a spreadsheet")).to_have_count(0)


def test_corrected_spreadsheet_updates_the_party(start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    gm.navigate_to("/more")
    gm.page.get_by_role("button", name="Import a spreadsheet").click()
    gm.get_field("Tank").check()
    upload_csv(gm, "Name,Dex\nGrille,4\n")
    expect(gm.dialog.get_by_role("alert")).to_contain_text("use “Update”")
    gm.dialog.get_by_role("switch", name="Update").check()
    gm.submit_form()
    expect(gm.dialog).to_contain_text("Updated 1 tank from tanks.csv.")
    assert campaign.state.tank["Grille"].dexterity == 4


def test_player_can_download_spreadsheets_but_not_import(start_server, open_phone):
    campaign = load_sample("hummel")
    campaign.repair("Grille")
    app_state = start_server(campaign, shared=True)
    player = open_phone(app_state.build_join_url(app_state.service.seats.create_key("Bison")))
    player.navigate_to("/more")
    links = {
        "The party as CSV": {},
        "The log as CSV": {"log": True},
        "Tank as CSV": {"kind": "tank"},
    }
    for name, options in links.items():
        assert download_file(player, name).decode() == campaign.export(format="csv", **options)
    for name, expected_row_count in {"Blank tank sheet": 1, "Tank for Excel": 4, "The log for Excel": 2}.items():
        assert openpyxl.load_workbook(io.BytesIO(download_file(player, name))).active.max_row == expected_row_count
    expect(player.page.get_by_text("Import a spreadsheet")).to_have_count(0)


@pytest.mark.parametrize(
    "script", ["window.clipboard = navigator.clipboard", PLAIN_HTTP_SCRIPT], ids=["secure", "plain"]
)
def test_copy_buttons_put_posts_on_the_clipboard(start_server, open_phone, script):
    campaign = load_sample("hummel")
    for _ in range(2):
        campaign.repair("Grille", dice=[2, 3])
    gm = open_phone(start_server(campaign).base_url)
    gm.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    gm.page.add_init_script(script)

    def copy_post(path, description, post_format="BBCode", since=None):
        gm.navigate_to(path)
        if since:
            gm.page.get_by_label("after entry").fill(since)
        gm.get_button(f"Copy {description} as {post_format}").click()
        expect(gm.page.locator("#toast")).to_have_text("Copied.")
        return gm.page.evaluate("clipboard.readText()")

    assert copy_post("/", "the party", "Markdown") == campaign.status(format="markdown")
    assert copy_post("/log/1", "this entry") == campaign.log(1, format="bbcode")
    assert copy_post("/log/1", "everything after it") == campaign.log(since=1, format="bbcode")
    assert copy_post("/log", "the log", since="1") == campaign.log(since=1, format="bbcode")
    odds = campaign.odds("Grille", by="Bison", within="2h", format="bbcode")
    assert copy_post("/odds?tank=Grille&by=Bison&within=2h", "these odds") == odds


def test_denied_clipboard_shows_the_text_for_manual_copying(start_server, open_phone):
    campaign = load_sample("hummel")
    gm = open_phone(start_server(campaign).base_url)
    gm.page.evaluate(f"() => {{ {PLAIN_HTTP_SCRIPT}; document.execCommand = () => false; }}")
    gm.open_dialog("Repair Grille")
    gm.submit_form()
    gm.get_button("Copy this result as BBCode").click()
    expect(gm.get_field("The text to copy")).to_have_value(campaign.log(1, format="bbcode"))
    expect(gm.get_field("The text to copy")).to_be_focused()
