"""Sorts the rows of a sheet or of delimited text into the header, records, and rows to skip."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from operator import itemgetter

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import Wanted
from ratchet.readers.file_format import OptionPhrases
from ratchet.readers.footer import SUBTOTAL_STARTS, find_footer, is_subtotal
from ratchet.readers.header import find_header, is_units_row
from ratchet.readers.layout import Layout
from ratchet.readers.rows import COMMENT_START, TextRow, filled_at
from ratchet.readers.table import LoadedTable, Skipped, Table, text_frame
from ratchet.readers.typed_numbers import types_of
from ratchet.workspace.errors import AmbiguityError, InputError

GRID_OPTIONS: OptionPhrases = {
    "header_line": lambda line: f"header on line {line}",
    "columns": lambda _: "no header row",
    "short_rows": lambda _: "short rows padded",
    "total": lambda total: f"a last row named Total is {'skipped' if total == 'skip' else 'a record'}",
}
"""These `[read]` options apply to every format that is made of rows of cells."""

BLANK_ROWS = "blank rows"
MAX_MEASURED_ROWS = 100


class SkipCounter:
    """Counts the rows that are not records, by kind. Every row that a grid leaves out passes through here."""

    def __init__(self, skipped: Iterable[tuple[str, int]] = ()) -> None:
        """Start with some rows, each given by its kind and its line."""
        self._counts: dict[str, int] = {}
        self._first_lines: dict[str, int] = {}
        for kind, line in skipped:
            self.add(kind, line)

    def add(self, kind: str, line: int, rows: int = 1) -> None:
        self._counts[kind] = self._counts.get(kind, 0) + rows
        self._first_lines.setdefault(kind, line)

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(what=kind, rows=rows, line=self._first_lines[kind]) for kind, rows in self._counts.items()]


@dataclass(frozen=True)
class Grid:
    """The shape of a table, as its first rows show it."""

    name: str
    layout: Layout
    headers: list[str]
    start: int
    """The index of the first row that may be a record."""
    skipped_above: list[tuple[str, int]]
    """The kind and line of each row before `start`, other than the header."""
    usual_length: int
    """How many cells a row usually has. This is more than `width` where rows end in a delimiter."""
    last_column_is_filled: bool

    @cached_property
    def width(self) -> int:
        return len(self.headers)

    @cached_property
    def header_starts(self) -> tuple[str, ...]:
        """The first cell of a repeated header. Files that were joined end to end keep their byte-order marks."""
        first = self.headers[0]
        return first, f"\ufeff{first}", f'\ufeff"{first}"'

    def records(self, rows: Sequence[TextRow], skips: SkipCounter, *, is_last: bool, is_whole: bool) -> pl.DataFrame:
        """Return the records among `rows`, and count the other rows in `skips`.

        `is_last` says that the table ends with these rows, and `is_whole` that it also begins with them.
        """
        footer = find_footer(self.name, rows, self.width, self.layout, is_whole=is_whole) if is_last else {}
        records = []
        lines = []
        for index, row in enumerate(rows):
            if kind := footer.get(index) or self._kind_to_skip(row):
                skips.add(kind, row.line)
            else:
                records.append(row.cells if len(row.cells) == self.width else self._fit(row))
                lines.append(row.line)
        columns = (list(map(itemgetter(position), records)) for position in range(self.width))
        return text_frame(columns, lines)

    def _kind_to_skip(self, row: TextRow) -> str | None:
        """Return what a row in the body of the table is, or None if it is a record."""
        cells = row.cells
        first = cells[0] if cells else ""
        if not first.strip() and not "".join(cells).strip():
            return BLANK_ROWS
        if first in self.header_starts and cells[1 : self.width] == self.headers[1:]:
            return "repeated headers"
        if first.startswith(SUBTOTAL_STARTS) and self.layout.total != "keep" and is_subtotal(row):
            return "subtotal rows"
        if len(cells) < self.width and first.startswith(COMMENT_START):
            return "comments"
        return None

    def _fit(self, row: TextRow) -> list[str]:
        """Return a long or short row with one cell for each column, if that loses nothing."""
        if len(row.cells) < self.width:
            if self.layout.short_rows == "refuse":
                raise self._short_row_error(row)
            return row.cells + [""] * (self.width - len(row.cells))
        # A blank surplus can be the last cell, pushed along by a stray delimiter, unless that cell is never blank.
        if row.extent <= self.width and (len(row.cells) == self.usual_length or self.last_column_is_filled):
            return row.cells[: self.width]
        raise self._long_row_error(row)

    def _short_row_error(self, row: TextRow) -> AmbiguityError:
        return AmbiguityError(
            f"{self._describe_length(row)}: the row is short, so either it was cut off or broken, "
            "or its last cells are blank.",
            "correct that line or, if the partner leaves out blank cells at the end, use --read short_rows=pad",
        )

    def _long_row_error(self, row: TextRow) -> InputError:
        next_step = "correct that line"
        if self.width == 1:
            next_step += ", or use --read delimiter=none if each line is one value"
        return InputError(
            f"{self._describe_length(row)}: more values than headers, so a cell may hold an unquoted delimiter.",
            next_step,
        )

    def _describe_length(self, row: TextRow) -> str:
        values = "1 value" if len(row.cells) == 1 else f"{len(row.cells)} values"
        columns = "1 column" if self.width == 1 else f"{self.width} columns"
        return f"Line {row.line} of {self.name} has {values} for {columns}"


def find_grid(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted) -> Grid:
    """Find the header among a table's first rows, and measure the rows below it."""
    limits.check_columns(name, max((row.extent for row in rows[:MAX_MEASURED_ROWS]), default=0))
    start = find_header(name, rows, layout, wanted)
    skipped = [("title rows" if row.filled else BLANK_ROWS, row.line) for row in rows[:start]]
    if layout.columns:
        header = TextRow(0, layout.columns)
    else:
        header = rows[start]
        start += 1
        if is_units_row(rows, start):
            skipped.append(("units row", rows[start].line))
            start += 1
    named = header.extent
    body = [row for row in rows[start:] if len(row.cells) >= named and "".join(row.cells).strip()]
    width = _width(header, body)
    return Grid(
        name=name,
        layout=layout,
        headers=header.cells[:width],
        start=start,
        skipped_above=skipped,
        usual_length=_usual_length(header, body, width),
        last_column_is_filled=len(filled_at(body, width - 1)) == len(body),
    )


def load_grid(name: str, cells: Sequence[list[str]], layout: Layout, wanted: Wanted) -> Table:
    """Return the table in rows of typed cells that are all in memory. The rows are numbered from 1."""
    margin = _count_blank_columns(cells)
    rows = [TextRow(line, row[margin:]) for line, row in enumerate(cells, 1)]
    grid = find_grid(name, rows, layout, wanted)
    body = rows[grid.start :]
    types = [
        types_of(row.cells[position] for row in body if position < len(row.cells)) for position in range(grid.width)
    ]
    skips = SkipCounter(grid.skipped_above)
    table = LoadedTable(name, grid.headers, grid.records(body, skips, is_last=True, is_whole=True), types=types)
    table.skipped = skips.skipped
    table.depends_on_wanted = True
    return table


def _width(header: TextRow, body: Sequence[TextRow]) -> int:
    """Count the columns. A value beyond the last header makes a nameless one only if every row has a cell there."""
    width = header.extent
    shortest = min(len(row.cells) for row in [header, *body])
    if shortest > width:
        for row in body:
            if width < row.extent <= shortest:
                width = row.extent
    return width


def _usual_length(header: TextRow, body: Sequence[TextRow], width: int) -> int:
    lengths = [len(row.cells) for row in body[:MAX_MEASURED_ROWS] if row.extent <= width]
    commonest = max(sorted(set(lengths)), key=lengths.count, default=width)
    # Rows may be longer than the header only if two or more are, and at most one is not.
    if commonest > len(header.cells) and lengths.count(commonest) < max(2, len(lengths) - 1):
        return width
    return commonest


def _count_blank_columns(rows: Sequence[list[str]]) -> int:
    """Count the blank columns to the left of a table."""
    for position, column in enumerate(zip_longest(*rows, fillvalue="")):
        if "".join(column).strip():
            return position
    return 0
