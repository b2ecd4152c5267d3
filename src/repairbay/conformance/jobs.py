"""Holds a `Job` to its move: the odds must equal those from playing the move over every outcome of its dice."""

from collections import defaultdict
from collections.abc import Iterator
from copy import replace
from fractions import Fraction
from functools import cache
from math import inf, isclose
from typing import Any

from repairbay.analysis.queries import answer_query
from repairbay.conformance.legal_moves import iter_commands
from repairbay.conformance.spec import ConformanceError, GameSpec
from repairbay.conformance.transitions import Transition, TransitionModel
from repairbay.core.dice import TypedDice
from repairbay.core.errors import BadInput, Refused
from repairbay.core.fields import get_fields
from repairbay.core.jobs import Job
from repairbay.core.odds_results import Odds
from repairbay.core.questions import AskOdds
from repairbay.core.state import State
from repairbay.core.units import get_reference_fields, list_referable_names


def iter_odds_queries[S: State](spec: GameSpec[S], state: S) -> Iterator[AskOdds[S]]:
    """Yield each combination of the game's own `odds` options that describes unfinished work in `state`."""
    for query_type in (question for question in spec.game.questions if issubclass(question, AskOdds)):
        fields = get_fields(query_type)
        inherited = {name: [field.default] for name, field in get_fields(AskOdds).items() if field == fields[name]}
        for query in iter_commands(query_type, state, inherited):
            try:
                job = query.job(state)
                if job.detour:
                    job.detour.play(state, TypedDice([]))
            except Refused, BadInput:
                continue
            if job.level < job.whole:
                yield query


def check_job[S: State](state: S, query: AskOdds[S], *, work_limit: float = inf) -> Odds:
    """Return the odds of `query`, or raise ConformanceError if its chance or endings differ from enumeration.

    The limit must be the state's own deadline or attempts, which the moves enforce.
    """
    if query.within is not None or query.checks is not None or (state.has_clock and state.time.deadline is None):
        raise ValueError("check_job needs a deadline or attempts in the state, and no limit in the query.")
    odds: Odds = answer_query(replace(query, exact=True), state)
    job = query.job(state)
    goal = job.whole if query.to is None else query.to if job.whole else -query.to
    endings = _enumerate_endings(state, query, goal, TransitionModel[S](work_limit))
    probability = sum(probability for level, probability in endings.items() if level >= goal)
    if Fraction(odds.exact_chance or 0) != probability:
        raise ConformanceError(f"The odds give {odds.exact_chance}, but the moves give {probability}.", query, state)
    stated = {ending.value: ending.chance for ending in odds.endings}
    expected = {abs(level): float(probability) for level, probability in endings.items()}
    if not all(isclose(stated.get(value, 0), expected.get(value, 0), abs_tol=1e-9) for value in stated | expected):
        raise ConformanceError(f"The odds end at {stated}, but the moves end at {expected}.", query, state)
    return odds


def _enumerate_endings[S: State](
    state: S, query: AskOdds[S], goal: int, model: TransitionModel[S]
) -> dict[int, Fraction]:
    """Return the probability of each final level, by repeating the job's move until the level `goal` or a refusal.

    Of the `Job` in each state, only `level`, `move` and `restock_move` are read.
    """

    @cache
    def build_job(state_id: int) -> Job:
        current = model.states[state_id]
        return _drop_dangling_references(query, current).job(current)

    def compute_successors(state_id: int) -> dict[Transition, Fraction]:
        job = build_job(state_id)
        if job.level >= goal:
            return {}
        if job.restock_move:
            if not (restocked := model.compute_distribution(state_id, job.restock_move)):
                return {}
            state_id = next(iter(restocked)).state_id
        return model.compute_distribution(state_id, job.move)

    if detour := query.job(state).detour:
        state = detour.play(state, TypedDice([])).state
    frontier, endings = {model.intern_state(state): Fraction(1)}, defaultdict[int, Fraction](Fraction)
    while frontier:
        previous, frontier = frontier, defaultdict(Fraction)
        for state_id, prior in previous.items():
            model.count_work(1)
            if not (successors := compute_successors(state_id)):
                endings[build_job(state_id).level] += prior
            for transition, probability in successors.items():
                frontier[transition.state_id] += prior * probability
    return endings


def _drop_dangling_references[S: State](query: AskOdds[S], state: S) -> AskOdds[S]:
    """Return `query` without the options that name a unit which has been used up."""
    defaults: dict[str, Any] = {
        field.name: field.default
        for field in get_reference_fields(type(query))
        if isinstance(name := getattr(query, field.name), str) and name not in list_referable_names(state, field)
    }
    return replace(query, **defaults)
