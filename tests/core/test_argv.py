"""`parse_argv` is the inverse of `Command.to_argv`."""

from typing import Annotated

import pytest

from repairbay.core.argv import parse_argv
from repairbay.core.builtin_commands.edit_moves import Edit
from repairbay.core.commands import Command, Faces
from repairbay.core.fields import Duration, Name, about, get_fields
from repairbay.core.game import find_game


class ExampleCommand(Command, frozen=True, kw_only=True):
    verb = "example"

    target: Annotated[Name, about("", positional=True)]
    by: Annotated[tuple[Name, ...], about("", refers=("worker",))] = ()
    duration: Annotated[Duration | None, about("", option="for")] = None
    rush: bool = False
    noisy: bool = True
    dice: Faces = None


FIELDS = get_fields(ExampleCommand).values()


@pytest.mark.parametrize(
    "command",
    [
        ExampleCommand(target="Skiff"),
        ExampleCommand(target="true", rush=True),
        ExampleCommand(target="--rush", rush=True),
        ExampleCommand(target="--", noisy=False),
        ExampleCommand(target="Old Tom", by=("O'Dell, Jr.", "--for", "--"), duration=90, dice=(3, 7)),
    ],
    ids=str,
)
def test_argv_round_trips(command):
    values = parse_argv(command.to_argv(), FIELDS)
    arguments = {name: items if name == "by" else items[0] for name, items in values.items()}
    assert ExampleCommand.from_arguments(arguments) == command


def test_variadic_options_are_keyed_by_field_name():
    fields = [get_fields(Edit)["name"], *Edit.get_variadic_fields(find_game("mecha").state).values()]
    command = Edit(name="Kestrel", values={"docked": False, "max_durability": 9, "lost": ["head", "left_arm"]})
    assert parse_argv(command.to_argv(), fields) == {
        "name": ["Kestrel"],
        "docked": ["false"],
        "max_durability": ["9"],
        "lost": ["head", "left_arm"],
    }


def test_unknown_options_and_surplus_positionals_are_dropped():
    argv = ["example", "--plot", "a.png", "Skiff", "surplus", "--exact", "--rush"]
    assert parse_argv(argv, FIELDS) == {"target": ["Skiff"], "rush": ["true"]}


def test_trailing_option_without_a_value_is_empty():
    assert parse_argv(["example", "--for"], FIELDS) == {"duration": [""]}
