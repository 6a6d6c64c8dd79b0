"""A table as pieces of plain JSON, which is how it enters the sandbox and how it leaves.

Here a table is a frame of text columns, named by position, and then SOURCE_ROWS, a list of row numbers.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

SOURCE_ROWS = "_row"
CELL_BYTES = 16  # What polars spends on a cell beside its text.
PIECE_BYTES = 4 << 20


def row_sizes(frame: pl.DataFrame) -> pl.Series:
    """Return about how many bytes each row takes in memory."""
    *cells, rows = frame.get_columns()
    sizes = rows.list.len().cast(pl.Int64) * 8 + CELL_BYTES * len(cells)
    for column in cells:
        sizes += column.str.len_bytes().fill_null(0)
    return sizes


def as_lists(numbers: pl.Series) -> pl.Series:
    """Return a list of one for each number."""
    return numbers.reshape((-1, 1)).arr.to_list()


def to_pieces(frame: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield the rows in order, a few megabytes at a time."""
    start = 0
    for height in (row_sizes(frame).cum_sum() // PIECE_BYTES).unique_counts():
        *cells, rows = frame.slice(start, height).get_columns()
        # The lists of row numbers go flat, because both Python and polars are slow with a list of many small lists.
        yield {
            "cells": [column.fill_null("").to_list() for column in cells],
            "lengths": rows.list.len().to_list(),
            "numbers": rows.explode().to_list(),
        }
        start += height


def from_piece(piece: Any, width: int) -> pl.DataFrame:
    """Return the rows of a piece. Raise ValueError if it is anything but a piece with this many columns of text."""
    match piece:
        case {"cells": list(cells), "lengths": list(lengths), "numbers": list(numbers)} if len(cells) == width:
            if all(type(column) is list and len(column) == len(lengths) for column in cells):
                return pl.DataFrame([*map(_text_column, range(width), cells), _row_lists(lengths, numbers)])
    raise ValueError("not a piece of a table")


def _text_column(position: int, cells: list[Any]) -> pl.Series:
    if set(map(type, cells)) != {str}:
        raise ValueError("a cell is not text")
    return pl.Series(str(position), cells, pl.String)


def _row_lists(lengths: list[Any], numbers: list[Any]) -> pl.Series:
    if set(map(type, lengths)) != {int} or min(lengths) < 1 or sum(lengths) != len(numbers):
        raise ValueError("a row has no numbers")
    if set(map(type, numbers)) != {int} or not -(2**63) <= min(numbers) <= max(numbers) < 2**63:
        raise ValueError("a row number is not one")
    flat = pl.Series(SOURCE_ROWS, numbers, pl.Int64)
    if len(numbers) == len(lengths):
        return as_lists(flat)
    places = pl.select(place=pl.int_range(len(lengths)).repeat_by(pl.Series(lengths)).explode())
    return places.hstack([flat]).group_by("place", maintain_order=True).agg(SOURCE_ROWS)[SOURCE_ROWS]
