"""Recovering OST: unwinding (H7 to H9) and sleeping (H6)."""

from copy import replace
from typing import Annotated

from repairbay.core.commands import Faces, Move, Outcome, include_if
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Duration, about
from repairbay.core.messages import Remedy
from repairbay.core.text import counted, format_sum
from repairbay.games.hummel import rules
from repairbay.games.hummel.moves.base import HummelOutcome, TankName, describe_botch_or_triumph, format_tn_working
from repairbay.games.hummel.state import HummelState


class Unwind(Move[HummelState], frozen=True, kw_only=True):
    """Make one unwinding check to recover OST."""

    verb, group, example = "unwind", "work", "unwind Bison --noisy"

    tank: TankName
    noisy: Annotated[bool, about("The place is noisy. The Buffer dice come first.")] = False
    dice: Faces = None

    def validate(self, state: HummelState) -> None:
        """Raise `Refused` if the tank has full OST or no dice."""
        tank = state.tank[self.tank]
        if tank.ost == tank.max_ost:
            raise Refused("G4", f"{self.tank} is already at its full {tank.max_ost} OST.")
        sleep_command = Remedy("sleep", self.tank)
        if rules.get_unwind_pool(tank, 0) == 0:
            raise Refused("H1", t"{self.tank} has no dice in Mentality + Buffer. Use {sleep_command} instead.")
        if rules.get_unwind_pool(tank, tank.unwind_failures) <= 0:
            failures = counted(tank.unwind_failures, "failure")
            raise Refused("H8", t"{self.tank} has no dice left after {failures} in a row. Use {sleep_command} instead.")

    def actors(self, state: HummelState) -> tuple[str, ...]:
        return (self.tank,)

    def play(self, state: HummelState, dice: Dice) -> HummelOutcome:
        state.time.require_peace("resting")
        self.validate(state)
        tank, settings = state.tank[self.tank], state.rules
        work = state.time.book("unwinding", settings.unwind_minutes, [self.tank])
        pool, tn = rules.get_unwind_pool(tank, tank.unwind_failures), rules.unwind_tn(settings, tank.max_ost, tank.ost)
        failure_terms = [(-tank.unwind_failures, "for failures in a row")] if tank.unwind_failures else []
        ost_term = rules.get_unwind_tn_term(settings, tank.max_ost, tank.ost)
        working = [
            f"Pool: {format_sum((tank.mentality, 'Mentality'), (tank.buffer, 'Buffer'), *failure_terms)} = {pool}d10",
            format_tn_working(
                tn,
                (settings.tn_base, ""),
                (-tank.max_ost, "max OST"),
                (ost_term, "current OST" if settings.unwind_tn == "current" else "OST damage"),
            ),
        ]
        if self.noisy:
            noise_working = f"Noise: the Buffer check ({tank.buffer}d10 at TN {settings.noise_tn})"
            if rules.roll_noise_check(dice, settings, tank.buffer):
                working.append(f"{noise_working} passes")
            else:
                tn = rules.apply_noise_penalty(settings, tn)
                working.append(f"{noise_working} fails, so the TN is {tn}")
        result = rules.roll_check(dice, settings, pool, tn, "unwinding check")
        ost, failures = rules.apply_unwind_result(settings, tank.max_ost, tank.ost, tank.unwind_failures, result.passed)
        return Outcome(
            state.update("tank", self.tank, ost=ost, unwind_failures=failures).doing(work),
            f"{self.tank} {'unwinds' if result.passed else 'fails to unwind'}.{describe_botch_or_triumph(result)}",
            tuple(working),
            work,
            result.passed,
            include_if(self.noisy, "The Buffer check is made for each attempt, and noise is added last (H9)."),
        )


class Sleep(Move[HummelState], frozen=True, kw_only=True):
    """Power down. An unbroken sleep that is long enough restores all OST."""

    verb, group, example = "sleep", "work", "sleep Bison"

    tank: TankName
    duration: Annotated[Duration | None, about("How long. By default, a full sleep.", option="for")] = None

    def actors(self, state: HummelState) -> tuple[str, ...]:
        return (self.tank,)

    def play(self, state: HummelState, dice: Dice) -> HummelOutcome:
        state.time.require_peace("resting")
        full_sleep_minutes = state.rules.sleep_minutes
        minutes = self.duration or full_sleep_minutes
        work = state.time.book("sleeping", minutes, [self.tank])
        headline = f"{self.tank} sleeps for {format_duration(minutes)}."
        if minutes < full_sleep_minutes:
            headline += f" Only {format_duration(full_sleep_minutes)} unbroken restores OST."
            rulings: tuple[str, ...] = ("Short sleeps do not add up, even back to back (H6).",)
            return Outcome(state.doing(work), headline, work=work, rulings=rulings)
        tank = state.tank[self.tank]
        state = state.update("tank", self.tank, ost=tank.max_ost, unwind_failures=0)
        rulings = include_if(tank.unwind_failures, "A full sleep ends a chain of failed unwindings (H8).")
        return Outcome(state.doing(work), headline, work=work, rulings=rulings)

    def truncate_work(self, state: HummelState, minutes: int) -> Sleep:
        return replace(self, duration=minutes)
