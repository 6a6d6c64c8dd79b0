"""A source's canonical records, one batch at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.sources.chunks import RECORD, with_record_numbers
from ratchet.adapters.sources.source import Binding, Source
from ratchet.readers import ROW, Table
from ratchet.workspace.threads import in_order


@dataclass(frozen=True)
class Batch:
    """Some records of one file. Each frame has a row for each record, and all but `source` a column for each field."""

    records: pl.Series
    """The number of each record, counted over all the files."""
    rows: pl.Series
    """The source row number of each record in its file."""
    source: pl.DataFrame
    """The partner's own columns, by key."""
    cells: pl.DataFrame
    values: pl.DataFrame
    states: pl.DataFrame


def convert(table: Table, bindings: Mapping[str, Binding], first: int = 1) -> Iterator[Batch]:
    """Apply each field's rule to every record of a table. `first` is the number of its first record."""

    def convert_batch(batch: pl.DataFrame) -> Batch:
        cells = {field: binding.cells(batch) for field, binding in bindings.items()}
        converted = {field: binding.converter.convert(cells[field]) for field, binding in bindings.items()}
        return Batch(
            records=batch[RECORD],
            rows=batch[ROW],
            source=batch.drop(RECORD, ROW),
            cells=pl.DataFrame(cells),
            values=pl.DataFrame({field: frame["value"] for field, frame in converted.items()}),
            states=pl.DataFrame({field: frame["state"] for field, frame in converted.items()}),
        )

    return in_order(convert_batch, with_record_numbers(table.numbered_batches(), first))


def batches(source: Source, fields: list[str]) -> Iterator[Batch]:
    """Yield these fields of every record of a source, file by file."""
    for part, offset in zip(source.parts, source.offsets, strict=True):
        table = part.open()
        yield from convert(table, {field: source.bind(field, table.columns) for field in fields}, offset + 1)
