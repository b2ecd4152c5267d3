"""The Plan page's Gantt chart of a typical episode. Positions are percentages of the episode's length."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from repairbay.core.durations import format_duration
from repairbay.core.plan_results import ScheduledTask
from repairbay.render.charts.series import Tick, build_time_ticks
from repairbay.web.pages.page_context import PageContext
from repairbay.web.pages.timeline import MAX_LANES

COLOR_COUNT = 6  # the `job-N` classes of analysis.css
MAX_LISTED_TASKS = 6  # in words, under each lane; the bars show them all
MIN_NUMBERED_WIDTH = 4  # percent; a narrower bar has no room for its number on a phone


class ScheduleBar(NamedTuple):
    left: float
    width: float
    color: int
    number: int  # of its activity in the lane's list, or 0 if that is not displayed
    title: str


class Activity(NamedTuple):
    """All of one worker's intervals that have the same description."""

    color: int
    description: str
    times: str


class ScheduleLane(NamedTuple):
    name: str
    bars: list[ScheduleBar]
    activities: list[Activity]
    hidden_activity_count: int


class ScheduleChart(NamedTuple):
    lanes: list[ScheduleLane]
    ticks: list[Tick]
    hidden_lane_count: int


def build_schedule_chart(context: PageContext, schedule: Sequence[ScheduledTask]) -> ScheduleChart:
    """Lay out the non-empty `schedule`, whose tasks are grouped by worker. The seat's own characters come first."""
    span, has_clock = max(task.end for task in schedule), context.state.has_clock
    colors = {job: index % COLOR_COUNT for index, job in enumerate(dict.fromkeys(task.job for task in schedule))}
    tasks_by_worker = {name: list(tasks) for name, tasks in groupby(schedule, lambda task: task.worker)}
    names = sorted(tasks_by_worker, key=lambda name: name not in context.seat.characters)
    lanes = [_build_lane(tasks_by_worker[name], span, colors, has_clock) for name in names[:MAX_LANES]]
    attempts = range(0, span, span // 10 + 1)
    ticks = build_time_ticks(span) if has_clock else [Tick(100 * (n + 0.5) / span, str(n + 1)) for n in attempts]
    return ScheduleChart(lanes, ticks, len(names) - len(lanes))


def _build_lane(tasks: list[ScheduledTask], span: int, colors: dict[str, int], has_clock: bool) -> ScheduleLane:
    name, intervals = tasks[0].worker, dict[tuple[str, str], list[str]]()
    bars = []
    for task in tasks:
        key, times, width = (task.doing, task.job), _format_interval(task, has_clock), (task.end - task.start) / span
        intervals.setdefault(key, []).append(times)
        number = list(intervals).index(key) + 1
        number *= number <= MAX_LISTED_TASKS and 100 * width >= MIN_NUMBERED_WIDTH
        bars.append(
            ScheduleBar(100 * task.start / span, 100 * width, colors[task.job], number, f"{task.doing}, {times}")
        )
    activities = [
        Activity(colors[job], doing, ", ".join(times[:2]) + ", …" * (len(times) > 2))
        for (doing, job), times in intervals.items()
    ]
    return ScheduleLane(name, bars, activities[:MAX_LISTED_TASKS], max(len(activities) - MAX_LISTED_TASKS, 0))


def _format_interval(task: ScheduledTask, has_clock: bool) -> str:
    if has_clock:
        return f"{format_duration(task.start) if task.start else 'now'} to {format_duration(task.end)}"
    return f"attempt {task.end}" if task.end - task.start == 1 else f"attempts {task.start + 1} to {task.end}"
