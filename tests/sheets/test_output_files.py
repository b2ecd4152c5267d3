"""`export --output`, and xlsx workbooks."""

import io
import json
from copy import replace

import openpyxl
import pytest
from sequences import load_sample, play_random_commands
from web.clients import serve_campaign

import repairbay

SPECIAL_NAMES = [
    "007",
    "1E5",
    "=1+1",
    "+1",
    "@A1",
    "{=A1}",
    "'=1",
    "#N/A",
    "TRUE",
    "12/15",
    "_x0041_",
    "<r>x</r>",
    "http://a.b",
]


def read_cells(file):
    return list(openpyxl.load_workbook(file).active.iter_rows())


@pytest.mark.parametrize("seed", range(2))
def test_workbook_imports_back(game, seed, working_directory):
    with load_sample(game, seed) as campaign, repairbay.load({"game": game}) as copy:
        play_random_commands(campaign, seed, 40 * seed)
        copy.import_sheet(campaign.export(output=working_directory / "party.xlsx"))
        assert copy.state == replace(campaign.state, time=copy.state.time)


def test_text_stays_text_and_numbers_stay_numbers(working_directory):
    party = {"game": "mecha", "character": {name: {"mechanics": -1} for name in SPECIAL_NAMES}}
    with repairbay.load(party) as campaign, repairbay.load({"game": "mecha"}) as copy:
        copy.import_sheet(campaign.export(output="party.xlsx", kind="character"))
        assert copy.state == campaign.state
    rows = read_cells("party.xlsx")[1:]
    assert {(name.data_type, name.number_format, score.value) for _, name, score in rows} == {("s", "@", -1)}
    assert {"007", "=1+1", "+1", "{=A1}"} <= {name.value for _, name, _ in rows}


def test_blank_workbook_keeps_pairs_from_becoming_dates(hummel_campaign, working_directory):
    sheet = openpyxl.load_workbook(hummel_campaign.export(output="blank.xlsx", kind="tank", blank=True)).active
    (column,) = (cell.column_letter for cell in sheet[1] if cell.value == "dt")
    assert (sheet.max_row, sheet.column_dimensions[column].number_format) == (1, "@")


def test_log_workbook_is_downloaded():
    campaign = load_sample("hummel")
    campaign.repair("Grille", dice=[10, 10])
    with serve_campaign(campaign) as client:
        response = client().get("/api/export", params={"format": "xlsx", "log": True})
    assert response.headers["content-disposition"] == 'attachment; filename="hummel-log.xlsx"'
    entry = {heading.value: cell.value for heading, cell in zip(*read_cells(io.BytesIO(response.content)), strict=True)}
    assert (entry["entry"], entry["dice"]) == (1, "d10: 10 10")


def test_output_is_not_accepted_over_http(working_directory):
    with serve_campaign(load_sample("hummel")) as client:
        assert client().get("/api/export", params={"output": "party.toml"}).status_code == 400
        assert client().post_command("export", {"output": "party.toml"}).status_code == 400
    assert list(working_directory.glob("party*")) == []


@pytest.mark.parametrize(
    ("options", "expected_file"),
    [
        ("--output a.toml", "a.toml"),
        ("--output a.JSON", "a.JSON"),
        ("--output 'Session 3.5'", "Session 3.5.toml"),
        ("--output a.txt --format json", "a.txt"),
    ],
)
def test_saved_roster_reads_back(run_cli, options, expected_file):
    run_cli("new camp --game hummel --sample")
    run_cli("rename Bison Bär")
    assert run_cli(f"export {options}").stdout == f"Saved as {expected_file}.\n"
    with repairbay.open("camp") as campaign, repairbay.load(expected_file) as copy:
        assert copy.state == campaign.state


def test_json_option_reports_the_file(run_cli, working_directory):
    run_cli("new camp --game hummel --sample")
    assert json.loads(run_cli("export --output a.csv --json").stdout) == {"file": "a.csv"}
    assert (working_directory / "a.csv").read_text(encoding="utf-8-sig").startswith("kind,name,")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--output kept.toml", "already exists"),
        ("--output camp.repairbay --format toml", "already exists"),
        ("--output a.xls", ".csv or .xlsx"),
        ("--output a.csv --format json", "Make them agree"),
        ("--output Con", "Windows reserves"),
        ("--output 'a: b.toml'", "cannot be the name of a file"),
        ("--output absent/a.toml", "cannot be made"),
        ("--output ./", "--output is the directory"),
        ("--format xlsx", "--output FILE.xlsx"),
    ],
)
def test_bad_output_writes_nothing(run_cli, working_directory, options, expected):
    run_cli("new camp --game hummel --sample")
    (working_directory / "kept.toml").write_text("kept")
    before = {path: path.read_bytes() for path in working_directory.iterdir()}
    result = run_cli(f"export {options}")
    assert (result.exit_status, {path: path.read_bytes() for path in working_directory.iterdir()}) == (2, before)
    assert expected in result.stderr
