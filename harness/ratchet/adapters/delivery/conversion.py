"""Turns a table into canonical records, with the failures and the counts. `run` and the Python API share it."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ratchet.adapters.delivery.counts import ConversionCounts
from ratchet.adapters.delivery.quarantine import QuarantinedRecord, QuarantineRule, with_source_rows
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.pipeline import Pipeline, row_counts
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.chunks import RECORD
from ratchet.adapters.sources.records import POSITION, Batch, convert, convert_together
from ratchet.adapters.sources.small_files import SmallFiles, in_groups, in_runs
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.source_rows import read_source_rows
from ratchet.adapters.values.cells import filled_with, true_positions
from ratchet.readers import Column, Table, find_columns
from ratchet.readers.table import BATCH_ROWS
from ratchet.workspace import progress
from ratchet.workspace.errors import DriftError
from ratchet.workspace.threads import in_order

NO_REJECTS = pl.DataFrame(schema={"row": pl.Int64, "field": pl.String, "value": pl.String, "reason": pl.String})
NO_SOURCE_ROWS = pl.Series("source_rows", dtype=pl.List(pl.Int64))


@dataclass(frozen=True)
class ConversionOptions:
    with_reasons: bool = False
    """Whether each reject gets its reason, which takes time."""
    with_source_rows: bool = False
    """Whether each record gets the list of its source rows."""
    quarantine: QuarantineRule | None = None
    watched_columns: frozenset[str] = frozenset()
    """The columns whose filled cells are counted."""


@dataclass(frozen=True)
class OutputBatch:
    file: int
    """The position of its file among the source's files."""
    records: pl.DataFrame
    """The finished records, quarantined or not, with every property in the schema's order."""
    is_quarantined: pl.Series
    source_rows: pl.Series
    """For each record the list of its source rows, if they were asked for."""
    values: pl.DataFrame
    """What each row of the table gives to each field that the adapter fills."""
    states: pl.DataFrame
    """The state of each of those values, which is null in a row that has no say."""
    rejects: pl.DataFrame
    quarantined: list[QuarantinedRecord]
    """Where there are steps, these follow the file's records in batches of their own."""

    def placed(self, file: int, earlier_records: int) -> "OutputBatch":
        """Renumber a batch that was converted on its own, given its file and how many records come before that."""
        rejects = self.rejects.with_columns(pl.col("row") + earlier_records)
        return dataclasses.replace(self, file=file, rejects=rejects)


class Conversion:
    """Converts one or several tables, and keeps the counts of each."""

    def __init__(self, pipeline: Pipeline, options: ConversionOptions) -> None:
        self.pipeline = pipeline
        self.options = options
        self.files: list[ConversionCounts] = []
        """The counts of each file that has been read to its end."""
        self.counts = ConversionCounts()
        """The sum of those."""
        self._builder = pipeline.record_builder(strict=bool(options.quarantine and options.quarantine.strict))
        self.empty = self._builder.empty

    @cached_property
    def score(self) -> SourceScore:
        """The yield of all the files. Ask for it once they have been read."""
        return self.counts.score(self.pipeline)

    def convert_source(self, source: Source) -> Iterator[OutputBatch]:
        """Convert each file in turn. A small file of a glob is parsed only if the cache lacks its rows."""
        adapter = self.pipeline.adapter
        each = source.parts if adapter.steps or adapter.key else in_groups(source.parts)
        for files in in_runs(each):
            if isinstance(files, SourceFile):
                yield from self.convert_table(files.open(), files.file.name)
                files.file.require_unchanged()
            else:
                yield from self._convert_small_files(files)

    def convert_table(self, table: Table, name: str) -> Iterator[OutputBatch]:
        bindings = self._bind(table.columns, name)
        counts = ConversionCounts(unread=self._unread_columns(table.columns))
        watched = self._watched_columns(table.columns, bindings)
        rows = 0
        waiting = []
        for batch in convert(self.pipeline, bindings, table.numbered_batches(), self.counts.records + 1):
            output, held = self._finish(batch, counts, watched)
            if held.height and self.pipeline.adapter.steps:
                waiting.append(held)
            rows += batch.rows.height
            progress.report(name, table.progress)
            yield output
        counts.add_rows(table.skipped, row_counts(table, rows))
        if waiting:
            yield from self._quarantine_from_file(table, pl.concat(waiting))
        self.add_file(counts)

    def _convert_small_files(self, groups: Iterator[SmallFiles]) -> Iterator[OutputBatch]:
        def numbered() -> Iterator[tuple[SmallFiles, int]]:
            first = self.counts.records + 1
            for files in groups:
                yield files, first
                first += files.spans[-1].stop

        def convert_group(group: tuple[SmallFiles, int]) -> tuple[SmallFiles, list[Batch]]:
            files, first = group
            bindings = self._bind(files.columns, files.parts[0].file.name)
            return files, convert_together(self.pipeline, bindings, files.rows, files.spans, first)

        for files, batches in in_order(convert_group, numbered()):
            watched = self._watched_columns(files.columns, batches[0].bindings)
            unread = self._unread_columns(files.columns)
            for part, batch in zip(files.parts, batches, strict=True):
                counts = ConversionCounts(unread=unread)
                output, _ = self._finish(batch, counts, watched)
                progress.report(part.file.name, 1.0)
                yield output
                counts.add_rows(part.summarize().skipped, part.summarize().counts)
                self.add_file(counts)
                part.file.require_unchanged()

    def add_file(self, counts: ConversionCounts) -> None:
        self.files.append(counts)
        self.counts.add(counts)

    def _bind(self, columns: Sequence[Column], name: str) -> dict[str, Binding]:
        bindings = self.pipeline.bind(columns)
        if missing := [
            f"{binding.missing[0]!r} (for {field})" for field, binding in bindings.items() if binding.missing
        ]:
            after = " after its steps" if self.pipeline.adapter.steps else ""
            cause = f"{name} has no column {', '.join(missing)}{after}."
            if any(step.do == "pivot" for step in self.pipeline.adapter.steps):
                cause += " If a delivery may lack one of a pivot's names, read it in a case that tests `present`."
            raise DriftError(cause, "add its new header to the adapter")
        return bindings

    def _unread_columns(self, columns: Sequence[Column]) -> dict[str, str]:
        unfilled = self.pipeline.schema.fields.keys() - self.pipeline.converters.keys()
        return {column.key: field for field in unfilled for column in find_columns(columns, [field])}

    def _watched_columns(self, columns: Sequence[Column], bindings: Mapping[str, Binding]) -> set[str]:
        unread = {column.key for column in columns}.difference(*(bound.keys for bound in bindings.values()))
        return unread.intersection(self.options.watched_columns)

    def _finish(self, batch: Batch, counts: ConversionCounts, watched: set[str]) -> tuple[OutputBatch, pl.DataFrame]:
        """Build and count the records. Return them, and the source `rows` and the `reasons` of those to quarantine."""
        values = batch.values
        states = batch.states
        built = self._builder.build(values, states, batch.records if self.pipeline.adapter.key else None)
        is_quarantined = filled_with(False, pl.Boolean(), batch.record_count)
        held = self.options.quarantine.apply(batch, built.problems) if self.options.quarantine else pl.DataFrame()
        source_rows = batch.source_rows() if held.height or self.options.with_source_rows else NO_SOURCE_ROWS
        if held.height:
            is_quarantined.scatter(held["position"], True)
            held = held.with_columns(rows=source_rows.gather(held["position"]))
        counts.add_batch(self.pipeline, batch)
        counts.add_problems(built.problems, is_quarantined)
        for key in watched:
            counts.filled[key] += int((batch.rows[key].str.strip_chars() != "").sum())
        quarantined = []
        if held.height and not self.pipeline.adapter.steps:
            quarantined = with_source_rows(held, batch.rows.drop(RECORD, POSITION, strict=False))
        rejects = self._rejects(batch)
        file = len(self.files)
        return OutputBatch(file, built.records, is_quarantined, source_rows, values, states, rejects, quarantined), held

    def _quarantine_from_file(self, table: Table, held: pl.DataFrame) -> Iterator[OutputBatch]:
        """The steps have changed the rows, so the file is read again for them as the partner sent them."""
        rows = read_source_rows(table, held["rows"].explode())
        nothing = pl.DataFrame()
        for some in held.iter_slices(BATCH_ROWS):
            records = with_source_rows(some, rows)
            no_flags = pl.Series(dtype=pl.Boolean)
            yield OutputBatch(
                len(self.files), self.empty, no_flags, NO_SOURCE_ROWS, nothing, nothing, NO_REJECTS, records
            )

    def _rejects(self, batch: Batch) -> pl.DataFrame:
        frames = []
        for field, outcome in batch.outcomes.items():
            if outcome.states.max() == FAILED:
                is_failed = outcome.states == FAILED
                failed = true_positions(is_failed)
                no_reasons = filled_with(None, pl.String(), len(failed))
                columns = {
                    "row": batch.records.filter(is_failed),
                    "field": filled_with(field, pl.String(), len(failed)),
                    "value": batch.cells[field].text.filter(is_failed),
                    "reason": batch.reasons(field, failed) if self.options.with_reasons else no_reasons,
                }
                frames.append(pl.DataFrame(columns))
        if len(frames) > 1:
            return pl.concat(frames).sort("row", maintain_order=True)
        return frames[0] if frames else NO_REJECTS
