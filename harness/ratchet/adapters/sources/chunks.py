"""The chunks of a table that jobs work on.

A chunk is a batch of records or, for a column that repeats itself, a row for each distinct cell. Every row has the
RECORD and the ROW of the first record that it stands for, and the rows are in that order.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Generic, TypeVar

import polars as pl

from ratchet.adapters.values.cells import filled_with
from ratchet.readers import ROW

# These names begin with a NUL so that they do not clash with a header.
RECORD = "\0record"
"""The column of record numbers. Unlike ROW, it counts only records."""
WEIGHT = "\0weight"
"""The column that says how many records a row stands for. Where it is absent, each row is one record."""

MAX_DISTINCT = 200_000
MAX_DISTINCT_BYTES = 32 << 20
MAX_DISTINCT_SHARE = 0.9
PROBE_ROWS = 8192

Result = TypeVar("Result")


@dataclass(frozen=True)
class ChunkJob(Generic[Result]):
    """Work on the columns with these keys, one chunk at a time."""

    keys: tuple[str, ...]
    work: Callable[[pl.DataFrame], Result]
    cheap: bool = False
    """Whether the work on a cell takes less time than finding out that the cell has been seen before."""


def with_record_numbers(batches: Iterator[pl.DataFrame], first: int = 1) -> Iterator[pl.DataFrame]:
    for batch in batches:
        yield batch.hstack([pl.int_range(first, first + batch.height, eager=True).alias(RECORD)])
        first += batch.height


def weights(chunk: pl.DataFrame) -> pl.Series:
    """Return how many records each row stands for."""
    return chunk[WEIGHT] if WEIGHT in chunk else filled_with(1, pl.Int64(), chunk.height)


class DistinctCounter:
    """Counts the distinct cells of a column for as long as there are few of them. Threads may share it."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.is_complete = True
        """Whether it has accepted every batch."""
        self._categories = pl.Categories.random()
        self._lock = Lock()
        self._counts = pl.DataFrame(schema=dict.fromkeys((WEIGHT, RECORD, ROW), pl.Int64))
        """A row for each of the categories."""
        self._small_batches: list[pl.DataFrame] = []
        """These are not worth counting unless a large one follows."""

    def accept(self, batch: pl.DataFrame) -> bool:
        """Take a batch of consecutive records, or return False if the caller must work on it."""
        waiting = sum(small.height for small in self._small_batches)
        if batch.height <= PROBE_ROWS and waiting <= PROBE_ROWS:
            self._small_batches.append(pl.DataFrame([batch[self.key], batch[RECORD], batch[ROW]]))
            return True
        if self.is_complete and self._has_few_distinct(batch[self.key]):
            self._count(batch)
            return True
        self.is_complete = False
        return False

    def finish(self) -> pl.DataFrame | None:
        """Return one chunk for all the batches that it accepted, or None if there were none."""
        if self._counts.is_empty():
            return pl.concat(self._small_batches).sort(RECORD) if self._small_batches else None
        while self._small_batches:
            self._count(self._small_batches.pop())
        cells = self._categories.to_series().alias(self.key)
        return pl.DataFrame([cells, *self._counts]).sort(RECORD)

    def _has_few_distinct(self, cells: pl.Series) -> bool:
        distinct = self._counts.height
        if distinct == 0:
            probe = cells.head(PROBE_ROWS).replace("", None).drop_nulls()
            return probe.n_unique() <= MAX_DISTINCT_SHARE * len(probe) + 1
        probe = cells.head(100)
        mean_bytes = int(probe.str.len_bytes().sum()) / len(probe)
        return distinct <= MAX_DISTINCT and distinct * mean_bytes <= MAX_DISTINCT_BYTES

    def _count(self, batch: pl.DataFrame) -> None:
        import numpy as np  # noqa: PLC0415 - slow to import, and only large files get here

        coded = batch[self.key].fill_null("").cast(pl.Categorical(self._categories))
        self._keep_alive = coded  # The categories are forgotten once no series uses them.
        codes = coded.to_physical().to_numpy().astype(np.intp)
        records = batch[RECORD].to_numpy()
        with self._lock:
            known = self._counts.height
            counts = np.bincount(codes, minlength=known)
            first_records = np.full(len(counts), np.iinfo(np.int64).max)
            first_rows = np.zeros(len(counts), np.int64)
            counts[:known] += self._counts[WEIGHT].to_numpy()
            first_records[:known] = self._counts[RECORD].to_numpy()
            first_rows[:known] = self._counts[ROW].to_numpy()
            # Batches come in any order. Most have no cell that was not seen in an earlier record.
            if records[0] < first_records.max():
                np.minimum.at(first_records, codes, records)
                is_first_here = (first_records >= records[0]) & (first_records <= records[-1])
                first_rows[is_first_here] = batch[ROW].to_numpy()[first_records[is_first_here] - records[0]]
            self._counts = pl.DataFrame({WEIGHT: counts, RECORD: first_records, ROW: first_rows})
