"""A `Workshop` compiled into a factored MDP, with one array axis for each track.

Given a joint action, the tracks' transitions are independent. So each is tabulated alone, and the joint transition
matrix, whose size is the product of theirs, is never built. An `axis` is an index into `FactoredMdp.subproblems`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repairbay.analysis.odds.markov_chain import ProblemTooLargeError
from repairbay.analysis.planner.mdp.capacity_constraint import CapacityConstraint
from repairbay.core import limits
from repairbay.core.messages import OptionRef
from repairbay.core.workshop import UNBOUNDED, Effects, ResourceChanges, Task, Track, Workshop

Array = NDArray[Any]
OutcomeRow = tuple[float, ...]  # flattened triples of (next state index, probability, change index)
OutcomeRows = tuple[OutcomeRow, ...]  # by state index

IDLE = 0  # the index of `IDLE_TASK`, and of its action class
IDLE_TASK = Task("", lambda _: None, lambda _: None, range(UNBOUNDED))


class SubproblemMdp:
    """One track's reachable states and transitions. State 0 is the initial state.

    Tasks that differ only in workers, locks or periods form one action class. Where it is unavailable, an action class
    is a self-loop. `next_states`, `probabilities` and `change_indices` have shape (action classes, states, outcomes),
    padded with outcomes of probability 0. `action_mask` has shape (action classes, states). `deficit`, `is_busy` and
    `min_steps_from_start` are by state, and `action_class_of` is by task.
    """

    def __init__(
        self, track: Track, horizon: int | None, change_registry: dict[ResourceChanges, int], max_effect_count: int
    ) -> None:
        """Tabulate `track`, giving each new set of resource changes the next index in `change_registry`."""
        self.track, self.tasks = track, [IDLE_TASK, *track.tasks]
        self.states, self.state_index = [track.start], {track.start: 0}
        self.effect_count = 0
        tables = self._explore_states(UNBOUNDED if horizon is None else horizon, change_registry, max_effect_count)
        self.action_class_of = _classify_tasks(self.tasks, tables)
        self.action_classes = [
            self.tasks[self.action_class_of.index(action)] for action in range(max(self.action_class_of) + 1)
        ]
        class_tables = [tables[task.effects] for task in self.action_classes]
        self.next_states, self.probabilities, self.change_indices = _pack_outcomes(class_tables)
        self.action_mask = np.array([list(map(bool, table)) for table in class_tables])
        self.starts_long_action = np.array([task.is_long for task in self.action_classes])
        self.deficit = np.array([track.missing(state) for state in self.states])
        self.is_busy = np.array([bool(track.is_busy and track.is_busy(state)) for state in self.states])

    def _explore_states(
        self, horizon: int, change_registry: dict[ResourceChanges, int], max_effect_count: int
    ) -> dict[Effects, OutcomeRows]:
        """Search breadth first to depth `horizon`, and return the table of each transition function."""
        tables: dict[Effects, list[OutcomeRow]] = {task.effects: [] for task in self.tasks}
        depths, state_index = [0], self.state_index
        for state, depth in zip(self.states, depths, strict=True):
            for effects, table in tables.items():
                row: list[float] = []
                offsets: dict[tuple[int, int], int] = {}
                for next_state, probability, changes in (depth < horizon and effects(state)) or ():
                    if (next_index := state_index.setdefault(next_state, len(depths))) == len(depths):
                        self.states.append(next_state)
                        depths.append(depth + 1)
                    change_index = change_registry.setdefault(changes, len(change_registry))
                    if (offset := offsets.setdefault((next_index, change_index), len(row))) == len(row):
                        row += next_index, probability, change_index
                    else:
                        row[offset + 1] += probability
                table.append(tuple(row))
                self.effect_count += len(offsets) + 1
            if self.effect_count > max_effect_count or len(depths) > limits.MAX_TRACK_STATES:
                raise ProblemTooLargeError(
                    t"That is too much to plan at once: the limit was reached at {self.track.name}. "
                    t"Choose fewer units with {OptionRef('only')}, or nearer levels with {OptionRef('to')}."
                )
        self.min_steps_from_start = np.array(depths)
        return {effects: tuple(table) for effects, table in tables.items()}

    @cached_property
    def min_steps_to_goal(self) -> Array:
        """By state: the length of the shortest path to the goal, or `UNBOUNDED` if there is none."""
        predecessors: list[list[int]] = [[] for _ in self.states]
        for state, successors in enumerate(self.next_states.transpose(1, 0, 2).reshape(len(self.states), -1).tolist()):
            for successor in set(successors):
                predecessors[successor].append(state)
        distances = [UNBOUNDED if deficit else 0 for deficit in self.deficit.tolist()]
        queue = [state for state, distance in enumerate(distances) if not distance]
        for successor in queue:
            for state in predecessors[successor]:
                if distances[state] == UNBOUNDED:
                    distances[state] = distances[successor] + 1
                    queue.append(state)
        return np.array(distances)

    @cached_property
    def min_worker_counts(self) -> Array:
        """By action class: the fewest workers that one of its tasks takes."""
        counts = np.full(len(self.action_classes), UNBOUNDED)
        np.minimum.at(counts, self.action_class_of, [len(task.workers) for task in self.tasks])
        return counts

    def compute_expectation(self, values: Array) -> Array:
        """Return the mean of `values`, given by state, after one step. The shape is (action classes, states)."""
        means: Array = (values[self.next_states] * self.probabilities).sum(axis=2)
        return means

    def list_available_tasks(self, period: int) -> list[int]:
        return [index for index, task in enumerate(self.tasks) if period in task.rounds]


def _classify_tasks(tasks: Sequence[Task], tables: dict[Effects, OutcomeRows]) -> list[int]:
    """Return each task's action class, numbered in order of first appearance."""
    # A table is large, so it is hashed once and not once for each task.
    table_ids: dict[OutcomeRows, int] = {}
    table_id_of = {effects: table_ids.setdefault(table, len(table_ids)) for effects, table in tables.items()}
    keys = [
        (
            table_id_of[task.effects],
            task.needs,
            task.preconditions,
            task.dominates_idle,
            task.produces,
            task.minimum_draw,
        )
        for task in tasks
    ]
    classes: dict[Hashable, int] = {}
    return [classes.setdefault(key, len(classes)) for key in keys]


def _pack_outcomes(tables: Sequence[OutcomeRows]) -> tuple[Array, Array, Array]:
    """Return next states, probabilities and change indices, each with shape (tables, states, outcomes)."""
    outcome_count = max([len(row) for table in tables for row in table]) // 3 or 1
    padded: list[float] = []
    for table in tables:
        for state, row in enumerate(table):
            padded += row or (state, 1, 0)
            padded += (state, 0, 0) * (outcome_count - (len(row) // 3 or 1))
    columns = np.array(padded, float).reshape(-1, 3).T.copy()
    next_states, probabilities, change_indices = columns.reshape(3, len(tables), -1, outcome_count)
    return next_states.astype(int), probabilities, change_indices.astype(int)


class FactoredMdp:
    """The joint problem. A state is one state index for each subproblem, and one level for each resource.

    `initial_resources` and `capacities` are in the order of `resource_names`. `resource_changes` has shape (change
    indices, resources). Its distinct rows are `resource_shifts`, of which row 0 is all zeros, and `shift_index_of` maps
    a change index to its row there.
    """

    def __init__(self, workshop: Workshop) -> None:
        self.workshop, self.horizon = workshop, workshop.schedule.horizon
        if len(workshop.tracks) > limits.MAX_TRACKS:
            raise ProblemTooLargeError(
                t"A plan can cover {limits.MAX_TRACKS} jobs, not {len(workshop.tracks):,}. "
                t"Choose some with {OptionRef('only')}."
            )
        if (self.horizon or 0) > limits.MAX_PLAN_PERIODS:
            raise ProblemTooLargeError(
                f"A plan can cover {limits.MAX_PLAN_PERIODS:,} checks in a row, not {self.horizon:,}. "
                "Give a shorter limit, or none."
            )
        self._change_registry: dict[ResourceChanges, int] = {(): 0}
        self.subproblems: list[SubproblemMdp] = []
        self._derived: dict[object, Any] = {}
        effect_budget = limits.MAX_PLAN_EFFECTS
        for track in workshop.tracks:
            self.subproblems.append(SubproblemMdp(track, self.horizon, self._change_registry, effect_budget))
            effect_budget -= self.subproblems[-1].effect_count
        self._set_resources(list(workshop.stock))
        self.constraints = [CapacityConstraint(resource, self.subproblems) for resource in workshop.shared_resources]

    def __copy__(self) -> FactoredMdp:
        """Return a shallow copy without the cache of `get_derived`, since the copy is about to be modified."""
        duplicate = object.__new__(FactoredMdp)
        duplicate.__dict__.update(self.__dict__, _derived={})
        return duplicate

    def get_derived[T](self, build: Callable[[FactoredMdp], T]) -> T:
        """Return `build(self)`, computed once."""
        if build not in self._derived:
            self._derived[build] = build(self)
        derived: T = self._derived[build]
        return derived

    def _set_resources(self, names: list[str]) -> None:
        self.resource_names = names
        self.initial_resources = np.array([self.workshop.stock[name].initial_level for name in names], dtype=int)
        self.capacities = np.array([self.workshop.stock[name].capacity for name in names], dtype=int)
        self.resource_changes = self.tabulate_changes(names).astype(int)
        shifts: dict[tuple[int, ...], int] = {}
        self.shift_index_of = np.array(
            [shifts.setdefault(tuple(row), len(shifts)) for row in self.resource_changes.tolist()]
        )
        self.resource_shifts = np.array(list(shifts), dtype=int)

    def tabulate_changes(self, names: Sequence[str | None]) -> Array:
        """Return the change to each resource of `names`, with shape (change indices, names). None gives zeros."""
        return tabulate_amounts(self._change_registry, names)

    def compute_expected_cost(self, subproblem: SubproblemMdp, prices: dict[str, float]) -> Array:
        """Return the mean cost at `prices` of what one step consumes, with shape (action classes, states)."""
        costs = np.maximum(-self.tabulate_changes(list(prices)), 0) @ np.array(list(prices.values()))
        expected_costs: Array = (costs[subproblem.change_indices] * subproblem.probabilities).sum(axis=2)
        return expected_costs

    def get_action_classes(self, tasks: Array) -> Array:
        """Map task indices to action class indices. Both have shape (rows, subproblems)."""
        action_classes, offsets = self.get_derived(_concatenate_action_classes)
        return np.asarray(action_classes.take(tasks + offsets))

    def count_pending_resources(self, period: int) -> Array:
        """Return, by resource, the units that have not arrived when `period` starts."""
        schedule = self.workshop.schedule
        start = max(schedule.get_period_end(period - 1), schedule.start)
        resources = (self.workshop.stock[name] for name in self.resource_names)
        return np.array([sum(time > start for time in resource.arrival_times) for resource in resources], dtype=int)

    def iter_preconditions(self, task: Task) -> Iterator[tuple[int, Array]]:
        """Yield each axis that `task` depends on, with a mask of the states there that allow it."""
        for name, is_met in task.preconditions:
            if (axis := self.get_derived(_index_axes).get(name)) is not None:
                yield axis, np.array([is_met(state) for state in self.subproblems[axis].states])

    def restrict_to(self, subproblems: Sequence[SubproblemMdp]) -> FactoredMdp:
        """Return the relaxation with only `subproblems`, in which shared and producible resources are unlimited."""
        relaxation = copy(self)
        relaxation.subproblems, relaxation.constraints = list(subproblems), []
        consumed = {name for subproblem in subproblems for task in subproblem.action_classes for name, _ in task.needs}
        produced = {task.produces for subproblem in self.subproblems for task in subproblem.action_classes}
        relaxation._set_resources([name for name in self.resource_names if name in consumed - produced])
        return relaxation

    @property
    def workers(self) -> list[str]:
        tasks = (task for subproblem in self.subproblems for task in subproblem.tasks)
        return list(dict.fromkeys(name for task in tasks for name in task.workers))

    @property
    def initial_deficit(self) -> int:
        return sum(int(subproblem.deficit[0]) for subproblem in self.subproblems)

    @property
    def has_setbacks(self) -> bool:
        """Whether some outcome raises a deficit, other than by starting a long action."""
        return any(
            (
                (subproblem.deficit[subproblem.next_states] > subproblem.deficit[:, None])
                & ~subproblem.is_busy[subproblem.next_states]
            ).any()
            for subproblem in self.subproblems
        )


def _concatenate_action_classes(mdp: FactoredMdp) -> tuple[Array, Array]:
    """Return the action class of every subproblem's tasks, and the offset of each subproblem."""
    tables = [subproblem.action_class_of for subproblem in mdp.subproblems]
    return np.array([action for table in tables for action in table], np.int32), np.cumsum([0, *map(len, tables)])[:-1]


def _index_axes(mdp: FactoredMdp) -> dict[str, int]:
    return {subproblem.track.name: axis for axis, subproblem in enumerate(mdp.subproblems)}


def tabulate_amounts(rows: Iterable[Iterable[tuple[str, float]]], names: Sequence[str | None]) -> Array:
    """Convert `rows` of (name, amount) pairs to an array with shape (rows, names), with 0 for an absent name."""
    mappings = [dict[str | None, float](row) for row in rows]
    amounts = np.array([[mapping.get(name, 0) for name in names] for mapping in mappings], dtype=float)
    return amounts.reshape(len(mappings), len(names))


def find_unique_rows(rows: Array) -> tuple[Array, Array]:
    """Return the index and inverse arrays of `np.unique` for integer `rows`, ordered by hash.

    Sorting a random linear hash is much faster than sorting the rows.
    """
    hashes = rows @ _make_hash_weights(rows.shape[1])
    _, first_indices, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first_indices, inverse


@cache
def _make_hash_weights(column_count: int) -> Array:
    return np.random.default_rng(0).integers(1, 2**62, column_count)
