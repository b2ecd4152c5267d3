"""Memoized components of the board. Every open page is rendered again after each roll, so these must be cheap."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment
from markupsafe import Markup
from msgspec import Struct, structs

from repairbay.core.builtin_commands.edit_moves import Adjust
from repairbay.core.state import State
from repairbay.core.units import UnitKind, get_own_fields
from repairbay.web.pages.page_context import PageContext

FRAGMENT_CACHE_SIZE = 8192  # entries for each macro, and for cards; trades memory for hit rate in a large party
EMPTY_MARKUP = Markup()

Macros = dict[str, Callable[..., Markup]]

_card_cache: dict[object, tuple[object, Markup]] = {}  # key -> (inputs, HTML)


def load_cached_macros(environment: Environment) -> Macros:
    """Return the macros of parts/cached_macros.html, each memoized on its arguments."""
    macros = vars(environment.get_template("parts/cached_macros.html").module)
    return {
        name: lru_cache(FRAGMENT_CACHE_SIZE, typed=True)(macro) for name, macro in macros.items() if callable(macro)
    }


@cache
def _has_adjustable_field(state_type: type[State], kind: UnitKind) -> bool:
    return not get_own_fields(kind).keys().isdisjoint(Adjust.get_variadic_fields(state_type))


class SeatComponents:
    """The components whose markup depends on the seat. parts/bits.html exports them to boards as `ui`."""

    def __init__(self, context: PageContext, macros: Macros) -> None:
        self._context, self._macros = context, macros

    def render_action(
        self,
        verb: str,
        arguments: Mapping[str, Any] | None = None,
        label: str = "",
        look: str = "",
        mark: str = "",
        about: str = "",
    ) -> Markup:
        """Render a button that opens the form of `verb` with `arguments`, or nothing if the seat lacks permission.

        `look` is a CSS class, `mark` an icon name, and `about` a suffix of the label for screen readers.
        """
        if not self._context.is_allowed(verb, arguments):
            return EMPTY_MARKUP
        return self._macros["button"](verb, tuple(arguments.items()) if arguments else (), label, look, mark, about)

    def render_card(self, name: str, unit: Struct, *dependencies: object, caller: Callable[[], Markup]) -> Markup:
        """Render `caller`, cached until `unit`, the settings, the battle flag or any of `dependencies` changes.

        Seats with the same permissions share an entry, unless the unit is or refers to one of their characters.
        """
        seat, state = self._context.seat, self._context.state
        references = (name, *structs.astuple(unit))
        owned_characters = tuple(character in references and character for character in seat.characters)
        key = (state.game, name, seat.role, seat.grants, owned_characters)
        inputs = (unit, state.rules, state.time.battle, dependencies)
        cached = _card_cache.get(key)
        if cached is None or cached[0] != inputs:
            if len(_card_cache) >= FRAGMENT_CACHE_SIZE:
                _card_cache.clear()
            cached = _card_cache[key] = inputs, caller()
        return cached[1]

    def render_menu(self, name: str, caller: Callable[[], str] = str) -> Markup:
        """Render the overflow menu of the unit `name`: the items of `caller`, then the editing commands."""
        unit = self._context.units.get(name)
        is_adjustable = unit is None or _has_adjustable_field(type(self._context.state), unit.kind)
        verbs = ("edit", "adjust", "rename", "remove") if is_adjustable else ("edit", "rename", "remove")
        edit_buttons = [self.render_action(verb, {"name": name}) for verb in verbs]
        items = Markup("".join([caller(), *edit_buttons]).strip())
        return self._macros["dropdown"](name, items) if items else EMPTY_MARKUP

    def render_stats(self, pairs: Iterable[tuple[str, object]]) -> Markup:
        return self._macros["stats"](tuple(pairs))

    def render_ownership_tag(self, name: str) -> Markup:
        return self._macros["tag"]("yours", "accent") if name in self._context.seat.characters else EMPTY_MARKUP
