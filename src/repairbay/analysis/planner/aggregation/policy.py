"""State aggregation: backward induction over only the representative states and joint actions that sampling favours.

The value function is still joint, so it captures interactions between subproblems that an index policy cannot, such as
which workers must stay out of long actions for the others' sake.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.aggregation.action_pruning import JointActionRanker
from repairbay.analysis.planner.aggregation.representative_states import (
    NO_REPRESENTATIVE,
    RepresentativeStateRanking,
    RepresentativeStates,
    compute_features,
)
from repairbay.analysis.planner.aggregation.resolution import allocate_resolution
from repairbay.analysis.planner.aggregation.state_sampling import Visits, compute_random_occupancy
from repairbay.analysis.planner.exact.bellman_backup import BellmanBackup, TransitionTerms
from repairbay.analysis.planner.exact.joint_actions import JointActionSet
from repairbay.analysis.planner.exact.lexicographic_argmax import STOP, LexicographicArgmax
from repairbay.analysis.planner.exact.state_space import StateSpace
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.objectives import RewardSpec
from repairbay.analysis.planner.mdp.simulation import Policy
from repairbay.core.progress import report_progress


class AggregatedStage(NamedTuple):
    """The reduced state and action spaces of one period."""

    representatives: list[RepresentativeStates]  # by axis
    joint_actions: JointActionSet


def build_aggregated_stages(
    mdp: FactoredMdp, visits: Sequence[Visits], seconds: float, share: float = 1
) -> list[AggregatedStage]:
    """Return the finest stages that take an estimated `share` of `seconds`. `visits` is by period."""
    features = [compute_features(mdp, subproblem) for subproblem in mdp.subproblems]
    priors = [compute_random_occupancy(mdp, subproblem) for subproblem in mdp.subproblems]
    ranker, rankings = JointActionRanker(mdp), []
    for period, (states, tasks) in enumerate(visits):
        period_features = [by_period[period] for by_period in features]
        pairs = zip(period_features, states.T, strict=True)
        can_succeed = np.all([table.any(axis=1)[column] for table, column in pairs], axis=0)
        occupancies = [
            prior[period] + np.bincount(column, minlength=len(prior[period])) / max(len(column), 1)
            for prior, column in zip(priors, states[can_succeed].T, strict=True)
        ]
        by_axis = list(map(RepresentativeStateRanking, mdp.subproblems, period_features, occupancies, strict=True))
        rankings.append((by_axis, ranker.rank_actions(period, tasks[can_succeed])))
    losses = [[*(ranking.losses for ranking in by_axis), actions.losses] for by_axis, actions in rankings]
    return [
        AggregatedStage(
            list(map(RepresentativeStateRanking.select_best, by_axis, counts[:-1], strict=True)),
            actions.select_best(counts[-1]),
        )
        for (by_axis, actions), counts in zip(rankings, allocate_resolution(mdp, losses, seconds, share), strict=True)
    ]


class AggregatedPolicy:
    """Takes the best joint action of the nearest representative state, or follows `fallback` if that is unusable."""

    def __init__(
        self, mdp: FactoredMdp, reward: RewardSpec, stages: Sequence[AggregatedStage], fallback: Policy
    ) -> None:
        self._stages, self._fallback = stages, fallback
        self._action_indices: dict[int, Array] = {}  # by period, resource state and joint representative
        space = self._space = StateSpace(mdp, [reward])
        terms = [TransitionTerms(mdp, subproblem) for subproblem in mdp.subproblems]
        # At the horizon, each axis has one representative: its goal.
        after = [np.zeros(1, int)] * len(terms)
        weights = [(subproblem.deficit == 0)[:, None] for subproblem in mdp.subproblems]
        values: Array = np.full((len(space.resource_levels), 1), reward.on_success, np.float32)
        for period, (representatives, joint_actions) in reversed(list(enumerate(stages))):
            report_progress("Planning", 1 - (period + 1) / len(stages))
            before = [selection.states for selection in representatives]
            operators = list(map(TransitionTerms.build_interpolating_operator, terms, before, weights, strict=True))
            q_values = BellmanBackup(space, terms, joint_actions).apply_operators(operators, before, after, values)
            argmax = LexicographicArgmax(space, joint_actions, mdp.count_pending_resources(period).tolist())
            values, self._action_indices[period] = argmax.maximize_float32(before, q_values)
            after, weights = before, [selection.weights for selection in representatives]

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        representatives, joint_actions = self._stages[period]
        joint_states, needs_fallback = np.zeros(len(states), dtype=int), np.zeros(len(states), dtype=bool)
        for selection, column in zip(representatives, states.T, strict=True):
            nearest = selection.nearest[column]
            joint_states = joint_states * len(selection.states) + np.maximum(nearest, 0)
            needs_fallback |= nearest == NO_REPRESENTATIVE
        selected = self._action_indices[period][self._space.get_resource_state(resources), joint_states]
        needs_fallback |= selected == STOP
        for axis, mask in joint_actions.state_masks.items():
            needs_fallback |= ~mask[selected, states[:, axis]]
        tasks = joint_actions.tasks[selected].astype(int)
        if needs_fallback.any():
            fallback_states, fallback_resources = states[needs_fallback], resources[needs_fallback]
            tasks[needs_fallback] = self._fallback.select_actions(period, fallback_states, fallback_resources)[0]
        return tasks, np.ones(len(states), dtype=bool)
