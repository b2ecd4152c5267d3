"""Server-rendered HTML pages. The scripts only fetch fragments and patch them into the DOM."""

from litestar.types import ControllerRouterHandler

from repairbay.web.pages.routes import analysis, demo, dialogs, static_files, views
from repairbay.web.pages.templating import render_page

routes: list[ControllerRouterHandler] = [
    *views.routes,
    *analysis.routes,
    *dialogs.routes,
    *demo.routes,
    *static_files.routes,
]


def render_error_page(status: int, message: str) -> str:
    return render_page("error.html", status_code=status, message=message).content
