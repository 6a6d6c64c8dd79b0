"""What a resolved schema says of the parts of a value, and whether a value written in the schema fits it."""

from functools import reduce
from typing import Any

from ratchet.adapters.schema.keywords import NULLABLE, Spec, compile_pattern, intersect, types_of, without_null_marks

ANYTHING: Spec = {NULLABLE: True}
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def narrowed(spec: Spec, json_type: str) -> Spec | None:
    """Return what the schema demands of an object or an array, or None if it allows none, or several kinds."""
    if json_type not in types_of(spec):
        return None
    if ("properties" if json_type == "object" else "items") in spec:
        return spec
    for keyword in ("anyOf", "oneOf"):
        if keyword in spec:
            branches = [branch for branch in spec[keyword] if json_type in types_of(branch)]
            rest = {key: value for key, value in spec.items() if key != keyword}
            return narrowed(intersect(rest, branches[0]), json_type) if len(branches) == 1 else None
    return spec


def is_map(spec: Spec) -> bool:
    """Return whether an object invites keys that it does not name."""
    if spec.get("patternProperties"):
        return True
    if "additionalProperties" in spec:
        return bool(types_of(spec["additionalProperties"]))
    return "properties" not in spec and types_of(spec) != ["object"]


def value_spec(spec: Spec, key: str) -> Spec | None:
    """Return what an object demands of the value of a key that it does not name, or None if it refuses the key."""
    if "propertyNames" in spec and not fits(key, spec["propertyNames"]):
        return None
    matching = _matching_patterns(spec, key)
    value = reduce(intersect, matching) if matching else spec.get("additionalProperties", ANYTHING)
    return value if types_of(value) else None


def with_patterns(own: Spec, parent: Spec, key: str) -> Spec:
    """Return a named property's schema, together with those of the `patternProperties` that match its name."""
    parts = [own, *_matching_patterns(parent, key)]
    merged = reduce(intersect, parts)
    if all(NULLABLE in part for part in parts):
        return merged
    return {keyword: value for keyword, value in merged.items() if keyword != NULLABLE}


def _matching_patterns(spec: Spec, key: str) -> list[Spec]:
    patterns = spec.get("patternProperties", {})
    return [part for pattern, part in patterns.items() if compile_pattern(pattern).matches(key)]


def default_of(spec: Spec) -> Any:
    """Return the schema's default, or None if it has none that it would itself accept."""
    default = spec.get("default")
    return default if default is not None and fits(default, spec) else None


def fits(value: Any, spec: Spec) -> bool:
    """Return whether a JSON value is valid under a resolved schema."""
    import polars as pl  # noqa: PLC0415  `init` and `doctor` seldom need it.

    from ratchet.adapters.schema.constraints import Constraints  # noqa: PLC0415  It imports polars.

    if value is None:
        return NULLABLE in spec
    json_type = "integer" if isinstance(value, float) and value.is_integer() else _JSON_TYPES[type(value)]
    if json_type not in types_of(spec):
        return False
    if isinstance(value, dict):
        return _object_fits(value, spec)
    if isinstance(value, list) and not all(fits(item, spec.get("items", ANYTHING)) for item in value):
        return False
    dtypes = {"string": pl.String(), "boolean": pl.Boolean(), "array": pl.List(pl.String)}
    return not Constraints(without_null_marks(spec), dtypes.get(json_type, pl.Float64()), "").violation(value)


def _object_fits(value: dict[str, Any], spec: Spec) -> bool:
    shape = narrowed(spec, "object")
    if shape is None or not value.keys() >= set(shape.get("required", [])):
        return False
    properties = shape.get("properties", {})
    parts = {key: properties[key] if key in properties else value_spec(shape, key) for key in value}
    has_right_size = shape.get("minProperties", 0) <= len(value) <= shape.get("maxProperties", len(value))
    return has_right_size and all(part is not None and fits(value[key], part) for key, part in parts.items())
