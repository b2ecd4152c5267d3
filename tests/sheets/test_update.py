"""`import --update`."""

import pytest
from sequences import load_sample, play_random_commands
from web.clients import serve_campaign

TANKS = {
    "tank": {"Wespe": {"max_dt": 8, "dt": 4, "max_ost": 10, "mechanicon": 1, "buffer": 2}},
    "spares": {"Tracks": {"fits": ["Wespe"]}},
}


def test_only_filled_cells_change(import_sheet):
    text = "Name,Max DT,Max OST,MechaniCon,Buffer\nwespe,,,3,\nLuchs,9,8"
    state, entry = import_sheet("hummel", text, "tank", TANKS, update=True)
    wespe = state.tank["Wespe"]
    assert (wespe.max_dt, wespe.dt, wespe.mechanicon, wespe.buffer, state.tank["Luchs"].dt) == (8, 4, 3, 2, 9)
    assert entry.headline == "Imported 1 tank and updated 1 tank from sheet.csv."
    assert entry.command[-1] == "--update"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("Max DT,Max OST\nWespe,12,12", (4, 12, 2)),
        ("Max DT,Max OST\nWespe,3,6", (3, 6, 2)),
        ("Damage,OST damage\nWespe,1,2", (7, 8, 2)),
        ("Damage,Buffer\nWespe,-,-", (8, 10, 0)),
        ("Max DT,Damage\nWespe,12,1", (11, 10, 2)),
        ("DT\nWespe,2/3", (2, 10, 2)),
    ],
)
def test_gauges_follow_their_maximums(import_sheet, columns, expected):
    wespe = import_sheet("hummel", f"Name,{columns}", "tank", TANKS, update=True)[0].tank["Wespe"]
    assert (wespe.dt, wespe.ost, wespe.buffer) == expected


def test_table_keeps_its_other_entries(import_sheet):
    party = {"item": {"Rover": {"scores": {"speed": 2, "will": 0}, "reserves": {"will": 50}}}}
    rover = import_sheet("chronology", "Name,Speed\nRover,3", "item", party, update=True)[0].item["Rover"]
    assert (rover.scores, rover.reserves) == ({"speed": 3, "will": 0}, {"speed": 140, "will": 50})


def test_updated_unit_may_refer_to_an_added_one(import_sheet):
    party = {"character": {"Io": {}}, "machine": {"Kestrel": {"pilot": "Io", "max_durability": 90}}}
    state, _ = import_sheet("mecha", "kind,name,pilot\nmachine,Kestrel,ada\ncharacter,Ada", None, party, update=True)
    assert state.machine["Kestrel"].pilot == "Ada"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Name,Buffer\nWespe,1\nLuchs,1", "Row 3: Luchs is a new tank, so it needs its max DT and max OST."),
        ("Name,Buffer\nWespe,1\nwespe,2", "is taken by row 2"),
        ("Name,Buffer\nTracks,1", "is taken by the party's spares Tracks"),
        ("Name,DT\nWespe,9", "Row 2, column B (DT): DT is 9, which is above"),
    ],
)
def test_bad_row_changes_nothing(get_import_error, text, expected):
    assert expected in get_import_error("hummel", text, "tank", TANKS, update=True)


@pytest.mark.parametrize("text", ["Name,Max DT,Max OST\nWespe,9,9", "Name,Buffer\nWespe,1"])
def test_refusal_without_update_offers_it(get_import_error, text):
    assert "--update" in get_import_error("hummel", text, "tank", TANKS)


def test_exported_sheet_updates_nothing(game, working_directory):
    with load_sample(game, 1) as campaign:
        play_random_commands(campaign, 1, 25)
        assert campaign.import_sheet(campaign.export(output="party.xlsx"), update=True).changes == ()


def test_update_is_replayed_when_an_earlier_entry_is_undone(hummel_campaign, working_directory):
    (working_directory / "fix.csv").write_text("Name,Damage\nGrille,1")
    hummel_campaign.edit("Bison", buffer=5)
    hummel_campaign.import_sheet("fix.csv", kind="tank", update=True)
    hummel_campaign.undo(1)
    assert hummel_campaign.state.tank["Grille"].dt == 8


def test_upload_takes_update():
    with serve_campaign(load_sample("hummel")) as client:
        response = client().post("/api/import", params={"kind": "tank", "update": "true"}, content="Name,DT\nGrille,1")
    assert response.json()["headline"] == "Updated 1 tank from upload."
