"""Exit statuses, campaign selection and JSON output."""

import json
import re

import pytest

from repairbay.core.results import Entry


def test_failed_roll_exits_with_status_0(hummel_cli):
    result = hummel_cli("repair Grille --dice 2,3")
    assert (result.exit_status, result.stderr) == (0, "")
    assert "fails" in result.stdout


def test_refusal_exits_with_status_1_and_prints_its_rule_and_remedy(hummel_cli):
    hummel_cli("downtime 10m")
    result = hummel_cli("repair Grille")
    assert (result.exit_status, result.stdout) == (1, "")
    assert "`extend 20m`. (rule G2)" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("repiar Bison", "Did you mean repair?"),
        ("help repiar", "Did you mean repair?"),
        ("dock Bison", "no Hummel Quest command 'dock'"),
        ("repair Bisn", "Did you mean Bison?"),
        ("repair Bison --by Gril", "--by: There is no tank 'Gril'. Did you mean Grille?"),
        ("repair Bison --sprae", "--spare"),
        ("repair", "'TANK'. Choose from Bison, Grille or Nashorn."),
        ("wait", "An example is `wait 2h`."),
        ("repair Bison --dice 1 2 3 4", "with commas and no spaces"),
        ("repair Bison --dice 1, 2, 3, 4", "with commas and no spaces"),
        ("repair Bison --dice 11,2,3,4", "A d10 cannot show 11"),
        ("downtime 6 hours", "'hours' is left over. Put quotes round"),
        ("edit Bison --dt +1", "use `adjust`"),
        ("edit Bison --dt -1", "use `adjust`"),
        ("edit Bison", "has --max-dt, --dt"),
        ("edit Bison --max-dt 1,200", "Write 1200 or 1,2"),
        ("new other", "The games are chronology, "),
        ("repair Bison --by Bison --by Grille", "only once"),
        ("repair Bison --dice 1,2", "4d10"),
        ("repair Bison --dice 1,x", "--dice: 'x' is not a number"),
        ("damage Bison -3", "POINTS: '-3' is too small"),
        ("damage Bison 99999999999", "too large"),
        ("wait 4", "with units"),
        ("wait -1h", "too small"),
        ("wait 9999999d", "too large"),
        ("rules min_tm 3", "Did you mean min_tn?"),
        ("status --campaign absent", "no campaign file absent.repairbay"),
    ],
)
def test_bad_input_exits_with_status_2_and_changes_nothing(hummel_cli, working_directory, line, message):
    content = (working_directory / "camp.repairbay").read_bytes()
    result = hummel_cli(line)
    assert (result.exit_status, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert (working_directory / "camp.repairbay").read_bytes() == content


def test_campaign_precedence_is_option_then_variable_then_only_file(run_cli, monkeypatch):
    def get_game_name(line):
        return json.loads(run_cli(f"{line} --json").stdout)["game"]

    assert "no campaign in this folder" in run_cli("status").stderr
    run_cli("new one --game hummel")
    assert get_game_name("status") == "hummel"
    assert "--campaign two.repairbay" in run_cli("new two --game mecha").stdout
    assert "one.repairbay and two.repairbay" in run_cli("status").stderr
    monkeypatch.setenv("REPAIRBAY_CAMPAIGN", "two.repairbay")
    assert get_game_name("status") == "mecha"
    assert get_game_name("status --campaign one.repairbay") == get_game_name("--campaign=one status") == "hummel"


def test_exported_roster_recreates_the_state(hummel_cli, working_directory):
    hummel_cli("repair Grille")
    status = hummel_cli("status --json").stdout
    (working_directory / "party.json").write_text(hummel_cli("export --json").stdout)
    assert hummel_cli("new copy --from party.json --json").stdout == status


def test_json_entry_has_every_field(hummel_cli):
    entry = json.loads(hummel_cli("battle --json").stdout)
    assert tuple(entry) == Entry.__struct_fields__
    assert (entry["passed"], entry["rolls"], entry["typed"]) == (None, [], False)
    assert json.loads(hummel_cli("log --json").stdout)["entries"] == [entry]


def test_json_state_has_default_and_derived_fields(run_cli):
    status = json.loads(run_cli("new camp --game lur-asko --sample --json").stdout)
    warden = status["tech"]["Warden"]
    assert (status["clock"], warden["body_of"], warden["usable"], warden["dismembered"]) == (0, None, True, False)


@pytest.mark.parametrize(("line", "status", "rule"), [("repair Bison", 1, "G3"), ("repair", 2, None)])
def test_error_is_printed_as_json(hummel_cli, line, status, rule):
    hummel_cli("battle")
    result = hummel_cli(f"{line} --json")
    response = json.loads(result.stdout)
    assert (result.exit_status, response["refused"], response["rule"]) == (status, status == 1, rule)


def test_verbs_names_and_dice_are_normalized(hummel_cli):
    entry = json.loads(hummel_cli("REPAIR grille --by bison --dice '9, 8 7' --dice 6 --json").stdout)
    assert entry["command"] == ["repair", "Grille", "--by", "Bison", "--dice", "9,8,7,6"]


def test_trailing_comma_in_a_json_roster_is_reported(run_cli, working_directory):
    (working_directory / "party.json").write_text('{"game": "hummel",\n}')
    result = run_cli("new camp --from party.json")
    assert (result.exit_status, "comma" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("repair Grille --dice 10,10", r": repairbay (adjust .*)"),
        ("odds Grille --by Bison", r"repairbay (repair .*)"),
        ("repair Nashorn --spare", r"`(loot .*)`"),
        ("repair --help", r"repairbay (repair Grille .*)"),
        ("repair --no-such-option", r"`repairbay (repair .*)`"),
    ],
)
def test_printed_command_keeps_the_campaign_option(hummel_cli, working_directory, line, pattern):
    hummel_cli("new 'other camp' --game hummel --sample")
    default_content = (working_directory / "camp.repairbay").read_bytes()
    result = hummel_cli(f"{line} --campaign 'other camp'")
    (command_line,) = re.findall(pattern, result.stdout + result.stderr)
    assert command_line.endswith('--campaign "other camp"')
    assert hummel_cli(command_line).exit_status == 0
    assert (working_directory / "camp.repairbay").read_bytes() == default_content


def test_campaign_option_precedes_the_option_terminator(hummel_cli):
    hummel_cli("rename -- Grille -X")
    (command_line,) = re.findall(r"repairbay (repair .*)", hummel_cli("odds --campaign camp --by Bison -- -X").stdout)
    assert command_line.endswith('--campaign camp -- "-X"')
    assert hummel_cli(command_line).exit_status == 0


def test_post_omits_the_campaign_option(hummel_cli):
    assert "--campaign" not in hummel_cli("odds Grille --by Bison --format text --campaign camp").stdout
