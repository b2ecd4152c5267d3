"""The machine tracks. A track state is (durability, the number of parts still lost, whether it is docked)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from repairbay.core.text import listing
from repairbay.core.workshop import Effect, PlanStep, Task, Track, job_effects
from repairbay.games.mecha.moves.repair import Repair
from repairbay.games.mecha.odds import RepairJob
from repairbay.games.mecha.planning.attempt_options import (
    AttemptOption,
    iter_attempt_options,
    list_undominated,
    make_repair,
)
from repairbay.games.mecha.planning.hangar_steps import make_relocation_step
from repairbay.games.mecha.planning.resource_allocation import LIMBS
from repairbay.games.mecha.state import MechaState

# A lost part's deficit, as a percentage of maximum durability. More favours parts when the aim is to restore the most.
LOST_PART_PERCENT = 10


class MachineOptions(NamedTuple):
    """A machine's attempt options, by the moves that must precede them."""

    local: list[AttemptOption]  # in its initial location
    remote: list[AttemptOption]  # in the other location, if one of them could improve on `local`
    returning: list[AttemptOption]  # those of `local` that could be worth moving back for

    @classmethod
    def build(cls, state: MechaState, name: str, without: tuple[str, ...], limbs: Sequence[str]) -> MachineOptions:
        """Return the options of the machine `name` outside battle. `limbs` are those that fit it."""
        is_docked, has_transport, limb = state.machine[name].docked, state.party.transport, next(iter(limbs), "")
        local = list(iter_attempt_options(state, name, is_docked, without, limb))
        remote = list(iter_attempt_options(state, name, not is_docked, without, limb))
        if not (is_docked or has_transport) or not list_undominated(remote, local):
            return cls(local, [], [])
        # Without a transport, a machine that launches cannot dock again.
        return cls(local, remote, list_undominated(local, remote) if has_transport else [])

    @property
    def has_hangar(self) -> bool:
        return any(option.is_docked for option in self.local + self.remote)

    @property
    def can_gain_from_salvage(self) -> bool:
        """Whether attaching a limb is possible, and no work in the hangar dominates it."""
        options = self.local + self.remote
        salvage_options = (option for option in options if option.replaces_parts and not option.is_docked)
        return bool(list_undominated(salvage_options, [option for option in options if option.is_docked]))


def build_repair_track(
    state: MechaState, name: str, goal: int, attempt_limit: int, options: MachineOptions, limbs: Sequence[str]
) -> Track:
    """Return the track of the machine `name`. Its `limbs` are interchangeable, so they are attached in order."""
    machine = state.machine[name]
    lost_count, part_deficit = len(machine.lost), max(machine.max_durability * LOST_PART_PERCENT // 100, 1)

    def build_task(option: AttemptOption, origins: tuple[bool, ...], priority: int) -> Task:
        """`origins` holds the values of `docked` from which the task is available."""
        is_docked, assistants, replaces_parts, _ = option
        min_lost_count = 0 if is_docked else lost_count - len(limbs)

        def make_move(track_state: Any) -> Repair:
            limb = limbs[lost_count - track_state[1]] if replaces_parts and not is_docked else ""
            return make_repair(name, is_docked, assistants, replaces_parts, limb)

        def list_setup_steps(track_state: Any) -> list[PlanStep]:
            return [] if track_state[2] == is_docked else [make_relocation_step(name, is_docked)]

        job = RepairJob(state.update("machine", name, durability=0, docked=is_docked), make_move((0, lost_count)))
        compute_attempt_effects = job_effects(job, machine.max_durability + 1)

        def compute_effects(track_state: Any) -> list[Effect] | None:
            durability, still_lost, was_docked = track_state
            if was_docked not in origins or not (still_lost > min_lost_count if replaces_parts else durability < goal):
                return None
            lost_after_success, consumption = (0, ()) if is_docked else (still_lost - 1, ((LIMBS, -1),))
            # The job's phase is whether the part is still pending.
            return [
                ((level, lost_after_success, is_docked), probability, consumption)
                if replaces_parts and not is_pending
                else ((level, still_lost, is_docked), probability, ())
                for (level, is_pending), probability, _ in compute_attempt_effects((durability, replaces_parts)) or ()
            ]

        part_phrase = "restores the parts of" if is_docked else "attaches salvage to"
        description = f"{machine.pilot} {part_phrase if replaces_parts else 'repairs'} {name}"
        if options.remote and not replaces_parts:
            description += " in the hangar" if is_docked else " in the field"
        description += f", assisted by {listing(assistants)}" if assistants else ""
        priority = 0 if assistants or not priority else priority + 2 * replaces_parts
        return Task(
            description, compute_effects, make_move, range(attempt_limit), obvious=priority, setup=list_setup_steps
        )

    def read_state(state: MechaState) -> tuple[int, int, bool]:
        return state.machine[name].durability, len(state.machine[name].lost), state.machine[name].docked

    # The earlier task wins a tie, so in this order a machine moves only for a gain.
    groups = [
        (options.local, (machine.docked,), 2),
        (options.remote, (False, True), 1),
        (options.returning, (not machine.docked,), 0),
    ]
    return Track(
        name,
        read_state(state),
        lambda track_state: max(goal - track_state[0], 0) + part_deficit * track_state[1],
        read_state,
        [
            build_task(option, origins, priority)
            for group, origins, priority in groups
            for option in group
            if limbs or option.is_docked or not option.replaces_parts
        ],
        deficit_note=f"Each part that {name} has lost counts as {part_deficit} points." if lost_count else "",
    )
