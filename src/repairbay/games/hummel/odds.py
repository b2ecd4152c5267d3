"""Repairing, unwinding and sleeping as jobs, for odds and plans."""

from collections.abc import Hashable, Iterator
from copy import replace
from functools import partial
from typing import Annotated, Any

from repairbay.core.chance import Spread, every_outcome, flat_map_distribution, mapped
from repairbay.core.commands import include_if
from repairbay.core.errors import BadInput
from repairbay.core.fields import Name, about
from repairbay.core.jobs import Job, Step, Stop, catch_refusal
from repairbay.core.messages import OptionRef
from repairbay.core.odds_results import Suggestion
from repairbay.core.questions import AskOdds
from repairbay.core.text import counted
from repairbay.games.hummel import rules
from repairbay.games.hummel.moves.base import TankName
from repairbay.games.hummel.moves.repair import Repair
from repairbay.games.hummel.moves.rest import Sleep, Unwind
from repairbay.games.hummel.state import HummelState

SPARE_PART_TERMS = "spare"


class RepairJob(Job):
    """Repeated repairs of one tank. The phase is the number of spare parts left to use."""

    def __init__(self, state: HummelState, move: Repair) -> None:
        tank, self._rules = state.tank[move.tank], state.rules
        self._pool, self._worker = rules.get_repair_pool(state.tank[move.worker]), move.worker
        self._spare_count = 0
        if move.spare or move.lot:
            lots = [lot for lot in rules.lots_for(state.spares, move.tank) if move.lot in (None, lot)]
            self._spare_count = sum(state.spares[lot].count for lot in lots)
            if not lots:
                move, self.notes = (
                    replace(move, spare=False, lot=None),
                    ("No spare part fits, so every check is rolled.",),
                )
        self.move, self.barred, self.phase = move, catch_refusal(move.validate, state), self._spare_count
        self.target, self.gauge, self.level, self.whole = move.tank, "DT", tank.dt, tank.max_dt
        self.way = f"by {move.worker} with {self._pool}d10" + (", spare parts first" if self._spare_count else "")
        self.minutes = state.rules.repair_minutes

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        if level == 0 and self._worker == self.target:
            return Stop(f"A botch takes {self.target} to 0 DT, where it does no repairs (rule H2).")
        if phase:
            return SPARE_PART_TERMS, phase - 1
        if not self._pool:
            return Stop(f"The spare parts run out, and {self._worker} has no dice to roll (rule H1).")
        return rules.repair_tn(self._rules, self.whole, level)

    def check(self, terms: Any) -> Spread[Step]:
        settings = self._rules
        if isinstance(terms, tuple):
            return {
                Step(
                    rules.compute_repair_effect(settings, rules.CheckResult(passed=True)), True, terms[1], uses=True
                ): 1
            }
        effects = every_outcome(
            lambda dice: rules.compute_repair_effect(settings, rules.roll_check(dice, settings, self._pool, terms, ""))
        )
        return mapped(effects, lambda effect: Step(effect, effect > 0, 0))

    def uses(self, points: float, units: float) -> dict[str, float]:
        return {"spare parts": units} if self._spare_count else {}


class UnwindJob(Job):
    """Repeated unwinding. The phase is the number of consecutive failures."""

    def __init__(self, state: HummelState, move: Unwind) -> None:
        self._tank, self._rules = state.tank[move.tank], state.rules
        self.move, self.barred, self.phase = move, catch_refusal(move.validate, state), self._tank.unwind_failures
        self.target, self.gauge, self.level, self.whole = move.tank, "OST", self._tank.ost, self._tank.max_ost
        self.way = "by unwinding in noise" if move.noisy else "by unwinding"
        self.minutes = state.rules.unwind_minutes
        self.notes = include_if(move.noisy, "Our ruling: the Buffer check is made for each attempt (H9).")
        self._pass_cache: dict[tuple[int, int], Spread[bool]] = {}
        self._noise_distribution: Spread[bool] = {True: 1}
        if move.noisy:
            self._noise_distribution = every_outcome(
                lambda dice: rules.roll_noise_check(dice, state.rules, self._tank.buffer)
            )

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        if rules.get_unwind_pool(self._tank, phase) <= 0:
            return Stop(f"{self.target} has no dice left after {counted(phase, 'failure')} in a row (rule H8).")
        return phase, rules.unwind_tn(self._rules, self.whole, level)

    def check(self, terms: Any) -> Spread[Step]:
        (failures, tn), settings = terms, self._rules
        pool = rules.get_unwind_pool(self._tank, failures)

        def build_step(passed: bool) -> Step:
            ost_gain, failures_after = rules.apply_unwind_result(settings, self.whole, 0, failures, passed)
            return Step(ost_gain, passed, failures_after)

        tn_distribution = mapped(
            self._noise_distribution,
            lambda ignores_noise: tn if ignores_noise else rules.apply_noise_penalty(settings, tn),
        )
        return mapped(
            flat_map_distribution(tn_distribution, partial(self._compute_pass_distribution, pool)), build_step
        )

    def _compute_pass_distribution(self, pool: int, tn: int) -> Spread[bool]:
        if (pool, tn) not in self._pass_cache:
            self._pass_cache[pool, tn] = every_outcome(
                lambda dice: rules.roll_check(dice, self._rules, pool, tn, "").passed
            )
        return self._pass_cache[pool, tn]


class SleepJob(Job):
    """One full sleep, as a check that always passes."""

    def __init__(self, state: HummelState, name: str) -> None:
        tank = state.tank[name]
        self.move, self.way, self.minutes = Sleep(tank=name), "by sleeping", state.rules.sleep_minutes
        self.target, self.gauge, self.level, self.whole = name, "OST", tank.ost, tank.max_ost

    def check(self, terms: Any) -> Spread[Step]:
        return {Step(self.whole, True): 1}


class Odds(AskOdds[HummelState], frozen=True, kw_only=True):
    """Give the odds of repeating a repair or a rest until the tank is whole."""

    example = "odds Grille --by Bison --within 3h"

    tank: TankName
    by: Annotated[
        Name | None,
        about(
            "Who repairs it. By default, the tank itself.",
            form_help="Who repairs it.",
            blank_label="Default",
            refers=("tank",),
        ),
    ] = None
    spare: Annotated[bool, about("Use the spare parts that fit, and then roll.")] = False
    lot: Annotated[Name | None, about("Use only this lot of spare parts.", refers=("spares",))] = None
    unwind: Annotated[bool, about("Ask about unwinding, for OST.")] = False
    noisy: Annotated[bool, about("Ask about unwinding in a noisy place.")] = False
    sleep: Annotated[bool, about("Ask about sleeping, for OST.")] = False

    @property
    def is_rest(self) -> bool:
        return self.unwind or self.noisy or self.sleep

    def job(self, state: HummelState) -> Job:
        if not self.is_rest:
            return RepairJob(state, Repair(tank=self.tank, by=self.by, spare=self.spare, lot=self.lot))
        if self.by not in (None, self.tank) or self.spare or self.lot:
            raise BadInput(
                t"A tank rests by itself and uses no parts. Leave out {OptionRef('by')}, {OptionRef('spare')} and "
                t"{OptionRef('lot')}."
            )
        if self.sleep and (self.unwind or self.noisy):
            raise BadInput(
                t"Ask about either {OptionRef('unwind')} or {OptionRef('sleep')}. {OptionRef('compare')} shows both."
            )
        return SleepJob(state, self.tank) if self.sleep else UnwindJob(state, Unwind(tank=self.tank, noisy=self.noisy))

    def _has_only_ost_damage(self, state: HummelState) -> bool:
        """Return whether only OST is damaged, and no option of the query is specific to a repair."""
        tank = state.tank[self.tank]
        has_repair_option = self.by or self.spare or self.lot or self.to is not None
        return not has_repair_option and tank.dt == tank.max_dt and tank.ost < tank.max_ost

    def list_remaining_work(self, state: HummelState) -> Iterator[Suggestion]:
        for name, tank in state.tank.items():
            if tank.dt < tank.max_dt:
                yield self.suggest_comparison(name, f"{name} is at {tank.dt} of {tank.max_dt} DT.", tank=name)
            if tank.ost < tank.max_ost:
                summary = f"{name} is at {tank.ost} of {tank.max_ost} OST."
                yield self.suggest_comparison(name, summary, tank=name, unwind=True)

    def rivals(self, state: HummelState) -> Iterator[Odds | list[Odds]]:
        if self.is_rest or self._has_only_ost_damage(state):
            for option in ("unwind", "noisy", "sleep"):
                yield replace(self, unwind=option == "unwind", noisy=option == "noisy", sleep=option == "sleep")
            return
        pools = {name: rules.get_repair_pool(tank) for name, tank in state.tank.items() if tank.dt}
        workers = sorted([name for name in pools if pools[name]] or pools, key=lambda name: -pools[name])
        # More dice are not always better, so one worker of each pool size comes before any duplicate size.
        first_by_pool = {pools[name]: name for name in reversed(workers)}.values()
        workers.sort(key=lambda name: name not in first_by_pool)
        if workers and not (self.spare or self.lot) and rules.lots_for(state.spares, self.tank):
            yield [replace(self, by=name, spare=True) for name in workers]
        yield from (replace(self, by=name) for name in workers)
