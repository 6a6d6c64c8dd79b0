"""Chooses the few cells of some source rows that a review has room for."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from ratchet.adapters.previews import SentRow, SentRows
from ratchet.adapters.sources.source_rows import SourceRow, look_up, read_source_rows
from ratchet.adapters.steps import ReshapedTable
from ratchet.readers import Column, Table, find_columns
from ratchet.readers.columns import Wanted

MAX_ROWS = 4
MAX_TEXT_LENGTH = 200
MAX_TEXTS_COMPARED = 50


class Room(NamedTuple):
    """How many columns of a wide table to show."""

    least: int
    most: int


def read_rows(table: Table, numbers: Collection[int]) -> dict[int, SourceRow]:
    """Return these source rows by number, in one read of the file as far as the last of them."""
    if not numbers:
        return {}
    wanted = sorted(numbers)
    (rows,) = look_up(read_source_rows(table, pl.Series(wanted)), pl.Series([wanted]))
    names = _names(table)
    return {row.row: SourceRow(row.row, {names[key]: cell for key, cell in row.cells.items()}) for row in rows}


def sent_columns(table: Table, headers: Wanted) -> list[str]:
    """Return the names in `read_rows` of those of these columns that the partner's own table has."""
    names = _names(table)
    return [names[column.key] for wanted in headers for column in find_columns(_own_columns(table), wanted)]


def _names(table: Table) -> dict[str, str]:
    """Name each column by its header, or by its key if the header is blank or repeated."""
    columns = _own_columns(table)
    uses = Counter(name for column in columns for name in {column.key, column.header})
    return {
        column.key: column.header if column.header and uses[column.header] == 1 else column.key for column in columns
    }


def _own_columns(table: Table) -> list[Column]:
    return table.original.columns if isinstance(table, ReshapedTable) else table.columns


def excerpt(
    rows: Sequence[SourceRow], named: Collection[str], texts: Collection[str], room: Room, total_rows: int = 0
) -> SentRows:
    """Keep the columns that the adapter has `named`, and then those that look like the origin of some `texts`.

    No step says which cell it made another from. A wrong guess here only shows a less telling cell of the right row.
    """
    filled = [key for key in rows[0].cells if any(row.cells[key] for row in rows)]
    compared = [text for text in texts if text][:MAX_TEXTS_COMPARED]

    def relevance(key: str) -> tuple[bool, int]:
        in_header = sum(text in key for text in compared)
        return key in named, in_header + any(trimmed(row.cells[key]) in compared for row in rows)

    candidates = [*filled, *(key for key in named if key in rows[0].cells and key not in filled)]
    ranked = sorted(candidates, key=relevance, reverse=True)
    if len(ranked) > room.most:
        telling = sum(any(relevance(key)) for key in ranked)
        ranked = ranked[: min(max(telling, room.least), room.most)]
    chosen = set(ranked)
    columns = [key for key in rows[0].cells if key in chosen]
    return SentRows(
        columns=list(map(cut, columns)),
        rows=[SentRow(row=row.row, cells=[cut(row.cells[key] or "") for key in columns]) for row in rows],
        more_columns=len(set(filled) - chosen),
        more_rows=max(total_rows - len(rows), 0),
    )


def trimmed(cell: str | None) -> str:
    return (cell or "").strip()


def cut(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[: MAX_TEXT_LENGTH - 3]}..."
