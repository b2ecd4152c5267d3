"""Writes a document as Discord Markdown. All text is escaped, so that a name is never interpreted as markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from repairbay.core.board import Note
from repairbay.core.messages import OptionRef, Remedy, get_parts
from repairbay.discord.slash_commands import Subcommand
from repairbay.render.document import Document
from repairbay.render.writers.linearize import linearize_document, merge_runs

# Emphasis, mentions, timestamps, masked links, list markers, and the dots and colons of URLs and emoji.
SPECIAL_CHAR_PATTERN = re.compile(r"[\\*_~|`<>\[\]#@]|^[-+]|(?<=\d)\.(?= )|\.(?=[A-Za-z])|(?<!\d):(?=\S)|:(?=[^\d\s])")
DISCORD_BOLD_TONES = ("strong", "good", "bad", "warning")
SUBTEXT_PREFIX = "-# "

SpanStyle = Literal["plain", "bold", "code"]


def escape_markup(text: str) -> str:
    return SPECIAL_CHAR_PATTERN.sub(r"\\\g<0>", text)


def strip_markup(line: str) -> str:
    """Return the plain text of a `line` that `DiscordWriter` produced."""
    return re.sub(r"\\(.)|`([^`]*)`|\*\*|^-# ", lambda match: match[1] or match[2] or "", line)


class DiscordWriter:
    """Renders documents, with their references to commands and options in the syntax of `subcommands`."""

    def __init__(self, subcommands: Mapping[str, Subcommand]) -> None:
        self._subcommands = subcommands
        self._option_names = {name for subcommand in subcommands.values() for name in subcommand.fields}

    def render_lines(self, document: Document) -> Iterator[str]:
        # Bars are code spans, whose monospaced font aligns them.
        for line in linearize_document(document, bar_tone="command"):
            if line.kind == "heading":
                yield self._render_notes([Note(note.text, "strong") for note in line.notes])
            elif line.notes and all(note.tone == "quiet" for note in line.notes):
                yield SUBTEXT_PREFIX + self._render_notes(line.notes)
            else:
                yield self._render_notes(line.notes)

    def _render_notes(self, notes: Sequence[Note]) -> str:
        expanded_notes = (fragment for note in notes for fragment in self._expand_references(note))
        return "".join(_render_span(style, text) for style, text in merge_runs(expanded_notes, _get_style)).strip()

    def _expand_references(self, note: Note) -> Iterator[Note]:
        """Split `note` into its parts, rewriting each command or option that Discord offers in Discord's syntax."""
        if note.argv:
            yield Note(self._format_command(note.argv) or note.text, "command")
            return
        for part in get_parts(note.text):
            if isinstance(part, Remedy) and (invocation := self._format_command(part.argv)):
                yield Note(invocation, "command")
            elif isinstance(part, OptionRef) and (name := part.flag.removeprefix("--")) in self._option_names:
                yield Note(f"{name}:{part.value}" if part.value else name, "command")
            else:
                yield Note(str(part), note.tone)

    def _format_command(self, argv: Sequence[str]) -> str | None:
        subcommand = self._subcommands.get(argv[0])
        return subcommand.format_invocation(argv) if subcommand else None


def _get_style(note: Note) -> SpanStyle:
    return "bold" if note.tone in DISCORD_BOLD_TONES else "code" if note.tone == "command" else "plain"


def _render_span(style: SpanStyle, text: str) -> str:
    """Return `text` in `style`. Surrounding whitespace stays outside the delimiters, as Markdown requires."""
    content = text.strip()
    if not content:
        return text
    if style == "code" and "`" not in content:  # a code span has no escapes
        markup = f"`{content}`"
    elif style == "bold":
        markup = f"**{escape_markup(content)}**"
    else:
        markup = escape_markup(content)
    return text.replace(content, markup, 1)
