"""Exact discrete distributions, and the enumeration of a rule's outcomes.

A rule is an ordinary function of `Dice`. Its distribution is found by depth-first enumeration of execution traces: the
rule is rerun with each possible prefix of roll results. Rules therefore need no second, probabilistic form.
"""

from collections.abc import Callable, Mapping
from math import lcm
from typing import Any

from repairbay.core.dice import Dice, Throw

# A discrete distribution as positive integer weights. An outcome's probability is its weight over their sum.
type Spread[T] = Mapping[T, int]


def mapped[T, U](spread: Spread[T], rule: Callable[[T], U]) -> Spread[U]:
    """Return the distribution of `rule(outcome)` for outcomes drawn from `spread` (the pushforward)."""
    weights: dict[U, int] = {}
    for outcome, weight in spread.items():
        result = rule(outcome)
        weights[result] = weights.get(result, 0) + weight
    return weights


def flat_map_distribution[T, U](distribution: Spread[T], get_conditional: Callable[[T], Spread[U]]) -> Spread[U]:
    """Return the mixture of `get_conditional(outcome)` over the outcomes of `distribution` (monadic bind)."""
    branches = [(weight, get_conditional(outcome)) for outcome, weight in distribution.items()]
    totals = [sum(branch.values()) for _, branch in branches]
    common_denominator = lcm(*totals)
    weights: dict[U, int] = {}
    for (weight, branch), total in zip(branches, totals, strict=True):
        scale = weight * (common_denominator // total)
        for result, branch_weight in branch.items():
            weights[result] = weights.get(result, 0) + branch_weight * scale
    return weights


class _TraceExhaustedError(Exception):
    """The rule rolled `throw` after the last result of its trace."""

    def __init__(self, throw: Throw[Any]) -> None:
        self.throw = throw


class _TraceDice:
    """Dice that return the results in `trace`, in order."""

    def __init__(self, trace: tuple[Any, ...]) -> None:
        self._results = iter(trace)

    def roll[T](self, throw: Throw[T], label: str) -> T:
        result: T
        for result in self._results:
            return result
        raise _TraceExhaustedError(throw)

    def skip[T](self, throw: Throw[T]) -> None:
        return


def every_outcome[T](rule: Callable[[Dice], T], trace: tuple[Any, ...] = ()) -> Spread[T]:
    """Return the exact distribution of `rule`'s result, given that its first rolls have the results in `trace`."""
    try:
        return {rule(_TraceDice(trace)): 1}
    except _TraceExhaustedError as error:
        roll_distribution = error.throw.weights()
    try:
        # Fast path for the last roll, which needs no common denominator.
        return mapped(roll_distribution, lambda result: rule(_TraceDice((*trace, result))))
    except _TraceExhaustedError:
        return flat_map_distribution(roll_distribution, lambda result: every_outcome(rule, (*trace, result)))
