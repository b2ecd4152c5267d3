"""The transition model that the real moves define, tabulated on demand over interned states."""

from collections.abc import Hashable
from fractions import Fraction
from math import inf
from typing import NamedTuple

from msgspec import json

from repairbay.core.chance import every_outcome
from repairbay.core.commands import Move
from repairbay.core.dice import Dice
from repairbay.core.errors import BadInput, Refused
from repairbay.core.state import State
from repairbay.core.timeline import Work


class WorkLimitExceededError(Exception):
    """The party is too large to check within `work_limit`."""


class Transition(NamedTuple):
    state_id: int
    work: Work | None
    passed: bool | None


class TransitionModel[S: State]:
    """`work_limit` bounds the calls of `Move.play`, plus whatever a caller adds with `count_work`."""

    def __init__(self, work_limit: float = inf) -> None:
        self.states: list[S] = []
        self._remaining_work = work_limit
        self._state_ids: dict[bytes, int] = {}
        self._distributions: dict[Hashable, dict[Transition, Fraction]] = {}

    def intern_state(self, state: S) -> int:
        """Return the index of `state` in `states`, adding it if it is new."""
        state_id = self._state_ids.setdefault(json.encode(state, order="sorted"), len(self.states))
        if state_id == len(self.states):
            self.states.append(state)
        return state_id

    def count_work(self, amount: int) -> None:
        self._remaining_work -= amount
        if self._remaining_work < 0:
            raise WorkLimitExceededError

    def compute_distribution(self, state_id: int, move: Move[S]) -> dict[Transition, Fraction]:
        """Return the probability of each outcome of `move` over every roll of its dice. It is empty if refused."""

        def play_move(dice: Dice) -> Transition:
            self.count_work(1)
            outcome = move.play(self.states[state_id], dice)
            return Transition(self.intern_state(outcome.state), outcome.work, outcome.passed)

        if (key := (state_id, move)) not in self._distributions:
            try:
                weights = every_outcome(play_move)
            except Refused, BadInput:
                weights = {}
            total = sum(weights.values())
            self._distributions[key] = {outcome: Fraction(weight, total) for outcome, weight in weights.items()}
        return self._distributions[key]
