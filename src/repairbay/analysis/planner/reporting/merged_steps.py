"""Follows a policy through the periods that precede its first roll, for a `Workshop` with `merge_steps`."""

from collections.abc import Callable
from itertools import count

import numpy as np

from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.core.workshop import PlanStep


def list_merged_steps(plan: SolvedPlan, merge_steps: Callable[[PlanStep, PlanStep], PlanStep]) -> list[PlanStep]:
    """Return the steps by their start, up to the first period with a task that is random or changes a deficit."""
    mdp, states, steps = plan.mdp, np.zeros(len(plan.mdp.subproblems), dtype=int), list[PlanStep]()
    step_indices: dict[tuple[int, int, tuple[str, ...]], int] = {}  # by period, axis and workers
    for period in count(plan.first_period):
        assignments = plan.list_assignments(period, states, mdp.initial_resources)
        is_last = assignments is None
        for axis, action, task in assignments or ():
            subproblem, state = mdp.subproblems[axis], states[axis]
            (step,) = task.list_steps(subproblem.states[state])
            index = step_indices[period, axis, task.workers] = step_indices.get(
                (period - 1, axis, task.workers), len(steps)
            )
            steps[index : index + 1] = [merge_steps(steps[index], step) if index < len(steps) else step]
            states[axis] = subproblem.next_states[action, state, 0]
            is_last |= (
                subproblem.probabilities[action, state, 0] < 1
                or subproblem.deficit[states[axis]] != subproblem.deficit[state]
            )
        if is_last:
            break
    return steps
