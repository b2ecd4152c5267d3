"""Answers the `plan` query: the next steps, the plan's value, and bounds on the optimal value."""

from copy import replace
from functools import partial
from typing import Any

from repairbay.analysis.planner import bounds
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.heuristic.policy_search import MAX_SECONDS
from repairbay.analysis.planner.reporting.explanation import compute_explained_outlook
from repairbay.analysis.planner.reporting.infeasibility import describe_obstacles
from repairbay.analysis.planner.reporting.next_steps import drop_refused_steps, find_refusals, list_next_steps
from repairbay.core.commands import include_if
from repairbay.core.durations import format_duration
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.plan_results import Plan
from repairbay.core.planning import Auto, Brief, PlanQuery, PlanQueryBase
from repairbay.core.state import State
from repairbay.core.text import find_name, format_percent, listing
from repairbay.core.units import index_units_by_label
lazy from repairbay.analysis.planner.playbook.report import compute_playbook

MIN_GAP = 0.01  # nearer than this to the upper bound, a longer search cannot gain enough to suggest it


def compute_plan(query: PlanQuery, state: State) -> Plan:
    """Solve `query` in `state`. The result computes its outlook on first use."""
    plan = SolvedPlan(Brief(query), query.apply_limit(state))
    solution, deficit = plan.solution, plan.mdp.initial_deficit
    steps, upper_bound = list_next_steps(plan, state), plan.upper_bound
    refusals = find_refusals([move for _, move in steps], state)
    if not state.has_clock and state.time.battle and query.has_limit and any(refusals):
        # The steps assume that the battle is over, so even one that it allows, such as a launch, would be premature.
        refusals = (Message(t"A battle is on. These steps wait for a {Remedy('downtime')}."),) * len(steps)
    first_refusal = blocked = next(filter(None, refusals), "")
    if not state.has_clock and not query.has_limit:
        # The horizon may be one hypothetical period. Offering its refused commands would make the plan endless.
        steps = drop_refused_steps(plan, steps, refusals)
        refusals, blocked = ("",) * len(steps), "" if steps else blocked
    working = {name for assignment in plan.first_assignments for name in assignment.task.workers}
    working.update(name for step in steps for name in step.move.actors(state))  # such as who finishes a handover
    # No further choice can improve on a plan that is certain and free, except in time.
    is_ideal = deficit and solution.probability == 1 and not plan.mean_cost and plan.aim != "soonest"
    omitted = () if is_ideal else plan.workshop.not_considered
    descriptions = tuple(step.description for step in steps)
    continued_query = replace(query, playbook=False, price=plan.price)
    return Plan(
        aim=plan.aim,
        goal=_describe_goal(query, state),
        limit=query.describe_limit(state, plan.workshop),
        constraints=_describe_constraints(query),
        out_of_reach=plan.is_out_of_reach,
        obstacles=tuple(describe_obstacles(plan, is_proven=not upper_bound)) if plan.is_out_of_reach else (),
        chance=plan.chance,
        margin=plan.margin,
        upper_bound=upper_bound,
        optimal=plan.is_optimal,
        mean_coins=plan.mean_cost if plan.first_assignments else 0.0,
        missing=deficit,
        mean_restored=solution.mean_restored if plan.aim == "most" else None,
        most_restorable=_compute_restored_bound(plan) if plan.aim == "most" else None,
        next=tuple(tuple(move.to_argv()) for _, move in steps),
        doing=descriptions,
        idle=tuple(name for name in plan.mdp.workers if name not in working),
        blocked=blocked,
        refusals=refusals,
        again=tuple(_build_next_query(continued_query, plan).to_argv()),
        auto=(Auto.verb, *replace(query, playbook=False).to_argv()[1:]),
        notes=(*_list_caveats(plan), *_list_deadline_notes(plan, state), *plan.workshop.notes) if deficit else (),
        not_considered=tuple(choice.key for choice in omitted),
        restrictions=tuple(dict.fromkeys(choice.restriction for choice in omitted)),
        remedies=tuple(dict.fromkeys(choice.remedy for choice in omitted if choice.remedy)),
        price=plan.price,
        afresh=tuple(replace(query, price=None).to_argv()) if plan.is_abandoned else (),
        playbook=compute_playbook(plan, first_refusal, _list_deadline_notes(plan, state)) if query.playbook else None,
    ).with_outlook(partial(compute_explained_outlook, plan, descriptions))


def _build_next_query(query: PlanQueryBase[Any], plan: SolvedPlan) -> PlanQueryBase[Any]:
    """Return the query for the next period. `within` becomes `until`, since it is relative to the moving clock."""
    if query.within is not None:
        return replace(query, within=None, until=plan.state.time.deadline)
    return query.shorten_horizon(1)


def _describe_constraints(query: PlanQueryBase[Any]) -> tuple[str, ...]:
    reserves = [f"{name} ({count})" for name, count in query.keep.items()]
    options = {"Only": query.only, "Keep": reserves, "Without": query.without}
    return tuple(f"{label}: {listing(values)}." for label, values in options.items() if values)


def _describe_goal(query: PlanQueryBase[Any], state: State) -> str:
    units, levels = index_units_by_label(state), []
    for key, level in query.to.items():
        unit, _, gauge = (key, "", "") if find_name(key, units) else key.rpartition(".")
        levels.append(f"{unit} at {level} {gauge}".rstrip())
    if not query.only:
        return listing([*levels, "everything else whole"]) if levels else "Everything whole"
    fully_restored = [name for name in query.only if not find_name(name, query.to)]
    return listing([*levels, *include_if(fully_restored, f"{listing(fully_restored)} whole")])


def _compute_restored_bound(plan: SolvedPlan) -> float | None:
    """Return an upper bound on any policy's expected points restored."""
    if plan.is_optimal:
        return plan.solution.mean_restored
    return plan.mdp.initial_deficit if plan.workshop.loose else bounds.compute_restored_upper_bound(plan.mdp)


def _list_deadline_notes(plan: SolvedPlan, state: State) -> tuple[str, ...]:
    campaign_deadline, plan_deadline = state.time.deadline, plan.state.time.deadline
    if campaign_deadline is None or plan_deadline is None or plan_deadline <= campaign_deadline:
        return ()
    overrun = format_duration(plan_deadline - campaign_deadline)
    remedy = Remedy("extend", overrun.replace(" ", ""))
    return (Message(t"That runs {overrun} past the deadline. The GM can allow it with {remedy}."),)


def _list_caveats(plan: SolvedPlan) -> list[str]:
    """Return a note for each reason why the plan may not be optimal."""
    solution, omission = plan.solution, plan.workshop.loose
    notes: list[str] = []
    if solution.simulation:
        notes.append("An exact plan would take too long, so this one was found by simulation.")
        has_gap = plan.aim != "whole" or plan.upper_bound - plan.chance > max(plan.margin, MIN_GAP)
        if has_gap and solution.search and solution.search.uses_think:
            option = OptionRef("think", str(MAX_SECONDS))
            notes[-1] += Message(t" {option} may find a better one.")
    if omission and not plan.is_optimal:
        notes.append(f"A better plan may exist: {omission}.")
    is_constrained = plan.aim == "cheapest" and plan.brief.asked.price is None
    if is_constrained and solution.probability < plan.min_probability:
        percent = format_percent(plan.min_probability)
        notes.append(f"No plan that was found reaches {percent}, so this is the one with the best chance.")
    if is_constrained and not solution.is_optimal and not solution.simulation:
        notes.append("No plan with this chance or better is cheaper. One nearer to what is enough may be.")
    return notes
