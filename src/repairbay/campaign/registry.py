"""The commands of a game, and their arguments. Every interface is generated from these."""

from functools import cache
from typing import Any

from repairbay.campaign.commands.export import Export
from repairbay.campaign.commands.import_sheet import Import
from repairbay.campaign.commands.log import Redo, ShowLog, Undo
from repairbay.campaign.commands.maintenance import Backup, CheckIntegrity
from repairbay.campaign.commands.settings import RulesCommand
from repairbay.campaign.commands.status import ShowStatus
from repairbay.core.builtin_commands.edit_moves import EDIT_MOVES, ChangeRules
from repairbay.core.builtin_commands.time_moves import TIME_MOVES
from repairbay.core.commands import Command
from repairbay.core.fields import Field, get_fields
from repairbay.core.game import Game
from repairbay.formats.spreadsheet.import_move import ImportRows

# In the order of the help.
BUILTIN_COMMANDS: tuple[type[Command], ...] = (
    *TIME_MOVES,
    *EDIT_MOVES,
    Import,
    ShowStatus,
    ShowLog,
    Undo,
    Redo,
    RulesCommand,
    Export,
    Backup,
    CheckIntegrity,
)


@cache
def get_commands(game: Game[Any]) -> dict[str, type[Command]]:
    """Return the commands of `game`, by verb. A game's own command overrides the built-in one with its verb."""
    game_commands: dict[str, type[Command]] = {command.verb: command for command in (*game.moves, *game.questions)}
    return game_commands | {command.verb: command for command in BUILTIN_COMMANDS if command.verb not in game_commands}


def get_logged_commands(game: Game[Any]) -> dict[str, type[Command]]:
    """Return the types that stored moves decode to, by verb. `RulesCommand` and `Import` store a derived move."""
    return get_commands(game) | {ChangeRules.verb: ChangeRules, ImportRows.verb: ImportRows}


def is_offered(game: Game[Any], declaration: type[Command] | Field) -> bool:
    """Return whether help and forms list `declaration`. A hidden one is still parsed, so its refusal can say why."""
    if game.state.has_clock:
        return not (isinstance(declaration, Field) and declaration.requires_no_clock)
    return not declaration.requires_clock


def requires_file(command: type[Command]) -> bool:
    """Return whether `command` needs the local file system, which excludes it from generated forms and menus."""
    return command.local_only or any(field.file and field.required for field in get_fields(command).values())


def list_arguments(game: Game[Any], command: type[Command], *, medium: bool = False) -> list[Field]:
    """Return the fields of `command`, positional ones first, with its variadic field expanded for `game`.

    The field that selects a post's medium is included only if `medium`, since forms and menus render their own results.
    """
    fields = [
        field for field in get_fields(command).values() if not field.variadic and (medium or not field.selects_format)
    ]
    fields.sort(key=lambda field: (not field.positional, field.selects_format, field.name == "dice"))
    return [*fields, *command.get_variadic_fields(game.state).values()]


def get_example(game: Game[Any], command: type[Command]) -> str:
    """Return an example command line for `command`, preferring the one that `game` supplies."""
    return game.examples.get(command.verb, command.example)
