"""Full disks, read-only files, truncation and changes by other programs."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from durability.processes import start_script, wait_for_exit
from durability.workload import get_contents, read_checked_contents

import repairbay
from repairbay import BadInput
from repairbay.storage.database import FORMAT_VERSION

requires_posix = pytest.mark.skipif(os.name != "posix", reason="It uses POSIX limits and permissions.")

SIZE_LIMITED_SCRIPT = """
    import resource, sys
    from repairbay.cli.program import run_program

    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
    sys.exit(run_program(sys.argv[2:]))
"""
# Root bypasses file permissions, so the script imports its modules and then switches to the user nobody.
UNPRIVILEGED_SCRIPT = """
    import os, sys
    from repairbay.cli.program import run_program

    run_program(["check"]), run_program(["status"])
    if os.getuid() == 0:
        os.setuid(65534)
    print([run_program(line.split()) for line in sys.argv[1:]])
"""


@requires_posix
@pytest.mark.parametrize("size_fraction", [0, 0.1, 0.5, 1])
def test_a_full_disk_during_a_commit_changes_nothing(path, size_fraction, tmp_path_factory):
    sheet = tmp_path_factory.mktemp("sheets") / "many.csv"
    sheet.write_text("kind,name,max_dt,max_ost\n" + "".join(f"tank,T{number},9,9\n" for number in range(200)))
    content = path.read_bytes()
    status, _, stderr = wait_for_exit(
        start_script(SIZE_LIMITED_SCRIPT, int(len(content) * size_fraction), "import", sheet)
    )
    assert status == 2
    assert "disk may be full" in stderr
    read_checked_contents(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


@requires_posix
@pytest.mark.parametrize("line", ["backup copy", "new other --game mecha"])
def test_a_full_disk_leaves_no_partial_new_file(path, line):
    status, _, stderr = wait_for_exit(start_script(SIZE_LIMITED_SCRIPT, 10_000, *line.split()))
    assert (status, list(path.parent.iterdir())) == (2, [path])
    assert "cannot be made" in stderr


def test_an_open_campaign_resumes_once_space_is_freed(path):
    with repairbay.open(path) as campaign:
        campaign.database.connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(BadInput, match="disk is full"):
            for _ in range(100):
                before = get_contents(campaign)
                campaign.adjust("Roadwheels", count=1)
        assert get_contents(campaign) == read_checked_contents(path) == before
        campaign.database.connection.execute("PRAGMA max_page_count = 1000")
        assert campaign.adjust("Roadwheels", count=1).number == len(read_checked_contents(path)[1])


@requires_posix
@pytest.mark.parametrize(("file_mode", "directory_mode", "backup_status"), [(0o444, 0o777, 0), (0o666, 0o555, 2)])
def test_a_read_only_file_or_directory_allows_reads_and_rejects_writes(
    path, monkeypatch, file_mode, directory_mode, backup_status
):
    with TemporaryDirectory() as directory, monkeypatch.context() as patch:
        copy = Path(shutil.copy(path, directory))
        copy.chmod(file_mode)
        copy.parent.chmod(directory_mode)
        patch.chdir(directory)
        _, stdout, stderr = wait_for_exit(
            start_script(UNPRIVILEGED_SCRIPT, "status", "check", "damage Bison 1", "undo", "backup copy")
        )
        assert stdout.endswith(f"[0, 0, 2, 2, {backup_status}]\n"), stderr
        assert stderr.count("is read-only, or its folder is. Nothing was changed") == 2
        assert copy.read_bytes() == path.read_bytes()


def test_a_file_truncated_at_any_offset_is_rejected_unmodified(path, run_cli):
    content = path.read_bytes()
    size = len(content)
    for truncated_size in {
        1,
        15,
        16,
        99,
        100,
        *range(0, size, 4096),
        *range(7, size, 1499),
        size - 4095,
        size - 100,
        size - 1,
    }:
        path.write_bytes(content[:truncated_size])
        for line in ("status", "damage Bison 1", "check", "backup"):
            result = run_cli(line)
            assert (result.exit_status, "cut short" in result.stderr) == (2, True), (
                truncated_size,
                line,
                result.stderr,
            )
        assert path.read_bytes() == content[:truncated_size]


def increment_format_version(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")


@requires_posix
@pytest.mark.parametrize(
    ("modify_file", "message"),
    [
        (lambda path: os.truncate(path, path.stat().st_size - 1), "cut short"),
        (lambda path: path.rename("elsewhere"), "moved, deleted or replaced"),
        (lambda path: Path(shutil.copy(path, "synced")).replace(path), "moved, deleted or replaced"),
        (increment_format_version, "newer Repairbay"),
    ],
)
def test_an_external_change_to_an_open_file_is_detected(path, modify_file, message):
    with repairbay.open(path) as campaign:
        modify_file(path)
        before = {file: file.read_bytes() for file in path.parent.iterdir()}
        for command in (campaign.status, campaign.undo):
            with pytest.raises(BadInput, match=message):
                command()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
