"""Keeps what an inspection needs of one file while its records go by: a bounded sample, and hashes."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

TICKET = "\0ticket"
TICKETS = 1 << 32
GOLDEN_STEP = 2654435761
"""Multiples of this are spread evenly over the tickets, and fall in with no period that a file may have."""


class CollectedFile:
    def __init__(self, max_sample: int, keys: Sequence[str]) -> None:
        self.records = 0
        self.hashes = pl.Series(dtype=pl.UInt64)
        self.key_hashes = {key: pl.Series(dtype=pl.UInt64) for key in keys}
        self.dates_tried: Counter[str] = Counter()
        """For each field, how many failed cells were tried with day and month swapped."""
        self.dates_in_other_order: Counter[str] = Counter()
        self._max_sample = max_sample
        self._kept: list[pl.DataFrame] = []
        self._limit = TICKETS
        """A record is in the sample if its ticket is below this."""

    def add(self, records: pl.DataFrame) -> None:
        self.hashes.append(records.hash_rows())
        for key, hashes in self.key_hashes.items():
            hashes.append(records[key].drop_nulls().hash())
        positions = pl.int_range(self.records, self.records + records.height, dtype=pl.UInt64, eager=True)
        tickets = (positions * GOLDEN_STEP % TICKETS).alias(TICKET)
        self.records += records.height
        old_limit = self._limit
        while self.records * self._limit > self._max_sample * TICKETS:
            self._limit //= 2
        if self._limit < old_limit:
            self._kept = [kept.filter(kept[TICKET] < self._limit) for kept in self._kept]
        kept = records.with_columns(tickets)
        if self._limit < TICKETS:
            # Rows that are taken from a batch point into its buffers, and would keep the whole file in memory.
            kept = pl.DataFrame.deserialize(kept[(tickets < self._limit).arg_true()].serialize())
        self._kept.append(kept)

    def sample(self) -> pl.DataFrame:
        """Return the same records however the file was cut into batches. There must have been one batch."""
        return pl.concat(self._kept).drop(TICKET)
