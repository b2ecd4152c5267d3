"""The arithmetic of Hummel Quest's repairs and rest. The numbers H1 to H9 are those of docs/games/hummel.md."""

from collections.abc import Mapping
from typing import NamedTuple

from repairbay.core.dice import Dice, Pool
from repairbay.core.text import normalize_name
from repairbay.games.hummel.state import Rules, Spares, Tank


class CheckResult(NamedTuple):
    passed: bool
    botch: bool = False
    triumph: bool = False


def roll_check(dice: Dice, rules: Rules, pool: int, tn: int, label: str, min_hits: int = 1) -> CheckResult:
    """H1: roll `pool` d10s, of which `min_hits` must reach `tn`. Two 1s are a botch, and two 10s a triumph."""
    has_enough_hits, has_two_ones, has_two_tens = dice.roll(Pool(pool, 10, tn, min_hits), label)
    botch, triumph = has_two_ones and not has_two_tens, has_two_tens and not has_two_ones
    return CheckResult(triumph or (has_enough_hits and not (botch and rules.ones_fail)), botch, triumph)


def clamp_tn(rules: Rules, tn: int) -> int:
    """H2, H7: return `tn` limited to the range that the settings allow."""
    return min(max(tn, rules.min_tn), rules.max_tn)


def get_repair_pool(worker: Tank) -> int:
    """H2: return the number of d10s that `worker` rolls for a repair."""
    return worker.mechanicon + worker.dexterity


def repair_tn(rules: Rules, max_dt: int, dt: int) -> int:
    """H2: return the TN to repair a tank at `dt`: the base, minus max DT, plus the damage."""
    return clamp_tn(rules, rules.tn_base - max_dt + (max_dt - dt))


def compute_repair_effect(rules: Rules, result: CheckResult) -> int:
    """H2, H3: return the DT gained, which is negative for a damaging botch."""
    if result.botch and rules.botch_damage:
        return -rules.botch_damage
    if not result.passed:
        return 0
    return rules.repair_points + (rules.triumph_bonus if result.triumph else 0)


def lots_for(spares: Mapping[str, Spares], tank: str) -> list[str]:
    """H5: return the lots in stock that fit `tank`, in order of use: those that fit the fewest tanks first."""
    fitting_lots = [name for name, lot in spares.items() if lot.count and tank in lot.fits]
    return sorted(fitting_lots, key=lambda name: (len(set(spares[name].fits)), normalize_name(name)))


def get_unwind_pool(tank: Tank, failures: int) -> int:
    """H7, H8: return the number of d10s for unwinding after `failures` consecutive failures."""
    return tank.mentality + tank.buffer - failures


def get_unwind_tn_term(rules: Rules, max_ost: int, ost: int) -> int:
    """H7: return what OST adds to the unwinding TN: its current value or its damage, by the settings."""
    return ost if rules.unwind_tn == "current" else max_ost - ost


def unwind_tn(rules: Rules, max_ost: int, ost: int) -> int:
    """H7: return the TN to unwind at `ost`, without noise."""
    return clamp_tn(rules, rules.tn_base - max_ost + get_unwind_tn_term(rules, max_ost, ost))


def roll_noise_check(dice: Dice, rules: Rules, buffer: int) -> bool:
    """H9: roll the Buffer check, and return whether the tank ignores the noise."""
    return buffer > 0 and roll_check(dice, rules, buffer, rules.noise_tn, "Buffer check", rules.noise_successes).passed


def apply_noise_penalty(rules: Rules, tn: int) -> int:
    """H9: return `tn` after a failed Buffer check."""
    return min(tn + rules.noise_penalty, rules.max_tn)


def apply_unwind_result(rules: Rules, max_ost: int, ost: int, failures: int, passed: bool) -> tuple[int, int]:
    """H7, H8: return OST and the count of consecutive failures after one attempt."""
    return (min(ost + rules.unwind_points, max_ost), 0) if passed else (ost, failures + 1)
