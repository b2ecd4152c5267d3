"""Changed maximums, forgotten hits, ambushes, limbs and references, in every game."""

import json
import re
import shlex

import plugin_game
import pytest
from games.sample_campaigns import load_chronology, load_hummel, load_lur_asko, load_mecha

import repairbay
from repairbay.core.errors import NotAllowed
from repairbay.service.permissions import require_permission
from repairbay.service.preview import compute_preview
from repairbay.storage.seats import Seat


def get_preview(campaign, verb, **arguments):
    return compute_preview(
        campaign.commands[verb].from_arguments(arguments).resolve_references(campaign.state), campaign.ledger
    )


@pytest.mark.parametrize(
    ("create_campaign", "name", "values", "path", "expected"),
    [
        (load_hummel, "Bolt", {"max_ost": 9}, "tank.Bolt.ost", 9),
        (load_hummel, "Bolt", {"max_ost": 2}, "tank.Bolt.ost", 2),
        (load_hummel, "Bolt", {"max_ost": 9, "ost": 6}, "tank.Bolt.ost", 6),
        (load_hummel, "Ace", {"max_dt": 30}, "tank.Ace.dt", 15),
        (load_hummel, "Ace", {"max_dt": 17}, "tank.Ace.dt", 15),
        (load_hummel, "Ace", {"max_dt": 10}, "tank.Ace.dt", 10),
        (load_mecha, "Lark", {"max_durability": 80}, "machine.Lark.durability", 80),
        (load_mecha, "Kite", {"max_durability": 60}, "machine.Kite.durability", 60),
        (load_mecha, "Gun", {"max_ammo": 1}, "machine.Kite.weapon.Gun.ammo", 1),
        (load_mecha, "Axe", {"max_ammo": 4}, "machine.Kite.weapon.Axe.ammo", 4),
        (load_chronology, "Sled", {"scores": "will=2"}, "item.Sled.reserves.will", 130),
        (load_chronology, "Sled", {"scores": "speed=2"}, "item.Sled.reserves.speed", 50),
        (load_chronology, "Sled", {"scores": "speed=-9"}, "item.Sled.reserves.speed", 20),
        (load_chronology, "Sled", {"scores": "will=2", "reserves": "will=110"}, "item.Sled.reserves.will", 110),
        (load_chronology, "Sled", {"scores": "will=2", "reserves": "speed=7"}, "item.Sled.reserves.will", 130),
    ],
)
def test_gauge_follows_edited_maximum(create_campaign, name, values, path, expected):
    campaign = create_campaign()
    campaign.edit(name, **values)
    assert campaign.state.get(*path.split(".")) == expected


def test_gauge_follows_adjusted_maximum():
    campaign = load_hummel()
    campaign.adjust("Bolt", max_ost=2, max_dt=-5)
    assert (campaign.state.tank["Bolt"].ost, campaign.state.tank["Bolt"].dt) == (8, 3)


def test_explicit_value_above_new_maximum_is_rejected():
    with pytest.raises(repairbay.BadInput, match="above"):
        load_hummel().edit("Ace", max_dt=10, dt=15)


def test_guide_game_has_actors_and_following_gauges():
    with plugin_game.install_plugin():
        campaign = repairbay.load({"game": "kites", "flyer": {"Ada": {}}, "kite": {"Swallow": {"max_sail": 6}}})
        campaign.edit("Swallow", max_sail=8)
        assert campaign.state.kite["Swallow"].sail == 8
        repair = campaign.commands["repair"](kite="Swallow", by="Ada")
        require_permission(Seat("Ann", characters=("Ada",)), repair, campaign.state)
        with pytest.raises(NotAllowed):
            require_permission(Seat("Bob"), repair, campaign.state)


HITS = [
    (load_hummel, "Ace", "Bolt", {"tank": "Cog", "points": 2}),
    (load_lur_asko, "Ada", "Bram", {"target": "Cart", "points": 8}),
    (load_chronology, "Eve", "Fay", {"item": "Sled", "points": 5, "attribute": "will"}),
]


@pytest.mark.parametrize(("create_campaign", "busy_worker", "idle_worker", "hit"), HITS)
def test_earlier_damage_keeps_remaining_time(create_campaign, busy_worker, idle_worker, hit):
    campaign = create_campaign()
    campaign.wait("4h", by=busy_worker)
    before = campaign.state
    assert campaign.damage(**hit, earlier=True).notices == ()
    assert campaign.state.time == before.time
    assert campaign.state != before


@pytest.mark.parametrize(("create_campaign", "busy_worker", "idle_worker", "hit"), HITS)
def test_damage_reports_lost_time_and_offers_earlier(create_campaign, busy_worker, idle_worker, hit):
    campaign = create_campaign()
    assert get_preview(campaign, "damage", **hit).notices == ()
    campaign.wait("4h", by=busy_worker)
    (notice,) = get_preview(campaign, "damage", **hit).notices
    assert f"{idle_worker} (4h)" in notice and busy_worker not in notice and "entered as earlier" in notice
    entry = campaign.damage(**hit)
    assert entry.notices == (notice,)
    assert f"{idle_worker} (4h)" in campaign.log(2, format="text")
    assert campaign.state.time.free(idle_worker) == 240
    assert [call.command for call in entry.calls] == [("undo", "2")]
    (call,) = campaign.undo(2).calls
    assert (call.command[0], call.command[-1]) == ("damage", "--earlier")


def test_alternative_hit_keeps_rolled_type():
    campaign = load_lur_asko()
    campaign.wait("1h", by="Ada")
    campaign.damage("Cart", 8, dice=[15])
    assert campaign.undo().calls[0].command == ("damage", "Cart", "8", "--type", "weaponry", "--earlier")


@pytest.mark.parametrize(
    ("options", "after", "points", "fee"),
    [
        ({}, "3h", 0, 0),
        ({}, "4h", 30, 30),
        ({}, "11h", 60, 60),
        ({"rush": True}, "7h", 60, 120),
        ({"points": 40}, "7h", 30, 30),
    ],
)
def test_ambush_keeps_finished_shop_blocks(options, after, points, fee):
    campaign = load_lur_asko()
    campaign.damage("Cart", 66, type="engine")
    campaign.travel("city")
    campaign.shop("Cart", **options)
    campaign.battle(after=after)
    party = campaign.state.party
    assert campaign.state.vehicle["Cart"].damage == 100 - points
    assert (party.coins, party.vehicle_materials) == (200 - fee, 500 - 5 * points)


@pytest.mark.parametrize(
    ("dice", "amount", "after", "expected_dt", "expected_reverted"),
    [
        ([10, 10], 1, "10m", 4, (1, 2)),
        ([10, 10], "+2", "10m", 4, (1, 2)),
        ([1, 1], -1, "10m", 4, (1, 2)),
        ([10, 10], 1, "30m", 6, ()),
        ([10, 10], -1, "10m", 3, (1,)),
        ([9, 9], 1, "10m", 5, (1,)),
    ],
)
def test_ambush_reverts_call_with_its_roll(dice, amount, after, expected_dt, expected_reverted):
    campaign = load_hummel()
    campaign.repair("Bolt", dice=dice)
    campaign.adjust("bolt", dt=amount)
    assert campaign.battle(after=after).takes_back == expected_reverted
    assert campaign.state.tank["Bolt"].dt == expected_dt
    assert campaign.check().entries == 3


def test_each_roll_has_at_most_one_call():
    campaign = load_hummel()
    for _ in range(2):
        campaign.repair("Ace", dice=[10, 10, 2])
    campaign.rename("Ace", "Old Ace")
    for _ in range(2):
        campaign.adjust("Old Ace", dt=1)
    assert campaign.battle(after="40m").takes_back == (2, 4)
    assert campaign.state.tank["Old Ace"].dt == 17


def test_call_blocks_undo_of_its_roll():
    campaign = load_hummel()
    campaign.repair("Bolt", dice=[10, 10])
    campaign.adjust("Bolt", dt=1)
    with pytest.raises(repairbay.Refused, match=r"#2 .* depends on #1"):
        campaign.undo(1)


@pytest.fixture
def salvaged_campaign():
    campaign = load_mecha()
    campaign.edit("Strut", issue='limps; speed=2, "loud"')
    campaign.edit("Kite", issues=["rusty"])
    campaign.repair("Kite", salvage="Strut", dice=[15, 5])
    return campaign


def test_issue_is_removed_with_its_limb_only(salvaged_campaign):
    salvaged_campaign.damage("Kite", 1, lose="right_leg")
    assert len(salvaged_campaign.state.machine["Kite"].issues) == 2
    salvaged_campaign.damage("Kite", 1, lose="left_leg")
    assert salvaged_campaign.state.machine["Kite"].issues == ("rusty",)
    salvaged_campaign.undo()
    salvaged_campaign.edit("Kite", lost="left_leg")
    assert salvaged_campaign.state.machine["Kite"].issues == ("rusty",)


@pytest.mark.parametrize(
    ("values", "expected_issues", "expected_links"),
    [
        ({"issues": ["rusty"]}, ("rusty",), {}),
        ({"issues": ["rusty", "drags"]}, ("rusty", "drags"), {"left_leg": "drags"}),
        ({"limb_issues": {"left_leg": "drags"}}, ("rusty", "drags"), {"left_leg": "drags"}),
    ],
)
def test_edited_issue_stays_consistent_with_link(salvaged_campaign, values, expected_issues, expected_links):
    salvaged_campaign.edit("Kite", **values)
    machine = salvaged_campaign.state.machine["Kite"]
    assert (machine.issues, machine.limb_issues) == (expected_issues, expected_links)


def test_lost_part_reports_only_unlinked_issues(salvaged_campaign):
    assert "linked to no limb" in salvaged_campaign.damage("Kite", 1, lose="right_leg").notices[0]
    salvaged_campaign.edit("Kite", issues=salvaged_campaign.state.machine["Kite"].issues[1:])
    assert salvaged_campaign.damage("Kite", 1, lose="left_arm").notices == ()


def test_issue_link_survives_roster_and_sheet(salvaged_campaign, tmp_path):
    assert repairbay.load(json.loads(salvaged_campaign.export(format="json"))).state == salvaged_campaign.state
    (tmp_path / "party.csv").write_text(salvaged_campaign.export(format="csv"), encoding="utf-8")
    imported = repairbay.load({"game": "mecha"})
    imported.import_sheet(tmp_path / "party.csv")
    assert imported.state.machine == salvaged_campaign.state.machine


@pytest.mark.parametrize(("kind", "points", "limb"), [("hand_arm", 20, "an arm"), ("mobility", 25, "a leg")])
def test_result_reports_lost_and_restored_limb(kind, points, limb):
    campaign = load_lur_asko()
    assert campaign.damage("Golem", points - 5, type=kind).notices == ()
    assert f"{limb} is lost" in campaign.damage("Golem", 5, type=kind).notices[0]
    campaign.travel("city")
    for verb, options in ("shop", {}), ("restore", {"points": 5}), ("repair", {"by": "Ada", "dice": [1]}):
        assert f"Golem has {limb} back" in campaign.run(verb, {"target": "Golem", **options}).notices[0]
        assert f"{limb} is lost" in campaign.undo().notices[0]


def test_expert_follows_rename_and_remove():
    campaign = load_chronology()
    campaign.edit("Sled", references=["Manual", "fay"])
    campaign.edit("Lamp", references=["Fay"])
    campaign.rename("Fay", "Faye")
    assert campaign.state.item["Sled"].references == ("Manual", "Faye")
    notices = get_preview(campaign, "remove", name="Faye").notices
    assert campaign.remove("Faye").notices == notices
    assert "Sled loses Faye from “references”." in notices
    assert notices[-1].startswith("Lamp can now be repaired without consulting")
    assert campaign.state.item["Sled"].references == ("Manual",)


def test_remove_reports_other_changes():
    assert load_hummel().remove("Bolt").notices == (
        "Axles loses Bolt from “fits”.",
        "Valves loses Bolt from “fits”, which is left empty.",
    )
    assert load_mecha().remove("Kite").notices == (
        "Its weapon Axe is removed with it.",
        "Its weapon Gun is removed with it.",
    )
    campaign = load_lur_asko()
    campaign.edit("Golem", owner="Ada")
    assert campaign.remove("Ada").notices == ("Golem loses Ada from “owner”, which is left empty.",)


def test_rename_leaves_work_on_longer_name():
    campaign = load_hummel()
    campaign.rename("Cog", "Old Bolt")
    campaign.repair("Old Bolt", by="Ace")
    campaign.repair("Bolt")
    campaign.rename("Bolt", "Nut")
    busy = campaign.state.time.busy
    assert (busy["Ace"].doing, busy["Nut"].doing) == ("repairing Old Bolt", "repairing Nut")


def test_post_shows_totals_without_undone_entry():
    campaign = load_chronology()
    campaign.damage("Sled", 10, attribute="will")
    entry = campaign.damage("Sled", 5, attribute="will")
    campaign.undo(1)
    for post in campaign.log(2, format="text"), campaign.format_post(entry, "text"):
        assert "110 → 105" in post and "score 0 with 5 points" in post and "105/110" in post
        assert "95" not in post
    campaign.redo()
    assert "100 → 95" in campaign.log(2, format="text")


@pytest.mark.parametrize("name", ["Old Kite", "Kite's Wing", "Gundam (pilot)", "-Kite"])
def test_quoted_commands_parse_for_any_name(name):
    mecha_campaign, lur_asko_campaign = load_mecha(), load_lur_asko()
    mecha_campaign.rename("Kite", name)
    lur_asko_campaign.edit("Golem", owner="Bram")
    lur_asko_campaign.rename("Golem", name)
    for campaign, verb, arguments in [
        (mecha_campaign, "resupply", {"machine": name}),
        (mecha_campaign, "repair", {"machine": name, "restore_parts": True}),
        (mecha_campaign, "fire", {"machine": name, "weapon": "Axe"}),
        (mecha_campaign, "remove", {"name": "Pia"}),
        (lur_asko_campaign, "repair", {"target": name, "by": "Ada"}),
        (lur_asko_campaign, "repair", {"target": name, "by": "Dunce"}),
    ]:
        with pytest.raises(repairbay.RepairbayError) as error:
            campaign.run(verb, arguments)
        assert name in shlex.split(re.findall("`([^`]+)`", str(error.value))[0])
