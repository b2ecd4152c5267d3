"""Mecha plans that dock, launch and resupply."""

from contextlib import suppress
from copy import deepcopy
from functools import cache
from itertools import combinations, product
from random import Random

import pytest

import repairbay
from repairbay.games.mecha.moves.repair import Repair
from repairbay.games.mecha.odds import compute_percent_distribution
from repairbay.games.mecha.rules import compute_restored_durability, get_percent_basis

EMPTY_GUN = {"Gun": {"max_ammo": 5, "ammo": 0, "destroyed": True}}
DOCK, LAUNCH, RESUPPLY = (("dock", "Cannon"), ("launch", "Cannon"), ("resupply", "Cannon"))


def load_party(*, mechanics=-1, assistants=(8,), party=None, rules=None, salvage=None, seed=0, **machine):
    characters = {f"Aide{index}": {"mechanics": modifier} for index, modifier in enumerate(assistants)}
    roster = {
        "game": "mecha",
        "party": {"transport": True} | (party or {}),
        "rules": rules or {},
        "character": {"Kai": {"mechanics": mechanics}, **characters},
        "machine": {"Cannon": {"pilot": "Kai", "max_durability": 250, "durability": 150, "attempts": 3} | machine},
        "salvage": salvage or {},
    }
    return repairbay.load(deepcopy(roster), seed=seed)


def list_verbs(steps):
    return [step[0] for step in steps]


def test_plan_docks_when_hangar_is_better():
    plan = load_party().plan()
    assert plan.next == (DOCK, ("repair", "Cannon", "--assist", "Aide0"))
    assert plan.chance == pytest.approx(load_party(docked=True).plan(stay=True).chance) == pytest.approx(0.902)
    assert plan.optimal and not plan.not_considered


def test_stay_reports_dock_and_its_gain():
    plan = load_party().plan(stay=True)
    assert (list_verbs(plan.next), plan.not_considered) == (["repair"], ("dock",))
    assert plan.chance == pytest.approx(0.202625)
    assert {extra.more: extra.chance for extra in plan.outlook.extras}["docking in the hangar"] == pytest.approx(0.902)


@pytest.mark.parametrize("changes", [{"party": {"transport": False}}, {"docked": True}])
def test_stay_omits_nothing_when_moving_cannot_help(changes):
    assert load_party(**changes).plan(stay=True).not_considered == ()


@pytest.mark.parametrize("is_docked", [False, True])
def test_machine_stays_when_locations_are_equal(is_docked):
    campaign = load_party(mechanics=9, assistants=(), party={"crew": 0}, docked=is_docked, durability=120)
    assert list_verbs(campaign.plan().next) == ["repair"]
    assert campaign.plan(stay=True).not_considered == ()


@pytest.mark.parametrize("has_transport", [False, True])
def test_plan_launches_when_field_is_better(has_transport):
    options = {"mechanics": 9, "assistants": (), "party": {"crew": -9, "transport": has_transport}, "durability": 120}
    campaign = load_party(docked=True, **options)
    assert campaign.plan().next == (LAUNCH, ("repair", "Cannon"))
    assert campaign.plan().chance == pytest.approx(load_party(**options).plan(stay=True).chance)
    assert campaign.plan(stay=True).not_considered == ("launch",)


def test_auto_restores_parts_in_hangar_and_repairs_in_field():
    campaign = load_party(mechanics=9, party={"crew": -20}, lost=["head"], durability=140)
    assert (
        campaign.plan().chance
        > load_party(mechanics=9, party={"crew": -20}, lost=["head"], docked=True).plan(stay=True).chance
    )
    verbs = list_verbs(entry.command for entry in campaign.auto().entries)
    assert verbs.count("dock") == 1
    assert campaign.state.machine["Cannon"].lost == ()


def test_machine_without_transport_restores_parts_before_launching():
    party = {"crew": -20, "transport": False}
    campaign = load_party(mechanics=9, party=party, lost=["head"], durability=140, docked=True)
    assert list_verbs(entry.command for entry in campaign.auto().entries)[:3] == ["repair", "launch", "repair"]


def test_plan_salvages_in_field_when_restoring_costs_more():
    salvage, rules = {"Claw": {"part": "left_arm"}}, {"salvage_percent": 100, "restore_percent": 1}
    options = {"mechanics": 11, "salvage": salvage, "rules": rules, "lost": ["left_arm"], "docked": True}
    plan = load_party(attempts=1, durability=225, **options).plan()
    assert (plan.chance, plan.next[0], plan.next[1][-2:]) == (1, LAUNCH, ("--salvage", "Claw"))


def test_limb_is_kept_when_hangar_dominates_salvage():
    campaign = load_party(salvage={"Claw": {"part": "left_arm"}}, lost=["left_arm"])
    campaign.auto()
    assert (campaign.state.machine["Cannon"].lost, list(campaign.state.salvage)) == ((), ["Claw"])


@pytest.mark.parametrize(
    ("changes", "is_staying", "expected"),
    [
        ({}, False, (DOCK, RESUPPLY)),
        ({}, True, ()),
        ({"docked": True}, True, (RESUPPLY,)),
        ({"party": {"depot": True}}, False, (RESUPPLY,)),
        ({"party": {"transport": False}}, False, ()),
    ],
)
def test_whole_machine_resupplies_when_free(changes, is_staying, expected):
    plan = load_party(durability=250, weapon=EMPTY_GUN, **changes).plan(stay=is_staying)
    assert (plan.chance, plan.next) == (1, expected)
    assert plan.not_considered == (("dock",) if is_staying and not expected else ())


@pytest.mark.parametrize(("changes", "ending"), [({"durability": 250}, "done"), ({"attempts": 0}, "out of time")])
def test_auto_resupplies_without_repairs(changes, ending):
    campaign = load_party(weapon=EMPTY_GUN, **changes)
    assert campaign.auto().ending == ending
    gun = campaign.state.machine["Cannon"].weapon["Gun"]
    assert (gun.ammo, gun.destroyed) == (5, False)
    with pytest.raises(repairbay.Refused):
        campaign.auto()


def test_plan_does_not_dock_for_an_attempt_that_is_not_granted():
    plan = load_party(attempts=0).plan()
    assert plan.next == ()
    assert "no attempts left" in plan.blocked


def test_battle_excludes_escape():
    campaign = load_party(weapon=EMPTY_GUN, party={"depot": True})
    campaign.battle()
    assert (campaign.plan().next, campaign.plan().not_considered) == ((), ("dock",))
    campaign.dock("Cannon", escape="passed")
    assert list_verbs(campaign.plan().next) == ["resupply", "repair"]
    assert list_verbs(entry.command for entry in campaign.auto().entries) == ["resupply", "repair"]


def test_auto_in_battle_skips_field_machine_with_attempts():
    machine = {"pilot": "Kai", "max_durability": 100, "durability": 95}
    machines = {"Field": machine, "Hangar": machine | {"docked": True}}
    campaign = repairbay.load({"game": "mecha", "character": {"Kai": {}}, "machine": machines})
    campaign.battle()
    campaign.edit("Field", attempts=1)
    assert [entry.command for entry in campaign.auto().entries] == [("repair", "Hangar")]


@pytest.mark.parametrize("think", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_replanning_after_each_step_terminates(seed, think):
    campaign = load_party(mechanics=9, party={"crew": -20}, lost=["head"], weapon=EMPTY_GUN, durability=140, seed=seed)
    verbs = []
    while (steps := campaign.plan(think=think).next) and len(verbs) < 12:
        verbs.append(steps[0][0])
        getattr(campaign, steps[0][0])("Cannon", **parse_options(steps[0]))
    assert not steps
    assert verbs[:2] == ["dock", "resupply"]
    assert campaign.state.machine["Cannon"].lost == ()


def parse_options(argv):
    if argv[0] != "repair":
        return {}
    return {"assist": ["Aide0"] * ("--assist" in argv), "restore_parts": "--restore-parts" in argv}


def test_contested_limb_is_reported():
    machine = {"pilot": "Kai", "max_durability": 100, "lost": ["left_arm"]}
    roster = {"game": "mecha", "character": {"Kai": {}}, "machine": {"A": machine, "B": machine}}
    plan = repairbay.load(roster | {"salvage": {"Claw": {"part": "left_arm"}}}).plan(aim="most")
    assert (plan.not_considered, plan.optimal) == (("salvage",), False)


def test_unordered_bands_report_assistants():
    assert load_party(rules={"middle_percent": 30}).plan().not_considered == ("assist",)


def compute_best_probability(state):
    """Return Cannon's optimal success probability by expectimax over every location, crew and part, with no pruning."""
    machine, aides = state.machine["Cannon"], [name for name in state.character if name != "Kai"]
    crews = [crew for size in range(3) for crew in combinations(aides, size)]

    @cache
    def list_attempts(lost, is_docked):
        located, attempts = state.update("machine", "Cannon", durability=0, lost=lost, docked=is_docked), []
        for crew, limb, restores_parts in product(crews, [None, *state.salvage], [False, True]):
            with suppress(repairbay.Refused):
                move = Repair(machine="Cannon", assist=crew, salvage=limb, restore_parts=restores_parts)
                terms = move.validate(located)
                still_lost = () if restores_parts else tuple(part for part in lost if part != limb)
                attempts.append((compute_percent_distribution(state.rules, terms), terms.share_percent, still_lost))
        return attempts

    @cache
    def compute_value(durability, lost, was_docked, attempt_count):
        if durability == machine.max_durability and not lost:
            return 1
        best, basis = 0, get_percent_basis(state.rules, machine.max_durability, durability)
        for is_docked in {False, was_docked or state.party.transport} if attempt_count else ():
            for weights, share_percent, still_lost in list_attempts(lost, is_docked):
                total = weights.get(0, 0) * compute_value(durability, lost, is_docked, attempt_count - 1)
                for percent in weights.keys() - {0}:
                    level = durability + compute_restored_durability(basis, percent, share_percent)
                    level = min(level, machine.max_durability)
                    total += weights[percent] * compute_value(level, still_lost, is_docked, attempt_count - 1)
                best = max(best, total / sum(weights.values()))
        return best

    return compute_value(machine.durability, machine.lost, machine.docked, machine.attempts)


@pytest.mark.parametrize("seed", range(30))
def test_dominance_pruning_preserves_optimal_probability(seed):
    rng = Random(seed)
    lost = rng.sample(["left_arm", "right_leg", "head"], rng.randint(0, 2))
    campaign = load_party(
        mechanics=rng.randint(-2, 12),
        assistants=[rng.randint(0, 12) for _ in range(rng.randint(0, 3))],
        party={"crew": rng.randint(-12, 4), "transport": rng.random() < 0.6},
        rules={"salvage_percent": rng.choice([25, 50, 100]), "restore_percent": rng.choice([25, 50, 100])},
        salvage={part: {"part": part} for part in lost if rng.random() < 0.7},
        lost=lost,
        docked=rng.random() < 0.5,
        durability=rng.randint(110, 220),
    )
    plan, staying = campaign.plan(), campaign.plan(stay=True)
    assert plan.chance == pytest.approx(compute_best_probability(campaign.state))
    assert staying.not_considered or staying.chance == pytest.approx(plan.chance)
