"""Docking, launching (M6) and resupply (M8)."""

from copy import replace
from typing import Annotated, Literal

from repairbay.core.commands import Move, Outcome
from repairbay.core.dice import Dice
from repairbay.core.errors import Refused
from repairbay.core.fields import about
from repairbay.core.messages import OptionRef, Remedy
from repairbay.games.mecha.moves.base import MachineName, MechaOutcome
from repairbay.games.mecha.state import MechaState


def make_dock_remedy(state: MechaState, name: str) -> Remedy:
    """Return the command that docks the machine `name`. In battle it requires `escape` (M6)."""
    return Remedy("dock", name, escape="passed") if state.time.battle else Remedy("dock", name)


class Dock(Move[MechaState], frozen=True, kw_only=True):
    """Bring a machine into the transport's hangar."""

    verb, group, example = "dock", "work", "dock Halberd"

    machine: MachineName
    escape: Annotated[
        Literal["passed", "failed"] | None, about("In battle: how the Escape went.", battle_only=True)
    ] = None

    def actors(self, state: MechaState) -> tuple[str, ...]:
        # In battle, the outcome of the Escape is the GM's to give (M6).
        return () if state.time.battle else (state.machine[self.machine].pilot,)

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        if state.machine[self.machine].docked:
            raise Refused("G4", f"{self.machine} is already in the hangar.")
        if not state.party.transport:
            raise Refused(
                "M6", t"No allied transport is present. When one is: {Remedy('edit', 'party', transport='true')}."
            )
        docked_state = state.update("machine", self.machine, docked=True)
        if not state.time.battle:
            if self.escape == "failed":
                raise Refused("M6", t"No battle is on, so there is no Escape to fail. Leave out {OptionRef('escape')}.")
            return Outcome(docked_state, f"{self.machine} docks.")
        if self.escape is None:
            raise Refused(
                "M6", t"Leaving a battle takes an Escape. Give its outcome with {OptionRef('escape')} passed or failed."
            )
        if self.escape == "failed":
            return Outcome(state, f"{self.machine} fails to escape, and stays in the battle.", passed=False)
        return Outcome(
            docked_state.update("machine", self.machine, attempts=1),
            f"{self.machine} escapes to the hangar, with no penalty to earnings.",
            passed=True,
            rulings=("Docking in battle gives one attempt (M1).",),
        )


class Launch(Move[MechaState], frozen=True, kw_only=True):
    """Send a docked machine out again."""

    verb, group, example = "launch", "work", "launch Halberd"

    machine: MachineName

    def actors(self, state: MechaState) -> tuple[str, ...]:
        return (state.machine[self.machine].pilot,)

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        if not state.machine[self.machine].docked:
            raise Refused("G4", f"{self.machine} is not in the hangar.")
        return Outcome(state.update("machine", self.machine, docked=False), f"{self.machine} launches.")


class Resupply(Move[MechaState], frozen=True, kw_only=True):
    """Refill a machine's ammunition and restore its destroyed weapons."""

    verb, group, example = "resupply", "work", "resupply Halberd"

    machine: MachineName

    def actors(self, state: MechaState) -> tuple[str, ...]:
        return (state.machine[self.machine].pilot,)

    def play(self, state: MechaState, dice: Dice) -> MechaOutcome:
        machine, dock_command = state.machine[self.machine], make_dock_remedy(state, self.machine)
        if not machine.docked and state.time.battle:
            raise Refused("G3", t"In battle only the hangar resupplies. After an Escape, {dock_command}.")
        if not machine.docked and not state.party.depot:
            raise Refused(
                "M8",
                t"Resupply needs a transport or a depot. {dock_command}, or {Remedy('edit', 'party', depot='true')}.",
            )
        weapons = {
            name: replace(weapon, ammo=weapon.max_ammo, destroyed=False) for name, weapon in machine.weapon.items()
        }
        if weapons == machine.weapon:
            raise Refused("G4", f"{self.machine} has no weapon that is destroyed or short of ammunition.")
        state = state.update("machine", self.machine, weapon=weapons)
        return Outcome(state, f"{self.machine} is resupplied.", rulings=("Resupply uses no attempt (M8).",))
