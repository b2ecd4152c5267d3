"""Builds a command's form from an HTTP request."""

from collections.abc import Iterable

from litestar.exceptions import NotFoundException

from repairbay.storage.seats import Seat
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import WebRequest
from repairbay.web.pages.forms.builder import Form
from repairbay.web.pages.labels import FormParameters
from repairbay.web.pages.page_context import PageContext


def get_query_parameters(request: WebRequest) -> FormParameters:
    return _group_by_name(request.query_params.multi_items())


async def read_body_parameters(request: WebRequest) -> FormParameters:
    return _group_by_name((await request.form()).multi_items())


def _group_by_name(pairs: Iterable[tuple[str, object]]) -> FormParameters:
    """Group the values of `pairs` by name, in order. Uploaded files are dropped, since no command form has one."""
    parameters: FormParameters = {}
    for name, value in pairs:
        if isinstance(value, str):
            parameters.setdefault(name, []).append(value)
    return parameters


def build_form(app_state: AppState, seat: Seat, verb: str, parameters: FormParameters) -> Form:
    """Build the form of `verb`, or raise NotFoundException if the game offers none."""
    context = PageContext(app_state.require_service(), seat)
    if verb not in context.commands or not context.commands[verb].form_spec.has_form:
        raise NotFoundException
    return Form(context, verb, parameters)
