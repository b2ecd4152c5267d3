"""Chronology: the attribute reserves of equipment, vehicles and structures."""

from pathlib import Path

from repairbay.core.builtin_commands.edit_moves import Loot
from repairbay.core.game import Game
from repairbay.core.planning import planning as build_plan_queries
from repairbay.games.chronology.board import build_board
from repairbay.games.chronology.moves.bookkeeping import Damage, Restore
from repairbay.games.chronology.moves.fabrication import Fabricate
from repairbay.games.chronology.moves.repair import Repair
from repairbay.games.chronology.odds import Odds
from repairbay.games.chronology.planning.problem import build_workshop, list_gauges, list_resources
from repairbay.games.chronology.state import ChronologyState

GAME = Game(
    name="chronology",
    title="Chronology",
    state=ChronologyState,
    moves=(Repair, Fabricate, Damage, Restore, Loot),
    board=build_board,
    sample=Path(__file__).with_name("sample.toml"),
    questions=(Odds, *build_plan_queries(build_workshop, "--within 8h", list_gauges, list_resources)),
    examples={
        "add": "add item Winch --scores strength=4,endurance=1",
        "edit": "edit Noor --skills electronics=1",
        "adjust": "adjust party --resources -2",
        "loot": "loot --resources 4 --parts standard=2 --tools lathe",
        "rename": "rename Crawler Mule",
        "remove": "remove Scanner",
        "rules": "rules check_minutes 30m",
    },
    layout="repairbay.games.chronology.page:LAYOUT",
)
