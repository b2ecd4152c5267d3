"""Answer an odds query: compare the alternatives if it asks for that, and suggest other work if the goal is reached."""

from collections.abc import Sequence
from copy import replace
from math import inf
from typing import Any

from repairbay.analysis.odds.report import compute_odds
from repairbay.analysis.odds.restocking import build_restock_advice
from repairbay.core import limits
from repairbay.core.commands import include_if
from repairbay.core.messages import Message
from repairbay.core.odds_results import Odds
from repairbay.core.questions import AskOdds
from repairbay.core.state import State

# Both trade completeness against the length of the answer.
MAX_OTHER_TARGET_SUGGESTIONS = 3
MAX_REFUSAL_REASONS = 4


def answer_odds_query(query: AskOdds[Any], state: State) -> Odds:
    """Return the odds of `query`. With `query.compare`, return those of the best alternative, which list all."""
    odds = _compare_alternatives(query, state) if query.compare else compute_odds(query, state)
    if not odds.is_goal_reached:
        return odds
    remaining_work = list(query.list_remaining_work(state))
    same_target = [suggestion for suggestion in remaining_work if suggestion.target == odds.target]
    suggestions = tuple(same_target or remaining_work[:MAX_OTHER_TARGET_SUGGESTIONS])
    compared = tuple(replace(alternative, suggestions=suggestions) for alternative in odds.compared)
    return replace(odds, suggestions=suggestions, compared=compared)


def _compare_alternatives(query: AskOdds[Any], state: State) -> Odds:
    alternatives, refused = _partition_alternatives(query, state)
    if not alternatives:
        # Report the first refused alternative, whose obstacle gives the reason.
        alternatives = [[refused.pop(next(iter(refused))) if refused else query]]
    answers = [_select_best_variant(variants, state) for variants in alternatives[: limits.MAX_COMPARED_JOBS]]
    answers.sort(key=lambda answer: _get_ranking_key(answer[1]))
    refused_jobs = {reason: variant.job(state) for reason, variant in refused.items()}
    short_jobs = [variant.job(state) for variant, odds in answers if odds.restock_advice]
    short_jobs += [job for reason, job in refused_jobs.items() if reason == job.out_of_stock_reason]
    # The advice is for the whole comparison, whichever alternative an interface leads with.
    advice = build_restock_advice(query, short_jobs)
    results = [replace(odds, restock_advice=advice) for _, odds in answers]
    notes: tuple[str, ...] = tuple(Message(t"Not possible {job.way}: {reason}") for reason, job in refused_jobs.items())
    notes += include_if(
        len(alternatives) > limits.MAX_COMPARED_JOBS,
        f"These are {limits.MAX_COMPARED_JOBS} of the ways. Ask about any other by name.",
    )
    return replace(results[0], compared=tuple(results), notes=results[0].notes + notes)


def _partition_alternatives(
    query: AskOdds[Any], state: State
) -> tuple[list[list[AskOdds[Any]]], dict[str, AskOdds[Any]]]:
    """Return the legal variants of each alternative, up to one past the limit, and one refused variant per reason."""
    allowed: list[list[AskOdds[Any]]] = []
    refused: dict[str, AskOdds[Any]] = {}
    for alternative in query.rivals(state):
        variants = []
        for variant in [alternative] if isinstance(alternative, AskOdds) else alternative[: limits.MAX_COMPARED_JOBS]:
            if (stop := variant.job(state).barred) is None:
                variants.append(variant)
            elif len(refused) < MAX_REFUSAL_REASONS:
                refused.setdefault(stop.reason, variant)
        if variants:
            allowed.append(variants)
        if len(allowed) > limits.MAX_COMPARED_JOBS:
            break
    return allowed, refused


def _select_best_variant(variants: Sequence[AskOdds[Any]], state: State) -> tuple[AskOdds[Any], Odds]:
    answers = [(variant, compute_odds(variant, state)) for variant in variants]
    return min(answers, key=lambda answer: _get_ranking_key(answer[1]))


def _get_ranking_key(odds: Odds) -> tuple[float, ...]:
    """Return a key that sorts by probability, then expected shortfall, finishing time and coins, best first."""
    minutes = odds.mean_minutes_if_finished
    finish_time = odds.mean_checks_if_finished if minutes is None else (odds.starts or 0) + minutes
    shortfall = 0 if odds.chance == 1 else round(abs(odds.whole - odds.mean_ending), 9)
    # Equal probabilities can differ by rounding error.
    probability = float(f"{odds.chance:.12g}")
    coins = odds.uses.get("coins", 0)
    return -probability, odds.chance != 1, shortfall, inf if finish_time is None else finish_time, coins
