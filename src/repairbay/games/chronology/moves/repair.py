"""One repair check on a reserve (C4 to C7)."""

from collections.abc import Iterator
from typing import Annotated, Any

from repairbay.core.commands import Faces, Outcome, include_if
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Field, Name, about
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.text import counted, find_name, format_number, format_sum, listing
from repairbay.games.chronology import rules
from repairbay.games.chronology.moves.base import ChronologyOutcome, ReserveMove, WorkerName
from repairbay.games.chronology.state import ChronologyState, Item


class Repair(ReserveMove, frozen=True, kw_only=True):
    """Make one repair check on an item's reserve."""

    verb, group, example = "repair", "work", "repair Crawler --attribute speed --by Noor"

    by: WorkerName
    consult: Annotated[Name | None, about("The reference or expert consulted.")] = None
    dice: Faces = None

    @classmethod
    def list_suggestions(cls, field: Field, state: Any) -> list[str]:
        if field.name == "consult":
            return sorted({reference for item in state.item.values() for reference in item.references})
        return super().list_suggestions(field, state)

    def list_unmet_skills_and_tools(self, state: ChronologyState) -> Iterator[tuple[str, str]]:
        """Yield the rule and the reason for each skill, reference or tool that the repair lacks."""
        item = state.item[self.item]
        if item.trained_only and rules.get_skill_level(state.character[self.by], item) is None:
            yield "C5", f"Skills: only someone trained in {item.skill} may try, and {self.by} is not."
        if item.references and not (self.consult and find_name(self.consult, item.references)):
            yield "C5", Message(t"Skills: it needs {OptionRef('consult')} {listing(item.references, 'or')}.")
        if item.without_tools == "impossible" and (missing_tools := rules.list_missing_tools(state.party, item)):
            yield "C6", f"Tools: it cannot be done without {listing(missing_tools)}."

    def _list_unmet_parts(self, state: ChronologyState) -> Iterator[tuple[str, str]]:
        kind, settings = state.item[self.item].part, state.rules
        part_shortfall = settings.parts_per_repair - state.get_part_count(kind)
        if part_shortfall > 0:
            fabricate_command = Remedy("fabricate", kind, by=self.by)
            parts = counted(part_shortfall, f"{kind} part")
            yield "C7", Message(t"Parts: the party is short of {parts}, which {fabricate_command} makes.")
            if (required_resources := part_shortfall * settings.resources_per_part) > state.party.resources:
                yield "C8", f"Resources: that takes {required_resources}, and the party has {state.party.resources}."

    def validate(self, state: ChronologyState) -> Item:
        """Return the item, or raise `Refused` with every requirement that is unmet."""
        if not self.has_damage(state):
            raise Refused("G4", self.describe_undamaged_target())
        if unmet := [*self.list_unmet_skills_and_tools(state), *self._list_unmet_parts(state)]:
            rule = ", ".join(dict.fromkeys(rule for rule, _ in unmet))
            raise Refused(
                rule,
                Message(" ").join([f"{self.item} cannot be repaired yet.", *(reason for _, reason in unmet)]),
                caused_by_crew=any(code == "C5" for code, _ in unmet),
            )
        return state.item[self.item]

    def actors(self, state: ChronologyState) -> tuple[str, ...]:
        return (self.by,)

    def play(self, state: ChronologyState, dice: Dice) -> ChronologyOutcome:
        state.time.require_peace("repairing")
        item, settings = self.validate(state), state.rules
        kind, required_parts = state.resolve_part_kind(item.part), settings.parts_per_repair
        completion_times = state.time.making.get(kind, ())
        parts_ready_time = rules.get_parts_ready_time(state.get_part_count(kind), completion_times, required_parts)
        work = state.time.book(
            f"repairing {self.item}", settings.check_minutes, [self.by], self.item, after=parts_ready_time
        )
        terms = rules.list_modifiers(settings, state.party, state.character[self.by], item)
        terms.append((dice.roll(rules.CHECK_DICE, "check, the first two minus the last two"), "rolled"))
        total = sum(value for value, _ in terms)
        passed = rules.is_success(total)
        effect = rules.compute_repair_effect(settings, total, rules.is_risky(state.party, item))
        state = self.shift_reserve(state, effect).doing(work)
        working = [self.attribute_description, f"Check: {format_sum(*terms)} = {format_number(total)}, needs 0 or more"]
        if passed:
            working.append(f"Restores: {settings.restore_base} + {total} = {effect}")
            headline = f"{self.by} repairs {self.reserve_label}. {self.describe_score(state)}"
            if required_parts:
                state = state.put(("party", "parts", kind), state.get_part_count(kind) - required_parts)
                state = state.put(
                    ("time", "making", kind),
                    rules.remove_used_parts(completion_times, work.start, required_parts) or None,
                )
        elif effect:
            working.append(f"Without tools, the failure costs {counted(-effect, 'point')}")
            headline = f"{self.by} damages {self.reserve_label}. {self.describe_score(state)}"
        else:
            headline = f"{self.by} fails to repair {self.reserve_label}."
        rulings = (
            f"A check uses Ingenuity, takes {format_duration(settings.check_minutes)} and restores "
            f"{settings.restore_base} + its total (C4). Only a success uses parts (C7).",
            *include_if(
                rules.list_missing_tools(state.party, item),
                f"Missing tools take {settings.tool_penalty} off the check (C6, tool penalty).",
            ),
            *include_if(effect < 0, "A risky repair costs as many points as it fails by (C6)."),
        )
        return Outcome(state, headline, tuple(working), work, passed, rulings)
