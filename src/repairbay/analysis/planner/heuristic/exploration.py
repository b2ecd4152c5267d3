"""Epsilon-greedy exploration around heuristic policies, which samples data for aggregation and for the start model."""

from collections.abc import Iterable, Sequence

import numpy as np

from repairbay.analysis.planner.aggregation.state_sampling import Visits
from repairbay.analysis.planner.heuristic.action_selection import DEFAULT_RATIONING, FORCED_SCORE, ActionSelector
from repairbay.analysis.planner.heuristic.lagrangian_policy import LagrangianPolicy
from repairbay.analysis.planner.mdp.factored_mdp import Array
from repairbay.analysis.planner.mdp.simulation import Policy, simulate_policy

# Epsilon in period 0. It decays as 1 / (1 + period), because less depends on later periods. A higher rate covers more
# alternatives, but samples the base policy's own states less.
EXPLORATION_RATE = 0.5
# An exploring episode assigns workers to a random action, then to the base policy's, then to any that beat idling.
RANDOM_ACTION_SCORE, BASE_ACTION_SCORE = 10, 1
EXPECTED_FLIPS = 1  # start decisions inverted in an episode; more leaves fewer episodes near the policy's own
FIRST_SEED = 200  # distinct from the seeds that compare and measure policies


class StartExplorationPolicy:
    """Follows `policy` but inverts some start decisions, and appends the start model's inputs to `samples`."""

    def __init__(self, policy: LagrangianPolicy, rng: np.random.Generator, samples: list[Array]) -> None:
        self._policy, self._rng, self._samples = policy, rng, samples

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        policy, actions = self._policy, self._policy.long_actions
        if period != actions.last_period:
            return policy.select_actions(period, states, resources)
        scores, biases = policy.compute_scores(period, states, resources), policy.get_biases(period)
        can_start, start_mask = actions.find_startable(states, biases), actions.find_preferred(scores, biases)
        rate = EXPECTED_FLIPS / np.maximum(can_start.sum(axis=1, keepdims=True), 4)
        # A start is omitted only as often as the subproblem can finish without it, or most episodes would be lost.
        rate = rate * np.where(start_mask, actions.get_goal_probabilities(states), 1)
        start_mask = can_start & (start_mask ^ (self._rng.random(start_mask.shape) < rate))
        self._samples.append(actions.build_inputs(states, resources, start_mask))
        actions.force_starts(scores, start_mask)
        tasks = policy.selector.select_tasks(period, scores, biases, states, resources, policy.rationing)
        return tasks, np.ones(len(states), dtype=bool)


class StartModelTrainer:
    """Monte Carlo policy iteration for `start_weights`, over policies that act alike once the long actions start."""

    def __init__(self) -> None:
        self._samples, self._labels = list[Array](), list[Array]()

    def fit_weights(self, policies: Sequence[LagrangianPolicy], episode_count: int) -> Array | None:
        """Explore around `policies` for `episode_count` episodes in all, and fit on those and all earlier ones."""
        actions = policies[0].long_actions
        for seed, policy in enumerate(policies, FIRST_SEED + len(self._labels)):
            explorer = StartExplorationPolicy(policy, np.random.default_rng([seed, 1]), self._samples)
            result = simulate_policy(policy.mdp, explorer, episode_count // len(policies), seed)
            self._labels.append(result.is_success[result.period_counts > actions.last_period])
        return actions.fit_weights(np.vstack(self._samples), np.concatenate(self._labels)) if self._samples else None


class EpsilonGreedyPolicy:
    """Perturbs `base_policy`, and appends each period's samples to that period's list in `visits`."""

    def __init__(self, selector: ActionSelector, base_policy: Policy, visits: list[list[Visits]]) -> None:
        self._selector, self._base_policy, self._visits = selector, base_policy, visits
        self._rng = np.random.default_rng(len(visits[0]))
        self._filler_scores = selector.build_score_table(np.zeros(selector.action_mask.shape))

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        tasks = self._base_policy.select_actions(period, states, resources)[0]
        (exploring,) = (self._rng.random(len(states)) < EXPLORATION_RATE / (1 + period)).nonzero()
        if len(exploring):
            tasks[exploring] = self._perturb_actions(period, states[exploring], resources[exploring], tasks[exploring])
        self._visits[period].append(Visits(states, tasks))
        return tasks, np.ones(len(states), dtype=bool)

    def _perturb_actions(self, period: int, states: Array, resources: Array, tasks: Array) -> Array:
        """Return `tasks` reassigned so that one random action class in each episode has priority for its workers."""
        selector, rng, episodes, axes = self._selector, self._rng, np.arange(len(states)), np.arange(states.shape[1])
        scores, biases = self._filler_scores[states + selector.offsets], selector.get_biases(period)
        is_optional = (abs(scores) < FORCED_SCORE) & (selector.maximize_by_class(biases) == 0)
        bonuses = np.zeros_like(scores)
        bonuses[episodes[:, None], axes, selector.class_of[axes, tasks]] = BASE_ACTION_SCORE
        random_actions = (rng.random(scores.shape) * is_optional).reshape(len(states), -1).argmax(axis=1)
        bonuses.reshape(len(states), -1)[episodes, random_actions] = RANDOM_ACTION_SCORE
        scores *= rng.uniform(1, 2, scores.shape)
        return selector.select_tasks(
            period, scores + bonuses * is_optional, biases, states, resources, DEFAULT_RATIONING
        )


def sample_visits(selector: ActionSelector, policies: Iterable[tuple[Policy, int]]) -> list[Visits]:
    """Return the pooled samples of each period. `policies` holds pairs of a base policy and an episode count."""
    empty = np.zeros((0, len(selector.offsets)), dtype=int)
    visits = [[Visits(empty, empty)] for _ in range(selector.mdp.horizon or 0)]
    for seed, (policy, episode_count) in enumerate(policies, FIRST_SEED):
        simulate_policy(selector.mdp, EpsilonGreedyPolicy(selector, policy, visits), episode_count, seed)
    return [Visits(*map(np.vstack, zip(*samples, strict=True))) for samples in visits]
