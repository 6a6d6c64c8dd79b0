"""Makes a table of rows of cells that are all in memory, as those of a sheet are."""

from collections.abc import Sequence
from itertools import count, zip_longest

import polars as pl

from ratchet.readers.columns import ROW, Wanted
from ratchet.readers.grid import Grid, RowAccount, find_grid
from ratchet.readers.layout import Layout
from ratchet.readers.plain_rows import has_rows_to_skip
from ratchet.readers.rows import TextRow
from ratchet.readers.sections import take_section, with_skipped
from ratchet.readers.table import LoadedTable, rows_frame
from ratchet.readers.total_rows import (
    no_earlier_records,
)
from ratchet.readers.typed_numbers import types_of

MIN_ROWS_FOR_POLARS = 1000


def load_grid(name: str, cells: Sequence[list[str]], layout: Layout, wanted: Wanted) -> LoadedTable:
    """Return the table in rows of typed cells that are all in memory. The rows are numbered from 1."""
    margin = count_blank_columns(cells)
    rows = list(map(TextRow, count(1), (row[margin:] for row in cells) if margin else cells))
    return load_rows(name, rows, layout, wanted, typed=True)


def load_rows(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted, *, typed: bool) -> LoadedTable:
    """Return the table in rows that are all in memory, or in the section of them that the layout names."""
    rows, outside = take_section(name, rows, layout)
    grid = find_grid(name, rows, layout, wanted)
    body = rows[grid.start :]
    account = RowAccount(grid)
    records = _plain_records(grid, body)
    if records is None:
        records = grid.records(body, account, no_earlier_records, grid.find_odd_rows)
    else:
        account.add_records(records.height, is_last=True)
    columns = ([row.cells[position] for row in body if position < len(row.cells)] for position in range(grid.width))
    table = LoadedTable(name, grid.headers, records, types=list(map(types_of, columns)) if typed else None)
    table.row_options = account.row_options
    table.titles = grid.titles
    table.skipped = with_skipped(account.skipped, outside)
    table.depends_on_wanted = True
    return table


def _plain_records(grid: Grid, rows: Sequence[TextRow]) -> pl.DataFrame | None:
    """Return the rows of a long table as its records, or None if any of them needs a closer look."""
    if len(rows) < MIN_ROWS_FOR_POLARS or {len(row.cells) for row in rows} != {grid.width}:
        return None
    frame = rows_frame(rows, grid.width)
    is_plain = not has_rows_to_skip(frame.drop(ROW), grid.header_starts) and grid.are_all_records(frame)
    return frame if is_plain else None


def count_blank_columns(rows: Sequence[list[str]]) -> int:
    """Count the blank columns to the left of a table."""
    if any(row[0].strip() for row in rows if row):
        return 0
    for position, column in enumerate(zip_longest(*rows, fillvalue="")):
        if "".join(column).strip():
            return position
    return 0
