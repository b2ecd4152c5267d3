"""The phrases that state a query's limit, shared by odds and plans."""

from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.text import counted


def describe_time_limit(
    *, within: int | None = None, until: int | None = None, deadline: int | None = None, in_battle: bool = False
) -> str:
    """Describe the first limit that is set: the duration `within`, or the time `until` or `deadline`, in minutes."""
    if within is not None:
        return f"within {format_duration(within)}"
    if until is not None:
        return f"by {format_game_time(until)}"
    if deadline is not None:
        return f"by the deadline ({format_game_time(deadline)})"
    return "with no time limit, once the battle is over" if in_battle else "with no time limit"


def describe_check_limit(check_count: int, *, has_clock: bool) -> str:
    """Describe a limit of `check_count` checks, which a game with no clock calls attempts."""
    return f"in {counted(check_count, 'check' if has_clock else 'attempt')}"
