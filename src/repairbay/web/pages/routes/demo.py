"""The demo's routes: choosing a sample campaign, and saving one."""

from typing import Any

from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import Redirect

from repairbay.core.game import Game, find_game, list_installed_games
from repairbay.web.app_state import AppState
from repairbay.web.dependencies import InjectedAppState
from repairbay.web.guards import require_gm
from repairbay.web.pages.templating import render_page


def load_all_games() -> list[Game[Any]]:
    return [find_game(name) for name in sorted(list_installed_games())]


def render_demo_page(app_state: AppState) -> Response[str]:
    return render_page("demo.html", games=load_all_games(), app_state=app_state)


def _require_demo(app_state: AppState) -> None:
    if not app_state.is_demo:
        raise NotFoundException


DEMO_GUARDS = [require_gm("change or keep the demo")]


@get("/demo", guards=DEMO_GUARDS, sync_to_thread=True)
def show_demos(app_state: InjectedAppState) -> Response[str]:
    _require_demo(app_state)
    return render_demo_page(app_state)


@post("/demo/{game:str}", guards=DEMO_GUARDS)
async def switch_demo(app_state: InjectedAppState, game: FromPath[str]) -> Redirect:
    _require_demo(app_state)
    await app_state.run_in_database_thread(app_state.switch_to_demo, game)
    return Redirect("/", status_code=303)


@post("/demo/{game:str}/keep", guards=DEMO_GUARDS)
async def save_demo(app_state: InjectedAppState, game: FromPath[str]) -> Redirect:
    _require_demo(app_state)
    service = app_state.demo_services.get(game)
    if service is None:
        raise NotFoundException
    await app_state.run_in_database_thread(service.save_to_directory, app_state.campaign_directory)
    return Redirect("/demo", status_code=303)


routes = [show_demos, switch_demo, save_demo]
