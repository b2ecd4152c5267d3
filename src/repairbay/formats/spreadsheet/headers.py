"""Finds a sheet's header row, and binds each of its columns to a field."""

from collections.abc import Collection, Sequence

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.text import listing, normalize_name, quote_value, slugify
from repairbay.core.units import PARTY, UnitKind
from repairbay.formats.spreadsheet.cell_values import get_cell_text
from repairbay.formats.spreadsheet.gauges import find_gauges
from repairbay.formats.spreadsheet.grid import KIND_COLUMN, NAME_COLUMN, Axes, CellGrid, InputCell
from repairbay.formats.spreadsheet.headings import (
    ColumnBinding,
    expand_heading,
    match_heading,
    normalize_heading,
    singularize,
)

NAME_BINDING = ColumnBinding(NAME_COLUMN)


class Header:
    """A candidate header row. `row_number` is 1-based, and column indexes are 0-based."""

    def __init__(self, row_number: int, cells: Sequence[InputCell], axes: Axes) -> None:
        self.row_number, self._axes = row_number, axes
        self.headings = [" ".join(get_cell_text(cell).split()) for cell in cells]
        self.slugs = list(map(slugify, self.headings))
        self.kind_column = self.slugs.index(KIND_COLUMN) if KIND_COLUMN in self.slugs else None

    def describe_column(self, column: int) -> str:
        """Return the label of `column` in messages, such as 'C (Max DT)'."""
        heading = self.headings[column] if column < len(self.headings) else ""
        return f"{self._axes.format_column(column)} ({quote_value(heading)[1:-1] or 'no heading'})"

    def bind_columns(self, kind: UnitKind) -> dict[int, ColumnBinding]:
        """Return the binding of each column whose heading is exact or is an unambiguous abbreviation."""
        exact = self._match_exactly(kind)
        expansions = self._expand_headings(kind, exact)
        unambiguous = {column: candidates[0] for column, candidates in expansions.items() if len(candidates) == 1}
        return dict(sorted((exact | unambiguous).items()))

    def find_inferred_bindings(self, kind: UnitKind) -> dict[int, ColumnBinding]:
        """Return the bindings that come from an abbreviated heading, or that count damage."""
        exact, bindings = self._match_exactly(kind), self.bind_columns(kind)
        return {column: binding for column, binding in bindings.items() if column not in exact or binding.is_damage}

    def compute_score(self, kinds: Collection[UnitKind]) -> int:
        """Return the most columns that one of `kinds` binds. A kind that needs a name column and has none scores 0."""
        scores = [0]
        for kind in kinds:
            bindings = set(self.bind_columns(kind).values())
            is_party = kind.name == PARTY
            if is_party and len(kinds) == 1:
                # The party has no name column, so it gets the point that one would add.
                scores.append(len(bindings) + bool(bindings))
            elif NAME_BINDING in bindings or (is_party and self.kind_column is not None):
                scores.append(len(bindings))
        return max(scores)

    def require_unambiguous(self, kind: UnitKind) -> None:
        """Raise BadInput if two columns have the same binding, or an abbreviated heading has several."""
        location, noun = self._axes.describe_row(self.row_number), self._axes.column_noun
        first_columns: dict[ColumnBinding, int] = {}
        for column, binding in self.bind_columns(kind).items():
            first_column = first_columns.setdefault(binding._replace(key=normalize_name(binding.key)), column)
            if first_column != column:
                raise BadInput(
                    f"In {location}, {noun}s {self.describe_column(first_column)} and {self.describe_column(column)} "
                    f"both give {binding.describe_binding(kind)}. Delete one, or give it another heading."
                )
        for column, candidates in self._expand_headings(kind, self._match_exactly(kind)).items():
            if len(candidates) > 1:
                choices = listing((binding.key or binding.describe_binding(kind) for binding in candidates), "or")
                label = self.describe_column(column)
                raise BadInput(f"In {location}, {noun} {label} could be {choices}. Write it in full.")

    def _match_exactly(self, kind: UnitKind) -> dict[int, ColumnBinding]:
        bindings = {}
        for column, heading in enumerate(self.headings):
            if binding := match_heading(kind, heading):
                # If the sheet also has a column "skills", its column "skill" is another kind's field.
                name = binding.field_name
                if not (name in self.slugs and self.slugs[column] == singularize(name) != name):
                    bindings[column] = binding
        if NAME_BINDING not in bindings.values() and kind.name != PARTY:
            bindings |= {column: NAME_BINDING for column, slug in enumerate(self.slugs) if slug == kind.name}
        return bindings

    def _expand_headings(self, kind: UnitKind, exact: dict[int, ColumnBinding]) -> dict[int, list[ColumnBinding]]:
        """Return the candidate bindings of each column that is not in `exact`, except those that `exact` uses."""
        expansions: dict[int, list[ColumnBinding]] = {}
        maximums = {name: ColumnBinding(maximum) for name, maximum in find_gauges(kind).items() if maximum}
        for column, heading in enumerate(self.headings):
            if column in exact or not heading:
                continue
            if normalize_heading(heading) == "max":
                # In "DT, Max, OST, Max", each "Max" belongs to the gauge before it.
                previous = [exact[column - 1]] if column - 1 in exact else expansions.get(column - 1, [])
                candidates = [maximums[binding.field_name] for binding in previous if binding.field_name in maximums]
                candidates = candidates or list(maximums.values())
            else:
                candidates = expand_heading(kind, heading)
            expansions[column] = [binding for binding in candidates if binding not in exact.values()]
        return expansions


def find_header(grid: CellGrid, kinds: Collection[UnitKind]) -> Header | None:
    """Return the first row with a name column and another field, or the next row if that scores higher.

    If there is none, return a row with only a name column, or None.
    """
    headers = [Header(number, cells, grid.axes) for number, cells in enumerate(grid.rows[: limits.MAX_HEADER_ROWS], 1)]
    scores = [header.compute_score(kinds) for header in headers]
    if not any(scores):
        return None
    index = next((index for index, score in enumerate(scores) if score > 1), None)
    if index is None:
        # A title row can hold the kind's own name, so a row with the heading "name" takes precedence.
        candidates = [header for header, score in zip(headers, scores, strict=True) if score]
        return next((header for header in candidates if NAME_COLUMN in header.slugs), candidates[0])
    return headers[index + 1] if scores[index + 1 : index + 2] > [scores[index]] else headers[index]
