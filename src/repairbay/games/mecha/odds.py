"""Repeated attempts on a machine as a job, for odds and plans."""

from collections.abc import Hashable, Iterator
from copy import replace
from functools import partial
from typing import Annotated, Any, Literal

from repairbay.core.chance import Spread, flat_map_distribution, mapped
from repairbay.core.errors import Refused
from repairbay.core.fields import Name, about
from repairbay.core.jobs import Job, Step, Stop, catch_refusal
from repairbay.core.messages import FieldRef, Message, Remedy
from repairbay.core.odds_results import Suggestion
from repairbay.core.questions import AskOdds
from repairbay.core.text import humanize_identifier, listing
from repairbay.games.mecha import rules
from repairbay.games.mecha.moves.base import MachineName
from repairbay.games.mecha.moves.hangar import Dock, Launch
from repairbay.games.mecha.moves.repair import Repair
from repairbay.games.mecha.rules import D20, AttemptTerms
from repairbay.games.mecha.state import MechaState, Rules

Place = Literal["field", "hangar"]


def compute_percent_distribution(settings: Rules, terms: AttemptTerms) -> Spread[int]:
    """Return the distribution of the percentage that one attempt restores, with 0 for a failed Mechanics check."""
    faces = D20.weights()
    percent_distribution = mapped(faces, partial(rules.get_repair_percent, settings, terms.repair))
    if terms.mechanics is None:
        return percent_distribution
    pass_distribution = mapped(faces, partial(rules.passes_mechanics_check, settings, terms.mechanics))
    return flat_map_distribution(pass_distribution, lambda passed: percent_distribution if passed else {0: 1})


def select_best_assistants(state: MechaState, machine: str, without: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Return the assistants who add most to a repair of `machine`, up to the limit and excluding `without`."""
    target = state.machine[machine]
    candidates = [name for name in state.character if name != target.pilot and name not in without]
    assistants = [
        name for name in candidates if rules.compute_assistance(state.rules, state.character[name].mechanics) > 0
    ]
    assistants.sort(key=lambda name: -state.character[name].mechanics)
    return tuple(assistants[: rules.get_assistant_limit(state.rules, target.docked)])


class RepairJob(Job):
    """Repeated attempts on one machine. The phase is whether the work on parts is still pending."""

    def __init__(self, state: MechaState, move: Repair) -> None:
        machine, self._rules = state.machine[move.machine], state.rules
        self.target = move.machine
        self.gauge = "durability"
        self.level = machine.durability
        self.whole = machine.max_durability
        self.attempt_limit = machine.attempts
        self.notes = (
            Message(
                t"Our ruling: percentages are of {state.rules.percent_of} durability (M4, {FieldRef('percent_of')})."
            ),
        )
        plain_move, terms = replace(move, salvage=None, restore_parts=False), {}
        try:
            terms[False] = plain_move.validate(state)
        except Refused as error:
            self.barred = Stop(error.message)
        if move != plain_move and not self.barred:
            if stop := catch_refusal(move.validate, state):
                move, self.notes = plain_move, ("These are plain repairs. " + stop.reason, *self.notes)
            else:
                terms[True] = move.validate(state)
        self._attempt_outcomes = {
            has_part_work: (compute_percent_distribution(state.rules, attempt_terms), attempt_terms.share_percent)
            for has_part_work, attempt_terms in terms.items()
        }
        self.move, self.phase, self._limb = move, move != plain_move, move.salvage
        place = "in the hangar" if machine.docked else "in the field"
        part_work = f", attaching {move.salvage}" if move.salvage else ", restoring parts" if move.restore_parts else ""
        self.way = f"by {listing([machine.pilot, *move.assist])} {place}{part_work}"

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        return phase, rules.get_percent_basis(self._rules, self.whole, level)

    def check(self, terms: Any) -> Spread[Step]:
        has_part_work, basis = terms
        percent_distribution, share_percent = self._attempt_outcomes[has_part_work]
        failure = Step(0, False, has_part_work)
        return mapped(
            percent_distribution,
            lambda percent: (
                Step(rules.compute_restored_durability(basis, percent, share_percent), True, False, has_part_work)
                if percent
                else failure
            ),
        )

    def uses(self, points: float, units: float) -> dict[str, float]:
        return {"salvaged limbs": units} if self._limb else {}


class Odds(AskOdds[MechaState], frozen=True, kw_only=True):
    """Give the odds of repeating a repair until the machine is at full durability."""

    example = "odds Halberd --assist Wren --checks 4"

    machine: MachineName
    assist: Annotated[tuple[Name, ...], about("Who assists the Repair roll.", refers=("character",))] = ()
    salvage: Annotated[Name | None, about("Attach this salvaged limb first.", refers=("salvage",))] = None
    restore_parts: Annotated[bool, about("Restore every lost part first, in the hangar.")] = False
    place: Annotated[Place | None, about("Suppose that the machine were here.")] = None

    def _apply_place(self, state: MechaState) -> MechaState:
        return state.update("machine", self.machine, docked=self.place == "hangar") if self.place else state

    def job(self, state: MechaState) -> Job:
        move = Repair(machine=self.machine, assist=self.assist, salvage=self.salvage, restore_parts=self.restore_parts)
        job = RepairJob(self._apply_place(state), move)
        if self.place and (self.place == "hangar") != state.machine[self.machine].docked:
            job.detour = (Dock if self.place == "hangar" else Launch)(machine=self.machine)
            needs_escape = self.place == "hangar" and state.time.battle
            job.detour_caveat = "if it escapes the battle first" if needs_escape else f"must {job.detour.verb} first"
            job.notes += (Message(t"To work in the {self.place}, first {Remedy(job.detour.verb, self.machine)}."),)
        return job

    def list_remaining_work(self, state: MechaState) -> Iterator[Suggestion]:
        for name, machine in state.machine.items():
            if machine.durability < machine.max_durability:
                summary = f"{name} is at {machine.durability} of {machine.max_durability} durability."
                yield self.suggest_comparison(name, summary, machine=name)
            elif machine.lost:
                # Odds measure only durability, so the suggestion is the repair itself.
                limb = next(
                    (key for key, stocked_limb in state.salvage.items() if stocked_limb.part in machine.lost), None
                )
                salvage = None if machine.docked else limb
                move = Repair(machine=name, salvage=salvage, restore_parts=salvage is None)
                summary = f"{name} has lost its {listing(map(humanize_identifier, machine.lost))}."
                yield Suggestion(name, summary, tuple(move.to_argv()))

    def rivals(self, state: MechaState) -> Iterator[Odds]:
        has_hangar = state.party.transport or state.machine[self.machine].docked
        places: list[Place] = [self.place] if self.place else ["hangar", "field"] if has_hangar else ["field"]
        for place in places:
            variant = replace(self, place=place)
            assistants = select_best_assistants(variant._apply_place(state), self.machine)
            yield from (replace(variant, assist=assistants[:count]) for count in range(len(assistants), -1, -1))
