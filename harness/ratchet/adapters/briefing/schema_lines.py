"""The schema as an agent reads it: one line for each field, by its path."""

from collections.abc import Iterator, Mapping
from typing import Any

from ratchet.adapters.schema import FieldSpec, Node, Schema
from ratchet.core.briefing import quoted

MAX_SPEC_LENGTH = 1500
DECIMAL_TYPES = [{"type": "number"}, {"type": "string"}]


def schema_lines(schema: Schema) -> Iterator[str]:
    for node in schema.record.walk():
        if node.shape == "leaf":
            spec = _telling_keywords(node.field)
            yield f"- {node.path} ({_kind(node.field)})" + (f": {_spec_text(spec, schema)}" if spec else "")
        if explanation := _explain_shape(node, schema):
            yield f"- {node.path} {explanation}"


def _telling_keywords(field: FieldSpec) -> dict[str, Any]:
    """Leave out what the field's path and kind say already."""
    implied = {"default": None, "anyOf": DECIMAL_TYPES, "format": field.kind}
    spec = {key: value for key, value in field.spec.items() if key not in implied or implied[key] != value}
    if str(spec.get("title", "")).lower().replace(" ", "_") in field.name.lower():
        spec.pop("title", None)
    if spec.get("type") in ("string", field.kind):
        del spec["type"]
    return spec


def _kind(field: FieldSpec) -> str:
    if field.required:
        return f"{field.kind}, required"
    return f"{field.kind}, required if its object is there" if field.required_in_parent else field.kind


def _explain_shape(node: Node, schema: Schema) -> str:
    """Return what a part of the record is, unless it is a plain value or the record itself."""
    description = f" {quoted(node.spec['description'])}" if "description" in node.spec else ""
    if node.shape == "unfillable":
        return f"cannot be filled: {node.reason}."
    if node.shape == "list":
        return f"is a list, which gets one item from each row of the record.{description}"
    if node.is_map:
        return f"is a map: name each key yourself, as {node.path}.KEY. {_spec_text(node.spec, schema)}"
    if node.shape == "object" and node.keys and description:
        return f"is an object.{description}"
    if node.is_list and not node.list_path:
        return f"is read from one cell. To take one value from each row instead, fill {node.path}[]."
    return ""


def _spec_text(spec: Mapping[str, Any], schema: Schema) -> str:
    text = quoted(spec)
    return text if len(text) <= MAX_SPEC_LENGTH else f"{text[:MAX_SPEC_LENGTH]}{see_the_file(schema)}"


def see_the_file(schema: Schema) -> str:
    return f"… (see {schema.files[0]})"
