"""Odds against icepool's, from reference models that share no code with the rules."""

from fractions import Fraction
from itertools import product

import pytest
from odds.icepool_models import MODEL_BUILDERS, get_level
from odds.matchers import build_approx_matcher
from odds.scenarios import generate_scenario

import repairbay
from repairbay.core.chance import mapped
from repairbay.core.dice import Difference, Lowest, Pool

CHECK_LIMIT = 5


@pytest.mark.parametrize("seed", range(40))
def test_generated_scenario_matches_reference_model(game, seed):
    roster, options = generate_scenario(game, seed)
    campaign = repairbay.load(roster)
    model = MODEL_BUILDERS[game](campaign.state, "T", **options)
    odds = campaign.odds("T", checks=CHECK_LIMIT, exact=True, **options)

    cdf = [model.compute_probability_by_stepping(checks) for checks in range(1, CHECK_LIMIT + 1)]
    assert Fraction(odds.exact_chance) == cdf[-1]
    assert [*odds.chance_by_check[:CHECK_LIMIT], odds.chance] == [
        build_approx_matcher(probability) for probability in [*cdf, cdf[-1]]
    ]
    assert [probability == 1 for probability in odds.chance_by_check[:CHECK_LIMIT]] == [
        probability == 1 for probability in cdf
    ]
    final_levels = model.compute_distribution(CHECK_LIMIT).map(lambda state: abs(get_level(state)), star=False)
    assert {ending.value: ending.chance for ending in odds.endings} == {
        level: build_approx_matcher(final_levels.probability(level)) for level in final_levels
    }
    assert odds.mean_ending == build_approx_matcher(final_levels.mean())

    goal_probability = model.compute_probability_by_stepping(None)
    assert (odds.chance_ever, odds.chance_ever == 1) == (build_approx_matcher(goal_probability), goal_probability == 1)
    assert sum(obstacle.chance for obstacle in odds.obstacles) == build_approx_matcher(1 - goal_probability)
    if goal_probability == 1:
        assert (Fraction(odds.exact_mean_checks), odds.mean_checks) == (
            model.compute_mean_checks(),
            build_approx_matcher(model.compute_mean_checks()),
        )
    else:
        assert odds.mean_checks is None
    if campaign.state.has_clock:
        assert Fraction(campaign.odds("T", exact=True, **options).exact_chance) == goal_probability
    for quantile, checks in (Fraction(1, 2), odds.median_checks), (Fraction(9, 10), odds.p90_checks):
        if checks is None:
            assert goal_probability <= quantile
        elif 0 < checks < 30:
            assert (
                model.compute_probability_by_stepping(checks - 1)
                < quantile
                <= model.compute_probability_by_stepping(checks)
            )


THROWS = [
    *(Lowest(count, sides) for count in (1, 2, 3) for sides in (6, 12)),
    *(Difference(count, 6) for count in (1, 2, 3, 4)),
    *(Pool(count, 10, tn, min_hits) for count in (1, 2, 3, 4) for tn in (2, 3, 6, 10) for min_hits in (1, 2)),
]


@pytest.mark.parametrize("throw", THROWS, ids=repr)
def test_throw_weights_match_enumerated_faces(throw):
    faces = product(range(1, throw.sides + 1), repeat=throw.count)
    assert throw.weights() == mapped(dict.fromkeys(faces, 1), throw.read)
