"""Absorption probabilities and expected time to absorption, by state elimination.

This is the Grassmann-Taksar-Heyman (GTH) form of Gaussian elimination. It never subtracts: the probability of leaving a
state is the sum of its outgoing transitions, not one minus its self-loop. A probability of 1e-30 therefore keeps full
relative precision, which an LU solve of (I - Q) would lose to cancellation.

Only the ratios within a row or a distribution matter, so the exact mode is fraction-free: it keeps integers, and scales
them until each division is exact.
"""

from fractions import Fraction
from math import gcd, inf
from operator import floordiv, truediv
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repairbay.analysis.odds.markov_chain import MarkovChain, ProblemTooLargeError
from repairbay.core.messages import OptionRef

Number = Any  # a float, or in exact mode an int or a Fraction
# Mass by state. Every reachable state is a key, even if its float has underflowed to 0. The key `~state` means that the
# state was entered by using a unit of limited stock.
SparseVector = dict[int, Number]

# In float operations of about 0.1 µs. Trades the size of the largest solvable job against about a second of latency.
MAX_ELIMINATION_COST = 12_000_000
# Below this, products of probabilities approach the subnormal range and lose digits.
MIN_PRECISE_PROBABILITY = 1e-290


class AbsorptionResult(NamedTuple):
    absorbed: SparseVector  # probability of ending in each absorbing state
    out_of_stock: SparseVector  # probability of being in each transient state when the stock runs out
    mean_checks: Number
    mean_units: Number  # of stock used


# The transitions of a state after earlier states are eliminated: successors, their weights, the total weight of leaving
# the state, and the expected checks and stock units of one visit. A plain tuple, since one is built for every state.
ReducedRow = tuple[list[int], list[Number], Number, Number, Number]


class AbsorptionSolver:
    """Eliminates the states of `chain` on construction. With `exact`, `solve` returns fractions and no `mean_units`.

    In floats, `rows` (in elimination order) and `multipliers` are the U and L factors of (I - Q). With `counts_units`,
    they mark each use of stock even if it cannot run out; `solve` then does not apply.
    """

    def __init__(self, chain: MarkovChain, *, exact: bool = False, counts_units: bool = False) -> None:
        self.chain, self._exact = chain, exact
        self._divide = floordiv if exact else truediv
        self._cost = 0.0
        self.rows: dict[int, ReducedRow] = {}
        self.multipliers: dict[int, SparseVector] = {}  # for each row, the weight of each state substituted into it
        self._elimination_rank: dict[int, int] = {}
        is_stock_limited = counts_units or chain.stock is not None
        steps = (step for check in chain.checks.values() for step in check.steps)
        is_ascending = any(step.shift > 0 and not (is_stock_limited and step.uses) for step in steps)
        # Most chains are triangular in this order, so elimination causes no fill-in.
        order = sorted(chain.rows, key=chain.levels.__getitem__, reverse=not is_ascending)
        for eliminated_count, state in enumerate(order):
            # Extrapolate from a quarter of the budget, to reject an oversized job early.
            if self._cost > MAX_ELIMINATION_COST / 4:
                self._validate_cost(self._cost * len(chain.rows) / eliminated_count)
            successors, check = chain.rows[state]
            if is_stock_limited:
                successors = [
                    ~successor if step.uses else successor
                    for successor, step in zip(successors, check.steps, strict=True)
                ]
            if exact:
                self._eliminate_state(state, successors, check.weights, check.total_weight, 0)
            else:
                self._eliminate_state(state, successors, check.probabilities, 1.0, check.use_probability)

    def solve(self) -> AbsorptionResult:
        """Return the result from state 0, with one forward substitution for each unit of limited stock."""
        result = self._propagate_one_unit({0: 1})
        stock = self.chain.stock or 1
        # After one unit per state, every reachable state is a key. Floats then use matrix powers for the other units.
        stepped_units = stock if self._exact else min(stock, self.chain.state_count)
        if result.out_of_stock:
            # Charge in advance, so that an oversized job is rejected before the work is done.
            matrix_row_count = self.chain.state_count if stock > stepped_units else 0
            self._add_cost((stepped_units - 1 + matrix_row_count) * self.chain.size)
        for _ in range(stepped_units - 1):
            if not result.out_of_stock:
                break
            mass = result.absorbed | result.out_of_stock
            result = self._propagate_one_unit(mass, result.mean_checks, result.mean_units)
        if self._exact:
            return _normalize_to_fractions(result)
        if result.out_of_stock and stock > stepped_units:
            return self._propagate_by_squaring(result, stock - stepped_units)
        return result

    def _eliminate_state(
        self, state: int, successors: list[int], weights: list[Number], checks: Number, units: Number
    ) -> None:
        rows = self.rows
        if not rows.keys().isdisjoint(successors):
            successors, weights, checks, units = self._reduce_row(state, successors, weights, checks, units)
        if successors.count(state) == 1:
            exit_weights = weights.copy()
            del exit_weights[successors.index(state)]
        else:
            exit_weights = [weight for successor, weight in zip(successors, weights, strict=True) if successor != state]
        if not exit_weights:
            return  # a state with only self-loops is absorbing
        exit_total: Number = sum(exit_weights)
        if exit_total < MIN_PRECISE_PROBABILITY:
            # The state is transient, but its expected number of visits overflows a float.
            successors = [successor for successor in successors if successor != state]
            weights = [weight or MIN_PRECISE_PROBABILITY * 1e-30 for weight in exit_weights]
            total = sum(weights)
            weights, exit_total, checks, units = [weight / total for weight in weights], 1.0, inf, 0
        self._elimination_rank[state] = len(rows)
        rows[state] = successors, weights, exit_total, checks, units

    def _reduce_row(
        self, source: int, successors: list[int], weights: list[Number], checks: Number, units: Number
    ) -> tuple[list[int], list[Number], Number, Number]:
        """Substitute the rows of eliminated states into the row of `source`, until none of them is a successor."""
        row: SparseVector = {}
        _accumulate_scaled_row(row, successors, weights, 1)
        multipliers = self.multipliers[source] = {}
        while eliminated := row.keys() & self.rows.keys():
            earliest = min(eliminated, key=self._elimination_rank.__getitem__)
            multipliers[earliest] = row[earliest]
            checks, units = self._substitute_row(row, earliest, checks, units)
            self._add_cost(len(row) + 15)
            if self._exact and (divisor := gcd(checks, *row.values())) > 1:
                row, checks = {state: weight // divisor for state, weight in row.items()}, checks // divisor
        return list(row), list(row.values()), checks, units

    def _substitute_row(self, mass: SparseVector, state: int, checks: Number, units: Number) -> tuple[Number, Number]:
        """Move `mass[state]` to its successors, in place. Return `checks` and `units` plus those of its visits."""
        successors, weights, exit_total, visit_checks, visit_units = self.rows[state]
        if self._exact:
            checks *= self._scale_until_divisible(mass, mass[state], exit_total)
            self._add_cost(len(successors) * _estimate_multiplication_cost(mass[state], exit_total))
        visits = self._divide(mass[state], exit_total)
        _accumulate_scaled_row(mass, successors, weights, visits)
        del mass[state]
        return checks + visits * visit_checks, units + visits * visit_units

    def _scale_until_divisible(self, mass: SparseVector, dividend: int, divisor: int) -> int:
        """Multiply `mass` in place by the least factor that makes `divisor` divide `dividend`, and return it."""
        factor = divisor // gcd(dividend, divisor)
        if factor > 1:
            self._add_cost(len(mass) * _estimate_multiplication_cost(dividend, factor))
            for state in mass:
                mass[state] *= factor
        return factor

    def _add_cost(self, operation_count: float) -> None:
        self._cost += operation_count
        self._validate_cost(self._cost)

    def _validate_cost(self, cost: float) -> None:
        if cost > MAX_ELIMINATION_COST:
            remedy = (
                t"Leave out {OptionRef('exact')}, or give {OptionRef('checks')}"
                if self._exact
                else t"Aim for a nearer level, with {OptionRef('to')}"
            )
            raise ProblemTooLargeError(t"That job is too large to solve{' in fractions' * self._exact}. {remedy}.")

    def _propagate_one_unit(self, mass: SparseVector, checks: Number = 0, units: Number = 0) -> AbsorptionResult:
        """Advance `mass` until it is absorbed or uses a unit of limited stock. The latter part is `out_of_stock`."""
        for state in self.rows:
            if state in mass:
                checks, units = self._substitute_row(mass, state, checks, units)
        absorbed, transient = dict[int, Number](), dict[int, Number]()
        for key, weight in mass.items():
            state = key if key >= 0 else ~key
            destination = transient if state in self.rows else absorbed
            destination[state] = destination.get(state, 0) + weight
        return AbsorptionResult(absorbed, transient, checks, units)

    def _propagate_by_squaring(self, result: AbsorptionResult, unit_count: int) -> AbsorptionResult:
        """Advance `result` by `unit_count` more units of stock, by binary exponentiation."""
        size = self.chain.state_count
        # The transitions of one unit, shape (size + 2, size + 2). The last two columns accumulate checks and units.
        matrix = np.identity(size + 2)
        for state in self.rows:
            matrix[state] = _to_dense_vector(self._propagate_one_unit({state: 1.0}), size)
        vector = _to_dense_vector(result, size)
        while unit_count:
            if unit_count & 1:
                vector = vector @ matrix
            matrix, unit_count = matrix @ matrix, unit_count >> 1
            matrix[:size] /= matrix[:size, :size].sum(axis=1, keepdims=True)
        *mass, checks, units = vector.tolist()
        out_of_stock = {state: mass[state] for state in self.rows if mass[state] or state in result.out_of_stock}
        return AbsorptionResult({state: mass[state] for state in result.absorbed}, out_of_stock, checks, units)


def _estimate_multiplication_cost(first: int, second: int) -> float:
    """Return the cost of multiplying two big integers, in float operations."""
    return 1 + first.bit_length() * (second.bit_length() + 100) / 100_000


def _normalize_to_fractions(result: AbsorptionResult) -> AbsorptionResult:
    total = sum(result.absorbed.values()) + sum(result.out_of_stock.values())
    absorbed = {state: Fraction(weight, total) for state, weight in result.absorbed.items()}
    return AbsorptionResult(absorbed, {}, Fraction(result.mean_checks, total), 0)


def _accumulate_scaled_row(mass: SparseVector, successors: list[int], weights: list[Number], factor: Number) -> None:
    for successor, weight in zip(successors, weights, strict=True):
        if successor in mass:
            mass[successor] += factor * weight
        else:
            mass[successor] = factor * weight


def _to_dense_vector(result: AbsorptionResult, state_count: int) -> NDArray[np.float64]:
    """Return the mass of each state, then the mean checks and units: shape (state_count + 2,)."""
    mass = result.absorbed | result.out_of_stock
    return np.array([*(mass.get(state, 0.0) for state in range(state_count)), result.mean_checks, result.mean_units])
