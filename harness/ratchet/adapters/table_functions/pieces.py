"""A table as pieces of plain JSON, which is how it enters the sandbox and how it leaves.

Here a table is a frame of text columns, named by position, and then SOURCE_ROWS, a list of row numbers. In a piece
each column is one text, so that no cell becomes an object in Python.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ratchet.readers.limits import CELL_BYTES

SOURCE_ROWS = "_row"
PIECE_BYTES = 4 << 20
SEPARATOR = "|"
ESCAPE = "\\"
ESCAPES = {ESCAPE: ESCAPE + ESCAPE, SEPARATOR: ESCAPE + "!"}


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
        # The lists of row numbers go flat, because polars is slow with many small lists.
        yield {
            "cells": [_joined(column.fill_null("")) for column in cells],
            "lengths": _joined(rows.list.len().cast(pl.String)),
            "numbers": _joined(rows.explode().cast(pl.String)),
        }
        start += height


def from_piece(piece: Any, width: int) -> pl.DataFrame:
    """Return the rows of a piece. Raise ValueError if it is anything but a piece with this many columns of text."""
    match piece:
        case {"cells": list(cells), "lengths": str(lengths), "numbers": str(numbers)} if len(cells) == width:
            rows = _row_lists(_whole_numbers(lengths), _whole_numbers(numbers))
            if all(type(column) is str and column.count(SEPARATOR) == len(rows) - 1 for column in cells):
                return pl.DataFrame([*(_split(column).alias(str(at)) for at, column in enumerate(cells)), rows])
    raise ValueError("not a piece of a table")


def _joined(cells: pl.Series) -> str:
    text: str = cells.str.join(SEPARATOR).item()
    if ESCAPE in text or text.count(SEPARATOR) >= len(cells):
        text = cells.str.replace_many(ESCAPES).str.join(SEPARATOR).item()
    return text


def _split(text: str) -> pl.Series:
    cells: pl.Series = pl.Series([text], dtype=pl.String).str.split(SEPARATOR).item()
    return cells.str.replace_many(list(ESCAPES.values()), list(ESCAPES)) if ESCAPE in text else cells


def _whole_numbers(text: str) -> pl.Series:
    numbers = _split(text).cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        raise ValueError("a row number is not one")
    return numbers


def _row_lists(lengths: pl.Series, numbers: pl.Series) -> pl.Series:
    if not lengths.is_between(1, len(numbers)).all() or lengths.sum() != len(numbers):
        raise ValueError("a row has no numbers")
    flat = numbers.alias(SOURCE_ROWS)
    if len(numbers) == len(lengths):
        return as_lists(flat)
    places = pl.select(place=pl.int_range(len(lengths)).repeat_by(lengths).explode())
    return places.hstack([flat]).group_by("place", maintain_order=True).agg(SOURCE_ROWS)[SOURCE_ROWS]
