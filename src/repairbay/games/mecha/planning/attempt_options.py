"""The ways in which one machine can use an attempt, and first-order stochastic dominance between them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from repairbay.games.mecha.moves.repair import Repair
from repairbay.games.mecha.odds import compute_percent_distribution, select_best_assistants
from repairbay.games.mecha.state import MechaState

DOMINANCE_TOLERANCE = 1e-12  # rounding error in a cumulative probability


class AttemptOption(NamedTuple):
    """One way to use an attempt. Its outcomes do not depend on which limb is attached."""

    is_docked: bool
    assistants: tuple[str, ...]
    replaces_parts: bool
    gains: dict[int, float]  # probability by gain, in hundredths of a percent of the basis; a failed check is absent

    def dominates(self, other: AttemptOption) -> bool:
        """Return whether this option can replace `other` without loss, since more durability is never worse."""
        # The hangar restores every lost part at once, which salvage cannot match.
        if self.replaces_parts != other.replaces_parts or (other.replaces_parts and other.is_docked > self.is_docked):
            return False
        return all(self._sum_tail(gain) >= other._sum_tail(gain) - DOMINANCE_TOLERANCE for gain in other.gains)

    def _sum_tail(self, min_gain: int) -> float:
        return sum(probability for gain, probability in self.gains.items() if gain >= min_gain)


def make_repair(name: str, is_docked: bool, assistants: tuple[str, ...], replaces_parts: bool, limb: str) -> Repair:
    """Return the attempt on the machine `name`. `limb` is used only to replace a part in the field."""
    if replaces_parts and not is_docked:
        return Repair(machine=name, assist=assistants, salvage=limb)
    return Repair(machine=name, assist=assistants, restore_parts=replaces_parts)


def iter_attempt_options(
    state: MechaState, name: str, is_docked: bool, without: tuple[str, ...], limb: str
) -> Iterator[AttemptOption]:
    """Yield the options of the machine `name` in one location, assisted first. `limb` is one that fits, or ""."""
    machine = state.machine[name]
    # The terms of an attempt do not depend on durability, but the move refuses an undamaged machine.
    state = state.update("machine", name, durability=0, docked=is_docked)
    crews = [] if machine.pilot in without else dict.fromkeys([select_best_assistants(state, name, without), ()])
    for assistants in crews:
        for replaces_parts in [False, True] if (machine.lost if is_docked else limb) else [False]:
            terms = make_repair(name, is_docked, assistants, replaces_parts, limb).validate(state)
            weights = compute_percent_distribution(state.rules, terms)
            total_weight = sum(weights.values())
            gains = {
                percent * terms.share_percent: weight / total_weight for percent, weight in weights.items() if percent
            }
            yield AttemptOption(is_docked, assistants, replaces_parts, gains)


def list_undominated(options: Iterable[AttemptOption], alternatives: list[AttemptOption]) -> list[AttemptOption]:
    """Return the `options` that none of `alternatives` dominates."""
    return [option for option in options if not any(other.dominates(option) for other in alternatives)]
