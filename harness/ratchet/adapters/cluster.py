"""Spreads a source's files over a Dask cluster. A worker runs the code that this machine would, on one file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions, OutputBatch
from ratchet.adapters.delivery.counts import ConversionCounts
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.data import DataFile, SourceData
from ratchet.adapters.sources.source import Source
from ratchet.workspace import progress
from ratchet.workspace.cache import Cache, code_version
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import InMemory

CONNECT_SECONDS = 10
Result = TypeVar("Result")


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
        with client:
            try:
                client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            except TimeoutError:
                raise SetupError(f"The scheduler at {address} has no workers.", f"dask worker {address}") from None
            yield cls(client)

    def count(self, sources: Iterable[Source]) -> None:
        """Fill the cache with each file's counts and sample, so that the evaluator reads nothing here."""
        work = [(source, part.file) for source in sources for part in source.parts if not source.is_scored(part)]
        results = self._map(_count, [FileTask.of(source, file) for source, file in work])
        for (source, file), (digest, entries) in zip(work, results, strict=True):
            file.take_digest(digest)
            source.cache.absorb(entries)

    def convert(self, source: Source, conversion: Conversion) -> Iterator[OutputBatch]:
        tasks = [FileTask.of(source, file) for file in source.data.files]
        for position, (batches, counts) in enumerate(self._map(_convert, tasks, conversion.options)):
            yield from (batch.placed(position, conversion.counts.records) for batch in batches)
            conversion.add_file(counts)

    def _map(self, work: Callable[..., Result], tasks: list[FileTask], *args: object) -> Iterator[Result]:
        """Yield results in order, running only a little ahead so that they do not pile up. Dask redoes lost work."""
        from distributed import KilledWorker  # noqa: PLC0415 - Dask is optional

        waiting = deque(tasks)
        ahead = 2 * max(sum(self._client.nthreads().values()), 1)
        running: deque[Any] = deque()
        for done, task in enumerate(tasks, 1):
            while waiting and len(running) < ahead:
                running.append(self._client.submit(partial(work, waiting.popleft(), *args), pure=False))
            try:
                yield running.popleft().result()
            except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
                cause = f"The cluster did not finish {task.location}: {error!r}."
                raise SetupError(cause, "see the workers' logs, and that each has Ratchet") from None
            progress.report("files", done / len(tasks))


def _count(task: FileTask) -> tuple[str, dict[str, bytes]]:
    with Cache.fresh() as cache:
        source = task.source(cache)
        source.load()
        return source.data.files[0].digest(), cache.entries()


def _convert(task: FileTask, options: ConversionOptions) -> tuple[list[OutputBatch], ConversionCounts]:
    source = task.source(Cache())
    conversion = Conversion(source.pipeline, options)
    return list(conversion.convert_source(source)), conversion.counts
