"""Saves a played campaign of each game in the current format. Run it once for each format: it never overwrites."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

import repairbay
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.database import FORMAT_VERSION
from repairbay.storage.seats import GM_SEAT, Seat, SeatStore

FIXTURE_DIRECTORY = Path(__file__).resolve().parent
SEAT_KEY = "a key to Ann's seat"
IDEMPOTENCY_KEY = "a request for auto"


def dump_campaign(campaign):
    seats = SeatStore(campaign.database).get_seats()
    contents = {"state": campaign.state, "log": campaign.log(since=0).entries, "seats": seats}
    return json.loads(msgspec.json.encode(contents, order="deterministic"))


def save_fixture(game, commands, directory):
    with repairbay.new(directory / game, game=game, sample=True, seed=3) as campaign:
        initial_state = dump_campaign(campaign)["state"]
        service = CampaignService(campaign, AnalysisProcessPool())
        service.seats.create_default_seats(service.character_names)
        service.save_seat(Seat("Ann", characters=(service.character_names[0],), grants=("dice", "undo")))
        service.seats.add_key("Ann", SEAT_KEY)
        for verb, arguments in commands:
            result = campaign.run(verb, arguments)
            if verb == "auto":
                auto_arguments = arguments
                with campaign.database.transaction(writing=True):
                    campaign.ledger.store_idempotency_key(
                        f"{GM_SEAT.name}\n{IDEMPOTENCY_KEY}", service.parse_command(verb, arguments), result
                    )
        expected = {"first": initial_state, "auto": auto_arguments, **dump_campaign(campaign)}
    (directory / f"{game}.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    sys.path.append(str(FIXTURE_DIRECTORY.parent))
    from durability.workload import SHEETS, build_workload

    (FIXTURE_DIRECTORY / str(FORMAT_VERSION)).mkdir(exist_ok=True)
    with TemporaryDirectory() as sheet_directory:
        for name in SHEETS:
            save_fixture(name, build_workload(name, Path(sheet_directory)), FIXTURE_DIRECTORY / str(FORMAT_VERSION))
