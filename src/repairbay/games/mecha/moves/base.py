"""Arguments that several Mecha moves share."""

from typing import Annotated

from repairbay.core.commands import Outcome
from repairbay.core.fields import Name, about
from repairbay.games.mecha.state import MechaState

MachineName = Annotated[Name, about("The machine.", form_help="", positional=True, refers=("machine",))]


MechaOutcome = Outcome[MechaState]
