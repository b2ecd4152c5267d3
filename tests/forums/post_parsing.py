"""Renders posts with third-party parsers, and extracts the visible text."""

from html.parser import HTMLParser

import bbcode
from markdown_it import MarkdownIt

from repairbay.render.writers.autolink_escaping import JOINER


class ForumParser(bbcode.Parser):
    REPLACE_COSMETIC = ()  # the default converts hyphens to dashes, which phpBB does not


# Both renderers link bare URLs, and support more markup than `ALLOWED_TAGS`.
HTML_RENDERERS = {"bbcode": ForumParser().format, "markdown": MarkdownIt("gfm-like").render}
ALLOWED_TAGS = {
    "bbcode": {"strong", "em", "span", "ul", "li", "br"},
    "markdown": {"h3", "p", "strong", "code", "ul", "li"},
}


class RenderedPost(HTMLParser):
    def __init__(self, post, medium):
        super().__init__()
        self.tags, self.non_code_text, self._text, self._tag = set(), [], "", None
        self.feed(HTML_RENDERERS[medium](post))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._tag = tag
        self._text += {"li": " - ", "br": " ", "p": " ", "h3": " "}.get(tag, "")

    def handle_endtag(self, tag):
        self._tag = None
        self._text += " " * (tag == "ul")

    def handle_data(self, data):
        self._text += data
        if self._tag != "code":
            self.non_code_text.append(data)

    @property
    def text(self):
        return " ".join(self._text.replace(JOINER, "").split())


def assert_matches_plain_text(render_post, medium):
    """Assert that the post for `medium` renders as exactly the words of the plain-text post."""
    rendered_post = RenderedPost(render_post(medium), medium)
    assert rendered_post.tags <= ALLOWED_TAGS[medium]
    assert rendered_post.text == " ".join(render_post("text").split())
    return rendered_post
