"""The rules of a playbook. Both the simulated policy and the printed text are derived from these objects."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.core.workshop import UNBOUNDED

MAX_GROUPED_ORDERS = 12
ORDERS = "Orders"  # the section of the orders that take no worker, where each rule repeats while it applies


class Option:
    """What players see as one task: the tasks of `axis` that have the same description and workers.

    `variants` maps each one's task index to a mask of the states in which it is used, in order of preference. Tasks
    that are deterministic and differ in size are an order, for `max_points` or the whole deficit if that is smaller.
    """

    def __init__(self, mdp: FactoredMdp, axis: int, variants: dict[int, Array], max_points: int | None = None) -> None:
        self.subproblem, self.axis, self.variants = mdp.subproblems[axis], axis, variants
        self.max_points = max_points
        task = self.task = self.subproblem.tasks[next(iter(variants))]
        self.section = task.workers[0] if task.workers else ORDERS if max_points else self.subproblem.track.name
        self._is_large_party = len(mdp.subproblems) > MAX_GROUPED_ORDERS
        self.product = mdp.resource_names.index(task.produces) if task.produces in mdp.resource_names else None

    @cached_property
    def size_limit(self) -> int | None:
        """`max_points`, if it can be less than the deficit."""
        return self.max_points if (self.max_points or 0) < self.subproblem.deficit.max() else None

    @cached_property
    def kind(self) -> Hashable:
        """A key that is equal for options which one rule can choose between."""
        task, state = self.task, self.subproblem.states[next(iter(self.variants.values())).argmax()]
        # A setup is too long to share a sentence, and a repeated choice between many orders takes quadratic time.
        if task.setup or (self.max_points and self._is_large_party):
            return self
        return (
            self.section,
            task.workers,
            type(task.move(state)).__name__,
            bool(task.needs),
            task.produces,
            self.size_limit,
        )


class Rule(NamedTuple):
    """Selects the available option with the largest deficit, and the first of equals. The bounds are inclusive."""

    rank: float  # of the section, in reading order
    position: float  # within the section
    options: tuple[Option, ...]  # all of one kind
    min_deficit: int = 0
    max_deficit: int = UNBOUNDED
    first_period: int = 0
    last_period: int = UNBOUNDED
    max_jobs: int = UNBOUNDED  # the number of tracks with a deficit
    max_stock: int = UNBOUNDED  # the level of the resource that the options produce

    @property
    def section(self) -> str:
        return self.options[0].section

    @property
    def conditions(self) -> dict[str, int]:
        """The bounds that are set, by field name."""
        return {name: value for name, default in NO_BOUNDS.items() if (value := getattr(self, name)) != default}


NO_BOUNDS: dict[str, int] = Rule._field_defaults
RuleSet = frozenset[Rule]


def sort_rules(rules: RuleSet) -> list[Rule]:
    """Return `rules` in reading order."""
    return sorted(rules, key=lambda rule: (rule.rank, rule.position))


def iter_options(mdp: FactoredMdp) -> Iterator[Option]:
    """Yield every option of `mdp`. The sizes of an order come largest first."""
    for axis, subproblem in enumerate(mdp.subproblems):
        masks = subproblem.action_mask & ~subproblem.is_busy
        gains = np.rint(subproblem.deficit - subproblem.compute_expectation(subproblem.deficit)) * masks
        is_deterministic = (subproblem.probabilities.max(axis=2) == 1).all(axis=1)
        families: dict[Hashable, dict[int, int]] = {}  # each maps task indices to action classes
        for index, (task, action) in enumerate(zip(subproblem.tasks, subproblem.action_class_of, strict=True)):
            if task.rounds and masks[action].any():
                families.setdefault((task.says, task.workers), {})[index] = action
        for family in families.values():
            actions = list(family.values())
            sizes = sorted({int(size) for size in gains[actions].max(axis=1) if size > 0}, reverse=True)
            if len(sizes) < 2 or not is_deterministic[actions].all():
                yield Option(mdp, axis, {index: masks[action] for index, action in family.items()})
                continue
            for size in dict.fromkeys([int(subproblem.deficit.max()), *sizes]):
                points = np.clip(subproblem.deficit, 1, size)
                variants = {index: mask for index, action in family.items() if (mask := gains[action] == points).any()}
                if variants:
                    yield Option(mdp, axis, variants, size)
