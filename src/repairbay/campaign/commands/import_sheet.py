"""The command that imports a spreadsheet. The logged move holds the parsed rows, so replay needs no file."""

from pathlib import Path
from typing import Annotated

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, Name, about
from repairbay.core.results import Entry
from repairbay.core.state import State
from repairbay.core.text import escape_unprintable
from repairbay.core.units import get_all_kinds
lazy from repairbay.campaign.campaign import Campaign
lazy from repairbay.formats.spreadsheet.row_parser import read_sheet


class Import(CampaignCommand[Entry], frozen=True, kw_only=True):
    """Add the rows of a CSV or xlsx sheet to the party: all of them, or none.

    Its columns are `name` and the roster's fields. `export` prints a blank sheet for each kind.
    """

    verb, group, example = "import", "party", "import party.csv"
    method_name = "import_sheet"

    file: Annotated[str, about("The CSV or xlsx file.", positional=True, file=True)]
    kind: Annotated[Name | None, about("What the rows are. Needed unless the sheet has a kind column.")] = None
    sheet: Annotated[Name | None, about("Which sheet of a workbook to read, if several would fit.")] = None
    update: Annotated[bool, about("Also set the given fields of units that the party already has.")] = False

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        return list(get_all_kinds(type(state))) if field.name == "kind" else []

    def execute(self, campaign: Campaign, given_by: str) -> Entry:
        try:
            with Path(self.file).open("rb") as file:
                content = file.read(limits.MAX_SHEET_BYTES + 1)
        except OSError as error:
            raise BadInput(f"{escape_unprintable(self.file)} cannot be read: {error.strerror}.") from None
        move = read_sheet(
            content, campaign.game.state, file_name=self.file, kind=self.kind, sheet=self.sheet, update=self.update
        )
        return campaign.executor.execute_move(move, given_by)
