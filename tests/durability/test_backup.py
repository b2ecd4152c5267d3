"""Backups, from the terminal, Python and the server."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from durability.workload import get_contents, read_checked_contents
from web.clients import serve_campaign

import repairbay
from repairbay import BadInput


def test_a_default_backup_is_dated_and_saved_in_a_subdirectory(path, run_cli):
    for _ in range(2):
        assert "Saved a copy" in run_cli("backup").stdout
    assert [read_checked_contents(file) for file in Path("backups").iterdir()] == [read_checked_contents(path)] * 2
    assert run_cli("status").exit_status == 0


def test_a_backup_in_the_campaigns_directory_mentions_the_campaign_option(path, run_cli):
    assert "--campaign" in run_cli("backup monday").stdout
    assert read_checked_contents("monday.repairbay") == read_checked_contents(path)
    assert "--campaign" not in run_cli("backup stick/ --campaign camp").stdout
    assert len(list(Path("stick").glob("camp-*.repairbay"))) == 1


def test_a_campaign_in_memory_can_be_saved(hummel_campaign, tmp_path):
    hummel_campaign.repair("Grille")
    backup = hummel_campaign.backup(tmp_path / "saved")
    assert (backup.entries, read_checked_contents(backup.file)) == (1, get_contents(hummel_campaign))


@pytest.fixture(params=["links", "no links"])
def hard_link_support(request, monkeypatch):
    def raise_permission_error(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no links":
        monkeypatch.setattr(os, "link", raise_permission_error)


def test_a_backup_never_overwrites(path, hummel_campaign, hard_link_support):
    hummel_campaign.backup("first")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    for name in ("camp", "first.repairbay"):
        with pytest.raises(BadInput, match="already exists"):
            hummel_campaign.backup(name)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    assert read_checked_contents("first") == get_contents(hummel_campaign)


def test_a_backup_does_not_overwrite_a_file_created_concurrently(
    working_directory, hummel_campaign, hard_link_support, monkeypatch
):
    monkeypatch.setattr(os, "fsync", lambda _: Path("copy.repairbay").write_text("theirs"))
    with pytest.raises(BadInput, match="already exists"):
        hummel_campaign.backup("copy")
    assert [file.read_text() for file in working_directory.iterdir()] == ["theirs"]


def test_a_name_with_a_stale_journal_is_rejected(working_directory, hummel_campaign):
    Path("camp.repairbay-journal").write_text("left by a crash")
    with pytest.raises(BadInput, match="earlier campaign"):
        hummel_campaign.backup("camp")


def test_a_corrupt_file_is_not_backed_up(path, run_cli):
    path.write_bytes(path.read_bytes()[:-4096] + bytes(4096))
    assert "damaged" in run_cli("backup").stderr
    assert list(path.parent.iterdir()) == [path]


def test_a_download_and_a_file_copy_are_complete_while_a_server_runs(path):
    with repairbay.open(path) as campaign, serve_campaign(campaign, shared=True) as connect:
        gm = connect("GM")
        assert gm.post_command("adjust", {"name": "Roadwheels", "count": 1}).status_code == 200
        assert list(path.parent.iterdir()) == [path]
        shutil.copy(path, "plain.repairbay")
        download = gm.get("/api/backup")
        assert "camp-20" in download.headers["content-disposition"]
        Path("download.repairbay").write_bytes(download.content)
        assert read_checked_contents("plain") == read_checked_contents("download") == get_contents(campaign)


def test_only_the_gm_can_download_and_no_client_can_write_files(path):
    with repairbay.open(path) as campaign, serve_campaign(campaign, shared=True) as connect:
        assert [connect(seat).get("/api/backup").status_code for seat in (None, "Bison", "Onlookers")] == [
            401,
            403,
            403,
        ]
        for verb, arguments in [("backup", {}), ("backup", {"file": "copy"}), ("check", {})]:
            assert "only the terminal and Python" in connect("GM").post_command(verb, arguments).json()["error"]
    assert list(path.parent.iterdir()) == [path]
