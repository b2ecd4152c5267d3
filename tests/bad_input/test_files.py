"""Rosters and sheets with a corrupted value or corrupted bytes."""

import csv
import io
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest
from bad_input import strategies
from bad_input.assertions import (
    assert_readable_message,
    assert_renders_in_every_medium,
    assert_succeeds_or_fails_cleanly,
    limit_examples,
)
from hypothesis import given
from hypothesis import strategies as st
from sequences import load_sample, play_random_commands

import repairbay
from repairbay.formats.roster import to_roster

BYTE_FRAGMENTS = [
    *(bytes([byte]) for byte in b"\0\xff\r\n\"',;=[]{}<>.-#\\0"),
    *(b"", b"nan", b"1e999", b"9" * 5_000, b"[" * 3_000, b"\\ud800", b"\\u0000", b"null", b"2020-01-01", b"&#0;"),
]


@st.composite
def corrupted_bytes(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        offset = draw(st.integers(0, len(content)))
        rest = content[max(offset + draw(st.sampled_from([0, 1, 1, 3, 20, -20, len(content)])), 0) :]
        content = content[:offset] + draw(st.sampled_from(BYTE_FRAGMENTS)) + rest
    return content


def assert_loads_or_fails_cleanly(roster):
    try:
        campaign = repairbay.load(roster)
    except repairbay.BadInput as error:
        assert_readable_message(str(error))
        return
    assert_renders_in_every_medium(campaign, campaign.state)
    assert repairbay.load(to_roster(campaign.state)).state == campaign.state
    play_random_commands(campaign, 0, 2)


def iter_key_locations(mapping):
    for key, value in mapping.items():
        yield mapping, key
        if isinstance(value, dict):
            yield from iter_key_locations(value)


@limit_examples(60)
@given(st.data())
def test_a_roster_with_an_invalid_value_loads_or_fails_cleanly(game, data):
    campaign = load_sample(game)
    play_random_commands(campaign, data.draw(st.integers(0, 9)), 3)
    roster = to_roster(campaign.state)
    locations = list(iter_key_locations(roster))
    mapping, key = locations[data.draw(st.integers(0, len(locations) - 1))]
    match data.draw(st.sampled_from(["value", "value", "key", "delete"])):
        case "value":
            mapping[key] = data.draw(strategies.python_values)
        case "key":
            mapping[data.draw(strategies.scalars)] = mapping.pop(key)
        case "delete":
            del mapping[key]
    assert_loads_or_fails_cleanly(roster)


@pytest.mark.parametrize("file_format", ["toml", "json"])
@limit_examples(30)
@given(st.data())
def test_a_corrupted_roster_file_loads_or_fails_cleanly(game, file_format, working_directory, data):
    path = working_directory / f"party.{file_format}"
    path.write_bytes(data.draw(corrupted_bytes(load_sample(game).export(format=file_format).encode())))
    assert_loads_or_fails_cleanly(path)


def assert_imports_or_fails_cleanly(game, directory, content):
    (directory / "sheet").write_bytes(content)
    assert_succeeds_or_fails_cleanly(repairbay.load({"game": game}), "import", {"file": "sheet"})


def draw_rows(game, data, invalid_cells):
    rows = list(csv.reader(io.StringIO(load_sample(game).export(format="csv").lstrip("\ufeff"))))
    for _ in range(data.draw(st.integers(0, 2))):
        row = rows[data.draw(st.integers(0, len(rows) - 1))]
        row[data.draw(st.integers(0, len(row) - 1))] = data.draw(invalid_cells | st.sampled_from(rows[0]))
    return rows


@limit_examples(40)
@given(st.data())
def test_a_corrupted_csv_imports_or_fails_cleanly(game, working_directory, data):
    text = io.StringIO()
    csv.writer(text).writerows(draw_rows(game, data, strategies.strings))
    content = text.getvalue().encode(errors="surrogatepass")
    assert_imports_or_fails_cleanly(game, working_directory, data.draw(st.just(content) | corrupted_bytes(content)))


@limit_examples(20)
@given(st.data())
def test_a_corrupted_workbook_imports_or_fails_cleanly(game, working_directory, data):
    cells = [True, -1, 0.5, 1e308, 2**70, "=A1", "#REF!", date(2020, 1, 1), time(1, 2, 3), timedelta(days=10**7)]
    workbook, saved, repacked = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in draw_rows(game, data, st.sampled_from(cells)):
        workbook.active.append(row)
    workbook.active.merge_cells(data.draw(st.sampled_from(["A30:B31", "A1:B1", "B2:C3"])))
    workbook.save(saved)
    with zipfile.ZipFile(saved) as parts, zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as archive:
        corrupted_name = data.draw(st.sampled_from([None, None, *["xl/worksheets/sheet1.xml"] * 4, *parts.namelist()]))
        for name in parts.namelist():
            part = parts.read(name)
            archive.writestr(name, data.draw(corrupted_bytes(part)) if name == corrupted_name else part)
    content = repacked.getvalue()
    assert_imports_or_fails_cleanly(
        game, working_directory, content if corrupted_name else data.draw(st.just(content) | corrupted_bytes(content))
    )
