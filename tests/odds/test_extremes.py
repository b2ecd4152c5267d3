"""Jobs that are nearly impossible, nearly certain or very large."""

import re
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from msgspec import json
from odds.matchers import build_approx_matcher
from odds.rosters import (
    SPEED_REPAIR_OPTIONS,
    build_chronology_roster,
    build_hummel_roster,
    build_lur_asko_roster,
    build_mecha_roster,
)

import repairbay
from repairbay.analysis.odds.markov_chain import ProblemTooLargeError
from repairbay.render.views.odds import build_odds_document
from repairbay.render.writers.terminal import print_document

BY_WORKER_A = {"by": "A"}


def query_odds(roster, **options):
    return repairbay.load(roster).odds("T", **options)


def parse_fraction(text):
    return Fraction(*(int(Decimal(part)) for part in text.split("/")))


def build_risky_roster(reserve, score, **changes):
    """Return a Chronology roster whose checks are at -7 and damage the item on failure."""
    return build_chronology_roster(reserve, score, -3, tools="risky", **changes)


@pytest.mark.parametrize(
    ("roster", "options"),
    [
        (build_risky_roster(50, 0, parts=7), SPEED_REPAIR_OPTIONS),
        (build_risky_roster(50, 10, parts=20), SPEED_REPAIR_OPTIONS),
        (build_risky_roster(5, -7, parts=200), SPEED_REPAIR_OPTIONS),
        (build_risky_roster(50, 0, parts=9), SPEED_REPAIR_OPTIONS | {"checks": 40}),
        (build_risky_roster(50, 0, parts=1_000_000), SPEED_REPAIR_OPTIONS | {"checks": 60}),
        (build_risky_roster(50, 0, parts_per_repair=0), SPEED_REPAIR_OPTIONS),
        (build_hummel_roster(1, 60, 2, botch_damage=30, min_tn=10), BY_WORKER_A),
        (build_hummel_roster(1, 40, botch_damage=40, min_tn=10, tank={"mechanicon": 9}), {}),
    ],
)
def test_floats_match_fractions_for_unlikely_goals(roster, options):
    odds = query_odds(roster, exact=True, **options)
    assert odds.chance == build_approx_matcher(parse_fraction(odds.exact_chance))
    if odds.chance == 1:
        assert 1000 < odds.mean_checks == build_approx_matcher(parse_fraction(odds.exact_mean_checks))
    else:
        assert 0 < odds.chance < 0.05


@pytest.mark.parametrize("parts", [1_000, 1_000_000])
def test_large_stock_matches_high_precision_reference(parts):
    """The reference is the transition matrix of one success, in 60-digit decimals, to the power `parts`."""
    max_reserve, totals = 50, [a + b - c - d - 7 for a, b, c, d in product(range(1, 7), repeat=4)]
    with localcontext(prec=60):
        per_part = np.identity(max_reserve + 1, dtype=object)
        for reserve in range(max_reserve):
            row = np.zeros(max_reserve + 1, dtype=object)
            for total in set(totals):
                if total >= 0:
                    row[min(reserve + 10 + total, max_reserve)] += Decimal(totals.count(total))
                elif reserve:
                    row += totals.count(total) * per_part[max(reserve + total, 0)]
            per_part[reserve] = row / row.sum()
        expected = np.linalg.matrix_power(per_part, parts)[3, max_reserve]
    odds = query_odds(build_risky_roster(3, -6, parts=parts), **SPEED_REPAIR_OPTIONS)
    assert (odds.chance, odds.obstacles[0].chance) == (
        build_approx_matcher(expected),
        build_approx_matcher(1 - expected),
    )
    assert odds.mean_checks is None


def test_long_fraction_is_computed_and_printed(capsys):
    campaign = repairbay.load(build_hummel_roster(1, 400, 10))
    odds = campaign.odds("T", by="A", within="10d", exact=True)
    assert len(odds.exact_chance) > 9_000
    assert odds.chance == build_approx_matcher(parse_fraction(odds.exact_chance))
    print_document(build_odds_document(campaign.game, odds))
    assert odds.exact_chance in capsys.readouterr().out


@pytest.mark.parametrize(
    ("roster", "options"),
    [
        (build_hummel_roster(8, 9), BY_WORKER_A | {"checks": 2_000}),
        (build_hummel_roster(1, 500, 1, min_tn=10), BY_WORKER_A | {"checks": 499}),
        (build_mecha_roster(199, 200), {"checks": 900}),
        (build_lur_asko_roster(9), {"by": "A", "checks": 900}),
        (build_chronology_roster(100, 0, 9, parts=1_000_000, tools="risky"), SPEED_REPAIR_OPTIONS),
        (
            build_chronology_roster(50, 10, -6, tools="risky", parts_per_repair=0, restore_base=1),
            SPEED_REPAIR_OPTIONS | {"checks": 200},
        ),
    ],
)
def test_uncertain_outcome_is_never_shown_as_0_or_1(roster, options, capsys):
    campaign = repairbay.load(roster)
    odds = campaign.odds("T", **options)
    chances = [odds.chance, odds.chance_by_check[-1], *(outcome.chance for outcome in (*odds.endings, *odds.obstacles))]
    assert all(0 < chance < 1 for chance in chances)
    assert max(odds.chance_by_check) < 1
    print_document(build_odds_document(campaign.game, odds))
    assert not re.search(r"(?<![\d.])(100|0)(\.0)?%", capsys.readouterr().out)


def test_cdf_is_zero_only_before_goal_is_possible():
    cdf = query_odds(build_hummel_roster(1, 500, 1, min_tn=10), by="A", checks=600).chance_by_check
    assert cdf.count(0) == 498


def test_certain_goal_has_probability_exactly_one():
    odds = query_odds(build_mecha_roster(150, 200, machine={"docked": True}), checks=3)
    assert (odds.chance, odds.chance_by_check[2], odds.next_check) == (1, 1, 1)
    assert odds.chance_by_check[1] < 1


def test_goal_is_certain_after_fallible_paused_repair():
    roster = build_lur_asko_roster(4, [(11, 1), (4, 1)], unit={"progress": 30})
    assert query_odds(roster, by=["A", "B"], checks=2).chance_by_check == (build_approx_matcher(11 / 12), 1)


def test_goal_stays_certain_when_mean_overflows():
    odds = query_odds(
        build_chronology_roster(50, 10, -6, tools="risky", parts_per_repair=0, restore_base=1), **SPEED_REPAIR_OPTIONS
    )
    assert (odds.chance, odds.mean_checks, odds.obstacles) == (1, None, ())
    assert json.decode(json.encode(odds))["uses"] == {"standard parts": 0}


def test_slow_job_has_geometric_percentiles():
    # Each check has the same small chance, 1 in 1,296.
    odds = query_odds(build_chronology_roster(109, 0, -10), **SPEED_REPAIR_OPTIONS)
    assert (odds.mean_checks, odds.median_checks, odds.p90_checks) == (build_approx_matcher(1296), 898, 2983)


@pytest.mark.parametrize(
    ("roster", "options", "expected_remedy"),
    [
        (build_hummel_roster(1, 1_000_000), BY_WORKER_A, "--to"),
        (build_hummel_roster(1, 9), BY_WORKER_A | {"within": "900d"}, "--checks or --within"),
        (build_hummel_roster(1, 400, 100), BY_WORKER_A | {"within": "10d", "exact": True}, "200 checks or fewer"),
        (build_mecha_roster(1, 1_000_000, percent_of="missing"), {}, "--to"),
        (build_lur_asko_roster(150_000), BY_WORKER_A, "--to"),
        (build_risky_roster(50, 10, parts=1_000_000), SPEED_REPAIR_OPTIONS | {"exact": True}, "Leave out --exact"),
        (build_risky_roster(50, 10), SPEED_REPAIR_OPTIONS | {"checks": 20_000}, "followed for 1,000"),
    ],
)
def test_oversized_query_error_says_what_to_reduce(roster, options, expected_remedy):
    with pytest.raises(ProblemTooLargeError, match=expected_remedy):
        query_odds(roster, **options)


@pytest.mark.parametrize(
    ("roster", "options"),
    [
        (build_hummel_roster(10, 150, botch_damage=1, triumph_bonus=1), BY_WORKER_A),
        (build_hummel_roster(9, 9, tank={"max_ost": 100, "ost": 20, "mentality": 4, "buffer": 4}), {"noisy": True}),
        (build_mecha_roster(100, 2_000, percent_of="missing"), {"salvage": "Arm"}),
        (build_lur_asko_roster(6_000), BY_WORKER_A),
        (build_lur_asko_roster(600, [(3, 1_000), (9, 1)], factor=1), {"by": ["A", "B"]}),
        pytest.param(
            build_chronology_roster(0, 10, 7, parts=60, tools="risky"), SPEED_REPAIR_OPTIONS, marks=pytest.mark.slow
        ),
    ],
)
def test_tenfold_damage_has_consistent_median(roster, options):
    odds = query_odds(roster, checks=1_200, **options)
    assert odds.chance > 0.5
    assert odds.chance_by_check[odds.median_checks - 2] < 0.5 <= odds.chance_by_check[odds.median_checks - 1]
