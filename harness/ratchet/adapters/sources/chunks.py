"""Chunks of a table for jobs to work on. In a chunk with a WEIGHT, a row stands for that many records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Generic, TypeVar

import polars as pl

from ratchet.readers import ROW

# No header can take these names: a reader never keeps a NUL.
RECORD, WEIGHT = "\0record", "\0weight"
MAX_DISTINCT, MAX_BYTES = 200_000, 32 << 20
PROBE_ROWS = 8192

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """Work on some columns, a chunk at a time. Each row of a chunk has the RECORD and ROW of its first record."""

    keys: tuple[str, ...]
    work: Callable[[pl.DataFrame], Result]
    cheap: bool = False
    """It takes less time for a cell than telling whether the cell has been seen before."""


def numbered(batches: Iterator[pl.DataFrame], first: int = 1) -> Iterator[pl.DataFrame]:
    for batch in batches:
        yield batch.with_columns(pl.int_range(first, first + batch.height, eager=True).alias(RECORD))
        first += batch.height


def records_in(chunk: pl.DataFrame, rows: pl.Series) -> int:
    """How many records the marked rows stand for."""
    return int(chunk[WEIGHT].filter(rows).sum() if WEIGHT in chunk else rows.sum())


def weights(chunk: pl.DataFrame) -> pl.Series:
    return chunk[WEIGHT] if WEIGHT in chunk else pl.ones(chunk.height, pl.Int64, eager=True)


class Census:
    """Counts a column's distinct cells for as long as there are few of them. Threads may share it."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.complete = True
        """No batch was turned down."""
        self._dictionary = pl.Categories.random()
        self._lock = Lock()
        self._tallies: list[pl.Series] = []
        self._small: list[pl.DataFrame] = []

    def take(self, batch: pl.DataFrame) -> bool:
        """False if the batch is the caller's to work on."""
        cells = batch[self.key]
        if batch.height <= PROBE_ROWS and sum(small.height for small in self._small) <= PROBE_ROWS:
            self._small.append(pl.DataFrame([cells, batch[RECORD], batch[ROW]]))
            return True
        if self.complete and self._is_few(cells):
            self._count(batch)
            return True
        self.complete = False
        return False

    def chunks(self) -> list[pl.DataFrame]:
        """All that it took."""
        if not self._tallies:
            return [pl.concat(self._small).sort(RECORD)] if self._small else []
        for small in self._small:
            self._count(small)
        cells = self._dictionary.to_series().alias(self.key)
        return [pl.DataFrame([cells, *self._tallies]).sort(RECORD)]

    def _is_few(self, cells: pl.Series) -> bool:
        if self._tallies:
            distinct, probe = len(self._tallies[0]), cells.head(100)
            return distinct <= MAX_DISTINCT and distinct * int(probe.str.len_bytes().sum()) <= MAX_BYTES * len(probe)
        probe = cells.head(PROBE_ROWS).replace("", None).drop_nulls()
        return probe.n_unique() <= 0.9 * len(probe) + 1

    def _count(self, batch: pl.DataFrame) -> None:
        # Only a large file gets here, and is worth this import.
        import numpy as np

        # The dictionary keeps its entries only while a column uses it, so one is kept too.
        self._coded = coded = batch[self.key].fill_null("").cast(pl.Categorical(self._dictionary))
        codes = coded.to_physical().to_numpy().astype(np.intp)
        with self._lock:
            known = [one.to_numpy() for one in self._tallies] or [np.zeros(0, np.int64)] * 3
            weight = np.bincount(codes, minlength=len(known[0]))
            first = np.full(len(weight), np.iinfo(np.int64).max)
            weight[: len(known[0])] += known[0]
            first[: len(known[1])] = known[1]
            rows = np.zeros(len(weight), np.int64)
            rows[: len(known[2])] = known[2]
            records = batch[RECORD].to_numpy()
            if records[0] < first.max():
                np.minimum.at(first, codes, records)
                here = (first >= records[0]) & (first <= records[-1])
                rows[here] = batch[ROW].to_numpy()[first[here] - records[0]]
            self._tallies = [pl.Series(WEIGHT, weight), pl.Series(RECORD, first), pl.Series(ROW, rows)]
