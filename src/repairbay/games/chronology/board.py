"""Chronology's status board."""

from collections.abc import Iterator

from repairbay.core.board import Gauge, Note, Row, Section, select_notes
from repairbay.core.text import format_number, format_signed, listing
from repairbay.games.chronology import rules
from repairbay.games.chronology.attributes import ATTRIBUTE_MEANINGS, Attribute
from repairbay.games.chronology.moves.base import describe_score_and_points
from repairbay.games.chronology.state import Character, ChronologyState, Item


def build_board(state: ChronologyState) -> list[Section]:
    party = state.party
    stock_rows = (
        Row("Parts", notes=(Note(", ".join(f"{count} {kind}" for kind, count in party.parts.items()) or "none"),)),
        Row("Resources", notes=(Note(str(party.resources)),)),
        Row("Tools", notes=(Note(", ".join(party.tools) or "none"),)),
    )
    return [
        Section("Items", tuple(_build_item_row(state, name, item) for name, item in state.item.items())),
        Section(
            "Characters", tuple(_build_character_row(name, character) for name, character in state.character.items())
        ),
        Section("Stock", stock_rows),
        Section("Attributes", tuple(_build_attribute_rows(state))),
    ]


def _build_item_row(state: ChronologyState, name: str, item: Item) -> Row:
    missing_tools = rules.list_missing_tools(state.party, item)
    return Row(
        name,
        tuple(_build_reserve_gauge(item, attribute) for attribute in ATTRIBUTE_MEANINGS if attribute in item.scores),
        select_notes(
            (True, f"{item.skill} skill{', trained only' if item.trained_only else ''}", "quiet"),
            (True, f"{item.part} parts", "quiet"),
            (item.difficulty, f"difficulty {format_number(item.difficulty)}", "quiet"),
            (item.references, f"consult {listing(item.references, 'or')}", "quiet"),
            (missing_tools, f"repair is {item.without_tools} without {listing(missing_tools)}", "warning"),
        ),
    )


def _build_reserve_gauge(item: Item, attribute: Attribute) -> Gauge:
    reserve = item.reserves[attribute]
    score = Note(describe_score_and_points(reserve), "plain" if reserve else "bad")
    return Gauge(attribute, reserve, item.get_full_reserve(attribute), notes=(score,))


def _build_attribute_rows(state: ChronologyState) -> Iterator[Row]:
    """C3: yield the meaning of each attribute that any item has."""
    for attribute, meaning in ATTRIBUTE_MEANINGS.items():
        if any(attribute in item.scores for item in state.item.values()):
            yield Row(attribute, notes=(Note(meaning.capability), Note(f"a repair {meaning.repair}", "quiet")))


def _build_character_row(name: str, character: Character) -> Row:
    skills = (Note(f"{skill} {format_signed(level)}") for skill, level in character.skills.items())
    return Row(name, notes=(Note(f"Ingenuity {format_signed(character.ingenuity)}"), *skills))
