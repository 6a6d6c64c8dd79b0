"""The polars type of each part of a record, and the schema's defaults as values of those types."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import polars as pl

from ratchet.adapters.schema import FieldSpec, Node
from ratchet.adapters.schema.parts import ANYTHING
from ratchet.adapters.schema.tree import build_tree
from ratchet.adapters.values.cells import CellError
from ratchet.adapters.values.decimals import decimal_type, exact_decimal

_SCALAR_TYPES = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "date": pl.Date}


def type_of(node: Node, filled: Mapping[str, pl.DataType]) -> pl.DataType:
    """Return the type of a part of a record, given those of the fields that the adapter fills."""
    if node.shape == "leaf":
        dtype = filled[node.path] if node.path in filled else unfilled_type(node.field)
        needs_fraction = dtype == pl.Int64 and isinstance(node.default, float) and not node.default.is_integer()
        return pl.Float64() if needs_fraction and not node.path.endswith("[]") else dtype
    if node.shape == "unfillable":
        return pl.List(pl.String) if node.is_list else pl.String()
    if node.item:
        return pl.List(type_of(node.item, filled))
    types = {key: type_of(child, filled) for key, child in node.children.items()}
    if not types:
        value = node.spec.get("additionalProperties", ANYTHING)
        value = next(iter(node.spec.get("patternProperties", {}).values()), value)
        return pl.Map(pl.String(), type_of(build_tree({"properties": {"value": value}}).children["value"], {}))
    # A Map has the same type whichever keys an adapter names, but it holds values of only one type.
    first = next(iter(types.values()))
    is_uniform = node.is_map and not node.spec.get("properties") and all(dtype == first for dtype in types.values())
    if is_uniform and first.is_nested():
        specs = [child.spec for child in node.children.values()]
        is_uniform = all(spec == specs[0] for spec in specs)
    return pl.Map(pl.String(), first) if is_uniform else pl.Struct(types)


def unfilled_type(field: FieldSpec) -> pl.DataType:
    """Return the type that a rule would give the field, so that the outputs of two sources can be stacked."""
    if field.kind == "list":
        return pl.List(unfilled_type(field.items))
    if field.kind == "datetime":
        return pl.Datetime("us", "UTC")
    if field.kind == "decimal":
        return decimal_type(field)
    for kind in (field.kind, *field.types[:1]):
        if kind in _SCALAR_TYPES:
            return _SCALAR_TYPES[kind]()
    return pl.String()


def typed_default(default: Any, dtype: pl.DataType) -> pl.Series | None:
    """Return a JSON value as a series of one, or None if it is null or the type cannot hold it."""
    with suppress(ValueError, ArithmeticError, CellError):
        if default is not None:
            return pl.Series([_from_json(default, dtype)], dtype=dtype)
    return None


def _from_json(value: Any, dtype: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, list) and isinstance(dtype, pl.List):
        return [_from_json(item, dtype.inner) for item in value]
    if isinstance(value, dict) and isinstance(dtype, pl.Map):
        return {key: _from_json(item, dtype.value) for key, item in value.items() if item is not None}
    if isinstance(value, dict) and isinstance(dtype, pl.Struct) and value.keys() <= dtype.to_schema().keys():
        return {part.name: _from_json(value.get(part.name), part.dtype) for part in dtype.fields}
    return _from_plain_json(value, dtype)


def _from_plain_json(value: Any, dtype: Any) -> Any:
    is_number = type(value) in (int, float)
    if dtype.is_decimal() and (is_number or isinstance(value, str)):
        return exact_decimal(Decimal(str(value)), dtype)
    if isinstance(value, str) and dtype == pl.Date:
        return date.fromisoformat(value)
    if isinstance(value, str) and dtype == pl.Datetime:
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    if is_number and dtype.is_float():
        return float(value)
    if is_number and dtype.is_integer() and value == int(value) and abs(value) < 2**63:
        return int(value)
    if dtype == {str: pl.String, bool: pl.Boolean}.get(type(value), pl.Null):
        return value
    raise ValueError("the type cannot hold the value")
