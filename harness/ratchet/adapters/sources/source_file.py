"""One file of a source, read in as few passes as the cache allows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath

import polars as pl

from ratchet.adapters.pipeline import Pipeline, row_counts
from ratchet.adapters.sources.chunks import WEIGHT, ChunkJob, DistinctCounter, Result, with_record_numbers
from ratchet.adapters.sources.data import DataFile
from ratchet.adapters.sources.kept_tables import Keeper, kept_tables
from ratchet.adapters.sources.sampling import Sampler
from ratchet.adapters.steps import ReshapedTable
from ratchet.adapters.steps.counts import RowCounts
from ratchet.adapters.steps.lineage import ROWS
from ratchet.readers import ROW, Column, Skipped, Table
from ratchet.readers.columns import Wanted, count_wanted
from ratchet.readers.table import BATCH_ROWS
from ratchet.workspace import progress
from ratchet.workspace.cache import Cache, fingerprint
from ratchet.workspace.models import Frozen
from ratchet.workspace.threads import in_order

MAX_SMALL_FILE_BYTES = 1 << 20
"""A larger file is not read only to see whether its sample holds all of it."""


class FileColumns(Frozen):
    """What opening a file shows."""

    columns: list[Column]
    typed: bool
    used: list[str] = []
    """The keys of the columns that a step reads or joins."""
    settled_headers: list[str] = []
    """The file's own headers, if any adapter that asks only for some of them gets these same columns."""


class FileSummary(Frozen):
    """What a full read of a file shows. That there is one means that the file has passed the reader's checks."""

    rows: int
    """The rows of the table, after any steps."""
    sampled: int
    """How many of them the sample has."""
    ticket_limit: int
    """That of the sample's even spread."""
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

    @property
    def is_small(self) -> bool:
        return (self.file.size or 0) <= MAX_SMALL_FILE_BYTES

    @property
    def may_be_read_beside_others(self) -> bool:
        """A large file keeps every core busy by itself. Threads may not share a store's client, nor a step's tables."""
        return self.is_small and self.file.is_local and self._pipeline.reshaping is None

    def summarize(self) -> FileSummary:
        """Return the summary. Unless it is cached, read the whole file, which also caches its sample."""
        if self._known_summary() is None:
            self._read_through()
        assert self._summary is not None
        return self._summary

    @property
    def sample(self) -> pl.DataFrame:
        """The first records and an even spread of the rest, each with its RECORD and ROW."""
        if self._sample is None:
            self._sample = self._known_sample()
        if self._sample is None:
            self._read_through()
        assert self._sample is not None
        return self._sample

    def release(self) -> None:
        """Let go of the sample and the open table, since a glob may have thousands of files."""
        self._sample = None
        self._unread_table = None

    def whole_table(self) -> pl.DataFrame | None:
        """Return all the rows with RECORD and ROW, if there are a few and the file is small or cached."""
        if not self.is_small and not self.is_cached:
            return None
        summary = self._known_summary()
        if summary is None:
            table = self._read_if_short()
        else:
            table = self.sample if 0 < summary.rows == summary.sampled else None
        if table is not None:
            self.release()
        return table

    def run_jobs(self, jobs: Sequence[ChunkJob[Result]]) -> list[list[Result]]:
        """Run the jobs over every record, reading the file at most once. Return each job's results, chunk by chunk."""
        if not jobs:
            return []
        summary = self._known_summary()
        if summary and summary.rows == summary.sampled:
            return [[job.work(self.sample)] if summary.rows else [] for job in jobs]
        cached_chunks = [self._load_frame(self._distinct_key(job.keys)) for job in jobs]
        uncached_jobs = [job for job, chunk in zip(jobs, cached_chunks, strict=True) if chunk is None]
        from_file = self._read(uncached_jobs) if uncached_jobs else []
        results = []
        for job, chunk in zip(jobs, cached_chunks, strict=True):
            results.append(from_file.pop(0) if chunk is None else [job.work(chunk)])
        return results

    def batches(self, keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield every row, with these columns and its source rows."""
        for batch in self._batches_with(keys):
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
        return self._header_key_for(self._pipeline.wanted)

    def _header_key_for(self, wanted: Wanted) -> str:
        return fingerprint("header", self._input_key, wanted)

    @property
    def _sample_key(self) -> str:
        return fingerprint("sample", self.key)

    def _distinct_key(self, keys: tuple[str, ...]) -> str:
        return fingerprint("distinct", self.key, keys)

    def _read_header(self) -> FileColumns:
        wanted = self._pipeline.wanted
        # Onboarding opens a file under one set of rules after another.
        earlier = self._cache.load(self._header_key_for(()), FileColumns) if wanted else None
        if earlier and count_wanted(earlier.settled_headers, wanted) == len(wanted):
            return earlier
        table = self.open()
        self.file.require_unchanged()
        self._unread_table = table
        own, used = (table.original, table.used_keys) if isinstance(table, ReshapedTable) else (table, set())
        header = FileColumns(columns=table.columns, typed=table.typed, used=sorted(used))
        is_settled = own.suits_its_own_columns and not (wanted and own.depends_on_wanted)
        if is_settled and len(self._pipeline.read.layouts) == 1:
            header = header.model_copy(update={"settled_headers": [column.header for column in own.columns]})
            if wanted:
                self._cache.save(self._header_key_for(()), header)
        return header

    def _known_summary(self) -> FileSummary | None:
        if self._summary is None:
            self._summary = self._cache.load(fingerprint("summary", self.key), FileSummary)
        return self._summary

    def _read(self, jobs: Sequence[ChunkJob[Result]]) -> list[list[Result]]:
        """Make one pass. A column that repeats itself is counted first, so each distinct cell is worked on once."""
        counters = _counters_for(jobs)

        def work(batch: pl.DataFrame) -> dict[int, Result]:
            counted = {keys for keys, counter in counters.items() if counter.accept(batch)}
            return {index: job.work(batch) for index, job in enumerate(jobs) if job.keys not in counted}

        results: list[list[Result]] = [[] for _ in jobs]
        keys = list(dict.fromkeys(key for job in jobs for key in job.keys))
        for batch_results in in_order(work, self._batches_with(keys)):
            for index, result in batch_results.items():
                results[index].append(result)
        self.file.require_unchanged()
        chunks = {keys: self._finish_counting(counter) for keys, counter in counters.items()}
        for job, job_results in zip(jobs, results, strict=True):
            if (chunk := chunks.get(job.keys)) is not None:
                job_results.append(job.work(chunk))
        return results

    def _known_sample(self) -> pl.DataFrame | None:
        summary = self._known_summary()
        if summary is None:
            return None
        is_whole = summary.sampled == summary.rows
        if (kept := kept_tables.get(self.key if is_whole else self._sample_key)) is not None:
            return _without_lineage(kept)
        return self._load_frame(self._sample_key)

    def _read_through(self) -> None:
        """Take the summary and the sample."""
        for _ in self._full_batches():
            pass

    def _read_if_short(self) -> pl.DataFrame | None:
        """Take the summary and the sample, and return the rows unless there are none or more than a batch."""
        batches = []
        rows = 0
        for batch in self._full_batches():
            rows += batch.height
            if rows <= BATCH_ROWS:
                batches.append(_without_lineage(batch))
        return pl.concat(batches) if 0 < rows <= BATCH_ROWS else None

    def _batches_with(self, keys: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield every row with at least these columns, and RECORD. A first pass also takes the summary."""
        if self._known_summary() is None:
            yield from self._full_batches()
        elif kept := kept_tables.batches(self.key):
            yield from kept
        else:
            table = self._take_table()
            for batch in with_record_numbers(table.numbered_batches(keys, checked=True)):
                progress.report(self.file.name, table.progress)
                yield batch

    def _finish_counting(self, counter: DistinctCounter) -> pl.DataFrame | None:
        """Return the counter's chunk, and cache it if it stands for every record."""
        chunk = counter.finish()
        if chunk is not None and counter.is_complete and WEIGHT in chunk:
            self._save_frame(self._distinct_key((counter.key,)), chunk)
        return chunk

    def _full_batches(self) -> Iterator[pl.DataFrame]:
        """Yield the whole table, and take its summary and its sample on the way."""
        table = self._take_table()
        keeper = Keeper()
        keys = [column.key for column in table.columns]
        sampler = Sampler(keys)
        filled = dict.fromkeys(keys, 0)
        rows = 0
        for batch in with_record_numbers(table.numbered_batches()):
            progress.report(self.file.name, table.progress)
            sampler.add(_without_lineage(batch))
            if self.file.is_read_often:
                keeper.add(batch, table.progress)
            for key in keys:
                filled[key] += int((batch.get_column(key) != "").sum())
            rows += batch.height
            yield batch
        self.file.require_unchanged()
        self._sample = sampler.sample()
        self._summary = FileSummary(
            rows=rows,
            sampled=self._sample.height,
            ticket_limit=sampler.limit,
            filled=filled,
            skipped=table.skipped,
            titles=table.titles,
            counts=row_counts(table, rows),
        )
        self._save_frame(self._sample_key, self._sample)
        self._cache.save(fingerprint("summary", self.key), self._summary)
        if (kept := keeper.table()) is not None:
            kept_tables.put(self.key, kept, self.file)
        if self.file.is_read_often and self._sample.height < rows:
            kept_tables.put(self._sample_key, self._sample, self.file)

    def _load_frame(self, key: str) -> pl.DataFrame | None:
        data = self._cache.get(key)
        return None if data is None else pl.DataFrame.deserialize(data)

    def _save_frame(self, key: str, frame: pl.DataFrame) -> None:
        if self._cache.folder:
            self._cache.put(key, frame.serialize())


def _without_lineage(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop(ROWS) if ROWS in rows else rows


def _counters_for(jobs: Sequence[ChunkJob[Result]]) -> dict[tuple[str, ...], DistinctCounter]:
    """Return a counter for each column that a job reads alone and that is costly to work on, by the job's keys."""
    return {job.keys: DistinctCounter(job.keys[0]) for job in jobs if len(job.keys) == 1 and not job.cheap}
