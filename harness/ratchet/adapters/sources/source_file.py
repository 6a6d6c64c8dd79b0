"""One file of a source, read in as few passes as the cache allows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath

import polars as pl

from ratchet.adapters.pipeline import Pipeline, row_counts
from ratchet.adapters.sources.chunks import WEIGHT, ChunkJob, DistinctCounter, Result, with_record_numbers
from ratchet.adapters.sources.data import DataFile
from ratchet.adapters.sources.sampling import MAX_SAMPLE_RECORDS, Sampler
from ratchet.adapters.steps import ReshapedTable
from ratchet.adapters.steps.counts import RowCounts
from ratchet.adapters.steps.lineage import ROWS
from ratchet.readers import ROW, Column, Skipped, Table
from ratchet.workspace import progress
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.models import Frozen
from ratchet.workspace.threads import in_order


class FileColumns(Frozen):
    """What opening a file shows."""

    columns: list[Column]
    typed: bool
    used: list[str] = []
    """The keys of the columns that a step reads or joins."""


class FileSummary(Frozen):
    """What a full read of a file shows. That there is one means that the file has passed the reader's checks."""

    rows: int
    """The rows of the table, after any steps."""
    filled: dict[str, int]
    """For each column, how many cells hold anything."""
    skipped: list[Skipped]
    titles: list[str]
    counts: RowCounts


class SourceFile:
    """One file, as an adapter reads and reshapes it. What is learned of it is cached by the digest of its bytes."""

    def __init__(self, file: DataFile, pipeline: Pipeline, cache: Cache) -> None:
        self.file = file
        self._pipeline = pipeline
        self._cache = cache
        self._unread_table: Table | None = None
        """The table that was opened for its columns, kept for the first pass."""
        self._summary: FileSummary | None = None
        self._sample: pl.DataFrame | None = None

    def open(self) -> Table:
        return self._pipeline.open(self.file.path)

    def reuse(self, other: "SourceFile") -> None:
        """Take over what was read of the same table under another adapter."""
        if other._sample is not None and other.key == self.key:
            self._summary = other._summary
            self._sample = other._sample

    @cached_property
    def header(self) -> FileColumns:
        return self._cache.value(self._header_key, FileColumns, self._read_header)

    @cached_property
    def key(self) -> str:
        """A digest that names the table. The wanted columns are part of it only where they choose a layout."""
        return fingerprint(self._input_key, [column.key for column in self.header.columns])

    @property
    def is_cached(self) -> bool:
        """Whether the cache can give the columns and the summary, with no look at the file's bytes."""
        return bool(self.file.known_digest and self._cache.get(self._header_key) and self._known_summary())

    def summarize(self) -> FileSummary:
        """Return the summary. Unless it is cached, read the whole file, which also caches its sample."""
        if self._known_summary() is None:
            self._read([], in_full=True)
        assert self._summary is not None
        return self._summary

    @property
    def sample(self) -> pl.DataFrame:
        """The first records and an even spread of the rest, each with its RECORD and ROW."""
        if self._sample is None and self._known_summary() is not None:
            self._sample = self._load_frame(fingerprint("sample", self.key))
        if self._sample is None:
            self._read([], in_full=True)
        assert self._sample is not None
        return self._sample

    def run_jobs(self, jobs: Sequence[ChunkJob[Result]]) -> list[list[Result]]:
        """Run the jobs over every record, reading the file at most once. Return each job's results, chunk by chunk."""
        if not jobs:
            return []
        summary = self._known_summary()
        if summary and summary.rows <= MAX_SAMPLE_RECORDS and summary.rows == self.sample.height:
            return [[job.work(self.sample)] if summary.rows else [] for job in jobs]
        cached_chunks = [self._load_frame(self._distinct_key(job.keys)) for job in jobs]
        uncached_jobs = [job for job, chunk in zip(jobs, cached_chunks, strict=True) if chunk is None]
        from_file = self._read(uncached_jobs, in_full=summary is None) if uncached_jobs else []
        results = []
        for job, chunk in zip(jobs, cached_chunks, strict=True):
            results.append(from_file.pop(0) if chunk is None else [job.work(chunk)])
        return results

    def batches(self, keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield every row, with these columns and its source rows. A first pass also takes the summary."""
        table = self._take_table()
        is_known = self._known_summary() is not None
        for batch in table.numbered_batches(keys, checked=True) if is_known else self._full_batches(table):
            progress.report(self.file.name, table.progress)
            yield pl.DataFrame([batch[key] for key in (*keys, ROW, ROWS) if key in batch])
        self.file.require_unchanged()

    def _take_table(self) -> Table:
        table = self._unread_table or self.open()
        self._unread_table = None
        return table

    @cached_property
    def _input_key(self) -> str:
        extensions = PurePath(self.file.name).suffixes[-2:]
        return fingerprint(self.file.digest(), extensions, self._pipeline.table_key)

    @property
    def _header_key(self) -> str:
        return fingerprint("header", self._input_key, self._pipeline.wanted)

    def _distinct_key(self, keys: tuple[str, ...]) -> str:
        return fingerprint("distinct", self.key, keys)

    def _read_header(self) -> FileColumns:
        table = self.open()
        self.file.require_unchanged()
        self._unread_table = table
        used = list(table.used_keys) if isinstance(table, ReshapedTable) else []
        return FileColumns(columns=table.columns, typed=table.typed, used=sorted(used))

    def _known_summary(self) -> FileSummary | None:
        if self._summary is None:
            self._summary = self._cache.load(fingerprint("summary", self.key), FileSummary)
        return self._summary

    def _read(self, jobs: Sequence[ChunkJob[Result]], *, in_full: bool) -> list[list[Result]]:
        """Make one pass: over the jobs' columns, or `in_full` over all of them, to take the summary and the sample.

        A column that repeats itself is counted first, so that each distinct cell is worked on once.
        """
        table = self._take_table()
        counters = _counters_for(jobs)

        def work(batch: pl.DataFrame) -> dict[int, Result]:
            counted = {keys for keys, counter in counters.items() if counter.accept(batch)}
            return {index: job.work(batch) for index, job in enumerate(jobs) if job.keys not in counted}

        results: list[list[Result]] = [[] for _ in jobs]
        for batch_results in in_order(work, self._full_batches(table) if in_full else _batches_for(jobs, table)):
            progress.report(self.file.name, table.progress)
            for index, result in batch_results.items():
                results[index].append(result)
        self.file.require_unchanged()
        chunks = {keys: self._finish_counting(counter) for keys, counter in counters.items()}
        for job, job_results in zip(jobs, results, strict=True):
            if (chunk := chunks.get(job.keys)) is not None:
                job_results.append(job.work(chunk))
        return results

    def _finish_counting(self, counter: DistinctCounter) -> pl.DataFrame | None:
        """Return the counter's chunk, and cache it if it stands for every record."""
        chunk = counter.finish()
        if chunk is not None and counter.is_complete and WEIGHT in chunk:
            self._save_frame(self._distinct_key((counter.key,)), chunk)
        return chunk

    def _full_batches(self, table: Table) -> Iterator[pl.DataFrame]:
        """Yield the whole table, and take its summary and its sample on the way."""
        keys = [column.key for column in table.columns]
        sampler = Sampler(keys)
        filled = dict.fromkeys(keys, 0)
        rows = 0
        for batch in with_record_numbers(table.numbered_batches()):
            sampler.add(batch.drop(ROWS, strict=False))
            for key in keys:
                filled[key] += int((batch[key] != "").sum())
            rows += batch.height
            yield batch
        self.file.require_unchanged()
        self._summary = FileSummary(
            rows=rows, filled=filled, skipped=table.skipped, titles=table.titles, counts=row_counts(table, rows)
        )
        self._sample = sampler.sample()
        self._save_frame(fingerprint("sample", self.key), self._sample)
        self._cache.save(fingerprint("summary", self.key), self._summary)

    def _load_frame(self, key: str) -> pl.DataFrame | None:
        data = self._cache.get(key)
        return None if data is None else pl.DataFrame.deserialize(data)

    def _save_frame(self, key: str, frame: pl.DataFrame) -> None:
        if self._cache.folder:
            self._cache.put(key, frame.serialize())


def _counters_for(jobs: Sequence[ChunkJob[Result]]) -> dict[tuple[str, ...], DistinctCounter]:
    """Return a counter for each column that a job reads alone and that is costly to work on, by the job's keys."""
    return {job.keys: DistinctCounter(job.keys[0]) for job in jobs if len(job.keys) == 1 and not job.cheap}


def _batches_for(jobs: Sequence[ChunkJob[Result]], table: Table) -> Iterator[pl.DataFrame]:
    """Return the batches of just the columns that the jobs read, from a file that has passed a full read."""
    keys = list(dict.fromkeys(key for job in jobs for key in job.keys))
    return with_record_numbers(table.numbered_batches(keys, checked=True))
