"""JSON Schema's keywords: old forms made current, combinators flattened, and patterns compiled."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

Spec = dict[str, Any]

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_SHAPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys((*_LOWER, *_UPPER, "multipleOf", "minContains", "maxContains"), ((int, float), "a number")),
    **dict.fromkeys(("enum", "required", "allOf", "anyOf", "oneOf", "prefixItems"), ((list,), "a list")),
    **dict.fromkeys(("pattern", "format", "$ref"), ((str,), "text")),
    "properties": ((dict,), "an object"),
    "uniqueItems": ((bool,), "true or false"),
}
# Keywords that say something about a value, as against describing it.
ASSERTIONS = frozenset(
    {*_SHAPES, "type", "const", "items", "not", "if", "then", "else", "contains", "unevaluatedItems"} - {"$ref"}
)
_TOGETHER = ("if", "then", "else")


def modern(node: Any) -> Spec:
    """One schema object in the forms of draft 2020-12. ValueError says what is wrong with it."""
    if isinstance(node, bool):
        return {} if node else {"not": {}}
    if not isinstance(node, dict):
        raise ValueError('must be an object, such as {"type": "string"}')
    spec = {"$ref" if key in ("$dynamicRef", "$recursiveRef") else key: value for key, value in node.items()}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(spec.get(exclusive), bool) and spec.pop(exclusive) and bound in spec:
            spec[exclusive] = spec.pop(bound)
    if isinstance(spec.get("required"), bool):
        spec["x-required"] = spec.pop("required")
    if isinstance(spec.get("items"), list):
        spec["prefixItems"], spec["items"] = spec["items"], spec.pop("additionalItems", True)
    for keyword, (shapes, name) in _SHAPES.items():
        if keyword in spec and type(spec[keyword]) not in shapes:
            raise ValueError(f'has a "{keyword}" that is not {name}')
    if unknown := [name for name in _listed(spec.get("type", [])) if name not in _TYPES]:
        raise ValueError(f"has the type {unknown[0]!r}, which is not one of {', '.join(_TYPES)}")
    if spec.get("multipleOf", 1) <= 0:
        raise ValueError('has a "multipleOf" that is not above 0')
    if "pattern" in spec:
        matcher(spec["pattern"])
    return spec


def simplify(spec: Spec) -> Spec:
    """The same demands on a value that is not null, with as few combinators as possible."""
    spec = dict(spec)
    if "const" in spec:
        const = spec.pop("const")
        spec = both(spec, {"enum": [const]})
    if "enum" in spec:
        spec["enum"] = [member for member in spec["enum"] if member is not None]
    if types := [name for name in _listed(spec.get("type", [])) if name != "null"]:
        spec["type"] = types[0] if len(types) == 1 else types
    parts = spec.pop("allOf", [])
    for keyword in ("anyOf", "oneOf"):
        if keyword not in spec:
            continue
        branches = [one for one in spec.pop(keyword) if types_of(one)]
        if len(branches) == 1:
            parts = [*parts, *branches]
        elif all("enum" in one and ASSERTIONS & one.keys() <= {"enum", "type"} for one in branches):
            parts = [*parts, {"enum": [member for one in branches for member in one["enum"]]}]
        else:
            spec[keyword] = branches
    for part in parts:
        spec = both(spec, part)
    return spec


def both(first: Spec, second: Spec) -> Spec:
    """A schema that demands all that the two do. Where they describe, `first` wins."""
    merged = dict(first)
    apart = {key: second[key] for key in _TOGETHER if key in second} if "if" in first else {}
    for key, value in second.items():
        if key in apart:
            continue
        if key not in merged:
            merged[key] = value
        elif key == "properties":
            merged[key] = merged[key] | {name: both(merged[key].get(name, {}), one) for name, one in value.items()}
        elif key == "items":
            merged[key] = both(merged[key], value)
        elif key in ("required", "allOf"):
            merged[key] = [*merged[key], *value]
        elif key == "enum":
            merged[key] = [member for member in merged[key] if member in value]
        elif key in _LOWER or key in _UPPER:
            merged[key] = (max if key in _LOWER else min)(merged[key], value)
        elif key in ASSERTIONS and merged[key] != value:
            apart[key] = value
    return merged | {"allOf": [*merged.get("allOf", []), apart]} if apart else merged


def types_of(spec: Spec) -> list[str]:
    """The JSON types that the schema lets through, null aside. Every integer is a number too."""
    allowed = set(_listed(spec.get("type", list(_TYPES))))
    if "number" in allowed:
        allowed.add("integer")
    if "enum" in spec:
        names = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
        allowed &= {names.get(type(member)) for member in spec["enum"]}
    for part in spec.get("allOf", []):
        allowed &= set(types_of(part))
    for keyword in ("anyOf", "oneOf"):
        if keyword in spec:
            allowed &= {name for branch in spec[keyword] for name in types_of(branch)}
    return [] if spec.get("not") == {} else [name for name in _TYPES[:-1] if name in allowed]


@cache
def matcher(pattern: str) -> tuple[Callable[[str], object], bool]:
    """A test for the pattern, and whether it runs on polars' own regex engine.

    That engine knows `\\p{L}`, as JSON Schema's does; Python's takes the patterns that look around.
    """
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python, True
    except SchemaError:
        try:
            return re.compile(pattern).search, False
        except re.error as error:
            raise ValueError(f"has a pattern that is not a regular expression ({error})") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
