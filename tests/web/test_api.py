"""Commands, previews, errors, exports and campaign creation through the JSON API."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import openpyxl
import pytest
from web.clients import REPAIR_ARGUMENTS, serve_campaign

from repairbay.core.records import serialize_with_derived_fields
from repairbay.web.api.json_bodies import MAX_BODY_BYTES


def test_command_response_equals_the_serialized_python_result(local_client, hummel_campaign):
    arguments, no_timestamp = REPAIR_ARGUMENTS | {"dice": "8,3,5,2"}, {"entered": ""}
    expected_entry = serialize_with_derived_fields(hummel_campaign.repair(**arguments))
    assert local_client.post_command("repair", arguments).json() | no_timestamp == expected_entry | no_timestamp
    assert local_client.post_command("status").json() == serialize_with_derived_fields(hummel_campaign.status())
    expected_odds = serialize_with_derived_fields(hummel_campaign.odds(**REPAIR_ARGUMENTS))
    assert local_client.post_command("odds", REPAIR_ARGUMENTS).json() == expected_odds


@pytest.mark.parametrize(
    ("verb", "arguments", "status", "rule", "field"),
    [
        ("repair", REPAIR_ARGUMENTS | {"dice": "x"}, 400, None, "dice"),
        ("repair", {"tank": "Nobody"}, 400, None, None),
        ("repair", {"tank": "Nashorn", "spare": True}, 409, "H5", None),
        ("odds", {"tank": "Grille", "plot": "chart.png"}, 400, None, None),
        ("undo", {}, 400, None, None),
        ("redo", {}, 400, None, None),
        ("juggle", {}, 404, None, None),
    ],
)
def test_failed_command_reports_status_rule_and_field(local_client, verb, arguments, status, rule, field):
    response = local_client.post_command(verb, arguments)
    body = response.json()
    assert body.pop("error")
    assert body.pop("parts")
    assert (response.status_code, body) == (status, {"refused": status == 409, "rule": rule, "field": field})


@pytest.mark.parametrize(
    ("verb", "arguments", "expected_options"),
    [
        ("repair", REPAIR_ARGUMENTS | {"dice": "x"}, ["dice"]),
        ("odds", {"tank": "Grille", "within": "2h", "checks": 3}, ["within", "checks"]),
    ],
)
def test_error_parts_identify_the_arguments_in_the_message(local_client, verb, arguments, expected_options):
    body = local_client.post_command(verb, arguments).json()
    assert "".join(part["text"] for part in body["parts"]) == body["error"]
    assert [part["option"] for part in body["parts"] if part["option"]] == expected_options


@pytest.mark.parametrize(
    "body",
    [b"[]", b"{", b"\xff", b"null", b'{"a":' * 9000, b'{"tank": "\\ud800"}', b'{"tank": 1e999}'],
    ids=["array", "truncated", "invalid-utf8", "null", "deeply-nested", "lone-surrogate", "overflow"],
)
def test_malformed_body_returns_400(local_client, body):
    assert local_client.post("/api/commands/repair", content=body).status_code == 400


@pytest.mark.parametrize(
    "body", [b" " * (MAX_BODY_BYTES + 1), iter([b" " * MAX_BODY_BYTES, b"{}"])], ids=["content-length", "chunked"]
)
def test_oversized_body_returns_413(local_client, body):
    assert local_client.post("/api/commands/status", content=body).status_code == 413


def test_concurrent_requests_with_one_idempotency_key_make_one_entry(local_client):
    with ThreadPoolExecutor(8) as executor:
        futures = [executor.submit(local_client.post_command, "repair", REPAIR_ARGUMENTS, "key") for _ in range(8)]
    assert [future.result().json() for future in futures] == local_client.post_command("log").json()["entries"] * 8


def test_preview_lists_the_dice_and_makes_no_entry(local_client):
    preview = local_client.post("/api/previews/repair", json=REPAIR_ARGUMENTS).json()
    assert preview["dice"] == [{"label": "repair check", "count": 4, "sides": 10}]
    assert local_client.post_command("log").json()["entries"] == []


@pytest.mark.parametrize("file_format", ["toml", "json"])
def test_exported_roster_creates_an_equal_campaign(local_client, tmp_path, file_format):
    download = local_client.get("/api/export", params={"format": file_format})
    assert download.headers["content-disposition"] == f'attachment; filename="hummel-roster.{file_format}"'
    with serve_campaign(None, campaign_directory=tmp_path) as connect:
        response = connect().post("/api/campaign", json={"name": "St. Elmo", "roster": "\ufeff" + download.text})
    assert (response.status_code, response.json()) == (201, local_client.post_command("status").json())
    assert [path.name for path in tmp_path.iterdir()] == ["St. Elmo.repairbay"]


def test_xlsx_export_is_a_workbook_that_imports_without_changes(local_client):
    download = local_client.get("/api/export", params={"format": "xlsx", "kind": "tank"})
    assert download.headers["content-type"] == "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    assert download.headers["content-disposition"] == 'attachment; filename="hummel-tank.xlsx"'
    header, *rows = openpyxl.load_workbook(BytesIO(download.content)).active.values
    assert [row[header.index("name")] for row in rows] == ["Bison", "Grille", "Nashorn"]
    response = local_client.post("/api/import", params={"kind": "tank", "update": True}, content=download.content)
    assert (response.status_code, response.json()["changes"]) == (200, [])


def test_campaign_creation_neither_overwrites_nor_leaves_the_directory(tmp_path):
    directory = tmp_path / "served"
    directory.mkdir()
    (directory / "old.repairbay").write_text("original content")
    (tmp_path / "party.toml").write_text('game = "mecha"')
    with serve_campaign(None, campaign_directory=directory) as connect:
        gm = connect()
        assert gm.post_command("status").status_code == 409
        for name in ("old", "../out", "..\\out", str(tmp_path / "out"), ".hidden", "C:out", "", "界" * 80 + "x"):
            assert gm.post("/api/campaign", json={"name": name, "game": "mecha"}).status_code == 400
        for roster in (str(tmp_path / "party.toml"), 3, ""):
            assert gm.post("/api/campaign", json={"roster": roster}).json()["field"] == "roster"
        assert gm.post("/api/campaign", json={"game": "mecha", "sample": True}).status_code == 201
        assert gm.post("/api/campaign", json={"name": "second", "game": "mecha"}).status_code == 409
    expected_names = {"served", "party.toml", "old.repairbay", "campaign.repairbay"}
    assert {path.name for path in tmp_path.rglob("*")} == expected_names
    assert (directory / "old.repairbay").read_text() == "original content"
