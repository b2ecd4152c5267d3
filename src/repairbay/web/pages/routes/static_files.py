"""Serves the built-in stylesheets and scripts, and the theme of each game."""

from litestar import get, route
from litestar.datastructures import CacheControlHeader
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import File
from litestar.types import ControllerRouterHandler

from repairbay.core.game import find_game, list_installed_games
from repairbay.web.pages.page_context import load_layout
from repairbay.web.pages.templating import STATIC_DIRECTORY

# `mimetypes` reads the Windows registry, which can map .js to text/plain. Browsers do not run such a module.
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
STATIC_FILES = {path.name: path for path in STATIC_DIRECTORY.iterdir() if path.suffix in MEDIA_TYPES}


@get("/static/themes/{game:str}/theme.css", media_type="text/css", sync_to_thread=True)
def get_theme(game: FromPath[str]) -> str:
    layout = load_layout(find_game(game)) if game in list_installed_games() else None
    if layout is None:
        raise NotFoundException
    return (layout.folder / "theme.css").read_text(encoding="utf-8")


@route("/static/page/{name:str}", http_method=["GET", "HEAD"], cache_control=CacheControlHeader(no_cache=True))
async def get_static_file(name: FromPath[str]) -> File:
    if name not in STATIC_FILES:
        raise NotFoundException
    path = STATIC_FILES[name]
    return File(path, filename=name, media_type=MEDIA_TYPES[path.suffix], content_disposition_type="inline")


routes: list[ControllerRouterHandler] = [get_theme, get_static_file]
