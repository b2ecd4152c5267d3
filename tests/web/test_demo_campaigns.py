"""The GM's keys across the demo's sample campaigns, and saving a sample to a file."""

import os

import pytest
from web.clients import ApiClient, serve_campaign

import repairbay


@pytest.fixture
def connect(tmp_path):
    with serve_campaign(None, shared=True, campaign_directory=tmp_path) as connect:
        connect.app_state.is_demo = True
        connect.app_state.switch_to_demo("hummel")
        yield connect


def test_gm_keys_stay_valid_after_each_game_switch(connect):
    app_state, laptop = connect.app_state, connect("GM")
    with ApiClient(app_state.base_url, app_state.service.seats.create_key("GM")) as phone:
        for device, game in (laptop, "hummel"), (phone, "mecha"), (laptop, "hummel"), (phone, "hummel"):
            assert device.post(f"/demo/{game}").status_code == 303
            assert [client.post_command("status").json()["game"] for client in (laptop, phone)] == [game, game]


def test_revoked_gm_key_stays_revoked_in_every_sample(connect):
    app_state, revoked_client = connect.app_state, connect("GM")
    revoked_client.post("/demo/mecha")
    app_state.service.seats.revoke_keys("GM")
    with ApiClient(app_state.base_url, app_state.service.seats.create_key("GM")) as current_client:
        for game in "hummel", "chronology", "mecha":
            assert current_client.post(f"/demo/{game}").status_code == 303
            assert revoked_client.post_command("status").status_code == 401


def test_save_skips_a_name_with_a_stale_journal(connect, tmp_path):
    (tmp_path / "hummel-demo.repairbay-journal").write_bytes(b"journal")
    assert connect("GM").post("/demo/hummel/keep").status_code == 303
    assert not (tmp_path / "hummel-demo.repairbay").exists()
    with repairbay.open(tmp_path / "hummel-demo-2.repairbay") as saved_campaign:
        assert "Grille" in saved_campaign.state.tank


def test_failed_save_leaves_no_file_and_can_be_retried(connect, tmp_path, monkeypatch):
    def fail_sync(descriptor):
        raise OSError(28, "No space left on device")

    gm = connect("GM")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail_sync)
        assert "No space left" in gm.post("/demo/hummel/keep").text
    assert list(tmp_path.iterdir()) == []
    assert gm.post("/demo/hummel/keep").status_code == 303
    assert [path.name for path in tmp_path.iterdir()] == ["hummel-demo.repairbay"]
