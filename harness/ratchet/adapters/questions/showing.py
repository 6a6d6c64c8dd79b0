"""The real values that stand under a question and its choices."""

import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import polars as pl

from ratchet.adapters.records.json_text import as_text
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.constraints import to_json
from ratchet.adapters.sources.source import Source
from ratchet.core.views.text import WIDTH, value
from ratchet.readers import ReadOptions, open_table

MAX_VALUES = 3
MAX_ROWS = 2
MAX_DESCRIPTION_LENGTH = 200
MAX_CODES = 20
MAX_RESULTS = 5
MAX_CELL_LENGTH = 33
MAX_LINE_LENGTH = WIDTH - 8
SEARCHED_ROWS = 2000


def cell(item: Any) -> str:
    """Show a value, or both ends of a long one, since addresses and paths differ only at the end."""
    text = value(to_json(item), sys.maxsize)
    half = (MAX_CELL_LENGTH - 3) // 2
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[:half]}...{text[-half:]}"


def description(spec: FieldSpec) -> list[str]:
    return [shorten(spec.description, MAX_DESCRIPTION_LENGTH, placeholder="...")] if spec.description else []


def row_line(cells: Iterable[str | None]) -> str:
    """Show as much of a row as fits on one line."""
    line = " | ".join(cell(text or "") for text in cells)
    return line if len(line) <= MAX_LINE_LENGTH else f"{line[: MAX_LINE_LENGTH - 3]}..."


def column_line(source: Source, key: str, width: int = MAX_LINE_LENGTH) -> str:
    return cells_line(source.sample[key], width)


def cells_line(cells: pl.Series, width: int = MAX_LINE_LENGTH) -> str:
    """Show as many of the first distinct cells as fit."""
    cells = cells.drop_nulls()
    shown = [cell(text) for text in cells.filter(cells != "").unique(maintain_order=True).head(MAX_VALUES)]
    while len(shown) > 1 and len(", ".join(shown)) > width:
        shown.pop()
    return ", ".join(shown) or "(blank)"


def table_lines(path: Path, read: ReadOptions) -> list[str]:
    """Show the header and the first records that these options give a file."""
    table = open_table(path, read)
    batch = next(table.batches(), None)
    rows = [] if batch is None else batch.head(MAX_ROWS).rows()
    return [row_line(row) for row in ([column.key for column in table.columns], *rows)]


def reshaped_lines(source: Source) -> list[str]:
    """Show the header and the first rows of a table as its steps leave it."""
    return [row_line(row) for row in (source.sample.columns, *source.sample.head(MAX_VALUES).rows())]


def record_lines(source: Source) -> list[str]:
    """Show the first rows that share a key: by the key's columns, and then by those in which the rows differ."""
    sample = source.sample
    keys = source.values.select(pl.struct(source.adapter.key)).to_series()
    first = keys.is_duplicated().arg_max() or 0
    rows = sample.filter(keys.eq_missing(keys.slice(first, 1))).head(MAX_VALUES)
    columns = [key for field in source.adapter.key for key in source.keys(field)]
    columns += sorted(sample.columns, key=lambda key: rows[key].n_unique() == 1)
    rows = rows.select(list(dict.fromkeys(columns)))
    return [row_line(row) for row in (rows.columns, *rows.rows())]


def telling_rows(source: Source, field: str, known: Collection[int] = (), beside: Sequence[str] = ()) -> list[int]:
    """Return the positions of a few rows of the sample that the field's rule treats in different ways.

    Rows are unlike if they differ in a code, in which cells are filled, in their sign or in whether they fail.
    The columns `beside` count as if the rule read them.
    """
    converted = source.converted(field).head(SEARCHED_ROWS)
    sample = source.sample.head(SEARCHED_ROWS)
    traits = [converted["state"]]
    if converted["value"].dtype.is_numeric():
        traits.append(converted["value"] < 0)
    for key in [*source.bind(field, source.columns).keys, *beside]:
        is_code = sample[key].n_unique() <= MAX_CODES
        traits.append(sample[key] if is_code else sample[key].fill_null("") == "")
    kinds = pl.DataFrame([trait.alias(str(number)) for number, trait in enumerate(traits)]).to_struct()
    firsts = kinds.is_first_distinct().arg_true().to_list()
    # One kind may hide others, so the rest of the room goes to rows from all over the sample.
    spread = range(0, sample.height, max(1, sample.height // MAX_RESULTS))
    rows = [row for row in dict.fromkeys([*firsts, *spread, *range(sample.height)]) if row not in known]
    return rows[:MAX_RESULTS] or list(known)[:MAX_RESULTS]


def result_line(source: Source, field: str, row: int, beside: Sequence[str] = ()) -> str:
    """Show the cells that decide a row's value, the value, and a text by which to know the row."""
    keys = source.bind(field, source.columns).keys
    cells = ", ".join(f"{key} {cell(text)}" for key in keys if (text := source.sample[key][row]))
    converted = source.converted(field).slice(row, 1)
    item = as_text(converted["value"]).to_list()[0]
    result = "fails" if converted["state"][0] == FAILED else "no value" if item is None else cell(item)
    if converted["value"].dtype.is_numeric():
        result = result.strip('"')
    if unread := ", ".join(f"{key} {cell(source.sample[key][row] or '')}" for key in beside):
        result = f"{result} (beside {unread})"
    label = None if unread or (converted["value"].dtype == pl.String and cells) else _label_column(source, keys)
    context = f" (in the row of {cell(text)})" if label and (text := source.sample[label][row]) else ""
    return f"{cells} -> {result}{context}" if cells else f"{result}{context}"


def _label_column(source: Source, shown: Collection[str]) -> str | None:
    """Return the other column that has the most different texts with words in them."""
    sample = source.sample.head(SEARCHED_ROWS)
    others = [key for key in sample.columns if key not in shown]
    counts = {key: sample[key].filter(sample[key].str.contains(r"\p{Ll}{3}")).n_unique() for key in others}
    return max((key for key in others if counts[key] > 1), key=counts.__getitem__, default=None)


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
