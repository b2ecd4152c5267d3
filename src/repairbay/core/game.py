"""The plugin interface of a game, and its discovery through package entry points."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from msgspec import Struct

from repairbay.core.board import Section
from repairbay.core.commands import Move
from repairbay.core.fields import Field
from repairbay.core.questions import Query
from repairbay.core.state import State
from repairbay.core.text import match_choice

ENTRY_POINT_GROUP = "repairbay.games"


class Game[S: State](Struct, frozen=True, eq=False):
    """The object that a game's entry point exports."""

    name: str
    title: str
    state: type[S]
    moves: Sequence[type[Move[S]]]  # a move overrides the built-in move with the same verb
    board: Callable[[S], Sequence[Section]]
    sample: Path  # a roster file
    questions: Sequence[type[Query[S, Any]]] = ()  # the odds and plan queries
    examples: Mapping[str, str] = {}  # examples of the built-in commands by verb, using the sample's names
    layout: str = ""  # the import path of a `Layout`, as "module:NAME"; without one, the page renders `board`


class Layout[S: State](Struct, frozen=True):
    """A game's own web board. Only the web server imports it."""

    folder: Path  # the directory of board.html, emblem.svg and theme.css
    tagline: str
    tools: Mapping[str, Any] = {}  # extra template variables for board.html, such as the game's rules module
    # Returns the choices of a field, given the unit that the command addresses. None keeps the default choices.
    filter_choices: Callable[[Field, Any], Iterable[str] | None] = lambda field, unit: None


@cache
def list_installed_games() -> dict[str, EntryPoint]:
    """Return the entry point of each installed game by name, without importing any."""
    return {entry_point.name: entry_point for entry_point in entry_points(group=ENTRY_POINT_GROUP)}


def find_game(name: str) -> Game[Any]:
    """Import the game called `name`, or raise BadInput."""
    games = list_installed_games()
    game: Game[Any] = games[match_choice(name, games, "game")].load()
    return game
