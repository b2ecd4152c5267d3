"""Runs odds and plans in worker processes, so that they never block a server's moves."""

from collections import deque
from collections.abc import Mapping
from copy import replace
from functools import partial
from typing import Any

from repairbay.campaign import registry
from repairbay.campaign.dispatch import analyze_query
from repairbay.core.dice import RandomDice
from repairbay.core.game import find_game
from repairbay.core.plan_results import Outlook, Plan
from repairbay.core.planning import Auto, PlanQuery, PlanQueryBase
from repairbay.core.questions import Query
from repairbay.core.records import to_builtins
from repairbay.core.state import State
from repairbay.service.analysis_queue import AnalysisQueue
from repairbay.service.cancellation import CancellationToken

QUEUE_CAPACITY = 8  # distinct queries per process; a longer queue refuses fewer, but its last waits longer
PLAN_CACHE_SIZE = 3  # a plan holds its solver's arrays until its outlook is computed, so more can cost much memory

# In the worker: the latest (query, state, plan), so that a request for the outlook does not solve the plan again.
_plan_cache: deque[tuple[PlanQuery, State, Plan]] = deque(maxlen=PLAN_CACHE_SIZE)


class AnalysisProcessPool:
    """One worker process for plans and one for odds, so that fast odds do not queue behind slow plans."""

    def __init__(self) -> None:
        self.plan_queue, self.odds_queue = AnalysisQueue(QUEUE_CAPACITY), AnalysisQueue(QUEUE_CAPACITY)

    def run_analysis(
        self,
        query: Query[Any, Any],
        state: State,
        cancellation: CancellationToken | None = None,
        *,
        with_outlook: bool = True,
    ) -> Any:
        """Block until a worker returns the result of `analyze_query`, or raise `Cancelled` on `cancellation`.

        Without `with_outlook`, a plan has its outlook only if the worker has already computed it.
        """
        queue = self.plan_queue if isinstance(query, PlanQueryBase) else self.odds_queue
        # Concurrent equal queries share one job. Each `auto` rolls its own dice, so it is never shared.
        key = object() if isinstance(query, Auto) else (query, state, with_outlook)
        function = partial(_run_in_worker, query.verb, to_builtins(query), state, with_outlook)
        result, outlook = queue.run_job(key, function, cancellation or CancellationToken())
        if outlook:
            result.outlook = outlook
        return result

    def close(self) -> None:
        self.plan_queue.close()
        self.odds_queue.close()


def _run_in_worker(
    verb: str, arguments: Mapping[str, Any], state: State, with_outlook: bool
) -> tuple[Any, Outlook | None]:
    query: Any = registry.get_commands(find_game(state.game))[verb].from_arguments(arguments)
    if not isinstance(query, PlanQuery):
        return analyze_query(query, state, RandomDice), None
    plan = next((cached[2] for cached in _plan_cache if cached[:2] == (query, state)), None)
    if plan is None:
        plan = analyze_query(query, state, RandomDice)
        _plan_cache.append((query, state, plan))
    # A plan computes its outlook lazily with a closure, which cannot be pickled. `replace` drops the closure.
    return replace(plan), plan.outlook if with_outlook or plan.has_outlook else None
