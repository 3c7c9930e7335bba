"""JSON Schemas for the OpenAPI document, derived from the protobuf messages."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor

Schema = dict[str, Any]

SCALARS = {
    FieldDescriptor.TYPE_BOOL: "boolean",
    FieldDescriptor.TYPE_DOUBLE: "number",
    FieldDescriptor.TYPE_STRING: "string",
    FieldDescriptor.TYPE_UINT32: "integer",
}


def schema_of(message: Any) -> Schema:
    """Describes what `as_dict` writes for a message, given its descriptor."""
    return {
        "title": message.name,
        "type": "object",
        "properties": {field.name: _field_schema(field) for field in message.fields},
        "required": [field.name for field in message.fields if not field.has_presence],
    }


def _field_schema(field: Any) -> Schema:
    if field.message_type:
        schema = schema_of(field.message_type)
    elif field.enum_type:
        schema = {"type": "string", "enum": [value.name for value in field.enum_type.values]}
    else:
        schema = {"type": SCALARS[field.type]}
    return {"type": "array", "items": schema} if field.is_repeated else schema
