"""The built-in ways to read a cell.

Each is defined by `read`, on one cell, which the engine calls for distinct values only. The common ones add `quick`,
which reads the plainest cells of a whole column in polars.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

# What polars trims. `str.strip()` alone would take four control characters more.
BLANKS = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Unreadable(Exception):
    """Why a cell has no value, in words that do not quote it: "is not a country"."""


@dataclass(frozen=True)
class Normalizer:
    dtype: pl.DataType
    # From trimmed text that is not blank to a value, or to None if it stands for none. Raises Unreadable.
    read: Callable[[str], Any]
    # From untrimmed cells to what `read` would give, or to null for a cell that it leaves to `read`.
    quick: Callable[[pl.Series], pl.Series] | None = None
    # Told which texts this thread will `read` next, where it is far cheaper to work on them together.
    ahead: Callable[[list[str]], None] | None = None


def blanks(cells: pl.Series) -> int:
    """The cells that hold nothing at all. Readers give those as null or as the empty text."""
    return cells.null_count() + int((cells == "").sum())
