"""JSON Schema's keywords: old forms made current, combinators flattened, and the right to be null marked."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

from ratchet.adapters.schema.patterns import compile_pattern as compile_pattern

Spec = dict[str, Any]

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_KEYWORD_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(
        (*_LOWER_LIMITS, *_UPPER_LIMITS, "multipleOf", "minContains", "maxContains"), ((int, float), "a number")
    ),
    **dict.fromkeys(("enum", "required", "allOf", "anyOf", "oneOf", "prefixItems"), ((list,), "a list")),
    **dict.fromkeys(("pattern", "format", "$ref"), ((str,), "text")),
    **dict.fromkeys(("properties", "patternProperties"), ((dict,), "an object")),
    "uniqueItems": ((bool,), "true or false"),
}
# Keywords that constrain a value, as against describing it.
ASSERTIONS = frozenset(
    {*_KEYWORD_TYPES, "type", "const", "items", "not", "if", "then", "else", "contains", "unevaluatedItems"} - {"$ref"}
)
_CONDITIONAL = ("if", "then", "else")
# Keywords that hold further schemas: one, a list or a table.
HOLD_ONE_SCHEMA = (
    "items",
    "not",
    *_CONDITIONAL,
    "contains",
    "additionalProperties",
    "unevaluatedItems",
    "propertyNames",
)
HOLD_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
HOLD_NAMED_SCHEMAS = ("properties", "patternProperties")
# Those whose schemas describe the value itself, and not a part of it.
ABOUT_SAME_VALUE = ("not", *_CONDITIONAL, "allOf", "anyOf", "oneOf")
NULLABLE = "x-nullable"
"""The mark of a resolved schema that lets null through. Its other keywords speak of values that are not null."""


def modernise(node: Any) -> Spec:
    """Return one schema object in the forms of draft 2020-12. A ValueError says what is wrong with it."""
    if isinstance(node, bool):
        return {} if node else {"not": {}}
    if not isinstance(node, dict):
        raise ValueError('must be an object, such as {"type": "string"}')
    spec = {"$ref" if key in ("$dynamicRef", "$recursiveRef") else key: value for key, value in node.items()}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(spec.get(exclusive), bool):
            is_exclusive = spec.pop(exclusive)
            if is_exclusive and bound in spec:
                spec[exclusive] = spec.pop(bound)
    _modernise_required_and_items(spec)
    _check_keywords(spec)
    return spec


def _modernise_required_and_items(spec: Spec) -> None:
    if isinstance(spec.get("required"), bool):
        spec["x-required"] = spec.pop("required")
    if isinstance(spec.get("items"), list):
        spec["prefixItems"] = spec["items"]
        spec["items"] = spec.pop("additionalItems", True)


def _check_keywords(spec: Spec) -> None:
    for keyword, (types, expected) in _KEYWORD_TYPES.items():
        if keyword in spec and type(spec[keyword]) not in types:
            raise ValueError(f'has a "{keyword}" that is not {expected}')
    for name in _as_list(spec.get("type", [])):
        if name not in _TYPES:
            raise ValueError(f"has the type {name!r}, which is not one of {', '.join(_TYPES)}")
    if spec.get("multipleOf", 1) <= 0:
        raise ValueError('has a "multipleOf" that is not above 0')
    if "pattern" in spec:
        compile_pattern(spec["pattern"])
    for pattern in spec.get("patternProperties", {}):
        compile_pattern(pattern)


def map_children(spec: Spec, change: Callable[[Any], Spec], keywords: Collection[str] | None = None) -> Spec:
    """Return the schema with each schema directly inside it changed, or only those under `keywords`."""
    changed = dict(spec)
    for keyword, value in spec.items():
        if keywords is not None and keyword not in keywords:
            continue
        if keyword in HOLD_ONE_SCHEMA:
            changed[keyword] = change(value)
        elif keyword in HOLD_SCHEMA_LISTS:
            changed[keyword] = [change(child) for child in value]
        elif keyword in HOLD_NAMED_SCHEMAS:
            changed[keyword] = {name: change(child) for name, child in value.items()}
    return changed


def says_nullable(spec: Spec) -> bool:
    """Return whether a schema as written allows null in OpenAPI's way or Swagger's, whatever else it says."""
    return spec.get("nullable") is True or spec.get(NULLABLE) is True


def allows_null(spec: Spec) -> bool:
    """Return whether null meets the keywords of a schema whose children are resolved, and so are marked."""
    outcome = "then" if NULLABLE in spec.get("if", {}) else "else"
    return (
        "null" in _as_list(spec.get("type", "null"))
        and None in spec.get("enum", [None])
        and spec.get("const") is None
        and NULLABLE not in spec.get("not", {})
        and all(NULLABLE in part for part in spec.get("allOf", []))
        and ("anyOf" not in spec or any(NULLABLE in branch for branch in spec["anyOf"]))
        and ("oneOf" not in spec or sum(NULLABLE in branch for branch in spec["oneOf"]) == 1)
        and ("if" not in spec or outcome not in spec or NULLABLE in spec[outcome])
    )


def with_null_mark(spec: Spec, is_nullable: bool) -> Spec:
    unmarked = {keyword: value for keyword, value in spec.items() if keyword != NULLABLE}
    return unmarked | {NULLABLE: True} if is_nullable else unmarked


def without_null_marks(spec: Spec) -> Spec:
    """Return a resolved schema with no mark of null at any depth."""
    return map_children(with_null_mark(spec, False), without_null_marks)


def simplify(spec: Spec) -> Spec:
    """Return the same constraints on a value that is not null, with as few combinators as possible."""
    spec = map_children(spec, lambda child: with_null_mark(child, False), ABOUT_SAME_VALUE)
    if "const" in spec:
        const = spec.pop("const")
        spec = intersect(spec, {"enum": [const]})
    if "enum" in spec:
        spec["enum"] = [member for member in spec["enum"] if member is not None]
    if types := [name for name in _as_list(spec.get("type", [])) if name != "null"]:
        spec["type"] = types[0] if len(types) == 1 else types
    parts = list(spec.pop("allOf", []))
    for keyword in ("anyOf", "oneOf"):
        if keyword in spec:
            branches = [branch for branch in spec.pop(keyword) if types_of(branch)]
            if (single := _as_one_schema(keyword, branches)) is not None:
                parts.append(single)
            else:
                spec[keyword] = branches
    return reduce(intersect, parts, spec)


def _as_one_schema(keyword: str, branches: list[Spec]) -> Spec | None:
    """Return a schema that allows what the branches do under `anyOf` or `oneOf`, if that needs no combinator."""
    if len(branches) == 1:
        return branches[0]
    if all("enum" in branch and ASSERTIONS & branch.keys() <= {"enum", "type"} for branch in branches):
        members = [_members_by_key(branch) for branch in branches]
        counts = Counter(key for of_branch in members for key in of_branch)
        allowed = [item for of_branch in members for item in of_branch.items()]
        return {"enum": [member for key, member in allowed if keyword == "anyOf" or counts[key] == 1]}
    return None


def _members_by_key(spec: Spec) -> dict[str, Any]:
    """Return the members of an enum that are of its type, by a key under which 1 is 1.0 but not true."""
    types = set(types_of({"type": spec.get("type", list(_TYPES))}))
    members = {}
    for member in spec["enum"]:
        plain = int(member) if type(member) is float and member.is_integer() else member
        if types.intersection(types_of({"enum": [plain]})):
            members[json.dumps(plain, sort_keys=True)] = member
    return members


def intersect(first: Spec, second: Spec) -> Spec:
    """Return a schema that demands all that the two do. Of two descriptions, that of `first` is kept."""
    merged = dict(first)
    # What cannot be merged keyword by keyword goes under allOf.
    separate = {key: second[key] for key in _CONDITIONAL if key in second} if "if" in first else {}
    for key, value in second.items():
        if key in separate:
            continue
        if key not in merged:
            merged[key] = value
        elif (combined := _combine(key, merged[key], value)) is not None:
            merged[key] = combined
        elif key in ASSERTIONS and without_null_marks({key: merged[key]}) != without_null_marks({key: value}):
            separate[key] = value
    if separate:
        merged["allOf"] = [*merged.get("allOf", []), separate]
    return with_null_mark(merged, NULLABLE in first and NULLABLE in second)


def _combine(keyword: str, first: Any, second: Any) -> Any:
    """Return the keyword's value that demands both of these, or None if it has no such value."""
    if keyword in HOLD_NAMED_SCHEMAS:
        return first | {name: intersect(first[name], spec) if name in first else spec for name, spec in second.items()}
    if keyword in ("items", "additionalProperties", "propertyNames"):
        return intersect(first, second)
    if keyword in ("required", "allOf"):
        return [*first, *second]
    if keyword == "enum":
        return [member for member in first if member in second]
    if keyword in _LOWER_LIMITS:
        return max(first, second)
    if keyword in _UPPER_LIMITS:
        return min(first, second)
    return None


def types_of(spec: Spec) -> list[str]:
    """Return the JSON types that the schema lets through, null aside. Every integer is a number too."""
    allowed = set(_as_list(spec.get("type", list(_TYPES))))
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


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
