"""The stream of server-sent events."""

from itertools import takewhile

import pytest
from web.clients import REPAIR_ARGUMENTS, serve_campaign

import repairbay
from repairbay.web.api import events


def test_changes_from_any_process_emit_the_entry_number(tmp_path):
    with serve_campaign(None, campaign_directory=tmp_path) as connect, connect().stream_events() as stream:
        assert next(stream) == ("message", "null")
        connect().post("/api/campaign", json={"game": "hummel", "sample": True})
        assert next(stream) == ("message", "0")
        connect().post_command("repair", REPAIR_ARGUMENTS)
        assert next(stream) == ("message", "1")
        with repairbay.open(tmp_path / "campaign") as campaign:
            campaign.undo()
        assert next(stream) == ("message", "2")


def test_stream_is_not_stored_and_sets_the_reconnect_delay(local_client):
    with local_client.stream("GET", "/api/events") as response:
        assert response.headers.get_list("cache-control") == ["no-store"]
        assert set(takewhile(bool, response.iter_lines())) == {"retry: 1000", "data: 0"}


def test_idle_stream_emits_heartbeats(local_client, monkeypatch):
    monkeypatch.setattr(events, "HEARTBEAT_INTERVAL_SECONDS", 0.01)
    with local_client.stream_events() as stream:
        assert [next(stream) for _ in range(3)] == [("message", "0"), ("alive", "null"), ("alive", "null")]


@pytest.mark.parametrize("operation", ["revoke", "remove"])
def test_stream_reports_a_seat_change_and_ends_on_revocation(connect_shared, operation):
    gm, player = connect_shared("GM"), connect_shared("Bison")
    with player.stream_events() as stream:
        assert next(stream) == ("message", "0")
        seat = gm.post("/api/seats", json={"name": "Bison", "characters": ["bison"], "grants": ["dice"]}).json()
        assert seat == {"name": "Bison", "role": "player", "characters": ["Bison"], "grants": ["dice"]}
        assert next(stream) == ("seat", "null")
        gm.post(f"/api/seats/{operation}", json={"name": "Bison"})
        assert list(stream) == [("revoked", "null")]
    assert player.post_command("status").status_code == 401
