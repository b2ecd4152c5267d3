"""A post includes what its reader needs to audit the rolls."""

import re

import pytest
from sequences import generate_commands, load_sample, try_command

from repairbay.core import limits


def record_failed_repair(campaign, tank="Grille"):
    return campaign.repair(tank, dice=[2, 3] if tank == "Grille" else [1, 5, 5, 5]).number


def parse_undone_numbers(post):
    return [int(number) for number in re.findall(r"^- #(\d+) .*Dice: .*Taken back by #\d+\.$", post, re.MULTILINE)]


def test_post_includes_number_working_dice_and_state(hummel_campaign):
    entry = hummel_campaign.repair("Grille", dice=[9, 3])
    post = hummel_campaign.log(1, format="text")
    for part in f"#1 {entry.headline}", *entry.working, "Dice: 9 3", "typed in", "DT: 5 → 6", "After #1", "DT 6/9":
        assert part in post
    hummel_campaign.repair("Grille")
    assert "rolled by Repairbay" in hummel_campaign.log(2, format="text")


def test_post_of_a_failed_roll_shows_the_state_after_it(hummel_campaign):
    record_failed_repair(hummel_campaign)
    hummel_campaign.damage("Grille", 2)
    assert "DT 5/9" in hummel_campaign.log(1, format="text")


def test_post_state_is_unchanged_by_later_entries(game):
    campaign, state_sections = load_sample(game), {}
    for command in generate_commands(campaign, 5, 60):
        if entry := try_command(campaign, *command):
            state_sections[entry.number] = campaign.format_post(entry, "text").partition("\nAfter #")[2]
    # An active entry leaves out any earlier entry that was undone beneath it, so its totals may differ.
    entries = campaign.log(since=0).entries
    undos = [
        entry for entry in entries if entry.command[0] == "undo" and entries[entry.takes_back[0] - 1].taken_back_by
    ]
    revised = {number for undo in undos for number in range(max(undo.takes_back) + 1, undo.number)}
    state_sections = {number: post for number, post in state_sections.items() if number not in revised}
    assert any(state_sections.values())
    assert {
        number: campaign.log(number, format="text").partition("\nAfter #")[2] for number in state_sections
    } == state_sections


def test_undone_rolls_are_listed_for_every_log_query(hummel_campaign):
    for _ in range(2):
        record_failed_repair(hummel_campaign)
        hummel_campaign.undo()
    hummel_campaign.damage("Bison", 1)
    hummel_campaign.undo()
    hummel_campaign.damage("Bison", 1)
    last_number = record_failed_repair(hummel_campaign)
    for query in {"entry": last_number}, {"since": last_number - 1}, {"last": 1}:
        assert parse_undone_numbers(hummel_campaign.log(**query, format="text")) == [1, 3]
    assert parse_undone_numbers(hummel_campaign.log(record_failed_repair(hummel_campaign), format="text")) == []


def test_undone_roll_before_an_active_roll_is_listed(hummel_campaign):
    record_failed_repair(hummel_campaign)
    record_failed_repair(hummel_campaign, "Bison")
    hummel_campaign.undo(1)
    assert parse_undone_numbers(hummel_campaign.log(since=2, format="text")) == [1]
    assert parse_undone_numbers(hummel_campaign.log(record_failed_repair(hummel_campaign, "Bison"), format="text")) == [
        1
    ]


def test_roll_on_another_target_does_not_hide_an_undone_roll(hummel_campaign):
    record_failed_repair(hummel_campaign)
    hummel_campaign.undo()
    record_failed_repair(hummel_campaign, "Bison")
    assert parse_undone_numbers(hummel_campaign.log(record_failed_repair(hummel_campaign), format="text")) == [1]
    assert (
        parse_undone_numbers(hummel_campaign.log(record_failed_repair(hummel_campaign, "Bison"), format="text")) == []
    )


@pytest.mark.parametrize(("entry_count", "expected"), [(90, [1]), (110, [])])
def test_undone_roll_beyond_the_replay_limit_is_omitted(hummel_campaign, monkeypatch, entry_count, expected):
    monkeypatch.setattr(limits, "MAX_REPLAYED_ENTRIES", 100)
    record_failed_repair(hummel_campaign)
    hummel_campaign.undo()
    for number in range(entry_count):
        hummel_campaign.adjust("Bison", dt=(-1) ** number)
    assert parse_undone_numbers(hummel_campaign.log(record_failed_repair(hummel_campaign), format="text")) == expected


def test_redone_roll_is_not_listed_as_undone(hummel_campaign):
    record_failed_repair(hummel_campaign)
    hummel_campaign.undo()
    assert "Taken back by #2" in hummel_campaign.log(1, format="text")
    hummel_campaign.redo()
    assert "Taken back" not in hummel_campaign.log(record_failed_repair(hummel_campaign), format="text")


def test_empty_post_reports_that_there_are_no_entries(hummel_campaign):
    assert hummel_campaign.log(format="text") == "Nothing has been entered yet.\n"
    record_failed_repair(hummel_campaign)
    assert hummel_campaign.log(since=1, format="text") == "Nothing has been entered since #1.\n"
