"""Mecha's decisions: the field or the hangar, the assistants, and which attempts take the halving for a lost part.

The game has no clock. A period is one attempt on each machine, and the horizon is the most attempts that any has.
"""

from collections.abc import Iterable, Iterator, Mapping
from copy import replace

from repairbay.core.messages import Message, OptionRef, Placeholder, Remedy
from repairbay.core.planning import Auto, Brief, Gauge
from repairbay.core.resources import ResourceKey
from repairbay.core.text import listing
from repairbay.core.workshop import OmittedChoice, Schedule, Workshop
from repairbay.games.mecha.moves.hangar import make_dock_remedy
from repairbay.games.mecha.planning.hangar_steps import can_resupply, needs_resupply, plan_resupply
from repairbay.games.mecha.planning.repair_actions import MachineOptions, build_repair_track
from repairbay.games.mecha.planning.resource_allocation import LIMBS, allocate_limbs, list_fitting_limbs
from repairbay.games.mecha.state import MechaState


def list_gauges(state: MechaState) -> list[Gauge]:
    return [
        Gauge(name, "durability", machine.durability, machine.max_durability, bool(machine.lost))
        for name, machine in state.machine.items()
    ]


def list_resources(state: MechaState) -> dict[ResourceKey, int]:
    """Return the count of all salvage together, and 1 for each limb."""
    limbs: dict[ResourceKey, int] = {("limb", name): 1 for name in state.salvage}
    return {"salvage": len(limbs), **limbs}


def build_workshop(state: MechaState, brief: Brief) -> Workshop:
    """Return one track for each machine that is below its goal or has lost a part, after any free resupply."""
    return _build_for_goals(state, brief, brief.goals(list_gauges(state)))


def _build_for_goals(state: MechaState, brief: Brief, selected: Mapping[Gauge, int]) -> Workshop:
    """`selected` is the durability to reach, by gauge, including goals already met."""
    gauges = {gauge.unit: gauge for gauge in selected}
    goals = {gauge.unit: goal for gauge, goal in selected.items() if gauge.level < goal or gauge.has_other_damage}
    # In battle, docking takes an Escape, and a machine that launches cannot be repaired.
    can_move = not brief.is_enabled("stay") and not state.time.battle
    opening_steps, state = plan_resupply(state, gauges, can_move=can_move)
    granted = {name: state.machine[name].attempts for name in goals}
    attempt_limits = brief.compute_attempt_limits(state, granted)
    if state.time.battle and isinstance(brief.asked, Auto):
        attempt_limits = {name: limit * state.machine[name].docked for name, limit in attempt_limits.items()}
    spendable = brief.subtract_reserves(list_resources(state))
    all_options = {
        name: MachineOptions.build(state, name, brief.asked.without, list_fitting_limbs(state, name, spendable))
        for name in goals
    }
    options = all_options if can_move else {name: MachineOptions(all_options[name].local, [], []) for name in goals}
    # Limbs go first to the machines with no other source of parts, and then to those with the most attempts.
    recipients = [name for name in goals if options[name].can_gain_from_salvage]
    recipients.sort(key=lambda name: (options[name].has_hangar, -attempt_limits[name]))
    limbs, denied = allocate_limbs(state, recipients, spendable)
    # If a machine with no hangar is denied a limb, no allocation reaches the goal.
    is_restricted = bool(denied) and (brief.maximizes_restoration or all(options[name].has_hangar for name in denied))
    movable = [name for name in goals if all_options[name].remote and attempt_limits[name]]
    omitted_choices = [] if can_move else list(_iter_omitted_relocations(state, gauges, goals, movable))
    if is_restricted:
        omitted_choices.append(OmittedChoice("salvage", "share out the salvaged limbs in advance"))
    if goals and len(state.character) > 1 and _has_unordered_bands(state):
        omitted_choices.append(OmittedChoice("assist", "use the best assistants or none"))
    return Workshop(
        Schedule(start=0, period_minutes=1, horizon=max(attempt_limits.values(), default=0)),
        [
            build_repair_track(state, name, goal, attempt_limits[name], options[name], limbs.get(name, ()))
            for name, goal in goals.items()
        ],
        prices={LIMBS: 0},
        is_separable=True,
        loose="the salvaged limbs are shared out in one way only" if is_restricted else "",
        isolate_track=(lambda name: _build_for_goals(state, brief, {gauges[name]: goals[name]})) if denied else None,
        sensitivity_cases=[] if can_move else list(_iter_docking_cases(state, goals)),
        notes=(
            *_iter_attempt_notes(state, brief, granted, attempt_limits),
            *_iter_salvage_notes(state, {name: limbs.get(name, []) for name in goals if not options[name].has_hangar}),
        ),
        period_noun="attempt",
        not_considered=omitted_choices,
        opening_steps=opening_steps,
    )


def _iter_omitted_relocations(
    state: MechaState, names: Iterable[str], goals: Mapping[str, int], movable: Iterable[str]
) -> Iterator[OmittedChoice]:
    """Yield the moves that a battle or `stay` excludes. The machines in `movable` could gain by relocating."""
    machines = state.machine
    can_dock_to_resupply = state.party.transport and any(
        needs_resupply(machines[name]) and not can_resupply(state, name) for name in names
    )
    if state.time.battle:
        # Each Escape grants an attempt (M1), so it could help even a machine that must launch first.
        if can_dock_to_resupply or (goals and state.party.transport):
            remedy = Remedy("dock", Placeholder("MACHINE"), escape="passed")
            yield OmittedChoice("dock", "need no Escape", Message(t"After an Escape, {remedy} and ask again."))
        return
    origins = {machines[name].docked for name in movable}
    if can_dock_to_resupply or False in origins:
        yield OmittedChoice("dock", "do not dock", Message(t"Leave out {OptionRef('stay')} to allow docking."))
    if True in origins:
        yield OmittedChoice("launch", "do not launch", Message(t"Leave out {OptionRef('stay')} to allow launching."))


def _has_unordered_bands(state: MechaState) -> bool:
    """Return whether a higher Repair total can restore less, so that a weaker assistant could be the better one."""
    settings = state.rules
    return not settings.low_percent <= settings.middle_percent <= settings.high_percent


def _iter_docking_cases(state: MechaState, names: Iterable[str]) -> Iterator[tuple[str, MechaState]]:
    docked = {name: replace(state.machine[name], docked=True) for name in names if not state.machine[name].docked}
    if docked and state.party.transport:
        yield "docking in the hangar", replace(state, machine=state.machine | docked)


def _iter_attempt_notes(
    state: MechaState, brief: Brief, granted: Mapping[str, int], attempt_limits: Mapping[str, int]
) -> Iterator[str]:
    """Yield a note if the plan's `attempt_limits` assume attempts that have not been `granted`."""
    if not brief.asked.has_limit and attempt_limits != granted and not isinstance(brief.asked, Auto):
        reason = "A battle is on" if state.time.battle else "No attempts are left"
        option = OptionRef("checks", Placeholder("N"))
        yield Message(t"{reason}, so the plan assumes one attempt each. {option} assumes more.")
    if brief.asked.has_limit and any(count < attempt_limits[name] for name, count in granted.items()):
        remedy = Remedy("downtime", attempts=str(max(attempt_limits.values())))
        yield Message(t"The party has fewer attempts than that. The GM grants them with {remedy}.")


def _iter_salvage_notes(state: MechaState, limbs: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield a note if the allocated `limbs` leave a machine in the field without some part."""
    machines = state.machine
    names = [name for name in limbs if not machines[name].docked and len(limbs[name]) < len(machines[name].lost)]
    if names:
        remedy = make_dock_remedy(state, names[0])
        yield Message(t"Salvage cannot replace all that {listing(names)} lost. A hangar can: {remedy} first.")
