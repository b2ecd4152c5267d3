"""The Odds and Plan pages. A page is served at once with its form, and then fetches the result, which is slow."""

from asyncio import to_thread
from collections.abc import Sequence
from contextlib import suppress
from copy import replace
from typing import Any
from urllib.parse import urlencode

from litestar import Response, get

from repairbay.core.errors import BadInput, RepairbayError
from repairbay.core.fields import get_fields
from repairbay.core.odds_results import Odds
from repairbay.core.plan_results import Plan
from repairbay.core.planning import PlanQuery, PlanQueryBase
from repairbay.core.questions import AskOdds
from repairbay.core.units import list_referable_names
from repairbay.storage.seats import Seat
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedAppState, InjectedSeat, WebRequest
from repairbay.web.pages.forms.builder import Form
from repairbay.web.pages.labels import argv_to_parameters, build_form_url
from repairbay.web.pages.plan_limit import (
    ANCHOR_PARAMETER,
    PRICE_PARAMETER,
    PriceAnchor,
    compute_checksum,
    deduct_progress,
    find_price_anchor,
    resolve_anchor,
)
from repairbay.web.pages.routes.form_requests import build_form, get_query_parameters
from repairbay.web.pages.templating import render_page

DERIVED_OPTIONS = ("until", "attempts", "price")  # the page computes these, so it has no controls for them
STEPS_PARAMETER = "_steps"  # the answer does not wait for the outlook


def _build_query_form(request: WebRequest, app_state: AppState, seat: Seat) -> Form:
    """Build the form of the page at `request`. A missing target defaults to the most damaged unit."""
    verb, parameters = request.url.path.split("/")[1], get_query_parameters(request)
    form = build_form(app_state, seat, verb, parameters)
    if verb == "plan":
        hidden_names = set(DERIVED_OPTIONS) - parameters.keys() | {"playbook"}
        form.controls = [control for control in form.controls if control.name not in hidden_names]
    for control in form.controls:
        if form.is_new and control.field.positional and control.field.refers and not control.values:
            names = _select_most_damaged(form, list_referable_names(form.context.state, control.field))
            return Form(form.context, verb, parameters | {control.name: names})
    return form


def _select_most_damaged(form: Form, names: list[str]) -> list[str]:
    """Return at most one of `names`: the unit with the lowest gauge that the query can name, or lowest first gauge."""
    choices = {choice for field in get_fields(form.command).values() for choice in field.descriptor.choices}
    health: dict[str, float] = {}
    for section in form.context.game.board(form.context.state):
        for row in section.rows:
            gauges = [gauge for gauge in row.gauges if gauge.label in choices] or row.gauges[:1]
            health[row.name] = min((gauge.value / (gauge.maximum or 1) for gauge in gauges), default=1)
    return sorted(names, key=lambda name: health.get(name, 1))[:1]


async def _compute_odds(app_state: AppState, seat: Seat, form: Form) -> dict[str, Any]:
    """Return the odds with every method compared as `result`, and the `arguments` that export them as a post.

    The leading method is the one that the form's options select, or else the best that needs no detour.
    """
    odds = await app_state.execute_command(seat, form.build_command(compare=True))
    has_method_option = any(
        control.argument and (control.is_collapsed or control.name in form.linked_fields)
        for control in form.controls
        if not control.field.positional and control.name not in get_fields(AskOdds)
    )
    if has_method_option:
        # Options that filter the methods without selecting one leave the best in the lead.
        with suppress(BadInput):
            selected = await app_state.execute_command(seat, form.build_command())
            return {"result": replace(selected, compared=odds.compared), "arguments": form.build_arguments()}
    return {"result": _promote_best_without_detour(odds), "arguments": form.build_arguments() | {"compare": True}}


def _promote_best_without_detour(odds: Odds) -> Odds:
    """Return the same comparison, led by the best method that can start at the party's location."""
    best = next((method for method in odds.compared if not method.detour), None)
    if best is None:
        return odds
    comparison_notes = odds.notes[len(odds.compared[0].notes) :]
    return replace(best, compared=odds.compared, notes=best.notes + comparison_notes)


def _build_plan_queries(form: Form) -> tuple[PlanQuery, PlanQuery, PriceAnchor | None]:
    """Return the form's query as typed, the same with the remainder of its limit and its price, and that anchor."""
    query = typed_query = form.build_command()
    assert isinstance(typed_query, PlanQuery) and isinstance(query, PlanQuery)
    if anchor := resolve_anchor(form.context, query, form.parameters):
        query = deduct_progress(form.context, query, anchor)
    if price_anchor := find_price_anchor(form.context, typed_query, form.parameters):
        query = replace(query, price=price_anchor.price)
    return typed_query, query, price_anchor


def _build_variant_url(form: Form, query: PlanQuery, argv: Sequence[str] = ()) -> str:
    """Return the page for `query` with the current limit and no price. `argv`, if any, supplies the goal options."""
    parameters = argv_to_parameters(form.context.game, replace(query, price=None).to_argv())
    if argv:
        goals = argv_to_parameters(form.context.game, argv)
        parameters |= {name: goals.get(name, []) for name in ("only", "to")}
    return build_form_url(form.verb, parameters | {ANCHOR_PARAMETER: form.parameters.get(ANCHOR_PARAMETER, [])})


async def _compute_plan(app_state: AppState, seat: Seat, form: Form) -> dict[str, Any]:
    """Return the variables of the plan's template. Its `arguments` export the plan as a post."""
    typed_query, query, price_anchor = await to_thread(_build_plan_queries, form)
    compute = app_state.compute_plan_steps if STEPS_PARAMETER in form.parameters else app_state.execute_command
    plan: Plan = await compute(seat, query)
    if price_anchor is None and plan.price is not None:
        price_anchor = PriceAnchor(plan.price, form.context.last_entry_number, compute_checksum(typed_query))
    arguments = form.build_arguments() | {name: getattr(query, name) for name in ("within", *DERIVED_OPTIONS)}
    parameters = {name: values for name, values in form.parameters.items() if name != STEPS_PARAMETER}
    other_units_argv = plan.outlook.without_bottlenecks if plan.has_outlook else ()
    return {
        "result": plan,
        "arguments": {name: value for name, value in arguments.items() if value not in (None, {})},
        "price_anchor": price_anchor,
        "query_string": urlencode(parameters, doseq=True),
        "afresh_url": _build_variant_url(form, typed_query),
        "without_bottlenecks_url": _build_variant_url(form, typed_query, other_units_argv),
    }


def _render_query_page(request: WebRequest, app_state: AppState, seat: Seat) -> Response[str]:
    form, anchor = _build_query_form(request, app_state, seat), None
    parameters = get_query_parameters(request)
    anchors = {name: parameters.pop(name)[0] for name in (ANCHOR_PARAMETER, PRICE_PARAMETER) if name in parameters}
    try:
        if form.verb == "plan" and isinstance(query := form.build_command(), PlanQueryBase):
            anchor = resolve_anchor(form.context, query, form.parameters)
        hidden_inputs = {name: str(value) for name, value in (anchors | {ANCHOR_PARAMETER: anchor}).items() if value}
    except RepairbayError:
        # A half-filled option must not restart the limit. The result's request reports the error.
        hidden_inputs = anchors
    can_restart = anchor and anchor.entry_number < form.context.last_entry_number
    return render_page(
        "query.html",
        form.context,
        form=form,
        hidden_inputs=hidden_inputs,
        query_string=urlencode(parameters | hidden_inputs, doseq=True),
        restart_url=build_form_url(form.verb, parameters) if can_restart else None,
    )


@get(["/odds", "/plan"])
async def show_query_page(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    return await to_thread(_render_query_page, request, app_state, seat)


@get(["/odds/answer", "/plan/answer"])
async def show_analysis(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    form = await to_thread(_build_query_form, request, app_state, seat)
    compute_result = _compute_odds if form.verb == "odds" else _compute_plan
    try:
        variables = await compute_result(app_state, seat, form)
    except RepairbayError as error:
        message = form.describe_error(error)
        has_plan_options = form.verb == "plan" and any(control.argument for control in form.controls)
        return await to_thread(
            render_page, "analysis/error.html", form.context, message=message, has_plan_options=has_plan_options
        )
    return await to_thread(render_page, f"analysis/{form.verb}.html", form.context, **variables)


@get("/plan/playbook")
async def show_playbook(request: WebRequest, app_state: InjectedAppState, seat: InjectedSeat) -> Response[str]:
    form = await to_thread(_build_query_form, request, app_state, seat)
    _, query, _ = await to_thread(_build_plan_queries, form)
    plan = await app_state.compute_plan_steps(seat, replace(query, playbook=True))
    return await to_thread(render_page, "playbook.html", form.context, result=plan, query_string=request.url.query)


routes = [show_query_page, show_analysis, show_playbook]
