"""The cost and the time of restocking, and the advice to ask for it.

Fabrication makes a job a semi-Markov process: after `n` checks on `u` units of stock, the elapsed time is
`n * job.minutes + job.compute_setup_minutes(u)`. Its distribution follows from the joint one of `n` and `u`.
"""

from collections.abc import Iterable
from copy import replace
from heapq import heappop, heappush
from itertools import islice
from math import inf, nextafter
from typing import Any

from repairbay.analysis.odds.absorption import AbsorptionSolver
from repairbay.analysis.odds.expected_reward import RewardSolver, StockSegment
from repairbay.analysis.odds.hitting_time import QUANTILE_TOLERANCE, QUANTILES, compute_stopping_probability
from repairbay.analysis.odds.horizon import Horizon
from repairbay.analysis.odds.markov_chain import MarkovChain
from repairbay.analysis.odds.transient import TransitionOperator
from repairbay.core.jobs import Job
from repairbay.core.messages import CommandRemedy, Message
from repairbay.core.odds_results import Odds, TimePoint
from repairbay.core.questions import AskOdds

UNLIMITED_UNIT_COUNT = 2**970  # for stock that costs nothing to make: more than any mean that floats can represent
# The time distribution is followed for this many units, checks and multiplications (about half a second's work).
MAX_TIMED_UNITS, MAX_TIMED_CHECKS, MAX_TIMED_COST = 128, 2_000, 4_000_000_000


def add_fabrication(
    odds: Odds,
    job: Job,
    horizon: Horizon,
    operator: TransitionOperator,
    timed_chain: MarkovChain,
    distribution: dict[int, float],
) -> Odds:
    """Return `odds`, whose times count only checks, with the time and the resources of `job.fabrication` added.

    `operator` is that of the job's own chain, and `distribution` is over the states of `timed_chain` at the limit.
    """
    fabrication, chain = job.fabrication, operator.chain
    assert fabrication is not None
    segments = [
        StockSegment(fabrication.owned_units),
        StockSegment(1, fabrication.first_item_count),
        StockSegment((job.stock or UNLIMITED_UNIT_COUNT) - fabrication.owned_units - 1, fabrication.items_per_unit),
    ]
    solver = RewardSolver(AbsorptionSolver(chain, counts_units=True))
    if horizon.check_count is None and not chain.count_max_units():
        mean_items = float(fabrication.count_items(1))  # no check can pass, so the first unit is never used
    elif horizon.check_count is None:
        mean_items = solver.compute_restricted_mean(range(chain.state_count), segments)
    elif timed_chain is chain:
        mean_items = 0.0  # the units in stock last to the limit
    else:
        phases: list[Any] = timed_chain.phases
        mean_items = sum([probability * phases[state].item_count for state, probability in distribution.items()])
    mean_minutes = odds.mean_minutes_if_finished
    if mean_minutes is not None:
        conditional_items = solver.compute_restricted_mean(chain.goal_states, segments) / odds.chance_ever
        mean_minutes += conditional_items * fabrication.minutes_per_item
    cdf = _compute_time_cdf(job, operator, odds.chance_ever, horizon.minutes)
    median_minutes, p90_minutes = (
        next((point.minutes for point in cdf if point.chance >= quantile - QUANTILE_TOLERANCE), None)
        for quantile in QUANTILES
    )
    return replace(
        odds,
        uses=odds.uses | {name: mean_items * cost for name, cost in fabrication.cost_per_item.items()},
        chance_by_time=cdf,
        first_minutes=job.minutes + job.compute_setup_minutes(1),
        limit_minutes=horizon.minutes,
        mean_minutes=mean_minutes if odds.chance_ever == 1 else None,
        mean_minutes_if_finished=mean_minutes,
        median_minutes=median_minutes,
        p90_minutes=p90_minutes,
        notes=(*odds.notes, job.fabrication_note),
    )


def _compute_time_cdf(
    job: Job, operator: TransitionOperator, goal_probability: float, limit_minutes: int | None
) -> tuple[TimePoint, ...]:
    """Return the probability of the goal by each minute at which it rises, up to `limit_minutes` and the quantiles."""
    if not goal_probability:
        return ()
    chain = operator.chain
    max_units = min(job.stock or inf, chain.count_max_units())
    unit_count = int(min(max_units, MAX_TIMED_UNITS))
    max_checks = min(MAX_TIMED_CHECKS, MAX_TIMED_COST // (2 * chain.state_count**2 * unit_count))
    setup_minutes = [job.compute_setup_minutes(unit) for unit in range(1, unit_count + 2)]
    stopping_probability = compute_stopping_probability(goal_probability, has_limit=limit_minutes is not None)
    pending: list[tuple[int, float]] = []  # a heap of (minutes, probability)
    cdf, total, finished_total = dict[int, float](), 0.0, 0.0
    longest_path = chain.compute_longest_path() if goal_probability == 1 and unit_count == max_units else inf
    for check_count, arrivals in enumerate(islice(operator.iterate_goal_arrivals(unit_count), max_checks), 1):
        for column in arrivals.nonzero()[0]:
            heappush(pending, (check_count * job.minutes + setup_minutes[column], float(arrivals[column])))
        finished_total += arrivals.sum()
        is_complete = check_count >= longest_path or finished_total >= goal_probability * (1 - QUANTILE_TOLERANCE)
        # No run that has yet to finish can do so before `frontier`, so the CDF is final below it.
        frontier = (check_count + 1) * job.minutes + setup_minutes[0]
        if unit_count < max_units:
            frontier = min(frontier, (unit_count + 1) * job.minutes + setup_minutes[-1])
        while pending and (is_complete or pending[0][0] < frontier):
            minutes, probability = heappop(pending)
            total += probability
            cdf[minutes] = 1.0 if check_count >= longest_path and not pending else min(total, nextafter(1, 0))
        if is_complete or (total >= stopping_probability and frontier > (limit_minutes or 0)):
            break
    return tuple(TimePoint(minutes, probability) for minutes, probability in cdf.items())


def compute_mean_purchase_cost(job: Job, chain: MarkovChain, distribution: dict[int, float]) -> float:
    """Return the expected coins spent on stock, given the state `distribution` before the last check."""
    costs = {state: job.compute_purchase_cost(chain.levels[state]) for state in distribution}
    if len(distinct_costs := set(costs.values())) == 1:
        return float(distinct_costs.pop())  # avoids rounding error in a certain amount
    return sum([probability * costs[state] for state, probability in distribution.items()])


def is_short_of_stock(job: Job, odds: Odds) -> bool:
    """Return whether a lack of stock is among the obstacles in `odds`, the result for `job`."""
    return any(obstacle.reason == job.out_of_stock_reason for obstacle in odds.obstacles)


def build_restock_advice(query: AskOdds[Any], short_jobs: Iterable[Job]) -> str:
    """Return an offer to ask `query` with restocking if one of `short_jobs` allows it, or else why none does.

    `short_jobs` are the jobs of `query` that a lack of stock can stop.
    """
    jobs = list(short_jobs)
    action = next((job.restock_action for job in jobs if job.restock_action and not job.restock_refusal), "")
    if not action:
        return next((job.restock_refusal for job in jobs if job.restock_refusal), "")
    if query.restock:
        return ""
    argv = replace(query, restock=True, plot=None, format=None).to_argv()
    return Message(t"To count {action}, see {CommandRemedy(argv, restock='true')}.")
