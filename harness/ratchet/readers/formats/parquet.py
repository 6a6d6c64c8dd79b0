"""Parquet files."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from ratchet.readers.columnar import POLARS_ERRORS, open_columnar, unsupported_error
from ratchet.readers.columnar_text import UUID, as_text, unreadable
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import damage_error, decompress, read_all
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.parquet_footer import Storage, read_storage
from ratchet.readers.formats.signatures import PARQUET_SIGNATURE
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table
from ratchet.workspace.errors import InputError

KIND = "Parquet file"
ENCRYPTED_SIGNATURE = b"PARE"
NANOSECONDS = pl.Datetime("ns")
MICROSECONDS = pl.Datetime("us")
LAST_NANOSECOND = 2**63 - 1
"""polars gives this, which is in April 2262, for any INT96 time that nanoseconds cannot count."""


def detect_uuids(path: Path, layout: Layout) -> dict[str, object]:
    """Pin that a UUID is read with its hyphens. An adapter without that pin reads its bytes."""
    return {"cells": layout.cells or "shown"} if "uuid" in _locate(path)[1] else {}


def open_parquet(path: Path, layout: Layout, wanted: Wanted) -> Table:
    source, storage = _locate(path)
    try:
        frame = _scan(source)
        schema = frame.collect_schema()
    except POLARS_ERRORS as error:
        raise unsupported_error(path.name, error) from None
    if "int96" in storage or "uuid" in storage:
        frame = _with_stored_types(source, schema, storage, layout)
    return open_columnar(path.name, KIND, frame)


def _locate(path: Path) -> tuple[Path | bytes, list[Storage]]:
    """Return what polars can scan, and how the columns are stored."""
    with decompress(path) as content:
        if content.stream.read(len(PARQUET_SIGNATURE)) == ENCRYPTED_SIGNATURE:
            raise InputError(f"{path.name} is encrypted.", "ask the partner for a copy that is not")
        source = read_all(path) if content.is_compressed else path
        try:
            return source, read_storage(io.BytesIO(source) if isinstance(source, bytes) else content.file)
        except ValueError as error:
            raise damage_error(path.name, KIND, error) from None


def _scan(source: Path | bytes, schema: dict[str, Any] | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False, hive_partitioning=False, schema=schema)


def _with_stored_types(source: Path | bytes, schema: pl.Schema, storage: list[Storage], layout: Layout) -> pl.LazyFrame:
    """Scan a file so that Spark's INT96 times keep their far dates, and a UUID is known for one."""
    leaves = iter(storage)
    stored = {name: list(islice(leaves, _count_leaves(dtype))) for name, dtype in schema.items()}
    widened = {name: _widen(dtype, iter(stored[name])) for name, dtype in schema.items()}
    frame = _scan(source, widened)
    columns = []
    for position, (name, dtype) in enumerate(schema.items()):
        cells = pl.nth(position)
        if stored[name] == ["uuid"] and dtype == pl.Binary and layout.cells == "shown":
            cells = cells.ext.to(UUID)
        elif dtype == NANOSECONDS and widened[name] == MICROSECONDS:
            exact = f"\0{position}"
            frame = pl.concat([frame, _scan(source).select(cells.alias(exact))], how="horizontal")
            cells = pl.coalesce(_with_nanoseconds(pl.col(exact)), as_text(cells, MICROSECONDS))
        elif "int96" in stored[name] and isinstance(dtype, pl.Map):
            cells = unreadable("map of INT96 times")
        columns.append(cells.alias(name))
    return frame.select(columns)


def _with_nanoseconds(times: pl.Expr) -> pl.Expr:
    """Return as text only the times that have digits beyond the microsecond."""
    count = times.to_physical()
    return as_text(pl.when((count % 1000 != 0) & (count != LAST_NANOSECOND)).then(times), NANOSECONDS)


def _count_leaves(dtype: Any) -> int:
    if isinstance(dtype, pl.BaseExtension):
        return _count_leaves(dtype.ext_storage())
    if isinstance(dtype, pl.Struct):
        return sum(_count_leaves(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.Map):
        return _count_leaves(dtype.key) + _count_leaves(dtype.value)
    return _count_leaves(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else 1


def _widen(dtype: Any, leaves: Iterator[Storage]) -> Any:
    """Return a type with microseconds for each INT96 time in it. polars does not allow that inside a map."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _widen(field.dtype, leaves) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_widen(dtype.inner, leaves))
    stored = list(islice(leaves, _count_leaves(dtype)))
    if stored == ["int96"] and isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns":
        return pl.Datetime("us", dtype.time_zone)
    return dtype


FORMAT = FileFormat(name="parquet", title="Parquet", open=open_parquet, detect=detect_uuids)
