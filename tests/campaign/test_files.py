"""Creating and opening campaign files."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import repairbay
from repairbay import BadInput


@pytest.fixture
def path(tmp_path):
    with repairbay.new(tmp_path / "camp", game="hummel", sample=True) as campaign:
        campaign.damage("Bison", 2)
        return campaign.path


def execute_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def assert_rejected_unmodified(path, message):
    content = path.read_bytes()
    with pytest.raises(BadInput, match=message), repairbay.open(path) as campaign:
        campaign.damage("Bison", 1)
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", ["camp", "Session 3.5", "St. Elmo", "50% #1 ö"])
def test_new_creates_one_file_that_opens_by_the_same_name(tmp_path, name):
    repairbay.new(tmp_path / name, game="mecha").close()
    assert [child.name for child in tmp_path.iterdir()] == [f"{name}.repairbay"]
    (tmp_path / name).mkdir()
    with repairbay.open(tmp_path / name) as campaign:
        assert campaign.state.game == "mecha"


def test_new_never_overwrites(path):
    content = path.read_bytes()
    with pytest.raises(BadInput, match="already exists"):
        repairbay.new(path, game="mecha")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("camp", {}, "either a roster"),
        ("camp", {"roster": "absent.toml"}, "absent.toml cannot be read"),
        ("camp", {"roster": {"game": "mecha"}, "game": "hummel"}, "roster is for mecha"),
        ("absent/camp", {"game": "mecha"}, "cannot be made"),
        ("", {"game": "mecha"}, "a name"),
    ],
)
def test_a_failed_new_leaves_no_file(working_directory, name, options, message):
    with pytest.raises(BadInput, match=message):
        repairbay.new(name, **options)
    assert not list(working_directory.iterdir())


def test_opening_a_missing_file_fails_and_creates_nothing(working_directory):
    with pytest.raises(BadInput, match=r"no campaign file camp\.repairbay"):
        repairbay.open("camp")
    assert not list(working_directory.iterdir())


def test_a_copy_of_an_open_campaign_is_complete(path, tmp_path):
    with repairbay.open(path) as campaign:
        campaign.repair("Bison")
        with repairbay.open(shutil.copy(path, tmp_path / "copy.repairbay")) as copy:
            assert (copy.state, copy.log()) == (campaign.state, campaign.log())


@pytest.mark.parametrize("content", [b"", b'game = "hummel"\n' * 50])
def test_a_file_that_is_not_a_database_is_rejected(path, content):
    path.write_bytes(content)
    assert_rejected_unmodified(path, "not a Repairbay campaign")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA application_id = 0", "not a Repairbay campaign"),
        ("PRAGMA user_version = 999", "format 999, from a newer Repairbay"),
        ("UPDATE present SET state = '{'", "damaged"),
        ("DELETE FROM present", "damaged"),
        ("DROP TABLE entry", "damaged"),
        ("UPDATE start SET game = 'zeppelins'", "'zeppelins', which is not installed"),
    ],
)
def test_an_unusable_database_is_rejected(path, statement, message):
    execute_sql(path, statement)
    assert_rejected_unmodified(path, message)


def test_a_truncated_file_is_rejected(path):
    path.write_bytes(path.read_bytes()[:6000])
    assert_rejected_unmodified(path, "cut short")


def test_a_locked_file_is_reported_after_the_timeout(path, monkeypatch):
    monkeypatch.setattr("repairbay.storage.database.BUSY_TIMEOUT_SECONDS", 0)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(BadInput, match="held by another program"), repairbay.open(path) as campaign:
            campaign.damage("Bison", 1)
