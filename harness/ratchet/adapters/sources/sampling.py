"""Takes a bounded sample of a file while it is read: its first records, and an even spread of the rest."""

import math
from collections.abc import Sequence

import polars as pl

from ratchet.adapters.sources.chunks import RECORD
from ratchet.adapters.sources.tickets import TICKETS, limit_for, tickets_of
from ratchet.adapters.values.cells import detached
from ratchet.readers import ROW
from ratchet.readers.limits import CELL_BYTES

HEAD_RECORDS = 4096
SPREAD_RECORDS = 8192
DRAWN_SHARE = 0.99
"""A draw may give a few more records than it is meant to, so it aims at this share of the spread."""
MAX_SAMPLE_RECORDS = HEAD_RECORDS + SPREAD_RECORDS
MAX_SAMPLE_BYTES = 32 << 20
MAX_SHRINKING = 8
"""Long records make a sample smaller, but by no more than this factor."""


class Sampler:
    """Gives the same sample of the same records, however they are cut into batches."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._kept: list[pl.DataFrame] = []
        self._head = HEAD_RECORDS
        self._spread = SPREAD_RECORDS
        self._seen = 0
        self.limit = TICKETS
        """Below the head, a record is kept if its ticket is under this."""

    def add(self, batch: pl.DataFrame) -> None:
        """Take the next batch, which has ROW and RECORD."""
        if self._seen == 0:
            shrinking = _shrinking(batch)
            self._head //= shrinking
            self._spread //= shrinking
        self._seen += batch.height
        if self._seen > self._head + self._spread:
            limit = limit_for(self._seen - self._head, math.ceil(self._spread * DRAWN_SHARE))
            if limit < self.limit:
                self.limit = limit
                self._kept = [self._drawn(pl.concat(self._kept))] if self._kept else []
        self._kept.append(batch if self.limit == TICKETS else detached(self._drawn(batch)))

    def sample(self) -> pl.DataFrame:
        if not self._kept:
            return pl.DataFrame(schema={**dict.fromkeys(self._keys, pl.String), ROW: pl.Int64, RECORD: pl.Int64})
        return pl.concat(self._kept).rechunk()

    def _drawn(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows[((rows[RECORD] <= self._head) | is_in_spread(rows, self.limit)).arg_true()]


def is_in_spread(rows: pl.DataFrame, limit: int) -> pl.Series:
    """Tell which rows would be drawn even if they were not in the head. Only those stand for their file evenly."""
    return tickets_of(rows[RECORD] - 1) < limit


def thinning_step(records: int) -> int:
    """Return one in how many to keep of the sampled records of several files."""
    return math.ceil(records / MAX_SAMPLE_RECORDS)


def thinned(sample: pl.DataFrame, step: int) -> pl.DataFrame:
    """Return one row of every `step`. Their places vary, since the records of a file may take turns."""
    if step <= 1:
        return sample
    starts = pl.int_range(0, sample.height, step, dtype=pl.UInt64, eager=True)
    positions = starts + tickets_of(starts // step) * step // TICKETS
    return sample[positions.filter(positions < sample.height)]


def _shrinking(batch: pl.DataFrame) -> int:
    """Return how many times smaller the sample must be, judging by the length of the first records."""
    first = batch.head(100)
    record_bytes = sum(first.select(pl.col(pl.String).str.len_bytes().sum()).row(0)) // max(first.height, 1)
    record_bytes += batch.width * CELL_BYTES
    return min(1 + record_bytes * MAX_SAMPLE_RECORDS // MAX_SAMPLE_BYTES, MAX_SHRINKING)
