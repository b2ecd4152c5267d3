"""Paths, file names and SQLite errors as Windows and macOS supply them."""

import os
import sqlite3
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest
from web.clients import serve_campaign

import repairbay
from repairbay import BadInput
from repairbay.storage import atomic_file
from repairbay.storage.database import build_uri

requires_posix = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX path rules.")


@pytest.mark.parametrize("name", [r"\\server\share\50% #1 ö.repairbay", r"C:\Games\a.repairbay", r"\\?\C:\a.repairbay"])
def test_a_windows_path_reaches_sqlite_unchanged(name):
    uri = urlsplit(build_uri(PureWindowsPath(name)))
    assert (uri.netloc, unquote(uri.path), uri.query) == ("", name, "mode=rw")


@requires_posix
def test_a_path_with_two_leading_slashes_opens(path):
    with repairbay.open(f"/{path}") as campaign:
        assert campaign.undo().number == campaign.check().entries


def test_an_unlisted_sqlite_error_is_not_reported_as_damage(path):
    with repairbay.open(path) as campaign:
        campaign.database.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100)
        with pytest.raises(BadInput, match="SQLite reports: string or blob too big") as raised:
            campaign.status()
        assert "damaged" not in str(raised.value)


def test_commits_request_a_full_sync(path):
    with repairbay.open(path) as campaign:
        assert campaign.database.connection.execute("PRAGMA fullfsync").fetchone() == (1,)


@requires_posix
def test_new_files_request_a_full_sync_on_macos(tmp_path, monkeypatch):
    operations = []
    with monkeypatch.context() as patch:
        patch.setattr(
            atomic_file, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, code: operations.append(code))
        )
        patch.setattr(sys, "platform", "darwin")
        atomic_file.write_new_file(tmp_path / "file", b"content")
    assert operations == [51, 51]  # the file, then its directory


@pytest.mark.parametrize("name", ["Con", "nul.txt", "COM1", "aux .png", "a: b", "why?", 'a "b"', "a|b"])
def test_a_name_that_windows_reserves_is_refused_for_every_output_file(hummel_campaign, working_directory, name):
    for create_file in (
        lambda: repairbay.new(name, game="mecha"),
        lambda: hummel_campaign.backup(name),
        lambda: hummel_campaign.backup(f"{name}/"),
        lambda: hummel_campaign.odds("Grille", plot=f"{name}.svg"),
    ):
        with pytest.raises(BadInput, match="cannot be the name of a file"):
            create_file()
    assert not list(working_directory.iterdir())


def test_the_start_page_refuses_a_device_name(tmp_path):
    with serve_campaign(None, campaign_directory=tmp_path) as connect:
        response = connect().post("/api/campaign", json={"game": "mecha", "name": "Con"})
    assert (response.status_code, list(tmp_path.iterdir())) == (400, [])
    assert "Windows reserves Con" in response.text


@pytest.mark.parametrize("name", ["Conan", "Con 2", "COM10", "Ann's game"])
def test_similar_names_are_accepted(working_directory, name):
    repairbay.new(name, game="mecha").close()
    assert (working_directory / f"{name}.repairbay").is_file()


@requires_posix
@pytest.mark.parametrize("stem", ["a: b", "Con", "con.x"])
def test_an_existing_campaign_with_a_reserved_name_opens_and_is_backed_up(path, stem):
    with repairbay.open(path.rename(f"{stem}.repairbay")) as campaign, repairbay.open(campaign.backup().file) as backup:
        assert backup.log() == campaign.log()
