"""The moves that advance time and switch between downtime and battle (G2)."""

from copy import replace
from typing import Annotated, Any

from repairbay.core.commands import Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Duration, Elapsed, Name, about
from repairbay.core.form_spec import FormSpec
from repairbay.core.messages import Placeholder, Remedy
from repairbay.core.state import State
from repairbay.core.text import listing
from repairbay.core.timeline import Time, Work
from repairbay.core.units import WORKER_KIND


def require_clock(state: State) -> None:
    if not state.has_clock:
        raise Refused("G2", "This game has no clock. It counts attempts, and not time.")


def describe_idle_workers(state: State) -> str:
    """Return the workers who are free before the clock, each with the unused time, or "" if there are none."""
    idle_minutes = {name: state.clock - state.time.free(name) for name in state.get(state.worker_kind)}
    return listing(
        (f"{name} ({format_duration(minutes)})" for name, minutes in idle_minutes.items() if minutes), most=8
    )


class Downtime[S: State](Move[S], frozen=True, kw_only=True):
    """Begin a downtime, with or without a deadline."""

    verb, group, example, is_rebasable = "downtime", "time", "downtime 6h", True
    form_spec = FormSpec(title="Begin a downtime")

    duration: Annotated[
        Duration | None, about("How long it lasts. Leave out for no deadline.", positional=True, requires_clock=True)
    ] = None

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        now = state.clock
        deadline, headline = None, "A downtime begins."
        if self.duration:
            require_clock(state)
            deadline, headline = now + self.duration, f"A downtime of {format_duration(self.duration)} begins."
        time = Time(now, began=now, deadline=deadline, settled=now)
        return Outcome(state.put(("time",), time).reset_for_downtime(), headline)


class Battle[S: State](Move[S], frozen=True, kw_only=True):
    """End the downtime with a battle."""

    verb, group, example, is_rebasable = "battle", "time", "battle", True
    form_spec = FormSpec(title="Start a battle")

    after: Annotated[
        Elapsed | None,
        about("An ambush this far into the downtime. Only what was done by then counts.", requires_clock=True),
    ] = None

    def compute_start_minute(self, state: State) -> int:
        """Return the minute at which the battle starts. An ambush can start before the clock."""
        if self.after is not None:
            require_clock(state)
        if state.time.battle:
            raise Refused("G2", t"A battle is already on. When it is over, begin a {Remedy('downtime')}.")
        return state.clock if self.after is None else state.time.began + self.after

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        time = replace(state.time.synchronize_workers(self.compute_start_minute(state)), battle=True, deadline=None)
        headline = "A battle begins."
        if self.after is not None:
            headline = f"Ambush, {format_duration(self.after)} into the downtime!"
        return Outcome(state.put(("time",), time).reset_for_battle(), headline)


class Wait[S: State](Move[S], frozen=True, kw_only=True):
    """Let time pass, for everyone or for one worker."""

    verb, group, example, requires_clock = "wait", "time", "wait 2h", True
    form_spec = FormSpec(title="Let time pass")

    duration: Annotated[Elapsed, about("How long. 0m only brings everyone up to the clock.", positional=True)]
    by: Annotated[Name | None, about("Only this worker stands idle.", refers=(WORKER_KIND,))] = None

    def actors(self, state: S) -> tuple[str, ...]:
        return (self.by,) if self.by else ()

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        require_clock(state)
        start = state.time.free(self.by) if self.by else state.clock
        if not self.duration:
            if self.by or state.time.settled == state.clock:
                raise Refused("G4", "A wait of no time would change nothing.")
            return Outcome(state.synchronize_workers(), "The party waits until all the work so far is over.")
        work = Work("waiting", start, start + self.duration, self.actors(state))
        state = state.doing(work)
        headline = f"{self.by or 'The party'} waits for {format_duration(self.duration)}."
        return Outcome(state if self.by else state.synchronize_workers(), headline, work=work)


class Extend[S: State](Move[S], frozen=True, kw_only=True):
    """Move the deadline."""

    verb, group, example, requires_clock = "extend", "time", "extend 2h", True
    form_spec = FormSpec(title="Move the deadline")

    duration: Annotated[Duration, about("By how much.", positional=True)]
    sooner: Annotated[bool, about("Bring it forward instead.")] = False

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        require_clock(state)
        if state.time.deadline is None:
            remedy = Remedy("downtime", "6h")
            raise Refused("G2", t"There is no deadline to move. Begin a downtime that has one with {remedy}.")
        deadline = state.time.deadline + (-self.duration if self.sooner else self.duration)
        if self.sooner and deadline < state.clock:
            remedy = Remedy("battle", after=Placeholder("DURATION"))
            raise Refused("G2", t"Work already entered runs past that. To cut it short, use {remedy}.")
        headline = f"The deadline comes {format_duration(self.duration)} {'sooner' if self.sooner else 'later'}."
        return Outcome(state.update("time", deadline=deadline), headline)


TIME_MOVES: tuple[type[Move[Any]], ...] = (Downtime, Battle, Wait, Extend)
