"""The integrity check, on valid and on corrupted files."""

import sqlite3
from contextlib import closing
from random import Random

import pytest
from durability.workload import build_workload
from sequences import load_sample, play_random_commands

import repairbay


@pytest.mark.parametrize("seed", range(3))
def test_a_randomly_played_campaign_passes(game, seed, tmp_path):
    campaign = load_sample(game, 3)
    entries = [campaign.run(*command) for command in build_workload(game, tmp_path)]
    entries += play_random_commands(campaign, seed, 80)
    assert campaign.check().entries == entries[-1].number


def test_undo_rewinds_over_a_cleared_field_and_its_units_removal():
    campaign = load_sample("lur-asko")
    campaign.loot(coins=1)
    campaign.edit("Warden", owner="")
    campaign.remove("Warden")
    campaign.add("tech", "Imp", factor=5, pounds_per_point=1)
    campaign.edit("Imp", owner="Dov")
    campaign.undo(1)
    assert (campaign.state.party.coins, campaign.check().entries) == (90, 6)


def test_a_valid_file_passes_unmodified(path, run_cli):
    content, result = path.read_bytes(), run_cli("check")
    assert (result.exit_status, path.read_bytes()) == (0, content)
    assert "camp.repairbay is sound" in result.stdout


def build_json_update(table, column, json_path, value):
    return f"UPDATE {table} SET {column} = CAST(json_set(CAST({column} AS TEXT), '$.{json_path}', {value}) AS BLOB)"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (build_json_update("present", "state", "tank.Luchs.dt", 1), "where tank.Luchs.dt is 1 and should be 10"),
        (build_json_update("start", "state", "tank.Grille.buffer", 9), "#1 does not follow"),
        (build_json_update("entry", "record", "changes[0].new", 9) + " WHERE number = 1", "#2 does not follow"),
        (build_json_update("reworked", "effect", "changes[0].old", 9), "the active part of the log, entry #2"),
        ("DELETE FROM reworked", "the active part of the log"),
        ("DELETE FROM entry WHERE number = 4", "#4 is missing"),
        ("DELETE FROM entry WHERE number = (SELECT max(number) FROM entry)", "does not add up"),
        ("UPDATE entry SET record = x'ff' WHERE number = 2", "#2 cannot be read"),
        ("UPDATE entry SET move = 7 WHERE number = 2", "#2 cannot be read"),
        ("UPDATE entry SET role = 'standing' WHERE number = 1", "whether entry #1 is taken back"),
        ("DELETE FROM taken_back WHERE entry = 1", "whether entry #1 is taken back"),
        ("UPDATE start SET state = '{'", "first party cannot be read"),
        ("INSERT INTO seat VALUES ('Ann', '[')", "a seat cannot be read"),
        ("INSERT INTO request VALUES (x'00', 999, NULL)", "#999 is missing"),
        ("DROP TABLE seat_key", "table seat_key is missing"),
    ],
)
def test_a_corrupted_row_is_reported_with_its_location(path, run_cli, statement, message):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)
    content, result = path.read_bytes(), run_cli("check")
    assert (result.exit_status, path.read_bytes()) == (2, content)
    assert message in result.stderr


def test_every_zeroed_page_is_detected(path, run_cli):
    content = path.read_bytes()
    for start in range(0, len(content), 4096):
        path.write_bytes(content[:start] + bytes(4096) + content[start + 4096 :])
        assert run_cli("check").exit_status == 2, start


@pytest.mark.slow
def test_a_flipped_bit_is_detected_or_leaves_the_state_correct(path):
    content, rng = path.read_bytes(), Random(0)
    with repairbay.open(path) as campaign:
        state = campaign.state
    for offset in rng.sample([offset for offset, byte in enumerate(content) if byte], 300):
        path.write_bytes(content[:offset] + bytes([content[offset] ^ 1 << rng.randrange(8)]) + content[offset + 1 :])
        try:
            with repairbay.open(path) as campaign:
                campaign.check()
                assert campaign.state == state, offset
        except repairbay.BadInput:
            continue
