"""The command that returns the current state."""

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.form_spec import FormSpec
from repairbay.core.questions import Format
from repairbay.core.state import State
lazy from repairbay.campaign.campaign import Campaign


class ShowStatus(CampaignCommand[State], frozen=True, kw_only=True):
    """Show the party, its stock and the time."""

    verb, example, read_only = "status", "status", True
    form_spec = FormSpec(has_form=False)

    format: Format = None

    def execute(self, campaign: Campaign, given_by: str) -> State:
        return campaign.state
