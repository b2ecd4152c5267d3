"""The results of `plan` and `auto`. The fields of all but `RecordedRun` are JSON fields."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Literal

from msgspec import Struct

from repairbay.core.commands import Move
from repairbay.core.diff import Change
from repairbay.core.playbook_results import Playbook
from repairbay.core.results import Entry
from repairbay.core.state import State
from repairbay.core.text import counted

Aim = Literal["whole", "most", "cheapest", "soonest"]
Measure = Literal["chance", "restored", "cost", "time", "none"]
Ending = Literal["done", "stuck", "out of time", "too many checks"]

ENDING_MESSAGES: dict[Ending, str] = {
    "done": "The work is done.",
    "stuck": "It is stuck: the plan has nothing more that would help.",
    "out of time": "The work that remains does not fit into the time left.",
    "too many checks": "That is its limit. Run it again to go on, or allow more checks.",
}


class WhatIfResult(Struct, frozen=True):
    """The result of the same aim with one constraint relaxed, which `more` describes."""

    more: str
    chance: float
    mean_restored: float
    mean_coins: float
    margin: float = 0.0  # the half-width of the 95% confidence interval of `chance`; 0 if it is exact


class StepReason(Struct, frozen=True):
    """Compares the step at index `step` of `Plan.next` with the best alternative for its workers."""

    step: int
    alternative: str  # a clause, such as "Tiger unwinds"
    measure: Measure  # the first of the aim's measures in which they differ; "none" if they tie
    advantage: float  # of the step, in `measure`: a probability, points restored, resources at their prices, or periods
    margin: float  # the half-width of the 95% confidence interval of the aim's first measure; 0 if it is exact


class UnitChance(Struct, frozen=True):
    unit: str
    chance: float  # an upper bound on reaching its goal: the optimum if it had every worker and resource


class ScheduledTask(Struct, frozen=True):
    """An interval of one worker's time, in minutes from the plan's start, or in periods in a game with no clock."""

    worker: str  # for a task that takes no worker, its unit
    doing: str
    job: str  # the name of the track
    start: int
    end: int


class Outlook(Struct, frozen=True, kw_only=True):
    """Estimates from `runs` simulated episodes, and the sensitivity analysis in `extras`."""

    runs: int
    mean_minutes: float | None  # to the goal, over the successful episodes; None in a game with no clock
    mean_rounds: float | None  # the same in periods
    uses: dict[str, float]  # the mean usage, by resource
    lavish: bool  # it pays for the last fraction of a percent, which `enough=99` would avoid
    obvious_chance: float  # the `obvious_` fields are those of the baseline policy: each mends their own, worst first
    obvious_restored: float
    obvious_rounds: float | None
    obvious_minutes: float | None
    extras: tuple[WhatIfResult, ...]
    reasons: tuple[StepReason, ...] = ()
    units: tuple[UnitChance, ...] = ()  # lowest first; only if the plan's chance is low
    bottlenecks: tuple[str, ...] = ()  # every unit that cannot finish, or else the least likely one
    without_bottlenecks: tuple[str, ...] = ()  # the argv of the query for the other units
    schedule: tuple[ScheduledTask, ...] = ()  # the start of a typical simulated episode
    schedule_succeeds: bool = False  # that episode reaches the goal


class Plan(Struct, kw_only=True, dict=True):
    """The next steps of a policy, its value, and bounds on the optimal value."""

    derived_fields: ClassVar[tuple[str, ...]] = ("outlook",)

    aim: Aim
    goal: str
    limit: str  # the horizon in words, with its assumptions
    constraints: tuple[str, ...]  # a sentence for each of `only`, `keep` and `without` that is set
    out_of_reach: bool  # the goal has probability 0, so the aim fell back to "most"
    obstacles: tuple[str, ...]  # the causes of `out_of_reach`
    chance: float  # the probability of reaching the goal
    margin: float  # the half-width of the 95% confidence interval of `chance`; 0 if it is exact
    upper_bound: float  # on any policy's `chance`
    optimal: bool
    mean_coins: float  # the expected cost
    missing: int  # the initial deficit, in points
    mean_restored: float | None  # in points, for the aim "most"
    most_restorable: float | None  # an upper bound on any policy's `mean_restored`
    next: tuple[tuple[str, ...], ...]  # the argv of each step
    doing: tuple[str, ...]  # a description of each step
    idle: tuple[str, ...]  # the workers who have no step
    blocked: str  # why the campaign would refuse `next` in its current state, such as a battle
    refusals: tuple[str, ...]  # the same for each step; empty for one that can be run
    again: tuple[str, ...]  # the argv of the query to run after `next`, with the remaining limit
    auto: tuple[str, ...]  # the argv of the command that executes this plan
    notes: tuple[str, ...]
    not_considered: tuple[str, ...] = ()  # the legal choices that were left out and could help, such as "travel"
    restrictions: tuple[str, ...] = ()  # for each of those, a clause that completes "plans that ..."
    remedies: tuple[str, ...] = ()  # sentences that say how to include them
    price: float | None = None  # the Lagrange multiplier of a cheapest plan, which `again` carries
    afresh: tuple[str, ...] = ()  # if a cheapest plan stops here: the argv of the query without `price`
    playbook: Playbook | None = None  # if the query asks for one

    def with_outlook(self, compute_outlook: Callable[[], Outlook]) -> Plan:
        """Set the function that computes `outlook`, and return this plan."""
        self._compute_outlook = compute_outlook
        return self

    @cached_property
    def outlook(self) -> Outlook:
        """Computed on first use, since it takes several more solves."""
        outlook = self._compute_outlook()
        self._compute_outlook = lambda: outlook  # frees the solver's arrays
        return outlook

    @property
    def has_outlook(self) -> bool:
        """Whether `outlook` is already computed."""
        return "outlook" in vars(self)


class RecordedRun(Struct, frozen=True):
    """The moves of an `auto` run, played on a copy of `initial_state` and not yet committed."""

    initial_state: State
    moves: tuple[tuple[Move[Any], tuple[int, ...]], ...]  # each with its dice faces
    ending: Ending
    probability: float  # of success, as planned at the start
    check_count: int

    @property
    def headline(self) -> str:
        is_out_of_attempts = self.ending == "out of time" and not self.initial_state.has_clock
        ending = "The work that remains needs more attempts." if is_out_of_attempts else ENDING_MESSAGES[self.ending]
        return f"The plan is played out in {counted(self.check_count, 'check')}. {ending}"


class Run(Struct, frozen=True):
    """A committed `auto` run."""

    ending: Ending
    chance: float  # of success, as planned at the start
    checks: int
    changes: tuple[Change, ...]  # over the whole run
    entries: tuple[Entry, ...]
    summary: Entry  # undoing it reverts the whole run
