"""Messages carry their commands and options as data, and never as terminal syntax in literal text."""

import ast
import copy
import pickle
import re
from pathlib import Path

import pytest

import repairbay
from repairbay.core.errors import BadInput, Refused
from repairbay.core.messages import Message, OptionRef, Remedy, join_list
from repairbay.core.parsing import FieldError
from repairbay.core.records import serialize_with_derived_fields, to_builtins

PACKAGE_DIRECTORY = Path(repairbay.__file__).parent
TERMINAL_SYNTAX = re.compile(r"`[a-z][^`]*`|\s--[a-z]|^--[a-z][a-z-]*\s")
# These address the terminal's user or a programmer.
EXEMPT_PATHS = ("cli/", "render/writers/shell.py", "web/api/openapi.py")
REMEDY = Remedy("edit", "The `Wasp`", max_dt="3")


def iter_text_literals(tree):
    """Yield the string literals of `tree`, except docstrings and the examples of commands."""
    for node in ast.iter_child_nodes(tree):
        match node:
            case ast.Expr(value=ast.Constant()) | ast.keyword(arg="examples"):
                continue
            case ast.Assign(targets=[target]) if "example" in ast.unparse(target):
                continue
            case ast.Call(args=[_, ast.Constant(value=str(argument)), *_]) if argument.startswith("--"):
                continue  # the example arguments of a planning command
            case ast.Constant(value=str()):
                yield node
        yield from iter_text_literals(node)


def test_no_string_literal_contains_a_command_or_an_option():
    violations = [
        f"{path}:{literal.lineno}: {literal.value}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if not path.relative_to(PACKAGE_DIRECTORY).as_posix().startswith(EXEMPT_PATHS)
        for literal in iter_text_literals(ast.parse(path.read_text(encoding="utf-8")))
        if TERMINAL_SYNTAX.search(literal.value)
    ]
    assert not violations


def test_string_value_is_the_terminal_syntax():
    message = Message(t"Use {REMEDY} or {OptionRef('max_checks', '5')}, up to {1200:,}.")
    assert message == "Use `edit 'The `Wasp`' --max-dt 3` or --max-checks 5, up to 1,200."


def test_positional_with_a_leading_hyphen_follows_the_option_terminator():
    assert Remedy("repair", "-X", by="Y").argv == ("repair", "--by", "Y", "--", "-X")


@pytest.mark.parametrize(
    "compose",
    [
        lambda message: Message(t"A {message}"),
        lambda message: "A " + message,
        lambda message: message + " B",
        lambda message: join_list(["A", message, "B"]),
        lambda message: FieldError.wrap("field", BadInput(message)).message,
        lambda message: pickle.loads(pickle.dumps(Refused("G1", message))).message,
        copy.deepcopy,
    ],
)
def test_composition_preserves_parts(compose):
    assert REMEDY in compose(Message(t"Use {REMEDY}.")).parts


@pytest.mark.parametrize(
    "serialize", [to_builtins, serialize_with_derived_fields, lambda message: str(BadInput(message))]
)
def test_serialization_returns_a_plain_string(serialize):
    assert type(serialize(Message(REMEDY))) is str
