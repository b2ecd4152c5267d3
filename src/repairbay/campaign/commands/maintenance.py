"""The commands that back up and verify the campaign file."""

import os
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Annotated

from repairbay.campaign.commands.base import CampaignCommand
from repairbay.core.fields import about
from repairbay.core.results import BackupResult, IntegrityCheckResult
from repairbay.storage.atomic_file import (
    SUFFIX,
    add_default_suffix,
    make_portable_stem,
    require_portable_name,
    write_new_file,
)
from repairbay.storage.database import CORRUPT_REASON
from repairbay.storage.ledger import Ledger
lazy from repairbay.campaign.campaign import Campaign
lazy from repairbay.campaign.integrity import check_integrity

# A backup in the campaign's own directory would make the terminal's default campaign ambiguous.
BACKUP_DIRECTORY_NAME = "backups"


class Backup(CampaignCommand[BackupResult], frozen=True, kw_only=True):
    """Save a copy of the whole campaign. It never overwrites, and is safe while others play."""

    verb, example, local_only = "backup", "backup", True

    file: Annotated[
        str | None,
        about(
            "The copy's name, or a folder for a dated copy. By default, the folder 'backups' beside the campaign.",
            positional=True,
            file=True,
        ),
    ] = None

    def execute(self, campaign: Campaign, given_by: str) -> BackupResult:
        content, entry_count = serialize_campaign(campaign)
        output_path, source_path = self._prepare_output_path(campaign), campaign.database.absolute_path
        write_new_file(output_path, content)
        is_sibling = source_path is not None and output_path.resolve().parent == source_path.parent.resolve()
        return BackupResult(str(output_path), entry_count, is_sibling and output_path.suffix == SUFFIX)

    def _prepare_output_path(self, campaign: Campaign) -> Path:
        """Return the backup's path. Unless `file` names a file, create the directory and choose an unused name."""
        if not self.file:
            source_path = campaign.database.absolute_path
            parent = source_path.parent if source_path and source_path.parent != Path.cwd() else Path()
            directory = parent / BACKUP_DIRECTORY_NAME
        elif os.path.isdir(self.file) or self.file.endswith(("/", os.sep)):  # noqa: PTH112 (Path.is_dir can raise)
            directory = Path(self.file)
            if not os.path.isdir(directory):  # noqa: PTH112
                require_portable_name(directory)
        else:
            return add_default_suffix(self.file)
        # If this fails, so does writing the backup, which reports the cause.
        with suppress(OSError, ValueError):
            directory.mkdir()
        paths = (directory / make_backup_name(campaign, sequence_number) for sequence_number in count(1))
        return next(path for path in paths if not os.path.lexists(path))


class CheckIntegrity(CampaignCommand[IntegrityCheckResult], frozen=True, kw_only=True):
    """Verify the campaign file, and that its log adds up to the party as it stands."""

    verb, example, local_only = "check", "check", True

    def execute(self, campaign: Campaign, given_by: str) -> IntegrityCheckResult:
        return check_integrity(campaign)


def make_backup_name(campaign: Campaign, sequence_number: int = 1) -> str:
    """Return a file name with the local time to the minute, followed by `sequence_number` if that is above 1."""
    stem = make_portable_stem(campaign.path.stem) if campaign.path else campaign.game.name
    sequence_suffix = f"-{sequence_number}" if sequence_number > 1 else ""
    return f"{stem}-{time.strftime('%Y-%m-%d-%H%M')}{sequence_suffix}{SUFFIX}"


def serialize_campaign(campaign: Campaign) -> tuple[bytes, int]:
    """Return a consistent snapshot of the campaign file and its entry count. Raise BadInput if it is corrupt."""
    with closing(campaign.database.create_snapshot()) as snapshot, snapshot.transaction():
        if not snapshot.is_intact():
            raise snapshot.make_file_error(CORRUPT_REASON)
        return snapshot.connection.serialize(), Ledger(snapshot).get_last_number()
