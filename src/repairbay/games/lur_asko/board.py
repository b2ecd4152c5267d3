"""Lur-Asko's status board."""

from repairbay.core.board import Gauge, Note, Row, Section, select_notes
from repairbay.core.durations import format_duration
from repairbay.core.text import counted
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import format_pounds
from repairbay.games.lur_asko.state import Character, LurAskoState, Tech, Vehicle, describe_type


def build_board(state: LurAskoState) -> list[Section]:
    competence = max(
        (worker.competence for worker in state.character.values() if worker.kit and worker.hands), default=0
    )
    stock_rows = (
        Row("Place", notes=(Note("in a city" if state.in_city else "in the field"),)),
        Row("Purse", notes=(Note(counted(state.party.coins, "coin")),)),
        Row(
            "Materials",
            notes=tuple(
                Note(f"{format_pounds(state.get_materials(kind))} for {kind}s") for kind in ("vehicle", "tech")
            ),
        ),
    )
    return [
        Section(
            "Vehicles",
            tuple(_build_target_row(state, name, target, competence) for name, target in state.vehicle.items()),
        ),
        Section(
            "Techs", tuple(_build_target_row(state, name, target, competence) for name, target in state.tech.items())
        ),
        Section("Characters", tuple(_build_character_row(name, worker) for name, worker in state.character.items())),
        Section("Stock", stock_rows),
    ]


def _build_target_row(state: LurAskoState, name: str, target: Vehicle | Tech, competence: int) -> Row:
    floor = rules.compute_damage_floor(state.rules, target, competence, state.in_city)
    # Damage has no maximum, so the bar spans five degrees, or more if the damage needs them.
    bar_length = target.factor * max(5, target.damage // target.factor + 1)
    degrees = select_notes(
        *((True, f"{describe_type(kind)} {degree}", "warning") for kind, degree in target.degrees.items())
    )
    remaining_time = format_duration(state.rules.repair_minutes - target.progress)
    status_notes = select_notes(
        (target.progress, f"unusable: {remaining_time} of repair to go", "bad"),
        (target.lost_limbs, "dismembered", "bad"),
        (floor, f"field repairs stop at {floor} damage", "warning"),
        (True, f"factor {target.factor}", "quiet"),
    )
    if isinstance(target, Tech):
        status_notes += select_notes(
            (target.owner, f"bound to {target.owner}", "quiet"),
            (target.deactivated, "deactivated", "warning"),
            (target.body_of, f"{target.body_of}'s body", "quiet"),
        )
    condition = Gauge("condition", bar_length - target.damage, bar_length, f"{target.damage} damage", degrees)
    return Row(name, (condition,), status_notes)


def _build_character_row(name: str, character: Character) -> Row:
    return Row(
        name,
        notes=select_notes(
            (True, f"TN {character.tn}", "plain"),
            (character.competence, f"competence {character.competence}", "plain"),
            (not character.competence, "no Repair Competence", "quiet"),
            (not character.kit, "no kit", "warning"),
            (not character.hands, "no working hand", "bad"),
        ),
    )
