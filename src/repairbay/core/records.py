"""The immutable records that make up a game's state."""

from copy import replace
from decimal import Decimal
from string.templatelib import Template
from typing import Any, ClassVar, Self, cast

import msgspec
from msgspec import Struct, structs

from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, get_fields
from repairbay.core.messages import Message, encode_message


class FieldConflictError(BadInput):
    """The field `field_name` of a record contradicts another field. A sheet import reports that field's column."""

    def __init__(self, message: str | Template, field_name: str) -> None:
        super().__init__(message, field_name)
        self.field_name = field_name

    @property
    def message(self) -> Message:
        return Message(self.args[0])


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """A subclass checks its cross-field invariants in `__post_init__`, and raises FieldConflictError."""

    # The properties that `status` reports along with the fields. They are never stored.
    derived_fields: ClassVar[tuple[str, ...]] = ()

    def apply_edits(self, changes: dict[str, Any]) -> Self:
        """Return the record with the GM's `changes`. Override this to propagate a change to dependent fields."""
        return cast(Self, replace(self, **changes))

    def initialize_field(self, name: str, value: object) -> None:
        """Set the frozen field `name` to `value`. Call this only from `__post_init__`."""
        structs.force_setattr(self, name, value)

    def settle_gauge(self, field: str, maximum: str) -> None:
        """Initialize the gauge `field` from the field `maximum` if it is FULL, or else check it against that bound."""
        value, upper_bound = getattr(self, field), getattr(self, maximum)
        if value == FULL:
            self.initialize_field(field, upper_bound)
        elif value > upper_bound:
            fields = get_fields(type(self))
            raise FieldConflictError(
                f"{fields[field].title} is {value}, which is above its {fields[maximum].title} of {upper_bound}.", field
            )


def to_builtins(value: object) -> Any:
    """Convert `value` to dicts and tuples, with sorted dict keys."""
    return msgspec.to_builtins(value, order="deterministic", enc_hook=encode_message)


def serialize_with_derived_fields(value: object) -> Any:
    """Convert `value` to dicts and lists, including defaults and each struct's `derived_fields`."""
    if isinstance(value, Struct):
        names = (*value.__struct_fields__, *getattr(value, "derived_fields", ()))
        return {name: serialize_with_derived_fields(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {key: serialize_with_derived_fields(item) for key, item in value.items()}
    if isinstance(value, Message):
        return str(value)
    return [serialize_with_derived_fields(item) for item in value] if isinstance(value, tuple | list) else value


def to_decimal(amount: float) -> Decimal:
    """Return `amount` as it was entered. The input limits keep it short enough to round-trip through a float."""
    return Decimal(repr(amount))


def clamp(value: int, maximum: int) -> int:
    """Clamp `value` to [0, `maximum`] (G5)."""
    return 0 if value < 0 else maximum if value > maximum else value
