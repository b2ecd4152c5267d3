"""Creates a campaign with a long log in seconds, by playing one cycle of commands and copying its entries."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import replace
from itertools import product
from pathlib import Path
from typing import Any

import repairbay
from repairbay.campaign.factory import RosterSource
from repairbay.core.fields import get_fields
from repairbay.core.units import get_own_fields, index_units_by_label

Arguments = dict[str, Any]


def create_long_campaign(path: Path, roster: RosterSource, entry_count: int) -> Path:
    """Create a file with `entry_count` entries, whose state is `roster` with at most one field raised by 1.

    A cycle is a repair, its undo, and a field adjusted up and down. The last entry can be undone.
    """
    with repairbay.new(path, roster, seed=0) as campaign, campaign.database.transaction(writing=True):
        if entry_count >= 4:
            with suppress(LookupError):
                run_first_allowed(campaign, "repair", iter_repair_arguments(campaign))
                campaign.undo()
            _alternate_adjustments(campaign, 2)
            _copy_entries(campaign, entry_count // campaign.ledger.get_last_number())
        _alternate_adjustments(campaign, entry_count - campaign.ledger.get_last_number())
        assert campaign.path
        return campaign.path


def iter_repair_arguments(campaign: repairbay.Campaign) -> Iterator[Arguments]:
    """Yield every combination of suggested values for the required fields of `repair`, allowed or not."""
    command = campaign.commands["repair"]
    fields = [field for field in get_fields(command).values() if field.required]
    for values in product(*(command.list_suggestions(field, campaign.state) for field in fields)):
        yield {field.name: value for field, value in zip(fields, values, strict=True)}


def run_first_allowed(campaign: repairbay.Campaign, verb: str, candidates: Iterable[Arguments]) -> Arguments:
    """Run `verb` with the first of `candidates` that the rules allow, and return those arguments."""
    for arguments in candidates:
        with suppress(repairbay.RepairbayError):
            campaign.run(verb, arguments)
            return arguments
    raise LookupError(f"This party allows no {verb}.")


def _alternate_adjustments(campaign: repairbay.Campaign, count: int) -> None:
    """Add `count` entries that adjust one numeric field by +1, -1, +1 and so on."""
    if count <= 0:
        return
    candidates = (
        {"name": label, name: 1}
        for label, unit in index_units_by_label(campaign.state).items()
        for name, field in get_own_fields(unit.kind).items()
        if field.descriptor.is_number and not name.startswith("max_")
    )
    increment = run_first_allowed(campaign, "adjust", candidates)
    for index in range(1, count):
        campaign.run("adjust", {key: value if key == "name" else (-1) ** index for key, value in increment.items()})


def _copy_entries(campaign: repairbay.Campaign, cycle_count: int) -> None:
    """Repeat the whole log until it holds `cycle_count` copies."""
    cycle_length = campaign.ledger.get_last_number()
    rows = campaign.database.connection.execute("SELECT role, move FROM entry ORDER BY number").fetchall()
    cycle = list(zip(campaign.ledger.list_entries(1, cycle_length), rows, strict=True))
    for offset in range(cycle_length, cycle_length * cycle_count, cycle_length):
        for entry, (role, move) in cycle:
            duplicate = replace(
                entry,
                number=entry.number + offset,
                headline=entry.headline.replace("#1 ", f"#{1 + offset} "),
                takes_back=tuple(number + offset for number in entry.takes_back),
                taken_back_by=None,
            )
            campaign.ledger.insert_entry(duplicate, role, move)
