"""Seeded scenarios that together cover every option and setting of each game."""

from random import Random

from odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)


def sample_options(random, **choices):
    """Return each key of `choices` with probability 1/2, mapped to one of its values."""
    return {name: random.choice(values) for name, values in choices.items() if random.random() < 0.5}


def _generate_hummel(random):
    maximum, ost = random.randint(3, 12), random.randint(5, 9)
    rules = sample_options(
        random,
        ones_fail=[False],
        repair_minutes=[20, 45],
        repair_points=[1, 2],
        tn_base=[9, 13],
        min_tn=[3, 4],
        max_tn=[8, 9],
        botch_damage=[1, 2],
        triumph_bonus=[1, 3],
        unwind_minutes=[15],
        unwind_points=[1, 2],
        unwind_tn=["damage"],
        noise_penalty=[0, 3],
        noise_tn=[4, 9],
        noise_successes=[2],
    )
    tank = {"ost": ost, "mentality": random.randint(0, 3), "buffer": random.randint(0, 2)}
    tank |= sample_options(random, unwind_failures=[1, 2])
    spares, dt = {"Bolts": random.randint(0, 2), "Cogs": 1}, random.randint(max(maximum - 5, 0), maximum - 1)
    roster = build_hummel_roster(dt, maximum, random.randint(0, 6), tank=tank, spares=spares, **rules)
    if random.random() < 0.35:
        return roster, {random.choice(["unwind", "noisy"]): True, **sample_options(random, to=[ost + 1])}
    return roster, random.choice([{}, {}, {"spare": True}, {"lot": "Bolts"}]) | sample_options(
        random, by="A", to=[dt + 1, maximum]
    )


def _generate_mecha(random):
    maximum = random.choice([7, 40, 135])
    rules = sample_options(
        random,
        mechanics_target=[5, 14],
        assist_minimum=[0, 2],
        middle_from=[7],
        high_from=[13, 21],
        low_percent=[5],
        middle_percent=[18],
        high_percent=[33],
        critical_percent=[100],
        percent_of=["missing"],
        salvage_penalty=[0, 5],
        salvage_percent=[30],
        restore_percent=[75],
    )
    docked, durability = random.random() < 0.4, random.randint(maximum // 2, maximum - 1)
    mechanics = [random.randint(-2, 8) for _ in "ABC"]
    machine = {"docked": docked, "attempts": random.randint(1, 4)}
    roster = build_mecha_roster(durability, maximum, mechanics, machine=machine, crew=random.randint(0, 5), **rules)
    options = sample_options(random, assist=[["B"], ["C"] if docked else ["B", "C"]], to=[durability + 1, maximum - 1])
    return roster, options | (
        sample_options(random, restore_parts=[True]) if docked else sample_options(random, salvage=["Arm"])
    )


def _generate_lur_asko(random):
    rules = sample_options(
        random,
        dismemberment_bars=["injury"],
        repair_minutes=[120],
        repair_base=[1, 8],
        city_easing=[0, 2],
        helper_easing=[0, 2],
        easing=["dice"],
        easing_step=[0, 2],
        vehicle_pounds=[0.7, 3],
    )
    factor, primary_degree, secondary_degree = random.randint(3, 7), random.randint(0, 4), random.randint(0, 1)
    damage = factor * (primary_degree + secondary_degree) + random.randint(1, factor - 1)
    unit = random.choice(
        [
            {"failures": {"engine": primary_degree, "control": secondary_degree}},
            {
                "injuries": {"hand_arm": primary_degree, "core": secondary_degree},
                "pounds_per_point": random.choice([0.1, 2]),
            },
        ]
    )
    unit |= sample_options(random, progress=[30, 100], easing=[1, 2])
    party = sample_options(random, place=["city"], vehicle_materials=[2, 40, 90], tech_materials=[0.3, 1.7, 30])
    crew = [(random.randint(5, 11), random.randint(1, 4)), (4, 1), (3, 1)]
    options = {"by": list("ABC"[: random.randint(1, 3)]), **sample_options(random, to=[0, damage // 2])}
    return build_lur_asko_roster(damage, crew, factor=factor, unit=unit, party=party, **rules), options


def _generate_chronology(random):
    rules = sample_options(
        random, check_minutes=[45], restore_base=[0, 4, 15], tool_penalty=[2], parts_per_repair=[0, 2]
    )
    rules |= sample_options(random, untrained_skill=[-3])
    item = sample_options(random, difficulty=[-1, 2], skill=["repair", "optics"], references=[["Manual"]])
    item |= {"trained_only": random.random() < 0.2}
    tools, reserve = random.choice([None, "harder", "risky", "risky", "risky", "impossible"]), random.randint(0, 19)
    roster = build_chronology_roster(
        reserve, -9, random.randint(0, 7), parts=random.randint(1, 5), tools=tools, item=item, **rules
    )
    return roster, SPEED_REPAIR_OPTIONS | sample_options(random, to=[reserve + 1, 19]) | (
        {"consult": "Manual"} if random.random() < 0.9 else {}
    )


def generate_scenario(game, seed):
    """Return a roster, and the options of an odds query about its target."""
    generators = {
        "hummel": _generate_hummel,
        "mecha": _generate_mecha,
        "lur-asko": _generate_lur_asko,
        "chronology": _generate_chronology,
    }
    return generators[game](Random(seed))
