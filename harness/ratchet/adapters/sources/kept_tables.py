"""Keeps in memory the tables that were read before their rules were known, so that onboarding parses a file once."""

import math
from collections.abc import Iterator
from threading import Lock

import polars as pl

from ratchet.workspace.threads import WORKERS

MAX_KEPT_BYTES = 600 << 20
CELL_BYTES = 16
"""What polars takes for a cell besides its text. Its own estimate leaves this out."""
MAX_SLICE_ROWS = 200_000


class KeptTables:
    """Tables by the digest that names them. The oldest make room for a new one. Threads may share it."""

    def __init__(self) -> None:
        self._tables: dict[str, pl.DataFrame] = {}
        self._bytes = 0
        self._lock = Lock()

    def get(self, key: str) -> pl.DataFrame | None:
        return self._tables.get(key)

    def batches(self, key: str) -> Iterator[pl.DataFrame] | None:
        """Return a table in at least a batch for each core, or None if it is not kept."""
        table = self.get(key)
        return None if table is None else table.iter_slices(min(MAX_SLICE_ROWS, math.ceil(table.height / WORKERS)))

    def put(self, key: str, table: pl.DataFrame) -> None:
        with self._lock:
            if key not in self._tables:
                self._tables[key] = table
                self._bytes += _size(table)
        self.make_room(0)

    def make_room(self, needed: int) -> None:
        with self._lock:
            while self._tables and self._bytes + needed > MAX_KEPT_BYTES:
                self._bytes -= _size(self._tables.pop(next(iter(self._tables))))


kept_tables = KeptTables()


class Keeper:
    """Takes the batches of one table, for as long as all of them can be expected to fit."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._batches: list[pl.DataFrame] = []
        self._bytes = 0
        self._fits = True

    def add(self, batch: pl.DataFrame, progress: float) -> None:
        """`progress` is the share of the file that has been read, or 0 if the reader cannot tell yet."""
        self._bytes += _size(batch)
        # A reader's progress may lag by a batch.
        self._fits &= self._bytes <= MAX_KEPT_BYTES * min(1, 2 * progress or 1)
        if self._fits:
            self._batches.append(batch)
            kept_tables.make_room(self._bytes)
        else:
            self._batches.clear()

    def finish(self) -> None:
        if self._batches:
            kept_tables.put(self._key, pl.concat(self._batches))


def _size(frame: pl.DataFrame) -> int:
    return int(frame.estimated_size()) + frame.height * frame.width * CELL_BYTES
