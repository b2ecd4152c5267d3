"""The tasks in which a city's shop repairs one target. They are deterministic, and take coins but no workers."""

from collections.abc import Iterator

from repairbay.core.jobs import catch_refusal
from repairbay.core.workshop import Effect, Task
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.city import Shop
from repairbay.games.lur_asko.planning.resource_allocation import PURSE
from repairbay.games.lur_asko.planning.target_context import TargetContext, TargetState

SMALL_ORDER_SIZES = 3, 10  # points, offered when not every size can be; each one more is another action class


def iter_shop_tasks(subject: TargetContext) -> Iterator[Task]:
    """Yield a task for each size of order."""
    context = subject.context
    if not context.can_use_shop or catch_refusal(Shop(target=subject.name).require_access, subject.target, ()):
        return
    max_size = min(context.max_order, subject.target.damage - max(subject.min_damage, subject.goal))
    sampled_sizes = {min(size, max_size) for size in (*SMALL_ORDER_SIZES, context.normal_order_limit, max_size)} - {0}
    for size in range(1, max_size + 1) if context.offers_all_orders else sorted(sampled_sizes):
        yield _build_order_task(subject, size)


def _build_order_task(subject: TargetContext, size: int) -> Task:
    """Return the task that orders `size` points, or all that remain if they are fewer."""
    context, settings = subject.context, subject.state.rules

    def count_points(track_state: TargetState) -> int:
        return min(size, track_state.damage - max(subject.min_damage, subject.goal))

    def make_move(track_state: TargetState) -> Shop:
        points = count_points(track_state)
        is_rush = points > context.normal_order_limit
        return Shop(target=subject.name, points=None if points == track_state.damage else points, rush=is_rush)

    def compute_effects(track_state: TargetState) -> list[Effect] | None:
        points = count_points(track_state)
        if points <= 0 or (points < size and context.offers_all_orders):
            return None
        next_state = subject.get_next_state(track_state, points, tuple(kind for kind, _ in track_state.degrees))
        return [(next_state, 1.0, subject.get_consumption(points, context.compute_fee(points)))]

    def compute_minutes(track_state: TargetState) -> int:
        points = count_points(track_state)
        block_count = rules.count_shop_blocks(settings, points, rush=points > context.normal_order_limit)
        return block_count * settings.shop_minutes

    return Task(
        f"The shop repairs {subject.name}",
        compute_effects,
        make_move,
        context.schedule.fitting(subject.earliest_start),
        locks=subject.locked_characters,
        needs=((PURSE, context.compute_fee(size)),),
        earliest_start=subject.earliest_start,
        duration=compute_minutes,
    )
