"""Builds a plan's `Outlook`: simulated time and usage, the baseline policy's results, and a sensitivity analysis.

The sensitivity analysis solves the query again with one constraint relaxed at a time.
"""

from collections.abc import Iterator
from copy import replace
from math import inf

from repairbay.analysis.odds.markov_chain import ProblemTooLargeError
from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver, DecomposedSolver
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.heuristic.action_selection import BaselinePolicy
from repairbay.analysis.planner.mdp.simulation import SimulationResult, simulate_briefly
from repairbay.core.durations import format_duration
from repairbay.core.plan_results import Outlook, WhatIfResult
from repairbay.core.planning import Brief
from repairbay.core.state import State

MINUTES_PER_HOUR = 60
MAX_SENSITIVITY_MARGIN = 0.045  # a wider margin would hide the effect of a relaxation
NEAR_CERTAINTY = 0.999  # above it, a further gain in probability is not worth reporting or paying for
# A what-if that adds kinds of action can be a far larger problem than the plan. It is solved exactly only within this
# many estimated seconds plus this multiple of the plan's, and otherwise by policy search.
MIN_EXACT_SECONDS, MAX_EXACT_TIME_RATIO = 0.15, 5


def compute_outlook(plan: SolvedPlan) -> Outlook:
    result, has_clock = plan.simulation, plan.state.has_clock
    baseline = simulate_briefly(plan.mdp, BaselinePolicy(plan.mdp), timed=True) if plan.mdp.initial_deficit else result
    usage = dict(result.mean_usage)
    if plan.workshop.cost_resource is not None:
        usage[plan.workshop.cost_resource] = plan.mean_cost
    return Outlook(
        runs=len(baseline.is_success),
        mean_minutes=result.mean_minutes if has_clock else None,
        mean_rounds=result.mean_periods,
        uses={name: amount for name, amount in usage.items() if amount},
        lavish=_is_overspending(plan, result, baseline),
        obvious_chance=baseline.success_probability,
        obvious_restored=float(baseline.points_restored.mean()),
        obvious_rounds=baseline.mean_periods,
        obvious_minutes=baseline.mean_minutes if has_clock else None,
        extras=tuple(_solve_relaxations(plan)),
    )


def _is_overspending(plan: SolvedPlan, result: SimulationResult, baseline: SimulationResult) -> bool:
    """Return whether the plan costs clearly more than `baseline` to get a probability above `NEAR_CERTAINTY`."""
    if plan.aim != "whole" or plan.solution.probability <= NEAR_CERTAINTY:
        return False
    plan_cost, baseline_cost = (
        sum(price * simulation.mean_usage[name] for name, price in plan.workshop.prices.items())
        for simulation in (result, baseline)
    )
    return plan_cost > 1.1 * baseline_cost + 0.1


def _solve_relaxations(plan: SolvedPlan) -> Iterator[WhatIfResult]:
    solution, margin = plan.solution, plan.solution.margin
    # Near certainty only the cost could improve, and a simulated cost has no margin to tell a saving from noise.
    is_saturated = solution.probability + margin > NEAR_CERTAINTY and (margin or plan.mean_cost < 0.05)
    if not plan.mdp.initial_deficit or is_saturated or margin > MAX_SENSITIVITY_MARGIN:
        return
    policies = (variant.solution.policy for variant in plan.variants)
    plan_seconds = sum(
        policy.estimated_seconds if isinstance(policy, BackwardInductionSolver | DecomposedSolver) else inf
        for policy in policies
    )
    for description, brief, state in _iter_relaxations(plan):
        is_longer = bool(brief.horizon_extension) or state.time.deadline != plan.state.time.deadline
        max_seconds = inf if is_longer else MIN_EXACT_SECONDS + MAX_EXACT_TIME_RATIO * plan_seconds
        try:
            relaxed = SolvedPlan(brief, state, base=plan, max_exact_seconds=max_seconds)
        except ProblemTooLargeError:
            continue
        probability, restored = relaxed.chance, relaxed.solution.mean_restored
        if restored is None:
            restored = float(simulate_briefly(relaxed.mdp, relaxed.solution.policy, 0.2).points_restored.mean())
        if relaxed.solution.simulation and plan.aim != "cheapest":
            # The original policy stays feasible, so a lower estimate is a sampling error.
            probability, restored = max(probability, plan.chance), max(restored, solution.mean_restored or 0)
        yield WhatIfResult(description, probability, restored, relaxed.mean_cost, relaxed.margin)


def _iter_relaxations(plan: SolvedPlan) -> Iterator[tuple[str, Brief, State]]:
    """Yield a description, brief and state for a longer horizon, and for each case that the workshop declares."""
    state, brief = plan.state, replace(plan.brief, maximizes_restoration=False)
    if not state.has_clock:
        yield f"one more {plan.workshop.period_noun}", replace(brief, horizon_extension=1), state
    elif state.time.deadline is not None:
        # An extension shorter than a period would usually change nothing.
        minutes = max(MINUTES_PER_HOUR, plan.workshop.schedule.period_minutes)
        description = "one more hour" if minutes == MINUTES_PER_HOUR else f"{format_duration(minutes)} more"
        yield description, brief, state.update("time", deadline=state.time.deadline + minutes)
    for description, relaxed_state in plan.workshop.sensitivity_cases:
        yield description, brief, relaxed_state
