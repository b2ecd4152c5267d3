"""The command that exports the party as a roster, or the party or the log as a spreadsheet."""

import os
from pathlib import Path
from typing import Annotated, Literal

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.campaign.commands.log import ShowLog
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, Name, about
from repairbay.core.form_spec import FormSpec
from repairbay.core.messages import OptionRef, Placeholder
from repairbay.core.state import State
from repairbay.core.text import listing, quote_value
from repairbay.core.units import get_all_kinds
from repairbay.formats.roster import serialize_roster
from repairbay.storage.atomic_file import require_portable_name, write_new_file
lazy from repairbay.campaign.campaign import Campaign
lazy from repairbay.formats.spreadsheet.csv_writer import write_csv
lazy from repairbay.formats.spreadsheet.output_sheets import (
    OutputSheet,
    build_blank_sheet,
    build_log_sheet,
    build_party_sheet,
)
lazy from repairbay.formats.spreadsheet.xlsx_writer import write_workbook

FileFormat = Literal["toml", "json", "csv", "xlsx"]
MEDIA_TYPES: dict[FileFormat, str] = {
    "toml": "application/toml",
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Export(CampaignCommand[str], frozen=True, kw_only=True):
    """Print or save the party as a roster that `new --from` reads back.

    As CSV or xlsx, it is a sheet that `import` reads back, a blank sheet, or the log.
    """

    verb, example, read_only = "export", "export --output party.toml", True
    form_spec = FormSpec(has_form=False)

    format: Annotated[
        FileFormat | None, about("A roster's language, or a sheet's. By default, the output's ending, or toml.")
    ] = None
    kind: Annotated[Name | None, about("With csv or xlsx: only this kind of unit.")] = None
    blank: Annotated[bool, about("With csv or xlsx: only the header, as a sheet to fill in.")] = False
    log: Annotated[bool, about("With csv or xlsx: the whole log, and not the party.")] = False
    output: Annotated[str | None, about("Save it as this file. It never overwrites.", file=True)] = None

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        return list(get_all_kinds(type(state))) if field.name == "kind" else super().list_suggestions(field, state)

    @property
    def file_format(self) -> FileFormat:
        """The value of `format`, or else the extension of `output`, or else TOML."""
        extension = _get_extension(self.output or "")
        implied_format = next((name for name in MEDIA_TYPES if name == extension), None)
        if implied_format and self.format not in (None, implied_format):
            raise BadInput(
                t"{OptionRef('format')} is {self.format}, but {OptionRef('output')} ends in .{extension}. Make "
                t"them agree."
            )
        if not (implied_format or self.format) and extension not in ("", "txt"):
            raise BadInput(
                t"End the name of {OptionRef('output')} in {listing((f'.{name}' for name in MEDIA_TYPES), 'or')}."
            )
        return self.format or implied_format or "toml"

    def execute(self, campaign: Campaign, given_by: str) -> str:
        """Return the exported text, or with `output` the path of the saved file."""
        if self.output is None:
            if self.format == "xlsx":
                raise BadInput(
                    t"A workbook is not text, so it must be saved. Give "
                    t"{OptionRef('output', Placeholder('FILE.xlsx'))}."
                )
            return self.render_file(campaign).decode()
        # Path would drop the "a:" of "a: b" on Windows.
        require_portable_name(self.output)
        if os.path.isdir(self.output):  # noqa: PTH112 (Path.is_dir can raise)
            raise BadInput(
                t"{OptionRef('output')} is the directory {quote_value(self.output)}. "
                t"Give a file's name, as in party.toml."
            )
        path = Path(self.output if _get_extension(self.output) else f"{self.output}.{self.file_format}")
        write_new_file(path, self.render_file(campaign))
        return str(path)

    def render_file(self, campaign: Campaign) -> bytes:
        """Return the file's content, without saving it."""
        if self.file_format == "xlsx":
            return write_workbook(self._build_sheet(campaign))
        if self.file_format == "csv":
            return write_csv(self._build_sheet(campaign)).encode()
        if self.kind or self.blank or self.log:
            raise BadInput(
                t"{OptionRef('kind')}, {OptionRef('blank')} and {OptionRef('log')} are for sheets, so give "
                t"{OptionRef('format')} csv or xlsx with them."
            )
        return serialize_roster(campaign.state, self.file_format).encode()

    def _build_sheet(self, campaign: Campaign) -> OutputSheet:
        if self.log:
            if self.kind or self.blank:
                raise BadInput(
                    t"The log is one sheet, so {OptionRef('log')} takes neither {OptionRef('kind')} nor "
                    t"{OptionRef('blank')}."
                )
            return build_log_sheet(campaign.game, ShowLog(since=0).execute(campaign, "").entries)
        if self.blank:
            return build_blank_sheet(campaign.game.state, self.kind)
        return build_party_sheet(campaign.state, self.kind)


def _get_extension(path: str) -> str:
    """Return the lower-case extension of `path`, or "" if it has none. The point in 'Session 3.5' starts none."""
    extension = Path(path).suffix[1:].lower()
    return extension if extension[:1].isalpha() else ""
