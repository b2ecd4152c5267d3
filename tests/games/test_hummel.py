"""Hummel Quest's rules H1 to H9."""

import pytest
from games.sample_campaigns import assert_refused, get_work_interval, load_hummel

from repairbay import BadInput


def get_tank(campaign, name="Ace"):
    return campaign.status().tank[name]


def get_spare_counts(campaign):
    return {name: lot.count for name, lot in campaign.status().spares.items()}


@pytest.mark.parametrize(
    ("rules", "dice", "dt", "expected_flag"),
    [
        ({}, [6, 6, 6, 6], 4, ""),
        ({}, [7, 2, 2, 1], 5, ""),
        ({}, [1, 1, 9, 10], 4, "botch"),
        ({}, [10, 10, 2, 1], 5, "triumph"),
        ({"ones_fail": False}, [1, 1, 7, 2], 5, "botch"),
        ({"ones_fail": False}, [1, 1, 6, 2], 4, "botch"),
        ({"botch_damage": 2}, [1, 1, 9, 9], 2, "botch"),
        ({"botch_damage": 9, "ones_fail": False}, [1, 1, 9, 9], 0, "botch"),
        ({"triumph_bonus": 2}, [10, 10, 2, 2], 7, "triumph"),
        ({"triumph_bonus": 9}, [10, 10, 2, 2], 8, "triumph"),
        ({"botch_damage": 2, "triumph_bonus": 2}, [1, 1, 10, 10], 5, ""),
        ({"repair_points": 3}, [7, 2, 2, 2], 7, ""),
    ],
)
def test_h1_h3_dice_determine_dt_botch_and_triumph(rules, dice, dt, expected_flag):
    campaign = load_hummel(**rules)
    campaign.edit("Ace", dexterity=2)
    entry = campaign.repair("Bolt", by="Ace", dice=dice)
    assert (get_tank(campaign, "Bolt").dt, entry.passed) == (dt, dt > 4)
    assert "".join(word for word in ("botch", "triumph") if word in entry.headline) == expected_flag


def test_h1_empty_pool_cannot_roll_but_can_fit_spare():
    campaign = load_hummel()
    with assert_refused(campaign, "H1"):
        campaign.repair("Cog")
    with assert_refused(campaign, "H1"):
        campaign.unwind("Cog")
    assert campaign.repair("Bolt", by="Cog", spare=True).passed


@pytest.mark.parametrize(
    ("rules", "max_dt", "dt", "tn"),
    [
        ({}, 17, 14, 2),
        ({}, 8, 4, 7),
        ({}, 8, 0, 10),
        ({"tn_base": 9}, 8, 4, 5),
        ({"min_tn": 4}, 17, 14, 4),
        ({"max_tn": 6}, 8, 4, 6),
    ],
)
def test_h2_target_determines_tn_and_failure_costs_only_time(rules, max_dt, dt, tn):
    campaign = load_hummel(ones_fail=False, **rules)
    campaign.edit("Bolt", max_dt=max_dt, dt=dt)
    assert not campaign.repair("Bolt", by="Ace", dice=[tn - 1] * 3).passed
    assert campaign.repair("Bolt", by="Ace", dice=[tn, 1, 1]).passed
    assert (get_tank(campaign, "Bolt").dt, campaign.status().clock) == (dt + 1, 60)


def test_h2_min_tn_above_max_tn_is_rejected():
    with pytest.raises(BadInput, match="min TN is 8"):
        load_hummel(min_tn=8, max_tn=7)


def test_h2_tank_at_0_dt_can_rest_but_not_repair():
    campaign = load_hummel()
    campaign.damage("Ace", 15)
    with assert_refused(campaign, "H2"):
        campaign.repair("Bolt", by="Ace", spare=True)
    assert campaign.unwind("Ace", dice=[5, 5, 5]).passed
    campaign.sleep("Ace")
    assert get_tank(campaign).ost == 10


@pytest.mark.parametrize(("dice", "amount", "dt"), [([1, 1], "-1", 3), ([10, 10], "1", 6)])
def test_h3_botch_or_triumph_suggests_adjust_command(dice, amount, dt):
    campaign = load_hummel()
    (call,) = campaign.repair("Bolt", dice=dice).calls
    assert call.command == ("adjust", "Bolt", "--dt", amount)
    campaign.adjust("Bolt", dt=amount)
    assert get_tank(campaign, "Bolt").dt == dt


def test_h4_interruption_costs_only_elapsed_time():
    campaign = load_hummel()
    entry = campaign.repair("Bolt", spare=True, interrupted_after="29m")
    assert (entry.passed, entry.rolls, entry.clock) == (False, (), 29)
    assert (get_tank(campaign, "Bolt").dt, get_spare_counts(campaign)) == (4, {"Axles": 1, "Valves": 1})
    with assert_refused(campaign, "H4"):
        campaign.repair("Bolt", interrupted_after="30m")


def test_h5_lot_fitting_fewest_tanks_is_used_first_in_full_time():
    campaign = load_hummel()
    entry = campaign.repair("Bolt", spare=True)
    assert (entry.rolls, entry.clock, get_spare_counts(campaign)) == ((), 30, {"Axles": 1, "Valves": 0})
    campaign.repair("Bolt", spare=True)
    assert get_tank(campaign, "Bolt").dt == 6
    with assert_refused(campaign, "H5"):
        campaign.repair("Bolt", spare=True)


def test_h5_tied_lots_are_used_in_name_order():
    campaign = load_hummel()
    campaign.loot("belts", 2, fits=["Bolt"])
    campaign.repair("Bolt", spare=True)
    assert get_spare_counts(campaign) == {"Axles": 1, "Valves": 1, "belts": 1}


def test_h5_unfitting_or_empty_lot_is_refused():
    campaign = load_hummel()
    with assert_refused(campaign, "H5", "does not fit"):
        campaign.repair("Ace", lot="Valves")
    campaign.repair("Bolt", lot="axles")
    assert get_spare_counts(campaign) == {"Axles": 0, "Valves": 1}
    with assert_refused(campaign, "H5", "used up"):
        campaign.repair("Bolt", lot="Axles")


def test_h5_loot_extends_existing_lot_and_validates_fits():
    campaign = load_hummel()
    campaign.loot("axles", 2)
    assert get_spare_counts(campaign)["Axles"] == 3
    with pytest.raises(BadInput, match="--fits"):
        campaign.loot("Belts")
    with pytest.raises(BadInput, match="another name"):
        campaign.loot("Axles", fits=["Cog"])


def test_h6_only_unbroken_sleep_restores_ost():
    campaign = load_hummel()
    campaign.sleep("Ace", duration="239m")
    campaign.sleep("Ace", duration="239m")
    assert get_tank(campaign).ost == 4
    campaign.sleep("Ace", duration="5h")
    assert get_tank(campaign).ost == 10


def test_h2_h6_h7_durations_follow_settings():
    campaign = load_hummel(repair_minutes=20, unwind_minutes=5, sleep_minutes=60)
    entries = campaign.repair("Ace"), campaign.unwind("Ace"), campaign.sleep("Ace")
    assert [get_work_interval(entry) for entry in entries] == [(0, 20), (20, 25), (25, 85)]
    assert get_tank(campaign).ost == 10


@pytest.mark.parametrize(
    ("rules", "ost", "tn", "expected_ost"),
    [
        ({}, 4, 5, 5),
        ({}, 9, 10, 10),
        ({}, 0, 2, 1),
        ({"unwind_tn": "damage"}, 4, 7, 5),
        ({"unwind_points": 3}, 4, 5, 7),
        ({"unwind_points": 3}, 9, 10, 10),
    ],
)
def test_h7_unwinding_restores_ost_at_tn(rules, ost, tn, expected_ost):
    campaign = load_hummel(ones_fail=False, **rules)
    campaign.edit("Ace", ost=ost)
    assert not campaign.unwind("Ace", dice=[tn - 1] * 3).passed
    assert campaign.unwind("Ace", dice=[tn, 1]).passed
    assert (get_tank(campaign).ost, campaign.status().clock) == (expected_ost, 20)


def test_h8_each_failure_removes_one_die():
    campaign = load_hummel()
    for pool in (3, 2, 1):
        campaign.unwind("Ace", dice=[2] * pool)
    with assert_refused(campaign, "H8"):
        campaign.unwind("Ace")


@pytest.mark.parametrize(
    ("next_command", "failures"),
    [
        (lambda campaign: campaign.unwind("Ace", dice=[5, 2]), 0),
        (lambda campaign: campaign.sleep("Ace"), 0),
        (lambda campaign: campaign.battle(), 0),
        (lambda campaign: campaign.downtime(), 0),
        (lambda campaign: campaign.sleep("Ace", duration="1h"), 1),
        (lambda campaign: campaign.repair("Ace", dice=[5, 5, 5]), 1),
        (lambda campaign: campaign.wait("1h"), 1),
    ],
    ids=["pass", "sleep", "battle", "downtime", "short sleep", "repair", "wait"],
)
def test_h8_only_pass_full_sleep_battle_or_downtime_resets_failures(next_command, failures):
    campaign = load_hummel()
    campaign.unwind("Ace", dice=[2, 2, 2])
    next_command(campaign)
    assert get_tank(campaign).unwind_failures == failures


@pytest.mark.parametrize(
    ("rules", "ost", "buffer_dice", "tn"),
    [
        ({}, 4, [6, 2], 5),
        ({}, 4, [5, 5], 7),
        ({}, 0, [5, 5], 4),
        ({}, 8, [5, 5], 10),
        ({"noise_successes": 2}, 4, [9, 5], 7),
        ({"noise_successes": 2}, 4, [6, 6], 5),
        ({"noise_tn": 5}, 4, [5, 2], 5),
        ({"noise_penalty": 4}, 4, [5, 5], 9),
    ],
)
def test_h9_buffer_check_takes_no_time_and_counts_no_failure(rules, ost, buffer_dice, tn):
    campaign = load_hummel(**rules)
    campaign.edit("Ace", ost=ost)
    campaign.unwind("Ace", noisy=True, dice=buffer_dice + [tn - 1] * 3)
    assert get_tank(campaign).unwind_failures == 1
    assert campaign.unwind("Ace", noisy=True, dice=[*buffer_dice, tn, 2]).passed
    assert campaign.status().clock == 20


def test_h9_buffer_0_fails_without_roll():
    campaign = load_hummel()
    campaign.edit("Bolt", ost=1)
    assert not campaign.unwind("Bolt", noisy=True, dice=[7, 7]).passed
    assert campaign.unwind("Bolt", noisy=True, dice=[8]).passed
