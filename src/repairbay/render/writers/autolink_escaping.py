"""Stops forums from converting plain text to links, mentions and emoticons, which have no escape syntax."""

import re

JOINER = "\u2060"  # WORD JOINER: zero width, and prohibits a line break

AUTOLINK_BOUNDARY = re.compile(
    r"""
      (?<=@)(?=\S) | (?<=\#)(?=[^\W\d])                 # @name, an email address, #tag
    | (?<=[:;])(?=[^\s\d]) | (?<=[:;])(?<!\d:)(?=\d)    # :) ;-) :lol: https:, but not 12:30
    | (?<=[8B=])(?<!\w.)(?=-?[()])                      # 8-) =(
    | (?<=/)(?=/)
    """,
    re.VERBOSE,
)
DOMAIN_DOT = re.compile(r"(?<=\S)\.(?=[^\W\d])|(?<=[^\W\d])\.(?=\S)")


def escape_autolinks(text: str) -> str:
    """Insert `JOINER` into each substring of `text` that a forum would convert."""
    return DOMAIN_DOT.sub(f"{JOINER}.{JOINER}", AUTOLINK_BOUNDARY.sub(JOINER, text))
