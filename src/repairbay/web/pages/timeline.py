"""The board's Gantt chart, from the start of the downtime to its deadline. Positions are percentages of that span."""

from collections.abc import Sequence
from contextlib import closing
from copy import replace
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple, cast

from repairbay.core.builtin_commands.time_moves import Downtime
from repairbay.core.diff import Change
from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.timeline import Work
from repairbay.render.charts.series import Tick, build_time_ticks
from repairbay.storage.ledger import ActiveEntry, Ledger
from repairbay.web.pages.page_context import PageContext

# Both limits trade completeness for the time to render the board.
MAX_TIMELINE_ENTRIES = 300
MAX_LANES = 12
MIN_SPAN_MINUTES = 240  # with no deadline, so that the first short job does not fill the chart
PARTY_LANE_KEY = ""  # the lane of work that names no unit; no unit has an empty name


class WorkInterval(NamedTuple):
    left: float
    width: float
    description: str
    passed: bool | None


class Lane(NamedTuple):
    name: str
    intervals: tuple[WorkInterval, ...]
    availability: str


class Timeline(NamedTuple):
    lanes: list[Lane]
    ticks: tuple[Tick, ...]
    deadline: float | None
    hidden_lane_count: int


def build_timeline(context: PageContext) -> Timeline | None:
    """Return the chart, or None in battle, with no workers, or in a game with no clock."""
    state, time = context.state, context.state.time
    workers = state.get(state.worker_kind)
    if not state.has_clock or time.battle or not workers:
        return None
    span = max(time.deadline or 0, time.clock) - time.began
    span = span if time.deadline is not None and span else max(span, MIN_SPAN_MINUTES)
    intervals = _collect_intervals(context.campaign.ledger, context.last_entry_number, time.began, span)
    names = list(dict.fromkeys([*workers, *intervals]))
    by_priority = sorted(names, key=lambda name: (name not in context.seat.characters, name not in intervals))
    visible_names = set(by_priority[:MAX_LANES])
    lanes = [
        Lane(name or "Everyone", tuple(intervals.get(name, ())), _describe_availability(context, name))
        for name in names
        if name in visible_names
    ]
    deadline = None if time.deadline is None else 100 * (time.deadline - time.began) / span
    return Timeline(lanes, tuple(build_time_ticks(span)), deadline, len(names) - len(lanes))


@lru_cache(1)
def _collect_intervals(ledger: Ledger, last_number: int, start: int, span: int) -> dict[str, list[WorkInterval]]:
    """Group the downtime's work by each unit's current name, newest first. `last_number` is only a cache key."""
    intervals: dict[str, list[WorkInterval]] = {}
    current_names: dict[str, str | None] = {}
    for active_entry in _get_entry_cache(ledger).list_entries():
        if work := active_entry.revision.work:
            if work.target and (target := current_names.get(work.target)) and work.doing.endswith(f" {work.target}"):
                work = replace(work, doing=work.doing.removesuffix(work.target) + target)
            interval = _build_interval(work, active_entry.entry.passed, start, span)
            for name in work.workers or [work.target or PARTY_LANE_KEY]:
                if (current_name := current_names.get(name, name)) is not None:
                    intervals.setdefault(current_name, []).append(interval)
        for old_name, new_name in _find_renames(active_entry.revision.changes).items():
            current_names[old_name] = new_name and current_names.get(new_name, new_name)
    return intervals


def _find_renames(changes: Sequence[Change]) -> dict[str, str | None]:
    """Map the name of each top-level unit that `changes` delete to its new name, or to None if it was removed."""
    unit_changes = [change for change in changes if len(change.path) == 2 and not change.affects_time]
    added = [change.path[1] for change in unit_changes if change.old is None and isinstance(change.new, dict)]
    deleted = [change.path[1] for change in unit_changes if change.new is None and isinstance(change.old, dict)]
    return dict.fromkeys(deleted, added[0] if added else None)


@lru_cache(2 * MAX_TIMELINE_ENTRIES)
def _build_interval(work: Work, passed: bool | None, start: int, span: int) -> WorkInterval:
    description = f"{work.doing}, until {format_game_time(work.end)}"
    return WorkInterval(100 * (work.start - start) / span, 100 * (work.end - work.start) / span, description, passed)


class _DowntimeEntryCache:
    """The active entries of the current downtime. Reading blocks rolls, so only appended entries are read."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._last_number, self._entries = ledger, 0, list[ActiveEntry]()

    def list_entries(self) -> list[ActiveEntry]:
        """Return up to MAX_TIMELINE_ENTRIES, newest first. An undo, a redo or a new downtime forces a full read."""
        with self._ledger.database.transaction():
            last_number = self._ledger.get_last_number()
            new_entries = self._read_entries(min(last_number - self._last_number, MAX_TIMELINE_ENTRIES))
            numbers = [active.entry.number for active in new_entries if not active.entry.takes_back]
            if numbers == list(range(last_number, self._last_number, -1)):
                self._entries = (new_entries + self._entries)[:MAX_TIMELINE_ENTRIES]
            else:
                self._entries = self._read_entries(MAX_TIMELINE_ENTRIES)
            self._last_number = last_number
            return self._entries

    def _read_entries(self, count: int) -> list[ActiveEntry]:
        with closing(cast(Any, self._ledger.iter_active_entries_reversed())) as entries:
            return list(takewhile(lambda active: active.entry.command[0] != Downtime.verb, islice(entries, count)))


_get_entry_cache = lru_cache(1)(_DowntimeEntryCache)


def _describe_availability(context: PageContext, name: str) -> str:
    time = context.state.time
    if name not in context.state.get(context.state.worker_kind):
        return ""
    if time.deadline is not None:
        return f"{format_duration(max(time.deadline - time.free(name), 0))} left"
    return f"{format_duration(time.free(name) - time.began)} used" if time.free(name) > time.began else "free"
