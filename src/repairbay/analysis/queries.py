"""Entry points of the analysis. The planner is imported lazily, so that odds do not pay for loading it."""

from collections.abc import Callable
from typing import Any

from repairbay.analysis.odds.comparison import answer_odds_query
from repairbay.core.dice import RecordingDice
from repairbay.core.plan_results import RecordedRun
from repairbay.core.planning import Auto, PlanQuery
from repairbay.core.questions import AskOdds, Query
from repairbay.core.state import State
lazy from repairbay.analysis.planner.execution.executor import execute_plan
lazy from repairbay.analysis.planner.reporting.plan_report import compute_plan


def answer_query(query: Query[Any, Any], state: State) -> Any:
    """Return the `Odds` or `Plan` that `query` asks for. This has no side effects: the caller saves any chart."""
    query = query.resolve_references(state)
    query.validate_limit(state)
    if isinstance(query, PlanQuery):
        return compute_plan(query, state)
    assert isinstance(query, AskOdds)
    return answer_odds_query(query, state)


def record_auto_run(auto: Auto, state: State, create_dice: Callable[[], RecordingDice]) -> RecordedRun:
    """Execute the plan of `auto` from `state`, and return its moves and faces for the caller to commit."""
    auto.validate_limit(state)
    return execute_plan(auto.resolve_references(state), state, create_dice)
