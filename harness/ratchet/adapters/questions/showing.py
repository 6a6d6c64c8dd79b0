"""The real values that stand under a question and its choices."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.schema.constraints import to_json
from ratchet.adapters.sources.source import Source
from ratchet.core.views.text import WIDTH, value
from ratchet.readers import ReadOptions, open_table

MAX_VALUES = 3
MAX_ROWS = 2
MAX_CELL_LENGTH = 28
MAX_LINE_LENGTH = WIDTH - 8
SEARCHED_ROWS = 2000


def cell(item: Any) -> str:
    return value(to_json(item), MAX_CELL_LENGTH)


def row_line(cells: Iterable[str | None]) -> str:
    """Show as much of a row as fits on one line."""
    line = " | ".join(cell(text or "") for text in cells)
    return line if len(line) <= MAX_LINE_LENGTH else f"{line[: MAX_LINE_LENGTH - 3]}..."


def column_line(source: Source, key: str) -> str:
    """Show the first distinct values of a column."""
    cells = source.sample[key].drop_nulls()
    return ", ".join(map(cell, cells.filter(cells != "").unique(maintain_order=True).head(MAX_VALUES)))


def table_lines(path: Path, read: ReadOptions) -> list[str]:
    """Show the header and the first records that these options give a file."""
    table = open_table(path, read)
    batch = next(table.batches(), None)
    rows = [] if batch is None else batch.head(MAX_ROWS).rows()
    return [row_line(row) for row in ([column.key for column in table.columns], *rows)]


def reshaped_lines(source: Source) -> list[str]:
    """Show the header and the first rows of a table as its steps leave it."""
    return [row_line(row) for row in (source.sample.columns, *source.sample.head(MAX_VALUES).rows())]


def conversions(source: Source, field: str) -> list[str | None]:
    """Return for each of the first rows what a field reads there and makes of it, or None if it reads nothing."""
    converted = source.converted(field).head(SEARCHED_ROWS)
    texts = source.cells(field).head(SEARCHED_ROWS)
    lines: list[str | None] = []
    for text, result, state in zip(texts, converted["value"].to_list(), converted["state"], strict=True):
        lines.append(f"{cell(text)} -> {'fails' if state == FAILED else cell(result)}" if text else None)
    return lines


def contrasted(readings: Sequence[Sequence[str | None]]) -> list[list[str]]:
    """Return a few of each reading's `conversions`. They are of the same rows, first those where they differ."""
    rows = [row for row in dict.fromkeys(zip(*readings, strict=False)) if any(row)]
    rows.sort(key=lambda row: -len(set(row)))
    return [[line for row in rows[:MAX_VALUES] if (line := row[position])] for position in range(len(readings))]
