"""Kites: flyers patch torn sails between flights."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec import field

from repairbay.core.board import Gauge, Row, Section
from repairbay.core.chance import Spread, every_outcome, mapped
from repairbay.core.commands import Faces, Move, Outcome
from repairbay.core.dice import Dice, Lowest
from repairbay.core.errors import Refused
from repairbay.core.fields import FULL, Count, Duration, Modifier, Name, Positive, about
from repairbay.core.game import Game
from repairbay.core.jobs import Job, Step
from repairbay.core.planning import Brief, planning
from repairbay.core.planning import Gauge as PlanGauge
from repairbay.core.questions import AskOdds
from repairbay.core.records import Record
from repairbay.core.state import State
from repairbay.core.workshop import Schedule, Task, Track, Workshop, always, job_effects, short_of


class Rules(Record, frozen=True):
    tn: Annotated[Positive, about("What a d6 and Sewing must reach.", source="page", rule="K1")] = 5
    patch_minutes: Annotated[Duration, about("How long a patch takes.", rule="K1")] = 20


class Flyer(Record, frozen=True):
    sewing: Annotated[Modifier, about("Added to the d6.")] = 0


class Kite(Record, frozen=True):
    max_sail: Annotated[Positive, about("Panels in the sail.")]
    sail: Annotated[Count, about("Panels that are whole. Starts full.")] = FULL

    def __post_init__(self) -> None:
        self.settle_gauge("sail", "max_sail")


class KitesState(State, frozen=True, kw_only=True):
    worker_kind: ClassVar[str] = "flyer"

    rules: Rules = field(default_factory=Rules)
    flyer: dict[Name, Flyer] = {}
    kite: dict[Name, Kite] = {}


def roll_patched_panels(dice: Dice, settings: Rules, sewing: int) -> int:
    """Return the number of panels that one sewing check repairs (K1)."""
    return 1 if dice.roll(Lowest(1, 6), "sewing check") + sewing >= settings.tn else 0


class Repair(Move[KitesState], frozen=True, kw_only=True):
    """Try to patch one panel of a kite's sail."""

    verb, group, example = "repair", "work", "repair Swallow --by Ada"

    kite: Annotated[Name, about("The kite.", positional=True, refers=("kite",))]
    by: Annotated[Name, about("Who sews.", refers=("flyer",))]
    dice: Faces = None

    def actors(self, state: KitesState) -> tuple[str, ...]:
        return (self.by,)

    def play(self, state: KitesState, dice: Dice) -> Outcome[KitesState]:
        state.time.require_peace("patching")
        kite, sewing = state.kite[self.kite], state.flyer[self.by].sewing
        if kite.sail == kite.max_sail:
            raise Refused("K1", f"{self.kite} has no torn panel.")
        work = state.time.book(f"patching {self.kite}", state.rules.patch_minutes, [self.by], self.kite)
        panels = roll_patched_panels(dice, state.rules, sewing)
        return Outcome(
            state.update("kite", self.kite, sail=kite.sail + panels).doing(work),
            f"{self.by} {'patches' if panels else 'fails to patch'} {self.kite}.",
            working=(f"Check: d6 + {sewing} Sewing against {state.rules.tn}",),
            work=work,
            passed=panels > 0,
        )


class PatchJob(Job):
    def __init__(self, state: KitesState, move: Repair) -> None:
        kite = state.kite[move.kite]
        self.move, self.way, self.minutes = move, f"by {move.by}", state.rules.patch_minutes
        self.target, self.gauge, self.level, self.whole = move.kite, "sail", kite.sail, kite.max_sail
        self._rules, self._sewing = state.rules, state.flyer[move.by].sewing

    def check(self, terms: Any) -> Spread[Step]:
        distribution = every_outcome(lambda dice: roll_patched_panels(dice, self._rules, self._sewing))
        return mapped(distribution, lambda panels: Step(panels, passed=panels > 0))


class OddsQuery(AskOdds[KitesState], frozen=True, kw_only=True):
    """Give the odds of patching a kite until its sail is whole."""

    example = "odds Swallow --by Ada --within 2h"

    kite: Annotated[Name, about("The kite.", positional=True, refers=("kite",))]
    by: Annotated[Name, about("Who sews.", refers=("flyer",))]

    def job(self, state: KitesState) -> Job:
        return PatchJob(state, Repair(kite=self.kite, by=self.by))


def build_workshop(state: KitesState, brief: Brief) -> Workshop:
    schedule, tracks = Schedule.of(state.time, state.rules.patch_minutes), []
    gauges = [PlanGauge(name, "sail", kite.sail, kite.max_sail) for name, kite in state.kite.items()]
    for gauge, goal in brief.goals(gauges).items():
        moves = [Repair(kite=gauge.unit, by=name) for name in state.flyer if name not in brief.asked.without]
        tasks = [build_task(state, move, goal, schedule) for move in moves]
        read_track = partial(get_track_state, gauge.unit)
        tracks.append(Track(gauge.unit, read_track(state), short_of(goal), read_track, tasks))
    return Workshop(schedule, tracks)


def get_track_state(kite: str, state: KitesState) -> tuple[int, None]:
    """Return the state of the track for `kite`: the job's level and phase."""
    return state.kite[kite].sail, None


def build_task(state: KitesState, move: Repair, goal: int, schedule: Schedule) -> Task:
    effects = job_effects(PatchJob(state, move), goal)
    periods = schedule.fitting(max(state.time.free(move.by), state.time.open(move.kite)))
    return Task(f"{move.by} patches {move.kite}", effects, always(move), periods, workers=(move.by,), obvious=1)


def build_board(state: KitesState) -> list[Section]:
    rows = (Row(name, (Gauge("Sail", kite.sail, kite.max_sail),)) for name, kite in state.kite.items())
    return [Section("Kites", tuple(rows))]


GAME = Game(
    name="kites",
    title="Kites",
    state=KitesState,
    moves=(Repair,),
    questions=(OddsQuery, *planning(build_workshop, "--within 2h")),
    board=build_board,
    sample=Path(__file__).with_name("sample.toml"),
)
