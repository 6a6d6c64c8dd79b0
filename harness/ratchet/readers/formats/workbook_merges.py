"""Finds the blank cells that a merged cell covers, in the header and among the records."""

import re
from collections import defaultdict
from itertools import product

from ratchet.readers.formats.workbook_markup import Place, SheetCells, count_filled, read_cell
from ratchet.readers.rows import TextRow, cell_kind

MAX_ROWS_ABOVE_RECORDS = 50
MAX_SAMPLED_ROWS = 1000
SIGN = r"\W{0,3}([A-Z]{3})?\W{0,3}"
QUANTITY = re.compile(rf"{SIGN}\d[\d.,' ]*{SIGN}|(?![01]\d:|2[0-3]:)\d+:\d\d:\d\d")
"""This matches a number with any currency, and a duration that cannot be a time of day."""
NAMES_A_CODE = re.compile(
    r"#|№|\b(id|no|nr|n°|nº|num|number|ref|code|sku|zip|year|month|week|quarter|order|invoice|account|group|class|floor)\W*$"
    r"|(nummer|-nr|_id|_no)\W*$|^(code|código|codice|num[eé]ro|número|n°|nº|jahr|année|año|anno)\b",
    re.IGNORECASE,
)
NAMES_AN_AMOUNT = re.compile(r"total|sum|amount|price|cost|qty|quantity|betrag|montant|importe", re.IGNORECASE)


def spread_headers(cells: SheetCells, merged: dict[Place, Place]) -> dict[Place, str]:
    """Return the text of each header that is merged across columns, for each further column that has values."""
    across = defaultdict(list)
    for first, last in merged.items():
        if last.column > first.column and read_cell(cells, first):
            across[first.row].append((first, last))
    top = [TextRow(line, row) for line, row in enumerate(cells[:MAX_ROWS_ABOVE_RECORDS], 1)]
    width = max(len(row.filled) for row in top)
    spread: dict[Place, str] = {}
    for row in (row for row in top if not _is_title(cells, row)):
        if row.line not in across and len(row.filled) > width / 2:
            break  # This is the last row of the header, or the first record.
        used = _used_columns(cells[row.line : row.line + MAX_SAMPLED_ROWS])
        if _names_every_column(cells[row.line], used):
            continue  # This may be a title in parts. If it names groups, they take in their blanks all the same.
        for first, last in across.get(row.line, []):
            columns = used.intersection(range(first.column + 1, last.column + 1))
            is_alone_at_left = len(row.filled) == 1 and first.column <= min(used, default=0)
            if not is_alone_at_left:
                spread |= {Place(row.line, column): read_cell(cells, first) for column in columns}
    return spread


def _is_title(cells: SheetCells, row: TextRow) -> bool:
    """Tell whether a row stands apart from what is below it, or gives details such as `Printed: 3 May`."""
    return not count_filled(cells, row.line + 1) or any(": " in f"{cell} " for cell in row.filled)


def _names_every_column(row: list[str], columns: set[int]) -> bool:
    """Tell whether a row would do as a header alone."""
    names = {row[column] for column in columns if row[column] and cell_kind(row[column]) == "text"}
    return len(names) == len(columns)


def _used_columns(rows: SheetCells) -> set[int]:
    """Return the columns that have a value. Reports merge the others into their neighbours, to make those wider."""
    return {position for position, column in enumerate(zip(*rows, strict=False)) if any(column)}


def covered_cells(
    cells: SheetCells, merged: dict[Place, Place], records: set[int], *, across: bool
) -> dict[Place, Place]:
    """Return the blank cells that a record's merged cell covers, below it and if `across` beside it, with its place."""
    used = _used_columns([cells[row - 1] for row in records]) if across else set()
    covered = {}
    for first, last in merged.items():
        is_alone = count_filled(cells, first.row) == 1
        if not read_cell(cells, first) or not (
            first.row in records or (across and is_alone and last.column == first.column)
        ):
            continue
        columns = [first.column]
        if not is_alone:  # A heading that is merged across the table stays one cell.
            columns += [column for column in used if first.column < column <= last.column]
        rows = range(first.row, min(last.row, len(cells)) + 1)
        for row, column in product(rows, columns):
            if not read_cell(cells, Place(row, column)) and (row in records or _may_be_record(cells[row - 1])):
                covered[Place(row, column)] = first
    return covered


def _may_be_record(skipped: list[str]) -> bool:
    """Tell whether a row may have been skipped only for lack of its merged cell. One with a figure is a total."""
    return any(skipped) and not any(cell_kind(cell) == "number" for cell in skipped)


def is_amount(value: str, header: str, *, is_first_column: bool) -> bool:
    """Tell whether a merged value may be one that is added up, and not a label, a code, a date or a rate."""
    if value.endswith("%") or cell_kind(value) == "date" or not QUANTITY.fullmatch(value):
        return False
    if not value.isdigit() or NAMES_AN_AMOUNT.search(header):
        return True
    return not (is_first_column or value.startswith("0") or NAMES_A_CODE.search(header))
