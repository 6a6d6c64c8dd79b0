"""Writes Parquet while records are still being converted. polars cannot append to a file, but it can pull frames."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue

import polars as pl
from polars.io.plugins import register_io_source

MAX_WAITING_FRAMES = 4
POLL_SECONDS = 0.1


class ParquetStream:
    def __init__(self, path: Path, schema: pl.Schema) -> None:
        self._waiting: Queue[pl.DataFrame | None] = Queue(MAX_WAITING_FRAMES)
        """The frames that polars has yet to take. None ends the file."""
        self._path = path
        self._schema = schema
        self._writing: Future[None] | None = None

    def write(self, frame: pl.DataFrame) -> None:
        """Add records. Raise whatever has stopped the writing, such as a full disk."""
        self._hand_over(frame)

    def finish(self) -> None:
        """Wait until the file is complete, and raise whatever has kept it from that."""
        self._hand_over(None).result()

    def stop(self) -> None:
        """End the writing at once, whatever has become of the file."""
        with suppress(Empty):
            while True:
                self._waiting.get_nowait()
        self._waiting.put(None)
        if self._writing:
            self._writing.exception()

    def _hand_over(self, frame: pl.DataFrame | None) -> Future[None]:
        """Wait for room in the queue, and return the writing. Raise its error if it has ended, and so makes no room."""
        # The thread starts only here, where the caller is sure to `stop` it even after Ctrl-C.
        writing = self._writing = self._writing or self._start()
        while not writing.done():
            with suppress(Full):
                self._waiting.put(frame, timeout=POLL_SECONDS)
                return writing
        writing.result()
        return writing

    def _start(self) -> Future[None]:
        frames = register_io_source(self._frames, schema=self._schema, validate_schema=True)
        pool = ThreadPoolExecutor(1)
        writing = pool.submit(_sink, frames, self._path)
        pool.shutdown(wait=False)
        return writing

    def _frames(self, *_: object) -> Iterator[pl.DataFrame]:
        while (frame := self._waiting.get()) is not None:
            yield frame


def _sink(frames: pl.LazyFrame, path: Path) -> None:
    try:
        frames.sink_parquet(path)
    except pl.exceptions.ComputeError as error:
        # polars reports a full disk as a fault of the format.
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1])), str(path)) from None
        raise
