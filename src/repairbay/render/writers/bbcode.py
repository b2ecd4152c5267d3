"""Serializes a document as BBCode, with only the tags that phpBB enables by default."""

from collections.abc import Sequence
from itertools import groupby

from repairbay.core.board import Note, Tone
from repairbay.render.document import Document
from repairbay.render.writers.autolink_escaping import JOINER, escape_autolinks
from repairbay.render.writers.linearize import linearize_document, merge_runs

# Mid-luminance colors are legible in both light and dark themes.
TAG_TEMPLATES: dict[Tone, str] = {
    "strong": "[b]{}[/b]",
    "good": "[color=#2e8b3d][b]{}[/b][/color]",
    "warning": "[color=#b36b00][b]{}[/b][/color]",
    "bad": "[color=#d64040][b]{}[/b][/color]",
}
# BBCode has no escape syntax, but a bracket that precedes a tag is literal. JOINER prevents removal of the empty tag.
ESCAPED_BRACKET = f"[[i]{JOINER}[/i]"


def write_bbcode(document: Document) -> str:
    text = ""
    for kind, group in groupby(linearize_document(document), lambda line: line.kind):
        lines = [_format_notes(line.notes) for line in group]
        if kind == "item":
            # A list is a block element, so an adjacent newline would render as an empty line.
            text = text.removesuffix("\n") + "[list]" + "\n".join(f"[*]{line}" for line in lines) + "[/list]"
        elif kind == "heading":
            text += "".join(f"[b][i]{line}[/i][/b]\n" for line in lines)
        else:
            text += "\n" if kind == "gap" else "".join(f"{line}\n" for line in lines)
    return text.strip() + "\n"


def _format_notes(notes: Sequence[Note]) -> str:
    runs = merge_runs(notes, lambda note: TAG_TEMPLATES.get(note.tone, "{}"))
    return "".join(
        template.format(escape_autolinks(text).replace("[", ESCAPED_BRACKET)) for template, text in runs
    ).strip()
