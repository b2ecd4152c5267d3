"""The context of one interaction, and access to its channel's campaign."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import replace
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct

from repairbay.campaign import factory
from repairbay.core import limits
from repairbay.core.errors import BadInput, Refused
from repairbay.core.messages import Remedy
from repairbay.core.text import UNPRINTABLE, find_name
from repairbay.discord.channel_store import ChannelStore
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.service.cancellation import CancellationToken
from repairbay.storage.seats import GM_SEAT, ONLOOKER_SEAT, Seat

NAME_SUFFIX_LENGTH = 5  # characters reserved for the number that makes a seat's name unique


class Member(Struct, frozen=True):
    id: int
    name: str


class InteractionData(Struct, frozen=True):
    """The content of an interaction, independent of discord.py's types."""

    id: int
    channel_id: int
    invoker: Member
    can_manage_channel: bool
    command_name: str  # the top-level command
    verb: str  # the subcommand
    options: dict[str, Any]
    resolved_members: dict[str, Member]  # the members that `options` refer to, by id
    focused_option: str = ""  # the option to autocomplete

    @property
    def invocation(self) -> str:
        return f"/{self.command_name} {self.verb}"


class ChannelCampaign:
    """A channel's open campaign, with the mapping from the channel's members to seats."""

    def __init__(self, service: CampaignService, channel_store: ChannelStore, channel_id: int) -> None:
        self.service, self.campaign = service, service.campaign
        self._channel_store, self._channel_id = channel_store, channel_id

    def _derive_key(self, member_id: int) -> str:
        return self._channel_store.derive_seat_key(self._channel_id, member_id)

    def find_seat(self, member_id: int) -> Seat | None:
        return self.service.seats.find_seat_by_key(self._derive_key(member_id))

    def refresh_seat_key(self, member_id: int) -> None:
        self.service.seats.refresh_key(self._derive_key(member_id))

    def list_member_seats(self) -> list[Seat]:
        """Return the seats of this channel's members, excluding seats that only have web links."""
        member_ids = self._channel_store.list_member_ids(self._channel_id)
        return [seat for member_id in member_ids if (seat := self.find_seat(member_id))]

    def find_or_build_seat(self, member: Member) -> Seat:
        """Return the seat of `member`, or an unsaved one with a unique name. Seats are never matched by name."""
        if seat := self.find_seat(member.id):
            return seat
        used_names = [GM_SEAT.name, ONLOOKER_SEAT.name, *self.service.seats.get_seats()]
        stem = UNPRINTABLE.sub("", member.name)[: limits.MAX_NAME_LENGTH - NAME_SUFFIX_LENGTH].strip() or "Player"
        names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        return Seat(next(name for name in names if not find_name(name, used_names)))

    def save_member_seat(self, member: Member, **changes: Any) -> Seat:
        """Apply `changes` to the seat of `member`, creating it if necessary, and return the saved seat."""
        with self.campaign.database.transaction(writing=True):
            seat = self.service.save_seat(replace(self.find_or_build_seat(member), **changes))
            self.service.seats.add_key(seat.name, self._derive_key(member.id))
            self._channel_store.add_member(self._channel_id, member.id)
            return seat


class InteractionContext(Struct, frozen=True):
    data: InteractionData
    channel_store: ChannelStore
    analysis_pool: AnalysisProcessPool
    acknowledge_interaction: Callable[[], None]
    cancellation: CancellationToken

    def require_live_interaction(self) -> None:
        """Raise `Cancelled` unless the member can still get a reply. Call it before any write, outside a transaction.

        It defers the reply publicly, so validation comes first: a refusal can then be ephemeral from the start.
        """
        self.acknowledge_interaction()
        self.cancellation.raise_if_cancelled()

    def find_campaign_path(self) -> Path | None:
        return self.channel_store.find_campaign_path(self.data.channel_id)

    @contextmanager
    def open_campaign(self, path: Path | None = None) -> Iterator[ChannelCampaign]:
        """Open `path`, by default the channel's file. It stays closed between commands, so that it can be moved."""
        path = path or self.find_campaign_path()
        if path is None:
            raise Refused(
                "",
                t"This channel has no campaign. Its GM can begin one with {Remedy('start')}, or "
                t"{Remedy('attach')} a file.",
            )
        if not path.is_file():
            raise BadInput(
                t"The campaign's file has been moved or deleted. Tell whoever runs the bot, or {Remedy('end')} it."
            )
        try:
            with factory.open(path) as campaign:
                service = CampaignService(campaign, self.analysis_pool)
                yield ChannelCampaign(service, self.channel_store, self.data.channel_id)
        except BadInput as error:
            if str(path) not in str(error):
                raise
            # Redact the path, which would reveal the host's directory layout to the channel.
            raise BadInput(str(error).replace(str(path), "The campaign's file")) from None

    def resolve_member(self, member_id: str | None) -> Member:
        """Return the member that a user option refers to, or the invoker if `member_id` is None."""
        if member_id is None:
            return self.data.invoker
        if member_id not in self.data.resolved_members:
            raise BadInput("Choose a member of this server.")
        return self.data.resolved_members[member_id]
