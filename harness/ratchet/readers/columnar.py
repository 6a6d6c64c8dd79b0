"""Reads typed columns, from a DataFrame or a file that polars scans, as exact text."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columnar_text import as_text
from ratchet.readers.columns import CellTypes
from ratchet.readers.compression import damage_error
from ratchet.readers.table import BATCH_ROWS, Table, row_range
from ratchet.workspace.errors import InputError

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
WINDOW_ROWS = 1 << 20
"""polars reads ahead of a slow consumer, so it is shown only this many rows at a time."""


class _FlatColumn(NamedTuple):
    header: str
    text: pl.Expr
    types: CellTypes


class ColumnarTable(Table):
    def __init__(self, name: str, kind: str, frame: pl.LazyFrame, columns: list[_FlatColumn]) -> None:
        super().__init__(name, [column.header for column in columns], types=[column.types for column in columns])
        self.suits_its_own_columns = True
        self._kind = kind
        self._frame = frame
        self._texts = [column.text for column in columns]

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        texts = [self._texts[position].alias(str(position)) for position in positions]
        done = 0
        try:
            height = self._frame.select(pl.len()).collect().item()
            for frame in self._text_frames(texts, height):
                rows = row_range(done + 1, frame.height)
                done += frame.height
                self.progress = done / height
                yield frame.hstack([rows])
        except POLARS_ERRORS as error:
            raise self._explain(error, done) from None

    def _text_frames(self, texts: list[pl.Expr], height: int) -> Iterator[pl.DataFrame]:
        for start in range(0, height, WINDOW_ROWS):
            missing = min(WINDOW_ROWS, height - start)
            if not texts:
                yield pl.DataFrame(height=missing)
                continue
            for frame in self._frame.slice(start, WINDOW_ROWS).select(texts).collect_batches(chunk_size=BATCH_ROWS):
                missing -= frame.height
                yield frame
            # After a panic in one of its threads, polars ends the batches as if there were no more.
            if missing:
                raise pl.exceptions.ComputeError("polars stopped before the last row")

    def _explain(self, error: BaseException, start: int) -> InputError:
        """Blame the file only if its values cannot even be loaded. Otherwise the fault is in making text of them."""
        try:
            self._frame.slice(start, WINDOW_ROWS).collect()
        except POLARS_ERRORS:
            return damage_error(self.name, self._kind, error)
        return unsupported_error(self.name, error)


def open_columnar(name: str, kind: str, frame: pl.LazyFrame) -> Table:
    """Return the frame as a table. `kind` is what an error calls it, such as "Parquet file"."""
    columns: list[_FlatColumn] = []
    for position, (header, dtype) in enumerate(frame.collect_schema().items()):
        columns += _flatten(name, header, pl.nth(position), dtype, 1)
    return ColumnarTable(name, kind, frame, columns)


def from_frame(frame: pl.DataFrame) -> Table:
    """Return a DataFrame as the table that a Parquet file of it would give."""
    return open_columnar("The DataFrame", "table", frame.lazy())


def unsupported_error(name: str, error: BaseException) -> InputError:
    """Return the error for a file that is whole, as far as can be seen, and that Ratchet still cannot read."""
    reason = str(error).rpartition('ErrString("')[2].partition("\n")[0].partition(". ")[0].rstrip(".")
    return InputError(
        f"{name} has a column that Ratchet cannot read: {reason}.",
        "ask the partner to leave that column out, or to send it as text",
    )


def _flatten(name: str, header: str, cells: pl.Expr, dtype: object, depth: int) -> Iterator[_FlatColumn]:
    """Yield the column, or for a struct a column for each of its fields, named by dotted path."""
    limits.check_nesting(name, depth)
    if isinstance(dtype, pl.Struct):
        for position, field in enumerate(dtype.fields):
            yield from _flatten(name, f"{header}.{field.name}", cells.struct[position], field.dtype, depth + 1)
    else:
        yield _FlatColumn(header, as_text(cells, dtype), _cell_types(dtype))


def _cell_types(dtype: object) -> CellTypes:
    if isinstance(dtype, pl.DataType) and dtype.is_numeric():
        return "numbers"
    return "both" if dtype == pl.Object else "text"
