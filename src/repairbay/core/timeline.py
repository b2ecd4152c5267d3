"""The schedule of workers and repair targets (G1) within a downtime (G2, G3). Times are in minutes of game time."""

from collections.abc import Sequence
from copy import replace
from typing import Any

from repairbay.core import limits
from repairbay.core.durations import format_duration, format_game_time
from repairbay.core.errors import BadInput, Refused
from repairbay.core.fields import Minute, Name, Text
from repairbay.core.messages import Remedy
from repairbay.core.records import Record


class Work(Record, frozen=True):
    """The time interval for which a move occupies `workers` and `target`."""

    doing: str  # the activity, such as "repairing Grille"
    start: int
    end: int
    workers: tuple[str, ...] = ()
    target: str | None = None


class BusyPeriod(Record, frozen=True):
    until: Minute
    doing: Text = ""


class Time(Record, frozen=True):
    """The timeline. Work runs in parallel, so a worker can be available before `clock`."""

    clock: Minute = 0  # the latest end of any work
    battle: bool = False
    began: Minute = 0  # the start of this downtime
    deadline: Minute | None = None
    settled: Minute = 0  # the last synchronization point, before which no work can start
    busy: dict[Name, BusyPeriod] = {}  # each worker's latest work
    repairing: dict[Name, Minute] = {}  # the end of the latest repair on each target
    revived: dict[Name, Minute] = {}  # the end of the repair that lets each worker work again
    making: dict[Name, tuple[Minute, ...]] = {}  # the completion times of the parts in production

    def __post_init__(self) -> None:
        end_times = [self.began, self.settled, *self.repairing.values(), *(busy.until for busy in self.busy.values())]
        if max(end_times) > self.clock:
            raise BadInput(f"The clock is {self.clock}, but work runs until minute {max(end_times)}.")
        if self.clock > limits.MAX_MINUTES:
            raise BadInput(f"That would run the clock past its limit of {format_duration(limits.MAX_MINUTES)}.")

    def free(self, worker: str) -> int:
        """Return the earliest minute at which `worker` is available."""
        return max(self.settled, self.busy[worker].until) if worker in self.busy else self.settled

    def open(self, target: str) -> int:
        """Return the earliest minute at which work on `target` can start."""
        return max(self.settled, self.repairing.get(target, 0))

    def require_peace(self, activity: str) -> None:
        """Refuse `activity` if a battle is in progress (G3)."""
        if self.battle:
            raise Refused("G3", t"There is no {activity} in battle. When it is over, begin a {Remedy('downtime')}.")

    def book(
        self, doing: str, minutes: int, workers: Sequence[str] = (), target: str | None = None, *, after: int = 0
    ) -> Work:
        """Schedule the activity `doing` in the earliest interval from `after` in which `workers` and `target` are free.

        Raise Refused if it would end past the deadline. The timeline is unchanged until `add_work` is called.
        """
        start = max(after, self.open(target) if target else self.settled, *map(self.free, workers))
        end = start + minutes
        if self.deadline is not None and end > self.deadline:
            overrun = format_duration(end - self.deadline)
            extend = Remedy("extend", overrun.replace(" ", ""))
            raise Refused(
                "G2",
                t"{doing[0].upper()}{doing[1:]} would run from {format_game_time(start)} to {format_game_time(end)}, "
                t"which is {overrun} past the deadline. The GM can allow it with {extend}.",
            )
        return Work(doing, start, end, tuple(workers), target)

    def add_work(self, work: Work) -> Time:
        """Return the timeline with the workers and the target of `work` occupied until it ends."""
        busy = self.busy | dict.fromkeys(work.workers, BusyPeriod(work.end, work.doing))
        repairing = self.repairing | ({work.target: work.end} if work.target else {})
        return replace(self, clock=max(self.clock, work.end), busy=busy, repairing=repairing)

    def synchronize_workers(self, minute: int | None = None) -> Time:
        """Return the timeline with every worker and target available at `minute`, which defaults to the clock."""
        now = self.clock if minute is None else minute
        return Time(now, self.battle, self.began, self.deadline, settled=now)

    def rename_unit(self, old_name: str, new_name: str | None) -> Time:
        """Return the timeline with `old_name` replaced by `new_name`, or removed if that is None."""
        tables: dict[str, Any] = {name: dict(getattr(self, name)) for name in ("busy", "repairing", "revived")}
        for table in tables.values():
            if old_name in table:
                value = table.pop(old_name)
                table.update({new_name: value} if new_name else {})
        if new_name:
            for worker, period in tables["busy"].items():
                # "repairing Old Grille" also ends with the name Grille, so the longest match is the target.
                targets = [name for name in self.repairing if period.doing.endswith(f" {name}")]
                if max(targets, key=len, default=None) == old_name:
                    tables["busy"][worker] = replace(period, doing=period.doing.removesuffix(old_name) + new_name)
        return replace(self, **tables)
