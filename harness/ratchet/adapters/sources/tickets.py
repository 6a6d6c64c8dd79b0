"""Draws an even spread of a file's rows before it is known how many there are.

Each position has a ticket, and a row is drawn if its ticket is under a limit. Halving the limit keeps half of the rows.
"""

import polars as pl

TICKETS = 1 << 32
GOLDEN_STEP = 2654435761
"""Multiples of this are spread evenly over the tickets, and fall in with no period that a file may have."""


def tickets_of(positions: pl.Series) -> pl.Series:
    """Return the ticket of each position, counted from 0."""
    return positions.cast(pl.UInt64) * GOLDEN_STEP & (TICKETS - 1)


def limit_for(rows: int, wanted: int) -> int:
    """Return the limit that draws all of so many rows, or between half of `wanted` and about `wanted`."""
    limit = TICKETS
    while rows * limit > wanted * TICKETS:
        limit //= 2
    return limit
