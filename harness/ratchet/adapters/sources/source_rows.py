"""Finds the rows of a partner's file that some records came from."""

from dataclasses import dataclass

import polars as pl

from ratchet.adapters.steps import ReshapedTable
from ratchet.readers import ROW, Table


@dataclass(frozen=True)
class SourceRow:
    row: int
    cells: dict[str, str | None]
    """Its cells as the partner sent them, by column key."""


def read_source_rows(table: Table, wanted: pl.Series) -> pl.DataFrame:
    """Return the rows with these numbers as they were before any step. The file is read only as far as the last."""
    original = table.original if isinstance(table, ReshapedTable) else table
    numbers = wanted.unique().sort()
    found = []
    for batch in original.numbered_batches():
        found.append(batch.filter(batch[ROW].is_in(numbers.implode())))
        if batch[ROW][-1] > numbers[-1]:
            break
    return pl.concat(found)


def look_up(rows: pl.DataFrame, wanted: pl.Series) -> list[list[SourceRow]]:
    """Return the rows that each list of numbers in `wanted` names. `rows` has the partner's columns and ROW."""
    needed = rows.filter(rows[ROW].is_in(wanted.explode().implode()))
    by_number: dict[int, list[SourceRow]] = {}
    for cells in needed.iter_rows(named=True):
        number = cells.pop(ROW)
        by_number.setdefault(number, []).append(SourceRow(number, cells))
    return [[row for number in numbers for row in by_number[number]] for numbers in wanted.to_list()]
