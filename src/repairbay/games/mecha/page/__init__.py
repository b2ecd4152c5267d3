"""Mecha's web layout, with a diagram of each machine that marks its lost parts."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from repairbay.core.fields import Field
from repairbay.core.game import Layout
from repairbay.games.mecha.state import Machine, MechaState, Part


def filter_choices(field: Field, machine: Machine) -> Iterable[str] | None:
    if field.name == "lose":
        return [part for part in get_args(Part) if part not in machine.lost]
    return machine.weapon if field.name == "weapon" else None


LAYOUT = Layout[MechaState](
    Path(__file__).parent,
    "Mobile suits, patched in the field or the hangar.",
    {"tallies": ("attempts", "docked", "issues")},
    filter_choices,
)
