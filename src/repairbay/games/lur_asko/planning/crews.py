"""The crews that a plan offers each target."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from repairbay.core.text import listing
from repairbay.core.workshop import MAX_CANDIDATE_WORKERS
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.state import LurAskoState, Target, Tech

MAX_WORKERS_FOR_ALL_CREWS = 7  # the number of crews is exponential, so a larger party is offered only a sample

Rollers = tuple[tuple[int, int], ...]  # (competence, TN) of each member who might roll


class Crew(NamedTuple):
    members: tuple[str, ...]
    label: str
    easing: int
    bodies: tuple[str, ...]  # the techs that are members' bodies
    earliest_start: int  # the minute at which every member and body is free

    def describe_work(self, verb: str) -> str:
        """Return the members as the subject of `verb`, which is given in the plural."""
        ending = "" if len(self.members) > 1 else "es" if verb.endswith("sh") else "s"
        return f"{self.label} {verb}{ending}"


class CrewCatalog:
    """Builds each crew of `workers`, given best TN first, once for all `targets`."""

    def __init__(self, state: LurAskoState, workers: Sequence[str], targets: Sequence[Target]) -> None:
        self._state, self._workers, self._target_count = state, workers, len(targets)
        self.is_complete = len(workers) <= MAX_WORKERS_FOR_ALL_CREWS
        self.most_competent = sorted(workers, key=lambda name: -state.character[name].competence)[:1]
        self._bodies = {name: state.list_bodies(name) for name in workers}
        self.get_crew, self.get_rollers = cache(self._build_crew), cache(self._find_rollers)
        self._all_crews = list(self._iter_undominated_crews(targets)) if self.is_complete else []

    def list_crews(self, target_index: int, owner: str | None) -> list[Crew]:
        """Return the crews for a target. Each includes `owner`, if there is one (L11)."""
        crews = self._all_crews if self.is_complete else dict.fromkeys(self._iter_sampled_crews(target_index, owner))
        return [self.get_crew(members) for members in crews if owner is None or owner in members]

    def _iter_undominated_crews(self, targets: Sequence[Target]) -> Iterator[tuple[str, ...]]:
        """Yield every crew, or fewer if workers differ only in TN.

        An exchange argument then makes the best workers the rollers, and gives each roller a run of consecutive
        helpers. All pairs are kept, because a greedy matcher grows a crew from one.
        """
        state, workers = self._state, self._workers
        max_degree = 0 if state.in_city else max((d for target in targets for d in target.degrees.values()), default=0)
        traits = {(min(state.character[name].competence, max_degree), state.time.free(name)) for name in workers}
        is_personal = any(isinstance(target, Tech) and target.owner for target in targets) or any(self._bodies.values())
        is_ordered = len(traits) == 1 and not is_personal
        for size in range(1, state.rules.max_crew + 1):
            for ranks in combinations(range(len(workers)), size):
                if size <= 2 or not is_ordered or (ranks[0] < len(targets) and ranks[-1] - ranks[1] == size - 2):
                    yield tuple([workers[rank] for rank in ranks])

    def _iter_sampled_crews(self, target_index: int, owner: str | None) -> Iterator[tuple[str, ...]]:
        """Yield crews of one good roller and consecutive helpers. Offsets differ by target, so few crews overlap."""
        workers, max_size = self._workers, self._state.rules.max_crew
        crew_count, owners = min(self._target_count, len(workers)), [owner] if owner and owner in workers else []
        slots = range(target_index, target_index + (3 if crew_count <= MAX_CANDIDATE_WORKERS else 1))
        leaders = dict.fromkeys([*self.most_competent, workers[0], *(workers[slot % crew_count] for slot in slots)])
        helpers = workers[crew_count:] or workers
        offsets = dict.fromkeys(slot * len(helpers) // crew_count for slot in slots)
        for leader in leaders:
            for offset in offsets:
                for size in range(max_size):
                    crew = (leader, *owners, *(helpers[(offset + step) % len(helpers)] for step in range(size)))
                    yield tuple(dict.fromkeys(crew))[:max_size]

    def _build_crew(self, members: tuple[str, ...]) -> Crew:
        state, bodies = self._state, tuple(body for name in members for body in self._bodies[name])
        earliest_start = max([*map(state.time.free, members), *map(state.time.open, bodies)])
        easing = rules.compute_crew_easing(state.rules, len(members), state.in_city)
        return Crew(members, listing(members), easing, bodies, earliest_start)

    def _find_rollers(self, members: tuple[str, ...], max_competence: int) -> Rollers:
        """Return the Pareto front of (competence up to `max_competence`, TN). Only those members might roll (L5)."""
        characters = map(self._state.character.__getitem__, members)
        front: list[tuple[int, int]] = []
        for competence, tn in sorted(((min(c.competence, max_competence), c.tn) for c in characters), reverse=True):
            if not front or tn > front[-1][1]:
                front.append((competence, tn))
        return tuple(front)
