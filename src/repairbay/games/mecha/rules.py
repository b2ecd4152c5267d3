"""The arithmetic of mecha repairs. The numbers M1 to M8 are those of docs/games/mecha.md."""

from typing import NamedTuple

from repairbay.core.dice import Lowest
from repairbay.games.mecha.state import Rules

D20 = Lowest(1, 20)
CRITICAL_FACE = 20


class AttemptTerms(NamedTuple):
    """The modifiers of one attempt, which are fixed before its dice are rolled."""

    mechanics: int | None  # added to the Mechanics check; None in the hangar, where there is none
    repair: int  # added to the Repair roll
    share_percent: int = 100  # of the repair that is left after work on a part


def compute_assistance(rules: Rules, mechanics: int) -> int:
    """M3: return what an assistant with the modifier `mechanics` adds to the Repair roll."""
    return max(mechanics // 2, rules.assist_minimum)


def get_assistant_limit(rules: Rules, docked: bool) -> int:
    """M3, M7: return how many characters can assist. The hangar crew counts as one."""
    return max(rules.max_assistants - docked, 0)


def passes_mechanics_check(rules: Rules, modifier: int, face: int) -> bool:
    """M2: return whether the d20's `face` plus `modifier` reaches the target."""
    return face + modifier >= rules.mechanics_target


def get_repair_percent(rules: Rules, modifier: int, face: int) -> int:
    """M4: return the percentage for the band of `face` plus `modifier`, or for a natural 20."""
    if face == CRITICAL_FACE:
        return rules.critical_percent
    total = face + modifier
    if total >= rules.high_from:
        return rules.high_percent
    return rules.middle_percent if total >= rules.middle_from else rules.low_percent


def get_percent_basis(rules: Rules, max_durability: int, durability: int) -> int:
    """M4: return the durability that the percentage is taken of: the maximum or what is missing."""
    return max_durability if rules.percent_of == "maximum" else max_durability - durability


def compute_restored_durability(basis: int, percent: int, share_percent: int) -> int:
    """M4, M5, M7: return `share_percent` of `percent` of `basis`, rounded down once, and at least 1."""
    return basis * percent * share_percent // 10_000 or 1
