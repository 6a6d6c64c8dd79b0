"""One file of a source, read in as few passes as the cache allows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath

import polars as pl

from ratchet.adapters.sources.chunks import RECORD, WEIGHT, Census, Job, Result, numbered
from ratchet.adapters.sources.data import File
from ratchet.readers import ROW, Column, ReadOptions, Skipped, Table, open_table
from ratchet.workspace import progress
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.models import Frozen
from ratchet.workspace.threads import in_order

SAMPLE_HEAD, SAMPLE_SPREAD = 4096, 8192
SAMPLE_BYTES, MAX_THINNING = 32 << 20, 8


class Header(Frozen):
    columns: list[Column]
    typed: bool


class Outline(Frozen):
    """What one full read shows. That it exists says that these bytes passed the reader's checks."""

    records: int
    filled: dict[str, int]
    """By column, the cells that hold anything."""
    skipped: list[Skipped]


class Part:
    def __init__(self, file: File, options: ReadOptions, wanted: list[list[str]], cache: Cache) -> None:
        self.file = file
        self._options, self._wanted, self._cache = options, wanted, cache
        self._opened: Table | None = None
        self._surveyed: tuple[Outline, pl.DataFrame] | None = None

    def learn_from(self, other: "Part") -> None:
        """Takes over what was read of the same table under another adapter."""
        if other._surveyed and other.key == self.key:
            self._surveyed = other._surveyed

    def open(self) -> Table:
        return open_table(self.file.path, self._options, self._wanted)

    @cached_property
    def header(self) -> Header:
        def read() -> Header:
            table = self._opened = self.open()
            self.file.require_unchanged()
            return Header(columns=table.columns, typed=table.typed)

        return self._cache.value(self._header_key, Header, read)

    @cached_property
    def key(self) -> str:
        """Names the table that these bytes give. The wanted columns matter only where they pick a layout."""
        return fingerprint(self._reading, [column.key for column in self.header.columns])

    @property
    def is_known(self) -> bool:
        """Whether the cache can give the header and the outline with no look at the file's bytes."""
        return bool(self.file.known_digest and self._cache.get(self._header_key) and self._known_outline)

    @property
    def outline(self) -> Outline:
        return self._known_outline or self.survey()[0]

    @property
    def sample(self) -> pl.DataFrame:
        """The first records and an even spread of the rest, each with its RECORD and ROW."""
        return self.survey()[1]

    def sweep(self, jobs: Sequence[Job[Result]]) -> list[list[Result]]:
        """For each job, the results of its chunks. The file is read at most once."""
        outline = self._known_outline
        if outline and outline.records <= SAMPLE_HEAD + SAMPLE_SPREAD and outline.records == self.sample.height:
            return [[job.work(self.sample)] if outline.records else [] for job in jobs]
        known = [self._frame(fingerprint("distinct", self.key, job.keys)) for job in jobs]
        unread = [job for job, table in zip(jobs, known, strict=True) if table is None]
        fresh = iter(self._read(unread, survey=outline is None) if unread else [])
        return [next(fresh) if table is None else [job.work(table)] for job, table in zip(jobs, known, strict=True)]

    @cached_property
    def _reading(self) -> str:
        return fingerprint(
            self.file.digest, PurePath(self.file.name).suffixes[-2:], self._options.model_dump(mode="json")
        )

    @property
    def _header_key(self) -> str:
        return fingerprint("header", self._reading, self._wanted)

    @property
    def _known_outline(self) -> Outline | None:
        return self._surveyed[0] if self._surveyed else self._cache.load(fingerprint("outline", self.key), Outline)

    def survey(self) -> tuple[Outline, pl.DataFrame]:
        if self._surveyed is None:
            outline, sample = self._known_outline, self._frame(fingerprint("sample", self.key))
            if outline is not None and sample is not None:
                self._surveyed = outline, sample
            else:
                self._read([], survey=True)
        assert self._surveyed
        return self._surveyed

    def _read(self, jobs: Sequence[Job[Result]], *, survey: bool) -> list[list[Result]]:
        """One pass. A column that repeats itself is counted first, so that each distinct cell is worked on once."""
        table, self._opened = self._opened or self.open(), None
        censuses = {job.keys: Census(job.keys[0]) for job in jobs if len(job.keys) == 1 and not job.cheap}

        def work(batch: pl.DataFrame) -> list[list[Result]]:
            taken = {keys for keys, census in censuses.items() if census.take(batch)}
            return [[] if job.keys in taken else [job.work(batch)] for job in jobs]

        needed = list(dict.fromkeys(key for job in jobs for key in job.keys))
        batches = self._surveying(table) if survey else numbered(table.numbered_batches(needed, checked=True))
        results: list[list[Result]] = [[] for _ in jobs]
        for found in in_order(work, batches):
            progress.report(self.file.name, table.progress)
            for so_far, more in zip(results, found, strict=True):
                so_far += more
        self.file.require_unchanged()
        for keys, census in censuses.items():
            for chunk in census.chunks():
                for job, so_far in zip(jobs, results, strict=True):
                    so_far += [job.work(chunk)] if job.keys == keys else []
                if census.complete and WEIGHT in chunk:
                    self._keep(fingerprint("distinct", self.key, keys), chunk)
        return results

    def _surveying(self, table: Table) -> Iterator[pl.DataFrame]:
        """Passes the whole table on, and takes its outline and its sample on the way."""
        keys = [column.key for column in table.columns]
        pieces = [pl.DataFrame(schema={**dict.fromkeys(keys, pl.String), ROW: pl.Int64, RECORD: pl.Int64})]
        filled = dict.fromkeys(keys, 0)
        records = first = spread = 0
        for batch in numbered(table.numbered_batches()):
            if not records:
                first, spread = _sample_size(batch)
            stride = _stride(records + batch.height - first, spread)
            if stride > _stride(records - first, spread):
                kept = (pl.col(RECORD) <= first) | ((pl.col(RECORD) - 1) % stride == 0)
                pieces = [pl.concat(pieces).filter(kept)]
            head = min(max(first - records, 0), batch.height)
            rows = [*range(head), *range(head + -(records + head) % stride, batch.height, stride)]
            pieces += [_copied(batch[rows]) if stride > 1 else batch]
            for key in keys:
                filled[key] += int((batch[key] != "").sum())
            records += batch.height
            yield batch
        self.file.require_unchanged()
        outline, sample = Outline(records=records, filled=filled, skipped=table.skipped), pl.concat(pieces).rechunk()
        self._surveyed = outline, sample
        self._keep(fingerprint("sample", self.key), sample)
        self._cache.save(fingerprint("outline", self.key), outline)

    def _frame(self, key: str) -> pl.DataFrame | None:
        data = self._cache.get(key)
        return None if data is None else pl.DataFrame.deserialize(data)

    def _keep(self, key: str, frame: pl.DataFrame) -> None:
        if self._cache.folder:
            self._cache.put(key, frame.serialize())


def _sample_size(batch: pl.DataFrame) -> tuple[int, int]:
    """The head and the spread, which are smaller where the first records are long."""
    start = batch.head(100).drop(RECORD, ROW)
    size = sum(int(cells.str.len_bytes().sum()) for cells in start) // max(start.height, 1)
    thinning = min(1 + size * (SAMPLE_HEAD + SAMPLE_SPREAD) // SAMPLE_BYTES, MAX_THINNING)
    return SAMPLE_HEAD // thinning, SAMPLE_SPREAD // thinning


def _stride(records: int, spread: int) -> int:
    """A power of two, so that a longer file's spread is part of a shorter one's, however it was cut into batches."""
    stride = 1
    while records > stride * spread:
        stride *= 2
    return stride


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows taken from a batch point into its buffers, and would keep the whole file in memory."""
    return pl.DataFrame.deserialize(rows.serialize())
