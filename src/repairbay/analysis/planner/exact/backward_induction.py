"""Optimal policies by dynamic programming.

A finite horizon is solved by backward induction, because the best action depends on the periods left. An infinite one
is solved by modified policy iteration, or by value iteration if a policy's transitions do not fit in memory.
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import cache, partial
from math import prod
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.exact import cost_model
from repairbay.analysis.planner.exact.bellman_backup import BellmanBackup, TransitionTerms
from repairbay.analysis.planner.exact.joint_actions import BudgetExceededError, JointActionSet, enumerate_joint_actions
from repairbay.analysis.planner.exact.lexicographic_argmax import STOP, LexicographicArgmax
from repairbay.analysis.planner.exact.policy_evaluation import (
    MAX_POLICY_TRANSITIONS,
    count_max_transitions,
    evaluate_policy,
)
from repairbay.analysis.planner.exact.stage_groups import AvailableTasks, StageGroup, compute_windows, group_stages
from repairbay.analysis.planner.exact.state_space import StateSpace, Windows, has_converged
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.objectives import Objective, RewardSpec
from repairbay.core.progress import report_progress
from repairbay.core.workshop import UNBOUNDED

MAX_VALUES_PER_PERIOD = 8_000_000  # limits the memory of a backup
MAX_POLICY_ENTRIES = 120_000_000  # over all periods; limits the memory of the stored policy
MAX_RETAINED_VALUES = 2_000_000  # of the first periods, for `compute_q_values`; two periods are always retained
# Past this horizon, the estimate assumes that values converge early. A lower one accepts more problems that overrun.
EARLY_CONVERGENCE_HORIZON = 100
CONVERGENCE_TEST_THRESHOLD = 20  # up to this many periods in a group, testing for convergence costs more than it saves
MAX_OVERRUN_FACTOR = 2  # of the budget; past this, values that have not converged are abandoned


class DecisionRule(NamedTuple):
    """The policy for one period."""

    windows: Windows
    joint_actions: JointActionSet
    action_indices: Array  # by resource state and joint state: an index into `joint_actions`, or `STOP`


class _SharedTables:
    """What the solvers of one MDP for different objectives have in common."""

    def __init__(self, mdp: FactoredMdp) -> None:
        self.terms = [TransitionTerms(mdp, subproblem) for subproblem in mdp.subproblems]
        self.joint_actions: dict[AvailableTasks, JointActionSet] = {}


class BackwardInductionSolver:
    """A `Policy`, once `solve` has returned.

    The constructor raises `BudgetExceededError` if `estimated_seconds` would exceed `budget_seconds`.
    """

    def __init__(self, mdp: FactoredMdp, objective: Objective, budget_seconds: float) -> None:
        self._mdp, self._objective, self._budget_seconds = mdp, objective, budget_seconds
        self._resource_state_count = prod((mdp.capacities + 1).tolist())
        self._rules: list[DecisionRule] = []
        self._retained: deque[tuple[StageGroup, Array]] = deque()  # from period 0: its group, and the values after it
        self.estimated_seconds = 0.0
        # If success is the primary reward, a dead end has value 0 and can be pruned.
        # A capacity constraint can truncate an outcome to any state, so it needs them all.
        windows = compute_windows(mdp, prune_dead_ends=bool(objective[0].on_success) and not mdp.constraints)
        self._terminal_windows = windows[-1]
        self.is_infeasible = not all(len(window) for window in windows[0])
        if not self.is_infeasible:
            value_count = max(map(self._count_states, windows)) * len(objective)
            if not budget_seconds or value_count > MAX_VALUES_PER_PERIOD:
                raise BudgetExceededError
            self._groups = group_stages(mdp, windows)
            self._retained = deque(maxlen=max(MAX_RETAINED_VALUES // value_count, 2))
            self._uses_policy_iteration = (
                mdp.horizon is None and not mdp.constraints and count_max_transitions(mdp) <= MAX_POLICY_TRANSITIONS
            )
            self._prepare_groups()

    def _count_states(self, windows: Windows) -> int:
        return int(self._resource_state_count * prod(map(len, windows)))

    def _estimate_backup_count(self, group: StageGroup) -> int:
        horizon, subproblems = self._mdp.horizon, self._mdp.subproblems
        if self._uses_policy_iteration:
            # Typical iteration counts. A long action raises the deficit before lowering it, which takes more.
            return 13 if any(subproblem.track.is_busy for subproblem in subproblems) else 6
        # A failure probability decays geometrically, so it never converges in relative terms.
        if horizon is not None and (horizon <= EARLY_CONVERGENCE_HORIZON or self._objective[0].on_failure):
            return group.period_count
        longest_path = max(int(subproblem.min_steps_to_goal[0]) % UNBOUNDED for subproblem in subproblems)
        return min(12 + 4 * longest_path, group.period_count)

    def _prepare_groups(self) -> None:
        """Enumerate the joint actions and estimate the time, raising as soon as either exceeds the budget."""
        mdp, budget = self._mdp, self._budget_seconds
        backup_counts = [(self._estimate_backup_count(group), group) for group in self._groups]
        state_counts = Counter[AvailableTasks]()  # over all backups
        for backup_count, group in backup_counts:
            state_counts[group.available_tasks] += backup_count * self._count_states(group.before)
        state_count = state_counts.total()
        exceeds_memory = state_count > MAX_POLICY_ENTRIES and mdp.horizon is not None
        if exceeds_memory or state_count * cost_model.MIN_SECONDS_PER_STATE > budget:
            raise BudgetExceededError
        shared = mdp.get_derived(_SharedTables)
        self._terms, self._joint_actions = shared.terms, shared.joint_actions
        self._backup_seconds: list[float] = []  # by group
        cost_models = {}
        for backup_count, group in backup_counts:
            if (available := group.available_tasks) not in self._joint_actions:
                max_candidates = cost_model.compute_candidate_limit(budget - self.estimated_seconds, state_count)
                max_actions = budget / max(state_counts[available], 1) / cost_model.SECONDS_PER_OPERATION.compared
                tasks, candidate_count = enumerate_joint_actions(mdp, available, max_candidates, max_actions)
                self._joint_actions[available] = JointActionSet(mdp, tasks)
                self.estimated_seconds += candidate_count * cost_model.SECONDS_PER_CANDIDATE
            if available not in cost_models:
                cost_models[available] = cost_model.BackupCostModel(
                    self._terms, self._joint_actions[available], self._resource_state_count, len(self._objective)
                )
            seconds = cost_models[available].estimate_seconds(group.before, group.after)
            if self._uses_policy_iteration:
                seconds += count_max_transitions(mdp) * cost_model.SECONDS_PER_TRANSITION
            self._backup_seconds.append(seconds)
            self.estimated_seconds += backup_count * seconds
            if self.estimated_seconds > budget:
                raise BudgetExceededError

    def solve(self) -> dict[RewardSpec, float]:
        """Return each reward's expected total under the optimal policy. It too can raise `BudgetExceededError`."""
        if self.is_infeasible:
            return dict.fromkeys(self._objective, 0.0)
        space = self._space = StateSpace(self._mdp, self._objective)
        self._get_backup = cache(partial(BellmanBackup, space, self._terms))
        self._get_argmax = cache(partial(LexicographicArgmax, space))
        self._spent_seconds = 0.0
        solve_from = self._solve_infinite_horizon if self._mdp.horizon is None else self._solve_finite_horizon
        values, self._rules = solve_from(space.compute_terminal_values(self._terminal_windows))
        return {reward: float(value) for reward, value in space.get_initial_values(values).items()}

    def compute_q_values(self, period: int, tasks: Array) -> dict[RewardSpec, Array] | None:
        """Return each reward's total by row of `tasks`, taken in the initial state in `period`, and then optimal play.

        The primary one is -inf for an infeasible row. Return None if the values after `period` were not retained.
        """
        if period >= len(self._retained):
            return None
        (group, values), space = self._retained[period], self._space
        _, rows, inverse = np.unique(
            self._mdp.get_action_classes(tasks), return_index=True, return_inverse=True, axis=0
        )
        joint_actions, before = JointActionSet(self._mdp, tasks[rows]), [np.zeros(1, int)] * tasks.shape[1]
        argmax = LexicographicArgmax(space, joint_actions, group.pending_resources)
        batches = BellmanBackup(space, self._terms, joint_actions).compute_q_values(before, group.after, values)
        q_values = np.concatenate([argmax.subtract_costs(before, *batch) for batch in batches]) + space.period_rewards
        return space.get_initial_values(q_values[inverse, ..., None])

    def _solve_finite_horizon(self, values: Array) -> tuple[Array, list[DecisionRule]]:
        """Return the values at period 0 and the rule for each period, from the terminal `values`."""
        rules: list[DecisionRule] = []
        for group_index, group in reversed(list(enumerate(self._groups))):
            for remaining_count in range(group.period_count, 0, -1):
                next_values, (values, rule) = values, self._apply_backup(group_index, values)
                # At a fixed point, every earlier period of the group has the same rule.
                if group.period_count > CONVERGENCE_TEST_THRESHOLD and has_converged(values, next_values):
                    rules += [rule] * remaining_count
                    self._retained.extendleft([(group, next_values)] * remaining_count)
                    break
                rules.append(rule)
                self._retained.appendleft((group, next_values))
        return values, rules[::-1]

    def _solve_infinite_horizon(self, values: Array) -> tuple[Array, list[DecisionRule]]:
        """Return the fixed point that is reached from the terminal `values`, and its one stationary rule."""
        if self._uses_policy_iteration:
            # Reward shaping gives partial progress some value, so that the first policy acts in every state.
            shaped, deficits = values.copy(), self._space.compute_deficits(self._terminal_windows)
            shaped[0] += self._objective[0].on_success * (deficits > 0) / (1 + deficits)
            values = evaluate_policy(self._space, *self._apply_backup(0, shaped)[1], values)
        while True:
            improved, rule = self._apply_backup(0, values)
            if has_converged(improved, values):
                self._retained.append((self._groups[0], values))
                return improved, [rule]
            values = evaluate_policy(self._space, *rule, improved) if self._uses_policy_iteration else improved

    def _apply_backup(self, group_index: int, values: Array) -> tuple[Array, DecisionRule]:
        """Return the values one period before `values`, and the greedy rule."""
        report_progress("Planning", min(self._spent_seconds / self.estimated_seconds, 0.99))
        self._spent_seconds += self._backup_seconds[group_index]
        if self._spent_seconds > MAX_OVERRUN_FACTOR * self._budget_seconds:
            raise BudgetExceededError
        _, before, after, available_tasks, pending_resources = self._groups[group_index]
        joint_actions = self._joint_actions[available_tasks]
        q_values = self._get_backup(joint_actions).compute_q_values(before, after, values)
        values, action_indices = self._get_argmax(joint_actions, pending_resources).maximize(before, q_values)
        return values, DecisionRule(before, joint_actions, action_indices)

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        if not self._rules:
            return np.zeros_like(states), np.zeros(len(states), dtype=bool)
        windows, joint_actions, action_indices = self._rules[0 if self._mdp.horizon is None else period]
        joint_states, is_in_window = np.zeros(len(states), dtype=int), np.ones(len(states), dtype=bool)
        for column, window in zip(states.T, windows, strict=True):
            offsets = np.minimum(window.searchsorted(column), len(window) - 1)
            joint_states = joint_states * len(window) + offsets
            is_in_window &= window[offsets] == column
        selected = action_indices[self._space.get_resource_state(resources), joint_states]
        is_active = is_in_window & (selected != STOP)
        return joint_actions.tasks[selected].astype(int) * is_active[:, None], is_active


class DecomposedSolver:
    """The same interface as `BackwardInductionSolver`, for a separable problem: each subproblem is solved alone."""

    def __init__(self, mdp: FactoredMdp, objective: Objective, budget_seconds: float) -> None:
        self._solvers: list[BackwardInductionSolver] = []
        self.estimated_seconds = 0.0
        for subproblem in mdp.subproblems:
            self._solvers.append(BackwardInductionSolver(mdp.restrict_to([subproblem]), objective, budget_seconds))
            self.estimated_seconds += self._solvers[-1].estimated_seconds
            if self.estimated_seconds > budget_seconds:
                raise BudgetExceededError

    def solve(self) -> dict[RewardSpec, float]:
        solutions = [solver.solve() for solver in self._solvers]
        return {reward: float(value) for reward, value in _combine_values(solutions).items()}

    def compute_q_values(self, period: int, tasks: Array) -> dict[RewardSpec, Array] | None:
        solutions = [solver.compute_q_values(period, tasks[:, [axis]]) for axis, solver in enumerate(self._solvers)]
        return _combine_values(list(filter(None, solutions))) if all(solutions) else None

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        selections = [
            solver.select_actions(period, states[:, [axis]], resources[:, :0])
            for axis, solver in enumerate(self._solvers)
        ]
        return np.hstack([tasks for tasks, _ in selections]), np.any([is_active for _, is_active in selections], axis=0)


def _combine_values(solutions: Sequence[Mapping[RewardSpec, float | Array]]) -> dict[RewardSpec, Array]:
    """Return the joint values of independent subproblems: probabilities multiply, and other rewards add."""
    combined = {}
    for reward in solutions[0]:
        values = np.array([solution[reward] for solution in solutions])
        combined[reward] = values.prod(axis=0) if reward.on_success else values.sum(axis=0)
        if reward.on_failure:  # this is prod(1 + value) - 1, computed without cancellation
            combined[reward] = np.expm1(np.log1p(np.maximum(values, -1 + 1e-16)).sum(axis=0))
    return combined
