"""The twelve attributes: what each stands for (C3), and how a reserve relates to a score (C1, C2)."""

from typing import Literal, NamedTuple

from msgspec import Struct

Attribute = Literal[
    "strength", "endurance", "agility", "dexterity", "speed", "appearance",
    "intelligence", "will", "awareness", "ingenuity", "reflex", "charisma",
]  # fmt: skip


class AttributeMeaning(NamedTuple):
    capability: str
    repair: str


ATTRIBUTE_MEANINGS: dict[Attribute, AttributeMeaning] = {
    "strength": AttributeMeaning("lifting and hauling", "may call for bracing the weak spots"),
    "endurance": AttributeMeaning(
        "staying power and general condition", "may call for fuel, a charge or lost components"
    ),
    "agility": AttributeMeaning("moving and holding a stance", "gets it moving freely again"),
    "dexterity": AttributeMeaning("fine handling", "makes its handling precise again"),
    "speed": AttributeMeaning("how soon it can act again", "returns it to its rated pace"),
    "appearance": AttributeMeaning("keeping its looks", "makes it look nearer to new"),
    "intelligence": AttributeMeaning("memory and quick recall", "brings back its smart processing"),
    "will": AttributeMeaning("long or intense mental effort", "brings back any built-in damage control"),
    "awareness": AttributeMeaning("attention and senses", "brings back the sensors that its features rely on"),
    "ingenuity": AttributeMeaning(
        "inventive thinking", "helps it find ways round problems in damage control, strategy and tactics"
    ),
    "reflex": AttributeMeaning("snap decisions under stress", "shortens its response to what it senses"),
    "charisma": AttributeMeaning("outlook and communication", "brings back its interface and personality"),
}


def compute_full_reserve(score: int) -> int:
    """C1: return the points in a full reserve for `score`."""
    return (11 + score) * 10


class CurrentScore(Struct, frozen=True):
    score: int
    points: int


def compute_current_score(reserve: int) -> CurrentScore:
    """C2: return the score and points of `reserve`. An empty one has the lowest score, with no points."""
    score = max(-(-reserve // 10) - 11, -10)
    return CurrentScore(score, reserve - 10 * (score + 10))
