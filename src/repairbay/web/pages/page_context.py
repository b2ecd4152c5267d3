"""The context of one page request: a snapshot of the campaign, and the commands that the seat is offered."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from pkgutil import resolve_name
from typing import Any

from repairbay.campaign import registry
from repairbay.core.commands import Command, Move
from repairbay.core.errors import NotAllowed
from repairbay.core.fields import Field, get_fields
from repairbay.core.game import Game, Layout
from repairbay.core.questions import AskOdds
from repairbay.core.results import Entry
from repairbay.core.text import normalize_name
from repairbay.core.units import PARTY, WORKER_KIND, Unit, get_unit_kinds, index_units_by_label, list_referable_names
from repairbay.service.campaign_service import CampaignService
from repairbay.service.permissions import require_permission
from repairbay.storage.ledger import Ledger
from repairbay.storage.seats import Seat
from repairbay.web.demo_campaigns import DemoCampaignService

RECENT_ENTRY_COUNT = 6
DEFAULT_UNIT_LIMIT = 30  # cards of each kind; a higher limit slows the refresh that every client makes after a roll


@cache
def load_layout(game: Game[Any]) -> Layout[Any] | None:
    return resolve_name(game.layout) if game.layout else None


@cache
def _get_offered_commands(game: Game[Any]) -> dict[str, type[Command]]:
    return {
        verb: command
        for verb, command in registry.get_commands(game).items()
        if registry.is_offered(game, command) and not registry.requires_file(command)
    }


@cache
def _has_no_actors(command: type[Command]) -> bool:
    """Return whether `command` is no character's action, so that its permission is the same for every unit."""
    return command.actors is Move.actors if issubclass(command, Move) else issubclass(command, AskOdds)


@lru_cache(1)
def _read_recent_entries(ledger: Ledger, last_number: int) -> tuple[list[Entry], str]:
    """Return the latest entries, newest first, and the role of the newest. Cached, since reads queue behind rolls."""
    entries = ledger.list_entries(last_number - RECENT_ENTRY_COUNT + 1, last_number)
    return entries[::-1], ledger.get_role(last_number)


class PageContext:
    """Templates see this as `visit`."""

    def __init__(self, service: CampaignService, seat: Seat, search: str = "", *, show_all: bool = False) -> None:
        self.service, self.seat, self.search = service, seat, search
        self.unit_limit = None if show_all else DEFAULT_UNIT_LIMIT
        self.campaign = service.campaign
        self.is_demo = isinstance(service, DemoCampaignService)
        self.game = self.campaign.game
        self.layout = load_layout(self.game)
        ledger = self.campaign.ledger
        with self.campaign.database.transaction():
            self.state, self.last_entry_number = ledger.get_state(), ledger.get_last_number()
            self.recent_entries, self._last_entry_role = _read_recent_entries(ledger, self.last_entry_number)
        self.commands = _get_offered_commands(self.game)
        self._permission_cache: dict[str, bool] = {}
        self._default_arguments: dict[type[Command], dict[str, Any]] = {}

    @cached_property
    def units(self) -> dict[str, Unit]:
        return index_units_by_label(self.state)

    def found[T](self, units: Mapping[str, T], owner_field: str = "") -> list[tuple[str, T]]:
        """Filter `units` by the search text, and return up to `unit_limit` (name, unit) pairs, the seat's own first.

        `owner_field` names the field that holds a unit's character. By default, the unit is the character.
        """
        search = normalize_name(self.search)
        matches = [(name, unit) for name, unit in units.items() if search in normalize_name(name)]
        matches.sort(key=lambda match: getattr(match[1], owner_field, match[0]) not in self.seat.characters)
        return matches[: self.unit_limit]

    @property
    def is_party_empty(self) -> bool:
        return self.units.keys() <= {PARTY}

    @property
    def present_kinds(self) -> set[str]:
        return {unit.kind.name for unit in self.units.values()}

    @property
    def exceeds_unit_limit(self) -> bool:
        kinds = get_unit_kinds(type(self.state))
        return any(len(self.state.get(name)) > DEFAULT_UNIT_LIMIT for name, kind in kinds.items() if not kind.parent)

    def list_entries(self, last_number: int, count: int) -> list[Entry]:
        """Return the `count` entries that end at `last_number`, newest first."""
        with self.campaign.database.transaction():
            return self.campaign.ledger.list_entries(last_number - count + 1, last_number)[::-1]

    def get_entry_role(self, number: int) -> str:
        """Return the ledger role of entry `number`. "standing" can be undone; only the latest undo is "redoable"."""
        if number == self.last_entry_number:
            return self._last_entry_role
        with self.campaign.database.transaction():
            role = self.campaign.ledger.get_role(number)
            return "spent" if role == "redoable" and self.campaign.ledger.find_latest_number(role) != number else role

    def iter_unit_commands(self, name: str) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield (verb, arguments) for each command that takes the kind of the unit `name` as a positional argument."""
        kind = self.units[name].kind.name if name in self.units else None
        for verb, command in self.commands.items():
            for field in get_fields(command).values():
                if field.positional and kind in field.refers:
                    yield verb, {field.name: name}

    def is_worker_field(self, field: Field) -> bool:
        """Return whether `field` names who does the work, as opposed to its target."""
        return not field.positional and field.refers in ((WORKER_KIND,), (self.state.worker_kind,))

    def is_allowed(self, verb: str, arguments: Mapping[str, Any] | None = None) -> bool:
        """Return whether the seat may run `verb` with some completion of the partial `arguments`."""
        if verb not in self.commands:
            return False
        if self.seat.role == "gm":
            return True
        is_cacheable = bool(arguments and "dice" not in arguments)
        if is_cacheable and verb in self._permission_cache:
            return self._permission_cache[verb]
        command = self.commands[verb]
        is_allowed = any(map(self._has_permission, self._iter_completions(command, arguments or {})))
        if is_cacheable and _has_no_actors(command):
            self._permission_cache[verb] = is_allowed
        return is_allowed

    def _build_default_arguments(self, command: type[Command]) -> dict[str, Any]:
        """Return None for each required field of `command`, and the seat's own character as its worker."""
        fields = get_fields(command)
        arguments: dict[str, Any] = {name: None for name, field in fields.items() if field.required}
        for name, field in fields.items():
            if issubclass(command, Move) and self.is_worker_field(field):
                workers = self.seat.characters[:1] or tuple(list_referable_names(self.state, field)[:1])
                arguments[name] = workers if field.descriptor.is_list else next(iter(workers), None)
        return arguments

    def _iter_completions(self, command: type[Command], arguments: Mapping[str, Any]) -> Iterable[Command]:
        """Return `command` with `arguments`, once for each unit that its first unset required reference can name."""
        fields = get_fields(command)
        if command not in self._default_arguments:
            self._default_arguments[command] = self._build_default_arguments(command)
        values = self._default_arguments[command] | {name: value for name, value in arguments.items() if name in fields}
        unset = (field for field in fields.values() if field.required and field.refers and values[field.name] is None)
        subject = next(unset, None)
        if subject is None:
            return [command(**values)]
        return (command(**values | {subject.name: name}) for name in list_referable_names(self.state, subject))

    def _has_permission(self, command: Command) -> bool:
        try:
            require_permission(self.seat, command, self.state)
        except NotAllowed:
            return False
        return True
