"""Hummel Quest's status board."""

from repairbay.core.board import Gauge, Note, Row, Section, select_notes
from repairbay.core.text import counted, listing
from repairbay.games.hummel import rules
from repairbay.games.hummel.state import HummelState, Rules, Tank


def build_board(state: HummelState) -> list[Section]:
    lot_rows = (
        Row(
            name,
            notes=(
                Note(f"{lot.count} left", "plain" if lot.count else "quiet"),
                Note(f"fits {listing(lot.fits) or 'no tank'}", "quiet"),
            ),
        )
        for name, lot in state.spares.items()
    )
    return [
        Section("Tanks", tuple(_build_tank_row(name, tank, state.rules) for name, tank in state.tank.items())),
        Section("Spare parts", tuple(lot_rows)),
    ]


def _build_tank_row(name: str, tank: Tank, settings: Rules) -> Row:
    unwind_pool = max(rules.get_unwind_pool(tank, tank.unwind_failures), 0)
    dt_notes = select_notes(
        (tank.dt == 0, "out of action", "bad"),
        (tank.dt < tank.max_dt, f"repair TN {rules.repair_tn(settings, tank.max_dt, tank.dt)}", "quiet"),
        (tank.dt > 0, f"works with {rules.get_repair_pool(tank)}d10", "quiet"),
    )
    ost_notes = select_notes(
        (
            tank.ost < tank.max_ost,
            f"unwinds with {unwind_pool}d10 at TN {rules.unwind_tn(settings, tank.max_ost, tank.ost)}",
            "quiet",
        ),
        (tank.unwind_failures, f"{counted(tank.unwind_failures, 'failure')} in a row", "warning"),
    )
    return Row(
        name, (Gauge("DT", tank.dt, tank.max_dt, notes=dt_notes), Gauge("OST", tank.ost, tank.max_ost, notes=ost_notes))
    )
