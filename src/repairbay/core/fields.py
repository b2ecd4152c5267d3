"""Field declarations (type, limits, help and metadata), and the introspection that builds every interface from them."""

import builtins
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal

from msgspec import NODEFAULT, Meta, Struct, inspect

from repairbay.core import limits

Source = Literal["page", "game", "ruling"]

Count = Annotated[int, Meta(ge=0, le=limits.MAX_NUMBER)]
Positive = Annotated[int, Meta(ge=1, le=limits.MAX_NUMBER)]
Modifier = Annotated[int, Meta(ge=-limits.MAX_MODIFIER, le=limits.MAX_MODIFIER)]
Amount = Annotated[float, Meta(ge=0, le=limits.MAX_NUMBER)]
Minute = Annotated[int, Meta(ge=0, le=limits.MAX_MINUTES)]
Elapsed = Annotated[Minute, Meta(extra={"duration": True})]
Duration = Annotated[int, Meta(ge=1, le=limits.MAX_MINUTES, extra={"duration": True})]
Name = Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Text = Annotated[str, Meta(max_length=limits.MAX_TEXT_LENGTH, extra={"prose": True})]

# The sentinel default of a gauge that starts at its maximum. The record's `__post_init__` replaces it.
FULL = -1


class TypeDescriptor(Struct, frozen=True):
    """A type with its `Annotated` and `| None` wrappers unpacked."""

    type: inspect.Type
    optional: bool
    help: str
    metadata: dict[str, Any]
    key: TypeDescriptor | None = None  # of a dict
    item: TypeDescriptor | None = None  # of a dict or a tuple

    @property
    def is_list(self) -> bool:
        return self.item is not None and self.key is None

    @property
    def is_number(self) -> bool:
        return isinstance(self.type, inspect.IntType | inspect.FloatType)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.type, inspect.BoolType)

    @property
    def is_duration(self) -> bool:
        return "duration" in self.metadata

    @property
    def struct_type(self) -> builtins.type[Struct] | None:
        return self.type.cls if isinstance(self.type, inspect.StructType) else None

    @property
    def choices(self) -> tuple[str, ...]:
        """The values of a `Literal` type, as text."""
        return tuple(map(str, getattr(self.type, "values", ())))


class Field(Struct, frozen=True):
    """A field of a record or command. `about` sets the attributes that have a default."""

    name: str
    descriptor: TypeDescriptor
    required: bool
    default: Any
    help: str
    positional: bool = False
    option: str = ""  # the option's name, if it is a reserved word in Python: --for
    refers: tuple[str, ...] = ()  # the unit kinds that the value names
    requires_clock: bool = False  # available only in games that have a clock
    requires_no_clock: bool = False  # available only in games that have none
    variadic: bool = False  # collects undeclared options, like **kwargs
    file: bool = False  # a local file path, which remote clients cannot pass
    selects_format: bool = False  # selects a text output format, so forms and menus omit it
    source: Source = "ruling"  # of a setting's default
    rule: str = ""  # the rule's identifier in the docs: H2
    label: str = ""  # the game's own spelling, if it differs from `name`: DT
    # The remaining metadata affects only web forms.
    prominent: bool = False  # never collapsed under "More options"
    automatic: bool = False  # the page supplies the value, so there is no control
    gm_only: bool = False  # only the GM's forms have the control
    battle_only: bool = False  # required in battle, and omitted outside it
    ordered: bool = False  # a list in which order matters and a value may repeat
    pauses: bool = False  # a duration that pauses the work, so that part of it fits before a deadline
    attempts: bool = False  # a number of checks, which a game without a clock calls attempts
    subject_value: bool = False  # an alias for the variadic option that the first argument names
    choice_labels: tuple[tuple[str, str], ...] = ()  # (value, label) pairs
    blank_label: str = ""  # the label of the choice that omits the field
    form_help: str | None = None  # replaces `help`; "" hides a help text that only repeats the label

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ")

    @property
    def flag(self) -> str:
        return "--" + (self.option or self.name).replace("_", "-")


FIELD_METADATA_KEYS = frozenset(Field.__struct_fields__[-len(Field.__struct_defaults__) :])
# These have no `Field` attribute, and are read from `TypeDescriptor.metadata`.
TYPE_METADATA_KEYS = frozenset(
    {
        "duration",  # an integer number of minutes
        "face",  # the face of a die
        "gauge",  # a dict of gauges, whose maximums the record derives
        "may_refer",  # the unit kinds that free text may name
        "member",  # a member of a Discord server
        "numbered",  # a log entry's number, which may start with "#"
        "prose",  # free text, which is never split at commas
        "suggested",  # Discord offers autocompletion for it
        "unit",  # the unit of measurement
    }
)


def about(text: str, **metadata: Any) -> Meta:
    """Annotate a field with the help `text` and with `metadata`. Raise TypeError for an unknown key."""
    known_keys = FIELD_METADATA_KEYS | TYPE_METADATA_KEYS
    if unknown_keys := metadata.keys() - known_keys:
        raise TypeError(f"about() got unknown metadata keys {sorted(unknown_keys)}. Known keys: {sorted(known_keys)}.")
    return Meta(description=text, extra=metadata)


@cache
def get_fields(struct_type: type[Struct]) -> dict[str, Field]:
    """Return the fields of `struct_type` by name, in declaration order."""
    type_info = inspect.type_info(struct_type)
    assert isinstance(type_info, inspect.StructType)
    return {field.name: field for field in _build_fields(type_info)}


def _build_fields(type_info: inspect.StructType) -> Iterator[Field]:
    for field in type_info.fields:
        descriptor = _describe_type(field.type)
        default = field.default if field.default_factory is NODEFAULT else field.default_factory()
        attributes = {key: value for key, value in descriptor.metadata.items() if key in FIELD_METADATA_KEYS}
        yield Field(field.name, descriptor, field.required, default, descriptor.help, **attributes)


def _describe_type(type_info: inspect.Type) -> TypeDescriptor:
    """Unwrap `type_info`. The help and metadata of an outer annotation override those of an inner one."""
    optional, help_text, metadata = False, "", dict[str, Any]()
    while isinstance(type_info, inspect.Metadata | inspect.UnionType):
        if isinstance(type_info, inspect.Metadata):
            help_text = help_text or (type_info.extra_json_schema or {}).get("description", "")
            metadata = {**(type_info.extra or {}), **metadata}
            type_info = type_info.type
        else:
            optional = True
            (type_info,) = (member for member in type_info.types if not isinstance(member, inspect.NoneType))
    key = item = None
    if isinstance(type_info, inspect.DictType):
        key, item = _describe_type(type_info.key_type), _describe_type(type_info.value_type)
    elif isinstance(type_info, inspect.VarTupleType):
        item = _describe_type(type_info.item_type)
    return TypeDescriptor(type_info, optional, help_text, metadata, key, item)
