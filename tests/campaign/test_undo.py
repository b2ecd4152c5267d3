"""Undo, redo and ambushes."""

import pytest
from sequences import load_sample

from repairbay import BadInput, Refused


def repair_with_faces(campaign, tank, by, face=9):
    worker = campaign.state.tank[by]
    return campaign.repair(tank, by=by, dice=[face] * (worker.mechanicon + worker.dexterity))


def test_repeated_undo_and_redo_restore_each_state(hummel_campaign):
    states = [hummel_campaign.state]
    for _ in range(3):
        repair_with_faces(hummel_campaign, "Grille", "Bison")
        states.append(hummel_campaign.state)
    for command, expected in [
        *((hummel_campaign.undo, state) for state in states[-2::-1]),
        *((hummel_campaign.redo, state) for state in states[1:]),
    ]:
        command()
        assert hummel_campaign.state == expected


def test_redo_is_refused_if_the_expected_entry_is_not_next(hummel_campaign):
    for tank in "Bison", "Grille":
        hummel_campaign.damage(tank, 1)
    hummel_campaign.undo(1)
    hummel_campaign.undo(2)
    with pytest.raises(Refused, match=r"next entry to redo is #2 .*, not #1"):
        hummel_campaign.redo(1)
    assert [hummel_campaign.redo(number).headline[:15] for number in (2, 1)] == ["Brought back #2", "Brought back #1"]


def test_an_undone_roll_stays_in_the_log(hummel_campaign):
    rolled = hummel_campaign.repair("Grille")
    undo = hummel_campaign.undo()
    first, second = hummel_campaign.log().entries
    assert (first.rolls, first.taken_back_by, second) == (rolled.rolls, 2, undo)
    hummel_campaign.redo()
    assert hummel_campaign.log(1).entries == (rolled,)


def test_undo_and_redo_are_refused_without_a_target(hummel_campaign):
    with pytest.raises(Refused, match="nothing to undo"):
        hummel_campaign.undo()
    hummel_campaign.damage("Bison", 1)
    hummel_campaign.undo()
    hummel_campaign.damage("Bison", 2)
    with pytest.raises(Refused, match="nothing to redo"):
        hummel_campaign.redo()


def test_undoing_an_earlier_entry_keeps_later_rolls(hummel_campaign):
    repair_with_faces(hummel_campaign, "Grille", "Bison")
    later = repair_with_faces(hummel_campaign, "Nashorn", "Bison")
    undo = hummel_campaign.undo("#1")
    assert (
        hummel_campaign.state.tank["Grille"].dt,
        hummel_campaign.state.tank["Nashorn"].dt,
        hummel_campaign.state.clock,
    ) == (5, 11, 30)
    assert undo.working == ("#2 now runs from day 1, 00:00",)
    (logged,) = hummel_campaign.log(2).entries
    assert (logged.rolls, logged.changes, logged.work) == (later.rolls, later.changes, later.work)
    assert logged.apply_revision().work.start == 0
    hummel_campaign.undo()
    assert (hummel_campaign.state.tank["Nashorn"].dt, hummel_campaign.state.clock) == (10, 0)


def test_undo_is_refused_with_a_list_of_the_dependent_entries(hummel_campaign):
    repair_with_faces(hummel_campaign, "Grille", "Bison")
    repair_with_faces(hummel_campaign, "Nashorn", "Nashorn")
    repair_with_faces(hummel_campaign, "Grille", "Bison")
    before = hummel_campaign.state
    with pytest.raises(Refused, match=r"^#3 \(Bison repairs Grille\) depends on #1"):
        hummel_campaign.undo(1)
    assert hummel_campaign.state == before


def test_undoing_loot_is_refused_once_work_has_used_it(hummel_campaign):
    hummel_campaign.loot("Bolts", fits="Nashorn")
    hummel_campaign.repair("Nashorn", spare=True)
    with pytest.raises(Refused, match=r"#2 .* depends on #1"):
        hummel_campaign.undo(1)


def test_an_entry_before_a_rename_can_be_undone(hummel_campaign):
    hummel_campaign.damage("Bison", 4)
    hummel_campaign.rename("Bison", "Wisent")
    hummel_campaign.undo(1)
    assert hummel_campaign.state.tank["Wisent"].dt == 12


@pytest.mark.parametrize(
    ("entry", "error", "message"),
    [(1, Refused, "already been taken back, by #2"), (2, Refused, "itself an undo"), (3, BadInput, "no entry #3")],
)
def test_only_an_active_entry_can_be_undone(hummel_campaign, entry, error, message):
    hummel_campaign.damage("Bison", 1)
    hummel_campaign.undo()
    with pytest.raises(error, match=message):
        hummel_campaign.undo(entry)


def test_an_ambush_reverts_later_work_and_undo_restores_it(hummel_campaign):
    for _ in range(3):
        repair_with_faces(hummel_campaign, "Grille", "Bison")
    before = hummel_campaign.state
    ambush = hummel_campaign.battle(after="45m")
    assert (ambush.takes_back, hummel_campaign.state.tank["Grille"].dt, hummel_campaign.state.clock) == ((2, 3), 6, 45)
    assert [entry.taken_back_by for entry in hummel_campaign.log().entries] == [None, 4, 4, None]
    hummel_campaign.undo()
    assert hummel_campaign.state == before
    assert [entry.taken_back_by for entry in hummel_campaign.log().entries] == [None, None, None, 5, None]


def test_an_ambush_counts_from_the_start_of_this_downtime(hummel_campaign):
    hummel_campaign.wait("3h")
    hummel_campaign.downtime("6h")
    assert hummel_campaign.battle(after="1h").clock == 240


def test_an_ambush_keeps_instantaneous_entries(hummel_campaign):
    repair_with_faces(hummel_campaign, "Grille", "Bison")
    hummel_campaign.loot("Roadwheels", 3)
    hummel_campaign.battle(after="10m")
    assert (hummel_campaign.state.tank["Grille"].dt, hummel_campaign.state.spares["Roadwheels"].count) == (5, 5)


def test_an_ambush_is_refused_if_an_entry_needs_the_work():
    with load_sample("chronology") as campaign:
        campaign.fabricate("lens", by="Tycho")
        campaign.adjust("party", parts={"lens": -1})
        with pytest.raises(Refused, match="needed by #2"):
            campaign.battle(after="10m")


def test_an_undo_quotes_a_name_with_a_period_in_full(hummel_campaign):
    hummel_campaign.rename("Grille", "St. Elmo")
    repair_with_faces(hummel_campaign, "St. Elmo", "Bison")
    assert hummel_campaign.undo().headline == "Took back #2 (Bison repairs St. Elmo)."
