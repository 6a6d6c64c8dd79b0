"""Keeps in memory the tables whose rules are being chosen, so that onboarding parses a file once."""

import math
import weakref
from collections.abc import Iterator
from threading import RLock

import polars as pl

from ratchet.readers.limits import CELL_BYTES
from ratchet.workspace.threads import WORKERS

MAX_BYTES = 600 << 20
MAX_SLICE_ROWS = 200_000


class KeptTables:
    """Tables by the digest that names them. The oldest make room for a new one. Threads may share it."""

    def __init__(self) -> None:
        self._tables: dict[str, pl.DataFrame] = {}
        self._bytes = 0
        self._lock = RLock()

    def get(self, key: str) -> pl.DataFrame | None:
        return self._tables.get(key)

    def batches(self, key: str) -> Iterator[pl.DataFrame] | None:
        """Return a table in at least a batch for each core, or None if it is not kept."""
        table = self.get(key)
        return None if table is None else table.iter_slices(min(MAX_SLICE_ROWS, math.ceil(table.height / WORKERS)))

    def put(self, key: str, table: pl.DataFrame, owner: object) -> None:
        """Keep a table for no longer than its owner lives."""
        with self._lock:
            self._drop(key)
            self._tables[key] = table
            self._bytes += _size(table)
        weakref.finalize(owner, self._drop, key)
        self.make_room(0)

    def make_room(self, needed: int) -> None:
        with self._lock:
            while self._tables and self._bytes + needed > MAX_BYTES:
                self._drop(next(iter(self._tables)))

    def _drop(self, key: str) -> None:
        with self._lock:
            if (table := self._tables.pop(key, None)) is not None:
                self._bytes -= _size(table)


kept_tables = KeptTables()


class Keeper:
    """Takes the batches of one table, for as long as all of them can be expected to fit."""

    def __init__(self) -> None:
        self._batches: list[pl.DataFrame] = []
        self._bytes = 0
        self._fits = True

    def add(self, batch: pl.DataFrame, progress: float) -> None:
        """`progress` is the share of the file that has been read, or 0 if the reader cannot tell yet."""
        self._bytes += _size(batch)
        # A reader's progress may lag by a batch.
        self._fits &= self._bytes <= MAX_BYTES * min(1, 2 * progress or 1)
        if self._fits:
            self._batches.append(batch)
            kept_tables.make_room(self._bytes)
        else:
            self._batches.clear()

    def table(self) -> pl.DataFrame | None:
        return pl.concat(self._batches) if self._batches else None


def _size(frame: pl.DataFrame) -> int:
    return int(frame.estimated_size()) + frame.height * frame.width * CELL_BYTES
