"""Extracts code blocks, links and anchors from the Markdown docs."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokenize_page(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def find_code_blocks(page, language=""):
    return [token for token in tokenize_page(page) if token.type == "fence" and token.info.startswith(language)]


def find_links(page):
    inline_tokens = (child for token in tokenize_page(page) for child in token.children or ())
    return [target for child in inline_tokens if (target := child.attrGet("href") or child.attrGet("src"))]


def find_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    tokens = tokenize_page(page)
    headings = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def split_console_block(block):
    """Return each `$` command line of `block`, paired with its expected output."""
    preamble, *parts = re.split(r"^\$ ", block.content, flags=re.MULTILINE)
    assert not preamble, f"The console block at line {block.map[0] + 1} must start with '$ '."
    return [part.partition("\n")[::2] for part in parts]


def matches_output(expected, actual):
    """Compare ignoring whitespace, which depends on the terminal's width. A `...` line in `expected` is a wildcard."""
    parts = re.split(r"^ *\.\.\.$", expected, flags=re.MULTILINE)
    pattern = r"(?:\S+ )*".join("".join(re.escape(word) + " " for word in part.split()) for part in parts)
    return re.fullmatch(pattern, "".join(word + " " for word in actual.split())) is not None
