"""Builds a click command from a command's declaration."""

import inspect
import re
import shlex
from typing import Any

import click

from repairbay.campaign import registry
from repairbay.campaign.campaign import Campaign
from repairbay.cli.context import build_shared_options, get_cli_context, print_json
from repairbay.cli.examples import ExampleCommand
from repairbay.cli.progress import display_progress
from repairbay.core.commands import Command
from repairbay.core.errors import BadInput
from repairbay.core.fields import Field, get_fields
from repairbay.core.parsing import FieldError
from repairbay.core.questions import Format
from repairbay.core.text import escape_unprintable, listing, normalize_name, quote_value
from repairbay.render.writers.shell import format_arguments

# click parses "-3" as an option, so a negative number is prefixed with NUL, which no real argument can contain.
NEGATIVE_NUMBER = re.compile(r"-[\d.]")
NEGATIVE_NUMBER_PREFIX = "\0"


class PostOptions(Command, frozen=True, kw_only=True):
    format: Format = None


class CommandAdapter(ExampleCommand):
    def __init__(self, campaign: Campaign, command_type: type[Command]) -> None:
        self._campaign, self._command_type = campaign, command_type
        self._fields = {field.name: field for field in registry.list_arguments(campaign.game, command_type)}
        # Every command gains the option that renders a post, unless it declares its own `format` field.
        self._supports_posts = "format" not in self._fields
        self._fields.setdefault("format", get_fields(PostOptions)["format"])
        example = registry.get_example(campaign.game, command_type)
        self._example_hint = f"An example is `{format_arguments(shlex.split(example))}`." if example else ""
        super().__init__(
            command_type.verb,
            params=[*map(self._build_parameter, self._fields.values()), *build_shared_options()],
            help=inspect.cleandoc(command_type.__doc__ or ""),
            example=example,
            hidden=not registry.is_offered(campaign.game, command_type),
            context_settings={"allow_extra_args": True},
        )

    def _is_declared(self, field: Field) -> bool:
        """Return whether the command declares `field`. A variadic option is not declared, and always takes a value."""
        return field.name in get_fields(self._command_type)

    def _build_parameter(self, field: Field) -> click.Parameter:
        def complete_value(_context: click.Context, _parameter: click.Parameter, prefix: str) -> list[str]:
            return [
                choice
                for choice in self._list_suggestions(field)
                if normalize_name(choice).startswith(normalize_name(prefix))
            ]

        if field.positional:
            return click.Argument([field.name], required=field.required, shell_complete=complete_value)
        is_flag = field.descriptor.is_boolean and self._is_declared(field)
        choices = (field.descriptor.item or field.descriptor).choices
        return click.Option(
            [field.flag, field.name],
            is_flag=is_flag or None,  # False would make the option's value optional
            multiple=not is_flag,
            required=field.required and self._is_declared(field),
            metavar=None if is_flag else get_metavar(field),
            help=field.help + (f" One of {listing(choices, 'or')}." if choices else ""),
            hidden=not registry.is_offered(self._campaign.game, field),
            shell_complete=complete_value,
        )

    def _list_suggestions(self, field: Field) -> list[str]:
        return self._command_type.list_suggestions(field, self._campaign.state)

    def _list_positional_fields(self) -> list[Field]:
        return [
            field
            for field in self._fields.values()
            if field.positional and registry.is_offered(self._campaign.game, field)
        ]

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        names = (
            field.name.upper() if field.required else f"[{field.name.upper()}]"
            for field in self._list_positional_fields()
        )
        return [*names, "[OPTIONS]"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = []
        for field in self._list_positional_fields():
            choices = self._list_suggestions(field)
            rows.append((field.name.upper(), field.help + (f" ({listing(choices, 'or', most=6)})" if choices else "")))
        if rows:
            with formatter.section("Arguments"):
                formatter.write_dl(rows)
        super().format_options(ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            extra_arguments = super().parse_args(
                ctx,
                [
                    NEGATIVE_NUMBER_PREFIX + argument if NEGATIVE_NUMBER.match(argument) else argument
                    for argument in args
                ],
            )
        except click.MissingParameter as error:
            field = self._fields[error.param.name or ""] if error.param else None
            choices = self._filter_gauge_choices(self._list_suggestions(field), ctx) if field else []
            hint = f"Choose from {listing(choices, 'or')}." if choices else self._example_hint
            raise click.MissingParameter(hint, ctx, error.param) from None
        if extra_arguments and not ctx.resilient_parsing:
            raise click.UsageError(
                self._describe_extra_arguments(" ".join(extra_arguments).replace(NEGATIVE_NUMBER_PREFIX, ""), ctx), ctx
            )
        return extra_arguments

    def _filter_gauge_choices(self, choices: list[str], ctx: click.Context) -> list[str]:
        """Return those of `choices` that are gauges of a unit in the arguments, or all of them if none is."""
        unit_names = {normalize_name(value) for value in ctx.params.values() if isinstance(value, str)}
        rows = [row for section in self._campaign.game.board(self._campaign.state) for row in section.rows]
        gauge_labels = {gauge.label for row in rows if normalize_name(row.name) in unit_names for gauge in row.gauges}
        return [choice for choice in choices if choice in gauge_labels] or choices

    def _describe_extra_arguments(self, text: str, ctx: click.Context) -> str:
        if ctx.params.get("dice") and re.fullmatch(r"[\d, ]+", text):
            return "Write the dice with commas and no spaces, as in --dice 3,6,1."
        problem = f"{quote_value(text)} is left over. Put quotes round a name or a time that has a space."
        return f"{problem} {self._example_hint}".strip()

    def invoke(self, ctx: click.Context) -> None:
        cli_context = get_cli_context(ctx)
        raw_arguments = {
            name: self._convert_value(self._fields[name], value)
            for name, value in ctx.params.items()
            if value not in (None, ())
        }
        is_export = self._command_type.verb == "export"
        saves_file = is_export and bool(str(raw_arguments.get("output", "")).strip())
        if cli_context.as_json and is_export and not saves_file:
            raw_arguments["format"] = "json"
        try:
            # Validate the format first, so that an invalid one records no roll.
            medium = (
                PostOptions.from_arguments({"format": raw_arguments.pop("format", None)}).format
                if self._supports_posts
                else None
            )
            with display_progress():
                result = self._campaign.run(self._command_type.verb, raw_arguments)
        except FieldError as error:
            field = self._fields.get(error.path[0]) if error.path else None
            if field is None:
                raise
            raise FieldError(
                error.problem, (field.name.upper() if field.positional else field.flag, *error.path[1:])
            ) from None
        if not saves_file:
            cli_context.print_result(self._campaign, result, medium)
        elif cli_context.as_json:
            print_json({"file": result})
        else:
            click.echo(f"Saved as {escape_unprintable(result)}.")

    def _convert_value(self, field: Field, value: Any) -> object:
        """Convert click's `value`, which holds every occurrence of an option, to the raw argument for `field`."""
        if isinstance(value, bool):
            return value
        values = [
            argument.removeprefix(NEGATIVE_NUMBER_PREFIX) for argument in ([value] if isinstance(value, str) else value)
        ]
        if len(values) == 1:
            return values[0]
        if field.descriptor.item is None:
            raise BadInput(f"{field.flag} can be given only once.")
        return ",".join(values) if field.descriptor.is_list and field.descriptor.item.is_number else values


def get_metavar(field: Field) -> str:
    descriptor = field.descriptor
    if descriptor.key:
        return "NAME=N"
    if descriptor.item and descriptor.item.is_number:
        return "N,N"
    if descriptor.is_boolean:
        return "true|false"
    if descriptor.is_number:
        return "DURATION" if descriptor.is_duration else "N"
    return "TEXT" if "prose" in (descriptor.item or descriptor).metadata else "NAME"
