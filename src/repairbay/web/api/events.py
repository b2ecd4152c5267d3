"""Server-sent events that notify clients of changes to the campaign or to their seat.

Other processes can write the campaign file without any notification, so one task polls it for all subscribers.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from copy import replace
from dataclasses import dataclass, field

from litestar import get
from litestar.di import NamedDependency
from litestar.response import ServerSentEvent, ServerSentEventMessage

from repairbay.core.errors import RepairbayError
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.seats import Seat
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedSeat, WebRequest

POLL_INTERVAL_SECONDS = 0.15  # trades notification latency against database reads
HEARTBEAT_INTERVAL_SECONDS = 10.0  # must stay well below the timeout after which the pages reconnect
RECONNECT_DELAY_MILLISECONDS = 1000
NULL_DATA = "null"  # EventSource drops an event that has no data


@dataclass(frozen=True)
class CampaignSnapshot:
    """The values whose changes a subscriber is notified of."""

    entry_number: int | None  # None if no campaign is open
    seat: Seat | None  # None if the subscriber's key is no longer valid
    service: CampaignService | None  # changes when the demo switches games
    is_readable: bool = True  # if False, the other fields hold the last values that could be read


@dataclass(eq=False)
class Subscriber:
    key: str | None
    snapshot: CampaignSnapshot
    changed_event: asyncio.Event = field(default_factory=asyncio.Event)


class ChangePoller:
    """Polls the campaign while there are subscribers, and wakes those whose snapshot has changed."""

    def __init__(self, app_state: AppState) -> None:
        self._app_state = app_state
        self._subscribers: set[Subscriber] = set()
        self._poll_task: asyncio.Task[None] | None = None

    async def generate_events(self, key: str | None, seat: Seat) -> AsyncIterator[ServerSentEventMessage]:
        """Yield the events for the client that `key` authenticated as `seat`, until revocation or shutdown."""
        app_state = self._app_state
        entry_number = None
        with suppress(RepairbayError):  # the first poll reports it
            entry_number, _ = await app_state.run_in_database_thread(self._read_campaign, set())
        previous = CampaignSnapshot(entry_number, seat, app_state.service)
        subscriber = Subscriber(key, previous)
        self._subscribers.add(subscriber)
        if self._poll_task is None or self._poll_task.done():
            self._poll_task = asyncio.create_task(self._poll_campaign())
        try:
            yield ServerSentEventMessage(_encode_entry_number(entry_number), retry=RECONNECT_DELAY_MILLISECONDS)
            while not app_state.is_closing and previous.seat is not None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(subscriber.changed_event.wait(), HEARTBEAT_INTERVAL_SECONDS)
                subscriber.changed_event.clear()
                if app_state.is_closing:
                    return
                current = subscriber.snapshot
                for event in _list_events(previous, current):
                    yield event
                previous = current
        finally:
            self._subscribers.discard(subscriber)

    async def _poll_campaign(self) -> None:
        app_state = self._app_state
        while self._subscribers and not app_state.is_closing:
            subscribers = list(self._subscribers)
            keys = [subscriber.key for subscriber in subscribers]
            try:
                entry_number, seats_by_key = await app_state.run_in_database_thread(self._read_campaign, set(keys))
                snapshots = [CampaignSnapshot(entry_number, seats_by_key[key], app_state.service) for key in keys]
            except RepairbayError:
                snapshots = [replace(subscriber.snapshot, is_readable=False) for subscriber in subscribers]
            for subscriber, snapshot in zip(subscribers, snapshots, strict=True):
                if snapshot != subscriber.snapshot:
                    subscriber.snapshot = snapshot
                    subscriber.changed_event.set()
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
        for subscriber in self._subscribers:
            subscriber.changed_event.set()

    def _read_campaign(self, keys: set[str | None]) -> tuple[int | None, dict[str | None, Seat | None]]:
        """Return the last entry number and the seat of each of `keys`, read in one transaction."""
        service = self._app_state.service
        with service.campaign.database.transaction() if service else nullcontext():
            entry_number = service.last_entry_number if service else None
            return entry_number, {key: self._app_state.authenticate_key(key) for key in keys}


def _list_events(previous: CampaignSnapshot, current: CampaignSnapshot) -> list[ServerSentEventMessage]:
    """Return the events that describe the change from `previous` to `current`, or a heartbeat if there is none."""
    if current.seat is None:
        return [ServerSentEventMessage(NULL_DATA, event="revoked")]
    events = []
    has_switched_campaign = previous.service is not None and current.service is not previous.service
    if current.seat != previous.seat or has_switched_campaign:
        events.append(ServerSentEventMessage(NULL_DATA, event="seat"))
    if previous.is_readable and not current.is_readable:
        events.append(ServerSentEventMessage(NULL_DATA, event="unreadable"))
    elif (current.entry_number, current.is_readable) != (previous.entry_number, previous.is_readable):
        events.append(ServerSentEventMessage(_encode_entry_number(current.entry_number)))
    return events or [ServerSentEventMessage(NULL_DATA, event="alive")]


def _encode_entry_number(entry_number: int | None) -> str:
    return NULL_DATA if entry_number is None else str(entry_number)


@get("/events")
async def stream_events(
    request: WebRequest, seat: InjectedSeat, change_poller: NamedDependency[ChangePoller]
) -> ServerSentEvent:
    # Litestar's default, no-cache, would displace the middleware's no-store.
    return ServerSentEvent(change_poller.generate_events(request.auth, seat), headers={"Cache-Control": "no-store"})
