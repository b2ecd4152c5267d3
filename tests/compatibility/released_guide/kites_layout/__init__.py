"""The guide's game with a layout that uses every template name that release 0.1.0 documented."""

from copy import replace
from pathlib import Path

import kites

from repairbay.core.game import Layout

LAYOUT = Layout(Path(__file__).parent, "Flyers patch sails.", {"double": lambda value: 2 * value, "tallies": ()})
GAME = replace(kites.GAME, layout="kites_layout:LAYOUT")
