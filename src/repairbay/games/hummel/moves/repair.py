"""Repairing a tank's DT, by a check or with a spare part (H1 to H5)."""

from copy import replace
from typing import Annotated

from repairbay.core.builtin_commands.edit_moves import Adjust
from repairbay.core.commands import Faces, Move, Outcome, SuggestedCommand, include_if
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Elapsed, Name, about
from repairbay.core.messages import Message, OptionRef, Remedy
from repairbay.core.records import clamp
from repairbay.core.text import format_sum, humanize_identifier, listing
from repairbay.core.timeline import Work
from repairbay.games.hummel import rules
from repairbay.games.hummel.moves.base import HummelOutcome, TankName, describe_botch_or_triumph, format_tn_working
from repairbay.games.hummel.rules import CheckResult
from repairbay.games.hummel.state import HummelState, Rules


class Repair(Move[HummelState], frozen=True, kw_only=True):
    """Make one repair check on a tank's DT, or pass it with a spare part."""

    verb, group, example = "repair", "work", "repair Grille --by Bison"

    tank: TankName
    by: Annotated[
        Name | None,
        about(
            "Who does the work. By default, the tank itself.",
            form_help="Who does the work.",
            blank_label="Default",
            refers=("tank",),
        ),
    ] = None
    spare: Annotated[bool, about("Use a spare part in place of the roll.")] = False
    lot: Annotated[Name | None, about("Take the spare part from this lot.", refers=("spares",))] = None
    interrupted_after: Annotated[Elapsed | None, about("The work is broken off after this long, and fails.")] = None
    dice: Faces = None

    @property
    def worker(self) -> str:
        return self.by or self.tank

    @property
    def _target_label(self) -> str:
        return "itself" if self.worker == self.tank else self.tank

    def validate(self, state: HummelState) -> str | None:
        """Raise `Refused` if the repair cannot start. Return the lot of spares that it would use, if any."""
        target, worker = state.tank[self.tank], state.tank[self.worker]
        if target.dt == target.max_dt:
            raise Refused("G4", f"{self.tank} is already at its full {target.max_dt} DT.")
        if worker.dt == 0:
            raise Refused(
                "H2",
                t"{self.worker} is at 0 DT and does no repairs, by our ruling. Name another with {OptionRef('by')}.",
                caused_by_crew=True,
            )
        if self.spare or self.lot:
            return self._select_lot(state)
        if rules.get_repair_pool(worker) == 0:
            raise Refused(
                "H1",
                t"{self.worker} has no dice in MechaniCon + Dexterity. Use {OptionRef('by')} or {OptionRef('spare')}.",
                caused_by_crew=True,
            )
        return None

    def _select_lot(self, state: HummelState) -> str:
        lots = rules.lots_for(state.spares, self.tank)
        if lots and (self.lot is None or self.lot in lots):
            return self.lot or lots[0]
        if self.lot is None:
            problem = f"No spare part in stock fits {self.tank}."
        elif self.tank in state.spares[self.lot].fits:
            problem = f"The lot {self.lot} is used up."
        else:
            problem = f"The lot {self.lot} does not fit {self.tank}."
        loot = Remedy("loot", f"{self.tank} spares", fits=self.tank)
        remedy = f"Use {listing(lots, 'or')}." if lots else Message(t"Roll instead, or add one with {loot}.")
        raise Refused("H5", t"{problem} {remedy}")

    def actors(self, state: HummelState) -> tuple[str, ...]:
        return (self.worker,)

    def play(self, state: HummelState, dice: Dice) -> HummelOutcome:
        state.time.require_peace("repairing")
        lot = self.validate(state)
        minutes = state.rules.repair_minutes
        if self.interrupted_after is not None:
            if self.interrupted_after >= minutes:
                raise Refused("H4", f"A repair is over in {format_duration(minutes)}. Give a shorter time, or none.")
            minutes = self.interrupted_after
        revival_time = state.time.revived.get(self.worker, 0)
        work = state.time.book(f"repairing {self.tank}", minutes, [self.worker], self.tank, after=revival_time)
        if self.interrupted_after is not None:
            headline = f"{self.worker} is interrupted, and fails to repair {self._target_label}."
            rulings = ("An interruption costs the time spent, and no spare part (H4).",)
            return Outcome(state.doing(work), headline, work=work, passed=False, rulings=rulings)
        return self._fit_spare(state, work, lot) if lot else self._roll_repair(state, work, dice)

    def _fit_spare(self, state: HummelState, work: Work, lot: str) -> HummelOutcome:
        has_several_lots = self.lot is None and len(rules.lots_for(state.spares, self.tank)) > 1
        state = state.update("spares", lot, count=state.spares[lot].count - 1)
        return Outcome(
            self._apply_effect(state, work, rules.compute_repair_effect(state.rules, CheckResult(passed=True))),
            f"{self.worker} repairs {self._target_label} with a spare part from {lot}.",
            work=work,
            passed=True,
            rulings=(
                "A spare part still takes the full time (H5).",
                *include_if(has_several_lots, "The lot that fits the fewest tanks goes first (H5)."),
            ),
        )

    def _roll_repair(self, state: HummelState, work: Work, dice: Dice) -> HummelOutcome:
        target, worker, settings = state.tank[self.tank], state.tank[self.worker], state.rules
        pool, tn = rules.get_repair_pool(worker), rules.repair_tn(settings, target.max_dt, target.dt)
        result = rules.roll_check(dice, settings, pool, tn, "repair check")
        effect = rules.compute_repair_effect(settings, result)
        action_text = "repairs" if effect > 0 else "damages" if effect < 0 else "fails to repair"
        next_state = self._apply_effect(state, work, effect)
        return Outcome(
            next_state,
            f"{self.worker} {action_text} {self._target_label}.{describe_botch_or_triumph(result)}",
            (
                f"Pool: {format_sum((worker.mechanicon, 'MechaniCon'), (worker.dexterity, 'Dexterity'))} = {pool}d10",
                format_tn_working(
                    tn, (settings.tn_base, ""), (-target.max_dt, "max DT"), (target.max_dt - target.dt, "damage")
                ),
            ),
            work,
            effect > 0,
            *self._list_gm_decisions(settings, result, next_state),
        )

    def _list_gm_decisions(
        self, settings: Rules, result: CheckResult, next_state: HummelState
    ) -> tuple[tuple[str, ...], tuple[SuggestedCommand, ...]]:
        """H3: return the rulings and the suggested `adjust`. A `damage` would end every worker's unused time."""
        if not (result.botch or result.triumph):
            return (), ()
        tank = next_state.tank[self.tank]
        setting, result_name, dt_change = (
            ("botch_damage", "botch", -1) if result.botch else ("triumph_bonus", "triumph", 1)
        )
        if amount := getattr(settings, setting):
            return (f"This table's {humanize_identifier(setting)} is {amount} (H3).",), ()
        suggestion = SuggestedCommand(
            f"The GM may let the {result_name} {'damage the tank' if dt_change < 0 else 'restore more DT'}",
            tuple(Adjust(name=self.tank, values={"dt": dt_change}).to_argv()),
        )
        is_applicable = 0 <= tank.dt + dt_change <= tank.max_dt
        ruling = f"A {result_name} has no further effect unless the GM says so (H3, {humanize_identifier(setting)})."
        return (ruling,), ((suggestion,) if is_applicable else ())

    def _apply_effect(self, state: HummelState, work: Work, effect: int) -> HummelState:
        tank = state.tank[self.tank]
        if tank.dt == 0 and effect > 0:
            state = state.put(("time", "revived", self.tank), work.end)
        return state.update("tank", self.tank, dt=clamp(tank.dt + effect, tank.max_dt)).doing(work)

    def truncate_work(self, state: HummelState, minutes: int) -> Repair:
        return replace(self, interrupted_after=minutes, dice=None)
