"""An oracle for plans: expectimax over belief states, which tries every legal move at every event time.

It shares no code with the planner or the `Workshop`. A move is entered when its work starts, but its outcome is
observed only when the work ends. A belief is therefore a distribution over worlds, one for each outcome of the work in
progress, and a move is legal only if it starts now in every world.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from copy import replace
from functools import cache
from math import inf
from typing import NamedTuple

from repairbay.conformance.legal_moves import list_candidate_moves
from repairbay.conformance.spec import GameSpec
from repairbay.conformance.transitions import TransitionModel
from repairbay.core.commands import Move
from repairbay.core.dice import TypedDice
from repairbay.core.diff import diff_states
from repairbay.core.errors import BadInput, Refused
from repairbay.core.planning import PlanQuery
from repairbay.core.state import State
from repairbay.core.timeline import BusyPeriod, Time

TIE_TOLERANCE = 1e-12
PROBABILITY_DIGITS = 13  # beliefs that agree to this many digits share a cache entry

type Pending = frozenset[tuple[int, Hashable]]  # (end minute, observation) for the work in progress
type Belief = dict[tuple[int, Pending], float]  # the probability of each world: a state id and its pending observations


class Value(NamedTuple):
    """The expected terminal reward, which is maximized, and the expected coins spent, which break ties."""

    reward: float
    coins: float

    def is_better_than(self, other: Value, tolerance: float = TIE_TOLERANCE) -> bool:
        if abs(self.reward - other.reward) > tolerance:
            return self.reward > other.reward
        return self.coins < other.coins - tolerance


class _Branch(NamedTuple):
    state_id: int
    end: int | None  # None if the move takes no time
    observation: Hashable
    probability: float


class ExhaustiveSearch[S: State]:
    """The optimal value of `state` under the limit of `query`, or else its own, which must be finite.

    `get_reward` scores a terminal state; by default it is 1 if the goal is reached, so its mean is a probability.
    """

    def __init__(
        self,
        spec: GameSpec[S],
        state: S,
        query: PlanQuery,
        *,
        get_reward: Callable[[S], float] | None = None,
        work_limit: float = inf,
    ) -> None:
        self._spec, self._query, self._get_reward = spec, query, get_reward or spec.is_goal_reached
        self._max_reward = inf if get_reward else 1.0
        self._model = TransitionModel[S](work_limit)
        self._advance_time, self._list_branches = cache(self._compute_idle_state), cache(self._compute_branches)
        self._list_moves = cache(self._compute_legal_moves)
        limited_state = query.apply_limit(state)
        if state.has_clock and limited_state.time.deadline is None:
            raise ValueError("An exhaustive search needs a deadline, in the state or in the query.")
        if query.checks is not None or query.attempts:
            raise ValueError("An exhaustive search takes its attempts from the state, not from the query.")
        self._initial_id = self._advance_time(self._model.intern_state(limited_state), limited_state.time.settled)  # type: ignore[arg-type]
        self._excluded: list[Callable[[S, Move[S]], bool]] = []
        self._values: dict[Hashable, Value] = {}
        self._expansions: dict[Hashable, tuple[Value, list[Belief]]] = {}

    def solve(self, without: Collection[str] = ()) -> Value:
        """Return the optimal value with the choices `without`, which are keys of `GameSpec.choices`, removed."""
        self._excluded, self._values, self._expansions = [self._spec.choices[name] for name in without], {}, {}
        return self._compute_value({(self._initial_id, frozenset()): 1.0})

    def _compute_idle_state(self, state_id: int, now: int) -> int:
        """Let the free workers idle until `now`. Past events are dropped, so that equivalent states compare equal."""
        state = self._model.states[state_id]
        time = state.time
        making = {kind: tuple(end for end in ends if end > now) for kind, ends in time.making.items()}
        time = replace(
            time,
            clock=max(time.clock, now),
            settled=now,
            busy={name: BusyPeriod(busy.until) for name, busy in time.busy.items() if busy.until > now},
            repairing={name: end for name, end in time.repairing.items() if end > now},
            revived={name: end for name, end in time.revived.items() if end > now},
            making={kind: ends for kind, ends in making.items() if ends},
        )
        return self._model.intern_state(state.put(("time",), time))

    def _compute_branches(self, state_id: int, move: Move[S]) -> tuple[_Branch, ...]:
        """Return the outcomes of `move`, or none if it is not legal now."""
        states, branches = self._model.states, []
        if not _starts_now(states[state_id], move):
            return ()
        for (next_id, work, _), probability in self._model.compute_distribution(state_id, move).items():
            changes = diff_states(states[state_id], states[next_id])
            observation = frozenset((change.path, change.delta) for change in changes if not change.affects_time)
            next_id = self._advance_time(next_id, states[next_id].time.settled)
            branches.append(_Branch(next_id, work.end if work else None, observation, float(probability)))
        return tuple(branches)

    def _compute_legal_moves(self, state_id: int) -> list[Move[S]]:
        state = self._model.states[state_id]
        moves = list_candidate_moves(self._spec, state, self._query)
        self._model.count_work(len(moves))
        return [move for move in moves if _starts_now(state, move)]

    def _compute_value(self, belief: Belief) -> Value:
        """Return the optimal value, with coins counted from the initial state.

        Deterministic moves that take no time can form cycles, such as docking and launching. The value is therefore
        the maximum over their transitive closure, which a depth-first traversal visits.
        """
        if (root_key := _get_key(belief)) not in self._values:
            stack, visited, values = [(root_key, belief)], {root_key}, []
            while stack:
                key, current = stack.pop()
                if key not in self._expansions:
                    self._expansions[key] = self._expand_belief(current)
                value, neighbours = self._expansions[key]
                values.append(value)
                for neighbour in neighbours:
                    if (neighbour_key := _get_key(neighbour)) not in visited:
                        visited.add(neighbour_key)
                        stack.append((neighbour_key, neighbour))
            self._values[root_key] = _select_best(values)
        return self._values[root_key]

    def _expand_belief(self, belief: Belief) -> tuple[Value, list[Belief]]:
        """Return the best value of waiting or any move that takes time or rolls dice, and the other moves' beliefs."""
        self._model.count_work(len(belief))
        states, state_ids = self._model.states, list(dict.fromkeys(state_id for state_id, _ in belief))
        values, neighbours = [self._evaluate_waiting(belief)], []
        # No move earns coins, so nothing beats certain success with no further spending.
        bound = Value(self._max_reward, sum(p * self._count_spent(state_id) for (state_id, _), p in belief.items()))
        for move in self._list_moves(state_ids[0]) if bound.is_better_than(values[0]) else ():
            if not bound.is_better_than(values[-1]):
                return values[-1], []
            if any(is_choice(states[state_ids[0]], move) for is_choice in self._excluded):
                continue
            if not all(self._list_branches(state_id, move) for state_id in state_ids):
                continue
            branches = [branch for state_id in state_ids for branch in self._list_branches(state_id, move)]
            observations = {branch.observation for branch in branches}
            if not any(observations):  # it changes only the timeline, so waiting is as good
                continue
            posteriors = self._apply_move(belief, move, is_deterministic=len(observations) == 1)
            if len(observations) == 1 and branches[0].end is None:
                neighbours += posteriors
            else:
                values.append(self._compute_expectation(posteriors))
        return _select_best(values), neighbours

    def _apply_move(self, belief: Belief, move: Move[S], *, is_deterministic: bool) -> list[Belief]:
        """Return the unnormalized belief after each immediate observation. Work that takes time gives only one."""
        posteriors = defaultdict[Hashable, Belief](lambda: defaultdict(float))
        for (state_id, pending), prior in belief.items():
            for next_id, end, observation, probability in self._list_branches(state_id, move):
                if end is None or is_deterministic:
                    posteriors[observation][next_id, pending] += prior * probability
                else:
                    posteriors[None][next_id, pending | {(end, observation)}] += prior * probability
        return list(posteriors.values())

    def _evaluate_waiting(self, belief: Belief) -> Value:
        """Return the value of idling until the next event, or the terminal value if there is none."""
        states = self._model.states
        event_times = [end for state_id, _ in belief for end in _list_event_times(states[state_id].time)]
        event_times += [end for _, pending in belief for end, _ in pending]
        if not event_times:
            state_id, _ = next(iter(belief))  # every outcome has been observed, so this is the only world
            return Value(float(self._get_reward(states[state_id])), self._count_spent(state_id))
        posteriors, now = defaultdict[Hashable, Belief](lambda: defaultdict(float)), min(event_times)
        for (state_id, pending), probability in belief.items():
            finished = frozenset(work for work in pending if work[0] <= now)
            posteriors[finished][self._advance_time(state_id, now), pending - finished] += probability
        return self._compute_expectation(posteriors.values())

    def _count_spent(self, state_id: int) -> float:
        states, get_coins = self._model.states, self._spec.get_coins
        return get_coins(states[self._initial_id]) - get_coins(states[state_id])

    def _compute_expectation(self, posteriors: Iterable[Belief]) -> Value:
        """Average the values of the unnormalized `posteriors`, whose probabilities sum to 1 in all."""
        mean_reward = mean_coins = 0.0
        for worlds in posteriors:
            total = sum(worlds.values())
            reward, coins = self._compute_value({world: probability / total for world, probability in worlds.items()})
            mean_reward, mean_coins = mean_reward + total * reward, mean_coins + total * coins
        return Value(mean_reward, mean_coins)


def _starts_now[S: State](state: S, move: Move[S]) -> bool:
    """Return whether `move` is accepted, starts at once and ends by the deadline. That does not depend on its dice."""
    try:
        work = move.play(state, TypedDice([])).work
    except Refused, BadInput:
        return False
    return not work or (work.start == state.time.settled and work.end <= (state.time.deadline or 0))


def _list_event_times(time: Time) -> list[int]:
    """Return the future minutes at which a move can become legal. One for the whole party starts at the clock."""
    ends = [time.clock, *(busy.until for busy in time.busy.values()), *time.repairing.values()]
    ends += [end for completion_times in time.making.values() for end in completion_times]
    return [end for end in ends if end > time.settled]


def _get_key(belief: Belief) -> Hashable:
    return frozenset((world, round(probability, PROBABILITY_DIGITS)) for world, probability in belief.items())


def _select_best(values: Iterable[Value]) -> Value:
    best, *others = values
    for value in others:
        if value.is_better_than(best):
            best = value
    return best
