"""Checks that a game's `Job`s and `Workshop` agree with its moves. They name no game, and need no test framework."""

from repairbay.conformance.jobs import check_job, iter_odds_queries
from repairbay.conformance.metamorphic import check_metamorphic_relations
from repairbay.conformance.plans import check_plan
from repairbay.conformance.search import ExhaustiveSearch
from repairbay.conformance.spec import ConformanceError, GameSpec
from repairbay.conformance.tasks import check_tasks
from repairbay.conformance.transitions import WorkLimitExceededError

__all__ = [
    "ConformanceError",
    "ExhaustiveSearch",
    "GameSpec",
    "WorkLimitExceededError",
    "check_job",
    "check_metamorphic_relations",
    "check_plan",
    "check_tasks",
    "iter_odds_queries",
]
