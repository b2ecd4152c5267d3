"""The transition functions of a crew's roll on one target."""

from functools import cache, partial
from typing import NamedTuple

from repairbay.core.workshop import Effect, Effects
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.planning.crews import Crew, Rollers
from repairbay.games.lur_asko.planning.target_context import Degrees, TargetContext, TargetState


class _Reach(NamedTuple):
    damage_floor: int | None  # None if the target cannot be repaired here
    repairable_types: tuple[str, ...]


class RollEffects:
    """Crews whose rolls have the same distribution share one function, which the planner then tabulates once."""

    def __init__(self, subject: TargetContext) -> None:
        self._subject, self._settings = subject, subject.state.rules
        self._get_reach = cache(self._compute_reach)
        self._bind = cache(lambda rollers, easing: partial(self.compute_effects, rollers, easing))

    def get_rollers(self, crew: Crew) -> Rollers:
        return self._subject.context.crews.get_rollers(crew.members, self._subject.max_competence)

    def get_effects(self, crew: Crew, max_easing: int | None = None) -> Effects:
        """Return the transition function of `crew`. `max_easing` is that of an earlier crew on the same repair."""
        rollers, easing = self.get_rollers(crew), crew.easing if max_easing is None else min(crew.easing, max_easing)
        if self._settings.easing == "tn" and not self._subject.target.progress:
            rollers, easing = tuple([(level, tn + easing * self._settings.easing_step) for level, tn in rollers]), 0
        return self._bind(rollers, easing)

    def compute_effects(self, rollers: Rollers, easing: int, track_state: TargetState) -> list[Effect] | None:
        """Return the outcomes of the roll, or None if the repair cannot start or could gain nothing."""
        subject, (damage, degrees, progress, held_easing) = self._subject, track_state
        competence, tn = rollers[0]
        reach = self._get_reach(degrees, competence)
        for other_competence, other_tn in rollers[1:]:  # L5: the best TN among those who reach the lowest floor
            if self._get_reach(degrees, other_competence) == reach:
                tn = other_tn
        floor = damage if reach.damage_floor is None else reach.damage_floor
        if damage <= max(floor, subject.min_damage, subject.goal) and not progress:
            return None
        max_points = rules.compute_repaired_points(damage, damage, floor, damage - subject.min_damage)
        rolls = subject.context.get_roll_probabilities(tn, min(easing, held_easing) if progress else easing)
        outcomes: dict[int, float] = {}
        for rolled, probability in rolls.items():
            points = rolled if rolled < max_points else max_points
            outcomes[points] = outcomes.get(points, 0) + probability
        if subject.is_truncatable or subject.can_run_short:
            best = max(outcomes)
            for points in range(
                0 if subject.is_truncatable else subject.count_sufficient_points(track_state, best), best
            ):
                outcomes.setdefault(points, 0.0)
        get_next_state, get_consumption, types = subject.get_next_state, subject.get_consumption, reach.repairable_types
        return [
            (get_next_state(track_state, points, types), probability, get_consumption(points, 0))
            for points, probability in outcomes.items()
        ]

    def compute_sufficient_pounds(self, effects: Effects, track_state: TargetState) -> float:
        """Return the least stock with which the roll `effects` loses nothing."""
        subject = self._subject
        best = max((track_state.damage - state.damage for state, _, _ in effects(track_state) or ()), default=0)
        return subject.count_sufficient_points(track_state, best) * subject.pounds_per_point

    def _compute_reach(self, degrees: Degrees, competence: int) -> _Reach:
        initial, settings, in_city = self._subject.target, self._settings, self._subject.state.in_city
        target = initial.with_damage(initial.factor * sum(degree for _, degree in degrees), dict(degrees))
        is_barred = rules.is_repair_barred(settings, target, in_city)
        return _Reach(
            None if is_barred else rules.compute_damage_floor(settings, target, competence, in_city),
            tuple(rules.list_repairable_types(settings, target, competence, in_city)),
        )
