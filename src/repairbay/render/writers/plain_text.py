"""Serializes a document as plain text that does not depend on the font or the line width."""

from repairbay.core.text import escape_unprintable
from repairbay.render.document import Document
from repairbay.render.writers.linearize import linearize_document


def write_plain_text(document: Document) -> str:
    lines = (
        "- " * (kind == "item") + escape_unprintable("".join(note.text for note in notes)).strip()
        for kind, notes in linearize_document(document)
    )
    return "\n".join(lines).strip() + "\n"
