"""The commands of each game, partitioned so that a command that several games share is generated once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from repairbay.campaign import registry
from repairbay.core.commands import Command
from repairbay.core.fields import Field, get_fields
from repairbay.core.game import Game

Games = Sequence[Game[Any]]


class GameCommand(NamedTuple):
    """A command with the arguments that it has in one game."""

    game: Game[Any]
    command: type[Command]

    @property
    def method_name(self) -> str:
        return self.command.method_name or self.command.verb

    @property
    def declared_fields(self) -> list[Field]:
        return [field for field in self._list_fields() if field is get_fields(self.command).get(field.name)]

    @property
    def variadic_fields(self) -> list[Field]:
        """The options that the variadic field collects. None is required or has a default."""
        return [field for field in self._list_fields() if field.name not in get_fields(self.command)]

    def _list_fields(self) -> list[Field]:
        fields = registry.list_arguments(self.game, self.command, medium=True)
        return [field for field in fields if registry.is_offered(self.game, field)]


class CommandPartition(NamedTuple):
    common: list[GameCommand]  # to every game
    clocked: list[GameCommand]  # common to the games that have a clock
    by_game: dict[Game[Any], list[GameCommand]]


def partition_commands(games: Games, render: Callable[[GameCommand], str]) -> CommandPartition:
    """Partition the commands of `games`. Games share a command if `render` returns the same text for each."""
    remaining = {game: {render(item): item for item in _list_game_commands(game)} for game in games}

    def extract_shared(group: Games) -> list[GameCommand]:
        shared = {
            text: item for text, item in remaining[group[0]].items() if all(text in remaining[game] for game in group)
        }
        for game in group:
            remaining[game] = {text: item for text, item in remaining[game].items() if text not in shared}
        return list(shared.values())

    common = extract_shared(games)
    clocked = extract_shared([game for game in games if game.state.has_clock])
    return CommandPartition(common, clocked, {game: list(items.values()) for game, items in remaining.items()})


def _list_game_commands(game: Game[Any]) -> list[GameCommand]:
    commands = registry.get_commands(game).values()
    return [GameCommand(game, command) for command in commands if registry.is_offered(game, command)]
