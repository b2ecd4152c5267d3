"""The upgrade from format 1. `test_formats` checks that the upgraded campaigns are complete and playable."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from durability.processes import start_script, wait_for_exit
from formats.generate_fixtures import FIXTURE_DIRECTORY, dump_campaign
from formats.test_formats import drop_new_fields

import repairbay
from repairbay import BadInput
from repairbay.storage import database, migrations
from repairbay.storage.database import FORMAT_VERSION


def copy_fixture(game):
    return Path(shutil.copyfile(FIXTURE_DIRECTORY / "1" / f"{game}.repairbay", "old.repairbay"))


@pytest.fixture
def old_path(working_directory):
    return copy_fixture("hummel")


def run_query(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def read_only(monkeypatch):
    """Open files as SQLite does when it has no write permission, which root always has."""
    build_uri = database.build_uri
    monkeypatch.setattr(database, "build_uri", lambda path: build_uri(path).replace("mode=rw", "mode=ro"))


def test_the_upgraded_schema_equals_a_new_one_and_is_written_once(old_path):
    repairbay.open(old_path).close()
    repairbay.new("new", game="hummel").close()
    for statement in ("SELECT name, sql FROM sqlite_master ORDER BY name", "PRAGMA user_version"):
        assert run_query(old_path, statement) == run_query("new.repairbay", statement)
    content = old_path.read_bytes()
    with repairbay.open(old_path) as campaign:
        campaign.check()
    assert old_path.read_bytes() == content


def test_an_interrupted_upgrade_changes_nothing(old_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    content = old_path.read_bytes()
    monkeypatch.setattr(migrations, "_upgrade_changes", interrupt)
    with pytest.raises(KeyboardInterrupt):
        repairbay.open(old_path)
    assert old_path.read_bytes() == content


def test_a_connection_that_loses_the_race_does_not_upgrade_again(old_path, monkeypatch):
    migrate_campaign = migrations.migrate_campaign

    def migrate_after_another_process(*arguments):
        script = "import repairbay; repairbay.open('old').adjust('Roadwheels', count=1)"
        assert wait_for_exit(start_script(script))[0] == 0
        migrate_campaign(*arguments)

    monkeypatch.setattr("repairbay.campaign.factory.migrate_campaign", migrate_after_another_process)
    with repairbay.open(old_path) as campaign:
        assert campaign.log().entries[-1].command[0] == "adjust"
        assert campaign.undo().number == campaign.check().entries


def test_concurrent_processes_all_open_and_write(old_path):
    script = """
        import sys
        from repairbay.campaign.factory import open

        print(flush=True)
        sys.stdin.readline()
        open("old").adjust("Roadwheels", count=1)
    """
    ((entry_count,),) = run_query(old_path, "SELECT count(*) FROM entry")
    processes = [start_script(script) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [wait_for_exit(process) for process in processes] == [(0, "", "")] * 3
    with repairbay.open(old_path) as campaign:
        assert campaign.check().entries == entry_count + 3


def test_a_read_only_file_is_readable_and_its_backup_is_writable(game, working_directory, read_only):
    path = copy_fixture(game)
    content, expected = path.read_bytes(), json.loads((FIXTURE_DIRECTORY / "1" / f"{game}.json").read_bytes())
    with repairbay.open(path) as campaign:
        for part, actual in dump_campaign(campaign).items():
            assert drop_new_fields(actual, expected[part]) == expected[part]
        with pytest.raises(BadInput, match="is read-only"):
            campaign.undo()
        assert campaign.check().entries == len(expected["log"])
        backup = campaign.backup().file
    assert path.read_bytes() == content
    assert run_query(backup, "PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_a_read_only_connection_detects_a_later_write(old_path, read_only):
    os.utime(old_path, (0, 0))
    with repairbay.open(old_path) as campaign:
        run_query(old_path, "DELETE FROM seat_key")
        with pytest.raises(BadInput, match="replaced"):
            campaign.status()


def test_a_file_of_a_game_that_is_not_installed_is_not_upgraded(old_path):
    run_query(old_path, "UPDATE start SET game = 'zeppelins'")
    content = old_path.read_bytes()
    with pytest.raises(BadInput, match="not installed"):
        repairbay.open(old_path)
    assert old_path.read_bytes() == content


def test_a_corrupt_file_is_not_written_and_its_party_can_be_exported(old_path):
    ((page_number,),) = run_query(old_path, "SELECT rootpage FROM sqlite_master WHERE name = 'entry'")
    content = bytearray(old_path.read_bytes())
    content[(page_number - 1) * 4096 : page_number * 4096] = bytes(4096)
    old_path.write_bytes(content)
    with repairbay.open(old_path) as campaign:
        assert "Bison" in campaign.export()
        for command in (campaign.check, campaign.undo):
            with pytest.raises(BadInput, match="damaged"):
                command()
    assert old_path.read_bytes() == content


def test_an_unreadable_entry_is_left_for_check_to_report(old_path):
    run_query(old_path, "UPDATE entry SET record = x'ff' WHERE number = 2")
    with repairbay.open(old_path) as campaign, pytest.raises(BadInput, match="#2 cannot be read"):
        campaign.check()


def test_recorded_units_gain_the_fields_that_were_added_since(working_directory):
    with repairbay.new("old", game="hummel") as campaign:
        campaign.add("tank", "Luchs", max_dt=9, max_ost=9)
        campaign.rename("Luchs", "Puma")
        campaign.remove("Puma")
        expected_log = campaign.log()
    with closing(sqlite3.connect("old.repairbay")) as connection:
        connection.executescript("""
            UPDATE entry SET record = CAST(replace(CAST(record AS TEXT), '"buffer":0,', '') AS BLOB);
            DROP TABLE setting; DROP TABLE generation; ALTER TABLE seat_key DROP last_used; PRAGMA user_version = 1
        """)
    assert b"buffer" not in b"".join(record for (record,) in run_query("old.repairbay", "SELECT record FROM entry"))
    with repairbay.open("old") as campaign:
        assert campaign.log() == expected_log
        for _ in range(3):
            campaign.undo()
        assert (campaign.state.tank, campaign.check().entries) == ({}, 6)
