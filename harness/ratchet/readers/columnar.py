"""Parquet files and DataFrames: typed columns, written out as exact text."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ratchet.readers import limits
from ratchet.readers.options import Layout
from ratchet.readers.packing import damaged, unpack, whole
from ratchet.readers.table import BATCH_ROWS, Points, Table, Wanted, row_range

FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
WINDOW_ROWS = 1 << 20
"""polars reads ahead of a slow consumer, and so is not shown the whole file at once."""


class ColumnarTable(Table):
    def __init__(self, name: str, frame: pl.LazyFrame) -> None:
        self._frame = frame
        try:
            types = frame.collect_schema()
        except FAULTS as error:
            raise damaged(name, "Parquet file", error) from None
        self._leaves = [
            leaf
            for n, (header, dtype) in enumerate(types.items())
            for leaf in _leaves(name, header, pl.nth(n), dtype, 1)
        ]
        super().__init__(name, [leaf[0] for leaf in self._leaves], points=[leaf[2] for leaf in self._leaves])

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        cells = [self._leaves[position][1].alias(str(position)) for position in positions]
        try:
            height, done = self._frame.select(pl.len()).collect().item(), 0
            if not cells:
                for start in range(0, height, WINDOW_ROWS):
                    yield row_range(start + 1, min(WINDOW_ROWS, height - start)).to_frame()
                return
            for start in range(0, height, WINDOW_ROWS):
                window = self._frame.slice(start, WINDOW_ROWS).select(cells)
                for frame in window.collect_batches(chunk_size=BATCH_ROWS):
                    rows = row_range(done + 1, frame.height)
                    done += frame.height
                    self.progress = done / height
                    yield frame.hstack([rows])
        except FAULTS as error:
            raise damaged(self.name, "Parquet file", error) from None


def open_parquet(path: Path, layout: Layout, wanted: Wanted) -> Table:
    with unpack(path) as source:
        packed = source.stream is not source.file
    return ColumnarTable(
        path.name, pl.scan_parquet(whole(path) if packed else path, glob=False, hive_partitioning=False)
    )


def _leaves(name: str, header: str, cells: pl.Expr, dtype: object, depth: int) -> Iterator[tuple[str, pl.Expr, Points]]:
    limits.check_nesting(name, depth)
    if isinstance(dtype, pl.Struct):
        for n, field in enumerate(dtype.fields):
            yield from _leaves(name, f"{header}.{field.name}", cells.struct[n], field.dtype, depth + 1)
    else:
        numeric = isinstance(dtype, pl.DataType) and dtype.is_numeric()
        yield header, _text(cells, dtype), "numbers" if numeric else "both" if dtype == pl.Object else "text"


def _text(cells: pl.Expr, dtype: object) -> pl.Expr:
    if isinstance(dtype, pl.Array):
        return _text(cells.arr.to_list(), pl.List(dtype.inner))
    if isinstance(dtype, pl.List):
        if dtype.inner.is_temporal() or dtype.inner == pl.Binary:
            cells = cells.list.eval(_text(pl.element(), dtype.inner))
        encoded = pl.struct(cells.alias("_")).struct.json_encode()
        return pl.when(cells.is_not_null()).then(encoded.str.strip_prefix('{"_":').str.strip_suffix("}"))
    if isinstance(dtype, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "%:z" * bool(dtype.time_zone))
    if isinstance(dtype, pl.Time):
        return cells.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.Duration):
        return cells.dt.to_string("iso")
    if isinstance(dtype, pl.Binary | pl.Object):
        return cells.map_elements(_object_text, pl.String)
    if isinstance(dtype, pl.DataType) and dtype.is_float():
        # pandas stores whole numbers as floats once one is missing. Those too long to be exact keep an exponent.
        return cells.cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def _object_text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()
