"""Offers the part of a move that fits before the deadline, if the move declares a field that pauses it."""

from collections.abc import Iterator
from contextlib import contextmanager

from repairbay.core.chance import every_outcome
from repairbay.core.commands import Move
from repairbay.core.durations import format_duration
from repairbay.core.errors import RepairbayError
from repairbay.core.timeline import Work
from repairbay.service.preview import Preview
from repairbay.web.pages.forms.builder import Form, PauseOffer
from repairbay.web.pages.forms.controls import Control, to_control_values
from repairbay.web.pages.labels import EXACT_PARAMETER, argv_to_parameters, build_form_url


@contextmanager
def override_values(control: Control, values: list[str]) -> Iterator[None]:
    original, control.values = control.values, values
    try:
        yield
    finally:
        control.values = original


def preview_form(form: Form) -> Preview:
    try:
        return form.context.service.preview_move(form.context.seat, form.build_command())
    except RepairbayError as error:
        return Preview(error.message)


def _get_pause_control(form: Form) -> Control | None:
    return next((control for control in form.controls if control.field.pauses), None)


def find_pausable_work(form: Form) -> Work | None:
    """Return the work from the move's start to the deadline, if the move is allowed only with a pause."""
    control, deadline = _get_pause_control(form), form.context.state.time.deadline
    if control is None or deadline is None:
        return None
    with override_values(control, []):
        if preview_form(form).refusal is None:
            return None
    # One minute of work finds the start, which depends on when the crew and the target are free.
    with override_values(control, to_control_values(control.field.descriptor, 1)):
        work = preview_form(form).work
    if work is None:
        return None
    with override_values(control, to_control_values(control.field.descriptor, deadline - work.start)):
        return preview_form(form).work


def compute_unpaused_probability(form: Form) -> float | None:
    """Return the probability that the move passes with no pause and no deadline, or None if it is refused."""
    control, state = _get_pause_control(form), form.context.state.update("time", deadline=None)
    assert control is not None
    try:
        with override_values(control, []):
            move = form.build_command().resolve_references(state)
        assert isinstance(move, Move)
        weights = every_outcome(lambda dice: move.play(state, dice).passed)
    except RepairbayError:
        return None
    return weights.get(True, 0) / sum(weights.values())


def offer_pause(form: Form) -> None:
    """Set `form.pause`. A newly opened form also gets the pause filled in, unless its URL fixes its values."""
    control, work = _get_pause_control(form), find_pausable_work(form)
    if control is None or work is None:
        return
    minutes = work.end - work.start
    values = to_control_values(control.field.descriptor, minutes)
    if form.is_new and EXACT_PARAMETER not in form.parameters and control.is_empty:
        control.values, control.is_collapsed = values, False
        form.linked_fields.append(control.name)
    with override_values(control, values):
        url = build_form_url(form.verb, argv_to_parameters(form.context.game, form.build_command().to_argv()))
    is_applied = preview_form(form).work == work
    form.pause = PauseOffer(f"Work for {format_duration(minutes)}, then pause", url, is_applied)
