"""The demo's in-memory sample campaigns, one per game."""

from itertools import count
from os.path import lexists
from pathlib import Path

from repairbay.campaign import factory
from repairbay.core.game import find_game
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.atomic_file import write_new_file
from repairbay.storage.seats import GM_SEAT, SeatStore


class DemoCampaignService(CampaignService):
    """A game's sample campaign, held in memory until `save_to_directory` moves it to a file."""

    def __init__(self, game_name: str, analysis_pool: AnalysisProcessPool) -> None:
        super().__init__(factory.load(find_game(game_name).sample), analysis_pool)

    def copy_gm_keys(self, source: CampaignService) -> None:
        """Replace the keys of the GM's seat with those that it has in `source`. Only their digests are stored."""
        with source.campaign.database.transaction():
            query = "SELECT digest, seat FROM seat_key WHERE seat = ? ORDER BY rowid"
            rows = source.campaign.database.connection.execute(query, (GM_SEAT.name,)).fetchall()
        with self.campaign.database.transaction(writing=True):
            self.seats.revoke_keys(GM_SEAT.name)
            self.campaign.database.connection.executemany("INSERT INTO seat_key (digest, seat) VALUES (?, ?)", rows)

    def save_to_directory(self, directory: Path) -> None:
        """Move the campaign, with its log and seats, to a new file in `directory`, unless it has a file already."""
        campaign = self.campaign
        if campaign.path:
            return
        with campaign.database.transaction():
            path = _find_unused_path(directory, f"{campaign.game.name}-demo")
            write_new_file(path, campaign.database.connection.serialize())
            self.campaign = factory.open(path)
            self.seats = SeatStore(self.campaign.database)


def _find_unused_path(directory: Path, stem: str) -> Path:
    """Return the first unused campaign path among `stem`, `stem`-2, `stem`-3 and so on."""
    paths = (directory / f"{stem}{f'-{number}' if number > 1 else ''}{factory.SUFFIX}" for number in count(1))
    # write_new_file also rejects a path that has a stale rollback journal.
    return next(path for path in paths if not (lexists(path) or lexists(f"{path}-journal")))
