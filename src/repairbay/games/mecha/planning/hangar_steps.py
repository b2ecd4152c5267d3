"""The steps that use no attempt: docking, launching and resupply."""

from collections.abc import Iterable

from repairbay.core.workshop import PlanStep
from repairbay.games.mecha.moves.hangar import Dock, Launch, Resupply
from repairbay.games.mecha.state import Machine, MechaState


def make_relocation_step(name: str, is_docked: bool) -> PlanStep:
    """Return the step that takes the machine `name` into the hangar if `is_docked`, and otherwise out of it."""
    if is_docked:
        return PlanStep(f"{name} docks", Dock(machine=name))
    return PlanStep(f"{name} launches", Launch(machine=name))


def needs_resupply(machine: Machine) -> bool:
    return any(weapon.destroyed or weapon.ammo < weapon.max_ammo for weapon in machine.weapon.values())


def can_resupply(state: MechaState, name: str) -> bool:
    """M8: return whether the machine `name` can resupply without moving."""
    return state.machine[name].docked or (state.party.depot and not state.time.battle)


def plan_resupply(state: MechaState, names: Iterable[str], *, can_move: bool) -> tuple[list[PlanStep], MechaState]:
    """Return the steps that resupply the machines `names`, and `state` with each machine where they leave it."""
    steps: list[PlanStep] = []
    for name in names:
        if not needs_resupply(state.machine[name]):
            continue
        if not can_resupply(state, name) and can_move and state.party.transport:
            steps.append(make_relocation_step(name, is_docked=True))
            state = state.update("machine", name, docked=True)
        if can_resupply(state, name):
            steps.append(PlanStep(f"{name} resupplies", Resupply(machine=name)))
    return steps, state
