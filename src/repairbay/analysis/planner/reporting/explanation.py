"""Explains a plan: each step against its best alternative, the chance by unit, and a typical episode's schedule."""

from collections.abc import Sequence
from copy import replace
from math import prod

from repairbay.analysis.planner.exact.backward_induction import BackwardInductionSolver
from repairbay.analysis.planner.exact.joint_actions import BudgetExceededError
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.mdp.capacity_constraint import CapacityConstraint
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp, SubproblemMdp
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY
from repairbay.analysis.planner.reporting.alternatives import list_step_reasons
from repairbay.analysis.planner.reporting.sensitivity import compute_outlook
from repairbay.analysis.planner.reporting.typical_schedule import trace_typical_episode
from repairbay.core.plan_results import Outlook, UnitChance
from repairbay.core.text import normalize_name
from repairbay.core.units import index_units_by_label

LOW_PROBABILITY = 0.75  # below it, the chance is broken down by unit
GROUP_SECONDS = 0.05  # the budget to solve one unit alone; more tightens its bound, and delays the outlook


def compute_explained_outlook(plan: SolvedPlan, descriptions: Sequence[str]) -> Outlook:
    """Return the outlook of `plan` with its explanations. `descriptions` are those of its next steps."""
    outlook = compute_outlook(plan)
    if plan.first_assignments:
        schedule, succeeds = trace_typical_episode(plan)
        reasons = list_step_reasons(plan, descriptions)
        outlook = replace(outlook, reasons=reasons, schedule=schedule, schedule_succeeds=succeeds)
    is_low = plan.is_out_of_reach or (plan.aim in ("whole", "soonest") and plan.chance < LOW_PROBABILITY)
    units = _compute_unit_chances(plan) if is_low else []
    if not units or not units[-1].chance:
        return outlook
    bottlenecks = _select_bottlenecks(plan.requested_mdp, units)
    query, prefixes = plan.brief.asked, tuple(f"{normalize_name(name)}." for name in bottlenecks)
    levels = {key: level for key, level in query.to.items() if not f"{normalize_name(key)}.".startswith(prefixes)}
    others = tuple(sorted(unit.unit for unit in units[len(bottlenecks) :]))
    argv = tuple(replace(query, only=others, to=levels, price=None).to_argv())
    return replace(outlook, units=tuple(units), bottlenecks=bottlenecks, without_bottlenecks=argv)


def _select_bottlenecks(mdp: FactoredMdp, units: list[UnitChance]) -> tuple[str, ...]:
    """Return the shortest non-empty prefix of `units` without which the shared resources can cover the goal."""
    count = max(sum(not unit.chance for unit in units), 1)
    while count < len(units) - 1:
        names = {unit.unit for unit in units[count:]}
        others = [each for each in mdp.subproblems if (each.track.unit or each.track.name) in names]
        if not _exceeds_capacity(_restrict_with_constraints(mdp, others)):
            break
        count += 1
    return tuple(unit.unit for unit in units[:count])


def _restrict_with_constraints(mdp: FactoredMdp, group: list[SubproblemMdp]) -> FactoredMdp:
    """Return the problem in which `group` has the whole capacity of each shared resource, and no more."""
    restricted = mdp.restrict_to(group)
    constraints = (CapacityConstraint(resource, group) for resource in mdp.workshop.shared_resources)
    restricted.constraints = [constraint for constraint in constraints if constraint.usage]
    return restricted


def _exceeds_capacity(mdp: FactoredMdp) -> bool:
    return any(constraint.goal_usage > constraint.capacity for constraint in mdp.constraints)


def _compute_unit_chances(plan: SolvedPlan) -> list[UnitChance]:
    """Return each damaged unit's chance if it had every worker and resource: lowest first, then by deficit."""
    mdp, groups = plan.requested_mdp, dict[str, list[SubproblemMdp]]()
    for subproblem in sorted(mdp.subproblems, key=lambda subproblem: -subproblem.deficit[0]):
        if subproblem.deficit[0]:
            groups.setdefault(subproblem.track.unit or subproblem.track.name, []).append(subproblem)
    if len(groups) < 2 or not groups.keys() <= index_units_by_label(plan.state).keys():
        return []
    units = (UnitChance(name, _solve_group(mdp, group)) for name, group in groups.items())
    return sorted(units, key=lambda unit: unit.chance)


def _solve_group(mdp: FactoredMdp, group: list[SubproblemMdp]) -> float:
    """Return the optimal probability of `group` alone. If it is too large, bound it by the product over its tracks."""
    if _exceeds_capacity(restricted := _restrict_with_constraints(mdp, group)):
        return 0.0
    try:
        solver = BackwardInductionSolver(restricted, [MAX_SUCCESS_PROBABILITY], GROUP_SECONDS)
        return min(float(solver.solve()[MAX_SUCCESS_PROBABILITY]), 1)
    except BudgetExceededError:
        return prod(_solve_group(mdp, [subproblem]) for subproblem in group) if len(group) > 1 else 1
