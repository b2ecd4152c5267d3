"""The chain compiler and its solvers, against small chains whose results are derived in the comments."""

from fractions import Fraction
from itertools import islice
from math import comb, inf

import pytest

from repairbay.analysis.odds.absorption import AbsorptionSolver
from repairbay.analysis.odds.delayed_stock import DelayedStockJob, can_wait_for_stock
from repairbay.analysis.odds.hitting_time import compute_hitting_time
from repairbay.analysis.odds.horizon import Horizon, count_fitting_checks
from repairbay.analysis.odds.markov_chain import MarkovChain
from repairbay.analysis.odds.transient import (
    MAX_DENSE_STATES,
    MAX_EAGERLY_COUNTED_STOCK,
    build_float_operator,
    compute_exact_probability,
    compute_support,
)
from repairbay.core.jobs import Job, Step, Stop

UP, STAY, DOWN = Step(1, True), Step(0, False), Step(-1, False)
UP_USING_STOCK = Step(1, True, uses=True)


class RandomWalkJob(Job):
    """A job whose every check has the outcomes `weights`, and which is refused at `stop_level`."""

    def __init__(self, weights, level, goal, *, stop_level=None, **attributes):
        self.weights, self.level, self.whole, self.stop_level = weights, level, goal, stop_level
        vars(self).update(attributes)

    def terms(self, level, phase):
        return Stop("Ruined.") if level == self.stop_level else None

    def check(self, terms):
        return self.weights


def build_chain(weights, level, goal, **options):
    return MarkovChain(RandomWalkJob(weights, level, goal, **options), goal)


def index_by_level(chain, distribution):
    return {chain.levels[state]: probability for state, probability in distribution.items()}


def build_approx_matcher(expected):
    return pytest.approx(expected, rel=1e-12, abs=0)


def test_states_are_numbered_breadth_first_and_levels_are_clamped():
    chain = build_chain({Step(2, True): 4, DOWN: 2}, 0, 3)
    assert chain.levels == [0, 2, 3, 1]
    assert {state: successors for state, (successors, _) in chain.rows.items()} == {0: [1, 0], 1: [2, 3], 3: [2, 0]}
    assert chain.goal_states == [2]
    (check,) = chain.checks.values()
    assert (check.weights, check.total_weight, check.pass_weight) == ([2, 1], 3, 2)


def test_barred_job_has_one_absorbing_state():
    chain = build_chain({UP: 1}, 0, 3, barred=Stop("No tools."))
    assert (chain.rows, chain.stop_reasons, chain.compute_shortest_path()) == ({}, {0: "No tools."}, inf)


@pytest.mark.parametrize(
    ("weights", "shortest", "longest"), [({UP: 1, Step(2, True): 1}, 3, 5), ({UP: 1, STAY: 1}, 5, inf)]
)
def test_path_lengths_bound_the_number_of_checks(weights, shortest, longest):
    chain = build_chain(weights, 0, 5)
    assert (chain.compute_shortest_path(), chain.compute_longest_path()) == (shortest, longest)


@pytest.mark.parametrize(("failure", "stock", "expected"), [(STAY, 2, 2), (STAY, 3, None), (DOWN, 3, 3)])
def test_stock_is_tracked_only_if_it_can_run_out(failure, stock, expected):
    assert build_chain({UP_USING_STOCK: 1, failure: 1}, 0, 3, stock=stock).stock == expected


@pytest.mark.parametrize("exact", [False, True])
def test_absorption_matches_gamblers_ruin(exact):
    # With p = 2/3 from level 1: h1 = p h2 and h2 = p + q h1 give h1 = 4/7; t1 = 1 + p t2 and t2 = 1 + q t1 give 15/7.
    chain = build_chain({UP: 2, DOWN: 1}, 1, 3, stop_level=0)
    result = AbsorptionSolver(chain, exact=exact).solve()
    expected = {3: Fraction(4, 7), 0: Fraction(3, 7)}
    assert index_by_level(chain, result.absorbed) == (expected if exact else build_approx_matcher(expected))
    assert result.mean_checks == (Fraction(15, 7) if exact else build_approx_matcher(15 / 7))


def test_absorption_keeps_relative_precision_for_tiny_probability():
    # Gambler's ruin with q/p = r wins from level 1 of n with probability (r - 1) / (r**n - 1).
    chain = build_chain({UP: 1, DOWN: 1000}, 1, 11, stop_level=0)
    assert AbsorptionSolver(chain).solve().absorbed[chain.goal_states[0]] == build_approx_matcher(999 / (1000**11 - 1))


def test_state_with_only_self_loop_is_absorbing():
    assert AbsorptionSolver(build_chain({STAY: 1}, 0, 1)).solve() == ({0: 1}, {}, 0, 0)


@pytest.mark.parametrize("stock", [2, 3, 40])
def test_absorption_with_limited_stock_is_geometric(stock):
    # The first unit reaches level 1. Each later unit reaches the goal with probability 1/2, or else level 1 again.
    # 40 units exceed the state count, and so use matrix powers.
    chain = build_chain({UP_USING_STOCK: 1, DOWN: 1}, 0, 2, stock=stock)
    result, failure_probability = AbsorptionSolver(chain).solve(), 0.5 ** (stock - 1)
    assert index_by_level(chain, result.out_of_stock) == build_approx_matcher({1: failure_probability})
    assert index_by_level(chain, result.absorbed) == build_approx_matcher({2: 1 - failure_probability})
    assert result.mean_units == build_approx_matcher(3 - 2 * failure_probability)
    assert AbsorptionSolver(chain, exact=True).solve().absorbed == {2: 1 - Fraction(failure_probability)}


@pytest.mark.parametrize("goal", [4, MAX_DENSE_STATES + 1])
def test_dense_and_sparse_propagation_give_binomial_distribution(goal):
    operator = build_float_operator(build_chain({UP: 1, STAY: 1}, 0, goal))
    probabilities, _ = next(islice(operator.iterate_distributions(), 4, None))
    assert probabilities[:5].tolist() == [comb(4, successes) / 16 for successes in range(5)]


def test_exact_probability_is_binomial_tail():
    # At least two successes in three checks at 1/3 each: 3 * 2/27 + 1/27.
    assert compute_exact_probability(build_chain({UP: 1, STAY: 2}, 0, 2), 3) == Fraction(7, 27)


@pytest.mark.parametrize("stock", [2, MAX_EAGERLY_COUNTED_STOCK + 1])
def test_propagation_stops_when_stock_runs_out(stock):
    chain = build_chain({UP_USING_STOCK: 1}, 0, 30, stock=stock)
    result = compute_hitting_time(build_float_operator(chain), 25, 0)
    assert (index_by_level(chain, result.distribution_at_limit), result.mean_units) == ({stock: 1}, stock)


def test_support_includes_state_whose_probability_underflows():
    chain = build_chain({UP: 9, STAY: 1}, 0, 1)
    assert compute_support(chain, 400).tolist() == [True, True]
    assert compute_hitting_time(build_float_operator(chain), 400, 1).distribution_at_limit == build_approx_matcher(
        {0: 0, 1: 1}
    )


def test_hitting_time_of_one_success_is_geometric():
    result = compute_hitting_time(build_float_operator(build_chain({UP_USING_STOCK: 1, STAY: 1}, 0, 1)), 2, 1)
    assert result.cdf == [0, 1 / 2, 3 / 4, 7 / 8, 15 / 16]
    assert (result.distribution_at_limit, result.mean_units, result.quantiles) == ({0: 1 / 4, 1: 3 / 4}, 3 / 4, [1, 4])


def test_distant_quantiles_are_found_by_squaring():
    # ceil(log(1 - q) / log(1 - 1/10,000)) for q = 0.5 and 0.9.
    result = compute_hitting_time(build_float_operator(build_chain({UP: 1, STAY: 9_999}, 0, 1)), None, 1)
    assert result.quantiles == [6_932, 23_025]
    assert len(result.cdf) < 6_932


def test_quantile_above_goal_probability_is_none():
    # The CDF is 4/9 after two checks and 44/81 after four, and tends to 4/7.
    chain = build_chain({UP: 2, DOWN: 1}, 1, 3, stop_level=0)
    assert compute_hitting_time(build_float_operator(chain), None, 4 / 7).quantiles == [4, None]


@pytest.mark.parametrize(("minutes", "expected"), [(9, 0), (10, 1), (39, 1), (40, 2)])
def test_completed_minutes_shorten_only_the_first_check(minutes, expected):
    assert count_fitting_checks(RandomWalkJob({}, 0, 1, minutes=30, completed_minutes=20), minutes) == expected


def test_wait_for_stock_displaces_checks():
    # The only unit arrives at minute 15, so two of the four 10-minute checks fit before minute 40.
    job = RandomWalkJob({UP_USING_STOCK: 1, STAY: 1}, 0, 1, minutes=10, stock=1, stock_arrival_times=[15])
    assert can_wait_for_stock(job, 0) and not can_wait_for_stock(job, 15)
    assert compute_exact_probability(MarkovChain(DelayedStockJob(job, Horizon("", 0, 4, 40, 40)), 1), 4) == Fraction(
        3, 4
    )
