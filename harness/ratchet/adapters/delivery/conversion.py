"""Turns a table into canonical records, with the failures and the counts. `run` and the Python API share it."""

import dataclasses
from collections.abc import Iterator, Mapping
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
from ratchet.adapters.sources.records import POSITION, Batch, convert
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_rows import read_source_rows
from ratchet.adapters.steps import ReshapedTable
from ratchet.adapters.values.cells import filled_with
from ratchet.readers import Table, find_columns
from ratchet.readers.table import BATCH_ROWS
from ratchet.workspace import progress
from ratchet.workspace.errors import DriftError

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
        for part in source.parts:
            yield from self.convert_table(part.open(), part.file.name)
            part.file.require_unchanged()

    def convert_table(self, table: Table, name: str) -> Iterator[OutputBatch]:
        bindings = self._bind(table, name)
        counts = ConversionCounts(unread=self._unread_columns(table))
        watched = self._watched_columns(table, bindings)
        rows = 0
        waiting = []
        for batch in convert(self.pipeline, bindings, table.numbered_batches(), self.counts.records + 1):
            output, held = self._finish(batch, counts)
            if held.height and isinstance(table, ReshapedTable):
                waiting.append(held)
            elif held.height:
                output.quarantined.extend(with_source_rows(held, batch.rows.drop(RECORD, POSITION, strict=False)))
            for key in watched:
                counts.filled[key] += int((batch.rows[key].str.strip_chars() != "").sum())
            rows += batch.rows.height
            progress.report(name, table.progress)
            yield output
        for skipped in table.skipped:
            counts.skipped[skipped.what] += skipped.rows
        counts.rows.append(row_counts(table, rows))
        if waiting:
            yield from self._quarantine_from_file(table, pl.concat(waiting))
        self.add_file(counts)

    def add_file(self, counts: ConversionCounts) -> None:
        self.files.append(counts)
        self.counts.add(counts)

    def _bind(self, table: Table, name: str) -> dict[str, Binding]:
        bindings = self.pipeline.bind(table.columns)
        if missing := [
            f"{binding.missing[0]!r} (for {field})" for field, binding in bindings.items() if binding.missing
        ]:
            after = " after its steps" if isinstance(table, ReshapedTable) else ""
            cause = f"{name} has no column {', '.join(missing)}{after}."
            if any(step.do == "pivot" for step in self.pipeline.adapter.steps):
                cause += " If a delivery may lack one of a pivot's names, read it in a case that tests `present`."
            raise DriftError(cause, "add its new header to the adapter")
        return bindings

    def _unread_columns(self, table: Table) -> dict[str, str]:
        unfilled = self.pipeline.schema.fields.keys() - self.pipeline.converters.keys()
        return {column.key: field for field in unfilled for column in find_columns(table.columns, [field])}

    def _watched_columns(self, table: Table, bindings: Mapping[str, Binding]) -> set[str]:
        unread = {column.key for column in table.columns}.difference(*(bound.keys for bound in bindings.values()))
        return unread.intersection(self.options.watched_columns)

    def _finish(self, batch: Batch, counts: ConversionCounts) -> tuple[OutputBatch, pl.DataFrame]:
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
        rejects = self._rejects(batch)
        return OutputBatch(
            len(self.files), built.records, is_quarantined, source_rows, values, states, rejects, []
        ), held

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
        frames = [NO_REJECTS]
        for field, outcome in batch.outcomes.items():
            if outcome.states.max() == FAILED:
                failed = (outcome.states == FAILED).arg_true()
                cells = batch.cells[field].text.gather(failed)
                reasons = batch.reasons(field, failed) if self.options.with_reasons else cells.clear(len(cells))
                records = batch.records.gather(failed)
                frames.append(pl.select(row=records, field=pl.lit(field), value=cells, reason=reasons))
        return pl.concat(frames).sort("row", maintain_order=True) if len(frames) > 1 else NO_REJECTS
