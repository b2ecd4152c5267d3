import io
import re
import zipfile
from datetime import date, time

import openpyxl
import pytest

from repairbay.core import limits

TANKS = [["Name", "Max DT", "Max OST"], [88, 17.0, "12"]]


def build_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return workbook


def rewrite_xml(workbook, old, new):
    """Return `workbook` as bytes with the regex `old` replaced by `new`, for markup that openpyxl cannot write."""
    saved, output = io.BytesIO(), io.BytesIO()
    workbook.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, re.sub(old, new, source.read(name)))
    return output.getvalue()


def add_shared_string(workbook, text):
    """Return `workbook` as bytes, with each cell that says "shared" pointing to `text` in the shared string table."""
    saved = io.BytesIO(rewrite_xml(workbook, rb't="inlineStr"><is><t>shared</t></is>', b't="s"><v>0</v>'))
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{text}</t></si></sst>")
    return saved.getvalue()


def test_shared_string_is_read(import_sheet):
    assert list(
        import_sheet("hummel", add_shared_string(build_workbook(Sheet=[TANKS[0], ["shared", 1, 1]]), "Bär"), "tank")[
            0
        ].tank
    ) == ["Bär"]


@pytest.mark.parametrize(
    ("sheets", "options"),
    [
        ({"Sheet1": [[], ["Platoon"], *TANKS]}, {}),
        ({"Notes": [["Name"], ["Remember"]], "Ours": TANKS}, {}),
        ({"Foes": [TANKS[0], ["Foe", 1, 1]], "Tanks": TANKS}, {}),
        ({"Tanks": [TANKS[0], ["Foe", 1, 1]], "Ours": TANKS}, {"sheet": "ours"}),
    ],
)
def test_worksheet_is_selected_by_option_name_or_header(import_sheet, sheets, options):
    state, entry = import_sheet("hummel", build_workbook(**sheets), "tank", **options)
    assert {name: (tank.max_dt, tank.max_ost) for name, tank in state.tank.items()} == {"88": (17, 12)}
    assert entry.working[0].startswith("Read the sheet") == (len(sheets) > 1)


def test_two_matching_worksheets_are_rejected(get_import_error):
    assert "--sheet: 'Ours' or 'Foes'" in get_import_error("hummel", build_workbook(Ours=TANKS, Foes=TANKS), "tank")


def test_vertically_merged_cell_repeats_and_horizontally_merged_cell_is_rejected(import_sheet, get_import_error):
    rows = [["Arms"], ["Machine", "Weapon", "Max ammo"], ["Kestrel", "Rifle", 3], [None, "Sabre", 0]]
    party = {"character": {"Io": {}}, "machine": {"Kestrel": {"pilot": "Io", "max_durability": 9}}}
    workbook = build_workbook(Sheet=rows)
    workbook.active.merge_cells("A1:C1")
    workbook.active.merge_cells("A3:A4")
    assert list(import_sheet("mecha", workbook, "weapon", party)[0].machine["Kestrel"].weapon) == ["Rifle", "Sabre"]
    workbook.active.merge_cells("B4:C4")
    assert "Row 4, column C (Max ammo): It is merged" in get_import_error("mecha", workbook, "weapon", party)


def test_formula_requires_a_cached_result(import_sheet, get_import_error):
    workbook = build_workbook(Sheet=[["name", "factor", "pounds per point", "damage"], ["A", 5, 0.1 + 0.2, "=1+2"]])
    assert "Row 2, column D (damage): Its formula has no saved result" in get_import_error("lur-asko", workbook, "tech")
    prefixed = rewrite_xml(workbook, rb"<f>(.*?)</f>", rb'<x:f xmlns:x="other">\1</x:f>')
    assert "Its formula has no saved result" in get_import_error("lur-asko", prefixed, "tech")
    calculated = rewrite_xml(workbook, rb"</f><v ?/>|</f><v></v>", b"</f><v>3</v>")
    tech = import_sheet("lur-asko", calculated, "tech")[0].tech["A"]
    assert (tech.damage, tech.pounds_per_point) == (3, 0.3)


@pytest.mark.parametrize(
    ("value", "expected"), [(date(2026, 5, 1), "made a date"), (time(1, 5), "made a time"), ("#DIV/0!", "#DIV/0!")]
)
def test_dates_and_errors_are_rejected_only_in_imported_columns(import_sheet, get_import_error, value, expected):
    assert (
        import_sheet("hummel", build_workbook(Sheet=[[*TANKS[0], "Seen"], [*TANKS[1], value]]), "tank")[0].tank["88"].dt
        == 17
    )
    message = get_import_error(
        "hummel", build_workbook(Sheet=[[], [None, *TANKS[0], "DT"], [None, *TANKS[1], value]]), "tank"
    )
    assert "Row 3, column E (DT)" in message
    assert expected in message


@pytest.mark.parametrize("progress", [time(1, 30), 90, "90", "1h30m"])
def test_duration_is_read_from_a_time_a_number_or_text(import_sheet, progress):
    state, _ = import_sheet(
        "lur-asko", build_workbook(Sheet=[["name", "factor", "progress"], ["A", 5, progress]]), "vehicle"
    )
    assert state.vehicle["A"].progress == 90


def test_workbook_above_the_memory_limits_is_rejected(get_import_error):
    workbook = build_workbook(Sheet=TANKS)
    padded = rewrite_xml(workbook, b"<sheetData>", b"<sheetData>" + b" " * limits.MAX_UNPACKED_BYTES)
    assert "unpacks to more than the limit" in get_import_error("hummel", padded, "tank")
    repeated = add_shared_string(build_workbook(Sheet=[*TANKS, *[["shared"]] * 700]), "x" * 30_000)
    assert "unpacks to more than the limit" in get_import_error("hummel", repeated, "tank")
    workbook.active["XFD1048576"] = 1
    assert "Cell XFD1048576 is filled" in get_import_error("hummel", workbook, "tank")


def test_corrupt_workbook_is_rejected(get_import_error):
    workbook = build_workbook(Sheet=TANKS)
    for content in rewrite_xml(workbook, b"", b"")[:-40], rewrite_xml(workbook, b"</sheetData>", b""):
        assert "it is damaged" in get_import_error("hummel", content, "tank")
