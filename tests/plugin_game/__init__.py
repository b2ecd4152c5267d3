"""The guide's game as a plugin. `site/` holds its package and entry point as pip would install them."""

import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from repairbay.core.game import list_installed_games

SITE_DIRECTORY = Path(__file__).with_name("site")


@contextmanager
def install_plugin():
    list_installed_games.cache_clear()
    try:
        with patch.object(sys, "path", [*sys.path, str(SITE_DIRECTORY)]):
            yield
    finally:
        list_installed_games.cache_clear()
