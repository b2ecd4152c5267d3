"""The base classes of commands. Fields become options, arguments and form controls, and the docstring the help."""

import shlex
from collections.abc import Mapping
from copy import replace
from typing import Annotated, Any, ClassVar, Literal, Self, cast

from msgspec import Meta, Struct

from repairbay.core.argv import format_argv
from repairbay.core.dice import Dice
from repairbay.core.fields import Count, Field, about, get_fields
from repairbay.core.form_spec import FormSpec
from repairbay.core.parsing import parse_record
from repairbay.core.state import State
from repairbay.core.timeline import Work
from repairbay.core.units import list_referable_names, resolve_names

CommandGroup = Literal["work", "time", "bookkeeping", "party", "record"]
Face = Annotated[Count, Meta(extra={"face": True})]
Faces = Annotated[
    tuple[Face, ...] | None, about("Real dice, in the order rolled: 3,7,1. Without it, the program rolls.")
]


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    verb: ClassVar[str]
    group: ClassVar[CommandGroup]
    example: ClassVar[str] = ""
    method_name: ClassVar[str] = ""  # the Python method's name, if `verb` is a reserved word
    requires_clock: ClassVar[bool] = False  # available only in games that have a clock
    local_only: ClassVar[bool] = False  # operates on the campaign file, so remote clients cannot run it
    form_spec: ClassVar[FormSpec] = FormSpec()

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Parse raw `arguments`. None means omitted, and undeclared names go into the variadic field, if any."""
        fields = get_fields(cls)
        if variadic_name := next((name for name, field in fields.items() if field.variadic), None):
            extra = {name: value for name, value in arguments.items() if name not in fields or name == variadic_name}
            arguments = {name: arguments[name] for name in fields if name in arguments} | {variadic_name: extra}
        return parse_record(cls, {name: value for name, value in arguments.items() if value is not None}, "option")

    @classmethod
    def get_variadic_fields(cls, state_type: type[State], /) -> dict[str, Field]:
        """Return the options that the variadic field collects in the game with `state_type`."""
        return {}

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        """Return the values that `field` can take in `state`, for completion and menus."""
        if field.refers:
            return list_referable_names(state, field)
        if field.descriptor.is_boolean:
            return ["true", "false"]
        return list((field.descriptor.item or field.descriptor).choices)

    def resolve_references(self, state: State) -> Self:
        """Return the command with each unit name in the spelling that `state` uses."""
        changes = resolve_names(state, self)
        return cast(Self, replace(self, **changes)) if changes else self

    def to_argv(self) -> list[str]:
        """Return the command-line arguments that reproduce this command, starting with the verb."""
        return format_argv(self.verb, self)

    def __str__(self) -> str:
        return shlex.join(self.to_argv())


class SuggestedCommand(Struct, frozen=True):
    """A decision that the GM may take after a result, and the argv that applies it."""

    decision: str
    command: tuple[str, ...]


class Outcome[S: State](Struct, frozen=True):
    """The result of a move: the next state, and its description for the log.

    `working` is the derivation of the result. An earlier entry can be undone only if replaying this move gives the same
    `working`, so it must not contain times or resource levels. `notices` are side effects that the preview and the
    result both show. `alternative` is a command to run instead of this one, after an undo.
    """

    state: S
    headline: str
    working: tuple[str, ...] = ()
    work: Work | None = None
    passed: bool | None = None
    rulings: tuple[str, ...] = ()
    calls: tuple[SuggestedCommand, ...] = ()
    notices: tuple[str, ...] = ()
    alternative: SuggestedCommand | None = None


class Move[S: State](Command, frozen=True, kw_only=True):
    """A command that changes the state: a pure function of the state and the dice."""

    # Whether replay accepts any outcome of this move, because it resets or renames whatever the state holds.
    is_rebasable: ClassVar[bool] = False

    def play(self, state: S, dice: Dice) -> Outcome[S]:
        """Apply the move to `state`, or raise `Refused`."""
        raise NotImplementedError

    def actors(self, state: S) -> tuple[str, ...]:
        """Return the acting characters, whose players may submit the move. If there are none, only the GM may."""
        return ()

    def truncate_work(self, state: S, minutes: int) -> Move[S] | None:
        """Return the move that remains if an ambush interrupts this one after `minutes` (G2), or None."""
        return None


def list_notices[S: State](before: S, outcome: Outcome[S]) -> tuple[str, ...]:
    """Return the move's own notices, then the game's notices about the transition from `before`."""
    return (*outcome.notices, *outcome.state.list_notices(before))


def include_if(condition: object, *lines: str) -> tuple[str, ...]:
    """Return `lines` if `condition` is true, and an empty tuple otherwise."""
    return lines if condition else ()
