"""Lur-Asko's web layout, with a damage track for each vehicle and tech."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from repairbay.core.fields import Field
from repairbay.core.game import Layout
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.state import LurAskoState, Target, describe_type

MIN_TRACK_DEGREES = 5
MAX_TRACK_TICKS = 6  # more labels overlap on a phone


class DamageTrack(NamedTuple):
    """The scale of a target's damage bar. All values are in damage points."""

    length: int
    ticks: range  # the damage at each degree, or at evenly spaced degrees if there are many
    floor: int  # the least damage that the most competent worker can reach here


def build_damage_track(state: LurAskoState, target: Target) -> DamageTrack:
    degree_count = max(MIN_TRACK_DEGREES, target.damage // target.factor + 1)
    competence = max(
        (worker.competence for worker in state.character.values() if worker.kit and worker.hands), default=0
    )
    length, step = target.factor * degree_count, target.factor * -(-degree_count // MAX_TRACK_TICKS)
    floor = rules.compute_damage_floor(state.rules, target, competence, state.in_city)
    return DamageTrack(length, range(0, length + 1, step), floor)


def filter_choices(field: Field, target: Target) -> Iterable[str] | None:
    return target.degrees if field.name == "remove" else target.types if field.name == "type" else None


LAYOUT = Layout[LurAskoState](
    Path(__file__).parent,
    "Vehicles and technologicals, mended by a crew or a city shop.",
    {"build_damage_track": build_damage_track, "describe_type": describe_type, "tallies": ("progress", "easing")},
    filter_choices,
)
