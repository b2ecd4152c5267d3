"""Deferral, deduplication, escaping and pagination of replies."""

import re
import sqlite3
from contextlib import closing, contextmanager

import pytest
from discord_bot import limit_validators
from discord_bot.fake_discord_server import poll_until
from markdown_it import MarkdownIt

import repairbay
from repairbay.campaign.commands.settings import RulesCommand
from repairbay.core.game import find_game
from repairbay.discord import dispatch
from repairbay.discord.pagination import paginate_reply

MARKUP_NAMES = [
    "@everyone",
    "<@123>",
    "**x**",
    "a`b",
    "`status`",
    "[a](http://a.example)",
    "# ||x|| ~~y~~ _z_\\",
    "--by :a:",
]


@contextmanager
def lock_database(path):
    """Hold an exclusive lock on `path`, as another process does while it writes."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def read_entries(path):
    with repairbay.open(path) as campaign:
        return campaign.log().entries


@pytest.mark.slow
def test_slow_reply_is_deferred_and_slow_refusal_stays_ephemeral(gm, player, harness):
    other_channel = gm.enter_new_channel()
    with lock_database(gm.campaign_path):
        lines = "/hummel repair tank:Grille by:Bison", "/hummel battle"
        repair_interaction, refused_interaction = (
            harness.send_interaction(player.build_interaction(line)) for line in lines
        )
        assert other_channel("/repairbay start game:mecha").public_text
        assert gm.request_choices("/hummel repair tank:") == {}
        harness.loop.run_coroutine(
            poll_until(lambda: repair_interaction.is_deferred and refused_interaction.is_deferred)
        )
    assert harness.wait_for_reply(repair_interaction).public_text.startswith("#1 ")
    assert "Only the GM" in harness.wait_for_reply(refused_interaction).ephemeral_text


@pytest.mark.parametrize("line", ["/hummel repair tank:Grille", "/hummel auto within:30m"])
def test_redelivered_interaction_executes_once(gm, harness, line):
    interaction = harness.send_interaction(harness.send_interaction(gm.build_interaction(line)))
    assert harness.wait_for_reply(interaction, delivery_count=2).public_text
    expected_entries = read_entries(gm.campaign_path)
    assert len(harness.wait_for_reply(harness.send_interaction(interaction), delivery_count=3).messages) == 1
    assert read_entries(gm.campaign_path) == expected_entries
    assert [entry.command[0] for entry in expected_entries].count(line.split()[1]) == 1


def test_redelivered_start_creates_one_campaign(member, harness):
    initial_files = set(harness.directory.iterdir())
    interaction = harness.send_interaction(
        harness.send_interaction(member.build_interaction("/repairbay start game:mecha"))
    )
    assert "is the GM" in harness.wait_for_reply(interaction, delivery_count=2).public_text
    assert set(harness.directory.iterdir()) - initial_files == {member.campaign_path}


def test_roll_stays_in_the_log_when_its_reply_fails(gm, harness, caplog):
    interaction = gm.build_interaction("/hummel repair tank:Grille by:Bison")
    interaction.is_token_expired = True
    assert harness.wait_for_reply(harness.send_interaction(interaction)).text == ""
    assert "Dice: " in gm("/hummel log").public_text
    assert "was not sent" in caplog.text
    assert interaction.payload["token"] not in caplog.text


def test_unexpected_exception_gets_an_ephemeral_reply(gm, monkeypatch, caplog):
    monkeypatch.setattr(dispatch, "build_document", lambda *_: 1 / 0)
    assert "hit a fault" in gm("/hummel status").ephemeral_text
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("name", MARKUP_NAMES)
def test_name_containing_markup_renders_as_plain_text(gm, name):
    """The fake server also rejects any message that is sent with mentions enabled."""
    peer = gm.create_peer(name)
    replies = [
        gm("/hummel-party rename name:Grille", **{"new-name": name}),
        peer("/repairbay claim", character=name),
        gm("/hummel repair by:Bison dice:1,1,1,1", tank=name),
        gm("/hummel status"),
        peer("/hummel sleep tank:Bison"),
    ]
    assert "/hummel-party adjust" in replies[2].public_text  # a botch offers a command, with the name in it
    for reply in replies:
        tokens = [
            token
            for block in MarkdownIt().enable("strikethrough").parse(reply.markup)
            for token in block.children or ()
        ]
        assert any(name in token.content for token in tokens if token.type == "text"), reply.markup
        assert not {"link_open", "em_open", "s_open", "html_inline"} & {token.type for token in tokens}
        outside_code = re.sub(r"`/[^`]*`", "", reply.markup)
        assert not any(markup in outside_code for markup in ("<@", "||", " :a:", "http://")), reply.markup


@pytest.mark.parametrize(("tank_count", "is_truncated"), [(20, False), (300, True)])
def test_long_status_is_paginated_or_truncated(member, harness, tmp_path, tank_count, is_truncated):
    names = [f"{number:03} " + "*\U0001f6e0" * 38 for number in range(tank_count)]
    roster = {"game": "hummel", "tank": {name: {"max_dt": 9, "max_ost": 9} for name in names}}
    repairbay.new(tmp_path / "large", roster).close()
    assert member(
        f"/repairbay attach code:{harness.channel_store.create_attach_code(tmp_path / 'large.repairbay')}"
    ).public_text
    reply = member("/hummel status")
    full_text = reply.files["answer.txt"].decode() if is_truncated else reply.public_text
    assert all(name in full_text for name in names)
    assert reply.messages[0].markup.splitlines()[-1].startswith("-# This is only" if is_truncated else "-# Part 1 of ")


def test_long_log_shows_five_entries_and_25_choices(gm):
    with repairbay.open(gm.campaign_path) as campaign, campaign.database.transaction(writing=True):
        for number in range(40):
            campaign.add("tank", f"Tank {number} {'x' * 72}", max_dt=9, max_ost=9)
    reply = gm("/hummel log")
    assert len(reply.messages) == 1 and reply.public_text.count("Entered by") == 5
    assert gm.harness.get_options("hummel", "log")["last"]["description"].endswith("By default, 5.")
    assert "#40 " in reply.public_text and "/hummel log since:0" in reply.public_text
    assert list(gm.request_choices("/hummel undo entry:")) == [str(number) for number in range(40, 15, -1)]
    assert len(gm.request_choices("/hummel repair tank:")) == 25


def test_rules_reply_lists_every_setting(member, game):
    member(f"/repairbay start game:{game}")
    text = member(f"/{game} rules").public_text
    assert all(name in text for name in RulesCommand.get_variadic_fields(find_game(game).state))


def test_overlong_line_is_split_without_loss():
    messages = paginate_reply(["7" * 5000]).messages
    assert "".join(message.text.partition("-# Part")[0] for message in messages).replace("\n", "") == "7" * 5000
    assert max(len(message.text) for message in messages) <= 2000


def test_validators_detect_each_exceeded_limit():
    option = {"type": 3, "name": "a", "description": "x" * 100}
    options = [{**option, "name": f"a{number}"} for number in range(25)]
    field = {"name": "a", "value": "b"}
    for violations in (
        limit_validators.validate_message({"content": "x" * 2001}),
        limit_validators.validate_message({"embeds": [{"description": "x" * 3001}] * 2}),
        limit_validators.validate_message({"embeds": [{"fields": [field] * 26}]}),
        limit_validators.validate_choices([field] * 26),
        limit_validators.validate_commands([{**option, "description": "x" * 101}]),
        limit_validators.validate_commands([{**option, "options": [*options, option]}]),
        limit_validators.validate_commands(
            [{**option, "options": [{**child, "options": options} for child in options[:4]]}]
        ),
    ):
        assert len(list(violations)) == 1
