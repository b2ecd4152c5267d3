import pytest

from repairbay.core import limits

CANONICAL_CSV = "name,factor,pounds_per_point,deactivated\nSeñal,17,1.5,true\nOld Tom,5,1234.25,false\n"
CSV_VARIANTS = {
    "semicolons": "name;factor;pounds_per_point;deactivated\nSeñal;17;1,5;WAHR\nOld Tom;5;1.234,25;FALSCH\n",
    "tabs": CANONICAL_CSV.replace(",", "\t"),
    "windows": "\ufeff" + CANONICAL_CSV.replace("\n", "\r\n"),
    "old mac": CANONICAL_CSV.replace("\n", "\r"),
    "sep line": "sep=;\n" + CANONICAL_CSV.replace(",", ";"),
    "headings": CANONICAL_CSV.replace("name,factor,pounds_per_point", "Tech, FACTOR ,Pounds per Point"),
    "title and gaps": "Our techs; March,,,\n\n" + CANONICAL_CSV.replace("\n", "\n,,,\n"),
    "indented": "".join(f",{line}\n" for line in CANONICAL_CSV.splitlines()),
    "numbers": CANONICAL_CSV.replace("17", "17.0").replace("1234.25", '"1,234.25"').replace("1.5", "1.5E+00"),
    "decomposed": CANONICAL_CSV.replace("ñ", "n\u0303"),
    "ticks": CANONICAL_CSV.replace("true", "x").replace("false", "-"),
    "header again": CANONICAL_CSV.replace("Old", CANONICAL_CSV.splitlines()[0] + "\nOld"),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variant_imports_the_same_party(import_sheet, variant):
    state, _ = import_sheet("lur-asko", CSV_VARIANTS[variant], "tech")
    assert state == import_sheet("lur-asko", CANONICAL_CSV, "tech")[0]
    assert (state.tech["Señal"].factor, state.tech["Old Tom"].pounds_per_point) == (17, 1234.25)


def test_ignored_rows_and_columns_are_reported(import_sheet):
    text = "Platoon\nName,Max DT,Maximum OST,Current DT,Bufer,Kind,\nBär,9,8,4,2,light,red\n,,,,,see notes\n"
    state, entry = import_sheet("hummel", text, "tanks")
    assert (state.tank["Bär"].dt, state.tank["Bär"].buffer) == (4, 0)
    assert entry.working == (
        "Left out column E (Bufer), which is no tank field. Did you mean buffer?",
        "Left out column F (Kind), which is no tank field.",
        "Left out column G (no heading), which is no tank field.",
        "Left out row 1, above the header.",
        "Left out row 4, with nothing in a known column.",
    )


def test_every_invalid_row_is_reported_with_its_coordinates(get_import_error):
    text = 'Title\n\nName,Max DT,Max OST,DT,Notes\nA,9,8,,"two\nlines"\nB,x,-1\n\nC,9,8,12\na,9,8\nOld,9,8\n,9,8\n'
    lines = get_import_error("hummel", text, "tank", {"tank": {"OLD": {"max_dt": 1, "max_ost": 1}}}).splitlines()
    assert lines[0] == "sheet.csv has 5 bad rows, so nothing was imported."
    assert [line.partition(":")[0] for line in lines[1:7]] == [
        "Row 5, column B (Max DT)",
        "Row 5, column C (Max OST)",
        "Row 7, column D (DT)",
        "Row 8, column A (Name)",
        "Row 9, column A (Name)",
        "Row 10, column A (Name)",
    ]
    assert "taken by row 4" in lines[4]
    assert "taken by the party's tank OLD" in lines[5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('name,coins\nparty,"1,200"', "'1,200' is ambiguous"),
        ("name,coins\nparty,1.000", "Write 1000 or 1."),
        ("coins;tech_materials\n1;1,125", "Write 1125 or 1,1250."),
        ("coins;tech_materials;vehicle_materials\n1;1.125;2,5", "ambiguous"),
        ("coins,tech_materials\n1,2,5", "more cells than the header"),
        ("coins,Coins\n1,2", "columns A (coins) and B (Coins) both give coins"),
        ('coins,place\n1,"city\n2,field', "Row 2 has a quotation mark"),
        ("coins,place\n#REF!,city", "gives the error #REF!"),
        ("coins\n1\n2", "The party has a row already"),
        ("coins,place\n1,cité".encode("cp1252"), "Line 2 is not UTF-8"),
        ("coins\n1".encode("utf-16"), "not UTF-8"),
        ("coins\n1".encode("utf-16-le"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0", "old xls workbook, or has a password"),
        ("", "It is empty"),
        ("coins,place", "no party rows"),
        ("colour\nred", "None of its first 50 rows is a header"),
        pytest.param("coins\n" + "\n" * limits.MAX_SHEET_ROWS + "1", "at most 5,000 rows", id="long"),
        pytest.param("coins\n" + "," * limits.MAX_SHEET_COLUMNS + "1", "Cell GS2 is filled", id="wide"),
        pytest.param(" " * (limits.MAX_SHEET_BYTES + 1), "at most 5 MB", id="large"),
    ],
)
def test_ambiguous_or_malformed_file_is_rejected_with_the_cause(get_import_error, text, expected):
    assert expected in get_import_error("lur-asko", text, "party")


def test_decimal_mark_is_inferred_from_other_cells(import_sheet):
    assert (
        import_sheet("lur-asko", "tech_materials;vehicle_materials\n1,125;2,5", "party")[0].party.tech_materials
        == 1.125
    )


@pytest.mark.parametrize(("row", "expected"), [("Total,7", "row of totals"), ("Updated: March,", "looks like a note")])
def test_footer_row_is_rejected(get_import_error, row, expected):
    assert expected in get_import_error("mecha", f"name,mechanics\nIo,7\n{row}", "character")


def test_missing_column_is_reported_once(get_import_error):
    message = get_import_error("hummel", "name,max dt,max os\nA,1,1\nB,1,1", "tank")
    assert "no column for max_ost" in message
    assert "Did you mean max_ost?" in message
    assert "Row" not in message


@pytest.mark.parametrize(
    "text",
    [
        'name,scores,reserves\nRover,"speed=2, will=-1",speed=96',
        "name,scores,reserves\nRover,Speed +2; Will: -1,speed 96",
        'name,scores,reserves\nRover,"speed=2\nwill=-1",speed=96',
        "Name,Speed,Will,Strength,Speed reserve\nRover,2,-1,,96",
        "name,scores.speed,Will score,Reserves (speed)\nRover,2,-1,96",
    ],
)
def test_dict_field_is_read_from_one_cell_or_one_column_per_key(import_sheet, text):
    rover = import_sheet("chronology", text, "item")[0].item["Rover"]
    assert (rover.scores, rover.reserves) == ({"speed": 2, "will": -1}, {"speed": 96, "will": 100})


def test_dict_with_free_keys_is_read_from_columns(import_sheet):
    state, _ = import_sheet("chronology", "name,Repair skill,skills: optics\nAda,1,\nBo,0,3", "character")
    assert [character.skills for character in state.character.values()] == [{"Repair": 1}, {"Repair": 0, "optics": 3}]


def test_row_may_refer_to_a_later_row(import_sheet):
    text = (
        "kind,name,machine,max ammo,pilot,max durability,lost\n"
        'weapon,Rifle,kestrel,12\nmachine,Kestrel,,,io,90,"Left Arm, head"\ncharacter,Io\n'
    )
    kestrel = import_sheet("mecha", text)[0].machine["Kestrel"]
    assert (kestrel.pilot, kestrel.lost, kestrel.weapon["Rifle"].ammo) == ("Io", ("left_arm", "head"), 12)
    state, entry = import_sheet("mecha", text, "character")
    assert (list(state.character), state.machine) == (["Io"], {})
    assert entry.working == ("Left out 2 rows of another kind.",)


def test_dangling_reference_is_reported_unless_its_target_row_is_invalid(get_import_error):
    text = "kind,name,max dt,max ost,fits\ntank,A,x,1\nspares,S,,,A\nspares,T,,,Z\ntnak,U,1,1"
    lines = get_import_error("hummel", text).splitlines()[1:]
    assert [line.partition(":")[0] for line in lines] == [
        "Row 2, column C (max dt)",
        "Row 4, column E (fits)",
        "Row 5, column A (kind)",
    ]


@pytest.mark.parametrize(
    ("game", "kind", "text", "expected"),
    [
        ("mecha", "character", "kind,name\ncharacter,A\ncharacter,a", "Row 3, column B (name)"),
        ("hummel", "tank", "name,max dt,max ost,ost\nA,1,1,2", "Row 2, column D (ost)"),
        ("chronology", "item", "name,scores,reserves\nA,speed=2,will=5", "Row 2, column C (reserves)"),
    ],
)
def test_conflict_is_reported_in_the_column_of_its_field(get_import_error, game, kind, text, expected):
    assert expected in get_import_error(game, text, kind)
