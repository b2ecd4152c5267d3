"""Evaluates decision lists, vectorized over episodes. Each rule can apply to its own subset of the episodes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.playbook.rules import ORDERS, Option, Rule, RuleSet, sort_rules
from repairbay.core.workshop import UNBOUNDED, Task

ASSIGNED = -1  # replaces the state index of a track that has its task; it indexes the last entry of `_Entry.keys`


class _Entry(NamedTuple):
    """One task that a rule can select."""

    axis: int
    task_index: int
    task: Task
    keys: Array  # by state: 0 if the rule does not apply, and otherwise deficit + 1
    needs: list[tuple[int, int]]  # (resource index, amount)
    preconditions: list[tuple[int, Array]]


class RuleInterpreter:
    """Selects joint actions in `mdp`. `entry_count` counts the tasks tested, and `used_rules` have fired."""

    def __init__(self, mdp: FactoredMdp) -> None:
        self.mdp, self.entry_count, self.used_rules = mdp, 0, set[Rule]()
        self._get_entries = cache(self._compile_entries)
        # Long actions continue before any rule is read.
        self._continuations = [
            Rule(0, 0, (Option(mdp, axis, {index: mask}),))
            for axis, subproblem in enumerate(mdp.subproblems)
            for index, action in enumerate(subproblem.action_class_of)
            if (mask := subproblem.action_mask[action] & subproblem.is_busy).any()
        ]

    def _compile_entries(self, option: Option, min_deficit: int, max_deficit: int) -> list[_Entry]:
        deficit, names, entries = option.subproblem.deficit, self.mdp.resource_names, []
        for index, mask in option.variants.items():
            task = option.subproblem.tasks[index]
            keys = np.append((deficit + 1) * (mask & (min_deficit <= deficit) & (deficit <= max_deficit)), 0)
            needs = [(names.index(name), amount) for name, amount in task.needs if name in names and amount]
            if keys.any():
                entries.append(_Entry(option.axis, index, task, keys, needs, list(self.mdp.iter_preconditions(task))))
        return entries

    def select_tasks(self, rules: Iterable[tuple[Rule, Array]], period: int, states: Array, resources: Array) -> Array:
        """Return task indices by axis and episode. `states` is by axis, and `resources` by resource, then by episode.

        `rules` holds each rule in reading order, with the indices of the episodes that follow it.
        """
        mdp, episode_count = self.mdp, states.shape[1]
        tasks, open_states = np.zeros(states.shape, dtype=int), states.copy()
        is_free: dict[str, Array] = defaultdict(lambda: np.ones(episode_count, dtype=bool))
        stock = resources - mdp.count_pending_resources(period)[:, None]
        job_counts = count_jobs(mdp, states)
        remaining = [(constraint, constraint.get_remaining(states)) for constraint in mdp.constraints]

        def compute_keys(entry: _Entry, rows: Array) -> Array:
            keys: Array = entry.keys.take(open_states[entry.axis].take(rows))
            for lock in entry.task.locks:
                keys *= is_free[lock].take(rows)
            for resource, amount in entry.needs:
                keys *= stock[resource].take(rows) >= amount
            for axis, mask in entry.preconditions:
                keys *= mask.take(states[axis].take(rows))
            for constraint, levels in remaining:
                if entry.axis in constraint.requirement:
                    action = mdp.subproblems[entry.axis].action_class_of[entry.task_index]
                    keys *= constraint.requirement[entry.axis][action, states[entry.axis, rows]] <= levels[rows]
            return keys

        def apply_rule(rule: Rule, rows: Array) -> Array:
            """Assign at most one task in each episode of `rows`, and return the episodes that got one."""
            first = rule.options[0]
            for worker in first.task.workers:
                rows = rows[is_free[worker].take(rows)]
            if rule.max_jobs != UNBOUNDED:
                rows = rows[job_counts.take(rows) <= rule.max_jobs]
            if rule.max_stock != UNBOUNDED:
                rows = rows[resources[first.product].take(rows) <= rule.max_stock]
            entries = [
                entry
                for option in (rule.options if len(rows) else ())
                for entry in self._get_entries(option, rule.min_deficit, rule.max_deficit)
                if period in entry.task.rounds
            ]
            self.entry_count += 1 + len(entries)
            all_keys = [compute_keys(entry, rows) for entry in entries]
            best = np.maximum.reduce([np.ones_like(rows), *all_keys])
            for entry, keys in zip(entries, all_keys, strict=True):
                if len(offsets := (keys == best).nonzero()[0]):
                    self.used_rules.add(rule)
                    best[offsets], selected = -1, rows.take(offsets)
                    tasks[entry.axis][selected], open_states[entry.axis][selected] = entry.task_index, ASSIGNED
                    for name in (*entry.task.workers, *entry.task.locks):
                        is_free[name][selected] = False
                    for resource, amount in entry.needs:
                        stock[resource][selected] -= amount
            return rows[best < 0]

        all_rows = np.arange(episode_count)
        for rule, rows in (*((rule, all_rows) for rule in self._continuations), *rules):
            for _ in range(len(rule.options) if rule.section == ORDERS else 1):
                if len(rows) and rule.first_period <= period <= rule.last_period:
                    rows = apply_rule(rule, rows)
        for constraint in mdp.constraints:
            for axis, is_feasible in constraint.check_feasibility(mdp.get_action_classes(tasks.T).T, states).items():
                tasks[axis] *= is_feasible
        return tasks


def count_jobs(mdp: FactoredMdp, states: Array) -> Array:
    """Return the number of tracks with a deficit in each episode. `states` is by axis and episode."""
    pairs = zip(mdp.subproblems, states, strict=True)
    counts: Array = np.sum([(subproblem.deficit > 0).take(row) for subproblem, row in pairs], axis=0)
    return counts


class PlaybookPolicy:
    """The `Policy` that follows `rules`."""

    def __init__(self, mdp: FactoredMdp, rules: RuleSet) -> None:
        self._interpreter, self._rules = RuleInterpreter(mdp), sort_rules(rules)

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        rows = np.arange(len(states))
        pairs = ((rule, rows) for rule in self._rules)
        tasks = self._interpreter.select_tasks(pairs, period, states.T.copy(), resources.T.copy())
        return tasks.T, tasks.any(axis=0) | (self._interpreter.mdp.horizon is not None)
