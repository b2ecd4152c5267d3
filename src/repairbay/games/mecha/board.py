"""The mecha status board."""

from repairbay.core.board import Gauge, Note, Row, Section, select_notes
from repairbay.core.text import counted, format_signed, humanize_identifier, listing
from repairbay.games.mecha.state import Machine, MechaState


def build_board(state: MechaState) -> list[Section]:
    party = state.party
    support_notes = select_notes(
        (party.transport, f"transport, hangar crew {format_signed(party.crew)}", "good"),
        (party.depot, "supply depot", "good"),
        (not party.transport and not party.depot, "no transport or depot", "quiet"),
    )
    character_rows = (
        Row(name, notes=(Note(f"Mechanics {format_signed(character.mechanics)}"),))
        for name, character in state.character.items()
    )
    salvage_rows = (
        Row(
            name,
            notes=select_notes((True, humanize_identifier(limb.part), "plain"), (limb.issue, limb.issue, "warning")),
        )
        for name, limb in state.salvage.items()
    )
    return [
        Section("Machines", tuple(_build_machine_row(name, machine) for name, machine in state.machine.items())),
        Section("Characters", tuple(character_rows)),
        Section("Stock", (Row("Support", notes=support_notes), *salvage_rows)),
    ]


def _build_machine_row(name: str, machine: Machine) -> Row:
    ammunition = (
        Gauge(weapon_name, weapon.ammo, weapon.max_ammo)
        for weapon_name, weapon in machine.weapon.items()
        if weapon.max_ammo and not weapon.destroyed
    )
    destroyed = [weapon_name for weapon_name, weapon in machine.weapon.items() if weapon.destroyed]
    ready = [
        weapon_name for weapon_name, weapon in machine.weapon.items() if not weapon.destroyed and not weapon.max_ammo
    ]
    return Row(
        name,
        (Gauge("durability", machine.durability, machine.max_durability), *ammunition),
        select_notes(
            (machine.lost, f"lost {listing(map(humanize_identifier, machine.lost))}", "bad"),
            (destroyed, f"{listing(destroyed)} destroyed", "bad"),
            *((True, f"salvaged limb: {issue}", "warning") for issue in machine.issues),
            (ready, f"{listing(ready)} ready", "quiet"),
            (True, f"pilot {machine.pilot}", "quiet"),
            (machine.docked, "in the hangar", "good"),
            (True, f"{counted(machine.attempts, 'attempt')} left", "plain" if machine.attempts else "warning"),
        ),
    )
