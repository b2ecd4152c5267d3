"""One repair attempt on a machine, with any work on its parts (M1 to M5, M7)."""

from typing import Annotated

from repairbay.core.commands import Faces, Move, Outcome, include_if
from repairbay.core.dice import Dice
from repairbay.core.errors import Refused
from repairbay.core.fields import Name, about
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.records import clamp
from repairbay.core.text import counted, format_number, format_sum, humanize_identifier, listing
from repairbay.games.mecha import rules
from repairbay.games.mecha.moves.base import MachineName, MechaOutcome
from repairbay.games.mecha.moves.hangar import make_dock_remedy
from repairbay.games.mecha.rules import D20, AttemptTerms
from repairbay.games.mecha.state import Machine, MechaState

ModifierTerms = list[tuple[int, str]]


class Repair(Move[MechaState], frozen=True, kw_only=True):
    """Use one attempt on a machine, in the field or in the hangar."""

    verb, group, example = "repair", "work", "repair Halberd --assist Wren"

    machine: MachineName
    assist: Annotated[tuple[Name, ...], about("Who assists the Repair roll.", refers=("character",))] = ()
    salvage: Annotated[Name | None, about("Attach this salvaged limb, in the field.", refers=("salvage",))] = None
    restore_parts: Annotated[bool, about("Restore every lost part, in the hangar.")] = False
    dice: Faces = None

    def validate(self, state: MechaState) -> AttemptTerms:
        """Raise `Refused` if the options are not allowed, and otherwise return the attempt's modifiers."""
        machine = state.machine[self.machine]
        self._require_assistants(state, machine)
        if self.salvage:
            self._require_salvage(state, machine, state.salvage[self.salvage].part)
        if self.restore_parts and not machine.docked:
            dock_command = make_dock_remedy(state, self.machine)
            raise Refused("M5", t"Only a hangar restores parts. First {dock_command}, or use {OptionRef('salvage')}.")
        if self.restore_parts and not machine.lost:
            raise Refused("G4", t"{self.machine} has lost no part. Leave out {OptionRef('restore_parts')}.")
        if machine.durability == machine.max_durability and not (self.salvage or self.restore_parts):
            parts = Message(t" For its lost parts, use {OptionRef('restore_parts' if machine.docked else 'salvage')}.")
            raise Refused("G4", t"{self.machine} is already at full durability.{parts if machine.lost else ''}")
        share_percent = (
            state.rules.salvage_percent if self.salvage else state.rules.restore_percent if self.restore_parts else 100
        )
        mechanics, repair = (sum(value for value, _ in terms) for terms in self._list_modifiers(state))
        return AttemptTerms(None if machine.docked else mechanics, repair, share_percent)

    def _require_assistants(self, state: MechaState, machine: Machine) -> None:
        if machine.pilot in self.assist:
            raise Refused(
                "M3",
                f"{machine.pilot} makes the rolls as the pilot, and cannot also assist, by our ruling.",
                caused_by_crew=True,
            )
        if len(set(self.assist)) < len(self.assist):
            raise Refused("M3", "Nobody counts twice. Name each assistant once.", caused_by_crew=True)
        assistant_limit = rules.get_assistant_limit(state.rules, machine.docked)
        if len(self.assist) > assistant_limit:
            limit_text = f"There is room for {counted(assistant_limit, 'assistant')}"
            if machine.docked:
                raise Refused("M7", f"{limit_text} beside the hangar crew, by our ruling.", caused_by_crew=True)
            raise Refused("M3", f"{limit_text}.", caused_by_crew=True)

    def _require_salvage(self, state: MechaState, machine: Machine, part: str) -> None:
        if machine.docked:
            raise Refused(
                "M5",
                t"Salvage is attached in the field, by our ruling. In the hangar, use {OptionRef('restore_parts')}.",
            )
        if part == "head" and not state.rules.salvage_heads:
            raise Refused(
                "M5", t"A head cannot be salvaged, by our ruling. {Remedy('rules', 'salvage_heads', 'true')} allows it."
            )
        if part not in machine.lost:
            raise Refused(
                "M5", f"{self.salvage} replaces a {humanize_identifier(part)}, which {self.machine} has not lost."
            )

    def _list_modifiers(self, state: MechaState) -> tuple[ModifierTerms, ModifierTerms]:
        """Return the labelled terms added to the Mechanics check, and those added to the Repair roll."""
        machine = state.machine[self.machine]
        pilot = (state.character[machine.pilot].mechanics, machine.pilot)
        limb = [(-state.rules.salvage_penalty, "salvaged limb")] if self.salvage else []
        crew = [(state.party.crew, "hangar crew")] if machine.docked else []
        assistants = [
            (rules.compute_assistance(state.rules, state.character[name].mechanics), name) for name in self.assist
        ]
        return [pilot, *limb], [pilot, *crew, *assistants]

    def actors(self, state: MechaState) -> tuple[str, ...]:
        return (state.machine[self.machine].pilot, *self.assist)

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        machine = state.machine[self.machine]
        if state.time.battle and not machine.docked:
            dock_command = make_dock_remedy(state, self.machine)
            raise Refused(
                "G3",
                t"In battle only the hangar repairs. After an Escape, {dock_command}, or begin a {Remedy('downtime')}.",
            )
        terms = self.validate(state)
        if machine.attempts == 0:
            edit_command = Remedy("edit", self.machine, attempts="1")
            raise Refused(
                "M1",
                t"{self.machine} has no attempts left. The GM grants more with {Remedy('downtime')} or {edit_command}.",
            )
        mechanics, repair = self._list_modifiers(state)
        state = state.update("machine", self.machine, attempts=machine.attempts - 1)
        working = []
        if terms.mechanics is not None:
            face = dice.roll(D20, "Mechanics check")
            total = f"{format_sum((face, 'rolled'), *mechanics)} = {format_number(face + terms.mechanics)}"
            working.append(f"Mechanics: {total}, needs {format_number(state.rules.mechanics_target)}")
            if not rules.passes_mechanics_check(state.rules, terms.mechanics, face):
                dice.skip(D20)
                headline = f"{machine.pilot} fails the Mechanics check on {self.machine}."
                rulings = (
                    "A failed check uses the attempt (M1).",
                    *include_if(self.salvage, "The limb stays in stock (M5)."),
                )
                return Outcome(state, headline, tuple(working), passed=False, rulings=rulings)
        face = dice.roll(D20, "Repair roll")
        percent = rules.get_repair_percent(state.rules, terms.repair, face)
        basis = rules.get_percent_basis(state.rules, machine.max_durability, machine.durability)
        points = rules.compute_restored_durability(basis, percent, terms.share_percent)
        critical_text = " A critical!" if face == rules.CRITICAL_FACE else ""
        share_text = f" × {terms.share_percent}% for the work on parts" if terms.share_percent != 100 else ""
        working.append(
            f"Repair: {format_sum((face, 'rolled'), *repair)} = {format_number(face + terms.repair)}, so {percent}%"
        )
        working.append(f"Restores: {percent}% of {basis} {state.rules.percent_of} durability{share_text} = {points}")
        working += include_if(machine.durability + points > machine.max_durability, "Durability stops at its maximum")
        state = state.update(
            "machine", self.machine, durability=clamp(machine.durability + points, machine.max_durability)
        )
        rulings = (
            f"The percentage is of {state.rules.percent_of} durability, rounded down (M4).",
            *include_if(critical_text, "A critical is a natural 20 (M4)."),
            *include_if(
                not critical_text and not 1 <= face + terms.repair <= 20,
                "A total outside 1 to 20 counts in the nearest band (M4).",
            ),
            *include_if(self.assist, "An assistant's half rounds down (M3)."),
            *include_if(self.restore_parts, "All lost parts come back for one halving (M7)."),
        )
        headline = f"{machine.pilot} repairs {self.machine}{self._describe_part_work(machine)}.{critical_text}"
        return Outcome(self._apply_part_work(state), headline, tuple(working), passed=True, rulings=rulings)

    def _describe_part_work(self, machine: Machine) -> str:
        if self.restore_parts:
            return f", and the crew restores its {listing(map(humanize_identifier, machine.lost))}"
        return f" and attaches {self.salvage}" if self.salvage else ""

    def _apply_part_work(self, state: MechaState) -> MechaState:
        if self.restore_parts:
            return state.update("machine", self.machine, lost=())
        if not self.salvage:
            return state
        machine, limb = state.machine[self.machine], state.salvage[self.salvage]
        lost = tuple(part for part in machine.lost if part != limb.part)
        issues = (*machine.issues, *include_if(limb.issue, limb.issue))
        linked = machine.limb_issues | {limb.part: limb.issue}
        state = state.update("machine", self.machine, lost=lost, issues=issues, limb_issues=linked)
        return state.put(("salvage", self.salvage), None)
