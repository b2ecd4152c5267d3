"""The options of `plan`: stock names, menus, limits that do not restart, and the order of `next`."""

import json
import shlex
from itertools import product

import pytest
from conformance.game_specs import HUMMEL
from plans.parties import load_hummel_party, load_lur_asko_party
from sequences import load_sample

import repairbay
from repairbay.conformance import check_plan
from repairbay.core.fields import get_fields
from repairbay.core.resources import find_resource, label_resources

INTERNAL_NAMES = ["spares", "Spares", "spare parts", "salvage", "resources", "coins", "lot spares", "Nuts, bolts"]


def load_hummel_with_lot(name):
    tank = {"max_dt": 9, "dt": 4, "max_ost": 6, "mechanicon": 1}
    lots = {name: {"count": 1, "fits": ["A"]}, "wheels": {"count": 4, "fits": ["A"]}}
    return repairbay.load({"game": "hummel", "tank": {"A": tank}, "spares": lots})


def load_mecha(name):
    machine = {"pilot": "Ann", "max_durability": 10, "lost": ["left_arm", "left_leg"], "attempts": 5}
    salvage = {name: {"part": "left_arm"}, "Strut": {"part": "left_leg"}}
    return repairbay.load({"game": "mecha", "character": {"Ann": {}}, "machine": {"M": machine}, "salvage": salvage})


def load_chronology(name):
    item = {"scores": {"speed": 0}, "reserves": {"speed": 95}, "part": name, "skill": "craft"}
    people = {"Ann": {"skills": {"craft": 2}}}
    party = {"resources": 6, "parts": {name: 1}}
    return repairbay.load({"game": "chronology", "character": people, "item": {"Cart": item}, "party": party})


LOADERS = [(load_hummel_with_lot, {"within": "150m"}), (load_mecha, {}), (load_chronology, {"within": "4h"})]


def get_suggestions(campaign, field_name):
    command = campaign.commands["plan"]
    return command.list_suggestions(get_fields(command)[field_name], campaign.state)


@pytest.mark.parametrize(("load", "limit"), LOADERS)
@pytest.mark.parametrize("name", INTERNAL_NAMES)
def test_stock_name_does_not_change_the_plan(load, limit, name):
    renamed, plain = load(name), load("Plain")
    assert renamed.plan(**limit).chance == pytest.approx(plain.plan(**limit).chance)
    assert plain.plan(**limit).chance > 0

    def list_chances(campaign):
        return sorted(campaign.plan(**limit, keep={key: 1}).chance for key in get_suggestions(campaign, "keep"))

    assert list_chances(renamed) == pytest.approx(list_chances(plain))


def test_clashing_names_get_distinct_labels():
    keys = ["spares", ("lot", "Spares"), ("lot", "lot spares")]
    assert list(label_resources(keys)) == ["spares", "lot lot Spares", "lot spares"]
    assert [find_resource(name, keys) for name in ("SPARES", "Spares", "Lot Spares")] == keys


def test_suggestions_list_the_damaged_units_and_held_stock():
    campaign = load_hummel_party(damage=(3, 0, 4))
    assert get_suggestions(campaign, "keep") == ["spares", "Cogs"]
    assert get_suggestions(campaign, "only") == ["T0", "T2"]
    assert get_suggestions(campaign, "to") == ["T0.DT", "T0.OST", "T2.DT"]
    assert get_suggestions(load_hummel_party(spares=0), "keep") == []
    assert get_suggestions(load_lur_asko_party(), "keep") == ["coins", "vehicle materials", "tech materials"]
    assert get_suggestions(load_mecha("Claw"), "only") == ["M"]


def test_every_suggestion_is_accepted_and_stated(game):
    campaign = load_sample(game)
    limit = {"checks": 1} if game == "mecha" else {"within": "1h"}
    for key in get_suggestions(campaign, "keep"):
        assert campaign.plan(**limit, keep={key: 1}).constraints == (f"Keep: {key} (1).",)
    levels = dict.fromkeys(get_suggestions(campaign, "to"), 1)
    assert levels
    goal = campaign.plan(**limit, to=levels).goal
    for unit, _, gauge in (key.partition(".") for key in levels):
        assert f"{unit} at 1 {gauge}".rstrip() in goal


def test_terminal_and_posts_state_the_constraints(run_cli):
    run_cli("new evening --game hummel --sample")
    for medium in ("", "--format markdown", "--format bbcode"):
        output = run_cli(f"plan --within 1h --only Bison --keep spares=1 --without Grille {medium}").stdout
        assert "Only: Bison. Keep: spares (1). Without: Grille." in output.replace("\\", "")


def test_comma_in_a_name_survives_the_printed_command(run_cli, working_directory):
    campaign = load_hummel_with_lot("Nuts, bolts")
    campaign.rename("A", "Me, too")
    (working_directory / "party.toml").write_text(campaign.export())
    run_cli("new evening --from party.toml")
    plan = campaign.plan(within="1h", keep={"Nuts, bolts": 1, "wheels": 3}, to={"Me, too.DT": 6})
    repeated = json.loads(run_cli(shlex.join(["plan", *plan.auto[1:], "--json"])).stdout)
    assert (repeated["chance"], tuple(repeated["constraints"])) == (pytest.approx(plan.chance), plan.constraints)


def load_fragile_tanks(pools, botch_damage=1):
    roster = {f"T{index}": {"max_dt": 2, "dt": 1, "max_ost": 8, "mechanicon": pool} for index, pool in enumerate(pools)}
    return repairbay.load({"game": "hummel", "rules": {"botch_damage": botch_damage}, "tank": roster})


@pytest.mark.parametrize("pools", [(2, 3), (3, 2), (3, 3), (2, 3, 4), (3, 3, 3), (4, 2, 3, 2)])
@pytest.mark.parametrize("options", [{"within": "30m"}, {"within": "1h", "think": 0}, {"aim": "most"}])
def test_no_botch_gets_a_later_command_refused(pools, options):
    steps = load_fragile_tanks(pools).plan(**options).next
    assert len(steps) == len(pools) or options != {"within": "30m"}
    assert steps
    for faces in product((1, 10), repeat=len(steps)):
        campaign = load_fragile_tanks(pools)
        for argv, face in zip(steps, faces, strict=True):
            worker = argv[-1]
            campaign.repair(argv[1], by=worker, dice=[face] * campaign.state.tank[worker].mechanicon)


@pytest.mark.parametrize("duration", ["30m", "90m"])
def test_two_fragile_tanks_match_exhaustive_search(duration):
    campaign = load_fragile_tanks((2, 4))
    campaign.edit("T0", max_dt=3, dt=2)
    campaign.downtime(duration)
    plan, _, verdict = check_plan(HUMMEL, campaign.state)
    assert (plan.optimal, verdict) == (True, "matched")


def test_again_keeps_the_deadline_and_the_other_workers_time(run_cli, working_directory):
    (working_directory / "party.toml").write_text(load_hummel_party(damage=(6, 6, 6), ost=(), spares=0).export())
    run_cli("new evening --from party.toml")
    query, step_count = ["plan", "--within", "1h", "--aim", "most"], 0
    while (plan := json.loads(run_cli(shlex.join([*query, "--json"])).stdout))["next"]:
        assert run_cli(shlex.join(plan["next"][0])).exit_status == 0
        query, step_count = plan["again"], step_count + 1
        assert step_count <= 6
    assert (step_count, repairbay.open("evening").state.clock) == (6, 60)


def test_auto_stops_at_until():
    campaign = load_hummel_party(damage=(6, 6, 6), ost=(), spares=0)
    campaign.repair("T0")
    assert campaign.auto(until="1h", aim="most").checks == 5
    assert campaign.state.clock == 60


def test_attempts_limit_single_machines():
    campaign = load_sample("mecha")
    campaign.downtime(attempts=9)
    assert [argv[1] for argv in campaign.plan(checks=3, attempts={"halberd": 0}, stay=True).next] == ["Petrel"]
    campaign.auto(checks=1, attempts={"Halberd": 2})
    assert [machine.attempts for machine in campaign.state.machine.values()] == [7, 8]


@pytest.mark.parametrize(
    ("game_name", "options", "message"),
    [
        ("hummel", {"within": "1h", "until": "2h"}, "not both"),
        ("hummel", {"attempts": {"Bison": 1}}, "Give --within"),
        ("mecha", {"until": "2h"}, "no clock"),
        ("mecha", {"attempts": {"Nobody": 1}}, "Nobody"),
    ],
)
def test_conflicting_limits_are_explained(game_name, options, message):
    with pytest.raises(repairbay.RepairbayError, match=message):
        load_sample(game_name).plan(**options)


def test_with_no_limit_idle_workers_come_first():
    campaign = load_hummel_party(damage=(6, 6, 6), ost=(), spares=0)
    for _ in range(3):
        argv = campaign.plan(think=0).next[0]
        campaign.repair(argv[1], by=argv[-1])
    assert sorted(entry.work.workers for entry in campaign.log().entries) == [("T0",), ("T1",), ("T2",)]


def test_mecha_plan_ends_with_no_attempts_but_keeps_its_assumed_chance(run_cli):
    campaign = load_sample("mecha")
    expected = campaign.plan(only="Petrel", checks=1).chance
    for name in campaign.state.machine:
        campaign.edit(name, attempts=0)
    plan = campaign.plan(only="Petrel")
    assert (plan.next, plan.chance) == ((), expected)
    assert "no attempts left" in plan.blocked
    assert all(campaign.plan(checks=2, stay=True).refusals)


def test_mecha_plan_in_battle_offers_only_the_hangar():
    campaign = load_sample("mecha")
    campaign.dock("Petrel")
    campaign.battle()
    plan = campaign.plan()
    assert ([argv[1] for argv in plan.next], plan.blocked) == (["Petrel"], "")
    campaign.repair("Petrel", dice=[1])
    assert campaign.plan().next == ()


def test_one_limb_for_two_machines_is_a_shortage_of_stock():
    machine = {"pilot": "Ann", "max_durability": 10, "lost": ["left_arm"], "attempts": 3}
    roster = {"game": "mecha", "character": {"Ann": {}}, "salvage": {"Claw": {"part": "left_arm"}}}
    plan = repairbay.load(roster | {"machine": {"A": machine, "B": machine}}).plan()
    assert plan.obstacles == ("There is not enough stock for all of the work together.",)


def test_short_rest_takes_the_time_of_its_attempts():
    tank = {"max_dt": 9, "max_ost": 9, "ost": 8, "mentality": 3}
    campaign = repairbay.load({"game": "hummel", "rules": {"sleep_minutes": 60}, "tank": {"A": tank}})
    assert campaign.plan(within="10m").outlook.mean_minutes == pytest.approx(10)
    campaign.edit("A", ost=0)
    assert campaign.plan(within="80m").outlook.mean_minutes == pytest.approx(60)
