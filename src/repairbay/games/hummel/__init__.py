"""Hummel Quest: sentient tanks that repair each other and need their rest."""

from pathlib import Path

from repairbay.core.game import Game
from repairbay.core.planning import planning as build_plan_queries
from repairbay.games.hummel.board import build_board
from repairbay.games.hummel.moves.bookkeeping import Damage, Loot, Restore
from repairbay.games.hummel.moves.repair import Repair
from repairbay.games.hummel.moves.rest import Sleep, Unwind
from repairbay.games.hummel.odds import Odds
from repairbay.games.hummel.planning.problem import build_workshop, list_gauges, list_resources
from repairbay.games.hummel.state import HummelState

GAME = Game(
    name="hummel",
    title="Hummel Quest",
    state=HummelState,
    moves=(Repair, Unwind, Sleep, Damage, Restore, Loot),
    board=build_board,
    sample=Path(__file__).with_name("sample.toml"),
    questions=(
        Odds,
        *build_plan_queries(
            build_workshop, "--within 3h", list_gauges, list_resources, noisy="The place is noisy, for unwinding."
        ),
    ),
    examples={
        "add": "add tank Luchs --max-dt 10 --max-ost 9 --mechanicon 2 --dexterity 1",
        "edit": "edit Grille --mechanicon 3",
        "adjust": "adjust Grille --dexterity 1",
        "rename": "rename Grille Cricket",
        "remove": "remove Grille",
        "rules": "rules botch_damage 1",
    },
    layout="repairbay.games.hummel.page:LAYOUT",
)
