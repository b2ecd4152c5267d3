"""Bad input to every command, from Python and the terminal."""

import json

import pytest
from bad_input import strategies
from bad_input.assertions import (
    assert_readable_message,
    assert_succeeds_or_fails_cleanly,
    limit_examples,
    take_snapshot,
)
from hypothesis import given, note
from hypothesis import strategies as st
from sequences import load_sample

import repairbay
from repairbay.campaign import registry
from repairbay.cli.program import run_program

STRAY_ARGUMENTS = ["--json", "--", "-", "-x", "--help", "--format", "--campaign", "--dice=", "--=", "-1"]


@pytest.mark.slow
@limit_examples(60)
@given(st.data())
def test_invalid_python_arguments_fail_cleanly(game, working_directory, data):
    with load_sample(game) as campaign:
        for _ in range(5):
            assert_succeeds_or_fails_cleanly(
                campaign, *data.draw(strategies.commands(campaign, strategies.python_values))
            )


@pytest.mark.slow
@limit_examples(20)
@given(st.data())
def test_invalid_command_lines_fail_cleanly(game, working_directory, capsys, data):
    (working_directory / "a.repairbay").unlink(missing_ok=True)
    with repairbay.new("a", game=game, sample=True) as campaign:
        for _ in range(5):
            argv, before = draw_argv(campaign, data), take_snapshot(campaign)
            note(ascii(argv)[:2_000])
            status = run_program(argv)
            stdout, stderr = capsys.readouterr()
            if status:
                assert_readable_message(stderr)
                assert stderr.startswith(("Error: ", "Refused: "))
                assert not stdout or json.loads(stdout)["error"]
                assert take_snapshot(campaign) == before


def draw_argv(campaign, data):
    verb, arguments = data.draw(strategies.commands(campaign, strategies.strings))
    fields = {
        field.name: field for field in registry.list_arguments(campaign.game, campaign.commands[verb], medium=True)
    }
    parts = []
    for name, value in arguments.items():
        flag = [f"--{name}"] if name not in fields else [] if fields[name].positional else [fields[name].flag]
        parts += [flag] if value is True else [[*flag, argument] for argument in strategies.to_cli_arguments(value)]
    # Sometimes duplicate an option, or add a stray argument.
    parts += data.draw(st.lists(st.sampled_from([*parts, *([argument] for argument in STRAY_ARGUMENTS)]), max_size=1))
    # An argv string cannot contain NUL.
    return [argument.replace("\0", "") for part in [[verb], *parts] for argument in part]
