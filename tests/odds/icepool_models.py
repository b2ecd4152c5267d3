"""Each game's repairs as icepool programs, for the tests and the benchmark. They use none of Repairbay's rule code.

A model reads the party's numbers and settings, and takes the options of `odds`. It shares no dice with another model,
since icepool caches results on its dice.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import icepool
from icepool import Die


def create_die(sides):
    return Die(range(1, sides + 1))


def get_level(state):
    return state[0] if isinstance(state, tuple) else state


def add_clamped(start, gain, min_level, max_level):
    return Die([min(max(start + change, min_level), max_level) for change in gain], times=gain.quantities())


class ReferenceModel(NamedTuple):
    """A state is a level, or a tuple that starts with one. Damage is a negative level."""

    start: object
    goal: int
    check: Callable  # from a state short of the goal to the next, or to itself if the work stops
    gain: Die | None = None  # set if every check adds the same die
    get_pass_die: Callable | None = None  # from a level; set if every success adds one level

    def advance_state(self, state):
        return state if get_level(state) >= self.goal else self.check(state)

    def compute_distribution(self, checks):
        return Die([self.start]).map(self.advance_state, star=False, repeat="inf" if checks is None else checks)

    def compute_probability_by_stepping(self, checks):
        end = self.compute_distribution(checks)
        return Fraction(
            sum(weight for state, weight in end.items() if get_level(state) >= self.goal), end.denominator()
        )

    def compute_probability_by_adding(self, checks):
        unfinished = Die([self.start])
        for _ in range(checks):
            unfinished = (unfinished + self.gain).truncate(max_outcome=self.goal - 1)
        return 1 - Fraction(unfinished.denominator(), self.gain.denominator() ** checks)

    def compute_probability_by_multiplying(self, checks):
        return (checks @ self.gain).probability(">=", self.goal - self.start)

    def compute_mean_checks(self):
        """Return the expected number of checks. The goal must be certain."""
        if self.gain is not None:
            return self.gain.mean_time_to_sum(self.goal - self.start)
        if self.get_pass_die:
            return sum(self.get_pass_die(level).mean_time_to_sum(1) for level in range(self.start, self.goal))
        return icepool.mean_time_to_absorb(self.advance_state, Die([self.start]), star=False)


def _build_pool_die(dice, tn, ones_fail, interpret, min_hits=1):
    """Return the die of `interpret(passed, botch, triumph)`. The three counts are packed in one integer, for speed."""

    def classify_counts(counts):
        tens, ones, hits = counts >> 16, counts >> 8 & 255, counts & 255
        botch, triumph = ones >= 2 > tens, tens >= 2 > ones
        return interpret(False if botch and ones_fail else triumph or hits >= min_hits, botch, triumph)

    faces = {1 << 8: 1, 0: tn - 2, 1: 10 - tn, 1 << 16 | 1: 1}
    return (dice @ Die({face: weight for face, weight in faces.items() if weight})).map(classify_counts, star=False)


def build_hummel_model(party, tank, by=None, spare=False, lot=None, unwind=False, noisy=False, to=None):
    if unwind or noisy:
        return _build_unwinding_model(party.rules, party.tank[tank], noisy, to)
    rules, target, worker = party.rules, party.tank[tank], party.tank[by or tank]
    dice, goal = worker.mechanicon + worker.dexterity, target.max_dt if to is None else to
    lots = [
        lot_stock
        for name, lot_stock in party.spares.items()
        if tank in lot_stock.fits and (name == lot if lot else spare)
    ]
    spares = sum(lot_stock.count for lot_stock in lots)

    def compute_effect(passed, botch, triumph):
        if botch and rules.botch_damage:
            return -rules.botch_damage
        return passed * (rules.repair_points + triumph * rules.triumph_bonus)

    @cache
    def build_effect_die(tn):
        return _build_pool_die(dice, tn, rules.ones_fail, compute_effect) if dice else Die([0])

    def get_tn(dt):
        return min(max(rules.tn_base - dt, rules.min_tn), rules.max_tn)

    def roll_repair(dt):
        return dt if not dt and worker is target else add_clamped(dt, build_effect_die(get_tn(dt)), 0, target.max_dt)

    def step_with_spares(state):
        dt, remaining = state
        if remaining and worker.dt:
            return min(dt + rules.repair_points, target.max_dt), remaining - 1
        return Die([roll_repair(dt)]).map(lambda dt: (dt, 0))

    if not worker.dt:
        return ReferenceModel(target.dt, goal, lambda dt: dt)
    if spares:
        return ReferenceModel((target.dt, spares), goal, step_with_spares)
    if rules.botch_damage:
        return ReferenceModel(target.dt, goal, roll_repair)
    gain = build_effect_die(get_tn(goal - 1)) if get_tn(target.dt) == get_tn(goal - 1) else None
    is_unit_step = rules.repair_points == 1 and not rules.triumph_bonus
    return ReferenceModel(
        target.dt, goal, roll_repair, gain, (lambda dt: build_effect_die(get_tn(dt))) if is_unit_step else None
    )


def _build_unwinding_model(rules, tank, noisy, to):
    @cache
    def build_pass_die(dice, tn, min_hits=1):
        return _build_pool_die(dice, tn, rules.ones_fail, lambda passed, *_: passed, min_hits) if dice else Die([False])

    def step_unwinding(state):
        ost, failures = state
        dice = tank.mentality + tank.buffer - failures
        if dice <= 0:
            return state
        term = ost if rules.unwind_tn == "current" else tank.max_ost - ost
        tn = min(max(rules.tn_base - tank.max_ost + term, rules.min_tn), rules.max_tn)
        passed = build_pass_die(dice, tn)
        if noisy:
            passed_in_noise = build_pass_die(dice, min(tn + rules.noise_penalty, rules.max_tn))
            passed = build_pass_die(tank.buffer, rules.noise_tn, rules.noise_successes).if_else(passed, passed_in_noise)
        return passed.if_else((min(ost + rules.unwind_points, tank.max_ost), 0), (ost, failures + 1))

    return ReferenceModel((tank.ost, tank.unwind_failures), tank.max_ost if to is None else to, step_unwinding)


def build_mecha_model(party, machine, assist=(), salvage=None, restore_parts=False, place=None, to=None):
    rules, target = party.rules, party.machine[machine]
    maximum, docked = target.max_durability, place == "hangar" if place else target.docked
    pilot_mechanics = party.character[target.pilot].mechanics
    bonus = pilot_mechanics + docked * party.party.crew
    bonus += sum(max(party.character[name].mechanics // 2, rules.assist_minimum) for name in assist)

    def get_band_percent(face):
        bands = (rules.low_percent, rules.middle_percent, rules.high_percent)
        index = (face + bonus >= rules.middle_from) + (face + bonus >= rules.high_from)
        return rules.critical_percent if face == 20 else bands[index]

    d20 = create_die(20)
    bands = d20.map(get_band_percent)

    @cache
    def build_gain_die(basis, parts):
        share = 100 if not parts else rules.salvage_percent if salvage else rules.restore_percent
        points = bands.map(lambda percent: max(basis * percent * share // 10_000, 1))
        penalty = rules.salvage_penalty if parts and salvage else 0
        return (
            points
            if docked
            else (d20 >= rules.mechanics_target - pilot_mechanics + penalty).if_else(points, 0).simplify()
        )

    def step_without_parts(durability, parts=False):
        basis = maximum if rules.percent_of == "maximum" else maximum - durability
        return add_clamped(durability, build_gain_die(basis, parts), 0, maximum)

    def step_with_parts(state):
        return step_without_parts(*state).map(lambda after: (after, state[1] and after == state[0]))

    goal = maximum if to is None else to
    if salvage or restore_parts:
        return ReferenceModel((target.durability, True), goal, step_with_parts)
    return ReferenceModel(
        target.durability,
        goal,
        step_without_parts,
        build_gain_die(maximum, False) if rules.percent_of == "maximum" else None,
    )


def build_lur_asko_model(party, target, by, place=None, to=None):
    """Return the model of a crew whose best TN also has the most competence, so that the roller never changes."""
    rules, in_city = party.rules, (place or party.party.place) == "city"
    if target in party.vehicle:
        unit, rate, stock = party.vehicle[target], rules.vehicle_pounds, party.party.vehicle_materials
        degrees, lost = unit.failures, []
    else:
        unit, rate, stock = party.tech[target], party.tech[target].pounds_per_point, party.party.tech_materials
        degrees = unit.injuries
        lost = [kind for kind, lost_degree in (("hand_arm", 4), ("mobility", 5)) if degrees.get(kind, 0) >= lost_degree]
    tn, competence = max((party.character[name].tn, party.character[name].competence) for name in by)
    floor = unit.factor * sum(degree for kind, degree in degrees.items() if degree > competence or kind in lost)
    if lost and rules.dismemberment_bars == "tech":
        floor = unit.damage
    min_damage = max(0 if in_city else floor, unit.damage - Fraction(str(stock)) // Fraction(str(rate)))
    easing = (len(by) - 1) * rules.helper_easing + in_city * rules.city_easing

    def build_points_die(easing):
        die = create_die(12).lowest(1 + easing) if rules.easing == "dice" else create_die(12)
        eased_tn = tn if rules.easing == "dice" else tn + easing * rules.easing_step
        return die.map(lambda face: rules.repair_base + eased_tn - face if face <= eased_tn else 0)

    gain, goal = build_points_die(easing), -(to or 0)

    def step_from_pause(state):
        die = build_points_die(min(easing, unit.easing)) if state[1] else gain
        return die.map(lambda repaired: (min(state[0] + repaired, -min_damage), False))

    if unit.progress:
        return ReferenceModel((-unit.damage, True), goal, step_from_pause)
    return ReferenceModel(
        -unit.damage,
        goal,
        lambda level: add_clamped(level, gain, level, -min_damage),
        gain if -min_damage >= goal else None,
    )


def build_chronology_model(party, item, attribute, by, consult=None, to=None):
    rules, target, worker = party.rules, party.item[item], party.character[by]
    start, maximum = target.reserves[attribute], (11 + target.scores[attribute]) * 10
    goal, lacks_tools = maximum if to is None else to, bool(set(target.tools) - set(party.party.tools))
    risky, parts = lacks_tools and target.without_tools == "risky", party.party.parts.get(target.part, 0)
    modifier = worker.ingenuity + worker.skills.get(target.skill, rules.untrained_skill) - target.difficulty
    two_dice = 2 @ create_die(6)
    totals = two_dice - two_dice + (modifier - lacks_tools * rules.tool_penalty)
    gain = totals.map(lambda total: rules.restore_base + total if total >= 0 else total * risky)

    def step_with_parts(state):
        reserve, remaining = state
        if remaining < rules.parts_per_repair:
            return state
        return totals.map(
            lambda total: (
                (min(reserve + rules.restore_base + total, maximum), remaining - rules.parts_per_repair)
                if total >= 0
                else (max(reserve + total * risky, 0), remaining)
            )
        )

    if (
        (lacks_tools and target.without_tools == "impossible")
        or (target.trained_only and target.skill not in worker.skills)
        or (target.references and consult not in target.references)
    ):
        return ReferenceModel(start, goal, lambda reserve: reserve)
    if rules.parts_per_repair and (risky or parts // rules.parts_per_repair * rules.restore_base < goal - start):
        return ReferenceModel((start, parts), goal, step_with_parts)
    return ReferenceModel(start, goal, lambda reserve: add_clamped(reserve, gain, 0, maximum), None if risky else gain)


MODEL_BUILDERS = {
    "hummel": build_hummel_model,
    "mecha": build_mecha_model,
    "lur-asko": build_lur_asko_model,
    "chronology": build_chronology_model,
}
