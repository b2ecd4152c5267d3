"""Transient analysis: the state distribution of a Markov chain after a given number of checks.

The distribution is propagated by repeated matrix-vector products (the Chapman-Kolmogorov equation), which yields every
intermediate distribution at no extra cost. One operator serves floats, integer weights for exact fractions, and 0/1
weights for reachability.
"""

from bisect import bisect
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from math import lcm, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repairbay.analysis.odds.markov_chain import CheckDistribution, MarkovChain, ProblemTooLargeError
from repairbay.core import limits
from repairbay.core.messages import OptionRef

WeightArray = NDArray[Any]  # floats, or Python integers as objects
ArrayFunction = Callable[[WeightArray], WeightArray]

# Up to this many states, a dense product is faster than a sparse one; above it, its quadratic cost dominates.
MAX_DENSE_STATES = 256
# In transitions evaluated, of about 3 ns each in floats. Both trade the longest limit against a second of latency.
MAX_FLOAT_PROPAGATION_COST = 400_000_000
MAX_EXACT_PROPAGATION_COST = 40_000_000
# Up to this stock, count units from the first check. Above it, the cheaper uncounted checks repay being computed twice.
MAX_EAGERLY_COUNTED_STOCK = 16


class TransitionOperator:
    """The transition matrix of `chain`, in coordinate format, with the weights that `get_weights` gives each check.

    `row_total` is the weight of an absorbing state's self-loop. Its type selects float or integer arithmetic.
    """

    def __init__(
        self, chain: MarkovChain, get_weights: Callable[[CheckDistribution], list[Any]], row_total: float
    ) -> None:
        self.chain, self.row_total = chain, row_total
        self._dtype = float if isinstance(row_total, float) else object
        check_weights = {check: get_weights(check) for check in chain.checks.values()}
        sources, successors, weights = list[int](), list[int](), list[Any]()
        for state in range(chain.state_count):
            row, check = chain.rows.get(state) or ([state], None)
            sources += [state] * len(row)
            successors += row
            weights += check_weights[check] if check else [row_total]
        self._edges = np.array(sources), np.array(successors), np.array(weights, dtype=self._dtype)

    def build_matrix(self, edge_mask: Any = slice(None)) -> WeightArray:
        """Return the dense matrix of the edges in `edge_mask`, of shape (successor, source)."""
        sources, successors, weights = (array[edge_mask] for array in self._edges)
        size = self.chain.state_count
        return np.bincount(successors * size + sources, weights, size * size).reshape(size, size)

    def estimate_cost(self, check_count: int) -> int:
        """Return the number of transitions evaluated in `check_count` checks."""
        stock, column_count = self.chain.stock, 1.0
        if stock is not None and check_count > stock:
            # Vectorized float columns cost about an eighth of a separate pass each.
            column_count = stock / (8 if self._dtype is float else 1)
        return int(len(self._edges[0]) * check_count * max(column_count, 1))

    def cap_check_count(self, check_count: int) -> int:
        """Return the largest count, up to `check_count`, that fits `MAX_FLOAT_PROPAGATION_COST`."""
        if self.estimate_cost(check_count) <= MAX_FLOAT_PROPAGATION_COST:
            return check_count
        return bisect(range(1, check_count), MAX_FLOAT_PROPAGATION_COST, key=self.estimate_cost)

    def iterate_distributions(
        self, normalize: ArrayFunction | None = None
    ) -> Iterator[tuple[WeightArray, WeightArray]]:
        """Yield, after 0, 1, 2... checks, each state's weight and the part of it that has stock left.

        Both have shape (state,). `normalize` is applied after every check.
        """
        stock = self.chain.stock
        if stock is None or stock > MAX_EAGERLY_COUNTED_STOCK:
            # A check uses at most one unit, so the first `stock` checks cannot run out.
            advance, vector = self._build_product(), self._create_initial_weights()
            for _ in range(stock or 2**62):
                yield vector, vector
                vector = normalize(advance(vector)) if normalize else advance(vector)
            yield from islice(self._iterate_with_stock(stock or 0, normalize), stock, None)
        else:
            yield from self._iterate_with_stock(stock, normalize)

    def iterate_goal_arrivals(self, unit_count: int) -> Iterator[WeightArray]:
        """Yield the mass that reaches the goal at check 1, 2, 3..., by the units used before: shape (unit_count,)."""
        advance_free, advance_consuming = self._build_stock_products()
        goal_states, weights = self.chain.goal_states, self._create_initial_weights(unit_count)
        while True:
            consumed, weights = advance_consuming(weights), advance_free(weights)
            yield (consumed[goal_states] + weights[goal_states]).sum(axis=0)
            weights[:, 1:] += consumed[:, :-1]
            weights[goal_states] = 0

    def _build_product(self, edge_mask: Any = slice(None)) -> ArrayFunction:
        """Return the product of the edges in `edge_mask` with an array of shape (state,) or (state, column)."""
        if self._dtype is float and self.chain.state_count <= MAX_DENSE_STATES:
            return self.build_matrix(edge_mask).dot
        sources, successors, weights = (array[edge_mask] for array in self._edges)
        order = np.argsort(successors, kind="stable")
        sources, successors, weights = sources[order], successors[order], weights[order]
        distinct_successors, offsets = np.unique(successors, return_index=True)

        def multiply_sparse(operand: WeightArray) -> WeightArray:
            product = np.zeros_like(operand)
            product[distinct_successors] = np.add.reduceat((operand[sources].T * weights).T, offsets)
            return product

        return multiply_sparse

    def _build_stock_products(self) -> tuple[ArrayFunction, ArrayFunction]:
        """Return the products of the edges that use no stock, and of those that use a unit."""
        rows, flags = self.chain.rows, list[bool]()
        for state in range(self.chain.state_count):
            flags += [step.uses for step in rows[state][1].steps] if state in rows else [False]
        uses_stock = np.array(flags)
        return self._build_product(~uses_stock), self._build_product(uses_stock)

    def _create_initial_weights(self, *trailing_shape: int) -> WeightArray:
        weights = np.zeros((self.chain.state_count, *trailing_shape), dtype=self._dtype)
        weights.flat[0] = 1
        return weights

    def _iterate_with_stock(
        self, stock: int, normalize: ArrayFunction | None
    ) -> Iterator[tuple[WeightArray, WeightArray]]:
        advance_free, advance_consuming = self._build_stock_products()
        in_stock = self._create_initial_weights(stock)  # shape (state, units used)
        exhausted = np.zeros(self.chain.state_count, dtype=self._dtype)
        while True:
            active = in_stock.sum(axis=1)
            yield active + exhausted, active
            consumed, in_stock = advance_consuming(in_stock), advance_free(in_stock)
            in_stock[:, 1:] += consumed[:, :-1]
            exhausted = exhausted * self.row_total + consumed[:, -1]
            if normalize:
                in_stock, exhausted = normalize(in_stock), normalize(exhausted)


def build_float_operator(chain: MarkovChain, check_limit: int | None = None) -> TransitionOperator:
    """Return the operator in probabilities. Raise `ProblemTooLargeError` if `check_limit` checks exceed the budget."""
    operator = TransitionOperator(chain, lambda check: check.probabilities, 1.0)
    if check_limit and check_limit > (max_checks := operator.cap_check_count(min(check_limit, limits.MAX_CHECKS))):
        raise ProblemTooLargeError(
            t"That limit allows {check_limit:,} checks, and this job can be followed for {max_checks:,}. "
            t"Give a shorter one, with {OptionRef('checks')} or {OptionRef('within')}."
        )
    return operator


def build_exact_operator(chain: MarkovChain, check_count: int) -> TransitionOperator:
    """Return the operator in integers. Raise `ProblemTooLargeError` if `check_count` checks exceed a limit."""
    denominator = lcm(*(check.total_weight for check in chain.checks.values()))
    operator = TransitionOperator(
        chain, lambda check: [weight * (denominator // check.total_weight) for weight in check.weights], denominator
    )
    digit_count = check_count * log10(denominator)
    if digit_count > limits.MAX_FRACTION_DIGITS:
        max_checks = int(limits.MAX_FRACTION_DIGITS / log10(denominator))
        raise ProblemTooLargeError(
            t"That fraction would have {digit_count:,.0f} digits, and the limit is {limits.MAX_FRACTION_DIGITS:,}. "
            t"Leave out {OptionRef('exact')}, or ask about {max_checks:,} checks or fewer."
        )
    if operator.estimate_cost(check_count) * (1 + digit_count / 500) > MAX_EXACT_PROPAGATION_COST:
        raise ProblemTooLargeError(
            t"That job is too large to solve in fractions for {check_count:,} checks. "
            t"Leave out {OptionRef('exact')}, or allow fewer checks."
        )
    return operator


def compute_support(chain: MarkovChain, check_count: int) -> NDArray[np.bool_]:
    """Return which states have a nonzero probability after `check_count` checks, however small: shape (state,)."""
    operator = TransitionOperator(chain, lambda check: [1.0] * len(check.steps), 1.0)
    weights, _ = next(islice(operator.iterate_distributions(np.sign), check_count, None))
    return weights > 0


def compute_exact_probability(chain: MarkovChain, check_count: int) -> Fraction:
    """Return the probability of reaching the goal within `check_count` checks."""
    operator = build_exact_operator(chain, check_count)
    weights, _ = next(islice(operator.iterate_distributions(), check_count, None))
    return Fraction(sum(weights[chain.goal_states]), int(operator.row_total) ** check_count)
