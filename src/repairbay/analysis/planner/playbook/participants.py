"""Describes extra actors: those who take part in a task's move, but whom it does not occupy for the period.

A game bounds their availability with locks, whose names mean nothing to players, so the bounds are derived here.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from repairbay.analysis.planner.playbook.rules import Option
from repairbay.core.state import State
from repairbay.core.text import counted, listing


def list_extra_actors(option: Option, state: State) -> tuple[str, ...]:
    """Return the actors of the move of `option` that are not its workers. A task with no locks has none."""
    task = option.task
    move = task.move(option.subproblem.states[next(iter(option.variants.values())).argmax()]) if task.locks else None
    return tuple(name for name in move.actors(state) if name not in task.workers) if move else ()


def describe_extra_actors(options: Sequence[Option], state: State) -> str:
    """Return the sentences, with a leading space, that name the workers and extra actors of `options`, or ""."""
    sentences = [
        (f" For {option.subproblem.track.name}, this" if len(options) > 1 else " This")
        + f" takes {f'only {listing(option.task.workers)}' if option.task.workers else 'nobody'} for the round:"
        + f" {listing(names)} can do it in spare time, even if another rule has taken {listing(names)}."
        for option in options
        if (names := list_extra_actors(option, state))
    ]
    return "".join(sentences)


def iter_extra_actor_limits(options: Sequence[Option], state: State) -> Iterator[str]:
    """Yield the limits that locks put on those `options` which have extra actors, where a limit can be reached."""
    actors = {option: list_extra_actors(option, state) for option in options}
    for names in dict.fromkeys(filter(None, actors.values())):
        group = [option for option in actors if actors[option] == names]
        # An option has one variant for each interchangeable lock.
        capacity = max(len(option.variants) for option in group)
        if capacity < len({option.axis for option in group}):
            yield f"In a round, {listing(names)} can do at most {counted(capacity, 'task')} in spare time."
    for first, second in combinations(actors, 2):
        if actors[first] != actors[second] and _has_lock_conflict(first, second):
            yield f"If a round has one of these, skip the other: {first.task.says}; {second.task.says}."


def _has_lock_conflict(first: Option, second: Option) -> bool:
    """Return whether locks exclude `first` and `second` from one period, although their tracks and workers differ."""
    if first.axis == second.axis or set(first.task.workers) & set(second.task.workers):
        return False
    pairs = product(*([option.subproblem.tasks[index] for index in option.variants] for option in (first, second)))
    conflicts = [
        bool({*left.workers, *left.locks} & {*right.workers, *right.locks})
        for left, right in pairs
        if max(left.rounds.start, right.rounds.start) < min(left.rounds.stop, right.rounds.stop)
    ]
    return bool(conflicts) and all(conflicts)
