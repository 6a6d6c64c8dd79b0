"""Loads a sheet as the spreadsheet shows it, and stops where that is in doubt or a record's cell is missing."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ratchet.readers.columns import ROW, Wanted, WantedAmongOthers, find_columns
from ratchet.readers.formats.workbook_markup import Markup, Place, SheetCells, count_filled, read_cell, write_cells
from ratchet.readers.formats.workbook_merges import covered_cells, is_amount, spread_headers
from ratchet.readers.layout import Layout
from ratchet.readers.loaded_grid import count_blank_columns, load_grid
from ratchet.readers.table import ContentError, LoadedTable, Table
from ratchet.readers.typed_numbers import TypedNumber


def load_sheet(name: str, cells: SheetCells, markup: Markup, layout: Layout, wanted: Wanted) -> Table:
    """Return the table on a sheet. Titles, totals and columns that the adapter does not read stop nothing."""
    is_shown = layout.cells == "shown"
    uncomputed = [] if "formula" in layout.unchecked else markup.uncomputed
    write_cells(cells, dict.fromkeys(uncomputed, ""))
    formatted = _formatted_numbers(cells, markup, layout)
    # Words are added last, since the header and the totals are told by which cells are numbers.
    worded = {place: formatted.pop(place) for place in list(formatted) if markup.formats[place].adds_words}
    write_cells(cells, formatted | markup.durations)
    if is_shown and markup.merged:
        write_cells(cells, spread_headers(cells, markup.merged))
    table = load_grid(name, cells, layout, wanted)
    records = _Records(table, cells, wanted)

    if where := records.locate(uncomputed) or records.locate_lost_row(uncomputed):
        raise ContentError(
            f"{where} is a formula that was saved without its result.",
            "open the workbook in a spreadsheet program and save it or, "
            "to read such cells as the blank or 0 that is stored, use --read unchecked=formula",
        )
    if not is_shown and layout.zeros is None and (where := records.locate(formatted)):
        raise ContentError(
            f"{where} is a number whose format shows it with leading zeros, as a code may need.",
            "say whether they belong to it with --read zeros=keep or --read zeros=drop",
        )
    if markup.merged and layout.merged != "first" and (covered := _cells_to_fill(cells, markup, layout, records)):
        write_cells(cells, {place: read_cell(cells, first) for place, first in covered.items()})
        worded |= {place: worded[first] for place, first in covered.items() if first in worded}
        table = load_grid(name, cells, layout, wanted)
        table.detected |= {"merged": layout.merged or "fill"}
    if worded:
        _replace_in_records(table, worded, count_blank_columns(cells))
    return table


def _replace_in_records(table: LoadedTable, texts: dict[Place, str], margin: int) -> None:
    by_position: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in texts.items():
        by_position[column - margin][row] = text
    for position in by_position.keys() & range(len(table.columns)):
        table.replace_cells(position, by_position[position])


def _formatted_numbers(cells: SheetCells, markup: Markup, layout: Layout) -> dict[Place, str]:
    """Return the numbers that their formats change. Where cells are read as stored, only leading zeros count."""
    numbers = {place: cell for place in markup.formats if isinstance(cell := read_cell(cells, place), TypedNumber)}
    labels = defaultdict(set)
    for place in numbers:
        if label := markup.formats[place].label:
            labels[place.column].add(label)
    formatted = {}
    for place, number in numbers.items():
        number_format = markup.formats[place]
        if number_format.zeros:
            applies = layout.zeros != "drop"
        else:
            applies = layout.cells == "shown" and (number_format.is_always_shown or len(labels[place.column]) > 1)
        if applies and (shown := number_format.show(number)) != number:
            formatted[place] = shown
    return formatted


def _cells_to_fill(cells: SheetCells, markup: Markup, layout: Layout, records: "_Records") -> dict[Place, Place]:
    """Return the cells to fill, each with its merged cell. Raise ContentError if the layout does not settle that."""
    is_shown = layout.cells == "shown"
    covered = covered_cells(cells, markup.merged, records.rows, across=is_shown)
    if layout.merged == "all" or (layout.merged == "fill" and not is_shown):
        return covered
    if layout.merged is None and not is_shown:
        if where := records.locate(covered):
            raise ContentError(
                f"{where} is merged with the cell above it, "
                "so the value may belong to each record or only to the first.",
                "say which with --read merged=fill or --read merged=first",
            )
        return {}
    amounts = {place: first for place, first in covered.items() if records.holds_amount(first)}
    if layout.merged != "once" and (where := records.locate(amounts)):
        raise ContentError(
            f"{where} is part of a merged cell with a number in it. If that is an amount, "
            "giving it to each cell would count it more than once.",
            "use --read merged=once to give it only to the first, or --read merged=all to give it to each",
        )
    return {place: first for place, first in covered.items() if place not in amounts}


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
        reads_any = not self._wanted or isinstance(self._wanted, WantedAmongOthers)
        read = {column.key for names in self._wanted for column in find_columns(columns, names)}
        keys = enumerate((column.key for column in columns), self._margin)
        return {position: key for position, key in keys if key in read or reads_any}

    def holds_amount(self, place: Place) -> bool:
        position = place.column - self._margin
        header = self._table.columns[position].header if position < len(self._table.columns) else ""
        return is_amount(read_cell(self._cells, place), header, is_first_column=position == 0)

    def locate(self, places: Iterable[Place]) -> str | None:
        """Name the first of the cells that is read, if any is."""
        for row, column in places:
            if column in self._keys and row in self.rows:
                return f"Row {row} of {self._table.name}, in column {self._keys[column]!r},"
        return None

    def locate_lost_row(self, formulas: Iterable[Place]) -> str | None:
        """Name a row of nothing but formulas, which passes for blank. A row of sums leaves its first cell empty."""
        starts = [row for row, column in formulas if column == self._margin and not count_filled(self._cells, row)]
        first_record = min(self.rows, default=0) if starts else 0
        lost = next((row for row in starts if row >= first_record - 1), None)
        return f"The first cell in row {lost} of {self._table.name}" if lost else None
