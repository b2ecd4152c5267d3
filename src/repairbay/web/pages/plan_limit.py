"""Keeps the limit and the threshold typed on the Plan page fixed while the plan is followed.

`within` and `checks` count from now, so asking again would restart them. The page's URL therefore records where
in the log the limit was typed, and the entries since then give what is left of it. Asking again would likewise
impose `enough` afresh, so the URL also records the `price` with which the first plan met it.
"""

from collections import Counter
from contextlib import suppress
from copy import replace
from typing import Any, NamedTuple
from zlib import crc32

from repairbay.core.builtin_commands.damage import DamageMove
from repairbay.core.builtin_commands.time_moves import Battle, Downtime
from repairbay.core.fields import get_fields
from repairbay.core.planning import PlanQuery, PlanQueryBase
from repairbay.core.results import Entry
from repairbay.web.pages.labels import FormParameters, argv_to_parameters
from repairbay.web.pages.page_context import PageContext

ANCHOR_PARAMETER = "_anchor"
PRICE_PARAMETER = "_price"  # page.js adds it, since only the answer knows it


class LimitAnchor(NamedTuple):
    limit: int  # as typed: minutes, or attempts
    entry_number: int  # of the last entry before it was typed
    clock: int

    def __str__(self) -> str:
        return ".".join(map(str, self))


class PriceAnchor(NamedTuple):
    price: float
    entry_number: int  # of the last entry before it was computed
    checksum: int  # of the typed query

    def __str__(self) -> str:
        return "_".join(map(str, self))


def compute_checksum(query: PlanQueryBase[Any]) -> int:
    return crc32(repr(query.to_argv()).encode())


def find_price_anchor(
    context: PageContext, query: PlanQueryBase[Any], parameters: FormParameters
) -> PriceAnchor | None:
    """Return the anchor in `parameters` if it is for `query`, and its plan has been started and not interrupted."""
    try:
        price, entry_number, checksum = parameters[PRICE_PARAMETER][0].split("_")
        anchor = PriceAnchor(float(price), int(entry_number), int(checksum))
    except KeyError, ValueError:
        return None
    is_valid = 0 <= anchor.price <= 1 and 0 <= anchor.entry_number < context.last_entry_number
    if not is_valid or anchor.checksum != compute_checksum(query):
        return None
    verbs = {entry.command[0] for entry in _list_entries_since(context, anchor.entry_number) if _is_active(entry)}
    return anchor if verbs and verbs.isdisjoint((*_get_restarting_verbs(context), DamageMove.verb)) else None


def _list_entries_since(context: PageContext, entry_number: int) -> list[Entry]:
    return context.list_entries(context.last_entry_number, context.last_entry_number - entry_number)[::-1]


def _is_active(entry: Entry) -> bool:
    return not entry.taken_back_by and not entry.takes_back


def _get_restarting_verbs(context: PageContext) -> tuple[str, ...]:
    """Return the verbs that start the plan afresh. With no clock, `downtime` only grants the plan's attempts."""
    return (Battle.verb, Downtime.verb) if context.state.has_clock else (Battle.verb,)


def resolve_anchor(context: PageContext, query: PlanQueryBase[Any], parameters: FormParameters) -> LimitAnchor | None:
    """Return the anchor in `parameters` if it matches the limit of `query`, else a new one. None means no limit."""
    limit = query.within if context.state.has_clock else query.checks
    if limit is None:
        return None
    with suppress(KeyError, TypeError, ValueError):
        anchor = LimitAnchor(*map(int, parameters[ANCHOR_PARAMETER][0].split(".")))
        if anchor.limit == limit and 0 <= anchor.entry_number <= context.last_entry_number and anchor.clock >= 0:
            return anchor
    return LimitAnchor(limit, context.last_entry_number, context.state.clock)


def deduct_progress(context: PageContext, query: PlanQuery, anchor: LimitAnchor) -> PlanQuery:
    """Return `query` with what is left of its limit after the entries since `anchor`."""
    entries = _list_entries_since(context, anchor.entry_number)
    # Undoing work from before the anchor moves the clock back, and the limit with it.
    start = min([anchor.clock, context.state.clock, *(entry.clock for entry in entries)])
    work_entries: list[Entry] = []
    for entry in entries:
        if entry.taken_back_by:
            continue
        if entry.command[0] in _get_restarting_verbs(context):
            start, work_entries = entry.clock, []
        elif entry.work or entry.rolls:
            work_entries.append(entry)
    # A wait or a journey uses up the limit too.
    if not work_entries and context.state.clock <= start:
        return query
    if context.state.has_clock:
        return replace(query, within=None, until=start + anchor.limit)
    attempt_counts = Counter(
        name for entry in work_entries if (name := _get_target_name(context, entry)) in context.units
    )
    return replace(
        query, attempts={name: max(anchor.limit - count, 0) for name, count in sorted(attempt_counts.items())}
    )


def _get_target_name(context: PageContext, entry: Entry) -> str:
    """Return the name of the unit that the work of `entry` was done on, or ""."""
    command = context.commands.get(entry.command[0])
    if command is None or command.group != "work":
        return ""
    arguments = argv_to_parameters(context.game, entry.command)
    names = (name for name, field in get_fields(command).items() if field.positional and name in arguments)
    return next((arguments[name][0] for name in names), "")
