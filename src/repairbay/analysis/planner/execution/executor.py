"""Executes a plan in closed loop with the game's real moves, on a copy of the state, and replans when it must.

The result is a `RecordedRun`, which the campaign commits in one transaction.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import replace
from typing import Any, NamedTuple

import numpy as np

from repairbay.analysis.planner.execution.solved_plan import Assignment, SolvedPlan
from repairbay.core.builtin_commands.time_moves import Wait
from repairbay.core.commands import Move
from repairbay.core.dice import RecordingDice
from repairbay.core.errors import Refused
from repairbay.core.messages import Message
from repairbay.core.plan_results import Ending, RecordedRun
from repairbay.core.planning import Auto, Brief
from repairbay.core.state import State
from repairbay.core.timeline import Work
from repairbay.core.workshop import PlanStep, Task, Track, Workshop

MAX_REPLANS = 5  # more can recover from more deviations; each costs a full solve


class OffPolicyStateError(Exception):
    """A move was refused, or reached a state that the MDP does not predict."""


class CheckLimitReached(Exception):
    """The run has made `max_checks` checks."""


class TimedStep(NamedTuple):
    """An executed step that takes time."""

    step: PlanStep
    track: Track | None  # None for an opening step
    work: Work
    is_check: bool


class MoveRecorder:
    """Applies moves to `state`, and records each one with its dice faces in `moves`."""

    def __init__(self, state: State, now: int, create_dice: Callable[[], RecordingDice], max_checks: int) -> None:
        self.state, self._create_dice, self._max_checks = state, create_dice, max_checks
        self.now = now  # the minute by which every outcome so far is known
        self.moves: list[tuple[Move[Any], tuple[int, ...]]] = []
        self.timed_steps: list[TimedStep] = []
        self.check_count = self.period_count = 0

    def apply_move(self, move: Move[Any], description: str = "", track: Track | None = None) -> int:
        """Play `move`, and return the minute at which its outcome is known. A `description` makes it a timed step."""
        if self.check_count >= self._max_checks:
            raise CheckLimitReached
        dice = self._create_dice()
        try:
            outcome = move.play(self.state, dice)
        except Refused:
            raise OffPolicyStateError from None
        self.moves.append((move, tuple(face for roll in dice.collect_rolls() for face in roll.faces)))
        self.state = outcome.state
        self.check_count += outcome.passed is not None
        if description and outcome.work:
            is_check = outcome.passed is not None
            self.timed_steps.append(TimedStep(PlanStep(description, move), track, outcome.work, is_check))
        return outcome.work.end if outcome.work else self.now

    def apply_task(self, task: Task, track: Track, track_state: Any) -> int:
        """Play the moves of `task` from `track_state`, and return the minute at which they end."""
        steps = task.list_steps(track_state)
        if not steps:
            return self.now
        # The task was selected from the outcomes so far, so it must not start before they are known.
        for worker in task.workers if self.state.has_clock else ():
            if (idle_minutes := self.now - self.state.time.free(worker)) > 0:
                self.apply_move(Wait(duration=idle_minutes, by=worker))
        if self.state.has_clock and not task.workers and self.state.time.settled < self.now == self.state.clock:
            self.apply_move(Wait(duration=0))
        end = max(self.apply_move(step.move, step.description, track) for step in steps)
        for _ in range(task.repeat_count - 1):
            if task.effects(track.read(self.state)):
                end = self.apply_move(steps[-1].move, steps[-1].description, track)
        return end

    def build_planning_state(self, deadline: int | None) -> State:
        """Return the state from which to replan with `deadline`."""
        if not self.state.has_clock:
            return self.state
        state = self.state.update("time", deadline=deadline, settled=min(self.now, self.state.clock))
        return state.synchronize_workers() if deadline is None else state


class EpisodeRunner:
    """Runs one episode of `plan` through `recorder`, and tracks the MDP state that the moves reach."""

    def __init__(self, plan: SolvedPlan, recorder: MoveRecorder) -> None:
        self._plan, self._mdp, self._recorder = plan, plan.mdp, recorder
        self._states, self._resources = (
            np.zeros(len(plan.mdp.subproblems), dtype=int),
            plan.mdp.initial_resources.copy(),
        )
        self._inventory = plan.purchase_planner.initial_inventory.copy()
        self._shortfall = plan.purchase_planner.initial_shortfall.copy()

    @property
    def deficit(self) -> int:
        """The points by which the current state is short of the goal."""
        return int(sum(each.deficit[state] for each, state in zip(self._mdp.subproblems, self._states, strict=True)))

    def run_episode(self) -> bool:
        """Follow the policy until it stops, and return whether the goal was reached."""
        mdp, recorder, period = self._mdp, self._recorder, 0
        for step in mdp.workshop.opening_steps:
            recorder.apply_move(step.move, step.description)
            recorder.now = max(recorder.now, mdp.workshop.schedule.start)
        while self.deficit:
            assignments = self._plan.list_assignments(period, self._states, self._resources)
            if assignments is None or (not assignments and mdp.horizon is None):
                return False
            if assignments:
                self._make_purchases(assignments)
            # A task with no worker can be delayed only by a wait for everyone, which must precede the other tasks.
            assignments.sort(key=lambda assignment: bool(assignment.task.workers))
            recorder.now = max([recorder.now, *map(self._execute_assignment, assignments)])
            recorder.period_count, period = recorder.period_count + 1, period + 1
            np.minimum(self._resources, mdp.capacities, out=self._resources)
        return True

    def _make_purchases(self, assignments: list[Assignment]) -> None:
        amounts = self._plan.compute_purchase_amounts(assignments, self._states, self._inventory, self._shortfall)
        for _, move in self._plan.purchase_planner.list_purchases(amounts):
            self._recorder.apply_move(move)
        self._inventory, self._shortfall = self._inventory + amounts, self._shortfall - amounts

    def _execute_assignment(self, assignment: Assignment) -> int:
        """Play `assignment`, identify its outcome, and return the earliest minute that it allows the next period."""
        axis, action_class, task = assignment
        subproblem, state = self._mdp.subproblems[axis], self._states[axis]
        end = self._recorder.apply_task(task, subproblem.track, subproblem.states[state])
        is_consistent = subproblem.probabilities[action_class, state] > 0
        if is_consistent.sum() > 1 or task.minimum_draw:
            # A truncated outcome can have probability 0.
            is_consistent |= bool(task.minimum_draw)
            observed = subproblem.state_index.get(subproblem.track.read(self._recorder.state))
            is_consistent &= subproblem.next_states[action_class, state] == observed
        if not is_consistent.any():
            raise OffPolicyStateError
        index = action_class, state, is_consistent.argmax()
        self._states[axis] = next_state = subproblem.next_states[index]
        self._resources += self._mdp.resource_changes[subproblem.change_indices[index]]
        self._inventory += self._plan.purchase_planner.inventory_changes[subproblem.change_indices[index]]
        return self._recorder.now if subproblem.is_busy[next_state] else end


def execute_plan(query: Auto, state: State, create_dice: Callable[[], RecordingDice]) -> RecordedRun:
    """Solve `query` and play it from `state`, with new dice for each move. Raise `Refused` if no move can be made."""
    if state.has_clock:
        state.time.require_peace("repairing")
    plan = SolvedPlan(Brief(query), query.apply_limit(state))
    if not plan.mdp.initial_deficit and not plan.workshop.opening_steps:
        raise Refused("G4", "There is nothing to mend.")
    recorder = MoveRecorder(state, plan.state.time.settled, create_dice, query.max_checks)
    try:
        ending = _run_with_replanning(plan, recorder)
    except CheckLimitReached:
        ending = "too many checks"
    if not recorder.moves:
        reason = "No work can be done"
        if ending == "out of time":
            reason = (
                "No work fits into the time left" if state.has_clock else f"No {plan.workshop.period_noun}s are left"
            )
        elif _is_short_of_stock(plan.workshop):
            reason = "There is not enough stock to start any work"
        notes = (part for note in plan.workshop.notes for part in (" ", note))
        raise Refused("G4", Message(f"{reason}, so there is nothing to play.", *notes))
    return RecordedRun(state, tuple(recorder.moves), ending, plan.chance, recorder.check_count)


def _is_short_of_stock(workshop: Workshop) -> bool:
    """Return whether some task applies to the initial state, and the resources cover none that does."""
    pairs = [(track, task) for track in workshop.tracks for task in track.tasks if task.effects(track.start)]
    return bool(pairs) and not any(workshop.has_stock_for(track, task) for track, task in pairs)


def _run_with_replanning(plan: SolvedPlan, recorder: MoveRecorder) -> Ending:
    query, deadline = plan.brief.asked, plan.state.time.deadline
    for _ in range(MAX_REPLANS):
        brief = plan.brief
        with suppress(OffPolicyStateError):
            if EpisodeRunner(plan, recorder).run_episode():
                return "done"
            if plan.aim in ("most", "cheapest"):
                break
            # The goal is now unreachable. The reported cost included no further spending, so the fallback has none.
            brief = replace(brief, maximizes_restoration=True, allows_spending=False)
        brief = replace(brief, asked=replace(query.shorten_horizon(recorder.period_count), price=plan.price))
        plan = SolvedPlan(brief, recorder.build_planning_state(deadline))
        if not plan.mdp.initial_deficit:
            return "done"
    has_horizon = deadline is not None or not recorder.state.has_clock
    return "out of time" if has_horizon and _can_continue_past_horizon(plan.brief, recorder) else "stuck"


def _can_continue_past_horizon(brief: Brief, recorder: MoveRecorder) -> bool:
    """Return whether any task could start with a longer horizon."""
    brief = replace(brief, horizon_extension=1, allows_spending=True)
    workshop = brief.build_workshop(recorder.build_planning_state(None))
    return any(workshop.can_start(track, task) for track in workshop.tracks for task in track.tasks)
