"""A roster for each game with one job in it. The target is always T, and the workers are A, B and C."""


def build_hummel_roster(dt, max_dt, dice=4, *, tank=None, spares=None, **rules):
    target = {"max_dt": max_dt, "dt": dt, "max_ost": 10, "mechanicon": 2, **(tank or {})}
    worker = {"max_dt": 9, "max_ost": 9, "mechanicon": dice // 2, "dexterity": dice - dice // 2}
    lots = {name: {"count": count, "fits": ["T"]} for name, count in (spares or {}).items()}
    return {"game": "hummel", "rules": rules, "tank": {"T": target, "A": worker}, "spares": lots}


def build_mecha_roster(durability, max_durability, mechanics=(3, 5, 0), *, machine=None, crew=2, **rules):
    target = {
        "pilot": "A",
        "max_durability": max_durability,
        "durability": durability,
        "lost": ["left_arm"],
        **(machine or {}),
    }
    return {
        "game": "mecha",
        "rules": rules,
        "party": {"transport": True, "crew": crew},
        "character": {name: {"mechanics": modifier} for name, modifier in zip("ABC", mechanics, strict=True)},
        "machine": {"T": target},
        "salvage": {"Arm": {"part": "left_arm"}},
    }


def build_lur_asko_roster(damage, crew=((8, 100_000), (6, 1)), *, factor=10, unit=None, party=None, **rules):
    """Return a roster whose `crew` is (TN, competence) pairs. T is a tech if `unit` has injuries."""
    target = {"factor": factor, "damage": damage, **(unit or {})}
    kind = "tech" if "injuries" in target else "vehicle"
    if kind == "vehicle":
        target.setdefault("failures", {"engine": damage // factor})
    return {
        "game": "lur-asko",
        "rules": rules,
        "party": {"vehicle_materials": 1_000_000, "tech_materials": 1_000_000, **(party or {})},
        "character": {
            name: {"tn": tn, "competence": competence} for name, (tn, competence) in zip("ABC", crew, strict=False)
        },
        kind: {"T": target},
    }


def build_chronology_roster(reserve, score, modifier=2, *, parts=1_000, tools=None, item=None, **rules):
    """Return a roster where `tools` is T's `without_tools`, and `modifier` excludes the tool penalty."""
    target = {"scores": {"speed": score}, "reserves": {"speed": reserve}, **(item or {})}
    if tools:
        target |= {"tools": ["torch"], "without_tools": tools}
    return {
        "game": "chronology",
        "rules": rules,
        "party": {"parts": {"standard": parts}, "resources": 20},
        "character": {"A": {"ingenuity": modifier, "skills": {"repair": 0}}, "B": {"ingenuity": 9}},
        "item": {"T": target},
    }


SPEED_REPAIR_OPTIONS = {"attribute": "speed", "by": "A"}
