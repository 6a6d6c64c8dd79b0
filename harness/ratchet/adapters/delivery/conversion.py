"""Turns a table into canonical records, with the failures and the counts. `run` and the Python API share it."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.adapter import Adapter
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


@dataclass
class ConversionCounts:
    records: int = 0
    incomplete: int = 0
    """The records that lack a required field."""
    states: Counter[tuple[str, int]] = dataclasses.field(default_factory=Counter)
    """The number of records for each field and state."""
    unread: dict[str, str] = dataclasses.field(default_factory=dict)
    """Each column that has the name of a field which the adapter does not fill, with that field."""

    def add(self, other: "ConversionCounts") -> None:
        self.records += other.records
        self.incomplete += other.incomplete
        self.states.update(other.states)
        self.unread |= other.unread


@dataclass(frozen=True)
class OutputBatch:
    records: pl.DataFrame
    """This has every field, in the schema's order."""
    rejects: pl.DataFrame

    def shifted(self, earlier_records: int) -> "OutputBatch":
        """Renumber the rejects, given how many records come before this batch's file."""
        return OutputBatch(self.records, self.rejects.with_columns(pl.col("row") + earlier_records))


class Conversion:
    """Converts one or several tables, and keeps the counts over all of them."""

    def __init__(self, adapter: Adapter, schema: Schema, converters: Mapping[str, Converter]) -> None:
        self._adapter = adapter
        self._schema = schema
        self._converters = converters
        self.counts = ConversionCounts()
        self.empty = pl.DataFrame(
            schema={
                field: converters[field].dtype if field in converters else _unfilled_type(spec)
                for field, spec in schema.fields.items()
            }
        )

    def convert_source(self, source: Source, *, with_rejects: bool) -> Iterator[OutputBatch]:
        for part in source.parts:
            yield from self.convert_table(part.open(), part.file.name, with_rejects=with_rejects)
            part.file.require_unchanged()

    def convert_table(self, table: Table, name: str, *, with_rejects: bool) -> Iterator[OutputBatch]:
        bindings = self._bind(table, name)
        for field in self._schema.fields.keys() - bindings.keys():
            self.counts.unread |= {column.key: field for column in find_columns(table.columns, [field])}
        for batch in convert(table, bindings, self.counts.records + 1):
            height = len(batch.records)
            records = pl.DataFrame(
                batch.values[blank.name] if blank.name in bindings else blank.clear(height) for blank in self.empty
            )
            self._count(batch, records)
            progress.report(name, table.progress)
            yield OutputBatch(records, self._rejects(batch) if with_rejects else NO_REJECTS)

    @property
    def fields(self) -> dict[str, Yield]:
        return {
            field: Yield(
                produced=self.counts.states[field, PRODUCED],
                empty=self.counts.states[field, EMPTY],
                dropped=self.counts.states[field, DROPPED],
                failed=self.counts.states[field, FAILED],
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

    def _count(self, batch: Batch, records: pl.DataFrame) -> None:
        self.counts.records += records.height
        if required := [field for field, spec in self._schema.fields.items() if spec.required]:
            self.counts.incomplete += records.height - records.drop_nulls(pl.selectors.by_name(required)).height
        for states in batch.states:
            for state in (PRODUCED, EMPTY, DROPPED, FAILED):
                self.counts.states[states.name, state] += int((states == state).sum())

    def _rejects(self, batch: Batch) -> pl.DataFrame:
        frames = [NO_REJECTS]
        for field, converter in self._converters.items():
            failed = batch.states[field] == FAILED
            if failed.any():
                cells = batch.cells[field].filter(failed)
                records = batch.records.filter(failed)
                frames.append(pl.select(row=records, field=pl.lit(field), value=cells, reason=converter.reasons(cells)))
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
