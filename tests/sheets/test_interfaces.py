import pytest
from sequences import load_sample
from web.clients import serve_campaign

import repairbay
from repairbay.core import limits

TANKS_CSV = "name,max dt,max ost\nBär,9,8\nLuchs,7,7\n"


@pytest.fixture
def sheet_path(working_directory):
    (path := working_directory / "new.csv").write_text(TANKS_CSV, encoding="utf-8")
    return path


def test_import_is_one_entry_that_undo_and_redo_cover(hummel_campaign, sheet_path):
    before = hummel_campaign.state
    entry = hummel_campaign.import_sheet(sheet_path, kind="tank")
    assert (entry.command, entry.headline) == (
        ("import", "new.csv", "--kind", "tank"),
        "Imported 2 tanks from new.csv.",
    )
    hummel_campaign.undo()
    assert hummel_campaign.state == before
    hummel_campaign.redo()
    assert hummel_campaign.state.tank["Bär"].dt == 9


@pytest.mark.parametrize("revert", [lambda campaign: campaign.undo(2), lambda campaign: campaign.battle(after="10m")])
def test_import_is_replayed_without_its_file(hummel_campaign, sheet_path, revert):
    hummel_campaign.downtime()
    hummel_campaign.repair("Grille", dice=[10, 10])
    hummel_campaign.import_sheet(str(sheet_path), kind="tank")
    sheet_path.unlink()
    revert(hummel_campaign)
    assert (hummel_campaign.state.tank["Grille"].dt, hummel_campaign.state.tank["Luchs"].dt) == (5, 7)


def test_add_is_replayed_when_an_earlier_entry_is_undone(hummel_campaign):
    hummel_campaign.repair("Grille", dice=[10, 10])
    hummel_campaign.add("tank", "Luchs", max_dt=7, max_ost=7)
    hummel_campaign.undo(1)
    assert (hummel_campaign.state.tank["Grille"].dt, hummel_campaign.state.tank["Luchs"].dt) == (5, 7)


def test_cli_prints_one_line_per_invalid_row(run_cli, sheet_path):
    run_cli("new camp --game hummel")
    assert run_cli("import new.csv --kind tank").exit_status == 0
    second_result = run_cli("import new.csv --kind tank")
    assert (second_result.exit_status, len(second_result.stderr.splitlines())) == (2, 3)
    assert "--kind: tank or spares" in run_cli("import new.csv").stderr
    assert "cannot be read" in run_cli("import absent.csv --kind tank").stderr


def test_upload_requires_the_grant_and_is_idempotent(sheet_path):
    def upload(client, content=TANKS_CSV):
        query = {"kind": "tank", "file": "C:\\Users\\gm\\new.csv"}
        return client.post("/api/import", params=query, content=content, headers={"Idempotency-Key": "one"})

    with serve_campaign(load_sample("hummel"), shared=True) as client:
        gm = client("GM")
        assert [upload(client(seat)).status_code for seat in (None, "Onlookers", "Bison")] == [401, 403, 403]
        assert upload(gm, b" " * (limits.MAX_SHEET_BYTES + 1)).status_code == 413
        assert "Row 2, column B" in upload(gm, TANKS_CSV.replace("9", "x")).json()["error"]
        assert gm.post_command("import", {"file": str(sheet_path), "kind": "tank"}).status_code == 400
        gm.post("/api/seats", json={"name": "Helper", "grants": ["editing"]})
        first, second = (upload(client("Helper")).json() for _ in range(2))
        assert first == second
        assert (first["number"], first["given_by"], first["command"][1]) == (1, "Helper", "new.csv")
        assert "/api/import" in gm.get("/api/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("options", "name"), [({}, "roster"), ({"kind": "tank", "blank": True}, "tank-blank"), ({"log": True}, "log")]
)
def test_download_equals_the_export_and_has_a_file_name(hummel_campaign, options, name):
    expected = hummel_campaign.export(format="csv", **options).encode()
    with serve_campaign(load_sample("hummel")) as client:
        response = client().get("/api/export", params={"format": "csv", **options})
    assert (response.content, response.headers["content-type"]) == (expected, "text/csv; charset=utf-8")
    assert response.headers["content-disposition"] == f'attachment; filename="hummel-{name}.csv"'


def test_roster_with_bom_and_crlf_loads_and_other_encodings_are_rejected(hummel_campaign, working_directory):
    hummel_campaign.rename("Bison", "Bär")
    for file_format in "toml", "json":
        text, path = (
            hummel_campaign.export(format=file_format).replace("\n", "\r\n"),
            working_directory / f"party.{file_format}",
        )
        path.write_bytes(text.encode("utf-8-sig"))
        assert repairbay.load(path).state == hummel_campaign.state
        for encoding in "utf-16", "cp1252":
            path.write_bytes(text.encode(encoding))
            with pytest.raises(repairbay.BadInput, match="not UTF-8"):
                repairbay.load(path)
