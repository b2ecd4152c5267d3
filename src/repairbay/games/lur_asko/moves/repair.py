"""A crew's repair: who may take part, who rolls, and what the roll achieves."""

from copy import replace
from typing import Annotated, NamedTuple

from repairbay.core.commands import Faces, Outcome, SuggestedCommand, include_if
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Duration, Name, about
from repairbay.core.messages import OptionRef, Remedy
from repairbay.core.text import format_number, format_sum, listing
from repairbay.core.timeline import Work
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import DamageReduction, LurAskoOutcome, format_materials_working, format_pounds
from repairbay.games.lur_asko.state import LurAskoState, Target, describe_type


class CrewTerms(NamedTuple):
    """What a crew can do to a target, which is fixed before the roll."""

    roller: str
    floor: int
    repairable_types: list[str]
    crew_easing: int


class Repair(DamageReduction, frozen=True, kw_only=True):
    """Work on a vehicle or tech. The roll comes when the full time is complete."""

    verb, group, example = "repair", "work", "repair Skiff --by Ilse --by Corvin"

    by: Annotated[tuple[Name, ...], about("Who takes part.", refers=("character",))]
    duration: Annotated[Duration | None, about("Work only this long, then pause.", pauses=True, option="for")] = None
    dice: Faces = None

    def validate_crew(self, state: LurAskoState) -> CrewTerms:
        """Raise `Refused` if the crew may not work on the target, and otherwise return its terms."""
        target = state.get_target(self.target)
        if not self.by:
            raise Refused(
                "L1", t"A repair needs a crew. Name who takes part, with {OptionRef('by')}.", caused_by_crew=True
            )
        if len(set(self.by)) < len(self.by):
            raise Refused("L1", "Nobody counts twice. Name each participant once.", caused_by_crew=True)
        if len(self.by) > state.rules.max_crew:
            raise Refused("L1", f"At most {state.rules.max_crew} can take part in a repair.", caused_by_crew=True)
        for name in self.by:
            self._require_eligible_worker(state, name)
        self.require_access(target, self.by)
        crew = {name: state.character[name] for name in self.by}
        roller = rules.select_roller(state.rules, target, crew, state.in_city)
        reach_arguments = (state.rules, target, crew[roller].competence, state.in_city)
        easing = rules.compute_crew_easing(state.rules, len(crew), state.in_city)
        return CrewTerms(
            roller, rules.compute_damage_floor(*reach_arguments), rules.list_repairable_types(*reach_arguments), easing
        )

    def _require_eligible_worker(self, state: LurAskoState, name: str) -> None:
        character = state.character[name]
        if not character.competence:
            shop_command = Remedy("shop", self.target)
            raise Refused(
                "L1",
                t"{name} has no Repair Competence. Leave them out, or pay in a city with {shop_command}.",
                caused_by_crew=True,
            )
        if not character.kit:
            raise Refused("L1", f"{name} has no tech kit. Leave them out until they have one.", caused_by_crew=True)
        if not character.hands:
            raise Refused("L12", f"{name} has no working hand. Someone else must do the work.", caused_by_crew=True)
        paused_bodies = [body for body in state.list_bodies(name) if state.tech[body].progress]
        if paused_bodies and self.target not in paused_bodies:
            raise Refused(
                "L12",
                f"{name}'s body is in mid-repair, and by our ruling comes first. Finish {paused_bodies[0]}.",
                caused_by_crew=True,
            )

    def validate(self, state: LurAskoState) -> CrewTerms:
        """Raise `Refused` if the repair cannot start. One that has started can always be finished (L10)."""
        target = state.get_target(self.target)
        if not target.damage and not target.progress:
            raise Refused("G4", f"{self.target} has no damage.")
        terms = self.validate_crew(state)
        if not target.progress:
            self._require_start(state, target, terms)
        self.resolve_removal_order(target, terms.repairable_types)
        return terms

    def _require_start(self, state: LurAskoState, target: Target, terms: CrewTerms) -> None:
        if rules.is_repair_barred(state.rules, target, state.in_city):
            raise Refused(
                "L3",
                t"{self.target} is dismembered, and cannot be repaired in the field. {Remedy('travel', 'city')} first.",
            )
        if target.damage == terms.floor:
            blocking_degrees = (
                f"{describe_type(kind)} {degree}"
                for kind, degree in target.degrees.items()
                if kind not in terms.repairable_types
            )
            raise Refused(
                "L4",
                f"This crew cannot bring {self.target} below {terms.floor} damage in the field, because of its "
                f"{listing(blocking_degrees)}. It takes a city{'' if target.lost_limbs else ', or more competence'}.",
            )
        materials, pounds_per_point = state.get_materials(target.kind), state.get_pounds_per_point(target)
        if not rules.compute_covered_points(materials, pounds_per_point):
            raise Refused(
                "L8",
                t"One point takes {format_pounds(pounds_per_point)} of {target.kind} materials, and the party has "
                t"{format_pounds(materials)}. Get more in a city with "
                t"{Remedy('buy', target.kind, format_number(float(pounds_per_point - materials)))}.",
            )

    def actors(self, state: LurAskoState) -> tuple[str, ...]:
        return self.by

    def play(self, state: LurAskoState, dice: Dice) -> LurAskoOutcome:
        state.time.require_peace("repairing")
        terms, target = self.validate(state), state.get_target(self.target)
        remaining_minutes = state.rules.repair_minutes - target.progress
        minutes = self.duration or remaining_minutes
        if minutes > remaining_minutes:
            raise Refused(
                "L10",
                t"Only {format_duration(remaining_minutes)} of this repair is left. "
                t"Leave out {OptionRef('for')}, and then repair again.",
            )
        body_free_times = (state.time.open(body) for name in self.by for body in state.list_bodies(name))
        work = state.time.book(
            f"repairing {self.target}",
            minutes,
            self.by,
            self.target,
            after=max([self.get_body_free_time(state), *body_free_times]),
        )
        easing = rules.compute_held_easing(target, terms.crew_easing)
        if minutes == remaining_minutes:
            return self._roll_repair(state, work, terms, easing, dice)
        state = state.update(target.kind, self.target, progress=target.progress + minutes, easing=easing)
        remaining_time = format_duration(remaining_minutes - minutes)
        headline = (
            f"The repair of {self.target} pauses with {remaining_time} to go. {self.target} cannot be used meanwhile."
        )
        return Outcome(state.doing(work), headline, (f"Crew: {listing(self.by)}",), work)

    def _roll_repair(
        self, state: LurAskoState, work: Work, terms: CrewTerms, easing: int, dice: Dice
    ) -> LurAskoOutcome:
        target, settings, base_tn = state.get_target(self.target), state.rules, state.character[terms.roller].tn
        throw, tn = rules.apply_easing(settings, base_tn, easing)
        face = dice.roll(throw, "repair roll")
        rolled_points = rules.compute_rolled_points(settings, tn, face)
        pounds_per_point = state.get_pounds_per_point(target)
        covered_points = rules.compute_covered_points(state.get_materials(target.kind), pounds_per_point)
        points = rules.compute_repaired_points(rolled_points, target.damage, terms.floor, covered_points)
        working = self._format_easing_working(state, terms, easing)
        tn_working = (
            f"{format_sum((base_tn, terms.roller), (tn - base_tn, 'from Easing'))} = {tn}"
            if tn != base_tn
            else f"{tn}, {terms.roller}'s INT"
        )
        working.append(f"TN: {tn_working}; {'the lowest d12' if throw.count > 1 else 'the d12'} must not be higher")
        if rolled_points:
            working.append(
                f"Repairs: {format_sum((settings.repair_base, ''), (tn - face, 'margin'))} = {rolled_points}"
            )
            if points < min(rolled_points, target.damage - terms.floor):
                working.append(f"The materials cover only {points}")
            elif points < rolled_points:
                working.append(
                    f"Only {points} can be repaired" + (f" above the floor of {terms.floor}" if terms.floor else "")
                )
            working.append(format_materials_working(points, pounds_per_point))
        next_state = self.apply_repair(state, work, points, terms.repairable_types)
        rulings = (
            *include_if(
                base_tn < max(state.character[name].tn for name in self.by),
                "Only those who can bring the damage lowest are qualified to roll (L5).",
            ),
            *include_if(easing, rules.describe_easing_ruling(state.rules)),
            *include_if(easing < terms.crew_easing, "A paused repair keeps the lowest Easing that it has held (L10)."),
            *include_if(face == tn, "Rolling the TN exactly succeeds (L6)."),
            *include_if(
                points < min(rolled_points, target.damage - terms.floor),
                "A short stock repairs the whole points that it covers (L8).",
            ),
            *self.list_degree_rulings(target, next_state.get_target(self.target)),
        )
        action_text = f"repairs {points} damage on" if rolled_points else "fails to repair"
        calls = (
            (SuggestedCommand("To play Easing the other way", rules.build_easing_remedy(settings).argv),)
            if easing
            else ()
        )
        return Outcome(
            next_state,
            f"{terms.roller} {action_text} {self.target}.",
            tuple(working),
            work,
            bool(rolled_points),
            rulings,
            calls,
        )

    def _format_easing_working(self, state: LurAskoState, terms: CrewTerms, easing: int) -> list[str]:
        helpers = [name for name in self.by if name != terms.roller]
        working = [f"Roller: {terms.roller}, the best TN among those qualified"] if helpers else []
        if terms.crew_easing:
            pause_text = f", but only {easing} held throughout" if easing < terms.crew_easing else ""
            sources = listing([*include_if(state.in_city, "the city"), *helpers])
            working.append(f"Easing: {terms.crew_easing} from {sources}{pause_text}")
        return working

    def truncate_work(self, state: LurAskoState, minutes: int) -> Repair:
        return replace(self, duration=minutes, dice=None)
