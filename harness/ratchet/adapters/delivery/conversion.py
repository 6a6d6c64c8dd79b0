"""Turns a table into canonical records, with the failures and the counts. `run` and the Python API share it."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.delivery.quarantine import QuarantinedRecord, QuarantineRule
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.sources.records import Batch, convert
from ratchet.adapters.sources.source import Binding, Source
from ratchet.readers import Table, find_columns
from ratchet.workspace import progress
from ratchet.workspace.errors import DriftError

NO_REJECTS = pl.DataFrame(schema={"row": pl.Int64, "field": pl.String, "value": pl.String, "reason": pl.String})
SCALAR_TYPES = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "date": pl.Date}


@dataclass(frozen=True)
class ConversionOptions:
    with_reasons: bool = False
    """Whether each reject gets its reason, which takes time."""
    quarantine: QuarantineRule = dataclasses.field(default_factory=QuarantineRule)
    watched_columns: frozenset[str] = frozenset()
    """The columns whose filled cells are counted."""


@dataclass
class ConversionCounts:
    records: int = 0
    """All the records, whether they are written or quarantined."""
    quarantined: int = 0
    incomplete: int = 0
    """The written records that lack a required field."""
    lacking: set[str] = dataclasses.field(default_factory=set)
    """The required fields that they lack."""
    skipped: Counter[str] = dataclasses.field(default_factory=Counter)
    """The rows that are not records, by kind."""
    states: Counter[tuple[str, int]] = dataclasses.field(default_factory=Counter)
    """The number of records for each field and state."""
    unread: dict[str, str] = dataclasses.field(default_factory=dict)
    """Each column that has the name of a field which the adapter does not fill, with that field."""
    filled: Counter[str] = dataclasses.field(default_factory=Counter)
    """The filled cells of each watched column that no field reads."""

    def add(self, other: "ConversionCounts") -> None:
        self.records += other.records
        self.quarantined += other.quarantined
        self.incomplete += other.incomplete
        self.lacking |= other.lacking
        self.skipped.update(other.skipped)
        self.states.update(other.states)
        self.unread |= other.unread
        self.filled.update(other.filled)


@dataclass(frozen=True)
class OutputBatch:
    file: int
    """The position of its file among the source's files."""
    records: pl.DataFrame
    """This has every record, and every field in the schema's order."""
    rows: pl.Series
    """The source row number of each record."""
    rejects: pl.DataFrame
    is_quarantined: pl.Series
    quarantined: list[QuarantinedRecord]

    def placed(self, file: int, earlier_records: int) -> "OutputBatch":
        """Renumber a batch that was converted on its own, given its file and how many records come before that."""
        rejects = self.rejects.with_columns(pl.col("row") + earlier_records)
        return dataclasses.replace(self, file=file, rejects=rejects)


class Conversion:
    """Converts one or several tables, and keeps the counts of each."""

    def __init__(
        self, adapter: Adapter, schema: Schema, converters: Mapping[str, Converter], options: ConversionOptions
    ) -> None:
        self._adapter = adapter
        self._schema = schema
        self._converters = converters
        self.options = options
        self.files: list[ConversionCounts] = []
        """The counts of each file that has been read to its end."""
        self.counts = ConversionCounts()
        """The sum of those."""
        self.empty = pl.DataFrame(
            schema={
                field: converters[field].dtype if field in converters else _unfilled_type(spec)
                for field, spec in schema.fields.items()
            }
        )

    def convert_source(self, source: Source) -> Iterator[OutputBatch]:
        for part in source.parts:
            yield from self.convert_table(part.open(), part.file.name)
            part.file.require_unchanged()

    def convert_table(self, table: Table, name: str) -> Iterator[OutputBatch]:
        bindings = self._bind(table, name)
        counts = ConversionCounts()
        for field in self._schema.fields.keys() - bindings.keys():
            counts.unread |= {column.key: field for column in find_columns(table.columns, [field])}
        unread_keys = {column.key for column in table.columns}.difference(*(bound.keys for bound in bindings.values()))
        for batch in convert(table, bindings, self.counts.records + 1):
            output = self._output(batch)
            self._count(counts, batch, output)
            for key in self.options.watched_columns & unread_keys:
                counts.filled[key] += int((batch.source[key].str.strip_chars() != "").sum())
            progress.report(name, table.progress)
            yield output
        for skipped in table.skipped:
            counts.skipped[skipped.what] += skipped.rows
        self.add_file(counts)

    def add_file(self, counts: ConversionCounts) -> None:
        self.files.append(counts)
        self.counts.add(counts)

    def yields(self, counts: ConversionCounts) -> dict[str, Yield]:
        return {
            field: Yield(
                produced=counts.states[field, PRODUCED],
                empty=counts.states[field, EMPTY],
                dropped=counts.states[field, DROPPED],
                failed=counts.states[field, FAILED],
                constant=self._adapter.fields[field].constant is not None,
            )
            for field in self._converters
        }

    def _bind(self, table: Table, name: str) -> dict[str, Binding]:
        bindings = {
            field: Binding(converter, self._adapter.fields[field].inputs, table.columns)
            for field, converter in self._converters.items()
        }
        if missing := [
            f"{binding.missing[0]!r} (for {field})" for field, binding in bindings.items() if binding.missing
        ]:
            raise DriftError(f"{name} has no column {', '.join(missing)}.", "add its new header to the adapter")
        return bindings

    def _output(self, batch: Batch) -> OutputBatch:
        height = len(batch.records)
        records = pl.DataFrame(
            batch.values[blank.name] if blank.name in self._converters else blank.clear(height) for blank in self.empty
        )
        is_quarantined, quarantined = self.options.quarantine.apply(batch, self._converters)
        return OutputBatch(len(self.files), records, batch.rows, self._rejects(batch), is_quarantined, quarantined)

    def _count(self, counts: ConversionCounts, batch: Batch, output: OutputBatch) -> None:
        counts.records += output.records.height
        counts.quarantined += len(output.quarantined)
        required = pl.DataFrame(output.records[name] for name, spec in self._schema.fields.items() if spec.required)
        if required.width:
            written = required.filter(~output.is_quarantined) if output.quarantined else required
            counts.incomplete += written.height - written.drop_nulls().height
            counts.lacking |= {values.name for values in written if values.has_nulls()}
        for states in batch.states:
            for state in (PRODUCED, EMPTY, DROPPED, FAILED):
                counts.states[states.name, state] += int((states == state).sum())

    def _rejects(self, batch: Batch) -> pl.DataFrame:
        frames = [NO_REJECTS]
        for field, converter in self._converters.items():
            failed = batch.states[field] == FAILED
            if failed.any():
                cells = batch.cells[field].filter(failed)
                reasons = converter.reasons(cells) if self.options.with_reasons else cells.clear(len(cells))
                records = batch.records.filter(failed)
                frames.append(pl.select(row=records, field=pl.lit(field), value=cells, reason=reasons))
        return pl.concat(frames).sort("row", maintain_order=True)


def _unfilled_type(spec: FieldSpec) -> pl.DataType:
    """Return the type that a rule would give the field, so that the outputs of two sources can be stacked."""
    if spec.kind == "list":
        return pl.List(_unfilled_type(spec.items))
    if spec.kind == "datetime":
        return pl.Datetime("us", "UTC")
    for kind in (spec.kind, *spec.types[:1]):
        if kind in SCALAR_TYPES:
            return SCALAR_TYPES[kind]()
    return pl.String()
