"""One file of a source, read in as few passes as the cache allows."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Generic, TypeVar

import polars as pl

from ratchet import progress
from ratchet.adapters.data import File
from ratchet.adapters.reading import Column, ReadOptions, Skipped, Table, open_table
from ratchet.cache import Cache, fingerprint
from ratchet.models import Frozen
from ratchet.threads import in_order

# No header can take these names: a reader never keeps a NUL.
RECORD, WEIGHT = "\0record", "\0weight"
SAMPLE_HEAD, SAMPLE_SPREAD = 4096, 8192
MOST_DISTINCT = 200_000
PROBE_ROWS = 8192

Keys = tuple[str, ...]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """Work on some columns, a chunk at a time and in any order.

    A row of a chunk stands for WEIGHT records with those cells, of which RECORD is the first.
    """

    keys: Keys
    work: Callable[[pl.DataFrame], Result]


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
        return self._known_outline or self._survey()[0]

    @property
    def sample(self) -> pl.DataFrame:
        """The first records and an even spread of the rest, each with its RECORD."""
        return self._survey()[1]

    def sweep(self, jobs: Sequence[Job[Result]]) -> list[list[Result]]:
        """For each job, the results of its chunks. The file is read at most once."""
        outline = self._known_outline
        if outline and outline.records <= SAMPLE_HEAD + SAMPLE_SPREAD:
            return [[job.work(_grouped(self.sample, job.keys))] for job in jobs]
        known = {keys: self._frame(fingerprint("distinct", self.key, keys)) for keys in {job.keys for job in jobs}}
        unread = [job for job in jobs if known[job.keys] is None]
        fresh = iter(self._read(unread, survey=outline is None) if unread else [])
        return [next(fresh) if (table := known[job.keys]) is None else [job.work(table)] for job in jobs]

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

    def _survey(self) -> tuple[Outline, pl.DataFrame]:
        if self._surveyed is None:
            outline, sample = self._known_outline, self._frame(fingerprint("sample", self.key))
            if outline is not None and sample is not None:
                self._surveyed = outline, sample
            else:
                self._read([], survey=True)
        assert self._surveyed
        return self._surveyed

    def _read(self, jobs: Sequence[Job[Result]], *, survey: bool) -> list[list[Result]]:
        """One pass. Columns that repeat themselves are gathered, so that each distinct value is worked on once."""
        table, self._opened = self._opened or self.open(), None
        results: list[list[Result]] = [[] for _ in jobs]
        by_keys: dict[Keys, list[int]] = defaultdict(list)
        for index, job in enumerate(jobs):
            by_keys[job.keys].append(index)
        gathered: dict[Keys, list[pl.DataFrame]] = {keys: [] for keys in by_keys}
        scattered: set[Keys] = set()

        def work(keys: Keys, chunk: pl.DataFrame) -> None:
            for index in by_keys[keys]:
                results[index].append(jobs[index].work(chunk))

        def split(batch: pl.DataFrame) -> dict[Keys, pl.DataFrame]:
            repeating = {keys: _grouped(batch, keys) for keys in by_keys if _repeats(batch, keys)}
            for keys in by_keys.keys() - repeating.keys():
                scattered.add(keys)
                work(keys, batch.select(*map(pl.selectors.by_name, keys), RECORD, pl.lit(1, pl.UInt32).alias(WEIGHT)))
            return repeating

        needed = list(dict.fromkeys(key for keys in by_keys for key in keys)) or [table.columns[0].key]
        batches = self._surveying(table) if survey else numbered(table.batches(needed, checked=True))
        for repeating in in_order(split, batches):
            progress.report(self.file.name, table.progress)
            for keys, chunk in repeating.items():
                gathered[keys].append(chunk)
                if sum(chunk.height for chunk in gathered[keys]) > 2 * MOST_DISTINCT:
                    gathered[keys] = [_merged(gathered[keys], keys)]
                    if gathered[keys][0].height > MOST_DISTINCT:
                        scattered.add(keys)
                        work(keys, gathered[keys].pop())
        self.file.require_unchanged()
        for keys, chunks in gathered.items():
            if chunks:
                work(keys, distinct := _merged(chunks, keys))
                if keys not in scattered and self.outline.records > SAMPLE_HEAD + SAMPLE_SPREAD:
                    self._keep(fingerprint("distinct", self.key, keys), distinct)
        return results

    def _surveying(self, table: Table) -> Iterator[pl.DataFrame]:
        """Passes the whole table on, and takes its outline and its sample on the way."""
        keys = [column.key for column in table.columns]
        sample = pl.DataFrame(schema={**dict.fromkeys(keys, pl.String), RECORD: pl.Int64})
        filled = dict.fromkeys(keys, 0)
        records = 0
        for batch in numbered(table.batches()):
            stride = _stride(records + batch.height)
            head = max(SAMPLE_HEAD - records, 0)
            start = head + -(records + head) % stride
            rows = [*range(min(head, batch.height)), *range(start, batch.height, stride)]
            kept = sample.filter((pl.col(RECORD) <= SAMPLE_HEAD) | ((pl.col(RECORD) - 1) % stride == 0))
            sample = pl.concat([kept, _copied(batch[rows], keys)]) if rows else kept
            for key in keys:
                filled[key] += int((batch[key] != "").sum())
            records += batch.height
            yield batch
        self.file.require_unchanged()
        outline = Outline(records=records, filled=filled, skipped=table.skipped)
        self._surveyed = outline, sample.rechunk()
        self._keep(fingerprint("sample", self.key), sample)
        self._cache.save(fingerprint("outline", self.key), outline)

    def _frame(self, key: str) -> pl.DataFrame | None:
        data = self._cache.get(key)
        return None if data is None else pl.DataFrame.deserialize(io.BytesIO(data))

    def _keep(self, key: str, frame: pl.DataFrame) -> None:
        if self._cache.folder:
            self._cache.put(key, frame.serialize())


def numbered(batches: Iterator[pl.DataFrame], first: int = 1) -> Iterator[pl.DataFrame]:
    for batch in batches:
        yield batch.with_columns(pl.int_range(first, first + batch.height, eager=True).alias(RECORD))
        first += batch.height


def _stride(records: int) -> int:
    """A power of two, so that a longer file's spread is part of a shorter one's, however it was cut into batches."""
    stride = 1
    while records - SAMPLE_HEAD > stride * SAMPLE_SPREAD:
        stride *= 2
    return stride


def _copied(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Rows taken from a batch point into its buffers, and would keep the whole file in memory."""
    return rows.with_columns(rows[key] + "" for key in keys)


def _repeats(batch: pl.DataFrame, keys: Keys) -> bool:
    probe = batch.head(PROBE_ROWS)
    return all(probe[key].n_unique() <= 0.9 * (probe.height - probe[key].null_count()) + 1 for key in keys)


def _grouped(batch: pl.DataFrame, keys: Keys) -> pl.DataFrame:
    totals = pl.col(RECORD).min(), pl.len().alias(WEIGHT)
    return batch.group_by(pl.selectors.by_name(keys)).agg(totals) if keys else batch.select(totals)


def _merged(chunks: list[pl.DataFrame], keys: Keys) -> pl.DataFrame:
    totals = pl.col(RECORD).min(), pl.col(WEIGHT).sum()
    chunk = pl.concat(chunks)
    merged = chunk.group_by(pl.selectors.by_name(keys)).agg(totals) if keys else chunk.select(totals)
    return _copied(merged, keys)
