"""What the ledger records, and the atomicity of its writes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import repairbay
from repairbay import BadInput
from repairbay.storage.ledger import Ledger


def test_an_entry_records_its_command_author_faces_and_changes(hummel_campaign):
    hummel_campaign.run("repair", {"tank": "grille", "dice": "6, 2"}, given_by="Mira")
    (entry,) = hummel_campaign.log().entries
    assert (entry.number, entry.given_by, entry.command) == (1, "Mira", ("repair", "Grille", "--dice", "6,2"))
    assert [roll.faces for roll in entry.rolls] == [(6, 2)]
    assert [(change.path, change.old, change.new) for change in entry.changes if not change.affects_time] == [
        (("tank", "Grille", "dt"), 5, 6)
    ]


def test_an_entry_records_whether_its_faces_were_typed(hummel_campaign):
    hummel_campaign.repair("Grille", dice=[2, 2])
    hummel_campaign.repair("Grille")
    assert [entry.typed for entry in hummel_campaign.log().entries] == [True, False]


@pytest.mark.parametrize(
    ("options", "first", "last"),
    [({}, 11, 60), ({"since": 0}, 1, 60), ({"since": 57}, 58, 60), ({"last": 2}, 59, 60), ({"entry": 7}, 7, 7)],
)
def test_log_options_select_the_expected_range(hummel_campaign, options, first, last):
    for _ in range(60):
        hummel_campaign.wait("1m")
    log = hummel_campaign.log(**options)
    assert ([entry.number for entry in log.entries], log.earlier) == (list(range(first, last + 1)), first - 1)


def test_changing_a_setting_adds_an_entry_and_keeps_earlier_ones(hummel_campaign):
    repair = hummel_campaign.repair("Grille", dice=[9, 9])
    assert hummel_campaign.rules("repair_points", 3).number == 2
    setting = hummel_campaign.rules().settings["repair_points"]
    assert (setting.value, setting.default, setting.source) == (3, 1, "page")
    assert (hummel_campaign.log(1).entries, hummel_campaign.state.tank["Grille"].dt) == ((repair,), 6)
    hummel_campaign.undo()
    assert hummel_campaign.state.rules.repair_points == 1


def test_an_interrupted_write_is_rolled_back(hummel_campaign, monkeypatch):
    def append_then_interrupt(*arguments):
        append_entry(*arguments)
        raise KeyboardInterrupt

    before, append_entry = hummel_campaign.state, Ledger.append_entry
    monkeypatch.setattr(Ledger, "append_entry", append_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        hummel_campaign.damage("Bison", 1)
    assert (hummel_campaign.state, hummel_campaign.log().entries) == (before, ())


def test_a_state_over_a_limit_is_not_saved(hummel_campaign):
    with pytest.raises(BadInput, match="1,000,000"):
        hummel_campaign.loot("Roadwheels", 1_000_000)
    assert hummel_campaign.state.spares["Roadwheels"].count == 2


def test_concurrent_writers_lose_no_update(tmp_path):
    def add_loot(_):
        with repairbay.open(campaign.path) as writer:
            return writer.loot("Roadwheels").number

    with repairbay.new(tmp_path / "camp", game="hummel", sample=True) as campaign, ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(add_loot, range(12))) == list(range(1, 13))
        assert campaign.state.spares["Roadwheels"].count == 14
