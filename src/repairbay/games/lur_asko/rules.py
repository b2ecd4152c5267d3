"""The arithmetic of Lur-Asko's repairs. The numbers L1 to L13 are those of docs/games/lur-asko.md."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from math import ceil
from typing import NamedTuple

from repairbay.core.dice import Lowest
from repairbay.core.messages import Message, Remedy
from repairbay.core.records import to_decimal
from repairbay.games.lur_asko.state import Character, Rules, Target

# L2: the highest face of the d20 that gives each type of failure.
FAILURE_TABLE = {"structural": 5, "mobility": 9, "engine": 13, "weaponry": 16, "control": 20}


def get_failure_type(face: int) -> str:
    """L2: return the type of failure for the d20's `face`."""
    return next(kind for kind, max_face in FAILURE_TABLE.items() if face <= max_face)


def is_repair_barred(rules: Rules, target: Target, in_city: bool) -> bool:
    """L3: return whether `target` cannot be worked on at all, as a dismembered tech in the field."""
    return bool(target.lost_limbs) and not in_city and rules.dismemberment_bars == "tech"


def list_repairable_types(rules: Rules, target: Target, competence: int, in_city: bool) -> list[str]:
    """L3: return the damaged types that a roller with `competence` can work on here."""
    if in_city:
        return list(target.degrees)
    if is_repair_barred(rules, target, in_city):
        return []
    return [kind for kind, degree in target.degrees.items() if degree <= competence and kind not in target.lost_limbs]


def compute_damage_floor(rules: Rules, target: Target, competence: int, in_city: bool) -> int:
    """L4: return the lowest damage that a roller with `competence` can bring `target` to here."""
    if is_repair_barred(rules, target, in_city):
        return target.damage
    repairable_types = list_repairable_types(rules, target, competence, in_city)
    return target.factor * sum(degree for kind, degree in target.degrees.items() if kind not in repairable_types)


def select_roller(rules: Rules, target: Target, crew: Mapping[str, Character], in_city: bool) -> str:
    """L5: return the member of `crew` with the best TN among those who reach the lowest floor."""
    return min(
        crew, key=lambda name: (compute_damage_floor(rules, target, crew[name].competence, in_city), -crew[name].tn)
    )


def compute_crew_easing(rules: Rules, crew_size: int, in_city: bool) -> int:
    """L7: return the Easing from the roller's helpers and from a city."""
    return (crew_size - 1) * rules.helper_easing + (rules.city_easing if in_city else 0)


def compute_held_easing(target: Target, easing: int) -> int:
    """L10: return `easing`, or the lower Easing that a paused repair of `target` has held."""
    return min(easing, target.easing) if target.progress else easing


class EasedRoll(NamedTuple):
    throw: Lowest
    tn: int


def apply_easing(rules: Rules, tn: int, easing: int) -> EasedRoll:
    """L7: return the throw and TN after `easing`, which adds to `tn` or adds dice, by the settings."""
    if rules.easing == "dice":
        return EasedRoll(Lowest(1 + easing, 12), tn)
    return EasedRoll(Lowest(1, 12), tn + easing * rules.easing_step)


def describe_easing_ruling(rules: Rules) -> str:
    """L7: return the ruling that is stored with an eased repair."""
    return (
        f"Each Easing {_describe_easing(rules)}. The game's own rule may differ; the Easing setting changes ours (L7)."
    )


def build_easing_note(rules: Rules) -> Message:
    """L7: return the ruling for odds and plans, which are not stored and so can embed the remedy."""
    effect, remedy = _describe_easing(rules), build_easing_remedy(rules)
    return Message(t"Our ruling: each Easing {effect}. The game's own rule may differ; {remedy} changes ours (L7).")


def build_easing_remedy(rules: Rules) -> Remedy:
    return Remedy("rules", "easing", "dice" if rules.easing == "tn" else "tn")


def _describe_easing(rules: Rules) -> str:
    return f"adds {rules.easing_step} to the TN" if rules.easing == "tn" else "adds a d12"


def compute_rolled_points(rules: Rules, tn: int, face: int) -> int:
    """L6: return the base plus the margin if `face` is at most `tn`, and otherwise 0."""
    return rules.repair_base + tn - face if face <= tn else 0


def compute_covered_points(materials: Decimal, pounds_per_point: Decimal) -> int:
    """L8: return the whole points of damage that `materials` pounds can repair."""
    return int(materials // pounds_per_point)


def compute_repaired_points(rolled_points: int, damage: int, floor: int, covered_points: int) -> int:
    """L4, L8: return `rolled_points`, limited by the damage above `floor` and by the materials."""
    return min(rolled_points, damage - floor, covered_points)


def compute_price(rules: Rules, pounds: Decimal) -> int:
    """L8: return the coins that `pounds` of materials cost, rounded up."""
    return ceil(pounds / to_decimal(rules.pounds_per_coin))


def compute_remaining_degrees(
    target: Target, damage: int, repairable_types: Collection[str], removal_order: Sequence[str]
) -> dict[str, int]:
    """L9: return the degrees left at `damage`. Those in `removal_order` go first, then the highest, then by name."""
    degrees = dict(target.degrees)
    removal_count = target.damage // target.factor - damage // target.factor
    for kind in removal_order:
        if removal_count and degrees[kind]:
            degrees[kind] -= 1
            removal_count -= 1
    sorted_types = sorted(repairable_types)
    for _ in range(removal_count):
        degrees[max(sorted_types, key=degrees.__getitem__)] -= 1
    return degrees


def compute_shop_speed(rules: Rules, rush: bool) -> int:
    """L13: return the points that a shop repairs in one block."""
    return rules.shop_rate * (rules.rush_factor if rush else 1)


def compute_shop_fee(rules: Rules, points: int, rush: bool) -> int:
    """L13: return the coins that a shop charges for `points`."""
    return points * rules.shop_fee * (rules.rush_factor if rush else 1)


def count_shop_blocks(rules: Rules, points: int, rush: bool) -> int:
    """L13: return the whole blocks that a shop takes for `points`."""
    return ceil(points / compute_shop_speed(rules, rush))
