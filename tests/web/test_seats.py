"""The conditional seat operations behind the Players page."""

import pytest

ANN_SEAT = {"name": "Ann", "role": "player", "characters": ["Bison"], "grants": []}


@pytest.fixture
def gm(connect_shared):
    client = connect_shared("GM")
    assert client.post("/api/seats/add", json=ANN_SEAT).json() == ANN_SEAT
    return client


@pytest.mark.parametrize("name", ["Ann", "ANN", " ann ", "gm", "onlookers"])
def test_add_with_a_name_in_use_returns_409(gm, name):
    expected = gm.get("/api/seats").json()
    response = gm.post("/api/seats/add", json={"name": name, "characters": ["Grille"], "grants": ["undo"]})
    assert (response.status_code, gm.get("/api/seats").json()) == (409, expected)


def test_unconditional_save_replaces_the_seat(gm):
    assert gm.post("/api/seats", json=ANN_SEAT | {"name": "ann", "grants": ["undo"]}).json() == ANN_SEAT | {
        "grants": ["undo"]
    }


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [("/api/seats/remove", {"name": "Ann"}, "has been removed"), ("/api/seats", {"name": "Ann"}, "has changed")],
)
def test_update_of_a_stale_seat_returns_409(gm, path, body, message):
    assert gm.post(path, json=body).is_success
    expected = gm.get("/api/seats").json()
    response = gm.post("/api/seats/update", json=ANN_SEAT | {"grants": ["undo"], "expected": ANN_SEAT})
    assert (response.status_code, message in response.text, gm.get("/api/seats").json()) == (409, True, expected)


def test_update_replaces_only_the_expected_seat(gm):
    assert gm.post("/api/seats/update", json={"name": "Bison", "expected": ANN_SEAT}).status_code == 400
    assert gm.post("/api/seats/update", json={"name": "Ann", "expected": ANN_SEAT}).json() == ANN_SEAT | {
        "characters": []
    }


def test_seat_management_by_a_player_returns_403(gm, connect_shared):
    player = connect_shared("Ann")
    assert player.post("/api/seats/add", json={"name": "Ben"}).status_code == 403
    assert player.post("/api/seats/update", json=ANN_SEAT | {"role": "gm", "expected": ANN_SEAT}).status_code == 403
    assert player.get("/players/seat/confirm?name=Ann&action=remove").status_code == 403
