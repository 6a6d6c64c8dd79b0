"""Turns a column of any type that polars has into exact text."""

import json
from typing import Any

import polars as pl

UUID = pl.Extension("ratchet.uuid", pl.Binary)
UUID_PARTS = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"
MAX_DECIMAL_DIGITS = 38
MAX_DAYS = 90_000_000
"""polars cannot print a date that is much further from 1970. Databases store `infinity` as the furthest."""
TICKS_IN_DAY = {"ms": 86_400_000, "us": 86_400_000_000}


def as_text(cells: pl.Expr, dtype: object) -> pl.Expr:
    if isinstance(dtype, pl.BaseExtension):
        return _extension_as_text(cells.ext.storage(), dtype)
    if isinstance(dtype, pl.List | pl.Array | pl.Map | pl.Struct):
        return _as_json(cells, dtype)
    if isinstance(dtype, pl.Date | pl.Datetime):
        return _date_as_text(cells, dtype)
    if isinstance(dtype, pl.Time | pl.Duration):
        return cells.dt.to_string("%H:%M:%S%.f" if dtype == pl.Time else "iso")
    if isinstance(dtype, pl.Binary | pl.Object):
        return cells.map_elements(_object_as_text, pl.String)
    if isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > MAX_DECIMAL_DIGITS:
        return unreadable(f"decimal of over {MAX_DECIMAL_DIGITS} digits")
    if isinstance(dtype, pl.DataType) and dtype.is_float():
        # pandas stores whole numbers as floats once one is missing. Those too long to be exact keep an exponent.
        return cells.cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def unreadable(kind: str) -> pl.Expr:
    """Return a column that says why it has no values. Like an error cell, it stops only a field that reads it."""
    return pl.repeat(f"#UNREADABLE {kind}", pl.len())


def _date_as_text(cells: pl.Expr, dtype: pl.Date | pl.Datetime) -> pl.Expr:
    pattern = "%Y-%m-%d"
    limit = MAX_DAYS
    if isinstance(dtype, pl.Datetime):
        pattern += "T%H:%M:%S%.f%:z" if dtype.time_zone else "T%H:%M:%S%.f"
        if dtype.time_unit == "ns":
            return cells.dt.to_string(pattern)
        limit *= TICKS_IN_DAY[dtype.time_unit]
    ticks = cells.to_physical()
    text = pl.when(ticks.is_between(-limit, limit)).then(cells).dt.to_string(pattern)
    beyond = pl.when(ticks > limit).then(pl.lit("infinity")).when(ticks < -limit).then(pl.lit("-infinity"))
    return beyond.otherwise(text)


def _extension_as_text(stored: pl.Expr, dtype: pl.BaseExtension) -> pl.Expr:
    if dtype.ext_name() == UUID.ext_name():
        return stored.bin.encode("hex").str.replace(UUID_PARTS, "$1-$2-$3-$4-$5")
    if dtype.ext_name() == "pandas.period":
        return _period_as_text(stored, json.loads(dtype.ext_metadata() or "{}").get("freq"))
    return as_text(stored, dtype.ext_storage())


def _period_as_text(count: pl.Expr, frequency: str | None) -> pl.Expr:
    """Return pandas' periods as it prints them. It stores how many have passed since 1970."""
    if frequency == "D":
        return as_text(count.cast(pl.Date), pl.Date())
    if frequency == "M":
        return pl.format("{}-{}", count // 12 + 1970, (count % 12 + 1).cast(pl.String).str.zfill(2))
    if frequency == "Q-DEC":
        return pl.format("{}Q{}", count // 4 + 1970, count % 4 + 1)
    if frequency in ("Y-DEC", "A-DEC"):
        return (count + 1970).cast(pl.String)
    return unreadable(f"period of frequency {frequency}")


def _as_json(cells: pl.Expr, dtype: pl.List | pl.Array | pl.Map | pl.Struct) -> pl.Expr:
    if isinstance(dtype, pl.Array):
        cells, dtype = cells.arr.to_list(), pl.List(dtype.inner)
    if isinstance(dtype, pl.List) and dtype.inner.is_temporal():
        encodable = cells.list.eval(as_text(pl.element(), dtype.inner))
    else:
        encodable = _encodable(cells, dtype)
    # polars encodes only structs, so the value is wrapped in one, and the wrapper is cut from the text.
    wrapped = pl.struct(encodable.alias("_")).struct.json_encode()
    return pl.when(cells.is_not_null()).then(wrapped.str.strip_prefix('{"_":').str.strip_suffix("}"))


def _encodable(cells: pl.Expr, dtype: Any) -> pl.Expr:
    """Return the cells with text for whatever JSON has no place for. A map that JSON cannot hold becomes a list."""
    if _fits_json(dtype):
        return cells
    if isinstance(dtype, pl.Map):
        return _encodable(cells.map.entries(), pl.List(pl.Struct({"key": dtype.key, "value": dtype.value})))
    if isinstance(dtype, pl.List | pl.Array):
        items = cells.arr.to_list() if isinstance(dtype, pl.Array) else cells
        return items.list.eval(_encodable(pl.element(), dtype.inner))
    if isinstance(dtype, pl.Struct):
        fields = [_encodable(cells.struct[at], field.dtype).alias(field.name) for at, field in enumerate(dtype.fields)]
        return pl.when(cells.is_not_null()).then(pl.struct(fields))
    return as_text(cells, dtype)


def _fits_json(dtype: Any) -> bool:
    if isinstance(dtype, pl.Map):
        return dtype.key == pl.String and _fits_json(dtype.value)
    if isinstance(dtype, pl.List | pl.Array):
        return _fits_json(dtype.inner)
    if isinstance(dtype, pl.Struct):
        return all(_fits_json(field.dtype) for field in dtype.fields)
    return not isinstance(dtype, pl.Binary | pl.BaseExtension)


def _object_as_text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()
