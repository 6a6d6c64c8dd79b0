"""A source's canonical records, a batch at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.sources.chunks import RECORD, numbered
from ratchet.adapters.sources.source import Binding, Source
from ratchet.readers import ROW, Table
from ratchet.workspace.threads import in_order


@dataclass(frozen=True)
class Batch:
    """Each frame has a column for each field, and a row for each of `records`."""

    records: pl.Series
    rows: pl.Series
    """The source row number of each record in its file."""
    cells: pl.DataFrame
    values: pl.DataFrame
    states: pl.DataFrame


def convert(table: Table, bindings: Mapping[str, Binding], first: int = 1) -> Iterator[Batch]:
    def work(rows: pl.DataFrame) -> Batch:
        cells = {field: binding.cells(rows) for field, binding in bindings.items()}
        made = {field: binding.converter.convert(cells[field]) for field, binding in bindings.items()}
        values, states = ({field: frame[part] for field, frame in made.items()} for part in ("value", "state"))
        return Batch(rows[RECORD], rows[ROW], pl.DataFrame(cells), pl.DataFrame(values), pl.DataFrame(states))

    return in_order(work, numbered(table.numbered_batches(), first))


def batches(source: Source, fields: list[str]) -> Iterator[Batch]:
    for part, offset in zip(source.parts, source.offsets, strict=True):
        table = part.open()
        yield from convert(table, {field: source.bind(field, table.columns) for field in fields}, offset + 1)
