"""Loading and exporting roster files."""

import pytest
from sequences import load_sample

import repairbay
from repairbay import BadInput

TOML_ROSTER = 'game = "hummel"\n[tank."Zoë"]\nmax_dt = 9\nmax_ost = 8\n'
JSON_ROSTER = '{"game": "hummel", "tank": {"Zoë": {"max_dt": 9, "max_ost": 8}}}'


@pytest.fixture
def load_state(tmp_path):
    def write_and_load(content, name="party.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with repairbay.load(tmp_path / name) as campaign:
            return campaign.state

    return write_and_load


def test_omitted_fields_take_their_defaults(load_state):
    tank = load_state(TOML_ROSTER).tank["Zoë"]
    assert (tank.dt, tank.ost, tank.buffer) == (9, 8, 0)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + TOML_ROSTER.replace("\n", "\r\n"), "party.toml"),
        (TOML_ROSTER.replace("ë", "e\u0308"), "party.toml"),
        (TOML_ROSTER.replace("max_dt", '"Max DT"').replace("hummel", " Hummel "), "party.txt"),
        (TOML_ROSTER.replace("9", '"9"').replace("8", "8.0"), "party.toml"),
        (JSON_ROSTER, "party.json"),
        ("\ufeff" + JSON_ROSTER, "PARTY.JSON"),
    ],
)
def test_encoding_and_spelling_variants_load_the_same_state(load_state, content, name):
    assert load_state(content, name) == load_state(TOML_ROSTER)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "It is empty"),
        ("[tank]", "naming its game"),
        (TOML_ROSTER.replace("hummel", "humel"), "Did you mean hummel"),
        (TOML_ROSTER + "bufer = 1", r"tank\.Zoë: There is no field 'bufer'\. Did you mean buffer"),
        (TOML_ROSTER + "[rules]\nmin_tm = 3", "rules: .*Did you mean min_tn"),
        (TOML_ROSTER + "dt = -1", r"tank\.Zoë\.dt: .*least is 0"),
        (TOML_ROSTER + "dt = 1.5", "not a whole number"),
        (TOML_ROSTER + "dt = nan", "not a number"),
        (TOML_ROSTER + "dt = true", "not a number"),
        (TOML_ROSTER + "dt 3", "line 5.*The line reads 'dt 3'"),
        (TOML_ROSTER.replace('"hummel"', "\u201chummel\u201d"), "line 1.*curly quote"),
        (TOML_ROSTER.replace("= 9", "=\xa09"), "line 3.*no-break space"),
        (TOML_ROSTER + '[spares.Bolts]\nfits = ["Zoe"]', r"spares\.Bolts\.fits: .*Did you mean Zoë"),
        (TOML_ROSTER + '[tank."ZOË"]\nmax_dt = 1\nmax_ost = 1', "given twice"),
        (TOML_ROSTER + "[time]\nclock = 9\nrepairing = {Ghost = 5}", "no one called 'Ghost'"),
        (TOML_ROSTER.replace("Zoë", r"\u001b[2J"), "control character"),
        (TOML_ROSTER.encode("cp1252"), "Line 2 is not UTF-8"),
        (b"SQLite format 3\0\xff", "a campaign, not a roster"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 5_000_001, "at most 5 MB", id="large"),
    ],
)
def test_an_invalid_toml_roster_reports_the_cause_and_location(load_state, content, message):
    with pytest.raises(BadInput, match=rf"party\.toml: .*{message}"):
        load_state(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JSON_ROSTER[:-1], "not valid JSON.*line 1"),
        ("[]", "naming its game"),
        (JSON_ROSTER.replace("9", "null"), r"tank\.Zoë\.max_dt: It has no value"),
        (JSON_ROSTER.replace("max_ost", "max_dt"), "'max_dt' is given twice"),
    ],
)
def test_an_invalid_json_roster_reports_the_cause_and_location(load_state, content, message):
    with pytest.raises(BadInput, match=message):
        load_state(content, "party.json")


def test_a_party_of_over_1000_units_is_rejected():
    roster = {"game": "mecha", "character": {f"C{number}": {} for number in range(1000)}}
    with repairbay.load(roster) as campaign, pytest.raises(BadInput, match="limit is 1,000"):
        campaign.add("character", "One more")
    roster["character"]["One more"] = {}
    with pytest.raises(BadInput, match="limit is 1,000"):
        repairbay.load(roster)


@pytest.mark.parametrize("file_format", ["toml", "json"])
def test_an_export_round_trips_settings_special_characters_and_a_paused_repair(load_state, file_format):
    with load_sample("lur-asko") as campaign:
        campaign.rules(shop_fee=3)
        campaign.downtime("6h")
        campaign.repair("Skiff", by=["Ilse", "Corvin"], duration="1h")
        campaign.rename("Skiff", 'The "Mk. 2" \\ [ö]')
        state = load_state(campaign.export(format=file_format), f"party.{file_format}")
        assert state == campaign.state
    (skiff,) = state.vehicle.values()
    assert (skiff.progress, skiff.easing, state.rules.shop_fee, state.time.deadline) == (60, 1, 3, 360)
