"""Reads typed columns, from a DataFrame or a file that polars scans, as exact text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import CellTypes
from ratchet.readers.compression import damage_error
from ratchet.readers.table import BATCH_ROWS, Table, row_range

WINDOW_ROWS = 1 << 20
"""polars reads ahead of a slow consumer, so it is shown only this many rows at a time."""


class _FlatColumn(NamedTuple):
    header: str
    text: pl.Expr
    types: CellTypes


class ColumnarTable(Table):
    def __init__(self, name: str, kind: str, frame: pl.LazyFrame, columns: list[_FlatColumn]) -> None:
        super().__init__(name, [column.header for column in columns], types=[column.types for column in columns])
        self._kind = kind
        self._frame = frame
        self._texts = [column.text for column in columns]

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        texts = [self._texts[position].alias(str(position)) for position in positions]
        with _reporting_damage(self.name, self._kind):
            height = self._frame.select(pl.len()).collect().item()
            done = 0
            for frame in self._text_frames(texts, height):
                rows = row_range(done + 1, frame.height)
                done += frame.height
                self.progress = done / height
                yield frame.hstack([rows])

    def _text_frames(self, texts: list[pl.Expr], height: int) -> Iterator[pl.DataFrame]:
        for start in range(0, height, WINDOW_ROWS):
            if texts:
                yield from self._frame.slice(start, WINDOW_ROWS).select(texts).collect_batches(chunk_size=BATCH_ROWS)
            else:
                yield pl.DataFrame(height=min(WINDOW_ROWS, height - start))


def open_columnar(name: str, kind: str, frame: pl.LazyFrame) -> Table:
    """Return the frame as a table. `kind` is what an error calls it, such as "Parquet file"."""
    with _reporting_damage(name, kind):
        schema = frame.collect_schema()
    columns: list[_FlatColumn] = []
    for position, (header, dtype) in enumerate(schema.items()):
        columns += _flatten(name, header, pl.nth(position), dtype, 1)
    return ColumnarTable(name, kind, frame, columns)


def from_frame(frame: pl.DataFrame) -> Table:
    """Return a DataFrame as the table that a Parquet file of it would give."""
    return open_columnar("The DataFrame", "table", frame.lazy())


@contextmanager
def _reporting_damage(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damage_error(name, kind, error) from None


def _flatten(name: str, header: str, cells: pl.Expr, dtype: object, depth: int) -> Iterator[_FlatColumn]:
    """Yield the column, or for a struct a column for each of its fields, named by dotted path."""
    limits.check_nesting(name, depth)
    if isinstance(dtype, pl.Struct):
        for position, field in enumerate(dtype.fields):
            yield from _flatten(name, f"{header}.{field.name}", cells.struct[position], field.dtype, depth + 1)
    else:
        yield _FlatColumn(header, _as_text(cells, dtype), _cell_types(dtype))


def _cell_types(dtype: object) -> CellTypes:
    if isinstance(dtype, pl.DataType) and dtype.is_numeric():
        return "numbers"
    return "both" if dtype == pl.Object else "text"


def _as_text(cells: pl.Expr, dtype: object) -> pl.Expr:
    if isinstance(dtype, pl.List | pl.Array):
        return _list_as_json(cells, dtype)
    if isinstance(dtype, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z" if dtype.time_zone else "%Y-%m-%dT%H:%M:%S%.f")
    if isinstance(dtype, pl.Time):
        return cells.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.Duration):
        return cells.dt.to_string("iso")
    if isinstance(dtype, pl.Binary | pl.Object):
        return cells.map_elements(_object_as_text, pl.String)
    if isinstance(dtype, pl.DataType) and dtype.is_float():
        # pandas stores whole numbers as floats once one is missing. Those too long to be exact keep an exponent.
        return cells.cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def _list_as_json(cells: pl.Expr, dtype: pl.List | pl.Array) -> pl.Expr:
    if isinstance(dtype, pl.Array):
        cells = cells.arr.to_list()
    if dtype.inner.is_temporal() or dtype.inner == pl.Binary:
        cells = cells.list.eval(_as_text(pl.element(), dtype.inner))
    # polars encodes only structs, so the list is wrapped in one, and the wrapper is cut from the text.
    wrapped = pl.struct(cells.alias("_")).struct.json_encode()
    return pl.when(cells.is_not_null()).then(wrapped.str.strip_prefix('{"_":').str.strip_suffix("}"))


def _object_as_text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()
