"""Splits a reply into messages within Discord's length limit."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from repairbay.discord import limits
from repairbay.discord.markdown import SUBTEXT_PREFIX, escape_markup, strip_markup

MAX_MESSAGES = 5  # trades reading a long reply inline against flooding the channel
OVERFLOW_FILE_NAME = "answer.txt"
TRUNCATION_FOOTER = f"\n{SUBTEXT_PREFIX}This is only the start. All of it is in {escape_markup(OVERFLOW_FILE_NAME)}."
MAX_PAGE_LENGTH = limits.MAX_MESSAGE_LENGTH - limits.measure_length(TRUNCATION_FOOTER)  # the longest footer


class ReplyMessage(Struct, frozen=True):
    text: str
    files: dict[str, bytes] = {}


class Reply(Struct, frozen=True):
    messages: list[ReplyMessage]
    is_ephemeral: bool  # visible only to the invoker


def paginate_reply(lines: Iterable[str], *, is_ephemeral: bool = False, files: dict[str, bytes] | None = None) -> Reply:
    """Return `lines` as messages, with `files` on the last. Past `MAX_MESSAGES`, the full text becomes a file."""
    lines, files = list(lines), dict(files or {})
    pages = list(_split_pages(lines))
    if len(pages) > MAX_MESSAGES:
        pages = [pages[0] + TRUNCATION_FOOTER]
        files[OVERFLOW_FILE_NAME] = "\n".join(map(strip_markup, lines)).encode()
    elif len(pages) > 1:
        pages = [f"{page}\n{SUBTEXT_PREFIX}Part {number} of {len(pages)}" for number, page in enumerate(pages, 1)]
    return Reply([*map(ReplyMessage, pages[:-1]), ReplyMessage(pages[-1], files)], is_ephemeral)


def _split_pages(lines: list[str]) -> Iterator[str]:
    """Fill pages greedily, breaking between paragraphs where possible, so that a log entry is not split."""
    page = ""
    for paragraph in "\n".join(lines).strip().split("\n\n"):
        if limits.measure_length(paragraph) <= MAX_PAGE_LENGTH:
            chunks = [paragraph]
        else:
            chunks = [chunk for line in paragraph.split("\n") for chunk in _split_line(line)]
        for index, chunk in enumerate(chunks):
            extended_page = page + ("\n" if index else "\n\n") + chunk if page else chunk
            if limits.measure_length(extended_page) > MAX_PAGE_LENGTH:
                yield page
                extended_page = chunk
            page = extended_page
    yield page


def _split_line(line: str) -> list[str]:
    """Return `line` in chunks that fit a page. A split line loses its markup, whose delimiters would be unbalanced."""
    if limits.measure_length(line) <= MAX_PAGE_LENGTH:
        return [line]
    text = strip_markup(line)
    chunk_length = MAX_PAGE_LENGTH // 2  # an escape or a surrogate pair doubles a character's length
    return [escape_markup(text[start : start + chunk_length]) for start in range(0, len(text), chunk_length)]
