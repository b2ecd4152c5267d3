"""Holds a plan to an exhaustive search over the game's legal moves."""

from math import inf
from typing import Any, Literal, NamedTuple

from repairbay.analysis.queries import answer_query
from repairbay.conformance.search import ExhaustiveSearch, Value
from repairbay.conformance.spec import ConformanceError, GameSpec
from repairbay.conformance.transitions import WorkLimitExceededError
from repairbay.core.plan_results import Plan
from repairbay.core.state import State

TOLERANCE = 1e-7  # for probabilities and for coins

# "matched": no policy is better. "explained": none is better without the choices in `not_considered`. "declared": one
# is, but `not_considered` has a choice that the search cannot remove, since `GameSpec.choices` has no test for it.
type Verdict = Literal["matched", "explained", "declared"]


class PlanComparison(NamedTuple):
    plan: Plan
    optimum: Value  # over the legal moves, less the choices in `not_considered` that could be removed
    verdict: Verdict


def check_plan[S: State](spec: GameSpec[S], state: S, *, work_limit: float = inf, **options: Any) -> PlanComparison:
    """Compare the plan for `options`, which has the default aim, with the optimum over the legal moves.

    Raise ConformanceError if the plan is worse than the optimum without the choices in `not_considered`, or better
    than the optimum with them. A higher chance is better, and so are fewer coins at the same chance.
    """
    query = spec.parse_plan_query(options)
    search = ExhaustiveSearch(spec, state, query, work_limit=work_limit)
    plan: Plan = answer_query(query, state)
    if plan.margin:
        raise WorkLimitExceededError("The plan is approximate. Use a smaller party, or raise the option think.")

    def make_error(problem: str, value: Value) -> ConformanceError:
        return ConformanceError(
            f"{problem}: the plan has chance {plan.chance:.9g} for {plan.mean_coins:.9g} coins, with not_considered "
            f"{list(plan.not_considered)}, and the search has {value.reward:.9g} for {value.coins:.9g}.",
            query,
            state,
        )

    planned, omitted = Value(plan.chance, plan.mean_coins), [key for key in plan.not_considered if key in spec.choices]
    optimum = search.solve(without=omitted)
    if _is_better(optimum, planned):
        if len(omitted) == len(plan.not_considered):
            raise make_error("A better result is not explained by not_considered", optimum)
        return PlanComparison(plan, optimum, "declared")
    # A plan may use part of a choice that it lists. Only then is the larger search needed to bound it.
    if _is_better(planned, optimum) and _is_better(planned, full_optimum := search.solve()):
        raise make_error("The plan is better than any sequence of legal moves", full_optimum)
    return PlanComparison(plan, optimum, "explained" if omitted else "matched")


def _is_better(first: Value, second: Value) -> bool:
    """A plan with no chance restores what it can, so its cost is not compared."""
    return first.reward > 0 and first.is_better_than(second, TOLERANCE)
