"""Compares each of a plan's first tasks with the neighbouring joint actions that use its workers otherwise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array
from repairbay.core.plan_results import Aim, Measure, StepReason
from repairbay.core.text import listing
from repairbay.core.workshop import Task

# Alternatives for all steps together. Simulated ones share a fixed budget, so more of them widen the margins.
MAX_EXACT_ALTERNATIVES = 400
MAX_SIMULATED_ALTERNATIVES = 16
TIE_TOLERANCE = 1e-9
MEASURES: dict[Aim, tuple[Measure, ...]] = {
    "whole": ("chance", "cost", "time"),
    "soonest": ("chance", "time", "cost"),
    "most": ("restored", "cost", "time"),
    "cheapest": ("chance", "cost", "time"),
}


def list_step_reasons(plan: SolvedPlan, descriptions: Sequence[str]) -> tuple[StepReason, ...]:
    """Return a reason for each next step that has an alternative. `descriptions` are those of the steps."""
    reasons, is_simulated = dict(_compare_variants(plan, descriptions)), plan.solution.simulation is not None
    count = (MAX_SIMULATED_ALTERNATIVES if is_simulated else MAX_EXACT_ALTERNATIVES) // len(plan.first_assignments)
    if not count:
        return tuple(reasons.values())  # the margins would hide every difference
    neighbourhood = _Neighbourhood(plan)
    rows: list[tuple[set[str], str, Array]] = [(set(), "", plan.first_tasks)]  # (replaced steps, clause, joint action)
    for axis, _, task in plan.first_assignments:
        start = plan.mdp.subproblems[axis].track.start
        steps = [step.description for step in task.list_steps(start)]
        for clause, joint_action in islice(neighbourhood.iter_alternatives(axis, task), count):
            # The first step of a setup, such as docking, is compared with the tasks that do without it.
            other = plan.mdp.subproblems[axis].tasks[joint_action[axis]]
            kept_steps = {step.description for step in other.list_steps(start)} if joint_action[axis] else steps
            rows.append(({*steps[-1:], *set(steps[:1]).difference(kept_steps)} & {*descriptions}, clause, joint_action))
    values = plan.evaluate_first_actions(np.array([row[2] for row in rows]))
    columns = {"chance": values.probability, "restored": values.restored, "cost": values.cost, "time": values.periods}
    advantages = {  # by measure: how much better the plan is than each alternative
        measure: column - column[0] if measure in ("cost", "time") else column[0] - column
        for measure in MEASURES[plan.aim][: 1 if is_simulated else None]  # the others have no margin
        if (column := columns[measure]) is not None
    }
    keys = list(advantages.values())
    if plan.price and "cost" in advantages:
        keys.insert(0, advantages["chance"] + plan.price * advantages["cost"])  # the Lagrangian
    for row in np.lexsort([(key / TIE_TOLERANCE).round() for key in reversed(keys)]).tolist():
        (steps_replaced, clause, _), margin = rows[row], float(values.margin[row])
        gains = ((name, float(gain[row])) for name, gain in advantages.items())
        measure, gain = next((pair for pair in gains if pair[1] > max(margin, TIE_TOLERANCE)), ("none", 0.0))
        for step in map(descriptions.index, steps_replaced if np.isfinite(values.probability[row]) else ()):
            reasons.setdefault(step, StepReason(step, clause, measure, gain, margin))
    return tuple(reasons[step] for step in sorted(reasons))


def _compare_variants(plan: SolvedPlan, descriptions: Sequence[str]) -> Iterator[tuple[int, StepReason]]:
    """Yield the index and reason of the first opening step, such as a journey, if a variant without it does worse."""
    steps, measure = plan.workshop.opening_steps, MEASURES[plan.aim][0]
    other = next((each.solution for each in plan.variants if each.workshop.opening_steps[:1] != steps[:1]), None)
    if other and steps and steps[0].description in descriptions:
        gain = plan.chance - other.probability
        if measure == "restored":
            gain = (plan.solution.mean_restored or 0) - (other.mean_restored or 0)
        if gain > max(2 * plan.margin, TIE_TOLERANCE):
            yield 0, StepReason(0, "this step is skipped", measure, gain, plan.margin)


class _Neighbourhood:
    """Generates the feasible joint actions near the first joint action of `plan`."""

    def __init__(self, plan: SolvedPlan) -> None:
        self._mdp, self._first_tasks = plan.mdp, np.array(plan.first_tasks)
        # The (axis, task index) pairs that can start, by crew. A task with no worker is keyed by its axis.
        self._options: dict[frozenset[str | int], list[tuple[int, int]]] = {}
        for axis, subproblem in enumerate(plan.mdp.subproblems):
            for index in subproblem.list_available_tasks(plan.first_period):
                task = subproblem.tasks[index]
                is_available = subproblem.action_mask[subproblem.action_class_of[index], 0]
                if is_available and (not task.preconditions or plan.workshop.can_start(subproblem.track, task)):
                    self._options.setdefault(frozenset(task.workers or [axis]), []).append((axis, index))

    def iter_alternatives(self, axis: int, task: Task) -> Iterator[tuple[str, Array]]:
        """Yield a clause and a joint action for each other use of the crew that does `task` on `axis`, then idling.

        A crew that it displaces from another track takes over `axis`, if it can.
        """
        subproblems, base = self._mdp.subproblems, self._first_tasks.copy()
        if subproblems[axis].is_busy[0]:
            return
        base[axis] = IDLE
        own_steps = {step.description for step in task.list_steps(subproblems[axis].track.start)}
        crew = frozenset(task.workers or [axis])
        options = [option for key, options in self._options.items() if key & crew for option in options]
        for other_axis, index in sorted(options, key=lambda option: (base[option[0]] != IDLE, option[0] != axis)):
            other, displaced = (subproblems[other_axis].tasks[each] for each in (index, base[other_axis]))
            joint_action = base.copy()
            joint_action[other_axis] = index
            if other.says == task.says or subproblems[other_axis].is_busy[0] or not self._is_feasible(joint_action):
                continue
            other_steps = (step.description for step in other.list_steps(subproblems[other_axis].track.start))
            clause = listing(description for description in other_steps if description not in own_steps) or other.says
            for swap_axis, swap_index in self._options.get(frozenset(displaced.workers), ()):
                swapped = joint_action.copy()
                swapped[axis] = swap_index
                if swap_axis == axis and self._is_feasible(swapped):
                    joint_action, clause = swapped, f"{clause}, and {subproblems[axis].tasks[swap_index].says}"
                    break
            yield clause, joint_action
        idle_names = task.workers or [subproblems[axis].track.unit or subproblems[axis].track.name]
        yield f"{listing(idle_names)} {'waits' if len(idle_names) == 1 else 'wait'}", base

    def _is_feasible(self, joint_action: Array) -> bool:
        """Return whether `joint_action` uses no worker or lock twice, and fits the resources of the initial state."""
        mdp, usage = self._mdp, Counter[str]()
        tasks = [mdp.subproblems[axis].tasks[joint_action[axis]] for axis in joint_action.nonzero()[0]]
        mutexes = [name for task in tasks for name in {*task.workers, *task.locks}]
        for task in tasks:
            usage.update(dict(task.needs))
        classes = mdp.get_action_classes(joint_action[None]).T if mdp.constraints else ()
        return (
            len(mutexes) == len(set(mutexes))
            and all(usage[name] <= level for name, level in zip(mdp.resource_names, mdp.initial_resources, strict=True))
            and all(
                all(constraint.check_feasibility(classes, np.zeros_like(classes)).values())
                for constraint in mdp.constraints
            )
        )
