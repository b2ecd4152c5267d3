"""Random rosters that resemble ordinary play.

Each `generate_*_roster` returns `size` damaged units. `scale` multiplies their damage, and the stock to repair it with.
"""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

Roster = dict[str, Any]


def generate_tank(rng: Random, dt_damage: int, pool: int, ost_damage: int = 0, scale: int = 1) -> dict[str, int]:
    max_dt, max_ost = rng.randint(9, 15), rng.randint(8, 12)
    return {
        "max_dt": max_dt + dt_damage * (scale - 1),
        "dt": max_dt - dt_damage,
        "max_ost": max_ost,
        "ost": max_ost - ost_damage,
        "mechanicon": pool // 2,
        "dexterity": pool - pool // 2,
        "mentality": rng.randint(1, 3),
        "buffer": rng.randint(1, 2),
    }


def build_tank_roster(tanks: list[dict[str, int]], spare_count: int) -> Roster:
    """Return a roster of `tanks`, with one lot of spares that fits them all."""
    by_name = {f"Tank{number}": tank for number, tank in enumerate(tanks, 1)}
    return {"game": "hummel", "tank": by_name, "spares": {"Wheels": {"count": spare_count, "fits": list(by_name)}}}


def generate_hummel_roster(rng: Random, size: int, *, has_ost_damage: bool = False, scale: int = 1) -> Roster:
    tanks = [
        generate_tank(rng, rng.randint(2, 6), rng.randint(2, 6), rng.randint(1, 4) * has_ost_damage, scale)
        for _ in range(size)
    ]
    return build_tank_roster(tanks, rng.randint(1, 3) * scale)


def generate_mecha_roster(rng: Random, size: int, *, scale: int = 1) -> Roster:
    machines = {}
    for number in range(1, size + 1):
        max_durability = rng.randrange(100, 260, 20) * scale
        machines[f"Machine{number}"] = {
            "pilot": f"Pilot{number}",
            "max_durability": max_durability,
            "durability": max_durability * rng.randint(55, 90) // 100,
            "lost": ["right_arm"] * (number % 3 == 1),
            "attempts": rng.randint(3, 5),
        }
    return {
        "game": "mecha",
        "party": {"transport": True},
        "character": {machine["pilot"]: {"mechanics": rng.randint(1, 6)} for machine in machines.values()},
        "machine": machines,
        "salvage": {f"Arm{number}": {"part": "right_arm"} for number in range(1, size + 1, 3)},
    }


def generate_lur_asko_roster(rng: Random, size: int, *, in_city: bool = False, scale: int = 1) -> Roster:
    """Return alternating vehicles and techs, with `size + 1` characters."""
    roster: Roster = {"game": "lur-asko", "vehicle": {}, "tech": {}}
    for number in range(1, size + 1):
        factor = rng.randint(6, 10)
        damage = rng.randint(4, 3 * factor - 1)
        target: dict[str, Any] = {"factor": factor * scale, "damage": damage * scale}
        if number % 2:
            failures = Counter(rng.choices(["engine", "mobility", "structural"], k=damage // factor))
            roster["vehicle"][f"Vehicle{number}"] = target | {"failures": dict(failures)}
        else:
            injuries = Counter(rng.choices(["core", "perception"], k=damage // factor))
            roster["tech"][f"Tech{number}"] = target | {"injuries": dict(injuries), "pounds_per_point": 1.5}
    roster["character"] = {
        f"Worker{number}": {"tn": rng.randint(7, 11), "competence": 2 if number == 1 else rng.randint(0, 2)}
        for number in range(1, size + 2)
    }
    stock_per_target = {"coins": rng.randint(20, 60), "vehicle_materials": 400, "tech_materials": 50}
    stock = {name: amount * size * scale for name, amount in stock_per_target.items()}
    roster["party"] = {"place": "city" if in_city else "field"} | stock
    return roster


def generate_low_coins_roster(rng: Random, size: int) -> Roster:
    """Reduce the coins, because with the usual amount the shop makes success certain."""
    roster = generate_lur_asko_roster(rng, size, in_city=True)
    roster["party"]["coins"] //= 8
    return roster


def generate_chronology_roster(rng: Random, size: int, *, scale: int = 1) -> Roster:
    """Return items with one damaged reserve each, and `size` characters. Parts may have to be made.

    A reserve holds at most 210 points, which caps the effect of `scale`.
    """
    items = {}
    for number in range(1, size + 1):
        attribute, score = rng.choice(["speed", "endurance", "strength"]), rng.randint(1, 5)
        score = min(score * scale, 10)
        items[f"Item{number}"] = {
            "scores": {attribute: score},
            "reserves": {attribute: max((11 + score) * 10 - rng.randint(8, 35) * scale, 1)},
            "difficulty": rng.randint(0, 1),
        }
    return {
        "game": "chronology",
        "party": {"resources": rng.randint(2, 6), "parts": {"standard": rng.randint(2, 4) * size * scale}},
        "character": {
            f"Worker{number}": {"ingenuity": rng.randint(0, 2), "skills": {"repair": rng.randint(0, 3)}}
            for number in range(1, size + 1)
        },
        "item": items,
    }


def generate_low_parts_roster(rng: Random, size: int) -> Roster:
    party = {"resources": rng.randint(0, 2), "parts": {"standard": rng.randint(2 * size, 3 * size)}}
    return generate_chronology_roster(rng, size) | {"party": party}


ROSTER_GENERATORS: dict[str, Callable[..., Roster]] = {
    "hummel": generate_hummel_roster,
    "mecha": generate_mecha_roster,
    "lur-asko": generate_lur_asko_roster,
    "chronology": generate_chronology_roster,
}
