"""The labels and URLs of command forms. A command that a message refers to is rendered as a button."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from repairbay.campaign import registry
from repairbay.core.argv import parse_argv
from repairbay.core.commands import Command
from repairbay.core.fields import get_fields
from repairbay.core.game import Game
from repairbay.core.planning import PlanQuery
from repairbay.core.questions import AskOdds
from repairbay.core.text import humanize_identifier
from repairbay.render.labels import Fragment, capitalize_first, label_message
from repairbay.web.pages.page_context import PageContext

FormParameters = dict[str, list[str]]

EXACT_PARAMETER = "_exact"  # the form uses the values of its URL unchanged, and preselects no worker
ANALYSIS_VERBS = (AskOdds.verb, PlanQuery.verb)  # each has a page; every other form opens in a dialog


def get_command_title(game: Game[Any], verb: str) -> str:
    command = registry.get_commands(game).get(verb)
    return (command.form_spec.title if command else "") or capitalize_first(humanize_identifier(verb))


def get_command_summary(command: type[Command]) -> str:
    return (command.__doc__ or "").partition("\n")[0]


def build_form_url(verb: str, parameters: Mapping[str, Any]) -> str:
    path = f"/{verb}" if verb in ANALYSIS_VERBS else f"/do/{verb}"
    return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path


def argv_to_parameters(game: Game[Any], argv: Sequence[str]) -> FormParameters:
    """Return the URL parameters of a form that submits exactly the command `argv`."""
    command = registry.get_commands(game)[argv[0]]
    return {EXACT_PARAMETER: ["1"]} | parse_argv(argv, registry.list_arguments(game, command))


def find_form_url(context: PageContext, argv: Sequence[str]) -> str | None:
    """Return the URL of the form for `argv`, or None if it names a missing unit or the seat lacks permission."""
    verb, *arguments = argv
    command = context.commands.get(verb)
    if command is None or (command.form_spec.requires_subject and not arguments):
        return None
    parameters, fields = argv_to_parameters(context.game, argv), get_fields(command)
    declared = {name: values for name, values in parameters.items() if name in fields}
    if any(value not in context.units for name, values in declared.items() if fields[name].refers for value in values):
        return None
    field_values = {
        name: tuple(values) if fields[name].descriptor.is_list else values[0] for name, values in declared.items()
    }
    return build_form_url(verb, parameters if arguments else {}) if context.is_allowed(verb, field_values) else None


def render_message(context: PageContext, message: str) -> Markup:
    return Markup().join(_render_fragment(context, fragment) for fragment in label_message(context.game, message))


def has_remedy(context: PageContext, message: str) -> bool:
    """Return whether `render_message` gives `message` a button for this seat."""
    fragments = label_message(context.game, message)
    return any(fragment.argv and find_form_url(context, fragment.argv) for fragment in fragments)


def _render_fragment(context: PageContext, fragment: Fragment) -> str:
    if url := fragment.argv and find_form_url(context, fragment.argv):
        if fragment.argv[0] in ANALYSIS_VERBS:
            return Markup('<a href="{}">{}</a>').format(url, fragment.text)
        template = Markup('<button type="button" class="command-link" data-dialog-url="{}">{}</button>')
        return template.format(url, fragment.text)
    return fragment.text
