import openpyxl
import pytest

import repairbay


@pytest.fixture
def import_sheet(working_directory):
    """Return a function that imports text, bytes or a workbook into a new campaign, and returns (state, entry)."""

    def run_import(game, content, kind=None, party=None, **options):
        path = working_directory / ("sheet.xlsx" if isinstance(content, openpyxl.Workbook) else "sheet.csv")
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with repairbay.load({"game": game, **(party or {})}) as campaign:
            before = campaign.state
            try:
                entry = campaign.import_sheet(path, kind=kind, **options)
            except repairbay.BadInput:
                assert (campaign.state, campaign.log().entries) == (before, ())
                raise
            return campaign.state, entry

    return run_import


@pytest.fixture
def get_import_error(import_sheet):
    def get_message(*arguments, **options):
        with pytest.raises(repairbay.BadInput) as error_info:
            import_sheet(*arguments, **options)
        return str(error_info.value)

    return get_message
