"""A campaign for remote clients: the command dispatch, plus permissions, idempotency and out-of-process analysis."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import replace
from typing import Any, override

from repairbay.campaign.campaign import Campaign
from repairbay.campaign.commands.base import CampaignCommand
from repairbay.campaign.commands.export import Export
from repairbay.campaign.dispatch import CommandDispatcher
from repairbay.core.commands import Command, Move
from repairbay.core.errors import BadInput, RepairbayError
from repairbay.core.plan_results import Plan, Run
from repairbay.core.planning import Auto, PlanQuery
from repairbay.core.questions import Query
from repairbay.core.results import Entry
from repairbay.core.text import require_name
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.cancellation import CancellationToken
from repairbay.service.permissions import require_permission
from repairbay.service.preview import Preview, compute_preview
from repairbay.storage.seats import Seat, SeatStore


class _Rollback(Exception):
    """Aborts the transaction of a dry run."""


def can_write(command: Command) -> bool:
    """Return whether executing `command` can change the campaign."""
    return not command.read_only if isinstance(command, CampaignCommand) else isinstance(command, Move | Auto)


class CampaignService:
    """The web server's and the Discord bot's access to `campaign`. Its methods block, and are thread-safe."""

    def __init__(self, campaign: Campaign, analysis_pool: AnalysisProcessPool) -> None:
        self.campaign = campaign
        self.analysis_pool = analysis_pool
        self.seats = SeatStore(campaign.database)

    @property
    def last_entry_number(self) -> int:
        """A version number for the state: it increases with every entry, whichever process writes it."""
        with self.campaign.database.transaction():
            return self.campaign.ledger.get_last_number()

    @property
    def character_names(self) -> list[str]:
        state = self.campaign.state
        return list(state.get(state.worker_kind))

    def parse_command(self, verb: str, raw_arguments: Mapping[str, Any]) -> Command:
        return self.campaign.parse_command(verb, raw_arguments)

    def save_seat(self, seat: Seat) -> Seat:
        """Save `seat`, with its character names validated and spelled as in the state."""
        with self.campaign.database.transaction(writing=True):
            # A removed character stays assigned, because the removal can be undone.
            assigned_names = self.seats.get_seats().get(seat.name, Seat(seat.name)).characters
            valid_names = [*self.character_names, *assigned_names]
            characters = dict.fromkeys(require_name(name, valid_names, "character") for name in seat.characters)
            return self.seats.save_seat(replace(seat, characters=tuple(characters)))

    def authorize_command[C: Command](self, seat: Seat, command: C) -> C:
        """Return `command` with its references resolved, or raise an error if `seat` is not permitted to give it."""
        state = self.campaign.state
        command = command.resolve_references(state)
        require_permission(seat, command, state)
        return command

    def execute_command(
        self,
        seat: Seat,
        command: Command,
        idempotency_key: str | None = None,
        cancellation: CancellationToken | None = None,
    ) -> Any:
        """Execute `command` for `seat`, or return the result that `idempotency_key` has already produced.

        Once `cancellation` is cancelled, analysis stops and nothing is saved.
        """
        return _RemoteDispatcher(self, seat, idempotency_key, cancellation or CancellationToken()).dispatch_command(
            command
        )

    def compute_plan_steps(self, seat: Seat, query: PlanQuery, cancellation: CancellationToken) -> Plan:
        """Return the plan for `query` without waiting for its outlook, which is usable only if `has_outlook`."""
        with self.campaign.database.transaction():
            self.authorize_command(seat, query)
            state = self.campaign.state
        plan: Plan = self.analysis_pool.run_analysis(query, state, cancellation, with_outlook=False)
        return plan

    def export_file(self, seat: Seat, command: Export) -> bytes:
        """Return the exported file's content, which is binary for xlsx."""
        return self.authorize_command(seat, command).render_file(self.campaign)

    def validate_command(self, seat: Seat, command: Command) -> None:
        """Raise the error that `execute_command` would raise, without saving anything or running an analysis."""
        if isinstance(command, Query):
            self.authorize_command(seat, command)
        else:
            self.dry_run(lambda: self.execute_command(seat, command))

    def dry_run(self, operation: Callable[[], object]) -> None:
        """Call `operation` in a transaction that is always rolled back. Its exceptions propagate."""
        with suppress(_Rollback), self.campaign.database.transaction(writing=True):
            operation()
            raise _Rollback

    def preview_move(self, seat: Seat, move: Command) -> Preview:
        """Return the preview of `move` for `seat`. A refusal is returned in the preview, and not raised."""
        if not isinstance(move, Move):
            raise BadInput(f"{move.verb} has no preview.")
        try:
            return compute_preview(self.authorize_command(seat, move), self.campaign.ledger)
        except RepairbayError as error:
            return Preview(error.message)


class _RemoteDispatcher(CommandDispatcher):
    """Dispatches one request from `seat`."""

    def __init__(
        self, service: CampaignService, seat: Seat, idempotency_key: str | None, cancellation: CancellationToken
    ) -> None:
        super().__init__(service.campaign, seat.name)
        self._service, self._seat, self._cancellation = service, seat, cancellation
        self._scoped_key = None if idempotency_key is None else f"{seat.name}\n{idempotency_key}"

    @override
    def run_analysis(self, query: Query[Any, Any]) -> Any:
        with self.campaign.database.transaction():
            if self._find_stored_result(query):
                return None  # `execute` returns the stored result
            self._service.authorize_command(self._seat, query)
            state = self.campaign.state
        return self._service.analysis_pool.run_analysis(query, state, self._cancellation)

    @override
    def execute(self, command: Command, analysis_result: Any) -> Any:
        self.campaign = self._service.campaign  # a demo campaign can move from memory to a file during the analysis
        if not can_write(command):
            return super().execute(self._authorize_command(command), analysis_result)
        # One transaction covers the key, the permission and the write, so no other writer can invalidate them.
        with self.campaign.database.transaction(writing=True):
            if stored_result := self._find_stored_result(command):
                return stored_result
            self._cancellation.raise_if_cancelled()
            result = super().execute(self._authorize_command(command), analysis_result)
            if self._scoped_key is not None and isinstance(result, Entry | Run):
                self.campaign.ledger.store_idempotency_key(self._scoped_key, command, result)
            return result

    def _authorize_command(self, command: Command) -> Command:
        # A query was authorized before its analysis.
        return command if isinstance(command, Query) else self._service.authorize_command(self._seat, command)

    def _find_stored_result(self, command: Command) -> Entry | Run | None:
        if self._scoped_key is None:
            return None
        return self.campaign.ledger.find_idempotent_result(self._scoped_key, command)
