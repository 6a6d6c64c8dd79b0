"""Inside the sandbox: takes a table in pieces, calls the function on it, and gives back what it returns as text."""

import json
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partialmethod
from typing import Any

import polars as pl

from ratchet.adapters.table_functions.pieces import SOURCE_ROWS, as_lists, from_piece, to_pieces
from ratchet.readers.columnar import from_frame
from ratchet.sandbox.calling import describe_crash, load_function

# Unless they are told to keep the order of rows, these give another order in each process.
UNORDERED = {
    pl.DataFrame: ("group_by", "unique"),
    pl.LazyFrame: ("group_by", "unique"),
    pl.Series: ("unique",),
    pl.Expr: ("unique",),
    type(pl.first().list): ("unique",),
}


class Unusable(Exception):
    """Says what the function returned that cannot be used: "no column _row"."""


class TableCall:
    """One call of a function. The requests are `open`, `add` for each piece, `call`, and `next` until the end."""

    def __init__(self) -> None:
        self._headers: list[str] = []
        self._frames: list[pl.DataFrame] = []
        self._pieces: Iterator[dict[str, Any]] = iter(())

    def serve(self, request: dict[str, Any]) -> str:
        try:
            return json.dumps(self._answer(request))
        except Unusable as error:
            return json.dumps({"unusable": str(error)})
        except pl.exceptions.ColumnNotFoundError as error:
            return json.dumps({"missing": describe_crash(error)})
        except BaseException as error:
            return json.dumps({"crash": describe_crash(error)})

    def _answer(self, request: dict[str, Any]) -> object:
        match request:
            case {"open": headers}:
                self._headers = headers
            case {"add": piece}:
                self._frames.append(from_piece(piece, len(self._headers)))
            case {"call": function}:
                return self._call(function)
            case _:
                return next(self._pieces, None)
        return None

    def _call(self, name: str) -> dict[str, Any]:
        with _repeatable():
            function = load_function(name)
            _seed()
            result = function(self._take_table())
            if isinstance(result, pl.LazyFrame):
                result = result.collect()
        if not isinstance(result, pl.DataFrame):
            kind = f"a {type(result).__module__.partition('.')[0]}.{type(result).__name__}".replace("builtins.", "")
            raise Unusable(f"{'None' if result is None else kind}, and not a polars.DataFrame")
        rows = _source_rows(result)
        cells = [column for column in result.get_columns() if column.name != SOURCE_ROWS]
        if not cells:
            raise Unusable(f"no column but {SOURCE_ROWS}")
        table = from_frame(pl.DataFrame(cells))
        self._pieces = _text_pieces(table.batches(), rows)
        return {
            "headers": [column.header for column in table.columns],
            "numeric": [column.types == "numbers" for column in table.columns],
            "height": len(rows),
            "numbers": rows.list.len().cast(pl.Int64).sum(),
        }

    def _take_table(self) -> pl.DataFrame:
        schema = {str(position): pl.String() for position in range(len(self._headers))}
        table = pl.concat(
            [pl.DataFrame(schema={**schema, SOURCE_ROWS: pl.List(pl.Int64)}), *self._frames], rechunk=True
        )
        self._frames.clear()
        table.columns = [*self._headers, SOURCE_ROWS]
        return table


def _source_rows(result: pl.DataFrame) -> pl.Series:
    """Return the list of row numbers of each row, whether the function gave a number, a list or a list of lists."""
    if SOURCE_ROWS not in result.columns:
        raise Unusable(f"no column {SOURCE_ROWS}")
    if result.is_empty():
        return pl.Series(SOURCE_ROWS, [], pl.List(pl.Int64))
    rows = result.get_column(SOURCE_ROWS)
    if isinstance(rows.dtype, pl.Array):
        rows = rows.arr.to_list()
    # Aggregating `_row` without exploding it gives a list of lists.
    while isinstance(rows.dtype, pl.List) and isinstance(rows.dtype.inner, pl.List):
        rows = rows.list.eval(pl.element().explode())
    is_list = isinstance(rows.dtype, pl.List)
    inner = rows.dtype.inner if isinstance(rows.dtype, pl.List) else rows.dtype
    if not (inner.is_integer() or inner == pl.Null):
        raise Unusable(f"a column {SOURCE_ROWS} of {rows.dtype}, and not of whole numbers or lists of them")
    rows = rows.cast(pl.List(pl.Int64)) if is_list else as_lists(rows.cast(pl.Int64))
    lengths = rows.list.len().fill_null(0)
    if (lacking := (lengths == 0) | (rows.list.drop_nulls().list.len() < lengths)).any():
        place = lacking.arg_true()[0] + 1
        raise Unusable(f"rows whose {SOURCE_ROWS} is empty or has a null, first in row {place:,} of its result")
    return rows


def _text_pieces(batches: Iterator[pl.DataFrame], rows: pl.Series) -> Iterator[dict[str, Any]]:
    start = 0
    for batch in batches:
        batch.columns = [str(position) for position in range(batch.width)]
        yield from to_pieces(batch.hstack([rows.slice(start, batch.height)]))
        start += batch.height


@contextmanager
def _repeatable() -> Iterator[None]:
    """Have polars keep the order of rows by default, because `verify` must get the same records again."""
    with ExitStack() as stack:
        for owner, names in UNORDERED.items():
            for name in names:
                method = getattr(owner, name)
                stack.callback(setattr, owner, name, method)
                setattr(owner, name, partialmethod(method, maintain_order=True))
        yield


def _seed() -> None:
    random.seed(0)
    pl.set_random_seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)


serve = TableCall().serve
