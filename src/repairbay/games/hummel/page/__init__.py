"""Hummel Quest's web layout, with DT and OST gauges on each tank."""

from pathlib import Path

from repairbay.core.game import Layout
from repairbay.games.hummel import rules
from repairbay.games.hummel.state import HummelState

LAYOUT = Layout[HummelState](
    Path(__file__).parent,
    "Sentient tanks mend each other, and need their rest.",
    {"rules": rules, "tallies": ("unwind_failures",)},
)
