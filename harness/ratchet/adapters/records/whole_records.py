"""Checks the keywords that span several fields, such as `dependentRequired`. They need jsonschema, record by record."""

import json
from collections.abc import Callable
from typing import Any

from ratchet.adapters.schema import Node
from ratchet.adapters.schema.constraints import _validator_class
from ratchet.adapters.schema.keywords import NULLABLE, Spec, map_children, with_null_mark

_ACROSS_FIELDS = (
    *("dependentRequired", "dependentSchemas", "dependencies", "minProperties", "maxProperties", "enum"),
    *("if", "then", "else", "not", "allOf", "anyOf", "oneOf", "contains", "minContains", "maxContains"),
)
RecordCheck = Callable[[dict[str, Any]], list[tuple[str | None, str]]]


def record_check(tree: Node) -> RecordCheck | None:
    """Return a function that gives the field and the reason of each fault in a record, or None if none can occur."""
    spec = _across_fields(tree)
    if not spec:
        return None
    validator = _validator_class()(spec)

    def check(record: dict[str, Any]) -> list[tuple[str | None, str]]:
        faults = ((_path(error.absolute_path), _reason(error)) for error in validator.iter_errors(record))
        return list(dict.fromkeys(faults))

    return check


def _across_fields(node: Node) -> Spec:
    """Return a plain JSON Schema of what building the record does not already see to."""
    if node.shape not in ("object", "list"):
        return {}
    own = {keyword: node.spec[keyword] for keyword in _ACROSS_FIELDS if keyword in node.spec}
    spec = _plain(own)
    if not node.keys and (unknown := [key for key in node.spec.get("required", []) if key not in node.children]):
        spec["required"] = unknown
    if properties := {key: part for key, child in node.children.items() if (part := _across_fields(child))}:
        spec["properties"] = properties
    if node.item and (items := _across_fields(node.item)):
        spec["items"] = items
    return {"if": {"type": "null"}, "else": spec} if spec and node.nullable else spec


def _with_nulls(spec: Spec) -> Spec:
    return {"if": {"type": "null"}, "then": NULLABLE in spec, "else": _plain(spec)}


def _plain(spec: Spec) -> Spec:
    """Return a resolved schema in the keywords of draft 2020-12, which have no mark for null."""
    plain = map_children(with_null_mark(spec, False), _with_nulls)
    keys: Spec = {}
    schemas: Spec = {}
    for keyword in ("dependencies", "dependentRequired", "dependentSchemas"):
        for key, demand in plain.pop(keyword, {}).items():
            if isinstance(demand, list):
                keys[key] = demand
            elif '"$ref"' not in json.dumps(demand):  # References are not resolved here, and none may be fetched.
                schemas[key] = demand
    return plain | {"dependentRequired": keys, "dependentSchemas": schemas} if keys or schemas else plain


def _path(steps: Any) -> str | None:
    return "".join("[]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".") or None


def _reason(error: Any) -> str:
    # These two messages name only the schema's keys. The others quote the value.
    if error.validator in ("required", "dependentRequired"):
        return f'breaks the schema\'s "{error.validator}": {error.message}'
    return f'breaks the schema\'s "{error.validator or "type"}"'
