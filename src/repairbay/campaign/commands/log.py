"""The commands that read the log, and that undo and redo its entries."""

from typing import Annotated

from msgspec import Meta

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.errors import BadInput
from repairbay.core.fields import Count, about
from repairbay.core.form_spec import FormSpec
from repairbay.core.questions import Format
from repairbay.core.results import Entry, Log
from repairbay.storage.seats import Grant
lazy from repairbay.campaign.campaign import Campaign

LOG_PAGE_SIZE = 50
EntryNumber = Annotated[int, Meta(ge=1, le=10**12, extra={"numbered": True})]


class ShowLog(CampaignCommand[Log], frozen=True, kw_only=True):
    """Show the numbered entries, with every roll, undone or not."""

    verb, example, read_only = "log", "log --last 5", True
    form_spec = FormSpec(has_form=False)

    entry: Annotated[EntryNumber | None, about("Show only this entry.", positional=True)] = None
    since: Annotated[Count | None, about("Show the entries after this one. 0 shows them all.")] = None
    last: Annotated[EntryNumber | None, about("Show at most this many, from the end. By default, 50.")] = None
    format: Format = None

    def execute(self, campaign: Campaign, given_by: str) -> Log:
        with campaign.database.transaction():
            if self.entry:
                return Log((campaign.ledger.get_entry(self.entry),), self.entry - 1)
            last_number = campaign.ledger.get_last_number()
            max_count = self.last or (LOG_PAGE_SIZE if self.since is None else last_number)
            earlier_count = min(max(self.since or 0, last_number - max_count), last_number)
            return Log(tuple(campaign.ledger.list_entries(earlier_count + 1, last_number)), earlier_count)


class Undo(CampaignCommand[Entry], frozen=True, kw_only=True):
    """Take back the latest entry, or an earlier one that no later entry depends on."""

    verb, example = "undo", "undo"
    form_spec = FormSpec(description="It stays in the log, marked as taken back.", requires_subject=True)

    entry: Annotated[EntryNumber | None, about("The entry's number in the log.", positional=True)] = None

    def execute(self, campaign: Campaign, given_by: str) -> Entry:
        return campaign.executor.undo_entry(self, self.entry, given_by)

    def list_required_grants(self) -> list[Grant]:
        return ["undo"]

    def validate_remote_use(self) -> None:
        if self.entry is None:
            raise BadInput("Say which entry to undo. Someone else may have rolled since you looked.")


class Redo(CampaignCommand[Entry], frozen=True, kw_only=True):
    """Bring back what the last undo took, with the same dice."""

    verb, example = "redo", "redo"
    form_spec = FormSpec(requires_subject=True)

    entry: Annotated[EntryNumber | None, about("The entry that you expect back.", positional=True)] = None

    def execute(self, campaign: Campaign, given_by: str) -> Entry:
        return campaign.executor.redo_entry(self, self.entry, given_by)

    def list_required_grants(self) -> list[Grant]:
        return ["undo"]

    def validate_remote_use(self) -> None:
        if self.entry is None:
            raise BadInput("Say which entry to bring back. Someone else may have undone another since you looked.")
