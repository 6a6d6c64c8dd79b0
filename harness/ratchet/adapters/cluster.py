"""Spreads a source's files over a Dask cluster. A worker runs the code that this machine would, on one file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions, OutputBatch
from ratchet.adapters.delivery.counts import ConversionCounts
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.data import DataFile, SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.spool import Spool
from ratchet.workspace import progress
from ratchet.workspace.cache import Cache, code_version
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import InMemory

CONNECT_SECONDS = 10
LOST_SECONDS = 60
"""How long to wait for a worker to send a block, or for one to join a cluster that has lost them all."""
POLL_SECONDS = 2
MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class FileTask:
    """One file, with all that a worker needs for it. A worker has no workspace."""

    evaluator: str
    name: str
    location: str
    size: object
    adapter: Adapter
    schema: Schema
    loaded: InMemory

    @classmethod
    def of(cls, source: Source, file: DataFile) -> "FileTask":
        loaded = InMemory({path: data for path in source.governed if (data := source.files.read(path)) is not None})
        return cls(code_version(), source.name, file.location, file.size, source.adapter, source.schema, loaded)

    def source(self, cache: Cache) -> Source:
        if code_version() != self.evaluator:
            versions = f"evaluator {code_version()}, and this machine {self.evaluator}"
            raise SetupError(f"A worker has {versions}.", "install the same versions of Ratchet and its libraries")
        data = SourceData.at(self.location, cache)
        if [file.size for file in data.files] != [self.size]:
            raise InputError(f"A worker sees another file at {self.location}.", "put it where all machines share it")
        return Source(self.name, data, self.adapter, self.schema, self.loaded, cache)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @classmethod
    @contextmanager
    def connect(cls, address: str | None) -> Iterator["Cluster | None"]:
        if address is None:
            yield None
            return
        try:
            from distributed import Client  # noqa: PLC0415 - Dask is optional
        except ImportError:
            raise SetupError("--cluster needs Dask.", "install Ratchet's [cluster] extra") from None
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SetupError(f"There is no Dask scheduler at {address}: {error}.", "check the address") from None
        # The handle of an actor takes the current client for its own.
        with client, client.as_current():
            try:
                client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            except TimeoutError:
                raise SetupError(f"The scheduler at {address} has no workers.", f"dask worker {address}") from None
            yield cls(client)

    def count(self, sources: Iterable[Source]) -> None:
        """Fill the cache with each file's counts and sample, so that the evaluator reads nothing here."""
        work = [(source, part.file) for source in sources for part in source.parts if not source.is_scored(part)]
        tasks = [FileTask.of(source, file) for source, file in work]
        for (source, file), future in zip(work, self._started(partial(self._submit, _count), tasks), strict=True):
            digest, entries = self._wait_for(future, file)
            file.take_digest(digest)
            source.cache.absorb(entries)

    def convert(self, source: Source, conversion: Conversion) -> Iterator[OutputBatch]:
        """Yield the batches of each file in turn. Only a few are in memory at a time, here or on a worker."""
        start = partial(self._submit, partial(ConvertedFile, conversion.options), actor=True)
        tasks = [FileTask.of(source, file) for file in source.data.files]
        for position, future in enumerate(self._started(start, tasks)):
            file = source.data.files[position]
            with closing(self._fetch(future, partial(start, tasks[position]), file)) as spool:
                for value in spool.values():
                    if isinstance(value, ConversionCounts):
                        conversion.add_file(value)
                    else:
                        yield value.placed(position, conversion.counts.records)
            file.require_unchanged()

    def _submit(self, work: Callable[[FileTask], object], task: FileTask, *, actor: bool = False) -> Any:
        return self._client.submit(partial(work, task), pure=False, actor=actor)

    def _started(self, start: Callable[[FileTask], Any], tasks: list[FileTask]) -> Iterator[Any]:
        """Yield the future of each task in order, starting only a few ahead so that results do not pile up."""
        waiting = deque(tasks)
        ahead = 2 * max(sum(self._client.nthreads().values()), 1)
        running: deque[Any] = deque()
        for done in range(1, len(tasks) + 1):
            while waiting and len(running) < ahead:
                running.append(start(waiting.popleft()))
            yield running.popleft()
            progress.report("files", done / len(tasks))

    def _wait_for(self, future: Any, file: DataFile) -> Any:
        """Return a task's result. If its worker is lost in the middle of it, Dask gives it to another."""
        from distributed import KilledWorker, wait  # noqa: PLC0415 - Dask is optional

        try:
            while not future.done():
                with suppress(TimeoutError):
                    wait(future, timeout=POLL_SECONDS)
                if not future.done():
                    self._require_workers(file)
            return future.result()
        except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
            raise _unfinished(file, repr(error)) from None

    def _require_workers(self, file: DataFile) -> None:
        try:
            self._client.wait_for_workers(1, timeout=LOST_SECONDS)
        except TimeoutError:
            raise _unfinished(file, "it has no workers left") from None

    def _fetch(self, future: Any, restart: Callable[[], Any], file: DataFile) -> Spool:
        """Copy a converted file from its worker. If that worker is lost, have another convert the file again.

        No record is used before all have arrived, so two conversions of one file are never mixed.
        """
        for attempt in range(MAX_ATTEMPTS):
            if attempt:
                future = restart()
            try:
                return _copy(self._wait_for(future, file))
            except (OSError, RuntimeError) as error:
                # These are what Dask raises for a lost actor, and a full disk raises the first.
                problem = repr(error)
        raise _unfinished(file, problem)


class ConvertedFile(Spool):
    """A file's batches and then its counts, on a worker's own disk.

    It is a Dask actor, so it stays on that worker, which drops it once the client is done with it or is gone.
    """

    def __init__(self, options: ConversionOptions, task: FileTask) -> None:
        from distributed import get_worker  # noqa: PLC0415 - Dask is optional

        super().__init__(get_worker().local_directory)
        source = task.source(Cache())
        conversion = Conversion(source.pipeline, options)
        self.add_values(conversion.convert_source(source))
        self.add_values([conversion.counts])


def _copy(converted: Any) -> Spool:
    """Copy the spool of a `ConvertedFile` to this machine, through the handle of its actor."""
    spool = Spool()
    offset = 0
    has_more = True
    while has_more:
        block, has_more = converted.read_block(offset).result(timeout=LOST_SECONDS)
        spool.add_block(block)
        offset += len(block)
    return spool


def _count(task: FileTask) -> tuple[str, dict[str, bytes]]:
    with Cache.fresh() as cache:
        source = task.source(cache)
        source.load()
        return source.data.files[0].digest(), cache.entries()


def _unfinished(file: DataFile, why: str) -> SetupError:
    return SetupError(
        f"The cluster did not finish {file.location}: {why}.",
        "see the workers' logs, that each has Ratchet, and that the temporary folders there and here have room",
    )
