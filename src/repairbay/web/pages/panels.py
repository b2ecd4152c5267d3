"""Splits the documents of `render` into the panels of a page, and shapes other results for templates."""

from collections.abc import Iterable, Iterator
from copy import replace
from typing import Any, NamedTuple

from repairbay.core.board import Row
from repairbay.core.game import Game
from repairbay.core.odds_results import Odds
from repairbay.render.document import Document, Grid, Heading, Line
from repairbay.render.views.changes import describe_path, format_value_at
from repairbay.render.views.dispatch import build_document
from repairbay.service.preview import Preview


class Panel(NamedTuple):
    blocks: Document
    title: str = ""
    key: str = ""  # `Heading.key`, which identifies the panel independently of its wording


def build_panels(game: Game[Any], result: object) -> list[Panel]:
    return split_panels(build_document(game, result))


def split_panels(document: Document) -> list[Panel]:
    """Split `document` at each heading. The first panel, and any after an empty line, are untitled."""
    panels = [Panel([])]
    for block in document:
        if isinstance(block, Heading):
            panels.append(Panel([], block.text, block.key))
        elif isinstance(block, Grid) or block != Line():
            panels[-1].blocks.append(block)
        else:
            panels.append(Panel([]))
    return panels


def index_rows_by_name(rows: Iterable[Row]) -> dict[str, Row]:
    return {row.name: row for row in rows}


def drop_comparison(odds: Odds) -> Odds:
    return replace(odds, compared=())


def describe_value_ranges(game: Game[Any], preview: Preview) -> Iterator[tuple[str, str, str]]:
    """Yield (subject, current value, possible values) for each number that the previewed move can change."""
    for value_range in preview.swings:
        values = value_range.now, value_range.low, value_range.high
        current, *bounds = (format_value_at(game, value_range.path, value) for value in values)
        separator = " or " if value_range.high - value_range.low == 1 else " to "
        yield describe_path(game, value_range.path), current, separator.join(dict.fromkeys(bounds))
