"""One table for the records of several sources, whose schemas may differ."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ratchet.adapters.records.columns import items_of, parts_of, struct_of, where, with_items
from ratchet.adapters.schema.decimals import PRECISION
from ratchet.workspace.errors import InputError


class _TypeClashError(Exception):
    """Its arguments are the path, and the two types that it has."""


def stacked(empties: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return the columns of one table for all these sources. An object has the keys of each source."""
    common = pl.Struct({})
    for position, (name, empty) in enumerate(empties.items()):
        for earlier in list(empties)[:position]:
            try:
                _common_type(pl.Struct(empties[earlier].schema), pl.Struct(empty.schema), "")
            except _TypeClashError as clash:
                path, first, second = clash.args
                cause = f"{path} is {first} in {earlier} and {second} in {name}, so one table cannot hold both."
                raise InputError(cause, "run each source") from None
        common = _common_type(common, pl.Struct(empty.schema), "")
    return pl.DataFrame(schema=common.to_schema())


def conformed(records: pl.DataFrame, empty: pl.DataFrame) -> pl.DataFrame:
    """Return one source's records with the columns and the types of the whole table."""
    if records.schema == empty.schema:
        return records
    return _as_type(records.to_struct(), pl.Struct(empty.schema)).struct.unnest()


def _common_type(first: Any, second: Any, path: str) -> Any:
    if first == second:
        return first
    if isinstance(first, pl.Struct) and isinstance(second, pl.Struct):
        parts = dict(first.to_schema())
        for key, dtype in second.to_schema().items():
            parts[key] = _common_type(parts.get(key, dtype), dtype, f"{path}.{key}" if path else key)
        return pl.Struct(parts)
    if isinstance(first, pl.List) and isinstance(second, pl.List):
        return pl.List(_common_type(first.inner, second.inner, f"{path}[]"))
    if isinstance(first, pl.Map) and isinstance(second, pl.Map):
        return pl.Map(pl.String(), _common_type(first.value, second.value, path))
    if first.is_decimal() and second.is_decimal():
        return pl.Decimal(PRECISION, max(first.scale, second.scale))
    if {first, second} == {pl.Int64(), pl.Float64()}:
        return pl.Float64()
    raise _TypeClashError(path, first, second)


def _as_type(values: pl.Series, dtype: Any) -> pl.Series:
    if values.dtype == dtype:
        return values
    if isinstance(dtype, pl.Struct):
        own = parts_of(values)
        parts = {
            key: _as_type(own[key], part) if key in own else pl.Series(dtype=part).clear(len(values))
            for key, part in dtype.to_schema().items()
        }
        return where(values.is_not_null(), struct_of(parts))
    if isinstance(dtype, pl.List):
        items, positions = items_of(values)
        return with_items(values, _as_type(items, dtype.inner), positions)
    if isinstance(dtype, pl.Map):
        entry = pl.Struct({"key": pl.String, "value": dtype.value})
        return _as_type(values.map.entries(), pl.List(entry)).list.to_map()
    return values.cast(dtype)
