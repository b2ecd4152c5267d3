"""The binding of channels to campaigns, and each member's permissions."""

import json

import pytest
from discord_bot.harness import SNOWFLAKE_IDS, FakeMember

import repairbay
from repairbay.discord import channel_store
from repairbay.storage.seats import GRANT_DESCRIPTIONS, SeatStore

COMMAND_BY_GRANT = {
    "dice": "/hummel repair tank:Grille by:Bison dice:8,3,5,2",
    "others": "/hummel repair tank:Grille",
    "bookkeeping": "/hummel damage tank:Bison points:1",
    "editing": "/hummel-party edit name:Bison dexterity:3",
    "undo": "/hummel undo entry:1",
    "settings": "/hummel rules setting:botch_damage value:1",
}


@pytest.fixture
def create_code(harness, run_cli):
    run_cli("new evening --game hummel --sample")

    def run_attach_command(path="evening"):
        return json.loads(run_cli(f"discord --attach {path} --folder {harness.directory} --json").stdout)["code"]

    return run_attach_command


def test_player_can_act_for_their_own_character(player):
    assert "rolled by Repairbay" in player("/hummel repair tank:Grille by:Bison").public_text
    assert "Entered by Pat" in player("/hummel log").public_text


@pytest.mark.parametrize("grant", GRANT_DESCRIPTIONS)
def test_restricted_command_requires_its_grant(gm, player, grant):
    gm("/hummel damage tank:Nashorn points:1")
    assert f"Only the GM can {GRANT_DESCRIPTIONS[grant]}" in player(COMMAND_BY_GRANT[grant]).ephemeral_text
    assert "Only the GM" in player(f"/repairbay grant permission:{grant}", member=player).ephemeral_text
    assert "Pat can now" in gm(f"/repairbay grant permission:{grant}", member=player).public_text
    assert f"Pat: a player, as Bison. Granted: {grant}" in player("/repairbay seats").public_text
    assert player(COMMAND_BY_GRANT[grant]).public_text.startswith("#2 ")
    gm(f"/repairbay revoke permission:{grant}", member=player)
    assert "Only the GM" in player(COMMAND_BY_GRANT[grant]).ephemeral_text


def test_member_without_a_seat_can_only_read(gm):
    unseated_member = gm.create_peer("Vic")
    assert "Grille" in unseated_member("/hummel status").public_text
    assert "/repairbay claim" in unseated_member("/hummel repair tank:Grille").ephemeral_text


def test_claim_and_release_enforce_ownership(gm, player):
    second_player = gm.create_peer("Sam")
    assert "Pat plays Bison" in second_player("/repairbay claim character:Bison").ephemeral_text
    assert "Only the GM" in second_player("/repairbay release character:Bison").ephemeral_text
    assert "Only the GM" in second_player("/repairbay claim character:Grille", member=player).ephemeral_text
    assert "a second character" in player("/repairbay claim character:Grille").ephemeral_text
    assert gm("/repairbay claim character:Grille", member=player).public_text == "Pat plays Grille."
    assert player("/repairbay release character:Bison").public_text == "Pat no longer plays Bison."
    assert "You play Grille" in player("/hummel sleep tank:Bison").ephemeral_text
    assert gm("/repairbay release character:Grille").public_text
    assert second_player("/repairbay claim character:Bison").public_text == "Sam plays Bison."
    gm("/repairbay role role:onlooker", member=second_player)
    assert "Only the GM" in second_player("/repairbay claim character:Bison").ephemeral_text


@pytest.mark.parametrize(("name", "expected_seat_name"), [("Gwen", "Gwen 2"), ("gm", "gm 2"), ("\u202e", "Player")])
def test_duplicate_display_name_gets_a_new_seat(gm, name, expected_seat_name):
    peer = gm.create_peer(name)
    assert peer("/repairbay claim character:Bison").public_text == f"{expected_seat_name} plays Bison."
    assert "Only the GM" in peer("/hummel battle").ephemeral_text


def test_gm_role_can_be_transferred_but_not_vacated(gm, player):
    assert "Only the GM" in player("/repairbay role role:gm", member=player).ephemeral_text
    assert "the only GM" in gm("/repairbay role role:player", member=gm).ephemeral_text
    assert (
        gm.create_peer("Mo", can_manage_channel=True)("/repairbay role role:gm", member=player).public_text
        == "Pat is now a GM."
    )
    assert player("/repairbay role role:player", member=gm).public_text
    assert "Only the GM" in gm("/hummel battle").ephemeral_text


def test_ended_campaign_keeps_its_file_and_can_be_attached_again(gm, player, create_code):
    path = gm.campaign_path
    assert "has a campaign already" in player("/repairbay start game:mecha").ephemeral_text
    assert "Only the GM" in player("/repairbay end sure:True").ephemeral_text
    assert gm("/repairbay end sure:False").ephemeral_text == "The campaign goes on."
    assert path.name in gm("/repairbay end sure:True").public_text
    assert "no campaign" in gm("/hummel status").ephemeral_text
    gm(f"/repairbay attach code:{create_code(path)}")
    assert player("/hummel repair tank:Grille by:Bison").public_text


def test_channels_have_separate_campaigns_and_seats(gm, player):
    other_channel = player.enter_new_channel()
    assert "no campaign" in other_channel("/hummel status").ephemeral_text
    other_channel("/repairbay start game:hummel sample:True")
    other_channel("/hummel-party rename name:Grille new-name:Cricket")
    assert "Cricket" not in gm("/hummel status").public_text
    assert gm.request_choices("/hummel repair tank:Cri") == {}
    assert "Only the GM" in player("/hummel battle").ephemeral_text
    gm_in_other_channel = FakeMember(gm.harness, gm.name, other_channel.channel_id, member_id=gm.id)
    assert "Onlookers" in gm_in_other_channel("/hummel battle").ephemeral_text


def test_attached_file_shares_its_log_and_seats_with_other_interfaces(member, create_code, run_cli):
    with repairbay.open("evening") as campaign:
        SeatStore(campaign.database).create_default_seats(["Bison"])
    assert "Gwen is the GM" in member(f"/repairbay attach code:{create_code().upper()}").public_text
    player = member.create_peer("Pat")
    player("/repairbay claim character:Bison")
    player("/hummel repair tank:Grille by:Bison")
    assert "Entered by Pat" in run_cli("log").stdout
    run_cli("rename Bison Wisent")
    assert "Pat: a player, as Wisent" in player("/repairbay seats").public_text
    with repairbay.open("evening") as campaign:
        seats = SeatStore(campaign.database)
        assert seats.get_seat("Pat").characters == ("Wisent",)
        # A seat's key cannot be derived from a member's public id.
        assert seats.find_seat_by_key(member.id) is None


def test_attach_requires_an_unused_unexpired_code(gm, create_code, working_directory, monkeypatch):
    second_channel, third_channel, attach_code = gm.enter_new_channel(), gm.enter_new_channel(), create_code()
    for invalid_code in "evening.repairbay", gm.campaign_path.name:
        assert "That code" in second_channel(f"/repairbay attach code:{invalid_code}").ephemeral_text
    assert "has a campaign already" in gm(f"/repairbay attach code:{attach_code}").ephemeral_text
    assert second_channel(f"/repairbay attach code:{attach_code}").public_text
    assert "That code" in third_channel(f"/repairbay attach code:{attach_code}").ephemeral_text
    monkeypatch.setattr(channel_store, "ATTACH_CODE_LIFETIME_SECONDS", -1)
    assert "That code" in third_channel(f"/repairbay attach code:{create_code()}").ephemeral_text
    assert third_channel.campaign_path is None


def test_new_code_moves_a_file_to_another_channel(gm, run_cli):
    output = run_cli(f"discord --attach {gm.campaign_path} --folder {gm.harness.directory}").stdout
    assert "will lose it" in output
    assert gm.enter_new_channel()(output.split("\n")[2].strip()).public_text
    assert "no campaign" in gm("/hummel status").ephemeral_text


def test_damaged_or_missing_file_is_reported_without_its_path(gm):
    gm.campaign_path.write_text("Not a campaign at all")
    assert gm("/hummel status").ephemeral_text.startswith("The campaign's file is not a Repairbay campaign")
    gm.campaign_path.unlink()
    assert "moved or deleted" in gm("/hummel status").ephemeral_text
    assert gm("/repairbay end sure:True").public_text


def test_bindings_seats_and_idempotency_keys_survive_a_restart(isolated_harness, tmp_path):
    member = FakeMember(isolated_harness, "Gwen", next(SNOWFLAKE_IDS))
    with isolated_harness.run_bot(tmp_path / "before"):
        member("/repairbay start game:hummel sample:True")
        first_reply = member("/hummel repair tank:Grille")
    with isolated_harness.run_bot((tmp_path / "before").rename(tmp_path / "after")):
        isolated_harness.wait_for_reply(isolated_harness.send_interaction(first_reply.interaction))
        assert member("/hummel battle").public_text.startswith("#2 ")
