"""Generates slash commands from command declarations, and converts between their options and command arguments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from msgspec import Struct, inspect

from repairbay.campaign import factory, registry
from repairbay.campaign.commands.export import Export
from repairbay.campaign.commands.log import Redo, ShowLog, Undo
from repairbay.core.argv import parse_argv
from repairbay.core.commands import Command
from repairbay.core.fields import Field, get_fields
from repairbay.core.game import Game
from repairbay.core.parsing import FieldError, parse_pairs
from repairbay.core.state import State
from repairbay.core.text import find_name, humanize_identifier, listing
from repairbay.discord import limits

Payload = dict[str, Any]

# Values from Discord's API. They are repeated here so that this module does not import discord.py.
SUBCOMMAND_OPTION, STRING_OPTION, INTEGER_OPTION, BOOLEAN_OPTION, USER_OPTION = 1, 3, 4, 5, 6
CHAT_INPUT_COMMAND, GUILD_CONTEXT, GUILD_INSTALL = 1, 0, 0

OVERFLOW_OPTION_NAME = "more"  # takes NAME=VALUE pairs for the options beyond `limits.MAX_OPTIONS`
EMPTY_STRING_LITERALS = ("''", '""', "\u2018\u2019", "\u201c\u201d")  # Discord omits an option that is left blank
ENTRY_LABEL_PATTERN = re.compile(r"\s*#(\d+)\s")  # the start of a label from `autocomplete.suggest_entries`
DEFAULT_LOG_ENTRY_COUNT = 5  # one or two phone screens
# Help for the commands and options that behave differently than in the terminal.
SUMMARY_OVERRIDES: dict[type[Command], str] = {
    Undo: "Take back an entry that no later entry depends on.",
    Export: "Get a file: the party as a roster or a sheet, or the log.",
}
OPTION_HELP_OVERRIDES: dict[tuple[type[Command], str], str] = {
    (ShowLog, "last"): f"Show at most this many, from the end. By default, {DEFAULT_LOG_ENTRY_COUNT}.",
}


class Subcommand(Struct, frozen=True):
    """One subcommand, such as `/game repair`."""

    parent_name: str
    command_type: type[Command]
    fields: dict[str, Field]  # by option name

    @property
    def _option_names(self) -> dict[str, str]:
        """The name of each field's option, by field name."""
        return {field.name: option_name for option_name, field in self.fields.items()}

    def convert_options(self, options: Mapping[str, Any], state: State | None = None) -> dict[str, Any]:
        """Return an interaction's `options` as arguments by field name. `state` supplies the names for lists."""
        options = dict(options)
        if OVERFLOW_OPTION_NAME not in self.fields:
            options |= {str(name).strip(): value for name, value in parse_pairs(options.pop(OVERFLOW_OPTION_NAME, ""))}
        arguments = {}
        for option_name, value in options.items():
            field = self.fields.get(option_name)
            if value in EMPTY_STRING_LITERALS:
                value = ""
            # Discord submits a choice's label in place of its value if the command was edited or pasted.
            elif field and is_entry_number(field) and (label := ENTRY_LABEL_PATTERN.match(str(value))):
                value = label[1]
            elif field and state and field.refers and field.descriptor.is_list:
                value = split_names(value, self.command_type.list_suggestions(field, state))
            arguments[field.name if field else option_name] = value
        return arguments

    def format_invocation(self, argv: Sequence[str]) -> str:
        """Return the terminal command `argv` in Discord's syntax, without the options that Discord lacks."""
        terms = [f"/{self.parent_name}", self.command_type.verb]
        for field_name, values in parse_argv(argv, self.fields.values()).items():
            option_name, text = self._option_names[field_name], ", ".join(values)
            is_boolean = self.fields[option_name].descriptor.is_boolean
            terms.append(f"{option_name}:{text.capitalize() if is_boolean else text}")
        return " ".join(terms)

    def translate_error(self, error: FieldError) -> FieldError:
        """Return `error` with the field name at the start of its path replaced by the option name."""
        if not error.path:
            return error
        field_name, *subpath = error.path
        return FieldError(error.problem, (self._option_names.get(field_name, field_name), *subpath))


def split_names(text: str, known_names: list[str]) -> list[str]:
    """Split `text` at commas. A name can contain commas, so the longest match in `known_names` wins."""
    max_segment_count = 1 + max((name.count(",") for name in known_names), default=0)
    segments, names = text.split(","), []
    while segments:
        counts = range(min(len(segments), max_segment_count), 1, -1)
        segment_count = next((count for count in counts if find_name(",".join(segments[:count]), known_names)), 1)
        names.append(",".join(segments[:segment_count]).strip())
        del segments[:segment_count]
    return [name for name in names if name]


def is_entry_number(field: Field) -> bool:
    return field.positional and "numbered" in field.descriptor.metadata


class CommandSet:
    """Top-level slash commands: their registration `payloads`, and their `subcommands` by verb."""

    def __init__(self) -> None:
        self.subcommands: dict[str, Subcommand] = {}
        self.payloads: list[Payload] = []

    def add_command(
        self,
        name: str,
        description: str,
        fields_by_command: Mapping[type[Command], Iterable[Field]],
        sample_state: State | None = None,
    ) -> None:
        """Add the command `name`. Subcommands beyond Discord's limits overflow to `name`-2, `name`-3 and so on.

        An option that has suggestions in `sample_state` gets autocomplete.
        """
        parents: list[Payload] = []
        for command_type, fields in fields_by_command.items():
            fields_by_option = {field.flag.removeprefix("--"): field for field in fields}
            payload = _build_subcommand_payload(command_type, fields_by_option, sample_state)
            if not (parents and _has_capacity(parents[-1], payload)):
                parents.append(_build_parent_payload(f"{name}-{len(parents) + 1}" if parents else name, description))
            parents[-1]["options"].append(payload)
            self.subcommands[command_type.verb] = Subcommand(parents[-1]["name"], command_type, fields_by_option)
        self.payloads += parents


@cache
def build_game_commands(game: Game[Any]) -> CommandSet:
    """Return `/GAME` and `/GAME-party`. Editing the party has its own command, which keeps the list for play short."""
    play_commands: dict[type[Command], list[Field]] = {}
    party_commands: dict[type[Command], list[Field]] = {}
    for command_type in registry.get_commands(game).values():
        if registry.is_offered(game, command_type) and not registry.requires_file(command_type):
            group = party_commands if command_type.group == "party" else play_commands
            fields = registry.list_arguments(game, command_type)
            group[command_type] = [field for field in fields if registry.is_offered(game, field) and not field.file]
    with factory.load(game.sample) as campaign:
        sample_state = campaign.state
    command_set = CommandSet()
    command_set.add_command(game.name, f"Repairs and downtime in {game.title}", play_commands, sample_state)
    command_set.add_command(
        f"{game.name}-party", f"Build and correct a party in {game.title}", party_commands, sample_state
    )
    return command_set


def get_summary(command_type: type[Command]) -> str:
    return SUMMARY_OVERRIDES.get(command_type) or (command_type.__doc__ or command_type.verb).strip().split("\n")[0]


def _has_capacity(parent: Payload, subcommand: Payload) -> bool:
    combined_length = _measure_payloads([parent, subcommand])
    return len(parent["options"]) < limits.MAX_OPTIONS and combined_length <= limits.MAX_COMMAND_LENGTH


def _measure_payloads(payloads: Iterable[Payload]) -> int:
    """Return the length that `payloads` count toward `limits.MAX_COMMAND_LENGTH`."""
    return sum(
        sum(limits.measure_length(payload.get(key, "")) for key in ("name", "description", "value"))
        + _measure_payloads([*payload.get("options", ()), *payload.get("choices", ())])
        for payload in payloads
    )


def _build_parent_payload(name: str, description: str) -> Payload:
    """Return a command without subcommands, available only in the channels of servers that have added the bot."""
    return {
        "type": CHAT_INPUT_COMMAND,
        "name": name,
        "description": limits.truncate_description(description),
        "options": [],
        "contexts": [GUILD_CONTEXT],
        "integration_types": [GUILD_INSTALL],
    }


def _build_subcommand_payload(
    command_type: type[Command], fields: Mapping[str, Field], sample_state: State | None
) -> Payload:
    options = [_build_option_payload(command_type, name, field, sample_state) for name, field in fields.items()]
    options.sort(key=lambda option: not option["required"])  # Discord requires this order
    if len(options) > limits.MAX_OPTIONS:
        overflow_names = listing(option["name"] for option in options[limits.MAX_OPTIONS - 1 :])
        description = limits.truncate_description(f"As NAME=VALUE, with commas between: {overflow_names}")
        options[limits.MAX_OPTIONS - 1 :] = [
            {"type": STRING_OPTION, "name": OVERFLOW_OPTION_NAME, "description": description, "required": False}
        ]
    summary = limits.truncate_description(get_summary(command_type))
    return {"type": SUBCOMMAND_OPTION, "name": command_type.verb, "description": summary, "options": options}


def _build_option_payload(command_type: type[Command], name: str, field: Field, sample_state: State | None) -> Payload:
    descriptor = field.descriptor
    # A variadic field is neither required nor typed here, because both depend on the kind of unit.
    is_declared = field.name in get_fields(command_type)
    # Another member may have rolled in the meantime, so `undo` and `redo` must name their entry.
    is_required = (is_declared and field.required) or command_type in (Undo, Redo)
    description = OPTION_HELP_OVERRIDES.get((command_type, field.name)) or _describe_option(field)
    option: Payload = {"type": STRING_OPTION, "name": name, "description": description, "required": is_required}
    if "member" in descriptor.metadata:
        option["type"] = USER_OPTION
    elif descriptor.is_boolean:
        option["type"] = BOOLEAN_OPTION
    elif is_declared and 0 < len(descriptor.choices) <= limits.MAX_CHOICES:
        option["choices"] = [{"name": humanize_identifier(choice), "value": choice} for choice in descriptor.choices]
    elif field.refers or is_entry_number(field) or "suggested" in descriptor.metadata:
        option["autocomplete"] = True
    elif is_declared and isinstance(descriptor.type, inspect.IntType) and not descriptor.is_duration:
        option["type"] = INTEGER_OPTION
    elif sample_state and command_type.list_suggestions(field, sample_state):
        option["autocomplete"] = True
    return option


def _describe_option(field: Field) -> str:
    """Return the help of `field`, followed by a hint about its syntax if that fits."""
    descriptor, description = field.descriptor, field.help or field.title
    if descriptor.key:
        hint = " As NAME=N, NAME=N."
    elif descriptor.is_duration:
        hint = " As in 90m or 4h."
    elif descriptor.is_list and descriptor.item and not descriptor.item.is_number:
        hint = " Put commas between several."
    else:
        hint = ""
    if limits.measure_length(description + hint) <= limits.MAX_DESCRIPTION_LENGTH:
        return description + hint
    return limits.truncate_description(description)
