"""The conformance suite, on generated parties of every game.

CONFORMANCE_SEEDS=500 tries more parties, CONFORMANCE_WORK=100000 lets the search finish larger ones, and pytest's
`-rP` prints the counts.
"""

import os
from collections import Counter
from random import Random

import pytest
from conformance.game_specs import SPECS
from conformance.generators import generate_party

from repairbay.conformance import (
    WorkLimitExceededError,
    check_job,
    check_metamorphic_relations,
    check_plan,
    check_tasks,
    iter_odds_queries,
)

SEEDS = range(int(os.environ.get("CONFORMANCE_SEEDS", "20")))
WORK_LIMIT = int(os.environ.get("CONFORMANCE_WORK", "15000"))  # roughly the calls of `Move.play` in one check
QUERIES_PER_PARTY = 4

pytestmark = pytest.mark.parametrize("game_name", SPECS)


def count_results(game_name, check_party):
    """Sum the counts from `check_party(spec, state, options)` over the seeds, and raise every failure in a group."""
    counts, failures = Counter(), []
    for seed in SEEDS:
        try:
            counts.update(check_party(SPECS[game_name], *generate_party(game_name, seed)))
        except WorkLimitExceededError:
            counts["too large"] += 1
        except Exception as error:
            error.add_note(f"Seed: {seed}")
            failures.append(error)
    print(f"{game_name}, {len(SEEDS)} parties: {dict(sorted(counts.items()))}")
    if failures:
        raise ExceptionGroup(f"{len(failures)} of {len(SEEDS)} parties failed", failures)
    return counts


def test_odds_equal_enumerated_moves(game_name):
    random = Random(0)

    def check_party(spec, state, options):
        queries = list(iter_odds_queries(spec, state))
        sample = random.sample(queries, min(len(queries), QUERIES_PER_PARTY))
        probabilities = [check_job(state, query, work_limit=10 * WORK_LIMIT).chance for query in sample]
        return {"queries": len(sample), "uncertain": sum(0 < probability < 1 for probability in probabilities)}

    assert count_results(game_name, check_party)["uncertain"] >= len(SEEDS) // 3


@pytest.mark.slow
def test_task_effects_equal_move_outcomes(game_name):
    def check_party(spec, state, options):
        return {"task states": check_tasks(spec, state, work_limit=10 * WORK_LIMIT, **options)}

    assert count_results(game_name, check_party)["task states"] >= len(SEEDS)


@pytest.mark.slow
def test_plans_match_exhaustive_search(game_name):
    def check_party(spec, state, options):
        _, optimum, verdict = check_plan(spec, state, work_limit=WORK_LIMIT, **options)
        return {verdict: 1, "uncertain": int(0 < optimum.reward < 1)}

    counts = count_results(game_name, check_party)
    assert counts["uncertain"] >= len(SEEDS) // 6
    assert counts["declared"] <= len(SEEDS) // 10


@pytest.mark.slow
def test_optimal_chance_is_invariant_and_monotone(game_name):
    def check_party(spec, state, options):
        return {"pairs": check_metamorphic_relations(spec, state, **options)}

    assert count_results(game_name, check_party)["pairs"] >= 2 * len(SEEDS)
