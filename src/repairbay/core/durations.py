"""Parsing and formatting of game time, which is an integer number of minutes."""

import re

lazy import pytimeparse2

from repairbay.core.errors import BadInput
from repairbay.core.text import describe_ambiguous_number, format_approximate, quote_value

MINUTES_PER_DAY = 24 * 60
# Three digits after a point or comma are thousands in some locales and decimals in others.
AMBIGUOUS_NUMBER_PATTERN = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?!\d)")
HOURS_AND_BARE_MINUTES_PATTERN = re.compile(r"(?i)(?<![\d.])\d+\s*(?:h|hrs?|hours?)\s*[0-5]?\d\s*\Z")


def parse_duration(text: str) -> int:
    """Return the minutes in `text`, such as '90m', '1h30', '1,5h' or '2 days'."""
    # pytimeparse2 reads "4" and "1:30" as seconds, which is never what a player means.
    has_unit = len(text) < 60 and re.search(r"(?i)\d\s*[wdhms]", text)
    if has_unit and (match := AMBIGUOUS_NUMBER_PATTERN.search(text)):
        raise BadInput(describe_ambiguous_number(text, match[0]))
    seconds = pytimeparse2.parse(_normalize_duration(text)) if has_unit else None
    if seconds is None:
        raise BadInput(f'{quote_value(text)} is not a length of time. Give it with units: 4h, 90m, 1h30m or "2 days".')
    return seconds_to_minutes(seconds)


def _normalize_duration(text: str) -> str:
    """Rewrite a decimal comma, and minutes without a unit, in the syntax that pytimeparse2 accepts."""
    text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return f"{text}m" if HOURS_AND_BARE_MINUTES_PATTERN.search(text) else text


def seconds_to_minutes(seconds: float) -> int:
    """Convert `seconds` to minutes, or raise BadInput if there is a remainder."""
    minutes, remainder = divmod(round(seconds), 60)
    if remainder:
        raise BadInput(f"Time is counted in whole minutes, and this leaves {remainder} s over.")
    return minutes


def format_duration(minutes: int) -> str:
    """Format `minutes` as in '1d 2h 30m'."""
    parts = zip((minutes // MINUTES_PER_DAY, minutes % MINUTES_PER_DAY // 60, minutes % 60), "dhm", strict=True)
    return " ".join(f"{count}{unit}" for count, unit in parts if count) or "0m"


def format_approximate_duration(minutes: float) -> str:
    """Format a mean duration, rounded to hours from two days and to years from two years."""
    if minutes >= 730 * MINUTES_PER_DAY:
        return f"{format_approximate(minutes / 365 / MINUTES_PER_DAY)} years"
    return format_duration(round(minutes / 60) * 60 if minutes >= 2 * MINUTES_PER_DAY else round(minutes))


def format_game_time(minute: int) -> str:
    """Format `minute`, counted from the start of the campaign, as in 'day 2, 01:05'."""
    return f"day {minute // MINUTES_PER_DAY + 1}, {minute % MINUTES_PER_DAY // 60:02}:{minute % 60:02}"
