"""One repair or rest, repeated, as a game describes it to odds and plans.

A job is a Markov process. Its state is a level, such as a tank's DT, and a phase, which holds whatever else the next
check depends on. A higher level is always better, so for a gauge that counts damage the level is its negative.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from msgspec import Struct

from repairbay.core.chance import Spread
from repairbay.core.commands import Move
from repairbay.core.errors import Refused


class Step(Struct, frozen=True):
    """One outcome of a check: a transition of the job's Markov chain."""

    shift: int  # added to the level, which is then clamped to the job's range (G5)
    passed: bool
    phase: Hashable = None
    uses: bool = False  # whether it consumes one unit of stock


class Stop(Struct, frozen=True):
    """The reason that the rules refuse the next check, which makes the state absorbing."""

    reason: str


class Fabrication(Struct, frozen=True):
    """How a worker makes the items for each unit of stock after `owned_units`, just before its first check."""

    owned_units: int
    first_item_count: int  # for the first unit made, which leftover items may partly cover
    items_per_unit: int
    minutes_per_item: int
    cost_per_item: dict[str, int]  # by resource

    def count_items(self, unit_count: int) -> int:
        """Return the items made for the first `unit_count` units of stock."""
        made_units = unit_count - self.owned_units
        return self.first_item_count + (made_units - 1) * self.items_per_unit if made_units > 0 else 0


class Job:
    """The transition model of one move, repeated. A subclass sets the attributes and implements `check`."""

    move: Move[Any]  # the first check, as a command
    target: str
    gauge: str  # display name of the level
    way: str  # display text for the worker and method: "by Bison, with spare parts"
    level: int
    whole: int  # the level when undamaged
    phase: Hashable = None
    min_level = 0
    max_level: int | None = None  # by default `whole`
    detour: Move[Any] | None = None  # a prerequisite move, if the job assumes another location
    detour_caveat = ""  # what the figures omit because of `detour`, as a short phrase
    barred: Stop | None = None  # set if the first check is refused

    minutes = 0  # duration of one check
    completed_minutes = 0  # already spent on the first check
    attempt_limit: int | None = None  # attempts left, in a game with no clock

    stock: int | None = None  # units available, if a check cannot start without one
    out_of_stock_reason = ""
    stock_arrival_times: Sequence[int] = ()  # the minute at which each unit is available, if some are being made

    # These describe a shortage: `out_of_stock_reason` is also the reason of any `Stop` that restocking could lift.
    restock_action: str = ""  # what restocking would do: "buying the materials"; empty if the rules have no way
    restock_refusal: str = ""  # why it is impossible in this state
    # These are set only on a job that restocks.
    restock_move: Move[Any] | None = None  # the purchase or fabrication that the first check needs
    fabrication: Fabrication | None = None  # `stock` includes what it can make
    fabrication_note: str = ""  # describes `fabrication`; shown only if the stock can run out
    buys_stock = False  # whether `compute_purchase_cost` applies

    notes: tuple[str, ...] = ()  # assumptions and rulings that the answer rests on

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        """Return a key for all that the next check depends on, or why it is refused. `check` is cached by this key."""
        return None

    def check(self, terms: Any) -> Spread[Step]:
        """Return the distribution of one check's outcomes, with integer weights, for a key from `terms`."""
        raise NotImplementedError

    def uses(self, points: float, units: float) -> dict[str, float]:
        """Return the amount of each resource spent in gaining `points` levels with `units` units of stock."""
        return {}

    def compute_purchase_cost(self, level: int) -> int:
        """Return the total coins spent on stock by the time that a check can start at `level`."""
        return 0

    def compute_setup_minutes(self, unit_count: int) -> int:
        """Return the total minutes of fabrication for the first `unit_count` units of stock."""
        return self.fabrication.count_items(unit_count) * self.fabrication.minutes_per_item if self.fabrication else 0


def catch_refusal(validate: Callable[..., object], *arguments: object) -> Stop | None:
    """Call `validate` with `arguments`, and return a `Stop` if it raises `Refused`."""
    try:
        validate(*arguments)
    except Refused as error:
        return Stop(error.message)
    return None
