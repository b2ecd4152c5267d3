"""Tells players how `RuleInterpreter` reads a playbook, leaving out whatever cannot arise with its rules."""

from collections.abc import Iterator, Sequence

from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.analysis.planner.playbook.participants import iter_extra_actor_limits, list_extra_actors
from repairbay.analysis.planner.playbook.rules import ORDERS, Rule
from repairbay.analysis.planner.playbook.wording import RoundLabels
from repairbay.core.durations import format_duration
from repairbay.core.state import State
from repairbay.core.text import counted, listing
from repairbay.core.workshop import UNBOUNDED, Task, Workshop


def iter_instructions(mdp: FactoredMdp, rules: Sequence[Rule], labels: RoundLabels, state: State) -> Iterator[str]:
    workshop, options = mdp.workshop, [option for rule in rules for option in rule.options]
    tasks = [option.subproblem.tasks[index] for option in options for index in option.variants]
    conditions = {name for rule in rules for name in rule.conditions}
    has_choices, has_cycles = len(options) > len(rules), bool(mdp.get_derived(PrecedenceGraph).edges)
    if workshop.opening_steps:
        yield "Before round 1: " + "; ".join(step.description for step in workshop.opening_steps) + "."
    yield _describe_rounds(workshop, labels)
    yield (
        "Each round, go through the lists in order, and choose all the work before any roll. "
        "From each list, take the first rule that applies. If none does, wait."
    )
    yield (
        "Skip a job that is finished or already taken this round, and work that the game would refuse"
        + (" or that would have to wait past the round." if labels.has_clock else ".")
    )
    if any(len(task.workers) > 1 for task in tasks):
        yield (
            "A crew's rule applies only if all of its members are still free, and it takes them all for the round."
            + " The exception is a member who does it in spare time, as the rule then says."
            * any(list_extra_actors(option, state) for option in options)
        )
    yield from iter_extra_actor_limits(options, state)
    if any(task.is_long for task in tasks):
        yield "Work that lasts several rounds goes on to its end. Its worker reads no rules until then."
    if labels.has_clock and any(task.setup for task in tasks):
        yield "Enter a task that has a first step after the round's other work."
    if any(option.max_points for option in options):
        yield f"From the list {ORDERS}, take every rule as often as it applies. Pay to have it done within the round."
    if has_choices or has_cycles or "max_jobs" in conditions:
        jobs = listing((item.track.name for item in mdp.subproblems if item.deficit[0]), most=UNBOUNDED)
        yield f"The jobs are {jobs}." + " A job is left until it is finished." * ("max_jobs" in conditions)
    if has_choices or conditions & {"min_deficit", "max_deficit"}:
        yield (
            "A job needs as many points as it is short of its goal."
            + " In a tie, take the one named first." * has_choices
        )
        yield from filter(None, dict.fromkeys(option.subproblem.track.deficit_note for option in options))
    if "max_stock" in conditions:
        yield "Count stock as the round starts, with any that is on its way, and without any that you hold back."
    if has_cycles:
        yield "Roll first for a worker whom another's roll could stop. In a circle of those, drop the first job."
    yield from _iter_resource_instructions(mdp, tasks)


def _describe_rounds(workshop: Workshop, labels: RoundLabels) -> str:
    schedule, horizon = workshop.schedule, workshop.schedule.horizon
    length = format_duration(schedule.period_minutes) if labels.has_clock else f"one {workshop.period_noun} each"
    if horizon is None:
        return f"Play in rounds of {length}, until no rule applies."
    round_count = horizon - labels.first_period
    text = "Play 1 round" if round_count == 1 else f"Play up to {counted(round_count, 'round')}"
    if not labels.has_clock:
        return f"{text} of {length}."
    span = f"from {labels.format_start(0)} to {labels.format_start(horizon)}"
    if round_count == 1:
        return f"{text}, {span}."
    if (first_minutes := schedule.get_period_end(labels.first_period) - schedule.start) == schedule.period_minutes:
        text += f" of {length}, {span}."
    else:
        text += f", {span}. Round 1 lasts {format_duration(first_minutes)}, and each later one {length}."
    return f"{text} Start each as soon as the one before is over, which can be before the time shown."


def _iter_resource_instructions(mdp: FactoredMdp, tasks: Sequence[Task]) -> Iterator[str]:
    workshop, needed = mdp.workshop, {name for task in tasks for name, _ in task.needs}
    if amounts := [
        f"{name} ({resource.initial_level}{f' {workshop.cost_resource} for fees' * (name == workshop.budget_resource)})"
        for name, resource in workshop.stock.items()
        if name in needed
    ]:
        yield (
            "Set aside what each choice could use, and skip a rule if too little is left. "
            f"The rules start with: {listing(amounts)}."
        )
    for resource in workshop.purchasable_resources:
        purchase, _ = resource.make_purchase(resource.shortfall)
        if mdp.horizon is None:
            yield f"{purchase} before round 1."
        else:
            yield (
                f"{purchase} at most, as you go. Before each round, count the {resource.name} that its best rolls "
                f"could use, and buy what you lack, rounded up to whole {workshop.cost_resource}."
            )
    for constraint in mdp.constraints:
        order = listing((mdp.subproblems[axis].track.name for axis in constraint.usage), most=UNBOUNDED)
        yield (
            f"Stock is short for {order}, so roll in that order. Leave out a roll if the best results of those before "
            "it would leave too little to start, or if it could use what you hold back."
        )
