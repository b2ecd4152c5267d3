"""The result of `odds`. Its fields are JSON fields. A probability is exactly 0 or 1 only if that is provable."""

from msgspec import Struct


class Ending(Struct, frozen=True):
    """A final `value` of the gauge, and its probability."""

    value: int
    chance: float


class Obstacle(Struct, frozen=True):
    """A reason that the work can stop permanently, and its probability with no limit."""

    reason: str
    chance: float


class TimePoint(Struct, frozen=True):
    """The probability of having reached the goal after `minutes` of work."""

    minutes: int
    chance: float


class Suggestion(Struct, frozen=True):
    """Remaining work on `target`, and the command that asks about it or performs it."""

    target: str
    summary: str
    command: tuple[str, ...]


class Odds(Struct, frozen=True, kw_only=True):
    target: str
    way: str
    command: tuple[str, ...]  # the first check
    detour: tuple[str, ...] = ()  # the command that must come before it, for work in another place
    detour_caveat: str = ""  # what the figures omit because of `detour`
    restock_command: tuple[str, ...] = ()  # the purchase or fabrication that the first check needs
    gauge: str
    now: int
    goal: int
    whole: int

    limit: str  # display text, including any assumption
    checks: int | None  # that fit into the limit
    chance: float  # of reaching the goal within the limit; with no limit, ever
    exact_chance: str | None = None
    next_check: float | None  # the probability that the first check passes
    mean_ending: float  # the gauge at the limit
    endings: tuple[Ending, ...]
    uses: dict[str, float]  # expected, up to the limit

    # These ignore the limit. A mean is None unless the goal is certain, and a percentile unless it is reached.
    # A mean `if_finished` is over the runs that reach the goal. Each is also None if it is too large to compute.
    chance_ever: float
    chance_by_check: tuple[float, ...]  # the first is after one check
    chance_by_time: tuple[TimePoint, ...] = ()  # only if fabrication keeps the check count from giving the time
    mean_checks: float | None
    mean_checks_if_finished: float | None = None
    exact_mean_checks: str | None = None
    median_checks: int | None
    p90_checks: int | None
    best: int  # the best reachable value of the gauge
    obstacles: tuple[Obstacle, ...]
    restock_advice: str = ""  # if stock can stop the work: the query that restocks, or why restocking is impossible

    # Minutes count from the start of the work. In a game with no clock they are None.
    starts: int | None
    first_minutes: int | None
    check_minutes: int | None
    limit_minutes: int | None
    mean_minutes: float | None
    mean_minutes_if_finished: float | None = None
    median_minutes: int | None
    p90_minutes: int | None

    notes: tuple[str, ...]
    compared: tuple[Odds, ...] = ()  # best first
    suggestions: tuple[Suggestion, ...] = ()  # if the goal is already reached

    @property
    def caveat_suffix(self) -> str:
        return f" ({self.detour_caveat})" if self.detour_caveat else ""

    @property
    def qualified_way(self) -> str:
        """`way` followed by `detour_caveat`, for display beside the figures."""
        return self.way + self.caveat_suffix

    def compute_elapsed_minutes(self, check_count: int) -> int | None:
        """Return the minutes that `check_count` checks take, or None if there is no clock or they vary."""
        if self.first_minutes is None or self.check_minutes is None or self.chance_by_time:
            return None
        return check_count and self.first_minutes + (check_count - 1) * self.check_minutes

    def get_chance_by_time(self, minutes: int) -> float:
        """Return the value of the step function `chance_by_time` at `minutes`."""
        return max((point.chance for point in self.chance_by_time if point.minutes <= minutes), default=0.0)

    @property
    def first_command(self) -> tuple[str, ...]:
        """The command that starts the work."""
        return self.detour or self.restock_command or self.command

    @property
    def goal_description(self) -> str:
        return f"{self.target} at {self.goal} {self.gauge}" if self.whole or self.goal else f"{self.target} undamaged"

    @property
    def is_curve_timed(self) -> bool:
        """Whether `chance_by_time` or `chance_by_check` is the probability by time. Neither counts waits for stock."""
        if self.chance_by_time:
            return self.limit_minutes is None or abs(self.get_chance_by_time(self.limit_minutes) - self.chance) < 1e-9
        return not self.checks or abs(self.chance_by_check[self.checks - 1] - self.chance) < 1e-9

    @property
    def is_goal_reached(self) -> bool:
        return self.mean_checks == 0
