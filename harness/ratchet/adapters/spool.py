"""Keeps a stream of values in a temporary file, so that it can pass between machines a block at a time."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

BLOCK_BYTES = 8 << 20


class Spool:
    """Its file has no name, so nothing of it outlasts this object, even in a process that is killed."""

    def __init__(self, folder: str | None = None) -> None:
        self._file = tempfile.TemporaryFile(prefix="ratchet-", dir=folder)  # noqa: SIM115 - the next line closes it
        self.close = weakref.finalize(self, self._file.close)

    def add_values(self, values: Iterable[object]) -> None:
        for value in values:
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()

    def read_block(self, offset: int) -> tuple[bytes, bool]:
        """Return the block that starts at this offset, and whether more follow."""
        descriptor = self._file.fileno()
        block = os.pread(descriptor, BLOCK_BYTES, offset)
        return block, offset + len(block) < os.fstat(descriptor).st_size

    def add_block(self, block: bytes) -> None:
        """Append the next block of another spool."""
        self._file.write(block)

    def values(self) -> Iterator[Any]:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while self._file.tell() < size:
            yield pickle.load(self._file)
