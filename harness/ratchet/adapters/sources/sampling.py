"""Takes a bounded sample of a file while it is read: its first records, and an even spread of the rest."""

import math
from collections.abc import Sequence

import polars as pl

from ratchet.adapters.sources.chunks import RECORD
from ratchet.adapters.sources.kept_tables import CELL_BYTES
from ratchet.readers import ROW

HEAD_RECORDS = 4096
SPREAD_RECORDS = 8192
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
        self._stride = 1
        """Below the head, one record in this many is kept."""

    def add(self, batch: pl.DataFrame) -> None:
        """Take the next batch, which has ROW and RECORD."""
        if self._seen == 0:
            shrinking = _shrinking(batch)
            self._head //= shrinking
            self._spread //= shrinking
        self._make_room(self._seen + batch.height)
        if self._stride == 1:
            self._kept.append(batch)
        else:
            self._kept.append(_copy(batch[self._positions_to_keep(batch.height)]))
        self._seen += batch.height

    def sample(self) -> pl.DataFrame:
        if not self._kept:
            return pl.DataFrame(schema={**dict.fromkeys(self._keys, pl.String), ROW: pl.Int64, RECORD: pl.Int64})
        return pl.concat(self._kept).rechunk()

    def _make_room(self, records: int) -> None:
        """Double the stride until the spread of so many records fits. The new spread is a part of the old one."""
        old_stride = self._stride
        while records - self._head > self._stride * self._spread:
            self._stride *= 2
        if self._stride > old_stride and self._kept:
            is_kept = (pl.col(RECORD) <= self._head) | ((pl.col(RECORD) - 1) % self._stride == 0)
            self._kept = [pl.concat(self._kept).filter(is_kept)]

    def _positions_to_keep(self, height: int) -> list[int]:
        in_head = min(max(self._head - self._seen, 0), height)
        next_on_stride = math.ceil((self._seen + in_head) / self._stride) * self._stride
        return [*range(in_head), *range(next_on_stride - self._seen, height, self._stride)]


def thin_together(samples: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Thin the samples of several files evenly, so that together they are about as large as one may be."""
    step = thinning_step(sum(sample.height for sample in samples))
    return [thinned(sample, step) for sample in samples]


def thinning_step(records: int) -> int:
    """Return one in how many to keep of the sampled records of several files."""
    # One file's sample can hold one record over the limit, and is left as it is.
    return math.ceil(records / (MAX_SAMPLE_RECORDS + 1))


def thinned(sample: pl.DataFrame, step: int) -> pl.DataFrame:
    return sample[pl.int_range(0, sample.height, step, dtype=pl.UInt32, eager=True)] if step > 1 else sample


def _shrinking(batch: pl.DataFrame) -> int:
    """Return how many times smaller the sample must be, judging by the length of the first records."""
    first = batch.head(100)
    record_bytes = sum(first.select(pl.col(pl.String).str.len_bytes().sum()).row(0)) // max(first.height, 1)
    record_bytes += batch.width * CELL_BYTES
    return min(1 + record_bytes * MAX_SAMPLE_RECORDS // MAX_SAMPLE_BYTES, MAX_SHRINKING)


def _copy(rows: pl.DataFrame) -> pl.DataFrame:
    # Rows that are taken from a batch point into its buffers, and would keep the whole file in memory.
    return pl.DataFrame.deserialize(rows.serialize())
