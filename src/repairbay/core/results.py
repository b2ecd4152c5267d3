"""The result types of commands. Each field is also a field of the command's JSON output."""

from copy import replace
from typing import Any

from msgspec import Struct, structs

from repairbay.core.commands import SuggestedCommand
from repairbay.core.dice import Roll
from repairbay.core.diff import Change
from repairbay.core.fields import Source
from repairbay.core.timeline import Work


class Revision(Struct, frozen=True, omit_defaults=True):
    """An entry's effect, recomputed when an earlier entry was undone. An optional field is None if it is unchanged."""

    changes: tuple[Change, ...]
    work: Work | None
    headline: str | None = None
    notices: tuple[str, ...] | None = None
    clock: int | None = None


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One numbered entry of the ledger."""

    number: int
    command: tuple[str, ...]  # argv
    given_by: str  # the author
    entered: str  # the wall-clock time, in UTC
    headline: str
    clock: int  # the game time after this entry, in minutes
    passed: bool | None = None
    working: tuple[str, ...] = ()
    rolls: tuple[Roll, ...] = ()
    typed: bool = False  # the faces were entered from physical dice
    changes: tuple[Change, ...] = ()
    work: Work | None = None
    rulings: tuple[str, ...] = ()
    calls: tuple[SuggestedCommand, ...] = ()
    takes_back: tuple[int, ...] = ()  # the entries that this one reverts
    sums_up: tuple[int, ...] = ()  # the first and last entry of the `auto` run that this one summarizes
    taken_back_by: int | None = None  # the active undo or ambush that reverts this entry
    notices: tuple[str, ...] = ()  # side effects that the user must see
    alternative: SuggestedCommand | None = None  # offered when this entry is undone
    revision: Revision | None = None  # like `taken_back_by`, set when the entry is loaded

    def apply_revision(self) -> Entry:
        """Return the entry for display: with the totals and times that it has without the entries undone before it."""
        if self.revision is None:
            return self
        fields = {name: value for name, value in structs.asdict(self.revision).items() if value is not None}
        revised = replace(self, **fields, revision=None)
        if revised == replace(self, revision=None):
            return revised
        return replace(revised, notices=(*revised.notices, "Recalculated after an earlier entry was undone."))


class Log(Struct, frozen=True):
    entries: tuple[Entry, ...]
    earlier: int  # the number of entries before these


class BackupResult(Struct, frozen=True):
    file: str
    entries: int
    beside: bool  # the backup is in the campaign's directory, which now holds two campaigns


class IntegrityCheckResult(Struct, frozen=True):
    """The result of a passed integrity check. A failed check raises an error instead."""

    file: str | None
    entries: int


class Setting(Struct, frozen=True):
    value: Any
    default: Any
    source: Source  # of the default
    rule: str
    help: str
    choices: tuple[str, ...]


class Settings(Struct, frozen=True):
    settings: dict[str, Setting]
