"""Holds each `Task` of a `Workshop` to its moves: its effects must equal their outcomes, in every reachable state."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from math import inf, isclose
from typing import Any, NamedTuple

from repairbay.conformance.spec import ConformanceError, GameSpec
from repairbay.conformance.transitions import TransitionModel
from repairbay.core.commands import Move
from repairbay.core.dice import TypedDice
from repairbay.core.planning import Brief, PlanQuery
from repairbay.core.state import State
from repairbay.core.workshop import Task, Track, Workshop

RESOURCE_DIGITS = 2  # resource changes are compared to this many decimal places, which ignores tie-breaking penalties

type Changes = frozenset[tuple[str, float]]  # the non-zero change of each resource


class _Node(NamedTuple):
    """A state of one track, with a campaign state that it stands for and the resource changes that led there."""

    track_state: Hashable
    state_id: int
    changes: Changes


class _Effect(NamedTuple):
    track_state: Hashable
    probability: float
    changes: Changes
    period_count: int


def check_tasks[S: State](spec: GameSpec[S], state: S, *, work_limit: float = inf, **options: Any) -> int:
    """Raise ConformanceError for a task of the plan with `options` that differs from its moves.

    Each track is explored alone, breadth first, up to the horizon. Return the number of (state, task) pairs checked.
    """
    query = spec.parse_plan_query(options)
    workshop = Brief(query).build_workshop(query.apply_limit(state))
    if workshop.schedule.horizon is None:
        raise ValueError("check_tasks needs a limit, in the state or in the options.")
    pair_count = 0
    for variant in (workshop, *(build_variant() for build_variant in workshop.variants)):
        pair_count += sum(map(_TaskChecker(spec, state, query, variant, work_limit).check_track, variant.tracks))
    return pair_count


class _TaskChecker[S: State]:
    def __init__(self, spec: GameSpec[S], state: S, query: PlanQuery, workshop: Workshop, work_limit: float) -> None:
        self._spec, self._state, self._query, self._model = spec, state, query, TransitionModel[S](work_limit)
        limited_state: Any = query.apply_limit(state)
        self._workshop = workshop
        moves = [step.move for step in self._workshop.opening_steps]
        moves += [item.make_purchase(item.shortfall)[1] for item in self._workshop.purchasable_resources]
        for move in moves:
            limited_state = move.play(limited_state, TypedDice([])).state
        self._initial_id = self._intern_idle_state(limited_state)

    def _intern_idle_state(self, state: S) -> int:
        """Return the id of `state` with an empty timeline, in which any work starts at minute 0."""
        return self._model.intern_state(state.put(("time",), type(state.time)()))

    def _make_error(self, discrepancy: str) -> ConformanceError:
        return ConformanceError(discrepancy, self._query, self._state)

    def check_track(self, track: Track) -> int:
        if (initial_state := track.read(self._model.states[self._initial_id])) != track.start:
            raise self._make_error(f"The track {track.name} starts at {track.start}, but reads {initial_state}.")
        nodes, checked = {_Node(track.start, self._initial_id, frozenset())}, set[tuple[_Node, Task]]()
        for period in range(self._workshop.schedule.horizon or 0):
            pairs = [(node, task) for node in nodes for task in track.tasks if period in task.rounds]
            for node, task in pairs:
                if (node, task) not in checked and self._is_available(task, node):
                    checked.add((node, task))
                    nodes.update(self._check_task(track, task, node))
        return len(checked)

    def _is_available(self, task: Task, node: _Node) -> bool:
        stock, changes, state = self._workshop.stock, dict(node.changes), self._model.states[node.state_id]
        tracks = {track.name: track for track in self._workshop.tracks}
        return (
            bool(task.effects(node.track_state))
            and all(stock[name].initial_level + changes.get(name, 0) >= n for name, n in task.needs if name in stock)
            and all(is_met(tracks[name].read(state)) for name, is_met in task.preconditions if name in tracks)
        )

    def _check_task(self, track: Track, task: Task, node: _Node) -> list[_Node]:
        """Compare the joint distributions of the next track state and the resource changes. Return the successors."""
        states, subject = self._model.states, f"'{task.says}' from {node.track_state}"
        levels = self._spec.measure_resources(states[node.state_id])
        effects = [effect for effect in _iter_final_effects(track, task, node.track_state) if effect.probability]
        declared, actual = defaultdict[Hashable, float](float), defaultdict[Hashable, float](float)
        total_changes, successors = {}, []
        for effect in effects:
            key = effect.track_state, frozenset((name, change) for name, change in effect.changes if name in levels)
            declared[key] += effect.probability
            total_changes[key] = _sum_changes(*node.changes, *effect.changes)
        max_minutes = max(effect.period_count for effect in effects) * self._workshop.schedule.period_minutes
        for state_id, probability in self._play_task(track, task, node, subject).items():
            state = states[state_id]
            if state.clock > max_minutes:
                raise self._make_error(f"{subject} takes {state.clock} minutes, but its periods have {max_minutes}.")
            # A lock can stand for part of a worker's time, which only `check_plan` can verify.
            if not task.locks and (undeclared_workers := state.time.busy.keys() - set(task.workers)):
                raise self._make_error(f"{subject} occupies {sorted(undeclared_workers)}, who are not its workers.")
            next_levels = self._spec.measure_resources(state)
            key = track.read(state), _sum_changes(*((name, next_levels[name] - levels[name]) for name in levels))
            actual[key] += probability
            successors.append(_Node(key[0], self._intern_idle_state(state), total_changes.get(key, frozenset())))
        if not all(isclose(declared.get(key, 0), actual.get(key, 0), abs_tol=1e-9) for key in declared | actual):
            raise self._make_error(f"{subject} declares {dict(declared)}, but its moves give {dict(actual)}.")
        return successors

    def _play_task(self, track: Track, task: Task, node: _Node, subject: str) -> Mapping[int, float]:
        """Return the probability of each state id after the steps of `task`, with its repetitions."""

        def play_move(distribution: Mapping[int, float], move: Move[S], is_repetition: bool) -> Mapping[int, float]:
            result = defaultdict[int, float](float)
            for state_id, prior in distribution.items():
                if is_repetition and not task.effects(track.read(self._model.states[state_id])):
                    result[state_id] += prior
                    continue
                if not (transitions := self._model.compute_distribution(state_id, move)):
                    raise self._make_error(f"{subject} enters '{move}', which is refused.")
                for transition, probability in transitions.items():
                    result[transition.state_id] += prior * probability
            return result

        distribution: Mapping[int, float] = {node.state_id: 1.0}
        moves = [step.move for step in task.list_steps(node.track_state)]
        for index, move in enumerate(moves + moves[-1:] * (task.repeat_count - 1)):
            distribution = play_move(distribution, move, is_repetition=index >= len(moves))
        return distribution


def _iter_final_effects(track: Track, task: Task, track_state: Hashable) -> Iterator[_Effect]:
    """Yield the effects of `task`, following a long action through its continuation to the state in which it ends."""
    for next_state, probability, changes in task.effects(track_state) or ():
        if not (track.is_busy and track.is_busy(next_state)):
            yield _Effect(next_state, probability, _sum_changes(*changes), 1)
            continue
        continuation = next(other for other in track.tasks if other.effects(next_state))
        for effect in _iter_final_effects(track, continuation, next_state):
            total_changes = _sum_changes(*changes, *effect.changes)
            yield _Effect(effect.track_state, probability * effect.probability, total_changes, effect.period_count + 1)


def _sum_changes(*changes: tuple[str, float]) -> Changes:
    totals = defaultdict[str, float](float)
    for name, change in changes:
        totals[name] += change
    return frozenset((name, rounded) for name, total in totals.items() if (rounded := round(total, RESOURCE_DIGITS)))
