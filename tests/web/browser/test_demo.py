"""The demo offers every game, and retains each sample's state."""

import pytest
from playwright.sync_api import expect
from web.browser.accessibility import assert_accessible
from web.clients import serve_campaign

import repairbay

pytestmark = pytest.mark.slow


def choose_game(driver, title):
    driver.page.locator(".game", has_text=title).click()
    expect(driver.page.locator(".brand")).to_contain_text(title)


def test_sample_survives_switching_games_and_can_be_saved(start_server, open_phone, tmp_path):
    app_state = start_server(None)
    app_state.is_demo = True
    (tmp_path / "hummel-demo.repairbay").write_text("An earlier one.")
    gm = open_phone(app_state.base_url)
    choose_game(gm, "Hummel Quest")
    gm.run_command("Damage Grille", {"Points": 1})
    for title in "Mecha", "Hummel Quest":
        gm.page.get_by_role("link", name="Change game, or keep it").click()
        choose_game(gm, title)
    expect(gm.get_card("Grille")).to_contain_text("4 / 9")

    gm.navigate_to("/demo")
    gm.get_button("Keep Hummel Quest").click()
    expect(gm.main).to_contain_text("--campaign hummel-demo-2.repairbay")
    assert_accessible(gm)
    choose_game(gm, "Hummel Quest")
    gm.run_command("Damage Grille", {"Points": 1})
    with repairbay.open(tmp_path / "hummel-demo-2") as saved:
        assert (saved.state.tank["Grille"].dt, len(saved.log().entries)) == (3, 2)
    assert (tmp_path / "hummel-demo.repairbay").read_text() == "An earlier one."


def test_open_page_reloads_when_the_demo_switches_game(start_server, open_phone):
    app_state = start_server(None)
    app_state.is_demo = True
    app_state.switch_to_demo("hummel")
    gm = open_phone(app_state.base_url)
    gm.run_command("Damage Grille", {"Points": 1})
    app_state.switch_to_demo("mecha")
    expect(gm.page.locator("html")).to_have_attribute("data-game", "mecha")


def test_only_the_gm_of_a_demo_can_switch_game():
    with serve_campaign(None, shared=True) as connect:
        gm = connect("GM")
        assert gm.post("/demo/hummel").status_code == 404
        connect.app_state.is_demo = True
        assert gm.post("/demo/hummel").status_code == 303
        player = connect("Bison")
        assert {player.post(path).status_code for path in ("/demo/mecha", "/demo/hummel/keep")} == {403}
        assert gm.post("/demo/mecha").status_code == 303
        assert (gm.get("/").status_code, player.get("/").status_code) == (200, 401)
