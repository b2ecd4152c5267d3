"""The errors that a command can raise. A command that raises one has changed nothing."""

from string.templatelib import Template
from typing import ClassVar

from repairbay.core.messages import Message


class RepairbayError(Exception):
    """The base class. A t-string argument is converted to a `Message`."""

    exit_status: ClassVar[int]

    def __init__(self, *args: object) -> None:
        super().__init__(*(Message(argument) if isinstance(argument, Template) else argument for argument in args))

    @property
    def message(self) -> Message:
        """The text of `str(error)`, with its parts."""
        return Message(*(argument if isinstance(argument, str) else str(argument) for argument in self.args))

    def __str__(self) -> str:
        return str(self.message)


class Refused(RepairbayError):
    """The rules forbid the command. `rule` is the identifier of the rule in the docs, such as "H2"."""

    exit_status = 1

    def __init__(self, rule: str, reason: str | Template, *, caused_by_crew: bool = False) -> None:
        super().__init__(rule, reason)
        self.rule = rule
        self.reason = Message(reason)
        self.caused_by_crew = caused_by_crew  # another worker could avoid this refusal

    @property
    def message(self) -> Message:
        return Message(t"{self.reason} (rule {self.rule})") if self.rule else self.reason


class BadInput(RepairbayError):
    """An argument or a file is invalid."""

    exit_status = 2


class NotAllowed(RepairbayError):
    """The seat lacks permission for the command."""

    exit_status = 1


class Busy(RepairbayError):
    """A transient failure: a retry may succeed."""

    exit_status = 1


class Cancelled(Busy):
    """The client disconnected or timed out before the command finished."""
