"""The Jinja environment. Autoescaping is on, and a game's templates get the same globals as the built-in ones."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from litestar import MediaType, Response
from markupsafe import Markup

from repairbay.core import durations, text
from repairbay.core.game import Game
from repairbay.core.state import State
from repairbay.core.units import get_all_kinds, get_unit_kinds
from repairbay.render.charts.series import build_svg_chart
from repairbay.render.labels import capitalize_first, get_field_title
from repairbay.render.views import plans, playbooks
from repairbay.render.views.changes import describe_changes, describe_run, format_value
from repairbay.render.views.odds import build_chance_note, format_amount
from repairbay.render.views.status import describe_time_left
from repairbay.web.pages import labels, panels
from repairbay.web.pages.components import Macros, SeatComponents, load_cached_macros
from repairbay.web.pages.page_context import PageContext, load_layout
from repairbay.web.pages.plan_schedule import build_schedule_chart
from repairbay.web.pages.timeline import build_timeline

STATIC_DIRECTORY = Path(__file__).with_name("static")
TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


@cache
def load_emblem(game: Game[Any] | None) -> Markup:
    """Return the inline SVG of `game`'s emblem, or Repairbay's if it has no layout."""
    layout = game and load_layout(game)
    return Markup(((layout.folder if layout else STATIC_DIRECTORY) / "emblem.svg").read_text(encoding="utf-8"))


# The keys are the templates' API, and do not change when a function is renamed.
TEMPLATE_GLOBALS: dict[str, Any] = {
    "analysis_verbs": labels.ANALYSIS_VERBS,
    "build_chance_note": build_chance_note,
    "build_form_url": labels.build_form_url,
    "build_outlook_document": plans.build_outlook_document,
    "build_steps_document": plans.build_steps_document,
    "build_svg_chart": build_svg_chart,
    "build_timeline": build_timeline,
    "capitalize_first": capitalize_first,
    "counted": text.counted,
    "describe_playbook_result": playbooks.describe_playbook_result,
    "describe_reason": plans.describe_reason,
    "describe_time_left": describe_time_left,
    "drop_comparison": panels.drop_comparison,
    "emblem": load_emblem,
    "format_amount": format_amount,
    "format_approximate": text.format_approximate,
    "format_approximate_duration": durations.format_approximate_duration,
    "format_duration": durations.format_duration,
    "format_game_time": durations.format_game_time,
    "format_number": text.format_number,
    "format_percent": text.format_percent,
    "format_signed": text.format_signed,
    "format_value": format_value,
    "get_command_summary": labels.get_command_summary,
    "humanize_identifier": text.humanize_identifier,
    "index_rows_by_name": panels.index_rows_by_name,
    "listing": text.listing,
    "load_layout": load_layout,
    "split_panels": panels.split_panels,
    "tallies": (),  # a layout's `tools` may override it
}
# Each is bound to the game as its first argument.
GAME_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "build_panels": panels.build_panels,
    "describe_changes": describe_changes,
    "describe_run": describe_run,
    "describe_value_ranges": panels.describe_value_ranges,
    "get_command_title": labels.get_command_title,
    "get_field_title": get_field_title,
}
# Each is bound to the PageContext as its first argument.
CONTEXT_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "build_schedule_chart": build_schedule_chart,
    "find_form_url": labels.find_form_url,
    "render_message": labels.render_message,
}


@cache
def _get_environment(game: Game[Any] | None) -> Environment:
    layout = game and load_layout(game)
    game_loader = PrefixLoader({"game": FileSystemLoader(layout.folder)} if layout else {})
    environment = Environment(
        loader=ChoiceLoader([game_loader, FileSystemLoader(TEMPLATE_DIRECTORY)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    variables = TEMPLATE_GLOBALS | {"game": game}
    if game:
        state_type: type[State] = game.state
        variables |= {name: partial(function, game) for name, function in GAME_FUNCTIONS.items()}
        variables |= {"spreadsheet_kinds": get_all_kinds(state_type), "kinds": get_unit_kinds(state_type)}
        variables.update(layout.tools if layout else {})
    environment.globals.update(variables)
    return environment


@cache
def _get_cached_macros(game: Game[Any]) -> Macros:
    return load_cached_macros(_get_environment(game))


def render_page(template: str, context: PageContext | None = None, **variables: Any) -> Response[str]:
    """Render `template` with `variables`. `context` is None for a page that shows no campaign."""
    if context:
        macros = _get_cached_macros(context.game)
        variables |= {"visit": context, "state": context.state, "seat": context.seat}
        variables |= {"cached_macros": SimpleNamespace(**macros), "components": SeatComponents(context, macros)}
        variables |= {name: partial(function, context) for name, function in CONTEXT_FUNCTIONS.items()}
    html = _get_environment(context.game if context else None).get_template(template).render(variables)
    return Response(html, media_type=MediaType.HTML)
