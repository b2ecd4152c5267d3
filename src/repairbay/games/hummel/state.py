"""Tanks, spare parts and settings."""

from copy import replace
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, Count, Duration, Name, Positive, about
from repairbay.core.records import Record
from repairbay.core.state import State

# A dice pool is the sum of two scores.
Score = Annotated[int, Meta(ge=0, le=limits.MAX_DICE // 2)]
TN = Annotated[int, Meta(ge=2, le=10)]


class Rules(Record, frozen=True):
    ones_fail: Annotated[bool, about("A botch fails the check.", source="game", rule="H1")] = True
    repair_minutes: Annotated[Duration, about("How long a repair takes.", source="page", rule="H2")] = 30
    repair_points: Annotated[Positive, about("DT restored by a pass.", source="page", rule="H2")] = 1
    tn_base: Annotated[
        Count, about("The number that both TNs start from.", source="page", rule="H2", label="base TN")
    ] = 11
    min_tn: Annotated[TN, about("The lowest TN.", source="page", rule="H2", label="min TN")] = 2
    max_tn: Annotated[TN, about("The highest TN.", source="page", rule="H2", label="max TN")] = 10
    botch_damage: Annotated[Count, about("DT that a botched repair costs.", rule="H3")] = 0
    triumph_bonus: Annotated[Count, about("Extra DT that a triumph restores.", rule="H3")] = 0
    sleep_minutes: Annotated[Duration, about("Sleep that restores all OST.", source="page", rule="H6")] = 240
    unwind_minutes: Annotated[Duration, about("How long unwinding takes.", source="page", rule="H7")] = 10
    unwind_points: Annotated[Positive, about("OST restored by a pass.", source="page", rule="H7")] = 1
    unwind_tn: Annotated[
        Literal["current", "damage"],
        about("What the unwinding TN adds: current OST or OST damage.", source="page", rule="H7", label="unwind TN"),
    ] = "current"
    noise_penalty: Annotated[Count, about("What noise adds to the unwinding TN.", source="page", rule="H9")] = 2
    noise_tn: Annotated[
        TN, about("The TN of the Buffer check against noise.", source="page", rule="H9", label="noise TN")
    ] = 6
    noise_successes: Annotated[int, Meta(ge=1, le=10), about("Dice that must reach that TN.", rule="H9")] = 1

    def __post_init__(self) -> None:
        if self.min_tn > self.max_tn:
            raise BadInput(f"The min TN is {self.min_tn}, which is above the max TN of {self.max_tn}.")


class Tank(Record, frozen=True, kw_only=True):
    max_dt: Annotated[Positive, about("Maximum Damage Threshold.", label="max DT")]
    dt: Annotated[Count, about("Current DT. Starts full.", label="DT")] = FULL
    max_ost: Annotated[Positive, about("Maximum OS Threshold.", label="max OST")]
    ost: Annotated[Count, about("Current OST. Starts full.", label="OST")] = FULL
    mechanicon: Annotated[Score, about("MechaniCon score.", form_help="", label="MechaniCon")] = 0
    dexterity: Annotated[Score, about("Dexterity score.", form_help="", label="Dexterity")] = 0
    mentality: Annotated[Score, about("Mentality score.", form_help="", label="Mentality")] = 0
    buffer: Annotated[Score, about("Buffer score.", form_help="", label="Buffer")] = 0
    unwind_failures: Annotated[Count, about("Failed unwindings in a row.")] = 0

    def __post_init__(self) -> None:
        self.settle_gauge("dt", "max_dt")
        self.settle_gauge("ost", "max_ost")


class Spares(Record, frozen=True, kw_only=True):
    count: Annotated[Count, about("Units in this lot.")] = 1
    fits: Annotated[tuple[Name, ...], about("The tanks that it fits.", refers=("tank",))]


class HummelState(State, frozen=True, kw_only=True):
    worker_kind: ClassVar[str] = "tank"

    rules: Rules = field(default_factory=Rules)
    tank: dict[Name, Tank] = {}
    spares: dict[Name, Spares] = {}

    def reset_for_battle(self) -> HummelState:
        """H8: reset every tank's count of failed unwindings. A new downtime does the same."""
        return replace(self, tank={name: replace(tank, unwind_failures=0) for name, tank in self.tank.items()})

    def reset_for_downtime(self) -> HummelState:
        return self.reset_for_battle()
