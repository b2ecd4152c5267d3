"""Campaigns as earlier releases saved them. The stored files never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from durability.workload import ADJUSTMENTS, get_contents, read_checked_contents
from formats.generate_fixtures import FIXTURE_DIRECTORY, IDEMPOTENCY_KEY, SEAT_KEY, dump_campaign
from sequences import play_random_commands

import repairbay
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.database import FORMAT_VERSION
from repairbay.storage.seats import GM_SEAT


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def fixture_path(request, game):
    return FIXTURE_DIRECTORY / str(request.param) / f"{game}.repairbay"


@pytest.fixture
def expected(fixture_path):
    return json.loads(fixture_path.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.fixture
def campaign(fixture_path, working_directory):
    with repairbay.open(shutil.copy(fixture_path, working_directory), seed=0) as opened:
        yield opened


def drop_new_fields(actual, expected):
    """Return `actual` without the fields that were added after `expected` was saved."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: drop_new_fields(actual[key], value) for key, value in expected.items() if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(drop_new_fields, actual, expected, strict=True))
    return actual


def test_a_stored_campaign_opens_with_its_saved_contents(campaign, expected):
    for part, actual in dump_campaign(campaign).items():
        assert drop_new_fields(actual, expected[part]) == expected[part]
    assert campaign.check().entries == len(expected["log"])
    verbs = {entry["command"][0] for entry in expected["log"]}
    assert verbs >= {"repair", "undo", "redo", "import", "auto"}
    ambushes = [entry for entry in expected["log"] if entry["command"][0] == "battle" and entry["takes_back"]]
    assert bool(ambushes) == campaign.state.has_clock


def test_stored_seat_keys_and_idempotency_keys_remain_valid(campaign, expected):
    service = CampaignService(campaign, AnalysisProcessPool())
    assert service.seats.find_seat_by_key(SEAT_KEY).name == "Ann"
    run = service.execute_command(GM_SEAT, service.parse_command("auto", expected["auto"]), IDEMPOTENCY_KEY)
    assert run.summary.number < service.last_entry_number == len(expected["log"])


def test_a_stored_campaign_accepts_and_saves_new_commands(campaign, expected, game):
    (imported,) = (entry["number"] for entry in expected["log"] if entry["command"][0] == "import")
    assert campaign.redo().number == len(expected["log"]) + 1
    campaign.run("adjust", ADJUSTMENTS[game])
    campaign.undo(imported)
    assert "Çedar" not in campaign.state.get(campaign.state.worker_kind)
    assert play_random_commands(campaign, 0, 15)
    assert read_checked_contents(campaign.path) == get_contents(campaign)


def test_undoing_an_early_stored_entry_replays_the_later_ones(campaign):
    campaign.undo(2)
    assert campaign.log(2).entries[0].taken_back_by == campaign.check().entries


def test_undoing_every_stored_entry_restores_the_initial_state(campaign, expected):
    with pytest.raises(repairbay.Refused, match="nothing to undo"):
        for _ in expected["log"]:
            campaign.undo()
    assert drop_new_fields(dump_campaign(campaign)["state"], expected["first"]) == expected["first"]
    assert read_checked_contents(campaign.path) == get_contents(campaign)


def test_a_newer_format_is_rejected_unmodified(fixture_path, working_directory, run_cli):
    path = Path(shutil.copy(fixture_path, working_directory))
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA user_version = {FORMAT_VERSION + 1}; ALTER TABLE start RENAME TO beginning")
    content = path.read_bytes()
    for line in ("status", "undo", "check", "backup"):
        result = run_cli(line)
        assert (result.exit_status, "from a newer Repairbay" in result.stderr) == (2, True)
    assert (path.read_bytes(), list(working_directory.iterdir())) == (content, [path])
