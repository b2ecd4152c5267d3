"""A play-by-post mobile suit game: field repairs, salvage and the hangar, with attempts in place of a clock."""

from pathlib import Path

from repairbay.core.game import Game
from repairbay.core.planning import planning as build_plan_queries
from repairbay.games.mecha.board import build_board
from repairbay.games.mecha.moves.bookkeeping import Damage, Destroy, Downtime, Fire, Loot, Restore
from repairbay.games.mecha.moves.hangar import Dock, Launch, Resupply
from repairbay.games.mecha.moves.repair import Repair
from repairbay.games.mecha.odds import Odds
from repairbay.games.mecha.planning.problem import build_workshop, list_gauges, list_resources
from repairbay.games.mecha.state import MechaState

STAY_HELP = "Keep each machine where it is, in the field or the hangar."

GAME = Game(
    name="mecha",
    title="Mecha",
    state=MechaState,
    moves=(Repair, Dock, Launch, Resupply, Downtime, Damage, Restore, Fire, Destroy, Loot),
    board=build_board,
    sample=Path(__file__).with_name("sample.toml"),
    questions=(Odds, *build_plan_queries(build_workshop, "--checks 4", list_gauges, list_resources, stay=STAY_HELP)),
    examples={
        "add": "add weapon Missiles --machine Halberd --max-ammo 6",
        "edit": "edit Halberd --attempts 3",
        "adjust": "adjust Halberd --attempts 1",
        "rename": "rename Halberd Glaive",
        "remove": "remove Halberd/Cannon",
        "rules": "rules percent_of missing",
    },
    layout="repairbay.games.mecha.page:LAYOUT",
)
