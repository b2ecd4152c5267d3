"""Inputs past each stated limit, for limits.py. Each `prepare_*` builds one, and returns the call to time."""

import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
import tomli_w

import repairbay
from repairbay.core import limits
from repairbay.core.game import find_game

TimedCall = Callable[[], object]
DAMAGED_TANK = {"max_dt": 9, "dt": 1, "max_ost": 9, "mechanicon": 2, "dexterity": 2}
CSV_HEADER = "name,max_dt,max_ost\n"


class LimitCase(NamedTuple):
    name: str
    sizes: tuple[int, int]  # just past the limit, and far past it
    expected_text: str  # in the error, to show that the intended limit caused it
    prepare: Callable[[int], TimedCall]


def build_tanks(count: int = 1, **fields: Any) -> dict[str, Any]:
    """Return a roster of `count` damaged tanks with `fields`, and the undamaged worker A."""
    tanks = {f"T{index}": DAMAGED_TANK | fields for index in range(count)}
    return {"game": "hummel", "tank": tanks | {"A": DAMAGED_TANK | {"dt": 9}}}


def prepare_command(roster: dict[str, Any] | str, verb: str, **arguments: Any) -> TimedCall:
    """`roster` can be a game's name, for its sample party."""
    campaign = repairbay.load(find_game(roster).sample if isinstance(roster, str) else roster)
    return lambda: campaign.run(verb, arguments)


def prepare_varied_plan(tank_count: int) -> TimedCall:
    """Stay within the limits on points, but vary the pools, each of which gives every tank more outcomes."""
    roster = build_tanks(tank_count, max_dt=2_000)
    for index, tank in enumerate(roster["tank"].values()):
        tank["mechanicon"] = index % 8
    return prepare_command(roster, "plan")


def prepare_mecha_odds(max_durability: int) -> TimedCall:
    campaign = repairbay.load(find_game("mecha").sample)
    campaign.edit("Petrel", max_durability=max_durability, durability=1)
    campaign.rules("percent_of", "missing")
    return lambda: campaign.odds("Petrel")


def prepare_risky_odds(part_count: int, **arguments: Any) -> TimedCall:
    item = {"scores": {"speed": 10}, "reserves": {"speed": 50}, "tools": ["torch"], "without_tools": "risky"}
    roster = {
        "game": "chronology",
        "party": {"parts": {"standard": part_count}},
        "character": {"A": {"ingenuity": -3, "skills": {"repair": 0}}},
        "item": {"T": item},
    }
    return prepare_command(roster, "odds", item="T", by="A", **arguments)


def prepare_vehicle_command(damage: int, verb: str, **arguments: Any) -> TimedCall:
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": limits.MAX_NUMBER},
        "character": {"A": {"tn": 8, "competence": 100_000}},
        "vehicle": {"T": {"factor": 10, "damage": damage, "failures": {"engine": damage // 10}}},
    }
    return prepare_command(roster, verb, **arguments)


def prepare_tank_odds(roster: dict[str, Any], **arguments: Any) -> TimedCall:
    return prepare_command(roster, "odds", tank="T0", by="A", **arguments)


def prepare_roster_load(filename: str, text: str) -> TimedCall:
    Path(filename).write_text(text)
    return lambda: repairbay.load(filename)


def prepare_sheet_import(content: str | bytes) -> TimedCall:
    Path("sheet").write_bytes(content.encode() if isinstance(content, str) else content)
    return prepare_command({"game": "hummel"}, "import", file="sheet", kind="tank")


def prepare_sparse_file(byte_count: int, filename: str, read_file: Callable[[str], object]) -> TimedCall:
    with Path(filename).open("wb") as file:
        file.truncate(byte_count)
    return lambda: read_file(filename)


def prepare_workbook_import(rows_xml: str, repeat_count: int = 1) -> TimedCall:
    """Build a workbook with `repeat_count` copies of `rows_xml` after its header row."""
    workbook, original, repacked = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    workbook.active.append(CSV_HEADER.strip().split(","))
    workbook.save(original)
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            prefix, closing_tag, suffix = source.read(name).partition(b"</sheetData>")
            with archive.open(name, "w") as member:
                member.write(prefix)
                member.writelines([rows_xml.encode()] * repeat_count if closing_tag else [])
                member.write(closing_tag + suffix)
    return prepare_sheet_import(repacked.getvalue())


def build_row_xml(row_number: int, cell_count: int = 1) -> str:
    columns = map(openpyxl.utils.get_column_letter, range(1, cell_count + 1))
    cells = "".join(f'<c r="{column}{row_number}"><v>1</v></c>' for column in columns)
    return f'<row r="{row_number}">{cells}</row>'


def prepare_distant_undo(entry_count: int) -> TimedCall:
    campaign = repairbay.load(build_tanks())
    for _ in range(entry_count):
        campaign.wait("1m")
    return lambda: campaign.undo(1)


def prepare_long_dice_list(face_count: int) -> TimedCall:
    return prepare_command(build_tanks(), "repair", tank="T0", by="A", dice="1," * face_count)


def join_generated(build_text: Callable[[int], str], count: int) -> str:
    return "".join(map(build_text, range(count)))


def pair_sizes(limit: int, far_size: int) -> tuple[int, int]:
    return limit + 1, far_size


LIMIT_CASES = [
    LimitCase(
        "Units, in TOML",
        pair_sizes(limits.MAX_UNITS, 65_000),
        "limit",
        lambda size: prepare_roster_load("a.toml", tomli_w.dumps(build_tanks(size - 1))),
    ),
    LimitCase(
        "Units, in JSON",
        pair_sizes(limits.MAX_UNITS, 60_000),
        "limit",
        lambda size: prepare_roster_load("a.json", json.dumps(build_tanks(size - 1))),
    ),
    LimitCase(
        "Units, in a sheet",
        (limits.MAX_UNITS + 1, 4_999),
        "1,000",
        lambda size: prepare_sheet_import(CSV_HEADER + join_generated("T{},9,9\n".format, size)),
    ),
    LimitCase(
        "Dice in a roll",
        (51, limits.MAX_NUMBER),
        "most is 50",
        lambda size: prepare_command(build_tanks(), "edit", name="A", dexterity=size),
    ),
    LimitCase(
        "Roster bytes",
        pair_sizes(limits.MAX_ROSTER_BYTES, 10**10),
        "MB",
        lambda size: prepare_sparse_file(size, "a.toml", repairbay.load),
    ),
    LimitCase(
        "Digits of a number",
        (7, 10**7),
        "max_dt",
        lambda size: prepare_command(build_tanks(), "edit", name="A", max_dt="2" * size),
    ),
    LimitCase(
        "Decimal places",
        pair_sizes(limits.MAX_DECIMAL_PLACES, 10**7),
        "coins",
        lambda size: prepare_command("lur-asko", "edit", name="party", coins="0." + "1" * size),
    ),
    LimitCase(
        "A modifier",
        pair_sizes(limits.MAX_MODIFIER, 10**12),
        "too large",
        lambda size: prepare_command("mecha", "edit", name="Juno", mechanics=size),
    ),
    LimitCase(
        "A new name",
        pair_sizes(limits.MAX_NAME_LENGTH, 10**7),
        "limit",
        lambda size: prepare_command(build_tanks(), "rename", name="A", new_name="é" * size),
    ),
    LimitCase(
        "An option's name",
        pair_sizes(limits.MAX_NAME_LENGTH, 10**7),
        "no tank field",
        lambda size: prepare_command(build_tanks(), "edit", name="A", **{"é " * (size // 2): 1}),
    ),
    LimitCase(
        "Text",
        pair_sizes(limits.MAX_TEXT_LENGTH, 10**7),
        "limit",
        lambda size: prepare_command("mecha", "edit", name="Gripper", issue="é" * size),
    ),
    LimitCase("A list", pair_sizes(limits.MAX_LIST_LENGTH, 5 * 10**6), "limit", prepare_long_dice_list),
    LimitCase(
        "A table",
        pair_sizes(limits.MAX_LIST_LENGTH, 10**6),
        "limit",
        lambda size: prepare_command("chronology", "edit", name="party", parts=join_generated("p{}=1,".format, size)),
    ),
    LimitCase(
        "Minutes on the clock",
        pair_sizes(limits.MAX_MINUTES, 10**12),
        "too large",
        lambda size: prepare_command(build_tanks(), "wait", duration=f"{size}m"),
    ),
    LimitCase(
        "Entries to reach back", pair_sizes(limits.MAX_REPLAYED_ENTRIES, 10_000), "reaches back", prepare_distant_undo
    ),
    LimitCase(
        "Sheet bytes",
        pair_sizes(limits.MAX_SHEET_BYTES, 10**10),
        "MB",
        lambda size: prepare_sparse_file(size, "a.csv", repairbay.load(build_tanks()).import_sheet),
    ),
    LimitCase(
        "Workbook megabytes unpacked", (21, 1_000), "unpacks", lambda size: prepare_workbook_import(" " * 10**6, size)
    ),
    LimitCase(
        "CSV rows",
        pair_sizes(limits.MAX_SHEET_ROWS, 4_900_000),
        "rows",
        lambda size: prepare_sheet_import(CSV_HEADER + "\n" * (size - 2) + "T,9,9\n"),
    ),
    LimitCase(
        "CSV columns",
        pair_sizes(limits.MAX_SHEET_COLUMNS, 4_900_000),
        "columns",
        lambda size: prepare_sheet_import(CSV_HEADER + "," * (size - 1) + "9\n"),
    ),
    LimitCase(
        "CSV rows, all 200 cells filled",
        pair_sizes(limits.MAX_SHEET_ROWS, 12_000),
        "rows",
        lambda size: prepare_sheet_import(CSV_HEADER + ("1," * 199 + "1\n") * size),
    ),
    LimitCase(
        "Workbook rows",
        pair_sizes(limits.MAX_SHEET_ROWS, 1_048_576),
        "rows",
        lambda size: prepare_workbook_import(build_row_xml(size)),
    ),
    LimitCase(
        "Workbook cells",
        (100_100, 650_000),
        "filled cells",
        lambda size: prepare_workbook_import(join_generated(lambda index: build_row_xml(index + 2, 100), size // 100)),
    ),
    LimitCase(
        "Units, in a workbook 20 wide",
        (1_002, 4_999),
        "1,000",
        lambda size: prepare_workbook_import(join_generated(lambda index: build_row_xml(index + 2, 20), size)),
    ),
    LimitCase(
        "Workbook columns",
        pair_sizes(limits.MAX_SHEET_COLUMNS, 16_384),
        "columns",
        lambda size: prepare_workbook_import(build_row_xml(2, size)),
    ),
    LimitCase(
        "The header's row",
        pair_sizes(limits.MAX_HEADER_ROWS, 4_999),
        "header",
        lambda size: prepare_sheet_import("x,y\n" * (size - 1) + CSV_HEADER),
    ),
    LimitCase(
        "Odds: checks",
        pair_sizes(limits.MAX_CHECKS, 1_700_000),
        "--checks",
        lambda size: prepare_tank_odds(build_tanks(), within=f"{30 * size}m"),
    ),
    LimitCase(
        "Odds: checks, on a large job",
        pair_sizes(limits.MAX_CHECKS, 1_700_000),
        "--checks",
        lambda size: prepare_tank_odds(build_tanks(max_dt=50_000), within=f"{30 * size}m"),
    ),
    LimitCase(
        "Odds: points, in Hummel",
        (150_000, limits.MAX_NUMBER),
        "--to",
        lambda size: prepare_tank_odds(build_tanks(max_dt=size)),
    ),
    LimitCase(
        "Odds: points, in Lur-Asko",
        (100_000, limits.MAX_NUMBER),
        "--to",
        lambda size: prepare_vehicle_command(size, "odds", target="T", by="A"),
    ),
    LimitCase("Odds: points, in Mecha", (400_000, limits.MAX_NUMBER), "--to", prepare_mecha_odds),
    LimitCase(
        "Odds: botches that do damage",
        (20_000, 60_000),
        "--to",
        lambda size: prepare_tank_odds(build_tanks(max_dt=size) | {"rules": {"botch_damage": 50}}),
    ),
    LimitCase(
        "Odds: parts in a fraction",
        (3_000, limits.MAX_NUMBER),
        "--exact",
        lambda size: prepare_risky_odds(size, exact=True),
    ),
    LimitCase(
        "Plans: minutes of sleep",
        (10**7, limits.MAX_MINUTES),
        "--to",
        lambda size: prepare_command(build_tanks(ost=1) | {"rules": {"sleep_minutes": size}}, "plan"),
    ),
    LimitCase(
        "Odds: checks in a fraction",
        (5_500, limits.MAX_CHECKS),
        "--exact",
        lambda size: prepare_tank_odds(build_tanks(max_dt=size // 4), checks=size, exact=True),
    ),
    LimitCase(
        "Plans: jobs",
        pair_sizes(limits.MAX_TRACKS, limits.MAX_UNITS - 1),
        "jobs",
        lambda size: prepare_command(build_tanks(size), "plan"),
    ),
    LimitCase(
        "Plans: tanks, each 2,000 points down",
        (51, 399),
        "--to",
        lambda size: prepare_command(build_tanks(size, max_dt=2_000), "plan"),
    ),
    LimitCase("Plans: outcomes", (31, 49), "too much to plan", prepare_varied_plan),
    LimitCase(
        "Plans: rounds",
        pair_sizes(limits.MAX_PLAN_PERIODS, 1_700_000),
        "in a row",
        lambda size: prepare_command(build_tanks(), "plan", within=f"{30 * size}m"),
    ),
    LimitCase(
        "Plans: points, in Hummel",
        (20_002, limits.MAX_NUMBER),
        "--to",
        lambda size: prepare_command(build_tanks(max_dt=size), "plan"),
    ),
    LimitCase(
        "Plans: points, in Lur-Asko",
        (100_000, limits.MAX_NUMBER),
        "--to",
        lambda size: prepare_vehicle_command(size, "plan"),
    ),
    LimitCase(
        "Plans: seconds to think",
        pair_sizes(limits.MAX_THINK_SECONDS, 10**12),
        "too large",
        lambda size: prepare_command(build_tanks(), "plan", think=size),
    ),
    LimitCase(
        "Checks in auto",
        pair_sizes(limits.MAX_AUTO_CHECKS, 10**12),
        "too large",
        lambda size: prepare_command(build_tanks(), "auto", max_checks=size),
    ),
]
