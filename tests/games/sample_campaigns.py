"""A small campaign for each game. Keyword arguments override its settings; tests change the rest with `edit`."""

from contextlib import contextmanager

import pytest

import repairbay


@contextmanager
def assert_refused(campaign, rule, expected_text=""):
    """G4: assert that the block is refused under `rule` with `expected_text`, and changes neither state nor log."""
    before = campaign.status(), campaign.log()
    with pytest.raises(repairbay.Refused) as refusal:
        yield
    assert refusal.value.rule == rule
    assert expected_text in refusal.value.reason
    assert (campaign.status(), campaign.log()) == before


def get_work_interval(entry):
    return entry.work.start, entry.work.end


def load_hummel(**rules):
    """Ace repairs with 3d10 and is repaired at TN 2, Bolt with 2d10 and at TN 7. Ace unwinds with 3d10 at TN 5."""
    tanks = {
        "Ace": {
            "max_dt": 20,
            "dt": 15,
            "max_ost": 10,
            "ost": 4,
            "mechanicon": 2,
            "dexterity": 1,
            "mentality": 1,
            "buffer": 2,
        },
        "Bolt": {"max_dt": 8, "dt": 4, "max_ost": 6, "mechanicon": 1, "dexterity": 1, "mentality": 2},
        "Cog": {"max_dt": 10, "dt": 9, "max_ost": 6, "ost": 5},
    }
    spares = {"Axles": {"fits": ["Ace", "Bolt"]}, "Valves": {"fits": ["Bolt"]}}
    return repairbay.load({"game": "hummel", "rules": rules, "tank": tanks, "spares": spares})


def load_mecha(**rules):
    """Kite's pilot adds 2 to each roll. It has 100 of 1,000 durability, so 1% is 10 points."""
    weapons = {"Gun": {"max_ammo": 6, "ammo": 2}, "Axe": {"destroyed": True}}
    kite = {
        "pilot": "Pia",
        "max_durability": 1000,
        "durability": 100,
        "lost": ["head", "left_leg"],
        "attempts": 9,
        "weapon": weapons,
    }
    return repairbay.load(
        {
            "game": "mecha",
            "rules": rules,
            "party": {"transport": True},
            "character": {"Pia": {"mechanics": 2}, "Ann": {"mechanics": 7}, "Ben": {"mechanics": -3}, "Cy": {}},
            "machine": {"Kite": kite, "Lark": {"pilot": "Cy", "max_durability": 50}},
            "salvage": {"Strut": {"part": "left_leg", "issue": "limps"}, "Visor": {"part": "head"}},
        }
    )


def load_lur_asko(**rules):
    """Ada has the best TN of those with competence, and only Bram reaches second degrees."""
    return repairbay.load(
        {
            "game": "lur-asko",
            "rules": rules,
            "party": {"coins": 200, "vehicle_materials": 500, "tech_materials": 50},
            "character": {
                "Ada": {"tn": 8, "competence": 1},
                "Bram": {"tn": 6, "competence": 2},
                "Cass": {"tn": 5, "competence": 1},
                "Dunce": {"tn": 12},
            },
            "vehicle": {"Cart": {"factor": 10, "damage": 34, "failures": {"mobility": 1, "engine": 1, "control": 1}}},
            "tech": {"Golem": {"factor": 5, "pounds_per_point": 0.1, "damage": 9, "injuries": {"core": 1}}},
        }
    )


def load_chronology(**rules):
    """Eve adds 2 to a check on either item. Fay is untrained. The party has no coil for the Lamp."""
    return repairbay.load(
        {
            "game": "chronology",
            "rules": rules,
            "party": {"resources": 7, "parts": {"standard": 3}, "tools": ["Wrench"]},
            "character": {"Eve": {"ingenuity": 1, "skills": {"Repair": 1}}, "Fay": {"ingenuity": 3}},
            "item": {
                "Sled": {"scores": {"speed": 0, "will": 0}, "reserves": {"speed": 50}, "tools": ["wrench"]},
                "Lamp": {"scores": {"speed": 0}, "reserves": {"speed": 50}, "part": "coil"},
            },
        }
    )
