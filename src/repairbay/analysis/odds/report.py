"""Assemble the `Odds` of one job from the absorption and hitting-time analyses of its Markov chain.

A probability is reported as exactly 0 or 1 only if the structure of the chain proves it, never through rounding.
"""

from collections.abc import Iterable
from copy import replace
from decimal import Decimal
from fractions import Fraction
from math import inf, log10, nextafter
from typing import Any

from repairbay.analysis.odds.absorption import MIN_PRECISE_PROBABILITY, AbsorptionResult, AbsorptionSolver
from repairbay.analysis.odds.delayed_stock import build_delayed_chain, can_wait_for_stock
from repairbay.analysis.odds.expected_reward import RewardSolver, StockSegment
from repairbay.analysis.odds.hitting_time import compute_distribution, compute_hitting_time
from repairbay.analysis.odds.horizon import compute_horizon
from repairbay.analysis.odds.markov_chain import MarkovChain, ProblemTooLargeError
from repairbay.analysis.odds.restocking import (
    add_fabrication,
    build_restock_advice,
    compute_mean_purchase_cost,
    is_short_of_stock,
)
from repairbay.analysis.odds.transient import build_exact_operator, build_float_operator, compute_exact_probability
from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.jobs import Job
from repairbay.core.messages import OptionRef
from repairbay.core.odds_results import Ending, Obstacle, Odds
from repairbay.core.questions import AskOdds
from repairbay.core.state import State

LARGEST_BELOW_ONE, SMALLEST_ABOVE_ZERO = nextafter(1, 0), nextafter(0, 1)
NO_PROGRESS_REASON = "No roll can get it any further."


def compute_odds(query: AskOdds[Any], state: State) -> Odds:
    """Return the odds of the job of `query`, ignoring `query.compare`."""
    job = query.job(state)
    goal, horizon = _resolve_goal(job, query.to), compute_horizon(query, state, job)
    check_limit, can_wait = horizon.check_count, can_wait_for_stock(job, horizon.start_time)
    # `timed_chain` gives the figures at the limit. It differs from `chain` only if stock can delay the job.
    timed_chain = chain = MarkovChain(job, goal)
    # Whether the work can outlast the units in stock, so that the worker makes more.
    fabricates = bool(job.fabrication and chain.rows and job.fabrication.owned_units < max(chain.count_max_units(), 1))
    is_delayed = can_wait and horizon.deadline is not None
    if job.fabrication and fabricates and check_limit is not None:
        is_delayed |= job.fabrication.owned_units < check_limit
    operator = build_float_operator(chain, check_limit)
    solver = AbsorptionSolver(chain)
    absorption = solver.solve()
    final_distribution = _add_distributions(absorption.absorbed, absorption.out_of_stock)
    goal_probability = _sum_probabilities(final_distribution, chain.goal_states)
    if (
        query.exact
        and goal_probability
        and check_limit
        and not is_delayed
        and chain.compute_shortest_path() <= check_limit < chain.compute_longest_path()
    ):
        build_exact_operator(chain, check_limit)  # rejects an oversized fraction before the rest is computed
    hitting_time = compute_hitting_time(operator, check_limit, goal_probability)
    distribution, mean_units, notes = hitting_time.distribution_at_limit, hitting_time.mean_units, job.notes
    if check_limit is None:
        distribution, mean_units = final_distribution, absorption.mean_units
    elif is_delayed:
        timed_chain = build_delayed_chain(job, horizon, goal)
        timed_operator = build_float_operator(timed_chain, check_limit)
        _, distribution, mean_units, _ = compute_hitting_time(timed_operator, check_limit, 0)
    if can_wait:
        notes += ("Some stock is still being made. Only the chance and the ending allow for waiting on it.",)
    level_distribution = _marginalize_to_levels(timed_chain, distribution)
    mean_level = sum([level * probability for level, probability in level_distribution.items()])
    mean_gain = sum([(level - job.level) * probability for level, probability in level_distribution.items()])
    uses = job.uses(mean_gain, mean_units)
    if job.buys_stock and chain.rows and check_limit != 0:
        before_last_check = distribution if check_limit is None else compute_distribution(operator, check_limit - 1)
        uses = {"coins": uses.pop("coins", 0) + compute_mean_purchase_cost(job, chain, before_last_check), **uses}
    conditional_mean_checks = _compute_conditional_mean_checks(solver, absorption, goal_probability)
    mean_checks = conditional_mean_checks if goal_probability == 1 else None
    median_checks, p90_checks = hitting_time.quantiles
    reachable_levels = (
        chain.levels if chain.stock is None else [job.level, *(chain.levels[index] for index in final_distribution)]
    )

    def convert_to_minutes(check_count: Any) -> Any:
        return check_count and check_count * job.minutes - job.completed_minutes if state.has_clock else None

    odds = Odds(
        target=job.target,
        way=job.way,
        command=tuple(job.move.to_argv()),
        detour=tuple(job.detour.to_argv()) if job.detour else (),
        detour_caveat=job.detour_caveat,
        restock_command=tuple(job.restock_move.to_argv()) if job.restock_move and chain.rows else (),
        gauge=job.gauge,
        now=abs(job.level),
        goal=abs(goal),
        whole=job.whole,
        limit=horizon.description,
        checks=check_limit,
        chance=_sum_probabilities(distribution, timed_chain.goal_states),
        next_check=_compute_first_pass_probability(chain),
        mean_ending=abs(mean_level),
        endings=_list_endings(level_distribution),
        uses=uses,
        chance_ever=goal_probability,
        chance_by_check=_clamp_cdf(hitting_time.cdf, chain, goal_probability),
        mean_checks=mean_checks,
        mean_checks_if_finished=conditional_mean_checks,
        median_checks=median_checks,
        p90_checks=p90_checks,
        best=abs(max(reachable_levels)),
        obstacles=() if goal_probability == 1 else _list_obstacles(job, chain, absorption),
        starts=horizon.start_time if state.has_clock else None,
        first_minutes=convert_to_minutes(1),
        check_minutes=job.minutes if state.has_clock else None,
        limit_minutes=convert_to_minutes(check_limit) if horizon.minutes is None else horizon.minutes,
        mean_minutes=convert_to_minutes(mean_checks),
        mean_minutes_if_finished=convert_to_minutes(conditional_mean_checks),
        median_minutes=convert_to_minutes(median_checks),
        p90_minutes=convert_to_minutes(p90_checks),
        notes=notes,
    )
    if fabricates:
        odds = add_fabrication(odds, job, horizon, operator, timed_chain, distribution)
    if odds.obstacles and is_short_of_stock(job, odds):
        odds = replace(odds, restock_advice=build_restock_advice(query, [job]))
    if _has_omitted_time(odds):
        odds = replace(odds, notes=(*odds.notes, "A time that is left out is too far off to work out."))
    return _add_exact_fractions(odds, chain, timed_chain) if query.exact else odds


def _compute_conditional_mean_checks(
    solver: AbsorptionSolver, absorption: AbsorptionResult, goal_probability: float
) -> float | None:
    """Return the mean checks of the runs that reach the goal, or None if none does or floats cannot represent it."""
    if goal_probability < MIN_PRECISE_PROBABILITY or not absorption.mean_checks < 1 / MIN_PRECISE_PROBABILITY:
        return None
    if goal_probability == 1:
        return float(absorption.mean_checks)
    chain = solver.chain
    segments = [StockSegment(chain.stock or 1)]
    restricted_mean = RewardSolver(solver).compute_restricted_mean(chain.goal_states, segments, counts_checks=True)
    return restricted_mean / goal_probability


def _has_omitted_time(odds: Odds) -> bool:
    """Return whether a quantile of the time exists but is missing from `odds`."""
    has_clock = odds.check_minutes is not None
    median, p90 = (odds.median_minutes, odds.p90_minutes) if has_clock else (odds.median_checks, odds.p90_checks)
    return (odds.chance_ever > 0.5 and median is None) or (odds.chance_ever > 0.9 and p90 is None)


def _resolve_goal(job: Job, requested_value: int | None) -> int:
    """Return the level for `--to requested_value`, which is negated for a gauge that counts damage."""
    if requested_value is None:
        return job.whole
    if requested_value > job.whole > 0:
        raise BadInput(
            t"{OptionRef('to')} {requested_value} is above the maximum. "
            t"{job.target}'s {job.gauge} goes up to {job.whole}."
        )
    return requested_value if job.whole else -requested_value


def _add_distributions(first: dict[int, float], second: dict[int, float]) -> dict[int, float]:
    return {state: first.get(state, 0) + second.get(state, 0) for state in first | second} if second else first


def _marginalize_to_levels(chain: MarkovChain, distribution: dict[int, float]) -> dict[int, float]:
    level_distribution: dict[int, float] = {}
    for state, probability in distribution.items():
        level = chain.levels[state]
        level_distribution[level] = level_distribution.get(level, 0) + probability
    return level_distribution


def _clamp_to_open_interval(probability: float, is_uncertain: bool) -> float:
    """Return the `probability` of a possible event, strictly between 0 and 1 if `is_uncertain`, and otherwise 1."""
    if not is_uncertain:
        return 1.0
    return SMALLEST_ABOVE_ZERO if probability <= 0 else LARGEST_BELOW_ONE if probability >= 1 else probability


def _compute_first_pass_probability(chain: MarkovChain) -> float | None:
    if 0 not in chain.rows:
        return None
    _, check = chain.rows[0]
    weight, total = check.pass_weight, check.total_weight
    return _clamp_to_open_interval(weight / total, weight < total) if weight else 0.0


def _sum_probabilities(distribution: dict[int, float], states: Iterable[int]) -> float:
    terms = [distribution[state] for state in states if state in distribution]
    return _clamp_to_open_interval(sum(terms), len(terms) < len(distribution)) if terms else 0.0


def _clamp_cdf(cdf: list[float], chain: MarkovChain, goal_probability: float) -> tuple[float, ...]:
    """Return `cdf` from one check on, with 0 only where the goal is impossible and 1 only where it is certain."""
    values = cdf[1:]
    if goal_probability and chain.can_underflow(values.count(0)):
        first_possible = chain.compute_shortest_path()
        values = [value or SMALLEST_ABOVE_ZERO * (count >= first_possible) for count, value in enumerate(values, 1)]
    if cdf[-1] > 1 - 1e-9:
        first_certain = chain.compute_longest_path() if goal_probability == 1 else inf
        values = [
            1.0 if count >= first_certain else min(value, LARGEST_BELOW_ONE) for count, value in enumerate(values, 1)
        ]
    return tuple(values)


def _list_endings(level_distribution: dict[int, float]) -> tuple[Ending, ...]:
    is_uncertain = len(level_distribution) > 1
    return tuple(
        [
            Ending(abs(level), _clamp_to_open_interval(level_distribution[level], is_uncertain))
            for level in sorted(level_distribution)
        ]
    )


def _list_obstacles(job: Job, chain: MarkovChain, absorption: AbsorptionResult) -> tuple[Obstacle, ...]:
    reasons = {job.out_of_stock_reason: sum(absorption.out_of_stock.values())} if absorption.out_of_stock else {}
    goal_states = set(chain.goal_states)
    for state, probability in absorption.absorbed.items():
        if state not in goal_states:
            reason = chain.stop_reasons.get(state, NO_PROGRESS_REASON)
            reasons[reason] = reasons.get(reason, 0) + probability
    is_uncertain = len(reasons) > 1 or not goal_states.isdisjoint(absorption.absorbed)
    return tuple(
        Obstacle(reason, _clamp_to_open_interval(probability, is_uncertain)) for reason, probability in reasons.items()
    )


def _add_exact_fractions(odds: Odds, chain: MarkovChain, timed_chain: MarkovChain) -> Odds:
    absorption, notes = None, odds.notes
    if odds.chance in (0, 1):
        probability = Fraction(odds.chance)
    elif odds.checks is None:
        absorption = AbsorptionSolver(chain, exact=True).solve()
        probability = Fraction(sum(absorption.absorbed.get(state, 0) for state in chain.goal_states))
    else:
        probability = compute_exact_probability(timed_chain, odds.checks)
    mean_checks = None
    if odds.chance_ever == 1:
        try:
            mean_checks = _format_fraction((absorption or AbsorptionSolver(chain, exact=True).solve()).mean_checks)
        except ProblemTooLargeError:
            notes += ("The mean is too long a fraction to work out.",)
    return replace(odds, exact_chance=_format_fraction(probability), exact_mean_checks=mean_checks, notes=notes)


def _format_fraction(fraction: Fraction | int) -> str:
    if max(fraction.numerator, fraction.denominator).bit_length() * log10(2) > limits.MAX_FRACTION_DIGITS + 1:
        raise ProblemTooLargeError(
            t"That fraction has over {limits.MAX_FRACTION_DIGITS:,} digits. "
            t"Leave out {OptionRef('exact')}, or give {OptionRef('checks')}."
        )
    # Decimal is exempt from Python's 4,300-digit limit on converting an int to a string.
    return f"{Decimal(fraction.numerator)}/{Decimal(fraction.denominator)}"
