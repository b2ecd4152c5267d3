"""Selects a subproblem's representative states for one period, and interpolates the other states from them.

A state's features are its Lagrangian values under random multipliers, which stand in for the other subproblems. If its
features are a non-negative combination of the representatives', its joint value is taken to be the same combination.
Pivoted Cholesky factorization ranks the representatives, and non-negative least squares finds the combinations.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import nnls

from repairbay.analysis.planner.mdp.factored_mdp import IDLE, Array, FactoredMdp, SubproblemMdp
from repairbay.analysis.planner.mdp.lagrangian import solve_relaxed_subproblem

FEATURE_COUNT = 48  # more tell states apart better, and take proportionally longer
# The ranges of the random multipliers. Wider ones cover more kinds of contention, but each more thinly.
MAX_BASE_MULTIPLIER = 0.3  # for a worker, in every period
MAX_CONGESTION_MULTIPLIER = 10  # for a worker, added in a random subset of the periods
MAX_RESOURCE_MULTIPLIER = 5  # for the largest change that one outcome makes
ACTION_DROPOUT = 0.4  # the probability that a feature does without an action class
# Relative to a feature vector's norm. Larger values spend representatives on distinctions that the features miss.
CATEGORY_WEIGHT = 0.4  # of the one-hot category
NUGGET = 0.02  # of the component that no other feature vector shares
# These trade resolution against time: the factorization is quadratic in the first, and linear in the second.
MAX_CANDIDATE_STATES = 100
MAX_REPRESENTATIVES = 40
MIN_RESIDUAL = 1e-14  # a smaller squared residual is rounding error
NO_REPRESENTATIVE = -1


def compute_features(mdp: FactoredMdp, subproblem: SubproblemMdp) -> list[Array]:
    """Return, by period, an array with shape (states, features). A state that cannot reach the goal has only zeros."""
    rng, horizon = np.random.default_rng(0), mdp.horizon or 0
    is_congested = rng.random((horizon, FEATURE_COUNT)) < rng.random(FEATURE_COUNT)
    base_multipliers = rng.uniform(0, MAX_BASE_MULTIPLIER, FEATURE_COUNT)
    worker_multipliers = base_multipliers + is_congested * rng.uniform(0, MAX_CONGESTION_MULTIPLIER, FEATURE_COUNT)
    is_dropped = rng.random((FEATURE_COUNT, len(subproblem.action_classes))) < ACTION_DROPOUT
    is_dropped[:, IDLE] = False
    penalties = (
        worker_multipliers[..., None] * subproblem.min_worker_counts + 2 * MAX_CONGESTION_MULTIPLIER * is_dropped
    )
    largest_change = max(abs(mdp.resource_changes.sum(axis=1)).max(), 1)
    resource_multipliers = rng.uniform(0, MAX_RESOURCE_MULTIPLIER, FEATURE_COUNT) / largest_change
    return [values.T for values in solve_relaxed_subproblem(mdp, subproblem, penalties, resource_multipliers)]


class RepresentativeStates(NamedTuple):
    states: Array  # state indices, by representative
    weights: Array  # for interpolation, with shape (states, representatives); a row sums to at most 1
    nearest: Array  # by state: the nearest representative in its category, or `NO_REPRESENTATIVE`


class RepresentativeStateRanking:
    """`occupancy` weights the states. Entry i of `losses` is the weighted residual with i + 1 representatives."""

    def __init__(self, subproblem: SubproblemMdp, features: Array, occupancy: Array) -> None:
        occupancy = occupancy * features.any(axis=1)
        self._state_count = len(subproblem.states)
        self._support = np.argsort(-occupancy, kind="stable")[: max(np.count_nonzero(occupancy), 1)]
        features, is_busy = features[self._support] / FEATURE_COUNT**0.5, subproblem.is_busy[self._support]
        # Category 0 is the goal, and 1 is any other free state. Each busy state is its own category and is never
        # interpolated, or a policy could exploit a long action that appears to end early.
        self._categories = np.where(is_busy, 1 + is_busy.cumsum(), subproblem.deficit[self._support] > 0)
        norms = np.linalg.norm(features, axis=1, keepdims=True)
        one_hot = np.eye(self._categories.max() + 1)[self._categories]
        self._features = np.hstack([features, CATEGORY_WEIGHT * norms * one_hot])
        self._pivots, self.losses = _select_pivots(
            self._features[:MAX_CANDIDATE_STATES], occupancy[self._support[:MAX_CANDIDATE_STATES]]
        )

    def select_best(self, count: int) -> RepresentativeStates:
        support, pivots = self._support, self._pivots[:count]
        basis, is_same_category = self._features[pivots], self._categories[:, None] == self._categories[pivots]
        weights, nearest = np.zeros((self._state_count, count)), np.full(self._state_count, NO_REPRESENTATIVE)
        for index in np.setdiff1d(np.flatnonzero(self._categories <= 1), pivots):
            coefficients = nnls(basis.T, self._features[index], maxiter=100 * count)[0]
            weights[support[index]] = coefficients / max(coefficients.sum(), 1)
        distances = np.where(is_same_category, ((self._features[:, None] - basis) ** 2).sum(axis=2), np.inf)
        nearest[support] = np.where(is_same_category.any(axis=1), distances.argmin(axis=1), NO_REPRESENTATIVE)
        weights[support[pivots]], nearest[support[pivots]] = np.eye(count), np.arange(count)
        return RepresentativeStates(support[pivots], weights, nearest)


def _select_pivots(features: Array, occupancy: Array) -> tuple[Array, Array]:
    """Return the pivots of a greedy Cholesky factorization of the Gram matrix, and the weighted residual after each."""
    is_duplicate = (features[:, None] == features).all(axis=2)
    residual, pivots, losses = features @ features.T * (1 + NUGGET**2 * is_duplicate), list[int](), list[float]()
    while not pivots or (len(pivots) < MAX_REPRESENTATIVES and np.diag(residual).max() > MIN_RESIDUAL):
        diagonal = np.maximum(np.diag(residual), MIN_RESIDUAL)
        # A frequent state is the better representative, because the joint action is optimized for it.
        scores = np.where(diagonal > MIN_RESIDUAL, occupancy @ residual**2 / diagonal * occupancy**0.25, -1)
        pivots.append(pivot := int(scores.argmax()))
        residual = residual - np.outer(residual[pivot], residual[pivot]) / diagonal[pivot]
        losses.append(occupancy @ np.sqrt(abs(np.diag(residual))))
    return np.array(pivots), np.array(losses)
