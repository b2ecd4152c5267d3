"""Seeded random parties for each game, small enough for an exhaustive search and with a limit of their own."""

from random import Random

import plugin_game
from plans.random_cases import generate_case

from repairbay.formats.roster import parse_roster


def generate_party(game, seed):
    """Return a state and the options of a plan for it."""
    random = Random(f"{game} {seed}")
    if game == "kites":
        with plugin_game.install_plugin():
            return parse_roster(_generate_kites(random)), {}
    roster, options = generate_case(game, seed).with_campaign_limit()
    if game == "mecha":
        roster = _reduce_mecha(random, roster)
        options |= {"stay": True} if random.random() < 0.25 else {}
    if game == "lur-asko":
        generate_roster = [_generate_shift_work, _generate_purchases, _generate_degrees, None, None][seed % 5]
        roster = generate_roster(random) if generate_roster else _halve_durations(roster)
        if roster["party"]["place"] == "field" and random.random() < 0.6:
            options["travel"] = random.choice([30, 60, 120])
    return parse_roster(roster), options


def _reduce_mecha(random, roster):
    """Return a Mecha `roster` with two attempts in all, since one field attempt has up to 400 rolls to enumerate.

    The damage is set so that success is usually uncertain, and some machines get a weapon to resupply.
    """
    attempts = 2 // len(roster["machine"])
    machines = {
        name: machine
        | {"attempts": attempts, "durability": 20 - random.randint(2, 4 * attempts)}
        | ({"weapon": {"Gun": {"max_ammo": 2, "ammo": 1}}} if random.random() < 0.15 else {})
        for name, machine in roster["machine"].items()
    }
    party = {"transport": random.random() < 0.7, "crew": random.choice([-8, -3, 0, 2, 4])}
    return roster | {"machine": machines, "party": party}


def _halve_durations(roster):
    """Return a Lur-Asko `roster` that runs twice as fast, so that a repair has only one whole hour to pause on."""

    def halve(name, value):
        if isinstance(value, dict):
            return {key: halve("until" if name == "repairing" else key, item) for key, item in value.items()}
        is_duration = name in ("clock", "deadline", "until", "progress", "repair_minutes", "shop_minutes")
        return value // 2 if is_duration else value

    return halve("", roster | {"rules": {"repair_minutes": 240, "shop_minutes": 240} | roster["rules"]})


def _generate_shift_work(random):
    """Return a Lur-Asko roster with an expert, a novice and a limit in whole hours, in which a handover can help."""
    repair_hours = random.choice([2, 2, 3, 4])
    names = "ST"[: random.choice([1, 2, 2, 2])]
    rules = dict.fromkeys(["repair_minutes", "shop_minutes"], 60 * repair_hours)
    return {
        "game": "lur-asko",
        "rules": rules | {"repair_base": random.choice([1, 2]), "vehicle_pounds": 2},
        "party": {"place": "field", "coins": random.choice([0, 0, 3]), "vehicle_materials": 50},
        "character": {
            "A": {"tn": random.randint(5, 11), "competence": 1},
            "B": {"tn": random.randint(1, 4), "competence": 1},
        },
        "vehicle": {name: {"factor": 9, "damage": random.randint(1, 2)} for name in names},
        "time": {"deadline": 60 * (repair_hours + random.randint(0, 2))},
    }


def _generate_purchases(random):
    """Return a Lur-Asko roster in a city, short of materials. A repair takes one hour, so it cannot be paused."""
    damages = random.choice([[3], [4], [5], [6], [1, 2], [2, 2], [1, 3]])
    rules = {"repair_minutes": 60, "shop_minutes": 60, "shop_rate": 1, "shop_fee": random.choice([1, 3, 30, 30])}
    rules |= {"repair_base": random.choice([1, 2]), "vehicle_pounds": random.choice([1, 2, 3, 5])}
    price = -(-sum(damages) * rules["vehicle_pounds"] // 2)
    return {
        "game": "lur-asko",
        "rules": rules,
        "party": {"place": "city", "coins": price + random.randint(0, 3), "vehicle_materials": random.randint(0, 3)},
        "character": {name: {"tn": random.randint(1, 3), "competence": 1} for name in "AB"[: random.choice([1, 1, 2])]},
        "vehicle": {name: {"factor": 9, "damage": damage} for name, damage in zip("ST", damages, strict=False)},
        "time": {"deadline": 60 * random.choice([2, 2, 3])},
    }


def _generate_degrees(random):
    """Return a Lur-Asko roster in the field whose better roller qualifies only once some degrees are removed."""
    failures = dict(zip(["engine", "control"], random.choice([(2, 1), (2, 2), (3, 1), (1, 2), (3, 2)]), strict=True))
    expert = {"tn": random.randint(1, 3), "competence": max(failures.values())}
    return {
        "game": "lur-asko",
        "rules": {"repair_minutes": 60, "shop_minutes": 60, "repair_base": 1, "vehicle_pounds": 1},
        "party": {"place": "field", "vehicle_materials": 50},
        "character": {"A": expert, "B": {"tn": random.randint(3, 6), "competence": random.choice([1, 2])}},
        "vehicle": {"S": {"factor": 2, "damage": 2 * sum(failures.values()), "failures": failures}},
        "time": {"deadline": 60 * random.choice([2, 3])},
    }


def _generate_kites(random):
    flyers = {name: {"sewing": random.randint(-2, 3)} for name in "ABC"[: random.randint(1, 3)]}
    kites = {name: {"max_sail": 4, "sail": random.randint(2, 3)} for name in "ST"[: random.randint(1, 2)]}
    time = {"clock": 30, "deadline": random.randrange(40, 100, 10)}
    time["busy"] = {name: {"until": random.choice([10, 20, 30])} for name in flyers if random.random() < 0.3}
    return {"game": "kites", "flyer": flyers, "kite": kites, "time": time}
