"""Turns a table into canonical records, with the failures and the counts. `run` and the Python API share it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from dataclasses import field as attribute

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.evaluation.scores import Yield
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.sources.records import Batch, convert
from ratchet.adapters.sources.source import Binding, Source
from ratchet.readers import Table, find
from ratchet.workspace import progress
from ratchet.workspace.errors import DriftError

REJECTS = pl.DataFrame(schema={"row": pl.Int64, "field": pl.String, "value": pl.String, "reason": pl.String})
PLAIN_TYPES = {"integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean, "date": pl.Date}


@dataclass
class Counts:
    records: int = 0
    incomplete: int = 0
    """Records that lack a required field."""
    states: Counter[tuple[str, int]] = attribute(default_factory=Counter)
    unread: dict[str, str] = attribute(default_factory=dict)
    """From a column to the field of its name, which the adapter does not fill."""

    def add(self, other: "Counts") -> None:
        self.records += other.records
        self.incomplete += other.incomplete
        self.states.update(other.states)
        self.unread |= other.unread


@dataclass(frozen=True)
class Piece:
    records: pl.DataFrame
    """With every field, in the schema's order."""
    rejects: pl.DataFrame

    def after(self, records: int) -> "Piece":
        """As it would be had so many records come before its file."""
        return Piece(self.records, self.rejects.with_columns(pl.col("row") + records))


class Conversion:
    """Keeps the counts over one or several tables."""

    def __init__(self, adapter: Adapter, schema: Schema, converters: Mapping[str, Converter]) -> None:
        self._adapter, self._schema, self._converters = adapter, schema, converters
        self.counts = Counts()
        self.empty = pl.DataFrame(
            schema={
                field: converters[field].dtype if field in converters else _unfilled_type(spec)
                for field, spec in schema.fields.items()
            }
        )

    def of_source(self, source: Source, *, rejects: bool) -> Iterator[Piece]:
        for part in source.parts:
            yield from self.of_table(part.open(), part.file.name, rejects=rejects)
            part.file.require_unchanged()

    def of_table(self, table: Table, name: str, *, rejects: bool) -> Iterator[Piece]:
        rules = self._adapter.fields
        bindings = {
            field: Binding(made, rules[field].inputs, table.columns) for field, made in self._converters.items()
        }
        if gone := [f"{binding.gone[0]!r} (for {field})" for field, binding in bindings.items() if binding.gone]:
            raise DriftError(f"{name} has no column {', '.join(gone)}.", "add its new header to the adapter")
        unfilled = self._schema.fields.keys() - bindings.keys()
        self.counts.unread |= {column.key: field for field in unfilled for column in find(table.columns, [field])}
        required = [field for field, spec in self._schema.fields.items() if spec.required]
        for batch in convert(table, bindings, self.counts.records + 1):
            height = len(batch.records)
            records = pl.DataFrame(
                batch.values[blank.name] if blank.name in bindings else blank.clear(height) for blank in self.empty
            )
            complete = records.drop_nulls(pl.selectors.by_name(required)).height if required else height
            states = {(one.name, state): int((one == state).sum()) for one in batch.states for state in range(4)}
            self.counts.add(Counts(height, height - complete, Counter(states)))
            progress.report(name, table.progress)
            yield Piece(records, self._rejects(batch) if rejects else REJECTS)

    def _rejects(self, batch: Batch) -> pl.DataFrame:
        frames = [REJECTS]
        for field, converter in self._converters.items():
            failed = batch.states[field] == FAILED
            if failed.any():
                cells = batch.cells[field].filter(failed)
                reasons = converter.reasons(cells)
                frames.append(
                    pl.select(row=batch.records.filter(failed), field=pl.lit(field), value=cells, reason=reasons)
                )
        return pl.concat(frames).sort("row", maintain_order=True)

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


def _unfilled_type(spec: FieldSpec) -> pl.DataType:
    """So that the outputs of two sources stack, although only one of them fills the field."""
    if spec.kind == "list":
        return pl.List(_unfilled_type(spec.items))
    if spec.kind == "datetime":
        return pl.Datetime("us", "UTC")
    return next((PLAIN_TYPES[kind]() for kind in (spec.kind, *spec.types[:1]) if kind in PLAIN_TYPES), pl.String())
