"""Seeded random parties that are small enough for brute force, and that exercise the rules' edge cases."""

from random import Random
from typing import NamedTuple

import repairbay


class PlanCase(NamedTuple):
    roster: dict
    options: dict  # for `plan`; if they set no limit, the campaign's applies

    def load_campaign(self, seed=None):
        return repairbay.load(self.roster, seed=seed)

    def with_campaign_limit(self):
        """Return this case with its limit moved from the options into the campaign."""
        options, roster = dict(self.options), dict(self.roster)
        if "within" in options:
            roster["time"] = {"deadline": options.pop("within")}
        if "checks" in options:
            attempts = {"attempts": options.pop("checks")}
            roster["machine"] = {name: machine | attempts for name, machine in roster["machine"].items()}
        return PlanCase(roster, options)


def generate_case(game, seed):
    generate = {
        "hummel": _generate_hummel,
        "mecha": _generate_mecha,
        "lur-asko": _generate_lur_asko,
        "chronology": _generate_chronology,
    }[game]
    roster, options = generate(Random(seed))
    return PlanCase({"game": game, **roster}, options)


def _sample_fields(random, probability, **choices):
    return {name: random.choice(values) for name, values in choices.items() if random.random() < probability}


def _add_limit(random, roster, check_minutes, check_count, workers, targets):
    """Return a roster and options with either `within`, or a campaign deadline and work in progress."""
    limit = check_minutes * check_count + random.choice(
        [0, 0, check_minutes // 3, check_minutes // 2, check_minutes - 5]
    )
    if random.random() < 0.55:
        return roster, {"within": limit}
    times = [check_minutes // 3, check_minutes // 2, check_minutes, check_minutes + check_minutes // 6]
    busy = {name: {"until": random.choice(times)} for name in workers if random.random() < 0.5}
    repairing = {name: random.choice(times) for name in targets if random.random() < 0.25}
    time = {"clock": max(times), "deadline": limit + check_minutes // 2, "busy": busy, "repairing": repairing}
    return roster | {"time": time}, {}


def _generate_hummel(random):
    tanks = {}
    for name in "ABC"[: random.choice([1, 2, 2, 2, 3])]:
        max_dt = random.choice([1, 2, 2, 5, 8])
        tanks[name] = {
            "max_dt": max_dt,
            "dt": max(max_dt - random.choice([0, 1, 1, 2]), 0),
            "max_ost": 6,
            "ost": 6 - random.choice([0, 0, 0, 1, 2]),
            "mechanicon": random.choice([0, 1, 2, 3]),
            "mentality": random.choice([0, 1, 2]),
            "buffer": random.choice([0, 1]),
        }
    spares = {
        name: {"count": random.choice([1, 1, 2, 9]), "fits": random.sample(list(tanks), random.randint(1, len(tanks)))}
        for name in "XY"[: random.choice([0, 0, 1, 2])]
    }
    rules = {"tn_base": 8, "sleep_minutes": random.choice([60, 60, 90, 240, 50])}
    rules |= _sample_fields(
        random, 0.3, botch_damage=[1, 2], triumph_bonus=[1], unwind_tn=["damage"], ones_fail=[False]
    )
    rules |= _sample_fields(random, 0.12, repair_minutes=[20, 25], unwind_minutes=[15, 20, 40], repair_points=[2])
    roster = {"rules": rules, "tank": tanks, "spares": spares}
    roster, options = _add_limit(random, roster, 30, random.choice([1, 2, 2, 3]), tanks, tanks)
    return roster, options | _sample_fields(random, 0.25, noisy=[True])


def _generate_mecha(random):
    names = "MN"[: random.choice([1, 1, 2])]
    characters = {name: {"mechanics": random.randint(-3, 7)} for name in "ABC"[: random.randint(1, 4 - len(names))]}
    machines = {
        name: {
            "pilot": random.choice(list(characters)),
            "max_durability": 20,
            "durability": 20 - random.choice([0, 2, 3, 5, 7]),
            "lost": random.sample(["left_arm", "left_arm", "right_leg", "head"], random.choice([0, 1, 1, 2])),
            "docked": random.random() < 0.4,
            "attempts": random.randint(1, 4 - len(names)),
        }
        for name in names
    }
    parts = [part for machine in machines.values() for part in machine["lost"] if random.random() < 0.85]
    rules = _sample_fields(
        random, 0.3, salvage_heads=[True], percent_of=["missing"], max_assistants=[0, 1], assist_minimum=[-2]
    )
    roster = {
        "rules": rules,
        "party": {"transport": True, "crew": random.randint(0, 4)},
        "character": characters,
        "machine": machines,
        "salvage": {f"Limb{index}": {"part": part} for index, part in enumerate(parts)},
    }
    return roster, _sample_fields(random, 0.5, checks=[2, 4 - len(names)])


def _generate_lur_asko(random):
    characters = {
        name: {"tn": random.randint(1, 4), "competence": random.choice([1, 1, 2, 3])}
        for name in "AB"[: random.choice([1, 2, 2])]
    }
    targets = {"vehicle": {}, "tech": {}}
    names = "ST"[: random.choice([1, 2])]
    for name in names:
        kind, damage, factor = (
            random.choice(list(targets)),
            random.randint(1, 10 // len(names)),
            random.choice([2, 3, 9]),
        )
        types = random.choices(["mobility", "engine" if kind == "vehicle" else "core"], k=damage // factor)
        degrees = {failure: types.count(failure) for failure in types}
        target = {"factor": factor, "damage": damage, "failures" if kind == "vehicle" else "injuries": degrees}
        if kind == "tech":
            target |= {"pounds_per_point": random.choice([1, 1.5])}
            target |= _sample_fields(random, 0.35, owner=list(characters), body_of=list(characters), deactivated=[True])
        targets[kind][name] = target | _sample_fields(random, 0.2, progress=[60, 120, 200])
    party = {
        "place": random.choice(["field", "city", "city"]),
        "coins": random.choice([0, 2, 4, 7, 12]),
        "vehicle_materials": random.choice([3, 6, 50, 50]),
        "tech_materials": random.choice([0, 4, 50, 50]),
    }
    rules = {"repair_base": random.choice([1, 2]), "shop_rate": random.choice([1, 2, 3]), "vehicle_pounds": 2}
    rules |= _sample_fields(random, 0.1, easing=["dice"], shop_minutes=[120, 300], max_crew=[1], shop_fee=[0, 2])
    roster = {"rules": rules, "party": party, "character": characters, **targets}
    return _add_limit(random, roster, 240, random.choice([1, 2, 2, 3]), characters, names)


def _generate_chronology(random):
    characters = {
        name: {"ingenuity": random.randint(-2, 3), "skills": {"repair": 0} if random.random() < 0.85 else {}}
        for name in "AB"[: random.choice([1, 2, 2])]
    }
    items = {}
    for name in "ST"[: random.choice([1, 2])]:
        attributes = ["speed", "will"][: 1 if items else random.choice([1, 1, 2])]
        items[name] = {
            "scores": dict.fromkeys(attributes, -9),
            "reserves": {attribute: 20 - random.choice([2, 9, 11, 13]) for attribute in attributes},
            **_sample_fields(random, 0.2, part=["lens"], trained_only=[True], tools=[["torch"]]),
            "without_tools": random.choice(["risky", "risky", "harder"]),
        }
    party = {"resources": random.choice([0, 2, 4]), "parts": {"standard": random.choice([0, 1, 2, 2, 5])}}
    rules = {"tool_penalty": 1} | _sample_fields(
        random, 0.15, fabricate_minutes=[20, 30, 90, 120], parts_per_repair=[0, 2]
    )
    roster = {"rules": rules, "party": party, "character": characters, "item": items}
    roster, options = _add_limit(random, roster, 60, random.choice([2, 2, 3]), characters, items)
    if "time" in roster and party["parts"]["standard"] and random.random() < 0.6:
        roster["time"]["making"] = {"standard": [random.choice([20, 60, 70])]}
    return roster, options
