"""G1 to G5, the rules that the games share."""

import pytest
from games.sample_campaigns import (
    assert_refused,
    get_work_interval,
    load_chronology,
    load_hummel,
    load_lur_asko,
    load_mecha,
)

ZERO_TOTAL_DICE = [3, 3, 3, 3]


def test_g1_work_waits_only_for_worker_and_target():
    campaign = load_hummel()
    entries = (
        campaign.sleep("Bolt"),
        campaign.repair("Bolt", by="Ace"),
        campaign.repair("Bolt", by="Cog", spare=True),
        campaign.repair("Ace"),
        campaign.repair("Ace", by="Bolt"),
    )
    assert [get_work_interval(entry) for entry in entries] == [(0, 240), (0, 30), (30, 60), (30, 60), (240, 270)]
    assert [entry.clock for entry in entries] == [240, 240, 240, 240, 270]


def test_g1_crew_waits_for_last_member():
    campaign = load_lur_asko()
    campaign.repair("Golem", by="Bram", duration="1h")
    assert get_work_interval(campaign.repair("Cart", by=["Ada", "Bram"])) == (60, 300)


@pytest.mark.parametrize(
    ("next_command", "start"),
    [
        (lambda campaign: campaign.downtime(), 240),
        (lambda campaign: campaign.wait("1h"), 300),
        (lambda campaign: campaign.damage("Cog", 1), 240),
        (lambda campaign: campaign.edit("Cog", dt=8), 0),
        (lambda campaign: campaign.wait("1h", by="Cog"), 0),
        (lambda campaign: campaign.wait("1h", by="Ace"), 60),
    ],
    ids=["downtime", "wait", "damage", "edit", "another waits", "the worker waits"],
)
def test_g1_only_downtime_wait_and_damage_synchronize_workers(next_command, start):
    campaign = load_hummel()
    campaign.sleep("Bolt")
    next_command(campaign)
    assert campaign.repair("Ace").work.start == start


def test_g1_damage_and_travel_synchronize_workers_in_other_games():
    campaign = load_lur_asko()
    campaign.repair("Golem", by="Bram")
    campaign.damage("Cart", 1)
    assert campaign.repair("Cart", by="Ada").work.start == 240
    campaign.travel("city", duration="1h")
    assert campaign.shop("Cart").work.start == 540
    campaign = load_chronology()
    campaign.fabricate("coil", by="Fay")
    campaign.damage("Sled", 1, attribute="will")
    assert campaign.repair("Sled", attribute="speed", by="Eve").work.start == 60


def test_g1_tank_at_0_dt_starts_work_after_its_repair():
    campaign = load_hummel()
    campaign.damage("Bolt", 4)
    campaign.repair("Bolt", by="Ace", dice=[2, 2, 2])
    campaign.repair("Bolt", by="Ace", spare=True)
    assert campaign.repair("Cog", by="Bolt").work.start == 60


def test_g1_repair_waits_for_part_being_fabricated():
    campaign = load_chronology(check_minutes=10)
    campaign.fabricate("coil", by="Fay", count=2)
    rolls = ([1, 1, 6, 6], ZERO_TOTAL_DICE, ZERO_TOTAL_DICE)
    assert [campaign.repair("Lamp", attribute="speed", by="Eve", dice=dice).work.start for dice in rolls] == [
        60,
        70,
        120,
    ]


def test_g1_part_in_stock_causes_no_wait():
    campaign = load_chronology()
    campaign.fabricate("standard", by="Fay")
    assert campaign.repair("Sled", attribute="speed", by="Eve").work.start == 0


def test_g2_work_past_deadline_is_refused_but_wait_is_allowed():
    campaign = load_hummel()
    campaign.wait("2h")
    campaign.downtime("1h")
    campaign.repair("Ace")
    assert campaign.repair("Ace").clock == 180
    with assert_refused(campaign, "G2", "10m past the deadline"):
        campaign.unwind("Ace")
    assert get_work_interval(campaign.repair("Bolt")) == (120, 150)
    assert campaign.wait("1h").clock == 240
    campaign.downtime()
    assert campaign.sleep("Ace").clock == 480


def test_g2_deadline_applies_to_shops_crews_and_fabrication():
    campaign = load_lur_asko()
    campaign.travel("city")
    campaign.downtime("3h")
    with assert_refused(campaign, "G2"):
        campaign.shop("Golem")
    with assert_refused(campaign, "G2"):
        campaign.repair("Cart", by="Ada")
    assert campaign.repair("Cart", by="Ada", duration="3h").clock == 180
    campaign = load_chronology()
    campaign.downtime("90m")
    with assert_refused(campaign, "G2"):
        campaign.fabricate("coil", by="Fay", count=2)
    campaign.extend("30m")
    assert campaign.fabricate("coil", by="Fay", count=2).clock == 120


def test_g2_battle_starts_at_clock_and_ambush_counts_from_downtime_start():
    campaign = load_hummel()
    campaign.sleep("Ace")
    assert campaign.battle().clock == 240
    campaign.downtime()
    assert campaign.battle(after="1h").clock == 300
    assert campaign.status().tank["Ace"].ost == 10


@pytest.mark.parametrize(("after", "ost"), [("239m", 4), ("4h", 10)])
def test_g2_ambush_truncates_sleep(after, ost):
    campaign = load_hummel()
    campaign.sleep("Ace", duration="8h")
    campaign.battle(after=after)
    assert campaign.status().tank["Ace"].ost == ost


@pytest.mark.parametrize(
    ("after", "dt", "valves", "expected_reverted"), [(29, 4, 1, (1, 2)), (30, 5, 1, (2,)), (60, 6, 0, ())]
)
def test_g2_ambush_reverts_unfinished_repairs(after, dt, valves, expected_reverted):
    campaign = load_hummel()
    campaign.repair("Bolt", dice=[9, 9])
    campaign.repair("Bolt", spare=True)
    ambush = campaign.battle(after=f"{after}m")
    state = campaign.status()
    assert (state.clock, state.tank["Bolt"].dt, state.spares["Valves"].count) == (after, dt, valves)
    assert ambush.takes_back == expected_reverted
    assert tuple(entry.number for entry in campaign.log().entries if entry.taken_back_by) == expected_reverted


def test_g2_ambush_reverts_unwinding_and_keeps_later_finished_work():
    campaign = load_hummel()
    campaign.wait("25m", by="Ace")
    campaign.unwind("Ace", dice=[9, 9, 9])
    campaign.repair("Bolt", dice=[9, 9])
    campaign.battle(after="30m")
    assert (campaign.status().tank["Ace"].ost, campaign.status().tank["Bolt"].dt) == (4, 5)


def test_g2_ambush_pauses_crew_repair_with_its_easing():
    campaign = load_lur_asko()
    campaign.repair("Cart", by=["Ada", "Bram"], dice=[1])
    campaign.battle(after="90m")
    cart = campaign.status().vehicle["Cart"]
    assert (cart.damage, cart.progress, cart.usable, campaign.status().party.vehicle_materials) == (34, 90, False, 500)
    campaign.downtime()
    assert get_work_interval(campaign.repair("Cart", by=["Ada", "Bram", "Cass"], dice=[9])) == (90, 240)
    assert campaign.status().vehicle["Cart"].damage == 29


def test_g2_ambush_refunds_unfinished_shop_block_and_keeps_purchase():
    campaign = load_lur_asko()
    campaign.travel("city")
    campaign.shop("Cart")
    campaign.buy("vehicle", 10)
    campaign.battle(after="3h")
    state = campaign.status()
    assert (state.vehicle["Cart"].damage, state.party.coins, state.party.vehicle_materials) == (34, 195, 510)


@pytest.mark.parametrize(("after", "coils", "resources", "speed"), [(59, 0, 7, 50), (119, 1, 5, 50), (120, 1, 3, 62)])
def test_g2_ambush_keeps_finished_parts(after, coils, resources, speed):
    campaign = load_chronology()
    campaign.fabricate("coil", by="Fay", count=3)
    campaign.repair("Lamp", attribute="speed", by="Eve", dice=ZERO_TOTAL_DICE)
    campaign.battle(after=f"{after}m")
    state = campaign.status()
    assert (state.get_part_count("coil"), state.party.resources) == (coils, resources)
    assert state.item["Lamp"].reserves["speed"] == speed


def test_g2_replayed_hit_is_clamped_at_0():
    campaign = load_hummel()
    campaign.sleep("Ace")
    campaign.damage("Ace", 6, ost=True)
    campaign.battle(after="1h")
    assert campaign.status().tank["Ace"].ost == 0
    campaign = load_chronology()
    campaign.repair("Sled", attribute="speed", by="Eve", dice=ZERO_TOTAL_DICE)
    campaign.damage("Sled", 55, attribute="speed")
    campaign.battle(after="10m")
    assert campaign.status().item["Sled"].reserves["speed"] == 0


def test_g2_replayed_typed_hit_recomputes_degrees():
    campaign = load_lur_asko()
    campaign.repair("Cart", by="Ada", dice=[8])
    campaign.damage("Cart", 1, type="weaponry")
    campaign.battle(after="1h")
    cart = campaign.status().vehicle["Cart"]
    assert (cart.damage, cart.failures) == (35, {"control": 1, "engine": 1, "mobility": 1})


def test_g2_ambush_is_refused_if_entry_depends_on_reverted_work():
    campaign = load_chronology()
    campaign.fabricate("coil", by="Fay")
    campaign.adjust("party", parts={"coil": -1})
    with assert_refused(campaign, "G2", "#2"):
        campaign.battle(after="30m")


def test_g2_mecha_refuses_durations():
    campaign = load_mecha()
    with assert_refused(campaign, "G2"):
        campaign.downtime("6h")
    with assert_refused(campaign, "G2"):
        campaign.wait("1h")
    with assert_refused(campaign, "G2"):
        campaign.battle(after="1h")
    assert campaign.repair("Kite").clock == 0


@pytest.mark.parametrize(
    ("load_campaign", "party", "verb", "arguments"),
    [
        (load_hummel, {}, "repair", {"tank": "Bolt", "spare": True}),
        (load_hummel, {}, "unwind", {"tank": "Ace"}),
        (load_hummel, {}, "sleep", {"tank": "Ace"}),
        (load_mecha, {}, "repair", {"machine": "Kite"}),
        (load_mecha, {"depot": True}, "resupply", {"machine": "Kite"}),
        (load_lur_asko, {}, "repair", {"target": "Cart", "by": "Ada"}),
        (load_lur_asko, {"place": "city"}, "buy", {"stock": "tech", "pounds": 2}),
        (load_lur_asko, {"place": "city"}, "shop", {"target": "Cart"}),
        (load_chronology, {}, "repair", {"item": "Sled", "attribute": "speed", "by": "Eve"}),
        (load_chronology, {}, "fabricate", {"kind": "coil", "by": "Fay"}),
    ],
)
def test_g3_work_is_refused_until_battle_ends(load_campaign, party, verb, arguments):
    campaign = load_campaign()
    if party:
        campaign.edit("party", **party)
    campaign.battle()
    with assert_refused(campaign, "G3"):
        campaign.run(verb, arguments)
    campaign.downtime()
    assert campaign.run(verb, arguments).changes


def test_g3_hangar_work_is_allowed_in_battle():
    campaign = load_mecha()
    campaign.dock("Kite")
    campaign.battle()
    assert campaign.repair("Kite").passed
    assert campaign.resupply("Kite").changes


def test_g4_g5_tank_is_clamped_and_refuses_work_when_undamaged():
    campaign = load_hummel()
    campaign.damage("Ace", 99)
    campaign.restore("Bolt", 99)
    assert [campaign.status().tank[name].dt for name in ("Ace", "Bolt")] == [0, 8]
    with assert_refused(campaign, "G4"):
        campaign.repair("Bolt", spare=True)
    with assert_refused(campaign, "G4"):
        campaign.unwind("Bolt")
    assert campaign.sleep("Bolt").clock == 240


def test_g4_g5_machine_is_clamped_and_refuses_work_when_undamaged():
    campaign = load_mecha()
    campaign.edit("Kite", durability=999)
    campaign.repair("Kite", dice=[20, 20])
    campaign.damage("Lark", 99)
    assert [machine.durability for machine in campaign.status().machine.values()] == [1000, 0]
    with assert_refused(campaign, "G4"):
        campaign.repair("Kite")


def test_g4_g5_tech_is_clamped_and_refuses_work_when_undamaged():
    campaign = load_lur_asko()
    campaign.travel("city")
    campaign.repair("Golem", by="Ada", dice=[1])
    assert (campaign.status().tech["Golem"].damage, campaign.status().party.tech_materials) == (0, 49.1)
    with assert_refused(campaign, "G4"):
        campaign.repair("Golem", by="Ada")
    with assert_refused(campaign, "G4"):
        campaign.shop("Golem")


def test_g4_g5_reserve_is_clamped_and_refuses_work_when_full():
    campaign = load_chronology()
    campaign.restore("Sled", 55, attribute="speed")
    campaign.repair("Sled", attribute="speed", by="Eve", dice=ZERO_TOTAL_DICE)
    campaign.damage("Sled", 999, attribute="will")
    assert campaign.status().item["Sled"].reserves == {"speed": 110, "will": 0}
    with assert_refused(campaign, "G4"):
        campaign.repair("Sled", attribute="speed", by="Eve")


def test_g2_ambush_keeps_edited_value():
    campaign = load_hummel()
    campaign.repair("Bolt", dice=[9, 9])
    campaign.edit("Bolt", dt=2)
    ambush = campaign.battle(after="10m")
    assert (campaign.status().tank["Bolt"].dt, ambush.takes_back) == (2, (1,))
    assert ambush.working[1] == "#2 is applied again, without that work: Edited Bolt."
    campaign = load_lur_asko()
    campaign.travel("city")
    campaign.shop("Cart")
    campaign.edit("party", coins=500)
    campaign.battle(after="10m")
    assert (campaign.status().party.coins, campaign.status().vehicle["Cart"].damage) == (500, 34)


def test_g2_ambush_keeps_removal_and_restore():
    campaign = load_hummel()
    campaign.repair("Bolt", dice=[9, 9])
    campaign.repair("Ace", dice=[9, 9, 9])
    campaign.restore("Bolt", 99)
    campaign.remove("Ace")
    campaign.battle(after="10m")
    assert {name: tank.dt for name, tank in campaign.status().tank.items()} == {"Bolt": 8, "Cog": 9}


def test_g2_replayed_hit_ignores_unneeded_die():
    campaign = load_lur_asko()
    campaign.repair("Cart", by="Ada", dice=[8])
    campaign.damage("Cart", 1, dice=[20])
    assert campaign.battle(after="1h").working[1].endswith("Cart takes 1 damage.")
    assert campaign.status().vehicle["Cart"].damage == 35


def test_g2_refunded_materials_do_not_extend_finished_repair():
    campaign = load_lur_asko()
    campaign.edit("party", vehicle_materials=70)
    campaign.add("vehicle", "Van", factor=50, damage=20)
    campaign.wait("1h", by="Ada")
    campaign.repair("Cart", by="Ada", dice=[1])
    assert "repairs 2 damage" in campaign.repair("Van", by="Bram", dice=[1]).headline
    before = campaign.status()
    assert len(campaign.battle(after="4h").working) == 1
    assert (campaign.status().vehicle["Van"].damage, campaign.status().party.vehicle_materials) == (18, 60)
    campaign.undo()
    assert campaign.status() == before


def test_g2_finished_repair_keeps_its_lot_after_ambush():
    campaign = load_hummel()
    campaign.edit("Valves", fits=["Ace", "Bolt"])
    campaign.wait("1h", by="Ace")
    campaign.repair("Ace", spare=True)
    assert "Valves" in campaign.repair("Bolt", spare=True).headline
    campaign.battle(after="45m")
    assert {name: lot.count for name, lot in campaign.status().spares.items()} == {"Axles": 1, "Valves": 0}
