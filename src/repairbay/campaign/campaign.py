"""The Python API's `Campaign` class."""

from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random
from typing import Any, Self

from repairbay.campaign import registry
from repairbay.campaign.dispatch import CommandDispatcher
from repairbay.campaign.executor import MoveExecutor
from repairbay.core.commands import Command
from repairbay.core.errors import BadInput
from repairbay.core.fields import get_fields
from repairbay.core.questions import Medium
from repairbay.core.state import State
from repairbay.core.text import counted, describe_unknown_name, match_choice
from repairbay.storage.database import roll_back_on_interrupt
from repairbay.storage.ledger import Ledger
lazy from repairbay.campaign import log_excerpt

DEFAULT_AUTHOR = "GM"


class Campaign:
    """An open campaign. Every command of its game is a method."""

    def __init__(self, ledger: Ledger, rng: Random | None = None) -> None:
        self.ledger = ledger
        self.database = ledger.database
        self.game = ledger.game
        self.commands = registry.get_commands(self.game)
        self.executor = MoveExecutor(ledger, rng)

    @property
    def path(self) -> Path | None:
        """The campaign file, or None for a campaign in memory."""
        return self.database.path

    @property
    @roll_back_on_interrupt
    def state(self) -> State:
        """The current state. Every access returns a new copy, so mutating it cannot affect the campaign."""
        with self.database.transaction():
            return self.ledger.copy_state()

    def run(self, verb: str, arguments: Mapping[str, Any], *, given_by: str = DEFAULT_AUTHOR) -> Any:
        """Parse and execute the command called `verb`. `given_by` is logged as its author."""
        return self.execute_command(self.parse_command(verb, arguments), given_by=given_by)

    def parse_command(self, verb: str, raw_arguments: Mapping[str, Any]) -> Command:
        """Return the command called `verb`, with `raw_arguments` converted and validated."""
        return self.commands[match_choice(verb, self.commands, "command")].from_arguments(raw_arguments)

    @roll_back_on_interrupt
    def execute_command(self, command: Command, *, given_by: str = DEFAULT_AUTHOR) -> Any:
        """Execute `command` in this process, with no permission check."""
        return CommandDispatcher(self, given_by).dispatch_command(command)

    @roll_back_on_interrupt
    def format_post(self, result: object, medium: Medium) -> str:
        """Render a command's `result` as text to paste into `medium`."""
        return log_excerpt.format_post(self.ledger, result, medium)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        # vars() avoids infinite recursion on an instance whose __init__ has not run.
        command_types = _index_by_method_name(vars(self).get("commands", {}))
        if name not in command_types:
            raise AttributeError(describe_unknown_name(name, command_types, "command"))
        command_type = command_types[name]
        positional_names = [field.name for field in get_fields(command_type).values() if field.positional]

        def run_command(*args: Any, **kwargs: Any) -> Any:
            if len(args) > len(positional_names) or not kwargs.keys().isdisjoint(positional_names[: len(args)]):
                argument_count = counted(len(positional_names), "argument")
                raise BadInput(f"{name} takes {argument_count} by position. Give the rest by name, once.")
            return self.run(command_type.verb, dict(zip(positional_names, args, strict=False)) | kwargs)

        run_command.__name__, run_command.__doc__ = name, command_type.__doc__
        return run_command

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_index_by_method_name(self.commands)]

    def close(self) -> None:
        """Close the file. Every command is already saved."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{self.game.title} campaign in {self.path or 'memory'}>"


def _index_by_method_name(command_types: Mapping[str, type[Command]]) -> dict[str, type[Command]]:
    return {command_type.method_name or verb: command_type for verb, command_type in command_types.items()}
