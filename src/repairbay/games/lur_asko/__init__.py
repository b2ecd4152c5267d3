"""Legends of Lur-Asko: vehicles and technologicals, repaired by a crew or a city shop."""

from pathlib import Path
from typing import Annotated

from repairbay.core.builtin_commands.edit_moves import Loot
from repairbay.core.fields import Elapsed, about
from repairbay.core.game import Game
from repairbay.core.planning import planning as build_plan_queries
from repairbay.games.lur_asko.board import build_board
from repairbay.games.lur_asko.moves.bookkeeping import Damage, Restore, Travel
from repairbay.games.lur_asko.moves.city import Buy, Shop
from repairbay.games.lur_asko.moves.repair import Repair
from repairbay.games.lur_asko.odds import Odds
from repairbay.games.lur_asko.planning.problem import build_workshop, list_gauges, list_resources
from repairbay.games.lur_asko.state import LurAskoState

TravelTime = Annotated[Elapsed | None, about("How long the journey to a city takes. The plan may then make it.")]

GAME = Game(
    name="lur-asko",
    title="Legends of Lur-Asko",
    state=LurAskoState,
    moves=(Repair, Shop, Buy, Travel, Damage, Restore, Loot),
    board=build_board,
    sample=Path(__file__).with_name("sample.toml"),
    questions=(
        Odds,
        *build_plan_queries(build_workshop, "--within 12h", list_gauges, list_resources, travel=TravelTime),
    ),
    examples={
        "add": "add character Edda --tn 8 --competence 1",
        "edit": "edit Warden --deactivated true",
        "adjust": "adjust party --coins -15",
        "loot": "loot --coins 30 --vehicle-materials 25",
        "rename": "rename Skiff Heron",
        "remove": "remove Warden",
        "rules": "rules easing dice",
    },
    layout="repairbay.games.lur_asko.page:LAYOUT",
)
