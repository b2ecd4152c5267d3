"""Sheet layouts: paired values, damage columns, shortened headings and one unit in each column."""

from datetime import date

import openpyxl
import pytest

PILOTS = {"character": {"Io": {}}}
MACHINES = PILOTS | {"machine": {"Kestrel": {"pilot": "Io", "max_durability": 90}}}


def build_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


@pytest.mark.parametrize(
    "content",
    [
        "Name,DT,OST\nPuma,12/15,8 / 11",
        "Name,DT,OST\nPuma,12 of 15,'8/11",
        "Name,DT (cur/max),OST / Max OST\nPuma,12/15,8/11",
        "Name,DT,Max DT,Max OST\nPuma,12/15,15,8/11",
        "Name,DT,Max,OST,Max\nPuma,12,15,8,11",
        "Name,Max DT,Damage,Max OST,OST damage\nPuma,15,3,11,3",
        "Name,Max DT,Dmg taken,Max OST,OST dmg\nPuma,15,3,11,3",
        "Name,DT,Damage,Max OST,OST left\nPuma,12/15,3,11,8",
        "Name,Puma\nDT,12/15\nOST,8/11",
        build_workbook([["Name", "DT", "OST"], ["Puma", "12/15", "8/11"]]),
    ],
)
def test_gauge_layouts_give_the_same_tank(import_sheet, content):
    tank = import_sheet("hummel", content, "tank")[0].tank["Puma"]
    assert (tank.dt, tank.max_dt, tank.ost, tank.max_ost) == (12, 15, 8, 11)


@pytest.mark.parametrize("columns", ["Durability\nHawk,Io,70/90", "Max Dur,Damage\nHawk,Io,90,20"])
def test_pair_or_damage_column_sets_machine_durability(import_sheet, columns):
    machine = import_sheet("mecha", f"Name,Pilot,{columns}", "machine", PILOTS)[0].machine["Hawk"]
    assert (machine.durability, machine.max_durability) == (70, 90)


def test_weapon_damage_is_not_missing_ammunition(import_sheet):
    state, entry = import_sheet("mecha", "Machine,Name,Ammo,Damage\nKestrel,Rifle,4/6,2", "weapon", MACHINES)
    rifle = state.machine["Kestrel"].weapon["Rifle"]
    assert (rifle.ammo, rifle.max_ammo) == (4, 6)
    assert entry.working == ("Left out column D (Damage), which is no weapon field.",)


@pytest.mark.parametrize(
    "columns",
    ["Speed reserve\nRover,2,96/130", "Speed damage\nRover,2,34", "Spd dmg\nRover,2,34", "Damage\nRover,2,34"],
)
def test_pair_or_damage_column_sets_item_reserve(import_sheet, columns):
    assert import_sheet("chronology", f"Name,Spd,{columns}", "item")[0].item["Rover"].reserves == {"speed": 96}


def test_vehicle_damage_is_its_own_field(import_sheet):
    cart = import_sheet("lur-asko", "Name,Fact.,Dmg,Eng\nCart,10,12,1", "vehicle")[0].vehicle["Cart"]
    assert (cart.factor, cart.damage, cart.failures) == (10, 12, {"engine": 1})


def test_every_inferred_or_ignored_column_is_reported(import_sheet):
    text = "Name,Max DT,Damage,Max OST,Dex,Mech,HP,Buffer,Buf\nMaus,20,3,10,2,4,9,1,5\nLuchs,9,-,8"
    state, entry = import_sheet("hummel", text, "tank")
    maus = state.tank["Maus"]
    assert (maus.dt, maus.dexterity, maus.mechanicon, maus.buffer, state.tank["Luchs"].dt) == (17, 2, 4, 1, 9)
    assert entry.working[:4] == (
        "Read column C (Damage) as damage to DT.",
        "Read column E (Dex) as Dexterity.",
        "Read column F (Mech) as MechaniCon.",
        "Left out column G (HP), which is no tank field.",
    )
    assert entry.working[4].startswith("Left out column I (Buf)")


@pytest.mark.parametrize(
    ("game", "kind", "text", "expected"),
    [
        ("hummel", "tank", "Name,DT,OST\nA,15/12,8/11", "column B (DT): DT is 15, which is above its max DT of 12"),
        ("hummel", "tank", "Name,DT,Max DT,OST\nA,12/15,16,8/11", "max DT as 16, but another cell gives 15"),
        ("hummel", "tank", "Name,DT,OST\nA,12/15,8/11\nB,12,8/11", "Row 3: B is a new tank, so it needs its max DT"),
        ("hummel", "tank", "Name,DT,Damage,OST\nA,12/15,4,8/11", "leaves 11 of 15, but DT is given as 12"),
        ("hummel", "tank", "Name,Max DT,Damage,OST\nA,15,16,8/11", "column C (Damage): Damage of 16 is more than"),
        ("hummel", "tank", "Name,Max DT,Damage,OST\nA,15,-3,8/11", "column C (Damage): '-3' is too small"),
        ("hummel", "tank", "Name,Max,Max OST,Dex,Dext\nA,1,1,1,1", "both give Dexterity"),
        ("hummel", "tank", "Name,DT,OST", "no tank rows after its header"),
        ("chronology", "item", "Name,Speed,Speed reserve\nA,2,96/120", "the maximum speed reserves is 130"),
        ("chronology", "item", "Name,Speed,Will,Damage\nA,2,1,5", "such as 'speed damage' or 'will damage'"),
        ("chronology", "item", "Name,Speed,Will damage\nA,2,5", "no will in its reserves"),
        ("chronology", "item", "Name,Speed,Ref\nA,2,1", "column C (Ref) could be references or reflex"),
        ("lur-asko", "vehicle", "Name,Factor,Damage\nA,10,3/10", "column C (Damage): '3/10' is not a number"),
    ],
)
def test_contradictory_or_ambiguous_cell_is_rejected(get_import_error, game, kind, text, expected):
    assert expected in get_import_error(game, text, kind)


@pytest.mark.parametrize("cell", ["15-Dec", "Dec-15", "15. Dez", "12/15/2026", "2026-12-15", date(2026, 12, 15)])
def test_pair_that_became_a_date_is_rejected_with_the_fix(get_import_error, cell):
    rows = [["Name", "DT", "OST"], ["Puma", cell, "8/11"]]
    content = build_workbook(rows) if isinstance(cell, date) else "\n".join(map(",".join, rows))
    message = get_import_error("hummel", content, "tank")
    assert "Row 2, column B (DT): The spreadsheet has made a date" in message
    assert "12 of 15" in message


@pytest.mark.parametrize(
    "content",
    [
        "Name,Puma,Luchs\nMax DT,15,9\nMax OST,11,8\nDex,2",
        "Platoon\n\n;Puma;Luchs\nMax DT;15;9\nMax OST;11;8\nDex;2;",
        "Stat,Puma,Luchs\nMax DT,15,9\nMax OST,11,8\nDex,2,",
        build_workbook([[None, "Tank", "Puma", "Luchs"], [None, "DT", "15/15", "9/9"], [None, "Max OST", 11, 8]]),
    ],
)
def test_sheet_with_one_unit_per_column_is_transposed(import_sheet, content):
    state, entry = import_sheet("hummel", content, "tank")
    assert {name: (tank.max_dt, tank.max_ost) for name, tank in state.tank.items()} == {
        "Puma": (15, 11),
        "Luchs": (9, 8),
    }
    assert entry.working[0] == "Read one unit from each column."


def test_transposed_sheet_reports_its_own_coordinates(get_import_error):
    lines = get_import_error(
        "hummel", "Name,Puma,Luchs,puma\nMax DT,15,x,1\nMax OST,11,8,1\nPaint,red", "tank"
    ).splitlines()
    assert lines[0] == "sheet.csv has 2 bad columns, so nothing was imported."
    assert lines[1].startswith("Column C, row 2 (Max DT):")
    assert "Column D, row 1 (Name): The name 'puma' is taken by column B" in lines[2]
    assert lines[-1] == "Left out row 4 (Paint), which is no tank field."


def test_transposed_party_sheet_sets_the_stock(import_sheet):
    party = import_sheet("lur-asko", "Coins,40\nPlace,city", "party")[0].party
    assert (party.coins, party.place) == (40, "city")
