"""The base class and helpers of the `/repairbay` subcommands."""

from typing import ClassVar

from repairbay.core.board import Note
from repairbay.core.commands import Command
from repairbay.core.errors import NotAllowed
from repairbay.discord.interaction_context import ChannelCampaign, InteractionContext
from repairbay.render.document import Document, Line


def build_text_document(text: str) -> Document:
    return [Line([Note(text)])]


def require_gm_invoker(channel: ChannelCampaign, context: InteractionContext, action: str) -> None:
    """Raise `NotAllowed` unless the invoker is a GM. `action` completes the message "Only the GM can ..."."""
    seat = channel.find_seat(context.data.invoker.id)
    if seat is None or seat.role != "gm":
        raise NotAllowed(f"Only the GM can {action}.")


class BotCommand(Command, frozen=True, kw_only=True):
    """A `/repairbay` subcommand. It overrides `apply_to_campaign`, or `execute` if it needs no open campaign."""

    is_ephemeral: ClassVar[bool] = False

    def execute(self, context: InteractionContext) -> Document:
        """Validate by a dry run, acknowledge the interaction, and then apply the command in one transaction."""
        with context.open_campaign() as channel:
            channel.service.dry_run(lambda: self.apply_to_campaign(channel, context))
            context.require_live_interaction()
            with channel.campaign.database.transaction(writing=True):
                return self.apply_to_campaign(channel, context)

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        raise NotImplementedError
