"""What the checks need to know about a game beyond its declarations, and the error that they raise."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct, json

from repairbay.core.commands import Command, Move
from repairbay.core.game import Game
from repairbay.core.planning import PlanQuery
from repairbay.core.state import State


class ConformanceError(AssertionError):
    """A counterexample. The message has the discrepancy, and the command and JSON roster that reproduce it."""

    def __init__(self, discrepancy: str, command: Command, state: State) -> None:
        super().__init__(f"{discrepancy}\nCommand: {command}\nRoster: {json.encode(state).decode()}")


class GameSpec[S: State](Struct, frozen=True, eq=False):
    """A game under test. Only `game` and `is_goal_reached` are required."""

    game: Game[S]
    is_goal_reached: Callable[[S], bool]
    get_coins: Callable[[S], float] = lambda state: 0  # the balance of the resource that `Plan.mean_coins` counts
    # By "VERB.FIELD": the values to try for a field of a move, in place of those derived from its declaration.
    domains: Mapping[str, Callable[[S, Any], Iterable[Any]]] = {}  # each takes the state and the plan query
    extra_verbs: tuple[str, ...] = ()  # the moves outside the group "work" that a player may choose
    # By name in `Plan.not_considered`: whether a move, in the state in which it starts, is that choice.
    choices: Mapping[str, Callable[[S, Move[S]], bool]] = {}
    # The levels of the workshop's resources, by name. A task's changes to any other resource are not checked.
    measure_resources: Callable[[S], Mapping[str, float]] = lambda state: {}
    # Copies of a state that each have more of some stock, or more attempts.
    list_richer_states: Callable[[S], Iterable[S]] = lambda state: ()

    def parse_plan_query(self, options: Mapping[str, Any]) -> PlanQuery:
        """Return the game's `plan` command with `options`, which are as in the Python API."""
        (query_type,) = (query for query in self.game.questions if issubclass(query, PlanQuery))
        return query_type.from_arguments(options)
