"""Tolerant name matching, and the formatting of values in messages."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
lazy from difflib import get_close_matches

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.messages import FieldRef, Message, MessagePart, join_list

# Control characters, line separators, bidirectional overrides and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str) -> str:
    """Replace each unprintable character in `text` with its Python escape sequence."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def to_text(value: object) -> str:
    """Return `str(value)`, or "..." if that fails, as it does for deep nesting and for huge integers."""
    try:
        return str(value)
    except RecursionError, ValueError:
        return "..."


def quote_value(value: object) -> str:
    """Return the user's `value` for use in a message: quoted, escaped and truncated to 60 characters."""
    text = escape_unprintable(to_text(value)[:61])
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def describe_ambiguous_number(text: str, digits: str) -> str:
    """Return the error for `text`, whose number `digits` has three digits after its one point or comma."""
    separator = digits[-4]
    as_integer = digits.replace(separator, "")
    as_decimal = digits.rstrip("0").rstrip(separator) if digits.endswith("0") else f"{digits}0"
    return (
        f"{quote_value(text)} is ambiguous, since its {'comma' if separator == ',' else 'point'} could mark thousands "
        f"or decimals. Write {text.replace(digits, as_integer)} or {text.replace(digits, as_decimal)}."
    )


def normalize_name(name: str) -> str:
    """Return the comparison key of `name`, which ignores case, spacing, Unicode form and curly apostrophes."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u2019", "'").casefold().split())


def slugify(name: str) -> str:
    """Return `name` in snake case, so that 'Max DT', 'max-dt' and 'max_dt' are equal."""
    return re.sub(r"[\s/_-]+", "_", normalize_name(name))


def find_name(name: str, known_names: Collection[str]) -> str | None:
    """Return the item of `known_names` that equals `name` after normalization, or None."""
    if name in known_names:
        return name
    key = normalize_name(name)
    return next((candidate for candidate in known_names if normalize_name(candidate) == key), None)


def require_name(name: str, known_names: Collection[str], noun: str) -> str:
    """Return `find_name(name, known_names)`, or raise BadInput, which calls the missing item a `noun`."""
    match = find_name(name, known_names)
    if match is None:
        raise BadInput(describe_unknown_name(name, known_names, noun))
    return match


def match_choice(word: str, choices: Collection[str], noun: str) -> str:
    """Return the item of `choices` with the same slug as `word`, or raise BadInput."""
    if word in choices:
        return word
    slug = slugify(word[: limits.MAX_TEXT_LENGTH])
    for choice in choices:
        if slugify(choice) == slug:
            return choice
    raise BadInput(describe_unknown_name(word, choices, noun, FieldRef))


def describe_unknown_name(
    name: str, known_names: Collection[str], noun: str, to_part: Callable[[str], MessagePart] = str
) -> str:
    """Return the error for `name`, with the closest of `known_names` or else all of them, each wrapped by `to_part`."""
    names_by_key = {normalize_name(known_name): known_name for known_name in known_names}
    key = normalize_name(name[:100])
    matches = get_close_matches(key, names_by_key, n=1) or [other for other in names_by_key if key and key in other]
    problem = f"There is no {noun} {quote_value(name)}."
    if matches:
        return Message(t"{problem} Did you mean {to_part(names_by_key[matches[0]])}?")
    return Message(t"{problem} Choose from {join_list(map(to_part, known_names), 'or')}.") if known_names else problem


# Games' board templates call `listing` and `counted` by these names.
def listing(items: Iterable[str], conjunction: str = "and", most: int = 16) -> str:
    """Format `items` as in 'a, b and c'. A list of more than `most` items ends in 'N more'."""
    return str(join_list(items, conjunction, most))


def counted(count: float, noun: str, plural: str = "") -> str:
    """Format `count` with `noun` or its `plural`, which defaults to adding an s."""
    return f"{format_number(count)} {noun if count == 1 else plural or noun + 's'}"


def format_number(value: float) -> str:
    """Format `value` with up to six decimals and a typographic minus sign."""
    return f"{value:.6f}".rstrip("0").rstrip(".").replace("-", "−")


def format_percent(probability: float) -> str:
    """Format `probability` as a percentage. Only exactly 0 and 1 are shown as 0% and 100%."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    return ">99.9%" if probability > 0.999 else "<0.1%" if probability < 0.001 else f"{probability:.1%}"


def format_approximate(value: float) -> str:
    """Format a mean with two decimals below 1, one below 1,000, and in scientific notation from 10^12."""
    if value >= 1e12:
        return f"{value:.1e}".replace("e+", " × 10^")
    return f"{value:,.0f}" if value >= 1000 else f"{value:.{1 if value >= 1 else 2}f}".rstrip("0").rstrip(".")


def format_signed(value: int) -> str:
    return f"+{value}" if value > 0 else format_number(value)


def format_sum(*terms: tuple[int, str]) -> str:
    """Format `(value, label)` terms as in '11 − 17 max DT + 3 damage'."""
    (first_value, first_label), *other_terms = terms
    parts = [
        f"{format_number(first_value)} {first_label}",
        *(f"{'−' if value < 0 else '+'} {abs(value)} {label}" for value, label in other_terms),
    ]
    return " ".join(part.strip() for part in parts)


def humanize_identifier(identifier: str) -> str:
    return identifier.replace("_", " ")
