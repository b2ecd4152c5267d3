"""Discord's documented limits, and text functions that enforce them."""

MAX_OPTIONS = 25  # options of a subcommand, or subcommands of a command
MAX_CHOICES = 25
MAX_DESCRIPTION_LENGTH = 100  # also applies to a choice's name and value
MAX_COMMAND_LENGTH = 8_000  # the total of all names, descriptions and values under one command
MAX_MESSAGE_LENGTH = 2_000

# The first response must reach Discord within 3 s. A longer wait avoids more deferrals, but leaves less for latency.
DEFER_AFTER_SECONDS = 1.0
AUTOCOMPLETE_TIMEOUT_SECONDS = 2.0  # under the same deadline, but autocomplete cannot be deferred
# An interaction's token expires after 15 minutes. The last minute is reserved for sending the reply.
COMMAND_TIMEOUT_SECONDS = 14 * 60.0


def measure_length(text: str) -> int:
    """Return the length of `text` in UTF-16 code units, in which an emoji can count as two."""
    return len(text.encode("utf-16-le")) // 2


def truncate_description(text: str) -> str:
    """Return `text`, cut to `MAX_DESCRIPTION_LENGTH` with an ellipsis if it is longer."""
    if measure_length(text) <= MAX_DESCRIPTION_LENGTH:
        return text
    prefix = text.encode("utf-16-le")[: 2 * (MAX_DESCRIPTION_LENGTH - 1)]
    return prefix.decode("utf-16-le", errors="ignore").rstrip() + "…"
