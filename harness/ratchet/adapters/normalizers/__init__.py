"""The built-in ways to read a cell.

Each is defined by `read`, on one cell, which the engine calls for distinct values only. The common ones add `quick`,
which reads the plainest cells of a whole column in polars.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

# What polars trims. `str.strip()` alone would take four control characters more.
BLANKS = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
FEW = 200
Quick = Callable[[pl.Series], pl.Series]


class Unreadable(Exception):
    """Why a cell has no value, in words that do not quote it: "is not a country"."""


@dataclass(frozen=True)
class Normalizer:
    dtype: pl.DataType
    # From trimmed text that is not blank to a value, or to None if it stands for none. Raises Unreadable.
    read: Callable[[str], Any]
    # From untrimmed cells to what `read` would give, or to null for a cell that it leaves to `read`.
    quick: Quick | None = None
    # Told which texts this thread will `read` next, where it is far cheaper to work on them together.
    ahead: Callable[[list[str]], None] | None = None


def in_turn(steps: Sequence[Quick]) -> Quick | None:
    """Gives each step the cells that those before it left."""

    def quick(cells: pl.Series) -> pl.Series:
        values = steps[0](cells)
        for step in steps[1:]:
            # `read` is done with a few cells before polars has compiled a pattern.
            if values.null_count() <= FEW or len(rows := (values.is_null() & (cells != "")).arg_true()) <= FEW:
                break
            values = filled(values, rows, step(cells.gather(rows)))
        return values

    return quick if steps else None


def filled(values: pl.Series, rows: pl.Series, more: pl.Series) -> pl.Series:
    """`values`, with `more` in these rows, which are in order. Unlike `scatter`, it takes text and lists."""
    if len(rows) == len(values) or more.null_count() == len(more):
        return more if len(rows) == len(values) else values
    places = pl.repeat(None, len(values), dtype=pl.UInt32, eager=True)
    places.scatter(rows, pl.int_range(len(rows), dtype=pl.UInt32, eager=True))
    return values.zip_with(places.is_null(), more.gather(places))
