"""The records of all sources, in the form in which they are compared."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Positions = NDArray[np.int64]
"""Positions of records in a `Table`. A list of pairs has the shape (pairs, 2)."""


@dataclass(frozen=True)
class Table:
    """A record is known by its position. The order is by source and then by a digest, whatever order the files have."""

    spans: dict[str, range]
    """The positions of each source's records. The sources are in the order of their names."""
    values: pl.DataFrame
    """A column of String, Float64 or Date for each field. A list of values is one text, joined by `; `."""
