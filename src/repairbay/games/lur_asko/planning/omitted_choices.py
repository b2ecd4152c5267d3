"""The legal choices that a Lur-Asko plan leaves out, and the conditions under which each could improve it."""

from collections.abc import Iterator, Sequence

from repairbay.core.messages import Message, OptionRef
from repairbay.core.workshop import OmittedChoice
from repairbay.games.lur_asko.planning.context import HOUR, PlanningContext
from repairbay.games.lur_asko.state import Target

MAX_SUGGESTED_SECONDS = 60  # of `think`


def iter_omitted_choices(context: PlanningContext, hourly_seconds: float | None) -> Iterator[OmittedChoice]:
    """Yield each choice but travel. `hourly_seconds` is the `think` that an hourly plan needs, or None if it has it."""
    targets = [context.state.get_target(name) for name in context.goals]
    is_partial = context.maximizes_restoration or any(context.goals.values())
    omits_handovers = can_handover_help(context) and (
        hourly_seconds is not None or not _is_on_whole_hours(context, targets)
    )
    if omits_handovers:
        if hourly_seconds is not None:
            remedy = ""
            if hourly_seconds < MAX_SUGGESTED_SECONDS:
                remedy = Message(t"{OptionRef('think', str(int(hourly_seconds) + 1))} also tries the other handovers.")
            yield OmittedChoice("handover", "hand over a repair only in an expert's spare hours", remedy)
        else:
            yield OmittedChoice("handover", "hand over a repair only on whole hours")
    if len(context.task_minutes) > 1:
        yield OmittedChoice("timing", "start the shop's blocks and the crews' repairs together")
    # The rest of a paused repair takes a whole period, although its crew could go on to another target sooner.
    elif any(target.progress for target in targets) and (context.minimizes_time or (omits_handovers and targets[1:])):
        yield OmittedChoice("timing", "count a paused repair as a whole one")
    if not context.crews.is_complete and targets:
        yield OmittedChoice("crews", "use a sample of the possible crews")
    if context.can_use_shop and not context.offers_all_orders:
        yield OmittedChoice("orders", "use a few sizes of order at the shop")
    if is_partial and context.allocation.price and len(targets) > 1:
        yield OmittedChoice("materials", "buy for the lightest points first")
    elif is_partial and context.allocation.price and context.state.rules.shop_fee:
        yield OmittedChoice("materials", "divide the coins between materials and fees in advance")
    elif is_partial and any(len(names) > 1 for names in context.constrained_targets.values()):
        yield OmittedChoice("materials", "give short materials to the lightest points first")
    elif _can_smaller_purchase_help(context, targets):
        yield OmittedChoice("materials", "buy for every roll that could matter")
    if not context.state.in_city and any(_does_removal_order_matter(context, target) for target in targets):
        yield OmittedChoice("removal", "remove the highest degree first")


def can_handover_help(context: PlanningContext) -> bool:
    """Return whether pausing a repair could do better than crews that each stay for a whole one.

    That takes a limit on time, and then either workers who differ, or time that whole repairs cannot fill.
    """
    state, schedule, minutes = context.state, context.schedule, context.state.rules.repair_minutes
    targets = {name: state.get_target(name) for name in context.goals}
    if schedule.deadline is None or not context.workers or not targets or context.is_unreachable:
        return False
    spans = [schedule.deadline - state.time.free(name) for name in context.workers]
    spans = [span for span in spans if span > 0]
    # By target: the minutes by which its next roll can be delayed.
    slacks = [schedule.deadline - state.time.open(name) - minutes + target.progress for name, target in targets.items()]
    slacks = [slack for slack in slacks if slack >= 0]
    if not spans or not slacks:
        return False
    if len(set(spans)) > 1:
        return True
    if len(slacks) == 1 or not max(slacks):
        return False
    leftover = max(span % minutes for span in (spans[0], *(schedule.deadline - state.time.open(n) for n in targets)))
    if (progress := sum(target.progress for target in targets.values())) and progress + leftover >= minutes:
        return True
    max_degree = 0 if state.in_city else max(max(target.degrees.values(), default=0) for target in targets.values())
    skills = {context.crews.get_rollers((name,), max_degree) for name in context.workers}
    has_owner = any(map(context.get_required_owner, targets))
    return len(spans) > 1 and (len(skills) > 1 or bool(progress) or (leftover > 0 and (len(slacks) > 2 or has_owner)))


def _can_smaller_purchase_help(context: PlanningContext, targets: Sequence[Target]) -> bool:
    """Return whether a short stock could be cheaper: the shop finishes after it, or parallel rolls share it."""
    if context.schedule.horizon is None or not context.workers or not context.is_purse_binding:
        return False
    counts = [sum(target.kind == kind for target in targets) for kind in context.allocation.purchases]
    return any(context.can_use_shop or min(count, len(context.workers)) > 1 for count in counts)


def _is_on_whole_hours(context: PlanningContext, targets: Sequence[Target]) -> bool:
    """Return whether every duration and every span to the deadline is in whole hours."""
    time, deadline = context.state.time, context.schedule.deadline or 0
    starts = [*map(time.free, context.workers), *map(time.open, context.goals)]
    durations = [context.state.rules.repair_minutes, *(target.progress for target in targets)]
    return not any(minutes % HOUR for minutes in (*durations, *(deadline - start for start in starts)))


def _does_removal_order_matter(context: PlanningContext, target: Target) -> bool:
    """Return whether the degree that is removed first changes what a less competent roller can do next (L9)."""
    lowest, highest = min(context.competences, default=0), max(context.competences, default=0)
    return sum(lowest < degree <= highest for degree in target.degrees.values()) > 1
