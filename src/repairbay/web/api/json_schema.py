"""JSON Schemas for requests and responses.

msgspec's generator fits neither: requests also accept the terminal's strings, and responses include derived fields.
"""

from collections.abc import Iterable
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from msgspec import Struct, inspect

from repairbay.core import limits
from repairbay.core.fields import Field, TypeDescriptor

Schema = dict[str, Any]

SCALAR_SCHEMAS: dict[type[inspect.Type], Schema] = {
    inspect.AnyType: {},
    inspect.NoneType: {"type": "null"},
    inspect.BoolType: {"type": "boolean"},
    inspect.IntType: {"type": "integer"},
    inspect.FloatType: {"type": "number"},
    inspect.StrType: {"type": "string"},
}
KEYWORD_BY_CONSTRAINT = {"ge": "minimum", "le": "maximum", "min_length": "minLength", "max_length": "maxLength"}


def _build_object_schema(properties: dict[str, Schema], required: Iterable[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def build_request_schema(
    fields: Iterable[Field], variadic_fields: Iterable[Field] = (), *, allow_null: bool = False
) -> Schema:
    """Return the schema of an arguments object. With `allow_null`, every optional argument may be null.

    `variadic_fields` get no bounds, since theirs depend on the unit and on whether the value is absolute or relative.
    """
    fields = [field for field in fields if not field.variadic and not field.file]
    properties = {
        field.name: _build_field_schema(field, include_bounds=False, nullable=allow_null) for field in variadic_fields
    }
    for field in fields:
        nullable = field.descriptor.optional or (allow_null and not field.required)
        properties[field.name] = _build_field_schema(field, include_bounds=True, nullable=nullable)
    return _build_object_schema(properties, (field.name for field in fields if field.required))


def _build_field_schema(field: Field, *, include_bounds: bool, nullable: bool) -> Schema:
    schema = _build_value_schema(field.descriptor, include_bounds)
    if nullable and schema:
        schema["type"] = [*schema["type"], "null"]
        if "enum" in schema:
            schema["enum"].append(None)
    description = field.help + (" A number is minutes." if field.descriptor.is_duration else "")
    return schema | ({"description": description} if description else {})


def _build_value_schema(descriptor: TypeDescriptor, include_bounds: bool) -> Schema:
    """Return the schema for `descriptor`, widened to accept a string in the terminal's syntax."""
    schema: Schema
    if descriptor.choices:
        return {"type": ["string"], "enum": list(descriptor.choices)}
    if descriptor.struct_type:
        return {"type": ["object"]}
    if descriptor.item:
        item_schema = _build_value_schema(descriptor.item, include_bounds)
        if descriptor.key:
            schema = {"type": "object", "additionalProperties": item_schema}
        else:
            schema = {"type": "array", "items": item_schema, "maxItems": limits.MAX_LIST_LENGTH}
    else:
        schema = SCALAR_SCHEMAS[type(descriptor.type)] | {
            keyword: bound
            for constraint, keyword in KEYWORD_BY_CONSTRAINT.items()
            if include_bounds and (bound := getattr(descriptor.type, constraint, None)) is not None
        }
    return schema and schema | {"type": list(dict.fromkeys([schema["type"], "string"]))}


class ResponseSchemaRegistry:
    """Builds response schemas. Each struct is registered once in `components`, and referenced by its class name."""

    def __init__(self) -> None:
        self.components: dict[str, Schema] = {}
        self._component_names: dict[type[Struct], str] = {}

    def build_schema(self, annotation: Any) -> Schema:
        if get_origin(annotation) in (Union, UnionType):  # msgspec rejects unions of untagged structs
            return {"anyOf": [self.build_schema(member) for member in get_args(annotation)]}
        return self._convert_type(inspect.type_info(annotation))

    def _convert_type(self, type_info: inspect.Type) -> Schema:
        match type_info:
            case inspect.Metadata():
                description = (type_info.extra_json_schema or {}).get("description")
                return self._convert_type(type_info.type) | ({"description": description} if description else {})
            case inspect.UnionType():
                return {"anyOf": [self._convert_type(member) for member in type_info.types]}
            case inspect.LiteralType():
                return {"enum": list(type_info.values)}
            case inspect.DictType():
                return {"type": "object", "additionalProperties": self._convert_type(type_info.value_type)}
            case inspect.CollectionType():
                return {"type": "array", "items": self._convert_type(type_info.item_type)}
            case inspect.TupleType():
                return {"type": "array", "prefixItems": [self._convert_type(item) for item in type_info.item_types]}
            case inspect.StructType():
                name = self._component_names.get(type_info.cls) or self._register_struct(type_info)
                return {"$ref": f"#/components/schemas/{name}"}
        return dict(SCALAR_SCHEMAS[type(type_info)])

    def _register_struct(self, type_info: inspect.StructType) -> str:
        """Add the struct's schema to `components` and return its name, which is qualified if it would collide."""
        struct_type = type_info.cls
        name = struct_type.__name__
        if name in self._component_names.values():
            name = f"{struct_type.__module__}.{name}"
        self._component_names[struct_type] = name  # before the fields, which may be recursive
        properties = {field.name: self._convert_type(field.type) for field in type_info.fields}
        for field_name in getattr(struct_type, "derived_fields", ()):
            attribute = getattr(struct_type, field_name)
            getter = getattr(attribute, "fget", None) or attribute.func  # a property or a cached_property
            properties[field_name] = self.build_schema(get_type_hints(getter).get("return", Any))
        self.components[name] = _build_object_schema(properties, properties)
        return name
