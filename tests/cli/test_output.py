"""The text that commands print in a terminal."""

import re

import pytest


def test_entry_prints_working_dice_changes_and_time(hummel_cli):
    lines = [line.strip() for line in hummel_cli("repair Grille --by Bison --dice 6,2,3,4").stdout.splitlines()]
    assert lines == [
        "#1 Bison repairs Grille.",
        "Pool: 2 MechaniCon + 2 Dexterity = 4d10",
        "TN: 11 − 9 max DT + 4 damage = 6",
        "Dice: 6 2 3 4 (4d10 for the repair check; typed in)",
        "Grille DT: 5 → 6 (+1)",
        "Time: 30m, from day 1, 00:00 to day 1, 00:30",
    ]


@pytest.mark.parametrize(("faces", "change"), [("1,1", "5 → 4"), ("10,10", "6 → 7")])
def test_printed_suggested_command_succeeds(hummel_cli, faces, change):
    hummel_cli("rename Grille 'Old Tom'")
    (command_line,) = re.findall(r": repairbay (.*)", hummel_cli(f"repair 'old tom' --dice {faces}").stdout)
    assert f"Old Tom DT: {change}" in hummel_cli(command_line).stdout


def test_log_marks_an_undone_entry_and_keeps_its_dice(hummel_cli):
    hummel_cli("repair Grille")
    hummel_cli("undo")
    log = hummel_cli("log").stdout
    assert "Taken back by #2." in log
    assert "rolled by Repairbay" in log
    assert "Clock: day 1, 00:00 → day 1, 00:30" in hummel_cli("redo").stdout


def test_status_prints_bars_time_left_and_one_row_per_worker(hummel_cli):
    hummel_cli("downtime 2h")
    hummel_cli("repair Grille --dice 2,2")
    board, work = hummel_cli("status").stdout.split("Work entered\n")
    assert "up to 2h left" in board
    assert re.search(r"Grille +DT +█{9}░{7} +5/9", board)
    assert work == "  Grille  repairing Grille until day 1, 00:30 · 1h 30m left · under repair until day 1, 00:30\n"


def test_rules_prints_the_source_of_each_value(hummel_cli):
    hummel_cli("rules repair_minutes 1h")
    rules = hummel_cli("rules").stdout
    for row in ("repair_minutes +1h +house rule", "tn_base +11 +printed", "botch_damage +0 +our ruling"):
        assert re.search(row, rules)


def test_add_remove_and_rename_print_one_change_line(hummel_cli):
    assert hummel_cli("rename Nashorn Rhino").stdout.splitlines()[1:] == ["  Name: Nashorn → Rhino"]
    assert hummel_cli("undo").stdout.splitlines()[1:] == ["  Name: Rhino → Nashorn"]
    assert (
        "Ox: added with max DT 5 · DT 5 · max OST 4 · OST 4\n"
        in hummel_cli("add tank Ox --max-dt 5 --max-ost 4").stdout
    )
    assert "Ox: removed\n" in hummel_cli("remove Ox").stdout


@pytest.mark.parametrize(
    ("variables", "is_colored"),
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_color_requires_a_terminal_and_respects_no_color(hummel_cli, monkeypatch, variables, is_colored):
    for name, value in {"TERM": "xterm", **variables}.items():
        monkeypatch.setenv(name, value)
    assert ("\x1b[" in hummel_cli("status").stdout) == is_colored


def test_name_with_rich_markup_is_printed_literally(hummel_cli):
    hummel_cli("rename Bison '[red]:cat:[/]'")
    assert "[red]:cat:[/]" in hummel_cli("status").stdout


@pytest.mark.parametrize("control", ["\x1b]0;x\x07", "\x9b2J", "a\rb", "a\u202eb"])
@pytest.mark.parametrize(
    "line",
    [
        "'{}'",
        "repair '{}'",
        "repair Bison '{}'",
        "repair Bison '--{}'",
        "rename Bison '{}'",
        "rules unwind_tn '{}'",
        "status --campaign '{}'",
        "--help --campaign '{}'",
        "new other --from '{}'",
    ],
)
def test_control_characters_are_escaped(hummel_cli, line, control):
    result = hummel_cli(line.format(control))
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()
    assert "\\" in result.stdout + result.stderr


def test_narrow_terminal_wraps_the_board_between_notes(run_cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    run_cli("new yard --game chronology --sample")
    board = run_cli("status").stdout
    assert max(map(len, board.splitlines())) <= 80
    assert re.search(r"170/170  score \+6 with 10 points\n +endurance ", board)
    assert re.search(r"general condition\n +a repair may call for fuel, a charge or lost components\n", board)


def test_changes_use_labels_instead_of_identifiers(run_cli):
    run_cli("new camp --game mecha --sample")
    assert "Petrel docked: no → yes" in run_cli("dock Petrel").stdout
    run_cli("remove Gripper")
    assert "part right arm" in run_cli("undo").stdout


def test_run_summary_omits_a_part_that_was_made_and_used(run_cli):
    run_cli("new camp --game chronology")
    run_cli("add character Ada --ingenuity 10 --skills repair=10")
    run_cli("add item Winch --scores speed=1 --reserves speed=119 --part lens")
    run_cli("adjust party --resources 2")
    summary = run_cli("auto").stdout.partition("played out")[2]
    assert "Party resources: 2 → 0" in summary
    assert "lens" not in summary


def test_histogram_merges_its_improbable_tail(run_cli):
    run_cli("new camp --game lur-asko --sample")
    endings = run_cli("odds Skiff --by Ilse --by Corvin --within 2d").stdout.partition("ends up")[2]
    assert re.findall(r"(\S+) +[█░]+ +(\S+)", endings) == [("0", ">99.9%"), ("1–19", "<0.1%")]


def test_missing_attribute_error_lists_the_attributes_of_the_item(run_cli):
    run_cli("new camp --game chronology --sample")
    assert "Choose from endurance, speed or strength." in run_cli("damage crawler 5").stderr
