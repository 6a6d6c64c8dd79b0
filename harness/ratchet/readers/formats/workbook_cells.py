"""Loads a sheet, and stops where a record's cell does not hold what the spreadsheet shows."""

from collections.abc import Iterable
from functools import cached_property

from ratchet.readers.columns import ROW, Wanted, find_columns
from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.grid import count_blank_columns, load_grid
from ratchet.readers.layout import Layout
from ratchet.readers.table import ContentError, Table
from ratchet.readers.typed_numbers import TypedNumber

SheetCells = list[list[str]]


def load_sheet(name: str, cells: SheetCells, markup: Markup, layout: Layout, wanted: Wanted) -> Table:
    """Return the table on a sheet. Titles, totals and columns that the adapter does not read stop nothing."""
    uncomputed = [] if "formula" in layout.unchecked else markup.uncomputed
    _write(cells, dict.fromkeys(uncomputed, ""))
    padded = {} if layout.zeros == "drop" else _with_zeros(cells, markup.padded)
    _write(cells, padded)
    table = load_grid(name, cells, layout, wanted)
    records = _Records(table, cells, wanted)

    if where := records.locate(uncomputed) or records.locate_lost_row(uncomputed):
        raise ContentError(
            f"{where} is a formula that was saved without its result.",
            "open the workbook in a spreadsheet program and save it or, "
            "to read such cells as the blank or 0 that is stored, use --read unchecked=formula",
        )
    if layout.zeros is None and (where := records.locate(padded)):
        raise ContentError(
            f"{where} is a number whose format shows it with leading zeros, as a code may need.",
            "say whether they belong to it with --read zeros=keep or --read zeros=drop",
        )
    covered = {} if layout.merged == "first" else _covered_cells(cells, markup.merged, records)
    if layout.merged is None and (where := records.locate(covered)):
        raise ContentError(
            f"{where} is merged with the cell above it, so the value may belong to each record or only to the first.",
            "say which with --read merged=fill or --read merged=first",
        )
    if layout.merged == "fill" and covered:
        _write(cells, covered)
        return load_grid(name, cells, layout, wanted)
    return table


class _Records:
    """Tells which cells of a sheet the adapter reads."""

    def __init__(self, table: Table, cells: SheetCells, wanted: Wanted) -> None:
        self._table = table
        self._cells = cells
        self._wanted = wanted

    @cached_property
    def rows(self) -> set[int]:
        return {row for batch in self._table.numbered_batches(()) for row in batch[ROW].to_list()}

    @cached_property
    def _margin(self) -> int:
        return count_blank_columns(self._cells)

    @cached_property
    def _keys(self) -> dict[int, str]:
        """The columns that are read, by their place on the sheet. Before there is an adapter, all of them may be."""
        columns = self._table.columns
        read = {column.key for names in self._wanted for column in find_columns(columns, names)}
        keys = enumerate((column.key for column in columns), self._margin)
        return {position: key for position, key in keys if key in read or not self._wanted}

    def locate(self, places: Iterable[Place]) -> str | None:
        """Name the first of the cells that is read, if any is."""
        for row, column in places:
            if column in self._keys and row in self.rows:
                return f"Row {row} of {self._table.name}, in column {self._keys[column]!r},"
        return None

    def locate_lost_row(self, formulas: Iterable[Place]) -> str | None:
        """Name a row of nothing but formulas, which passes for blank. A row of sums leaves its first cell empty."""
        starts = [row for row, column in formulas if column == self._margin and _is_blank(self._cells, row)]
        first_record = min(self.rows, default=0) if starts else 0
        lost = next((row for row in starts if row >= first_record - 1), None)
        return f"The first cell in row {lost} of {self._table.name}" if lost else None


def _with_zeros(cells: SheetCells, padded: dict[Place, int]) -> dict[Place, str]:
    """Return the whole numbers that their format lengthens, as it shows them."""
    shown = {}
    for place, digits in padded.items():
        cell = _read(cells, place)
        if isinstance(cell, TypedNumber) and cell.isdigit() and len(cell) < digits:
            shown[place] = cell.zfill(digits)
    return shown


def _covered_cells(cells: SheetCells, merged: dict[Place, int], records: _Records) -> dict[Place, str]:
    """Return the blank cells of further rows that a record's merged cell covers, each with its value."""
    covered = {}
    for top, last_row in merged.items():
        if (value := _read(cells, top)) and top.row in records.rows:
            for row in range(top.row + 1, min(last_row, len(cells)) + 1):
                place = Place(row, top.column)
                if not _is_blank(cells, row) and not _read(cells, place):
                    covered[place] = value
    return covered


def _is_blank(cells: SheetCells, row: int) -> bool:
    return row > len(cells) or not any(cells[row - 1])


def _has(cells: SheetCells, place: Place) -> bool:
    return 0 < place.row <= len(cells) and place.column < len(cells[place.row - 1])


def _read(cells: SheetCells, place: Place) -> str:
    return cells[place.row - 1][place.column] if _has(cells, place) else ""


def _write(cells: SheetCells, values: dict[Place, str]) -> None:
    for place, value in values.items():
        if _has(cells, place):
            cells[place.row - 1][place.column] = value
