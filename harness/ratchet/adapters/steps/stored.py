"""Keeps the batches of a costly step, so that it runs once however often its table is read."""

import io
import tempfile
import weakref

import polars as pl

from ratchet.adapters.steps.base import Batches

MAX_BYTES_IN_MEMORY = 16 << 20


class StoredBatches:
    """Holds them in memory or, if they are large, in a file without a name, which even a kill cannot leave behind."""

    def __init__(self, batches: Batches) -> None:
        self._file = tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115 - It lives as long as this object.
        weakref.finalize(self, self._file.close)
        self._places: list[tuple[int, int]] = []
        for batch in batches:
            buffer = io.BytesIO()
            batch.write_ipc(buffer, compression="lz4")
            self._places.append((self._file.tell(), self._file.write(buffer.getvalue())))

    def __iter__(self) -> Batches:
        for start, size in self._places:
            self._file.seek(start)
            yield pl.read_ipc(self._file.read(size))
