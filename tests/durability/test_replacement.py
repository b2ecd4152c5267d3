"""Another program overwrites an open campaign file in place, as `cp` does."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from formats.generate_fixtures import FIXTURE_DIRECTORY
from web.clients import serve_campaign

import repairbay
from repairbay import BadInput
from repairbay.storage.seats import Seat, SeatStore

REPLACED_MESSAGE = "moved, deleted or replaced"


@pytest.fixture
def other_path(path):
    return Path(shutil.copy(path, "other.repairbay"))


def add_entries(path, entry_count):
    with repairbay.open(path) as campaign:
        for _ in range(entry_count):
            campaign.adjust("Roadwheels", count=2)


def overwrite_file(source, destination):
    """Keep the inode and the modification time of `destination`, as on a file system with coarse timestamps."""
    status = destination.stat()
    shutil.copyfile(source, destination)
    os.utime(destination, ns=(status.st_atime_ns, status.st_mtime_ns))


def assert_refused(campaign):
    content = campaign.path.read_bytes()
    for command in (lambda: campaign.adjust("Roadwheels", count=1), campaign.status, campaign.check, campaign.backup):
        with pytest.raises(BadInput, match=REPLACED_MESSAGE):
            command()
    assert campaign.path.read_bytes() == content


@pytest.mark.parametrize("entry_count", [0, 1, 2, 30])
def test_a_diverged_or_older_copy_is_detected_and_preserved(path, other_path, entry_count):
    add_entries(other_path, entry_count)
    with repairbay.open(path) as campaign:
        campaign.adjust("Roadwheels", count=1)
        campaign.log()
        if entry_count == 1:
            assert path.read_bytes()[24:28] == other_path.read_bytes()[24:28]  # SQLite's change counter
        overwrite_file(other_path, path)
        assert_refused(campaign)
    with repairbay.open(path) as reopened, repairbay.open(other_path) as other:
        assert (reopened.log(), reopened.check().entries) == (other.log(), other.check().entries)


def test_a_copy_that_lacks_only_a_revocation_is_detected(path):
    with repairbay.open(path) as campaign:
        seats = SeatStore(campaign.database)
        key = seats.create_key(seats.save_seat(Seat("Ann")).name)
        backup = campaign.backup().file
        seats.revoke_keys("Ann")
        overwrite_file(backup, path)
        with pytest.raises(BadInput, match=REPLACED_MESSAGE):
            seats.find_seat_by_key(key)


@pytest.mark.parametrize("source", ["other game", "format 1", "migrated", "empty", "text"])
def test_an_unrelated_file_is_detected(path, source):
    source_path = Path("source.repairbay")
    if source == "other game":
        repairbay.new(source_path, game="mecha").close()
    elif source in ("empty", "text"):
        source_path.write_text("notes\n" * 100 * (source == "text"))
    else:
        shutil.copyfile(FIXTURE_DIRECTORY / "1" / "hummel.repairbay", source_path)
        if source == "migrated":
            repairbay.open(source_path).close()
    with repairbay.open(path) as campaign:
        overwrite_file(source_path, path)
        assert_refused(campaign)


def test_a_copy_that_only_adds_entries_is_accepted(path, other_path):
    add_entries(other_path, 2)
    with repairbay.open(path) as campaign:
        expected_count = campaign.check().entries + 3
        overwrite_file(other_path, path)
        assert campaign.adjust("Roadwheels", count=1).number == campaign.check().entries == expected_count


def test_a_replacement_during_a_transaction_is_not_overwritten(path, other_path):
    add_entries(other_path, 1)
    with (
        repairbay.open(path) as campaign,
        pytest.raises(BadInput, match="modified by another program"),
        campaign.database.transaction(writing=True),
    ):
        campaign.adjust("Roadwheels", count=1)
        shutil.copy2(other_path, path)
    assert path.read_bytes() == other_path.read_bytes()


def test_vacuum_is_not_a_replacement(path):
    with repairbay.open(path) as campaign:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("VACUUM")
        assert campaign.adjust("Roadwheels", count=1).number == campaign.check().entries


@pytest.mark.parametrize("entry_count", [0, 1, 3])
@pytest.mark.parametrize("shared", [False, True])
def test_the_server_reports_a_replacement_and_resumes_once_it_is_reverted(path, other_path, entry_count, shared):
    add_entries(other_path, entry_count)
    arguments = {"name": "Roadwheels", "count": 1}
    with repairbay.open(path) as campaign, serve_campaign(campaign, shared=shared) as connect:
        client = connect("GM")
        assert client.post_command("adjust", arguments).is_success
        assert client.get("/").is_success
        original = shutil.copy(path, "original")
        overwrite_file(other_path, path)
        for response in (*map(client.get, ("/", "/log", "/players")), client.post_command("adjust", arguments)):
            assert (response.status_code, REPLACED_MESSAGE in response.text) == (400, True), response.url
        assert path.read_bytes() == other_path.read_bytes()
        overwrite_file(original, path)
        assert client.post_command("adjust", arguments).is_success
