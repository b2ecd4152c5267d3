"""A playbook's stated chance is what players get by following it, and is near the plan's."""

import os
from contextlib import nullcontext
from math import sqrt
from random import Random

import plugin_game
import pytest
from plans.parties import load_hummel_party, load_lur_asko_party
from playbook.table import Table
from sequences import load_sample

import repairbay

EPISODE_COUNT = int(os.environ.get("PLAYBOOK_EPISODES", "400"))


def load_kites():
    kites = {name: {"max_sail": 6, "sail": sail} for name, sail in (("Swallow", 2), ("Swift", 4), ("Tern", 5))}
    return repairbay.load({"game": "kites", "flyer": {"Ada": {"sewing": 2}, "Bo": {}}, "kite": kites})


def load_machines():
    campaign = load_sample("mecha", 0)
    campaign.downtime(attempts=3)
    return campaign


def load_items_with_few_parts(resources=12):
    items = {name: {"scores": {"speed": 0, "will": 0}, "reserves": {"speed": 92, "will": 104}} for name in "ST"}
    characters = {
        name: {"ingenuity": score, "skills": {"repair": 1}} for name, score in zip("ABC", (2, 1, -1), strict=True)
    }
    party = {"resources": resources, "parts": {"standard": 2}}
    return repairbay.load({"game": "chronology", "party": party, "character": characters, "item": items})


def load_expert_and_novice():
    characters = {"Ace": {"tn": 11, "competence": 1}, "Novice": {"tn": 4, "competence": 1}}
    vehicles = {name: {"factor": 10, "damage": 5} for name in "AB"}
    party = {"vehicle_materials": 100}
    return repairbay.load({"game": "lur-asko", "party": party, "character": characters, "vehicle": vehicles})


def load_vehicles_in_city():
    characters = {"Ace": {"tn": 7, "competence": 1}, "Novice": {"tn": 5, "competence": 1}}
    vehicles = {name: {"factor": 30, "damage": damage} for name, damage in zip("ABC", (18, 12, 7), strict=True)}
    party = {"place": "city", "coins": 34, "vehicle_materials": 145}
    return repairbay.load({"game": "lur-asko", "party": party, "character": characters, "vehicle": vehicles})


CASES = {
    "spares and unwinding": (load_hummel_party, {"within": 150}),
    "sleep": (lambda: load_hummel_party(damage=(4, 5), ost=(6, 2), spares=1), {"within": 390}),
    "mecha": (load_machines, {}),
    "crews": (load_lur_asko_party, {"within": 720}),
    "handover": (load_expert_and_novice, {"within": 300}),
    "shop and purchases": (load_vehicles_in_city, {"within": 480}),
    "fabrication": (load_items_with_few_parts, {"within": 300}),
    "no limit": (lambda: load_items_with_few_parts(resources=6), {}),
    "plugin": (load_kites, {"within": 140}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_following_the_playbook_gives_its_chance(name):
    load_campaign, options = CASES[name]
    with plugin_game.install_plugin() if name == "plugin" else nullcontext(), load_campaign() as campaign:
        plan = campaign.run("plan", options | {"playbook": True})
        table, rng, chance = Table(campaign, options, plan.playbook), Random(1), plan.playbook.chance
        frequency = sum(table.play_episode(rng) for _ in range(EPISODE_COUNT)) / EPISODE_COUNT
    assert 0.1 < plan.chance < 0.97
    assert -0.02 < plan.chance - chance < 0.05
    assert frequency == pytest.approx(
        chance, abs=3 * sqrt(chance * (1 - chance) / EPISODE_COUNT) + plan.playbook.margin
    )
