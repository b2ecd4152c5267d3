"""The contents of the modal dialog: a command's form with its preview, and then its result."""

from asyncio import to_thread

from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from repairbay.campaign.commands.log import Redo, ShowLog, Undo
from repairbay.core.errors import RepairbayError
from repairbay.core.plan_results import Run
from repairbay.core.results import Entry
from repairbay.service.preview import Preview
from repairbay.storage.seats import Seat
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest
from repairbay.web.pages.forms.builder import DICE_MODE_PARAMETER, Form, IncompleteFormError
from repairbay.web.pages.forms.dice_inputs import DICE_FIELD
from repairbay.web.pages.forms.worker_defaults import suggest_workers
from repairbay.web.pages.labels import ANALYSIS_VERBS, FormParameters, argv_to_parameters, build_form_url, has_remedy
from repairbay.web.pages.page_context import PageContext
from repairbay.web.pages.routes.form_requests import build_form, get_query_parameters, read_body_parameters
from repairbay.web.pages.templating import render_page


def _build_dialog_form(app_state: AppState, seat: Seat, verb: str, parameters: FormParameters) -> Form:
    if verb in ANALYSIS_VERBS:
        raise NotFoundException
    return build_form(app_state, seat, verb, parameters)


def _render_form(form: Form, submit_error: str = "") -> Response[str]:
    """Render `form` with a preview of its command. `submit_error` says why its last submission failed."""
    suggest_workers(form)
    service, seat = form.context.service, form.context.seat
    preview, hint, target_entry = Preview(), "", None
    try:
        command = form.build_command()
        if form.is_move:
            preview = service.preview_move(seat, command)
        elif isinstance(command, Undo | Redo):
            (target_entry,) = service.execute_command(seat, ShowLog(entry=command.entry, last=1)).entries or [None]
    except IncompleteFormError as error:
        hint = str(error)
    except RepairbayError as error:
        preview = Preview(form.describe_error(error))
    return render_page(
        "dialogs/form.html",
        form.context,
        form=form,
        preview=preview,
        hint=hint,
        submit_error=submit_error,
        target_entry=target_entry,
    )


def _is_allowed_or_has_remedy(form: Form) -> bool:
    """Return whether the move of `form` is allowed, or its refusal offers this seat a remedy."""
    context = form.context
    try:
        # Resolving raises if the move used up a unit that it names, such as a salvaged limb.
        move = form.build_command().resolve_references(context.state)
        refusal = context.service.preview_move(context.seat, move).refusal
    except RepairbayError:
        return False
    return refusal is None or has_remedy(context, refusal)


def _render_result(form: Form, result: Entry | Run) -> Response[str]:
    context = PageContext(form.context.service, form.context.seat)
    if isinstance(result, Run):
        return render_page("dialogs/run.html", context, run=result)
    repeat_url = None
    if result.rolls and form.command.group == "work":
        parameters = argv_to_parameters(context.game, result.command)
        parameters.pop(DICE_FIELD, None)
        if _is_allowed_or_has_remedy(Form(context, form.verb, parameters)):
            dice_mode = {DICE_MODE_PARAMETER: ["real"]} if result.typed else {}
            repeat_url = build_form_url(form.verb, parameters | dice_mode)
    return render_page("dialogs/result.html", context, entry=result, repeat_url=repeat_url)


@get("/do/{verb:str}")
async def show_form(
    request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat, verb: FromPath[str]
) -> Response[str]:
    parameters = get_query_parameters(request)
    return await to_thread(lambda: _render_form(_build_dialog_form(app_state, seat, verb, parameters)))


@post("/do/{verb:str}", status_code=200)
async def submit_form(
    request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat, verb: FromPath[str]
) -> Response[str]:
    form = await to_thread(_build_dialog_form, app_state, seat, verb, await read_body_parameters(request))
    try:
        command = form.build_command(dice=form.get_typed_faces()) if form.rolls_dice else form.build_command()
        result = await app_state.execute_command(seat, command, form.idempotency_key)
    except RepairbayError as error:
        return await to_thread(_render_form, form, form.describe_error(error))
    return await to_thread(_render_result, form, result)


routes = [show_form, submit_form]
