"""Repeated checks on a reserve as a job, for odds and plans."""

from collections.abc import Iterator
from copy import replace
from typing import Annotated, Any

from repairbay.core.chance import Spread, mapped
from repairbay.core.durations import format_duration
from repairbay.core.errors import BadInput
from repairbay.core.fields import Name, about
from repairbay.core.jobs import Fabrication, Job, Step, catch_refusal
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.odds_results import Suggestion
from repairbay.core.questions import AskOdds
from repairbay.core.text import counted, format_signed, listing
from repairbay.games.chronology import rules
from repairbay.games.chronology.attributes import Attribute
from repairbay.games.chronology.moves.fabrication import Fabricate
from repairbay.games.chronology.moves.repair import Repair
from repairbay.games.chronology.state import ChronologyState


def compute_total_modifier(state: ChronologyState, worker: str, item: str) -> int:
    """Return the sum that `worker` adds to the dice in a repair of `item`."""
    return sum(
        [
            value
            for value, _ in rules.list_modifiers(state.rules, state.party, state.character[worker], state.item[item])
        ]
    )


class RepairJob(Job):
    """Repeated checks on one reserve. One unit of stock is the parts for one success.

    With `restock`, the worker fabricates the parts for the next check whenever they are short (C8).
    """

    restock_action = "making the parts"

    def __init__(self, state: ChronologyState, move: Repair, *, restock: bool = False) -> None:
        item, settings = move.require_item(state), state.rules
        self._rules, self._part_kind = settings, state.resolve_part_kind(item.part)
        self._modifier = compute_total_modifier(state, move.by, move.item)
        self._is_risky = rules.is_risky(state.party, item)
        self.move, self.barred, self.minutes = move, catch_refusal(move.validate, state), settings.check_minutes
        self.target, self.gauge = move.item, f"{move.attribute} reserve"
        self.level, self.whole = item.reserves[move.attribute], item.get_full_reserve(move.attribute)
        self.way = f"by {move.by} at {format_signed(self._modifier)}" + (
            ", at risk without tools" if self._is_risky else ""
        )
        self.notes = (
            f"Our ruling: a success restores {settings.restore_base} + its total, and only then uses parts (C4, C7).",
        )
        if settings.parts_per_repair:
            self._set_stock(state, move, restock)

    def _set_stock(self, state: ChronologyState, move: Repair, restock: bool) -> None:
        settings, kind, resources = state.rules, self._part_kind, state.party.resources
        part_count, parts_per_repair = state.get_part_count(kind), settings.parts_per_repair
        self.stock = owned_units = part_count // parts_per_repair
        self.out_of_stock_reason = Message(t"The {kind} parts run out (rule C7). {Remedy('fabricate')} makes more.")
        # The parts that the first repair after `owned_units` lacks.
        shortfall = parts_per_repair - part_count % parts_per_repair
        is_barred_by_parts = (
            self.level < self.whole and not owned_units and not any(move.list_unmet_skills_and_tools(state))
        )
        if (cost := shortfall * settings.resources_per_part) > resources:
            self.restock_refusal = (
                f"No more parts can be made: another repair's would take {counted(cost, 'resource')}, "
                f"and the party has {resources} (rule C8)."
            )
        elif restock:
            self._enable_fabrication(state, owned_units, shortfall)
            if is_barred_by_parts:
                self.barred, self.restock_move = None, Fabricate(kind=kind, by=move.by, count=shortfall)
            elif self.barred and not owned_units:
                self.barred = catch_refusal(move.validate, state.put(("party", "parts", kind), parts_per_repair))
        if self.barred and is_barred_by_parts:
            self.out_of_stock_reason = self.barred.reason
        if completion_times := state.time.making.get(kind, ()):
            # A unit that the worker completes also waits for the leftover parts.
            usable_count = part_count if self.fabrication else owned_units * parts_per_repair
            self.stock_arrival_times = [
                rules.get_parts_ready_time(part_count, completion_times, min(used + parts_per_repair, part_count))
                for used in range(0, usable_count, parts_per_repair)[: self.whole]
            ]

    def _enable_fabrication(self, state: ChronologyState, owned_units: int, shortfall: int) -> None:
        settings, kind = state.rules, self._part_kind
        unit_cost, minutes = settings.resources_per_part, settings.fabricate_minutes
        self.fabrication = Fabrication(
            owned_units, shortfall, settings.parts_per_repair, minutes, {"resources": unit_cost}
        )
        self.stock = None
        if unit_cost:
            self.stock = (state.get_part_count(kind) + state.party.resources // unit_cost) // settings.parts_per_repair
        self.out_of_stock_reason = f"The {kind} parts run out, and so do the resources to make more (rule C8)."
        self.fabrication_note = (
            f"Once the stock is used, the worker makes each part when it is needed. Our ruling: it takes "
            f"{counted(unit_cost, 'resource')} and {format_duration(minutes)} (C8)."
        )

    def check(self, terms: Any) -> Spread[Step]:
        def build_step(roll: int) -> Step:
            total = self._modifier + roll
            passed = rules.is_success(total)
            return Step(
                rules.compute_repair_effect(self._rules, total, self._is_risky),
                passed,
                None,
                passed and self._rules.parts_per_repair > 0,
            )

        return mapped(rules.CHECK_DICE.weights(), build_step)

    def uses(self, points: float, units: float) -> dict[str, float]:
        return {f"{self._part_kind} parts": units * self._rules.parts_per_repair}


class Odds(AskOdds[ChronologyState], frozen=True, kw_only=True):
    """Give the odds of repeating a repair until the reserve is full."""

    example = "odds Crawler --attribute speed --by Noor --within 4h"

    item: Annotated[Name, about("The item.", form_help="", positional=True, refers=("item",))]
    attribute: Annotated[Attribute | None, about("Which reserve. Needed if several are damaged.")] = None
    by: Annotated[Name | None, about("Who does the work.", refers=("character",))] = None
    consult: Annotated[Name | None, about("The reference or expert consulted.")] = None
    restock: Annotated[bool, about("The worker makes the parts that run short.", prominent=True)] = False

    def job(self, state: ChronologyState) -> Job:
        item = state.item[self.item]
        damaged = [name for name, reserve in item.reserves.items() if reserve < item.get_full_reserve(name)]
        # With no damage, every reserve gives the same answer: it is already full.
        attributes = [self.attribute] if self.attribute else damaged or list(item.scores)[:1]
        if len(attributes) != 1:
            raise BadInput(t"Say which reserve, with {OptionRef('attribute')} {listing(damaged, 'or')}.")
        if not self.by:
            raise BadInput(t"Name the worker with {OptionRef('by')}, or see them all with {OptionRef('compare')}.")
        move = Repair(item=self.item, attribute=attributes[0], by=self.by, consult=self.consult)
        return RepairJob(state, move, restock=self.restock)

    def list_remaining_work(self, state: ChronologyState) -> Iterator[Suggestion]:
        for name, item in state.item.items():
            for attribute, reserve in item.reserves.items():
                if reserve < item.get_full_reserve(attribute):
                    summary = f"{name} is at {reserve} of {item.get_full_reserve(attribute)} {attribute} reserve."
                    yield self.suggest_comparison(name, summary, item=name, attribute=attribute)

    def rivals(self, state: ChronologyState) -> Iterator[Odds]:
        consult = self.consult or next(iter(state.item[self.item].references), None)
        for name in sorted(state.character, key=lambda name: -compute_total_modifier(state, name, self.item)):
            yield replace(self, by=name, consult=consult)
