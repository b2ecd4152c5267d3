"""Expired interactions, retried responses, timeouts, suggestion labels and TLS failures."""

import asyncio
import shutil
import ssl
import subprocess

import discord
import pytest
import yarl
from blocked_analysis import AnalysisBlocker
from discord_bot.fake_discord_server import BOT_TOKEN

import repairbay
from repairbay.cli.commands.discord import TOKEN_VARIABLE
from repairbay.discord import limits
from repairbay.discord.main import get_certificate_advice


def count_entries(member):
    with repairbay.open(member.campaign_path) as campaign:
        return len(campaign.log().entries)


def send_command(member, line, **faults):
    interaction = member.build_interaction(line)
    vars(interaction).update(faults)
    return member.harness.wait_for_reply(member.harness.send_interaction(interaction))


@pytest.mark.parametrize("line", ["status", "repair tank:Grille", "odds tank:Grille", "repair tank:Nobody"])
def test_reply_is_message_content_without_embeds(gm, line):
    (message,) = gm(f"/hummel {line}").messages
    assert "Grille" in message.body["content"]
    assert not message.body.get("embeds")


@pytest.mark.parametrize("line", ["repair tank:Grille", "auto within:30m", "undo entry:1", "battle"])
def test_expired_interaction_saves_no_entry(gm, line, caplog):
    gm("/hummel repair tank:Grille")
    assert send_command(gm, f"/hummel {line}", is_expired=True).messages == []
    assert count_entries(gm) == 1
    assert "Nothing changed" in caplog.text


def test_expired_interaction_changes_no_binding_or_seat(member, harness):
    files_before = set(harness.directory.iterdir())
    send_command(member, "/repairbay start game:hummel", is_expired=True)
    assert set(harness.directory.iterdir()) == files_before
    member("/repairbay start game:hummel sample:True")
    send_command(member.create_peer("Pat"), "/repairbay claim character:Bison", is_expired=True)
    send_command(member, "/repairbay end sure:True", is_expired=True)
    assert "Pat" not in member("/repairbay seats").public_text


@pytest.mark.parametrize("line", ["/hummel battle", "/hummel auto", "/repairbay claim character:Grille"])
def test_fast_refusal_is_ephemeral_and_not_deferred(player, line, monkeypatch):
    monkeypatch.setattr(limits, "DEFER_AFTER_SECONDS", 2.5)
    reply = player(line)
    assert "GM" in reply.ephemeral_text
    assert not reply.interaction.is_deferred


@pytest.mark.parametrize("fault", ["502", "disconnect"])
def test_retried_deferral_still_gets_its_reply(gm, fault):
    assert send_command(gm, "/hummel repair tank:Grille", callback_fault=fault).public_text.startswith("#1 ")
    assert count_entries(gm) == 1


@pytest.mark.parametrize("verb", ["plan", "auto"])
@pytest.mark.slow
def test_plan_is_cancelled_before_its_token_expires(member, verb, tmp_path, monkeypatch):
    member("/repairbay start game:mecha sample:True")
    assert limits.COMMAND_TIMEOUT_SECONDS < 15 * 60
    AnalysisBlocker(tmp_path, monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "COMMAND_TIMEOUT_SECONDS", 0.5)
        assert "time limit, so nothing was changed" in member(f"/mecha {verb} checks:3").ephemeral_text
    assert member("/mecha plan checks:1").public_text
    assert count_entries(member) == 0


def test_choice_label_is_accepted_as_its_value(gm):
    gm("/hummel repair tank:Grille")
    for verb in "log", "undo", "redo":
        label = gm.request_choices(f"/hummel {verb} entry:")["1"]
        assert label != "1"
        assert "#1" in gm(f"/hummel {verb}", entry=label).public_text
    assert count_entries(gm) == 3


@pytest.fixture
def untrusted_port(isolated_harness, tmp_path):
    """The port of a loopback TLS server with a self-signed certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is needed to generate a certificate.")
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(["openssl", *options.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")

    async def close_listener():
        listener.close()

    listener = isolated_harness.loop.run_coroutine(
        asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0, ssl=context)
    )
    yield listener.sockets[0].getsockname()[1]
    isolated_harness.loop.run_coroutine(close_listener())


@pytest.mark.parametrize("endpoint", ["rest", "gateway"])
def test_certificate_failure_is_reported_as_such(untrusted_port, run_cli, monkeypatch, endpoint):
    monkeypatch.setenv(TOKEN_VARIABLE, BOT_TOKEN)
    if endpoint == "rest":
        monkeypatch.setattr(discord.http.Route, "BASE", f"https://127.0.0.1:{untrusted_port}/api/v10")
    else:
        gateway = yarl.URL(f"wss://127.0.0.1:{untrusted_port}/gateway")
        monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway)
    result = run_cli("discord --folder bot")
    assert result.exit_status == 1
    assert "certificate could not be verified: self" in result.stderr
    assert "cannot be reached" not in result.stderr


@pytest.mark.parametrize(
    ("platform", "expected"), [("win32", "Edge"), ("darwin", "Install Certificates"), ("linux", "ca-certificates")]
)
def test_certificate_advice_matches_the_platform(platform, expected):
    assert expected in get_certificate_advice(platform)
