"""Records what a solved policy does, and derives rules from it by imitation."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import groupby, islice, product, zip_longest
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.simulation import Policy, simulate_policy
from repairbay.analysis.planner.playbook.policy import count_jobs
from repairbay.analysis.planner.playbook.rules import NO_BOUNDS, ORDERS, Option, Rule, RuleSet, iter_options

EPISODE_COUNT = 200
MAX_EXAMPLES = 6_000  # more are subsampled
MAX_INITIAL_RULES = 5  # kinds of task in one section; the rarer ones are left to the search
QUANTILES = 0.02, 0.15, 0.35  # the fraction of a rule's examples that each of its initial bounds excludes


class Example(NamedTuple):
    """One task that the policy selected, with the features that a rule can test."""

    option: Option
    deficit: int
    period: int
    job_count: int
    stock: int


class Demonstrations:
    """Episodes of `policy`. `examples` holds its tasks, and `groups` the tuples of options that one rule can hold."""

    def __init__(self, mdp: FactoredMdp, policy: Policy) -> None:
        self._mdp, self._policy = mdp, policy
        self._batches: list[Array] = []
        self.simulation = simulate_policy(mdp, self, EPISODE_COUNT, seed=0)
        options, by_task = list(iter_options(mdp)), dict[tuple[int, int], list[tuple[Option, Array]]]()
        for option in options:
            for index, mask in option.variants.items():
                by_task.setdefault((option.axis, index), []).append((option, mask))
        rows = np.concatenate(self._batches)
        self.examples: list[Example] = []
        for axis, index, state, period, job_count, *levels in (
            np.random.default_rng(0).permutation(rows)[:MAX_EXAMPLES].tolist()
        ):
            matches = [option for option, mask in by_task.get((axis, index), ()) if mask[state]]
            for option in matches[:1]:
                stock = 0 if option.product is None else levels[option.product]
                self.examples.append(Example(option, int(option.subproblem.deficit[state]), period, job_count, stock))
        self.groups = self._group_options(options)

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        """Delegate to the policy, and record one row for each task that it selects."""
        tasks, is_active = self._policy.select_actions(period, states, resources)
        rows, axes = (tasks * is_active[:, None]).nonzero()
        features = np.full(len(rows), period), count_jobs(self._mdp, states.T)[rows], resources[rows]
        self._batches.append(np.column_stack([axes, tasks[rows, axes], states[rows, axes], *features]))
        return tasks, is_active

    def _group_options(self, options: list[Option]) -> dict[Option, tuple[Option, ...]]:
        """Map each option to its group. Within a kind, group `n` holds each axis's `n`th most frequent option."""
        counts = Counter(example.option for example in self.examples)
        kinds: dict[Hashable, dict[int, list[Option]]] = {}
        for option in sorted(options, key=lambda option: (option.axis, -counts[option])):
            kinds.setdefault(option.kind, {}).setdefault(option.axis, []).append(option)
        groups = [tuple(filter(None, layer)) for kind in kinds.values() for layer in zip_longest(*kind.values())]
        return {option: group for group in groups for option in group}

    def compute_bounds(self, low: Example, high: Example) -> dict[str, int]:
        """Return the bounds that can matter, for a rule whose features range from those of `low` to those of `high`."""
        mdp, option, bounds = self._mdp, low.option, dict[str, int]()
        if high.deficit:
            bounds |= {"min_deficit": low.deficit if low.deficit > 1 else 0, "max_deficit": high.deficit}
        if mdp.horizon is not None:
            bounds |= {"first_period": low.period} | (
                {"last_period": high.period} if high.period < mdp.horizon - 1 else {}
            )
        if high.job_count < len(mdp.subproblems):
            bounds["max_jobs"] = high.job_count
        if option.product is not None:
            bounds["max_stock"] = high.stock
        return {name: value for name, value in bounds.items() if value != NO_BOUNDS[name]}

    def iter_initial_rule_sets(self) -> Iterator[RuleSet]:
        """Yield rule sets with a rule for each frequent group, bounded by quantiles of its examples; and timetables."""
        # Orders for different jobs do not exclude each other, so each job has its own rules.
        sections: dict[tuple[str, int], dict[tuple[Option, ...], list[Example]]] = {}
        for example in self.examples:
            option, is_order = example.option, example.option.section == ORDERS
            section = sections.setdefault((option.section, option.axis * is_order), {})
            section.setdefault((option,) if is_order else self.groups[option], []).append(example)
        # Workers are listed in the game's order of preference, which puts the best first. Other sections follow.
        ranks = {
            name: rank for rank, name in enumerate(dict.fromkeys([*self._mdp.workers, *(name for name, _ in sections)]))
        }
        # Whatever can be paid for is ordered in the last period.
        full_orders = dict.fromkeys(
            group for option, group in self.groups.items() if option.section == ORDERS and not option.size_limit
        )
        last_period = max((self._mdp.horizon or 0) - 1, 0)
        for quantile, is_restricted, direction in product(QUANTILES, (False, True), (1, -1)):
            ranks[ORDERS] = len(ranks) * (-1 if direction > 0 or is_restricted else 1)  # last in a quarter of the sets
            rules = [
                Rule(ranks[ORDERS] * direction, -MAX_INITIAL_RULES - 1 - group[0].axis, group, first_period=last_period)
                for group in full_orders
            ]
            for (name, axis), section in sections.items():
                frequent = sorted(section.items(), key=lambda item: -len(item[1]))[:MAX_INITIAL_RULES]
                for index, (group, examples) in enumerate(frequent):
                    counts = Counter(example.option for example in examples)
                    used = tuple(option for option in group if counts[option] >= quantile * max(counts.values()))
                    features = np.array([example[1:] for example in examples])
                    low, high = np.quantile(features, [quantile, 1 - quantile], axis=0, method="nearest").tolist()
                    bounds = self.compute_bounds(Example(group[0], *low), Example(group[0], *high))
                    task, rank, offset = group[0].task, ranks[name] * direction, axis / len(self._mdp.subproblems)
                    # A rare task is an exception to a frequent one, so it is read first.
                    rules.append(Rule(rank, offset - index - 1, used if is_restricted else group, **bounds))
                    if not (task.is_long or task.produces or name == ORDERS):
                        rules.append(Rule(rank, offset + index + 1, group))
            yield frozenset(rules)
            if quantile == QUANTILES[0] and self._mdp.horizon is not None:
                fallbacks = (
                    [rule for rule in rules if rule.position > 0 or rule.options in full_orders]
                    if is_restricted
                    else []
                )
                yield frozenset([*fallbacks, *self._iter_timetable_rules(ranks, direction)])

    def _iter_timetable_rules(self, ranks: dict[str, int], direction: int) -> Iterator[Rule]:
        """Yield an open-loop policy: a rule for each run of periods in which a section's modal option is the same."""
        counts = Counter((example.option, example.period) for example in self.examples)
        modes = {(option.section, period): option for (option, period), _ in reversed(counts.most_common())}
        for name, rank in ranks.items():
            first, timetable = 0, [modes.get((name, period)) for period in range(self._mdp.horizon or 0)]
            for option, run in islice(groupby(timetable), MAX_INITIAL_RULES):
                last = first + len(list(run)) - 1
                if option:
                    yield Rule(rank * direction, -1 / (1 + first), (option,), first_period=first, last_period=last)
                first = last + 1
