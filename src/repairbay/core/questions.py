"""Read-only commands that `analysis` answers. A game subclasses each to add its own options."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from msgspec import Meta

from repairbay.core import limits
from repairbay.core.builtin_commands.time_moves import require_clock
from repairbay.core.commands import Command
from repairbay.core.errors import BadInput
from repairbay.core.fields import Count, Elapsed, about, get_fields
from repairbay.core.jobs import Job
from repairbay.core.messages import OptionRef
from repairbay.core.odds_results import Odds, Suggestion
from repairbay.core.state import State

CheckCount = Annotated[int, Meta(ge=0, le=limits.MAX_CHECKS)]
Medium = Literal["text", "markdown", "bbcode"]
Format = Annotated[Medium | None, about("Answer with a post, ready to paste.", selects_format=True)]


def get_medium(command: Command) -> Medium | None:
    """Return the markup that `command` asks for, or None. The `format` of an export is not one."""
    return next(
        (getattr(command, name) for name, field in get_fields(type(command)).items() if field.selects_format), None
    )


class Query[S: State, R](Command, frozen=True, kw_only=True):
    group = "work"

    within: Annotated[
        Elapsed | None,
        about("The time allowed, from now. By default, up to the deadline.", prominent=True, requires_clock=True),
    ] = None
    checks: Annotated[
        CheckCount | None,
        about("The checks allowed.", form_help="The attempts allowed. By default, those that are left.", attempts=True),
    ] = None
    format: Format = None

    def validate_limit(self, state: S) -> None:
        if self.within is not None:
            require_clock(state)
            if self.checks is not None:
                raise BadInput(t"Give either {OptionRef('within')} or {OptionRef('checks')}, not both.")


class AskOdds[S: State](Query[S, Odds], frozen=True, kw_only=True):
    verb = "odds"

    to: Annotated[Count | None, about("Aim for this level, short of whole.")] = None
    # A game with stock to buy or make redeclares this, so that its forms have the control.
    restock: Annotated[bool, about("Buy or make what runs short, where the rules allow it.", automatic=True)] = False
    compare: Annotated[bool, about("Set the workers, crews and places side by side.", automatic=True)] = False
    exact: Annotated[bool, about("Give fractions too.")] = False
    plot: Annotated[str | None, about("Save a chart in this file: .png, .svg or .pdf.", file=True)] = None

    def job(self, state: S) -> Job:
        """Return the job that this query describes in `state`."""
        raise NotImplementedError

    def rivals(self, state: S) -> Iterable[Self | Sequence[Self]]:
        """Return this query for each alternative, most promising first. Only the best of a nested list is shown."""
        return [self]

    def list_remaining_work(self, state: S) -> Iterable[Suggestion]:
        """Return a suggestion for each damaged gauge in the party, for use when this goal is already reached."""
        return ()

    def suggest_comparison(self, target: str, summary: str, /, **arguments: Any) -> Suggestion:
        """Return a suggestion to compare the alternatives for `arguments`, under this query's limit."""
        query = type(self)(within=self.within, checks=self.checks, compare=True, **arguments)
        return Suggestion(target, summary, tuple(query.to_argv()))
