"""The bot's entry point, which reports connection failures and keeps the token out of the log."""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import discord

from repairbay.core.errors import BadInput, Busy
from repairbay.discord.channel_store import ChannelStore
from repairbay.discord.client import BotClient, logger


class TokenRedactingFormatter(logging.Formatter):
    def __init__(self, token: str) -> None:
        super().__init__("%(asctime)s %(message)s", "%H:%M:%S")
        self._token = token

    def format(self, record: logging.LogRecord) -> str:
        return super().format(record).replace(self._token, "[token]")


def describe_connection_failure(error: BaseException | None) -> str | None:
    """Return the message for the connection error in the `__context__` chain of `error`, or None if it has none.

    When the first gateway connection fails, discord.py raises an unrelated AttributeError while handling the error.
    """
    while error is not None:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
            return f"Discord's certificate could not be verified: {reason}. {get_certificate_advice(sys.platform)}"
        if isinstance(error, aiohttp.ClientSSLError):
            return (
                "The TLS handshake with Discord failed. A proxy, a Wi-Fi sign-in page or antivirus may be blocking it."
            )
        if isinstance(error, aiohttp.ClientConnectionError | TimeoutError):
            return "Discord cannot be reached. Check this computer's connection, and start the bot again."
        error = error.__context__
    return None


def get_certificate_advice(platform: str) -> str:
    """Return the steps that fix a verification failure on `platform`, a value of `sys.platform`."""
    installation_step = {
        # Windows downloads a root certificate only when one of its own programs first needs it.
        "win32": "open https://discord.com once in Edge, so that Windows fetches its root certificate",
        "darwin": "run Install Certificates.command in Python's folder under Applications, if it is there",
    }.get(platform, "install or update the ca-certificates package")
    return (
        f"Check this computer's date, and {installation_step}. If antivirus or the network inspects HTTPS, "
        "exempt Discord, or set SSL_CERT_FILE to a file with its root certificate."
    )


def run_bot(token: str, channel_store: ChannelStore, ready_callback: Callable[[BotClient], None]) -> None:
    """Run the bot until Ctrl-C. A rejected `token` raises `BadInput`, and any other failure raises `Busy`."""

    async def run_client() -> None:
        async with BotClient(channel_store, ready_callback) as bot:
            await bot.start(token)

    handler = logging.StreamHandler()
    handler.setFormatter(TokenRedactingFormatter(token))
    logging.root.addHandler(handler)
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(run_client())
    except discord.LoginFailure:
        raise BadInput(
            "Discord does not accept that token. Get a new one with Reset Token, in the Developer Portal."
        ) from None
    except Exception as error:
        if message := describe_connection_failure(error):
            raise Busy(message) from None
        logger.exception("The bot has stopped.")
        raise Busy("The bot stopped for the reason above. Every finished command is saved.") from None
    finally:
        logging.root.removeHandler(handler)
