"""Help text, its examples and shell completion."""

import re
import shlex

import pytest
from sequences import load_sample

from repairbay.campaign import registry
from repairbay.core.commands import Move

# The commands that must run before each example.
EXAMPLE_PREREQUISITES = {
    "undo": ["battle"],
    "redo": ["battle", "undo"],
    "extend": ["downtime 1h"],
    "launch": ["dock Halberd"],
    "resupply": ["dock Halberd"],
    "buy": ["travel city"],
    "shop": ["travel city"],
}


def parse_listed_verbs(text):
    return set(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE))


def test_help_lists_only_the_commands_of_the_open_game(run_cli):
    run_cli("new camp --game mecha")
    verbs = parse_listed_verbs(run_cli("--help").stdout)
    assert {"repair", "dock", "undo", "new"} <= verbs
    assert not {"unwind", "shop", "fabricate", "wait"} & verbs
    assert "--after" not in run_cli("battle --help").stdout


def test_help_without_a_campaign_reports_the_reason(run_cli, working_directory):
    assert "repairbay new" in " ".join(run_cli("").stdout.split())
    (working_directory / "camp.repairbay").write_text("notes")
    assert "is not a Repairbay campaign" in " ".join(run_cli("--help").stdout.split())


@pytest.mark.parametrize("verb", ["", "repair", "new"])
def test_help_command_equals_help_option(hummel_cli, verb):
    assert hummel_cli(f"help {verb} --campaign camp") == hummel_cli(f"--campaign camp {verb} --help")


def test_every_command_has_an_example_and_each_move_example_succeeds(game, run_cli):
    with load_sample(game) as campaign:
        commands = {
            verb: command_type
            for verb, command_type in campaign.commands.items()
            if registry.is_offered(campaign.game, command_type)
        }
    for verb, command in commands.items():
        assert run_cli(f"new {verb} --game {game} --sample").exit_status == 0
        campaign_option = f"--campaign {verb} "
        (example,) = re.findall(
            rf"^    repairbay ({verb}\b.*)$", run_cli(f"{campaign_option}{verb} --help").stdout, re.MULTILINE
        )
        if issubclass(command, Move) or verb in ("status", "log", "undo", "redo", "rules", "export"):
            for line in [*EXAMPLE_PREREQUISITES.get(verb, ()), example]:
                result = run_cli(campaign_option + line)
                assert (result.exit_status, result.stderr) == (0, ""), line


def test_example_for_new_succeeds(run_cli):
    (example,) = re.findall(r"repairbay (new .* --sample)", run_cli("new --help").stdout)
    assert run_cli(example).exit_status == 0


@pytest.fixture
def get_completions(hummel_cli, monkeypatch):
    def run_completion(line):
        monkeypatch.setenv("_REPAIRBAY_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", f"repairbay {line}".replace(" ", "\n"))
        monkeypatch.setenv("COMP_CWORD", str(len(line.split(" "))))
        return [output_line.partition(",")[2] for output_line in hummel_cli("").stdout.splitlines() if output_line]

    return run_completion


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("unw", ["unwind"]),
        ("repair ", ["Bison", "Grille", "Nashorn"]),
        ("repair Bison --by n", ["Nashorn"]),
        ("repair Bison --sp", ["--spare"]),
        ("edit ro", ["Roadwheels"]),
        ("add t", ["tank"]),
        ("rules noise_p", ["noise_penalty"]),
        ("rules --unwind-tn d", ["damage"]),
        ("new other --game lur", ["lur-asko"]),
        ("--campaign absent unw", []),
    ],
)
def test_completion_returns_the_matching_values(get_completions, line, expected):
    assert get_completions(line) == expected


@pytest.mark.parametrize("opening_quote", ["", "'", '"'])
def test_bash_completion_of_a_name_with_spaces_is_one_word(hummel_cli, get_completions, opening_quote):
    name = "Old Tom's (Mk 2)"
    hummel_cli(f'rename Bison "{name}"')
    (completion,) = get_completions(f"repair {opening_quote}O")
    assert shlex.split(opening_quote + completion.replace("\\\\", "\\") + opening_quote) == [name]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_script_exists_for_each_shell(run_cli, shell):
    assert f"_REPAIRBAY_COMPLETE={shell}_complete" in run_cli(f"completion {shell}").stdout
