"""The `/repairbay` subcommands that manage members' seats: their characters, grants and roles."""

from copy import replace
from typing import Annotated, ClassVar

from repairbay.core.board import Note
from repairbay.core.errors import Refused
from repairbay.core.fields import Name, about
from repairbay.core.messages import Message, Remedy
from repairbay.core.text import listing, require_name
from repairbay.core.units import WORKER_KIND
from repairbay.discord.commands.base import BotCommand, build_text_document, require_gm_invoker
from repairbay.discord.interaction_context import ChannelCampaign, InteractionContext
from repairbay.render.document import Document, Grid
from repairbay.storage.seats import GRANT_DESCRIPTIONS, Grant, Seat, SeatRole

MemberOption = Annotated[Name, about("Who.", member=True)]
CharacterOption = Annotated[Name, about("The character.", positional=True, refers=(WORKER_KIND,))]

ROLE_DESCRIPTIONS: dict[SeatRole, str] = {"gm": "a GM", "player": "a player", "onlooker": "an onlooker"}


class ClaimCharacter(BotCommand, frozen=True, kw_only=True):
    """Take a character as yours."""

    verb = "claim"

    character: CharacterOption
    member: Annotated[Name | None, about("For the GM: give the character to this member.", member=True)] = None

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        character = require_name(self.character, channel.service.character_names, "character")
        member = context.resolve_member(self.member)
        seat = channel.find_or_build_seat(member)
        for owner in channel.list_member_seats():
            if character in owner.characters:
                raise Refused(
                    "", t"{owner.name} plays {character}. They or the GM can {Remedy('release')} the character."
                )
        if member.id != context.data.invoker.id:
            require_gm_invoker(channel, context, "give a character to someone else")
        elif seat.role == "onlooker":
            require_gm_invoker(channel, context, "give an onlooker a character")
        elif set(seat.characters) & set(channel.service.character_names):
            # A second claim would bypass the `others` grant.
            require_gm_invoker(channel, context, "give you a second character")
        role = "gm" if seat.role == "gm" else "player"
        seat = channel.save_member_seat(member, role=role, characters=(*seat.characters, character))
        return build_text_document(f"{seat.name} plays {character}.")


class ReleaseCharacter(BotCommand, frozen=True, kw_only=True):
    """Give up a character. The GM can release anyone's."""

    verb = "release"

    character: CharacterOption

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        owners = {character: seat for seat in channel.list_member_seats() for character in seat.characters}
        character = require_name(self.character, {*channel.service.character_names, *owners}, "character")
        if character not in owners:
            raise Refused("", f"Nobody here has claimed {character}.")
        seat = owners[character]
        if seat != channel.find_seat(context.data.invoker.id):
            require_gm_invoker(channel, context, "release someone else's character")
        remaining_characters = tuple(name for name in seat.characters if name != character)
        channel.service.save_seat(replace(seat, characters=remaining_characters))
        return build_text_document(f"{seat.name} no longer plays {character}.")


class GrantPermission(BotCommand, frozen=True, kw_only=True):
    """Let a player do something that is otherwise the GM's."""

    verb = "grant"
    adds_grant: ClassVar[bool] = True

    member: MemberOption
    permission: Annotated[Grant, about("Real dice, others' characters, damage and time, the party, undo or the rules.")]

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        require_gm_invoker(channel, context, f"{self.verb} a permission")
        member = context.resolve_member(self.member)
        seat = channel.find_or_build_seat(member)
        if seat.role != "player":
            raise Refused("", t"{seat.name} is not a player. Change that with {Remedy('role')} first.")
        grants = {*seat.grants, self.permission} if self.adds_grant else set(seat.grants) - {self.permission}
        channel.save_member_seat(member, grants=tuple(grant for grant in GRANT_DESCRIPTIONS if grant in grants))
        adverb = "now" if self.adds_grant else "no longer"
        return build_text_document(f"{seat.name} can {adverb} {GRANT_DESCRIPTIONS[self.permission]}.")


class RevokePermission(GrantPermission, frozen=True, kw_only=True):
    """Take back a permission that was granted."""

    verb, adds_grant = "revoke", False


class SetRole(BotCommand, frozen=True, kw_only=True):
    """Make a member a GM, a player or an onlooker."""

    verb = "role"

    member: MemberOption
    role: Annotated[SeatRole, about("An onlooker can look, but cannot act or claim a character.")]

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        if not context.data.can_manage_channel:
            require_gm_invoker(channel, context, "change roles, or someone who may manage this channel")
        member = context.resolve_member(self.member)
        seat = channel.find_or_build_seat(member)
        gm_seats = [member_seat for member_seat in channel.list_member_seats() if member_seat.role == "gm"]
        if self.role != "gm" and gm_seats == [seat]:
            raise Refused("", f"{seat.name} is the only GM. Make someone else a GM first.")
        channel.save_member_seat(member, role=self.role, characters=() if self.role == "onlooker" else seat.characters)
        return build_text_document(f"{seat.name} is now {ROLE_DESCRIPTIONS[self.role]}.")


class ListSeats(BotCommand, frozen=True, kw_only=True):
    """Show who plays whom, and what they have been granted."""

    verb = "seats"

    def apply_to_campaign(self, channel: ChannelCampaign, context: InteractionContext) -> Document:
        seats = channel.list_member_seats()
        document: Document = [Grid([[[Note(seat.name)], [Note(_describe_seat(seat))]] for seat in seats])]
        claimed_names = {name for seat in seats for name in seat.characters}
        if unclaimed_names := [name for name in channel.service.character_names if name not in claimed_names]:
            document += build_text_document(Message(t"Free to {Remedy('claim')}: {listing(unclaimed_names)}"))
        return document


def _describe_seat(seat: Seat) -> str:
    characters = f", as {listing(seat.characters)}" if seat.characters else ""
    grants = f". Granted: {listing(seat.grants)}" if seat.grants and seat.role == "player" else ""
    return ROLE_DESCRIPTIONS[seat.role] + characters + grants
