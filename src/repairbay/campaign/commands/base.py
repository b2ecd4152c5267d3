"""The base class of the commands in this package."""

from typing import ClassVar

from repairbay.core.commands import Command, CommandGroup
from repairbay.storage.seats import Grant
lazy from repairbay.campaign.campaign import Campaign


class CampaignCommand[R](Command, frozen=True, kw_only=True):
    """A command that needs the whole campaign and not only its state. `R` is the type of its result."""

    group: ClassVar[CommandGroup] = "record"
    read_only: ClassVar[bool] = False  # the service executes it without the write lock or an idempotency key

    def execute(self, campaign: Campaign, given_by: str) -> R:
        raise NotImplementedError

    def list_required_grants(self) -> list[Grant]:
        """Return the grants that a player needs for this command."""
        return []

    def validate_remote_use(self) -> None:
        """Raise BadInput if the command is ambiguous when other clients can write concurrently."""
