"""Converts a plan's first joint action to the moves that the players should make now."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from repairbay.analysis.planner.execution.solved_plan import Assignment, SolvedPlan
from repairbay.analysis.planner.reporting.merged_steps import list_merged_steps
from repairbay.core.commands import Move
from repairbay.core.dice import RandomDice
from repairbay.core.errors import Refused
from repairbay.core.state import State
from repairbay.core.workshop import PlanStep


def list_next_steps(plan: SolvedPlan, state: State | None = None) -> list[PlanStep]:
    """Return a description and a move for each step. `state` is the campaign's own, without the query's limit."""
    mdp, assignments = plan.mdp, plan.first_assignments
    if not assignments:
        return list(plan.workshop.opening_steps)
    if plan.workshop.merge_steps:
        return [*plan.workshop.opening_steps, *list_merged_steps(plan, plan.workshop.merge_steps)]
    # Tasks that share a resource must draw on it in the planned order.
    if state is not None and mdp.horizon is None and not mdp.constraints:
        assignments = list(_order_by_start_time(plan, assignments, state))
    steps = [step for axis, _, task in assignments for step in task.list_steps(mdp.subproblems[axis].track.start)]
    return [*plan.workshop.opening_steps, *map(PlanStep._make, _list_purchases(plan, assignments)), *steps]


def _order_by_start_time(plan: SolvedPlan, assignments: list[Assignment], state: State) -> Iterator[Assignment]:
    """Yield `assignments` by when their workers are free in `state`, each before the tracks in its preconditions.

    A plan with no horizon assumes that every worker is free, so its first step would otherwise never change.
    """

    def get_start_time(assignment: Assignment) -> int:
        return max(map(state.time.free, assignment.task.workers), default=state.time.settled)

    pending = list(assignments)
    while pending:
        required_tracks, ready = set[str](), list[Assignment]()
        for assignment in pending:
            if plan.mdp.subproblems[assignment.axis].track.name not in required_tracks:
                ready.append(assignment)
            required_tracks.update(name for name, _ in assignment.task.preconditions)
        first = min(ready, key=get_start_time)
        pending.remove(first)
        yield first


def _list_purchases(plan: SolvedPlan, assignments: list[Assignment]) -> list[tuple[str, Move[Any]]]:
    if not plan.workshop.purchasable_resources:
        return []
    planner, states = plan.purchase_planner, np.zeros(len(plan.mdp.subproblems), dtype=int)
    amounts = plan.compute_purchase_amounts(assignments, states, planner.initial_inventory, planner.initial_shortfall)
    return planner.list_purchases(amounts)


def drop_refused_steps(plan: SolvedPlan, steps: list[PlanStep], refusals: tuple[str, ...]) -> list[PlanStep]:
    """Return `steps` without those that have a refusal, and without the setup steps of their tasks."""
    dropped = [step for step, refusal in zip(steps, refusals, strict=True) if refusal]
    for axis, _, task in plan.first_assignments:
        task_steps = task.list_steps(plan.mdp.subproblems[axis].track.start)
        dropped += task_steps if any(step in dropped for step in task_steps) else ()
    return [step for step in steps if step not in dropped]


def find_refusals(moves: list[Move[Any]], state: State) -> tuple[str, ...]:
    """Return why `state` would refuse each of `moves`, or "". A plan can assume time or peace that `state` lacks."""
    time = state.time
    if state.has_clock and time.deadline is None and not time.battle and time.settled == time.clock:
        return ("",) * len(moves)
    reasons: list[str] = []
    for move in moves:
        try:
            state = move.play(state, RandomDice(Random(0))).state
            reasons.append("")
        except Refused as refusal:
            reasons.append(refusal.reason)
    return tuple(reasons)
