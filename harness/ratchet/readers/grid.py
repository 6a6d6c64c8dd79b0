"""Sorts the rows of a sheet or of delimited text into header, records and the rest."""

from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from ratchet.readers import limits
from ratchet.readers.footer import SUBTOTAL_STARTS, is_subtotal, split_footer
from ratchet.readers.header import Row, column, is_units, locate
from ratchet.readers.options import Layout
from ratchet.readers.table import LoadedTable, Skipped, Table, Wanted, points_of, text_frame
from ratchet.workspace.errors import AmbiguityError, InputError


class Tally:
    """Counts the rows that are not records."""

    def __init__(self) -> None:
        self._lines: dict[str, tuple[int, int]] = {}

    def add(self, what: str, line: int, more: int = 1) -> None:
        rows, first = self._lines.get(what, (0, line))
        self._lines[what] = rows + more, first

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(what=what, rows=rows, line=line) for what, (rows, line) in self._lines.items()]


class Grid:
    """The shape of a table, as its first rows show it."""

    def __init__(self, name: str, rows: Sequence[Row], layout: Layout, wanted: Wanted) -> None:
        limits.check_columns(name, max((row.extent for row in rows[:100]), default=0))
        self.name, self.layout = name, layout
        index = locate(name, rows, layout, wanted)
        self._above = [("title rows" if row.filled else "blank rows", row.line) for row in rows[:index]]
        header = Row(0, layout.columns) if layout.columns else rows[index]
        self.start = index if layout.columns else index + 1
        """The index of the first row that may be a record."""
        if not layout.columns and is_units(rows[self.start : self.start + 30]):
            self._above.append(("units row", rows[self.start].line))
            self.start += 1
        body = [row for row in rows[self.start :] if len(row.cells) >= header.extent and "".join(row.cells).strip()]
        # A value beyond the last header makes a nameless column only where other rows have a cell there too.
        room = min([len(header.cells), *(len(row.cells) for row in body)])
        self.width = max([header.extent, *(row.extent for row in body if header.extent < room >= row.extent)])
        self.headers = header.cells[: self.width]
        lengths = [len(row.cells) for row in body[:100] if row.extent <= self.width]
        self.span = max(sorted(set(lengths)), key=lengths.count, default=self.width)
        """How many cells a row usually has: more than `width` where rows end in a delimiter."""
        self._last_is_filled = len(column(body, self.width - 1)) == len(body)
        if self.span > max(self.width, len(header.cells)) and lengths.count(self.span) < max(2, len(lengths) - 1):
            self.span = self.width
        first = self.headers[0]
        self.first_headers = (first, f"\ufeff{first}", f'\ufeff"{first}"')
        """How the header begins where it comes again: files that were joined end to end keep their marks."""

    def tally(self) -> Tally:
        tally = Tally()
        for what, line in self._above:
            tally.add(what, line)
        return tally

    def records(self, rows: Sequence[Row], tally: Tally, *, last: bool, whole: bool) -> pl.DataFrame:
        """`last` says that the table ends with these rows, and `whole` that it also begins with them."""
        foot = split_footer(self.name, rows, self.width, self.layout, whole=whole) if last else {}
        kept, lines = [], []
        for index, (line, cells) in enumerate(rows):
            if not "".join(cells).strip():
                tally.add("blank rows", line)
            elif index in foot:
                tally.add(foot[index], line)
            elif cells[0] in self.first_headers and cells[1 : self.width] == self.headers[1:]:
                tally.add("repeated headers", line)
            elif cells[0].startswith(SUBTOTAL_STARTS) and self.layout.total != "keep" and is_subtotal(Row(line, cells)):
                tally.add("subtotal rows", line)
            elif len(cells) == self.width:
                kept.append(cells)
                lines.append(line)
            elif len(cells) < self.width and cells[0].startswith("# "):
                tally.add("comments", line)
            else:
                kept.append(self._fit(Row(line, cells)))
                lines.append(line)
        return text_frame(zip(*kept, strict=True) if kept else [[]] * self.width, pl.Series(lines, dtype=pl.Int64))

    def _fit(self, row: Row) -> list[str]:
        count = len(row.cells)
        counted = f"Line {row.line} of {self.name} has {count} value{'s' * (count > 1)} for {self.width} column"
        counted += "s" * (self.width > 1)
        if count > self.width:
            # A blank surplus can be the last cell, pushed along by a stray delimiter, unless that cell is never blank.
            if row.extent <= self.width and (count == self.span or self._last_is_filled):
                return row.cells[: self.width]
            single = ", or use --read delimiter=none if each line is one value" * (self.width == 1)
            raise InputError(
                f"{counted}: more values than headers, so a cell may hold a delimiter without quotes round it.",
                f"correct that line{single}",
            )
        if self.layout.short_rows == "refuse":
            raise AmbiguityError(
                f"{counted}: the row is short, so either it was cut off or broken, or its last cells are blank.",
                "correct that line or, if the partner leaves out blank cells at the end, use --read short_rows=pad",
            )
        return row.cells + [""] * (self.width - count)


def total_pin(table: Table) -> dict[str, object]:
    """A partner who ends one delivery with a total will do so again, in a file too long to add up."""
    return {"total": "skip"} if any(skipped.what == "total row" for skipped in table.skipped) else {}


def load_grid(name: str, cells: Sequence[list[str]], layout: Layout, wanted: Wanted) -> Table:
    """The table in rows of typed cells that are all at hand."""
    # A table need not begin in the first column.
    margin = next((n for n, below in enumerate(zip_longest(*cells, fillvalue="")) if "".join(below).strip()), 0)
    rows = [Row(line, row[margin:]) for line, row in enumerate(cells, 1)]
    grid = Grid(name, rows, layout, wanted)
    tally = grid.tally()
    body = rows[grid.start :]
    points = [points_of(row.cells[n] for row in body if n < len(row.cells)) for n in range(grid.width)]
    table = LoadedTable(name, grid.headers, grid.records(body, tally, last=True, whole=True), points=points)
    table.skipped, table.sought_header = tally.skipped, True
    return table
