"""The planning problem that a game declares: a weakly coupled Markov decision process (MDP).

A `Workshop` is the problem. Each `Track` is a subproblem with its own states, and takes at most one `Task`, or action,
in each period of the `Schedule`. Tracks are coupled only by the workers, locks, resources and preconditions of their
tasks. The planner knows nothing about a game beyond what is declared here.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

from msgspec import Struct

from repairbay.core.commands import Move
from repairbay.core.jobs import Job, Stop
from repairbay.core.state import State
from repairbay.core.timeline import Time

# Up to this many workers, every track is offered them all. More finds better plans, but multiplies the joint actions.
MAX_CANDIDATE_WORKERS = 12
UNBOUNDED = 10**9  # an integer infinity, for counts of periods

ResourceChanges = tuple[tuple[str, float], ...]  # (resource name, change); consumption is negative
Effect = tuple[Any, float, ResourceChanges]  # (next state, probability, resource changes)
Effects = Callable[[Any], Sequence[Effect] | None]  # the transition function; None where the task is unavailable


class Schedule(Struct, frozen=True):
    """The division of time into periods. They are aligned to the deadline, so only the first can be short.

    If every task lasts whole periods, this loses no policy: delay each task to the start of the next period, and it
    still ends by the deadline and still follows every result that it depended on.
    """

    start: int  # the minute on the campaign's clock
    period_minutes: int
    horizon: int | None  # the number of periods, or None for an infinite horizon
    deadline: int | None = None
    busy_until: Mapping[str, int] = {}  # by worker: the minute at which booked work ends

    @classmethod
    def of(cls, time: Time, length: int) -> Schedule:
        """Return the schedule of periods of `length` minutes that ends at the deadline of `time`."""
        horizon = None if time.deadline is None else max(-((time.settled - time.deadline) // length), 0)
        return cls(time.settled, length, horizon, time.deadline, {name: time.free(name) for name in time.busy})

    def get_period_end(self, period: int) -> int:
        """Return the minute at which the zero-based `period` ends."""
        if self.deadline is None or self.horizon is None:
            return self.start + (period + 1) * self.period_minutes
        return self.deadline - (self.horizon - 1 - period) * self.period_minutes

    def fitting(self, earliest_start: int, minutes: int | None = None) -> range:
        """Return the periods with room for `minutes` of work, by default a whole period, after `earliest_start`."""
        slack = self.get_period_end(0) - max(earliest_start, self.start) - (minutes or self.period_minutes)
        return range(max(-(slack // self.period_minutes), 0), UNBOUNDED if self.horizon is None else self.horizon)

    def get_earliest_start(self, task: Task) -> int:
        """Return the first minute at which `task` can start, given the work that is already booked."""
        return max(self.start, task.earliest_start, *(self.busy_until.get(worker, 0) for worker in task.workers))


class PlanStep(NamedTuple):
    """A command of a plan, with the description that the plan shows."""

    description: str
    move: Move[Any]


class OmittedChoice(NamedTuple):
    """A legal choice that a `Workshop` leaves out, and that could improve the plan in this state."""

    key: str  # its value in the JSON field `not_considered`, such as "dock"
    restriction: str  # completes "the best among plans that ...", such as "keep each machine where it is"
    remedy: str = ""  # a sentence on how to include it; a `Message` if it names an option


# For durations that are not multiples of the period, and for a party larger than `MAX_CANDIDATE_WORKERS`.
WHOLE_PERIODS = OmittedChoice("timing", "start each task on a fixed timetable")
SOME_WORKERS = OmittedChoice("workers", "offer each job only some of the workers")


class Task(Struct, frozen=True, eq=False):
    """An action of one track. Its callables take the track's state."""

    says: str  # the description that a plan shows
    effects: Effects
    move: Callable[[Any], Move[Any] | None]  # the command to enter; None while a long action continues
    rounds: range  # the periods in which it is available
    workers: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()  # mutexes, in the same namespace as `workers`
    needs: tuple[tuple[str, int], ...] = ()  # the maximum use of each resource, which is reserved when it starts
    preconditions: tuple[tuple[str, Callable[[Any], bool]], ...] = ()  # (another track's name, a test of its state)
    produces: str | None = None  # the resource that it increases, for other tracks to use
    repeat_count: int = 1  # the most times that `move` is entered in one period
    dominates_idle: bool = False  # it is never worse than idling
    obvious: int = 0  # its priority in the baseline policy, highest first; 0 leaves it out
    earliest_start: int = 0  # a minute, if it waits for more than its workers
    duration: Callable[[Any], float] | None = None  # mean minutes; by default one period
    minimum_draw: Callable[[Any], int] | None = None  # of a `SharedResource`, to start; by default its largest draw
    is_long: bool = False  # it starts a long action: one that leaves the track in a state where `is_busy` holds
    # The steps to enter before `move`, such as docking. They roll no dice, and `effects` includes their result.
    setup: Callable[[Any], Sequence[PlanStep]] | None = None
    # Of a `PurchasableResource`: a stock that truncates the better results, but loses nothing by it. `effects` must
    # list the truncated result, as with `minimum_draw`.
    sufficient_draw: Callable[[Any], float] | None = None

    def list_steps(self, track_state: Any) -> list[PlanStep]:
        """Return every step to enter in `track_state`, in order. There are none while a long action continues."""
        if (move := self.move(track_state)) is None:
            return []
        return [*(self.setup(track_state) if self.setup else ()), PlanStep(self.says, move)]


class Track(Struct, frozen=True, eq=False):
    """A subproblem: one gauge to restore, or one producer of a resource. Its states are any hashable values."""

    name: str
    start: Hashable  # the initial state
    missing: Callable[[Any], int]  # a state's deficit: the points short of the goal
    read: Callable[[Any], Hashable]  # from the campaign's state after a roll, to the track's
    tasks: Sequence[Task]  # in order of preference
    is_busy: Callable[[Any], bool] | None = None  # whether a long action is in progress, so the track cannot idle
    is_monotone: bool = False  # a smaller deficit is never worse, which allows pruning by stochastic dominance
    deficit_note: str = ""  # a sentence on how players count `missing`, if it is more than the points on a gauge
    unit: str = ""  # the unit that it restores, if that is not `name`


class Resource(Struct, frozen=True):
    """An integer quantity that tasks consume or produce. Its level is a dimension of the state space."""

    initial_level: int
    capacity: int
    arrival_times: Sequence[int] = ()  # for each unit of `initial_level` that is still pending, the minute it arrives


class SharedResource(Struct, frozen=True):
    """A consumable whose usage is a function of the tracks' states. A track uses at most one.

    A period's tasks draw on it in order, from the last track to the first, and each must be able to start whatever the
    earlier ones draw. A task with a `minimum_draw` is truncated to what is left, so its effects must list every smaller
    result too, if only with probability 0.
    """

    capacity: int
    usage: Mapping[str, Callable[[Any], int]]  # by track name: the amount used between its initial state and a state


class PurchasableResource(Struct, frozen=True):
    """A resource that a plan buys, which takes no time. Tasks use at most `initial_amount + shortfall`."""

    name: str
    initial_amount: float
    shortfall: float
    amount_per_cost_unit: float  # what one unit of the workshop's `cost_resource` buys
    make_purchase: Callable[[float], tuple[str, Move[Any]]]  # from an amount, to a description and a move


class Workshop(Struct, frozen=True):
    """A planning problem. Its goal is a deficit of 0 on every track within the horizon."""

    schedule: Schedule
    tracks: Sequence[Track]
    stock: Mapping[str, Resource] = {}  # only the resources that can run out
    prices: Mapping[str, float] = {}  # the resources whose usage is reported, with a unit's weight in a cheapest plan
    purchasable_resources: Sequence[PurchasableResource] = ()
    is_separable: bool = False  # the tracks are not coupled, so each can be solved alone
    loose: str = ""  # why a better policy may exist outside these tasks
    sensitivity_cases: Sequence[tuple[str, State]] = ()  # (label, the party with slightly more of something)
    notes: tuple[str, ...] = ()
    shared_resources: Sequence[SharedResource] = ()
    # Where resources are allocated to tracks in advance: from a track's name, to the problem in which it gets them all.
    isolate_track: Callable[[str], Workshop] | None = None
    cost_resource: str | None = None  # the key of `prices` whose usage is a plan's cost, which breaks ties
    budget_resource: str | None = None  # the resource that tasks' fees are paid from, net of purchases
    period_noun: str = "check"  # what messages call one period, in a game with no clock
    not_considered: Sequence[OmittedChoice] = ()  # optimality and bounds are relative to the plans without these
    # Steps that roll no dice and precede all tasks, even if there is no deficit: a journey, or a free resupply. The
    # schedule and the tracks' initial states are those after them.
    opening_steps: Sequence[PlanStep] = ()
    # Builders of other problems with the same goal, such as after a journey. The plan is that of the best one.
    variants: Sequence[Callable[[], Workshop]] = ()
    # Joins a track's steps by the same workers in consecutive periods. The next steps then run up to the first roll.
    merge_steps: Callable[[PlanStep, PlanStep], PlanStep] | None = None

    def make_cost_prices(self, price: float) -> dict[str, float]:
        """Return a price table that charges `price` for a unit of `cost_resource`, and nothing else."""
        return {} if self.cost_resource is None else {self.cost_resource: price}

    def can_supply(self, task: Task) -> bool:
        """Return whether the capacity of each resource covers the needs of `task`."""
        return all(self.stock[name].capacity >= amount for name, amount in task.needs if name in self.stock)

    def has_stock_for(self, track: Track, task: Task) -> bool:
        """Return whether the initial level of every resource, shared or not, lets `task` start."""
        for resource in self.shared_resources:
            if get_usage := resource.usage.get(track.name):
                draw = max((get_usage(state) for state, _, _ in task.effects(track.start) or ()), default=0)
                if min(draw, task.minimum_draw(track.start) if task.minimum_draw else draw) > resource.capacity:
                    return False
        return all(self.stock[name].initial_level >= amount for name, amount in task.needs if name in self.stock)

    def can_start(self, track: Track, task: Task) -> bool:
        """Return whether `task` is available in the initial state, ignoring the schedule."""
        initial_states = {other.name: other.start for other in self.tracks} if task.preconditions else {}
        return (
            bool(task.effects(track.start))
            and self.has_stock_for(track, task)
            and all(is_met(initial_states[name]) for name, is_met in task.preconditions if name in initial_states)
        )


def job_effects(
    job: Job, goal: int, consumption: ResourceChanges = (), check_cache: dict[Hashable, Any] | None = None
) -> Effects:
    """Return the transition function of `job`, for a track whose states are (level, phase).

    It is unavailable from the level `goal` up. `consumption` applies to each step that `uses` stock. Jobs whose checks
    have the same distribution for the same terms can share a `check_cache`.
    """
    distributions = {} if check_cache is None else check_cache
    min_level, max_level = job.min_level, job.whole if job.max_level is None else job.max_level

    def compute_effects(state: Any) -> list[Effect] | None:
        level, phase = state
        if level >= goal or isinstance(terms := job.terms(level, phase), Stop):
            return None
        if terms not in distributions:
            weights = job.check(terms)
            total_weight = sum(weights.values())
            distributions[terms] = [(step, weight / total_weight) for step, weight in weights.items()]
        return [
            (
                (max(min(level + step.shift, max_level), min_level), step.phase),
                probability,
                consumption if step.uses else (),
            )
            for step, probability in distributions[terms]
        ]

    return compute_effects


def select_candidate_workers(workers: Sequence[str], track_index: int) -> list[str]:
    """Return the `workers`, given best first, to offer a track. In a large party, each track gets a strided slice."""
    stride = ceil(len(workers) / (MAX_CANDIDATE_WORKERS // 2)) if len(workers) > MAX_CANDIDATE_WORKERS else 1
    return list(workers[track_index % stride :: stride])


def always(move: Move[Any]) -> Callable[[Any], Move[Any]]:
    """Return a constant function, for a `Task` that enters `move` in every state."""
    return lambda _state: move


def short_of(goal: int) -> Callable[[Any], int]:
    """Return the deficit function of a track whose states are (level, phase)."""
    return lambda state: max(goal - state[0], 0)
