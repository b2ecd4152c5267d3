"""Preselects and rates the workers in a form, by previewing the move with each, so that a repair takes two taps."""

from typing import NamedTuple

from repairbay.core.commands import Move
from repairbay.core.errors import Refused, RepairbayError
from repairbay.service.preview import compute_preview
from repairbay.web.pages.forms.builder import Form
from repairbay.web.pages.forms.controls import Control
from repairbay.web.pages.forms.pause_offer import (
    compute_unpaused_probability,
    find_pausable_work,
    offer_pause,
    override_values,
    preview_form,
)
from repairbay.web.pages.labels import EXACT_PARAMETER

# Each worker costs a preview, so both limits trade the quality of the advice for the time to open a form.
MAX_RATED_WORKERS = 24
MAX_CHECKED_CREW_OPTIONS = 6  # in a longer list, no worker is marked as unable to join


def suggest_workers(form: Form) -> None:
    if not form.is_move or form.command.group != "work":
        return
    for control in list(form.controls):
        if not form.context.is_worker_field(control.field) or not control.options:
            continue
        preselect = form.is_new and EXACT_PARAMETER not in form.parameters and control.name not in form.parameters
        if control.kind == "choice":
            _rate_workers(form, control, preselect=preselect)
            continue
        if preselect and control.field.required:
            _select_crew(form, control)
        if len(control.options) <= MAX_CHECKED_CREW_OPTIONS and _score_crew(form, control, control.values).is_allowed:
            for option in control.options:
                if option.value not in control.values:
                    option.is_unavailable = not _score_crew(form, control, [*control.values, option.value]).is_allowed
            if all(option.is_unavailable for option in control.options):
                form.controls.remove(control)
    offer_pause(form)


class CrewScore(NamedTuple):
    completes: bool
    is_allowed: bool  # at least until the deadline
    probability: float | None
    end_minute: int
    # If every crew is refused, a refusal that the crew did not cause shows the real obstacle.
    causes_refusal: bool = False

    @property
    def quality(self) -> tuple[bool, bool, float]:
        """The part of `sort_key` that justifies adding a worker."""
        return self.completes, self.is_allowed, round(self.probability or 0, 9)

    @property
    def sort_key(self) -> tuple[float, ...]:
        """Greater is better."""
        return *self.quality, -self.end_minute, not self.causes_refusal


def _score_crew(form: Form, control: Control, names: list[str]) -> CrewScore:
    """Score the move with `names` in `control`. Work that must pause has the probability of its eventual roll."""
    with override_values(control, names):
        preview = preview_form(form)
        if preview.refusal is None:
            return CrewScore(True, True, preview.chance, preview.work.end if preview.work else 0)
        if work := find_pausable_work(form):
            return CrewScore(False, True, compute_unpaused_probability(form), work.start)
        return CrewScore(False, False, None, 0, _is_refusal_caused_by_crew(form))


def _is_refusal_caused_by_crew(form: Form) -> bool:
    """Return `Refused.caused_by_crew` for the move of `form`. A `Preview` keeps only the refusal's message."""
    try:
        move = form.build_command().resolve_references(form.context.state)
        assert isinstance(move, Move)
        compute_preview(move, form.context.campaign.ledger)
    except RepairbayError as error:
        return isinstance(error, Refused) and error.caused_by_crew
    return False


def _rate_workers(form: Form, control: Control, *, preselect: bool) -> None:
    """Annotate each option of a single-worker `control` with its probability. With `preselect`, select the best."""
    options = control.options[:MAX_RATED_WORKERS]
    scores = {option.value: _score_crew(form, control, [option.value]) for option in options}
    is_any_allowed = any(score.is_allowed for score in scores.values())
    for option in options:
        score = scores[option.value]
        option.probability, option.is_unavailable = score.probability, is_any_allowed and not score.is_allowed
    if preselect:
        control.values = [max(scores, key=lambda name: scores[name].sort_key)]
    if control.value:
        control.blank_label = ""


def _select_crew(form: Form, control: Control) -> None:
    """Select a crew greedily: the best single worker, and then each other worker who improves its quality."""
    scores = {
        option.value: _score_crew(form, control, [option.value]) for option in control.options[:MAX_RATED_WORKERS]
    }
    leader, *candidates = sorted(scores, key=lambda name: scores[name].sort_key, reverse=True)
    control.values, best_score = [leader], scores[leader]
    for name in candidates:
        score = _score_crew(form, control, [*control.values, name])
        if score.quality > best_score.quality:
            control.values, best_score = [*control.values, name], score
