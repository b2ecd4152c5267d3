"""Serializes a document as CommonMark, without tables or HTML."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from repairbay.core.board import Note, Tone
from repairbay.render.document import Document
from repairbay.render.writers.autolink_escaping import JOINER, escape_autolinks
from repairbay.render.writers.linearize import linearize_document, merge_runs

INLINE_STYLES: dict[Tone, str] = {"strong": "bold", "good": "bold", "warning": "bold", "bad": "bold", "command": "code"}
INLINE_MARKUP = re.compile(r"[\\`*_\[\]~|^$]")
BLOCK_START = re.compile(r"^(?=[-+#=])|^\d+(?=[.)](?:\s|$))")


def write_markdown(document: Document) -> str:
    return "\n\n".join(_iter_blocks(document)) + "\n"


def _iter_blocks(document: Document) -> Iterator[str]:
    for kind, group in groupby(linearize_document(document), lambda line: line.kind):
        lines = [BLOCK_START.sub(r"\g<0>\\", _format_notes(line.notes)) for line in group]
        if kind == "item":
            yield "\n".join(f"- {line}" for line in lines)
        elif kind == "heading":
            yield from (f"### {line}" for line in lines)
        elif kind == "line":
            yield from lines


def _format_notes(notes: Sequence[Note]) -> str:
    runs = merge_runs(notes, lambda note: INLINE_STYLES.get(note.tone))
    texts = [" ", *(text for _, text in runs), " "]
    parts = []
    for (style, text), previous_text, next_text in zip(runs, texts, texts[2:], strict=False):
        if content := text.strip():
            leading_space, _, trailing_space = text.partition(content)
            markup = _format_code_span(content) if style == "code" else _escape_text(content)
            if style == "bold":
                left_padding = _get_delimiter_padding(markup[0], (previous_text + leading_space)[-1])
                right_padding = _get_delimiter_padding(markup[-1], (trailing_space + next_text)[0])
                markup = f"**{left_padding}{markup}{right_padding}**"
            text = leading_space + markup + trailing_space
        parts.append(text)
    return "".join(parts).strip()


def _escape_text(text: str) -> str:
    return escape(INLINE_MARKUP.sub(r"\\\g<0>", escape_autolinks(text)), quote=False)


def _get_delimiter_padding(inner_character: str, outer_character: str) -> str:
    """Return `JOINER` if `**` between the two characters would fail CommonMark's flanking rule."""
    return "" if inner_character.isalnum() or outer_character in " .,:" else JOINER


def _format_code_span(text: str) -> str:
    """Return `text` as a code span. A span has no escapes, so its fence must exceed every backtick run in `text`."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence, padding = "`" * (longest_run + 1), " " * bool(longest_run)
    return f"{fence}{padding}{text}{padding}{fence}"
