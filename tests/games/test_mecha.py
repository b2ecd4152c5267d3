"""Mecha's rules M1 to M8."""

from copy import replace

import pytest
from games.sample_campaigns import assert_refused, load_mecha

from repairbay import BadInput


def get_kite(campaign):
    return campaign.status().machine["Kite"]


def list_attempts(campaign):
    return [machine.attempts for machine in campaign.status().machine.values()]


def measure_repair(campaign, **options):
    before = get_kite(campaign).durability
    campaign.repair("Kite", **options)
    return get_kite(campaign).durability - before


def test_m1_every_repair_uses_attempt():
    campaign = load_mecha()
    assert list_attempts(campaign) == [9, 1]
    campaign.downtime(attempts=2)
    assert list_attempts(campaign) == [2, 2]
    assert [campaign.repair("Kite", dice=dice).passed for dice in ([1], [10, 10])] == [False, True]
    with assert_refused(campaign, "M1"):
        campaign.repair("Kite")
    campaign.downtime()
    assert list_attempts(campaign) == [1, 1]


def test_m1_only_docked_machine_has_attempt_in_battle():
    campaign = load_mecha()
    campaign.dock("Kite")
    campaign.battle()
    assert list_attempts(campaign) == [1, 0]
    campaign.dock("Lark", escape="passed")
    assert list_attempts(campaign) == [1, 1]


@pytest.mark.parametrize(
    ("rules", "mechanics", "face", "passed"),
    [
        ({}, 2, 7, False),
        ({}, 2, 8, True),
        ({}, 9, 1, True),
        ({}, -11, 20, False),
        ({"mechanics_target": 11}, 2, 8, False),
    ],
)
def test_m2_mechanics_check_ignores_assistants(rules, mechanics, face, passed):
    campaign = load_mecha(**rules)
    campaign.edit("Pia", mechanics=mechanics)
    assert (measure_repair(campaign, assist=["Ann"], dice=[face, 10]) > 0) == passed


def test_m2_passed_check_without_second_die_is_rejected():
    with pytest.raises(BadInput, match="Repair roll"):
        load_mecha().repair("Kite", dice=[8])


@pytest.mark.parametrize(
    ("rules", "assist", "bonus"),
    [
        ({}, ["Ann"], 3),
        ({}, ["Ben"], 1),
        ({}, ["Ann", "Cy"], 4),
        ({"assist_minimum": 2}, ["Ben"], 2),
        ({"max_assistants": 3}, ["Ann", "Ben", "Cy"], 5),
    ],
)
def test_m3_assistants_add_half_their_mechanics(rules, assist, bonus):
    campaign = load_mecha(**rules)
    assert [measure_repair(campaign, assist=assist, dice=[10, face - bonus]) for face in (13, 14)] == [150, 200]


@pytest.mark.parametrize("assist", [["Pia"], ["Ann", "ann"], ["Ann", "Ben", "Cy"]])
def test_m3_pilot_duplicate_or_excess_assistant_is_refused(assist):
    campaign = load_mecha()
    with assert_refused(campaign, "M3"):
        campaign.repair("Kite", assist=assist)


@pytest.mark.parametrize(
    ("mechanics", "face", "points"),
    [
        (0, 9, 100),
        (0, 10, 150),
        (0, 15, 150),
        (0, 16, 200),
        (1, 19, 200),
        (9, 19, 200),
        (-9, 20, 400),
        (-9, 2, 100),
        (9, 1, 150),
    ],
)
def test_m4_roll_total_selects_band(mechanics, face, points):
    campaign = load_mecha()
    campaign.edit("Pia", mechanics=mechanics)
    assert measure_repair(campaign, dice=[20, face]) == points


def test_m4_bands_follow_settings():
    campaign = load_mecha(
        middle_from=5, high_from=8, low_percent=1, middle_percent=2, high_percent=3, critical_percent=4
    )
    assert [measure_repair(campaign, dice=[10, face]) for face in (2, 3, 5, 6, 20)] == [10, 20, 20, 30, 40]
    with pytest.raises(BadInput, match="middle band starts at 9"):
        campaign.rules(middle_from=9)


def test_m4_missing_setting_takes_percentage_of_missing_durability():
    assert measure_repair(load_mecha(percent_of="missing"), dice=[10, 20]) == 360


@pytest.mark.parametrize(("maximum", "points"), [(39, 2), (40, 3), (5, 1)])
def test_m4_restored_points_round_down_to_at_least_1(maximum, points):
    campaign = load_mecha()
    campaign.edit("Kite", max_durability=maximum, durability=0)
    assert measure_repair(campaign, salvage="Strut", dice=[10, 10]) == points


def test_m5_field_repair_restores_only_durability():
    campaign = load_mecha()
    before = get_kite(campaign)
    campaign.repair("Kite", dice=[20, 20])
    assert get_kite(campaign) == replace(before, durability=500, attempts=8)
    with assert_refused(campaign, "M5"):
        campaign.repair("Kite", restore_parts=True)


@pytest.mark.parametrize(
    ("rules", "min_face", "points"), [({}, 10, 75), ({"salvage_penalty": 5, "salvage_percent": 20}, 13, 30)]
)
def test_m5_salvaged_limb_is_attached_only_on_success(rules, min_face, points):
    campaign = load_mecha(**rules)
    assert measure_repair(campaign, salvage="Strut", dice=[min_face - 1]) == 0
    assert "Strut" in campaign.status().salvage
    assert measure_repair(campaign, salvage="Strut", dice=[min_face, 10]) == points
    assert (get_kite(campaign).lost, get_kite(campaign).issues, list(campaign.status().salvage)) == (
        ("head",),
        ("limps",),
        ["Visor"],
    )


def test_m5_salvage_requires_lost_part_and_field():
    campaign = load_mecha()
    campaign.loot("Hook", "right_arm")
    with assert_refused(campaign, "M5", "has not lost"):
        campaign.repair("Kite", salvage="Hook")
    campaign.damage("Kite", 0, lose=["right_arm"])
    assert campaign.repair("Kite", salvage="Hook", dice=[10, 10]).passed
    campaign.dock("Kite")
    with assert_refused(campaign, "M5", "in the field"):
        campaign.repair("Kite", salvage="Strut")


def test_m5_salvaged_head_requires_setting():
    campaign = load_mecha()
    with assert_refused(campaign, "M5"):
        campaign.repair("Kite", salvage="Visor")
    campaign.rules(salvage_heads=True)
    campaign.repair("Kite", salvage="Visor", dice=[10, 10])
    assert (get_kite(campaign).lost, get_kite(campaign).issues) == (("left_leg",), ())


def test_m6_docking_in_battle_requires_escape():
    campaign = load_mecha()
    campaign.battle()
    with assert_refused(campaign, "M6"):
        campaign.dock("Kite")
    failed = campaign.dock("Kite", escape="failed")
    assert (failed.passed, failed.changes) == (False, ())
    campaign.dock("Kite", escape="passed")
    campaign.downtime()
    assert get_kite(campaign).docked
    campaign.launch("Kite")
    assert not get_kite(campaign).docked


def test_m6_docking_without_transport_is_refused():
    campaign = load_mecha()
    campaign.edit("party", transport=False, depot=True)
    with assert_refused(campaign, "M6"):
        campaign.dock("Kite")


@pytest.mark.parametrize(("crew", "assist", "min_face"), [(None, [], 12), (5, [], 9), (None, ["Ann"], 9)])
def test_m7_hangar_repair_makes_one_roll_with_crew_bonus(crew, assist, min_face):
    campaign = load_mecha()
    if crew:
        campaign.edit("party", crew=crew)
    campaign.dock("Kite")
    assert [measure_repair(campaign, assist=assist, dice=[face]) for face in (min_face - 1, min_face)] == [150, 200]
    assert get_kite(campaign).lost == ("head", "left_leg")
    with assert_refused(campaign, "M7"):
        campaign.repair("Kite", assist=["Ann", "Ben"])


@pytest.mark.parametrize(("rules", "points"), [({}, 100), ({"restore_percent": 25}, 50)])
def test_m7_restoring_all_parts_halves_repair_once(rules, points):
    campaign = load_mecha(**rules)
    campaign.dock("Kite")
    assert measure_repair(campaign, restore_parts=True, dice=[12]) == points
    assert get_kite(campaign).lost == ()
    with assert_refused(campaign, "G4"):
        campaign.repair("Kite", restore_parts=True)


def test_m5_m7_part_work_is_allowed_at_full_durability():
    campaign = load_mecha()
    campaign.restore("Kite", 5000)
    campaign.repair("Kite", salvage="Strut", dice=[10, 10])
    campaign.dock("Kite")
    campaign.repair("Kite", restore_parts=True, dice=[10])
    assert (get_kite(campaign).durability, get_kite(campaign).lost) == (1000, ())


@pytest.mark.parametrize(
    "enable_resupply", [lambda campaign: campaign.dock("Kite"), lambda campaign: campaign.edit("party", depot=True)]
)
def test_m8_resupply_requires_hangar_or_depot_but_no_attempt(enable_resupply):
    campaign = load_mecha()
    with assert_refused(campaign, "M8"):
        campaign.resupply("Kite")
    enable_resupply(campaign)
    campaign.resupply("Kite")
    assert (
        get_kite(campaign).weapon["Gun"].ammo,
        get_kite(campaign).weapon["Axe"].destroyed,
        get_kite(campaign).attempts,
    ) == (6, False, 9)
    with assert_refused(campaign, "G4"):
        campaign.resupply("Kite")


def test_m8_empty_or_destroyed_weapon_cannot_fire():
    campaign = load_mecha()
    campaign.fire("Kite", "gun")
    with assert_refused(campaign, "G5", "1 ammunition"):
        campaign.fire("Kite", "Gun", 2)
    campaign.destroy("Kite", "Gun")
    with assert_refused(campaign, "M8"):
        campaign.fire("Kite", "Gun")
