"""The hitting-time distribution of the goal, which is a discrete phase-type distribution.

Goal states are absorbing, so their mass after n checks is the cumulative distribution function at n. The chain is
stepped for as long as the curve is of interest. A percentile beyond that is found by repeated squaring and binary
search, in time logarithmic in the number of checks.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from repairbay.analysis.odds.markov_chain import MarkovChain
from repairbay.analysis.odds.transient import MAX_DENSE_STATES, TransitionOperator, WeightArray, compute_support
from repairbay.core import limits

QUANTILES = (0.5, 0.9)
# Keeps rounding from delaying a quantile that is met exactly, but treats a shortfall this small as none.
QUANTILE_TOLERANCE = 1e-12
# Beyond this many checks, squaring finds a quantile sooner than stepping. A lower value shortens the reported curve.
MAX_STEPPED_CHECKS = 300
# Bounds the time and memory of squaring, at the price of no quantile beyond 2**128 checks.
MAX_SQUARINGS = 128


class HittingTimeDistribution(NamedTuple):
    cdf: list[float]  # probability of the goal within 0, 1, 2... checks
    distribution_at_limit: dict[int, float]  # by state; includes possible states whose probability underflows
    mean_units: float  # of stock used within the limit
    quantiles: list[int | None]  # check count for each of `QUANTILES`; None if never reached, or too far to compute


def compute_hitting_time(
    operator: TransitionOperator, check_limit: int | None, goal_probability: float
) -> HittingTimeDistribution:
    """Step `operator` to `check_limit`, then until the CDF nears `goal_probability`, its value with no limit."""
    chain = operator.chain
    thresholds = [
        quantile - QUANTILE_TOLERANCE for quantile in QUANTILES if goal_probability >= quantile - QUANTILE_TOLERANCE
    ]
    final_threshold = compute_stopping_probability(goal_probability, has_limit=check_limit is not None)
    can_square = chain.state_count <= MAX_DENSE_STATES and (chain.stock is None or chain.stock > limits.MAX_CHECKS)
    max_checks = operator.cap_check_count(MAX_STEPPED_CHECKS if can_square or not thresholds else limits.MAX_CHECKS)
    goal_states = np.array(chain.goal_states, dtype=int)
    cdf, distribution_at_limit, mean_visits = list[float](), dict[int, float](), np.zeros(chain.state_count)
    uses_stock = any(check.use_probability for check in chain.checks.values())
    for check_count, (probabilities, in_stock) in enumerate(operator.iterate_distributions()):
        # Not a dot product: BLAS would start threads, which are slow on a loaded machine.
        cdf.append(sum(probabilities[goal_states].tolist(), 0.0))
        if check_limit is not None and check_count < check_limit:
            if uses_stock:
                mean_visits += in_stock
            continue
        if check_count == check_limit:
            distribution_at_limit = _to_sparse_distribution(chain, probabilities, check_limit)
        if cdf[-1] >= final_threshold or check_count >= max_checks:
            break
    mean_units = 0.0
    if uses_stock:
        mean_units = sum([mean_visits[state] * check.use_probability for state, (_, check) in chain.rows.items()])
    quantiles: list[int | None] = [None] * len(QUANTILES)
    for index, threshold in enumerate(thresholds):
        if cdf[-1] >= threshold:
            quantiles[index] = next(count for count, probability in enumerate(cdf) if probability >= threshold)
        elif can_square:
            count = _find_quantile_by_squaring(operator, threshold)
            # Squaring ignores stock, so its result is valid only up to one check per unit.
            quantiles[index] = count if count and count <= (chain.stock or count) else None
    return HittingTimeDistribution(cdf, distribution_at_limit, float(mean_units), quantiles)


def compute_stopping_probability(goal_probability: float, *, has_limit: bool) -> float:
    """Return the value at which a reported CDF may end: past every reachable quantile, and near `goal_probability`."""
    reachable = [quantile for quantile in QUANTILES if goal_probability >= quantile - QUANTILE_TOLERANCE]
    return max([goal_probability * (0.9 if has_limit else 0.99), *reachable]) - QUANTILE_TOLERANCE


def compute_distribution(operator: TransitionOperator, check_count: int) -> dict[int, float]:
    """Return the probability of each possible state after `check_count` checks."""
    probabilities, _ = next(islice(operator.iterate_distributions(), check_count, None))
    return _to_sparse_distribution(operator.chain, probabilities, check_count)


def _to_sparse_distribution(chain: MarkovChain, probabilities: WeightArray, check_count: int) -> dict[int, float]:
    may_have_underflowed = chain.can_underflow(check_count) and not probabilities.all()
    (states,) = (compute_support(chain, check_count) if may_have_underflowed else probabilities).nonzero()
    return dict(zip(states.tolist(), probabilities[states].tolist(), strict=True))


def _find_quantile_by_squaring(operator: TransitionOperator, probability: float) -> int | None:
    """Return the first check count at which the CDF reaches `probability`, assuming unlimited stock."""
    goal_states, powers = operator.chain.goal_states, [operator.build_matrix()]
    while powers[-1][goal_states, 0].sum() < probability:
        if len(powers) > MAX_SQUARINGS:
            return None
        square = powers[-1] @ powers[-1]
        # Renormalize: rounding would otherwise lose more mass than a slow job absorbs.
        powers.append(square / square.sum(axis=0))
    check_count, vector = 0, np.eye(len(powers[0]))[0]
    for exponent in reversed(range(len(powers))):
        candidate = powers[exponent] @ vector
        if candidate[goal_states].sum() < probability:
            check_count, vector = check_count + 2**exponent, candidate
    return check_count + 1
