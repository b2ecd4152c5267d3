import csv
import io
import re
from copy import replace

import pytest
from sequences import load_sample, play_random_commands

import repairbay
from repairbay.core.units import get_all_kinds

SPECIAL_NAMES = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "'=1",
    "''-",
    "a;=1",
    'x; "=1"',
    "#N/A",
    "-",
    "none",
    "Total",
    "A, B",
    "'88",
    "Ü",
]


def parse_csv(text, delimiter=","):
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:]), delimiter=delimiter))


def find_formulas(text):
    cells = (cell for delimiter in ",;" for row in parse_csv(text, delimiter) for cell in row)
    return [cell for cell in cells if re.match(r"\s*[-=+@]", cell) and not re.fullmatch(r"-\d+", cell)]


@pytest.mark.parametrize("seed", range(3))
def test_exported_csv_round_trips(game, seed, import_sheet):
    with load_sample(game, seed) as campaign:
        play_random_commands(campaign, seed, 25 * seed)
        state, _ = import_sheet(game, campaign.export(format="csv"))
        assert state == replace(campaign.state, time=state.time)


def test_formula_like_names_are_escaped_and_round_trip(import_sheet):
    parties = [
        {
            "game": "chronology",
            "party": {"parts": dict.fromkeys(SPECIAL_NAMES, 1)},
            "character": {name: {"ingenuity": -2, "skills": {name: -1}} for name in SPECIAL_NAMES},
            "item": {
                f"{name}.": {"scores": {}, "tools": [name], "references": SPECIAL_NAMES, "part": name}
                for name in SPECIAL_NAMES
            },
        },
        {
            "game": "hummel",
            "tank": {name: {"max_dt": 1, "max_ost": 1} for name in [*SPECIAL_NAMES, "A", "B"]},
            "spares": {
                f"S{index}": {"fits": fits} for index, fits in enumerate([[], ["A, B"], ["A", "B"], SPECIAL_NAMES])
            },
        },
        {
            "game": "lur-asko",
            "character": {name: {"tn": 1} for name in SPECIAL_NAMES},
            "tech": {f"T{name}": {"factor": 1, "pounds_per_point": 1.125, "owner": name} for name in SPECIAL_NAMES},
        },
    ]
    for party in parties:
        with repairbay.load(party) as campaign:
            text = campaign.export(format="csv")
            assert find_formulas(text) == []
            assert import_sheet(party["game"], text)[0] == campaign.state


def test_negative_number_is_not_escaped():
    with repairbay.load({"game": "mecha", "character": {"Sable": {"mechanics": -1}}}) as campaign:
        assert parse_csv(campaign.export(format="csv", kind="character"))[1] == ["character", "Sable", "-1"]


def test_blank_sheet_has_the_columns_of_its_kind(game):
    with load_sample(game) as campaign:
        for kind in get_all_kinds(type(campaign.state)):
            (header,) = parse_csv(campaign.export(format="csv", kind=kind, blank=True))
            assert header == parse_csv(campaign.export(format="csv", kind=kind))[0][2 if kind == "party" else 1 :]


def test_log_export_has_every_entry_and_no_formula(hummel_campaign):
    hummel_campaign.rename("Grille", "=A1")
    hummel_campaign.repair("=A1", dice=[10, 10])
    hummel_campaign.undo()
    for _ in range(60):
        hummel_campaign.wait("1m")
    text = hummel_campaign.export(format="csv", log=True)
    header, *rows = parse_csv(text)
    repair = dict(zip(header, rows[1], strict=True))
    assert (len(rows), find_formulas(text)) == (63, [])
    assert [repair[name] for name in ("dice", "dice_from", "taken_back_by")] == ["d10: 10 10", "typed in", "3"]
