"""Chronology's web layout, which shows each reserve as a ring with its score and points."""

from collections.abc import Iterable
from pathlib import Path

from repairbay.core.fields import Field
from repairbay.core.game import Layout
from repairbay.games.chronology import rules
from repairbay.games.chronology.attributes import ATTRIBUTE_MEANINGS
from repairbay.games.chronology.state import ChronologyState, Item


def filter_choices(field: Field, item: Item) -> Iterable[str] | None:
    """Return the values of `field` that apply to `item`, with its most depleted attribute first."""
    if field.name == "attribute":
        return sorted(item.scores, key=lambda attribute: item.reserves[attribute] - item.get_full_reserve(attribute))
    if field.name == "reserves":
        return item.scores
    return item.references if field.name == "consult" else None


LAYOUT = Layout[ChronologyState](
    Path(__file__).parent,
    "The reserves of equipment, vehicles and structures.",
    {"rules": rules, "attribute_meanings": ATTRIBUTE_MEANINGS, "tallies": ("reserves",)},
    filter_choices,
)
