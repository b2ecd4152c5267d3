"""A fake Discord on loopback: the REST routes and the gateway that the bot uses, with their documented limits."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from itertools import count

import discord
import yarl
from aiohttp import web
from discord_bot.limit_validators import validate_choices, validate_commands, validate_message

BOT_TOKEN = "fake.token.for-these-tests-only"
APPLICATION_ID, GUILD_ID = "900", "800"
BOT_USER = {"id": APPLICATION_ID, "username": "Repairbay", "discriminator": "0", "avatar": None, "bot": True}
PRIVILEGED_INTENTS = 1 << 1 | 1 << 8 | 1 << 15
EPHEMERAL_FLAG = 64
COMMAND_INTERACTION, AUTOCOMPLETE_INTERACTION = 2, 4
DEFERRED_CALLBACK, AUTOCOMPLETE_CALLBACK = 5, 8
DISPATCH_OPCODE, HEARTBEAT_OPCODE, IDENTIFY_OPCODE, HELLO_OPCODE, HEARTBEAT_ACK_OPCODE = 0, 1, 2, 10, 11


def redirect_discord_library(port):
    """Make discord.py connect to the fake server on `port`."""
    discord.http.Route.BASE = f"http://127.0.0.1:{port}/api/v10"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://127.0.0.1:{port}/gateway")


@dataclass
class PostedMessage:
    is_ephemeral: bool
    body: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    is_loading: bool = False  # it shows "thinking"

    @property
    def markup(self):
        """The text that a member sees with link previews off, which hides embeds."""
        return self.body.get("content") or ""


@dataclass
class FakeInteraction:
    """An interaction's payload, the faults to inject into it, and the responses that it has received."""

    payload: dict
    is_expired: bool = False  # every response is rejected
    is_token_expired: bool = False  # the callback succeeds, and later requests fail
    callback_fault: str = ""  # "502" or "disconnect": the first callback takes effect, but its response is lost
    creation_time: float = field(default_factory=time.monotonic)
    is_acknowledged: bool = False
    is_deferred: bool = False
    messages: list = field(default_factory=list)
    public_history: str = ""  # all the text that the channel could ever see
    choices: list | None = None


def _build_response(body, status=200):
    # discord.py decodes JSON only for exactly this content type.
    return web.Response(body=json.dumps(body).encode(), status=status, headers={"Content-Type": "application/json"})


def _build_error(status, code, message):
    return _build_response({"code": code, "message": message}, status)


class FakeDiscordServer:
    """Records each breach of a limit in `violations`. Setting `registration_error` fails command registration."""

    def __init__(self):
        self.commands, self.interactions, self.violations, self.intents = [], {}, [], None
        self.registration_error = None
        self._socket, self._sequence_numbers = None, count(1)

    async def start(self):
        app = web.Application(client_max_size=10 * 2**20)
        webhook_path = "/api/v10/webhooks/{application}/{token}"
        app.add_routes(
            [
                web.get("/gateway", self._serve_gateway),
                web.get("/api/v10/users/@me", self._get_current_user),
                web.get("/api/v10/oauth2/applications/@me", self._get_application),
                web.put("/api/v10/applications/{application}/commands", self._register_commands),
                web.post("/api/v10/interactions/{id}/{token}/callback", self._handle_callback),
                web.post(webhook_path, self._create_follow_up),
                web.patch(webhook_path + "/messages/@original", self._edit_original),
                web.delete(webhook_path + "/messages/@original", self._delete_original),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]

    async def stop(self):
        await self._runner.cleanup()

    async def dispatch_event(self, event_name, data):
        frame = {"op": DISPATCH_OPCODE, "t": event_name, "s": next(self._sequence_numbers), "d": data}
        await self._socket.send_json(frame)

    async def _serve_gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": HELLO_OPCODE, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            message = frame.json()
            if message["op"] == HEARTBEAT_OPCODE:
                await socket.send_json({"op": HEARTBEAT_ACK_OPCODE})
            elif message["op"] == IDENTIFY_OPCODE:
                self.intents = message["d"]["intents"]
                if message["d"]["token"] != BOT_TOKEN or self.intents & PRIVILEGED_INTENTS:
                    await socket.close(code=4014 if self.intents & PRIVILEGED_INTENTS else 4004)
                    break
                self._socket = socket
                ready_data = {
                    "v": 10,
                    "user": BOT_USER,
                    "guilds": [],
                    "session_id": "one",
                    "resume_gateway_url": f"ws://127.0.0.1:{self.port}/gateway",
                    "application": {"id": APPLICATION_ID, "flags": 0},
                }
                await self.dispatch_event("READY", ready_data)
        return socket

    async def _get_current_user(self, request):
        if request.headers["Authorization"] != f"Bot {BOT_TOKEN}":
            return _build_error(401, 0, "Unauthorized")
        return _build_response(BOT_USER)

    async def _get_application(self, request):
        identity = {"id": APPLICATION_ID, "name": "Repairbay", "description": "", "icon": None, "verify_key": ""}
        return _build_response({**identity, "bot_public": False, "bot_require_code_grant": False, "owner": BOT_USER})

    def _reject_violations(self, violations):
        """Record `violations`, and return Discord's error response, or None if there are none."""
        violations = list(violations)
        self.violations += violations
        return _build_error(400, 50035, f"Invalid Form Body: {violations}") if violations else None

    async def _register_commands(self, request):
        commands = await request.json()
        if self.registration_error:
            return _build_error(400, 50035, self.registration_error)
        if (rejection := self._reject_violations(validate_commands(commands))) is not None:
            return rejection
        self.commands = commands
        return _build_response(commands)

    async def _parse_request(self, request):
        """Return the request's interaction, JSON body and files."""
        interaction = self.interactions[request.match_info["token"]]
        if request.content_type != "multipart/form-data":
            return interaction, await request.json(), {}
        form = await request.post()
        files = {part.filename: part.file.read() for name, part in form.items() if name != "payload_json"}
        return interaction, json.loads(form["payload_json"]), files

    def _store_message(self, interaction, message, body, files):
        """Fill in `message`, or return an error response. Unlike Discord, this also rejects enabled mentions."""
        violations = list(validate_message(body, files))
        if body.get("allowed_mentions") != {"parse": []}:
            violations.append("mentions are enabled")
        if (rejection := self._reject_violations(violations)) is not None:
            return rejection
        message.body, message.files, message.is_loading = body, files, False
        if not any(stored is message for stored in interaction.messages):
            interaction.messages.append(message)
        interaction.public_history += "" if message.is_ephemeral else message.markup
        return None

    async def _handle_callback(self, request):
        interaction, body, files = await self._parse_request(request)
        data = body.get("data") or {}
        if interaction.is_expired:
            return _build_error(404, 10062, "Unknown interaction")
        if interaction.is_acknowledged:
            return _build_error(400, 40060, "Interaction has already been acknowledged.")
        if time.monotonic() - interaction.creation_time > 3:
            self.violations.append("the first response came after 3 s")
            return _build_error(404, 10062, "Unknown interaction")
        message, rejection = PostedMessage(bool(data.get("flags", 0) & EPHEMERAL_FLAG), is_loading=True), None
        if (body["type"] == AUTOCOMPLETE_CALLBACK) != (interaction.payload["type"] == AUTOCOMPLETE_INTERACTION):
            rejection = self._reject_violations(["the callback's type does not match the interaction's"])
        elif body["type"] == AUTOCOMPLETE_CALLBACK:
            rejection, interaction.choices = self._reject_violations(validate_choices(data["choices"])), data["choices"]
        elif body["type"] == DEFERRED_CALLBACK:
            interaction.is_deferred, interaction.messages = True, [message]
        else:
            rejection = self._store_message(interaction, message, data, files)
        interaction.is_acknowledged = rejection is None
        if rejection is not None:
            return rejection
        if interaction.callback_fault == "disconnect":
            request.transport.close()
        if interaction.callback_fault:
            return _build_error(502, 0, "Bad Gateway")
        return _build_response({"interaction": {"id": interaction.payload["id"], "type": interaction.payload["type"]}})

    async def _create_follow_up(self, request):
        interaction, body, files = await self._parse_request(request)
        # Directly after a deferral, a follow-up fills in the original message and cannot change its visibility.
        if interaction.messages and interaction.messages[0].is_loading:
            message = interaction.messages[0]
        else:
            message = PostedMessage(bool(body.get("flags", 0) & EPHEMERAL_FLAG))
        return self._execute_webhook(interaction, message, body, files)

    async def _edit_original(self, request):
        interaction, body, files = await self._parse_request(request)
        return self._execute_webhook(interaction, interaction.messages[0], body, files)

    def _execute_webhook(self, interaction, message, body, files):
        if interaction.is_token_expired:
            return _build_error(401, 50027, "Invalid Webhook Token")
        if interaction.is_expired or not interaction.is_acknowledged:
            return _build_error(404, 10015, "Unknown Webhook")
        if (rejection := self._store_message(interaction, message, body, files)) is not None:
            return rejection
        identity = {"id": "1", "channel_id": interaction.payload["channel_id"], "author": BOT_USER, "type": 20}
        content = {"attachments": [], "embeds": [], "mentions": [], "mention_roles": [], "content": ""}
        flags = {"pinned": False, "mention_everyone": False, "tts": False, "edited_timestamp": None}
        return _build_response(identity | content | flags)

    async def _delete_original(self, request):
        del self.interactions[request.match_info["token"]].messages[0]
        return web.Response(status=204)


async def poll_until(condition, timeout_seconds=60):
    async with asyncio.timeout(timeout_seconds):
        while not condition():
            await asyncio.sleep(0.002)
