"""The commands that add, edit, rename and remove units."""

import pytest
from games.sample_campaigns import load_chronology, load_lur_asko
from sequences import load_sample

import repairbay
from repairbay import BadInput


def test_a_party_can_be_built_without_a_roster(run_cli):
    for line in (
        "new camp --game mecha",
        "add character Juno --mechanics -1",
        "add machine Kite --pilot juno --max-durability 90 --lost head --lost 'left arm'",
        "add weapon Gun --machine kite --max-ammo 3",
        "edit party --depot yes",
    ):
        assert run_cli(line).exit_status == 0
    roster = run_cli("export").stdout
    for text in ("mechanics = -1", 'pilot = "Juno"', '"left_arm"', "[machine.Kite.weapon.Gun]", "depot = true"):
        assert text in roster


def test_edit_sets_a_value_and_adjust_adds_to_it():
    with load_sample("mecha") as campaign:
        campaign.edit("juno", mechanics=-2)
        campaign.adjust("wren", mechanics=-2)
        assert [campaign.state.character[name].mechanics for name in ("Juno", "Wren")] == [-2, 4]


def test_an_edit_that_changes_nothing_is_reported_in_the_headline(hummel_campaign):
    assert hummel_campaign.edit("Bison", dt=12).headline == "Left Bison as it was already."


def test_editing_one_key_of_a_mapping_keeps_the_others():
    with load_sample("chronology") as campaign:
        campaign.edit("Tycho", skills="Electronics=1,welding=2")
        assert campaign.state.character["Tycho"].skills == {"electronics": 1, "repair": 0, "welding": 2}
        campaign.edit("Tycho", skills="repair=none")
        assert campaign.state.character["Tycho"].skills == {"electronics": 1, "welding": 2}


def test_decimal_loot_sums_exactly_and_negative_loot_is_rejected():
    with load_sample("lur-asko") as campaign:
        for _ in range(3):
            campaign.loot(tech_materials=0.1)
        assert campaign.state.party.tech_materials == 24.3
        with pytest.raises(BadInput, match="'-5' is negative"):
            campaign.loot(coins=-5)


def test_renaming_a_unit_updates_references_and_work(hummel_campaign):
    hummel_campaign.repair("Grille", by="Bison")
    hummel_campaign.rename("Grille", "Cricket")
    state = hummel_campaign.state
    assert state.spares["Roadwheels"].fits == ("Bison", "Cricket")
    assert (state.time.repairing, state.time.busy["Bison"].doing) == ({"Cricket": 30}, "repairing Cricket")


def test_a_rename_can_change_only_the_letter_case(hummel_campaign):
    hummel_campaign.rename("Bison", "BISON")
    assert "BISON" in hummel_campaign.state.tank


def test_removing_a_unit_leaves_no_dangling_reference(hummel_campaign):
    hummel_campaign.repair("Bison")
    hummel_campaign.remove("Bison")
    assert hummel_campaign.state.spares["Roadwheels"].fits == ("Grille",)
    assert not hummel_campaign.state.time.busy and not hummel_campaign.state.time.repairing
    with load_sample("lur-asko") as campaign:
        campaign.remove("Corvin")
        assert campaign.state.tech["Warden"].owner is None


def test_a_unit_with_a_required_reference_cannot_be_removed():
    with load_sample("mecha") as campaign:
        campaign.rename("Halberd", "Old Tom")
        with pytest.raises(BadInput, match="edit 'Old Tom' --pilot"):
            campaign.remove("Juno")


def test_an_ambiguous_weapon_name_requires_its_machine():
    with load_sample("mecha") as campaign:
        campaign.add("weapon", "Cannon", machine="Petrel", max_ammo=2)
        with pytest.raises(BadInput, match="Halberd/Cannon or Petrel/Cannon"):
            campaign.edit("cannon", ammo=1)
        campaign.edit("petrel/cannon", ammo=1)
        assert [machine.weapon["Cannon"].ammo for machine in campaign.state.machine.values()] == [5, 1]


@pytest.mark.parametrize(
    ("verb", "arguments", "message"),
    [
        ("edit", {"name": "Bison"}, "Say what to change"),
        ("edit", {"name": "Bison", "dexterty": 1}, "Did you mean dexterity"),
        ("edit", {"name": "Bison", "dt": 16}, "above its max DT of 15"),
        ("edit", {"name": "Bison", "dt": -1}, "Bison.dt.*least is 0"),
        ("edit", {"name": "Bison", "dt": 10**400}, "too large"),
        ("edit", {"name": "Bison", "dt": object()}, "Give each field as"),
        ("edit", {"name": "Roadwheels", "fits": "Bisn"}, "Did you mean Bison"),
        ("adjust", {"name": "Bison", "dt": -13}, "It is 12 now, and the result '-1' is too small"),
        ("adjust", {"name": "Bison", "dt": float("inf")}, "too large"),
        ("add", {"kind": "tank", "name": "Luchs", "max_dt": 5}, "give --max-ost too"),
        ("add", {"kind": "tnak", "name": "Luchs"}, "Did you mean tank"),
        ("add", {"kind": "tank", "name": "bison"}, "already a tank called Bison"),
        ("add", {"kind": "spares", "name": "bison", "fits": "Bison"}, "taken by the tank Bison"),
        ("rename", {"name": "Bison", "new_name": "grille"}, "already a tank called Grille"),
        ("rename", {"name": "Bison", "new_name": "Party"}, "taken by the party"),
        ("rename", {"name": "Bison", "new_name": " "}, "cannot be empty"),
        ("rename", {"name": "Bison", "new_name": "x" * 81}, "limit of 80"),
        ("rules", {"setting": "min_tn", "value": 11}, "most is 10"),
    ],
)
def test_an_invalid_edit_names_its_cause_and_changes_nothing(hummel_campaign, verb, arguments, message):
    before = hummel_campaign.state
    with pytest.raises(BadInput, match=message):
        hummel_campaign.run(verb, arguments)
    assert (hummel_campaign.state, hummel_campaign.log().entries) == (before, ())


def test_edit_accepts_a_sign_only_for_signed_fields():
    campaign = load_chronology()
    campaign.edit("Eve", ingenuity="+3", skills="Repair=-1")
    assert (campaign.state.character["Eve"].ingenuity, campaign.state.character["Eve"].skills) == (3, {"Repair": -1})
    with pytest.raises(BadInput, match="use `adjust`"):
        campaign.edit("Sled", reserves="speed=+5")


def test_a_reference_to_an_empty_kind_suggests_add():
    with pytest.raises(BadInput, match="The party has none yet, so `add` one"):
        repairbay.load({"game": "mecha"}).add("machine", "Kite", pilot="Pia", max_durability=10)


def test_damage_without_failures_names_the_missing_field():
    with pytest.raises(BadInput, match="Give its failures too: degrees of structural"):
        load_lur_asko().edit("Cart", damage=5)


def test_a_unitless_duration_is_accepted_only_if_unambiguous():
    campaign = load_lur_asko(repair_minutes="120")
    campaign.edit("Cart", progress="0")
    assert (campaign.state.rules.repair_minutes, campaign.state.vehicle["Cart"].progress) == (120, 0)
    with pytest.raises(BadInput, match="with units"):
        campaign.edit("Cart", progress="1")
