"""Host and origin checks, security headers, authentication and authorization."""

import pytest
from web.clients import REPAIR_ARGUMENTS, ApiClient, serve_campaign

import repairbay
from repairbay.storage.seats import MAX_KEYS_PER_SEAT
from repairbay.web.server import run_server_in_thread


def test_unknown_host_header_returns_400(local_client, connect_shared):
    for client in (local_client, connect_shared("GM")):
        for host_header in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
            assert client.post_command("status", host=host_header).status_code == 400, host_header
        assert client.post_command("status", host="localhost:9").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_cross_origin_post_returns_403(local_client, headers):
    assert local_client.post_command("repair", REPAIR_ARGUMENTS, **headers).status_code == 403
    same_origin_headers = {"origin": str(local_client.base_url).rstrip("/"), "sec-fetch-site": "same-origin"}
    assert local_client.post_command("repair", REPAIR_ARGUMENTS, **same_origin_headers).json()["number"] == 1


@pytest.mark.parametrize(("mode", "expected_status"), [("navigate", 200), ("no-cors", 403)])
def test_cross_origin_get_is_allowed_only_as_a_navigation(local_client, mode, expected_status):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-mode": mode}
    assert local_client.get("/api/export", headers=headers).status_code == expected_status


def test_every_response_forbids_inline_scripts_and_caching(connect_shared):
    gm = connect_shared("GM")
    for response in (connect_shared().get("/"), gm.get("/missing"), gm.post_command("status")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("key", [None, "0" * 32])
def test_request_without_a_valid_key_returns_401(connect_shared, key):
    paths = connect_shared("GM").get("/api/openapi.json").json()["paths"]
    operations = [(method, path) for path, methods in paths.items() for method in methods]
    with ApiClient(connect_shared.app_state.base_url, key) as client:
        for method, path in [*operations, ("get", "/"), ("get", "/api/openapi.json"), ("get", "/join/wrong")]:
            response = client.request(method, path)
            assert (response.status_code, "Bison" in response.text) == (401, False), path
        for path in ("/static/%2e%2e/api/export", "/static/..%2fapi%2fexport", "/static//api/export"):
            assert client.get(path).status_code in (401, 404)


def test_join_url_sets_a_cookie_and_redirects(connect_shared):
    client, link = connect_shared(), connect_shared("GM").post("/api/seats/link", json={"name": "bison"}).json()
    assert link["qr"].startswith('<svg xmlns="http://www.w3.org/2000/svg"')
    response = client.get(link["link"])
    assert (response.status_code, response.headers["location"]) == (303, "/")
    assert response.headers["referrer-policy"] == "no-referrer"
    assert {"httponly", "samesite=lax"} <= set(response.headers["set-cookie"].lower().split("; "))
    assert client.post_command("repair", REPAIR_ARGUMENTS).json()["given_by"] == "Bison"


def test_key_in_use_survives_restarts_and_is_never_stored_or_logged(tmp_path, capfd, caplog):
    path = tmp_path / "table.repairbay"
    with run_server_in_thread(repairbay.new(path, game="hummel", sample=True), shared=True) as app_state:
        player_key, gm_key = app_state.service.seats.create_key("Bison"), app_state.gm_key
    for _ in range(3):
        with (
            run_server_in_thread(repairbay.open(path), shared=True) as app_state,
            ApiClient(app_state.base_url) as client,
        ):
            with app_state.service.campaign.database.transaction(writing=True):
                for _ in range(MAX_KEYS_PER_SEAT // 2):
                    app_state.service.seats.create_key("Bison")
            client.get(app_state.build_join_url(player_key))
            assert client.post_command("repair", REPAIR_ARGUMENTS).status_code == 200
            response_text = client.get("/api/export").text + client.post_command("log").text
    log_text = "".join(record.getMessage() for record in caplog.records if not record.name.startswith("http"))
    all_output = response_text + path.read_bytes().decode("latin-1") + "".join(capfd.readouterr()) + log_text
    assert [key for key in (player_key, gm_key) if key in all_output] == []


def test_gm_key_is_valid_before_and_after_campaign_creation(tmp_path):
    with serve_campaign(None, shared=True, campaign_directory=tmp_path) as connect:
        body = {"game": "hummel", "sample": True}
        assert connect().post("/api/campaign", json=body).status_code == 401
        assert connect("GM").post("/api/campaign", json=body).status_code == 201
        seats = connect("GM").get("/api/seats").json()
    assert [seat["name"] for seat in seats] == ["GM", "Bison", "Grille", "Nashorn", "Onlookers"]


def test_gm_only_request_from_another_seat_returns_403(connect_shared):
    player = connect_shared("Bison")
    assert player.post_command("repair", REPAIR_ARGUMENTS).status_code == 200
    seat_paths = ("/api/seats", "/api/seats/link", "/api/seats/revoke", "/api/seats/remove")
    responses = [
        player.post_command("repair", {"tank": "Grille", "by": "Nashorn"}),
        player.post_command("repair", REPAIR_ARGUMENTS | {"dice": [9, 9, 9, 9]}),
        player.post_command("edit", {"name": "Bison", "dt": 15}),
        player.post_command("undo", {"entry": 1}),
        player.post_command("rules", {"tn_base": 2}),
        player.post_command("auto"),
        player.get("/api/backup"),
        player.get("/api/seats"),
        *(player.post(path, json={"name": "Bison"}) for path in seat_paths),
        connect_shared("Onlookers").post_command("repair", REPAIR_ARGUMENTS),
    ]
    assert {response.status_code for response in responses} == {403}
    assert connect_shared.app_state.service.last_entry_number == 1


def test_gm_who_revokes_their_own_keys_stays_authenticated(connect_shared):
    browser, app_state = connect_shared(), connect_shared.app_state
    browser.get(app_state.build_join_url(app_state.gm_key))
    browser.post("/api/seats/revoke", json={"name": "GM"})
    assert browser.get("/api/seats").status_code == 200
    assert connect_shared("GM").get("/api/seats").status_code == 401


def test_unshared_server_refuses_to_create_a_link(local_client):
    local_client.post("/api/seats", json={"name": "Ann"})
    assert "--share" in local_client.post("/api/seats/link", json={"name": "Ann"}).json()["error"]
