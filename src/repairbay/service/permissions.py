"""The permission check for remote commands, shared by the web server and the Discord bot."""

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.commands import Command, Move
from repairbay.core.errors import BadInput, NotAllowed
from repairbay.core.fields import get_fields
from repairbay.core.messages import OptionRef
from repairbay.core.planning import Auto, PlanQueryBase
from repairbay.core.state import State
from repairbay.core.text import listing
from repairbay.service.time_skip import is_time_skip
from repairbay.storage.seats import GRANT_DESCRIPTIONS, Grant, Seat


def require_permission(seat: Seat, command: Command, state: State) -> None:
    """Raise NotAllowed if `seat` may not give `command`, or BadInput if no remote client may.

    The references in `command` must already be resolved against `state`.
    """
    _validate_remote_command(command)
    if seat.role == "gm":
        return
    if isinstance(command, PlanQueryBase) and command.think > get_fields(type(command))["think"].default:
        raise NotAllowed("Only the GM can allow a plan more time.")
    required_grants = list_required_grants(seat, command, state)
    if seat.role == "onlooker" and (isinstance(command, Move) or required_grants):
        raise NotAllowed("Onlookers can look, but not act.")
    for grant in required_grants:
        if not seat.has_grant(grant):
            prefix = f"You play {listing(seat.characters) or 'nobody yet'}. " if grant == "others" else ""
            raise NotAllowed(f"{prefix}Only the GM can {GRANT_DESCRIPTIONS[grant]}, unless they grant it to you.")
    if isinstance(command, Move) and not seat.has_grant("bookkeeping") and is_time_skip(command, state):
        raise NotAllowed(
            "That would move the whole table's clock forward. Only the GM can pass that much time, "
            "unless they grant it to you."
        )


def list_required_grants(seat: Seat, command: Command, state: State) -> list[Grant]:
    """Return the grants that `seat` needs for `command`. A move's follow from its dice, actors and group."""
    if isinstance(command, CampaignCommand):
        return command.list_required_grants()
    if not isinstance(command, Move):
        return ["others", "bookkeeping"] if isinstance(command, Auto) else []
    grants: list[Grant] = ["dice"] if getattr(command, "dice", None) is not None else []
    actors = command.actors(state)
    if not actors:
        grants.append("editing" if command.group == "party" else "bookkeeping")
    elif not set(actors) <= set(seat.characters):
        grants.append("others")
    return grants


def _validate_remote_command(command: Command) -> None:
    """Raise BadInput if `command` accesses the server's file system, which not even the GM's seat may do."""
    for name, field in get_fields(type(command)).items():
        if field.file and getattr(command, name) is not None:
            raise BadInput(
                t"{OptionRef(field.option or field.name)} names a file on the computer, so only the terminal and "
                t"Python take it."
            )
    if command.local_only:
        raise BadInput(f"{command.verb} works on the campaign's file, so only the terminal and Python take it.")
    if isinstance(command, CampaignCommand):
        command.validate_remote_use()
