"""Workbooks: one sheet of an xlsx, xlsm, xlsb, xls or ods file."""

import io
import re
import shlex
import zipfile
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ratchet.readers.choices import Choice, offer_tables
from ratchet.readers.columns import Wanted, count_wanted, fold
from ratchet.readers.compression import READ_ERRORS, ZIP_SIGNATURE, damage_error, read_all
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.signatures import XLS_SIGNATURE
from ratchet.readers.formats.workbook_book import open_book
from ratchet.readers.formats.workbook_cells import load_sheet
from ratchet.readers.formats.workbook_markup import Markup, SheetCells
from ratchet.readers.formats.workbook_numbers import as_clock
from ratchet.readers.formats.workbook_xml import read_xml_sheets
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.layout import Layout
from ratchet.readers.table import ContentError, Table
from ratchet.readers.typed_numbers import TypedNumber
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError
from ratchet.workspace.readings import Reading

ENCRYPTED = re.compile("EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0.{16}(\x86\0\0\0)?\x2f\0", re.DOTALL)
"""This matches the stream that holds an encrypted xlsx file, and the FILEPASS record at the start of an xls file."""
MAX_EXACT_DIGITS = 15
MAX_RANKED_ROWS = 100
MIN_SHARED_HEADERS = 0.7
MERGED_PHRASES = {
    "fill": "a merged cell fills each record",
    "once": "a merged label fills each record and a merged amount only the first",
    "all": "a merged cell fills each record even if it is an amount",
    "first": "a merged cell fills its first record",
}


class _Sheets(NamedTuple):
    cells: dict[str, SheetCells]
    markup_of: Callable[[str], Markup]


def detect_workbook(path: Path, layout: Layout) -> dict[str, object]:
    # This is pinned even if no cell needs it yet, or a later delivery's 15% would be read as 0.15 in silence.
    shown = {"cells": layout.cells or "shown"}
    return {**shown, **_detect_other_sheets(path, layout.model_copy(update=shown))}


def _detect_other_sheets(path: Path, layout: Layout) -> dict[str, object]:
    """Return the sheets that have the same header as one that the user chose, and so were passed over on purpose."""
    if layout.sheet is None:
        return {}
    sheets, markup_of = _read_sheets(path, layout)
    chosen = _pinned_sheet(path.name, sheets, layout.sheet)
    table = _load(path, chosen, sheets.pop(chosen), markup_of(chosen), layout, ())
    return {"other_sheets": [*layout.other_sheets, *_sheets_like(table, sheets)]}


def open_workbook(path: Path, layout: Layout, wanted: Wanted) -> Table:
    sheets, markup_of = _read_sheets(path, layout)
    if layout.sheet is None:
        offer_tables(layout, lambda: _sheet_choices(sheets))
        chosen = _choose_sheet(path.name, sheets, wanted)
    else:
        chosen = _pinned_sheet(path.name, sheets, layout.sheet)
    table = _load(path, chosen, sheets.pop(chosen), markup_of(chosen), layout, wanted)
    if others := _sheets_like(table, sheets):
        raise _more_sheets_error(path.name, chosen, others[0])
    has_plain_header = layout.header_rows <= 1 and table.row_options["header_rows"] == 1
    is_only_choice = layout.sheet is not None or not sheets
    table.suits_its_own_columns = is_only_choice and has_plain_header
    # A lone sheet is often named for the month, so its name is not pinned.
    if sheets:
        table.detected |= {"sheet": chosen}
    return table


def _load(path: Path, sheet: str, cells: SheetCells, markup: Markup, layout: Layout, wanted: Wanted) -> Table:
    return load_sheet(f"{path.name} (sheet {sheet!r})", cells, markup, layout, wanted)


def _pinned_sheet(name: str, sheets: dict[str, SheetCells], pinned: str) -> str:
    for sheet in sheets:
        if fold(sheet) == fold(pinned):
            return sheet
    raise InputError(f"The sheet {pinned!r} of {name} is empty.", "ask the partner to send it again")


def _sheets_like(table: Table, sheets: dict[str, SheetCells]) -> list[str]:
    """Return the sheets that have nearly all of the table's headers in one row, and something below it."""
    headers = [[column.header] for column in table.columns if column.header]
    alike = []
    for sheet, cells in sheets.items():
        rows = [row for row in cells[:MAX_RANKED_ROWS] if any(row)]
        if any(count_wanted(row, headers) > MIN_SHARED_HEADERS * len(headers) for row in rows[:-1]):
            alike.append(sheet)
    return alike


def _more_sheets_error(name: str, chosen: str, other: str) -> ContentError:
    return ContentError(
        f"The sheet {other!r} of {name} has the same header as {chosen!r}, and its records would be left out.",
        "ask the partner for one sheet or, if that one is not needed, "
        f"use --read {shlex.quote(f'other_sheets={other}')}",
    )


def _sheet_choices(sheets: dict[str, SheetCells]) -> list[Choice]:
    choices = []
    for sheet, cells in sheets.items():
        top = cells[:MAX_RANKED_ROWS]
        _, is_table = _rank(top, ())
        choices.append(Choice(f"the sheet {sheet!r}", {"sheet": sheet}, top, len(cells), is_unusual=not is_table))
    return choices if len(choices) > 1 else []


def _choose_sheet(name: str, sheets: dict[str, SheetCells], wanted: Wanted) -> str:
    """Choose before any sheet is checked, so that a lesser one is never read in place of one that is refused."""
    if not sheets:
        raise InputError(f"{name} has no visible sheet with anything on it.", "name one with --read sheet=NAME")
    ranks = {sheet: _rank(cells[:MAX_RANKED_ROWS], wanted) for sheet, cells in sheets.items()}
    highest = max(ranks.values())
    best = [sheet for sheet, rank in ranks.items() if rank == highest]
    if len(best) > 1 and wanted and highest[0] == len(wanted):
        raise _more_sheets_error(name, best[0], best[1])
    if len(best) > 1:
        raise AmbiguityError(
            f"{name} is ambiguous: sheets {', '.join(map(repr, best))} each hold a table.",
            f"choose one, as in --read {shlex.quote(f'sheet={best[0]}')}",
            [Reading(f"sheet {sheet!r}", {"sheet": sheet}) for sheet in best],
        )
    return best[0]


def _rank(rows: SheetCells, wanted: Wanted) -> tuple[int, bool]:
    """Return how many of the wanted columns a sheet has, and whether it has the shape of a table."""
    wanted_columns = max(count_wanted(row, wanted) for row in rows)
    wide_rows = [row for row in rows if len(row) - row.count("") > 1]
    return wanted_columns, len(wide_rows) > 1


def _read_sheets(path: Path, layout: Layout) -> _Sheets:
    """Return each visible or pinned sheet that has any cells. Beside a pinned sheet, a few rows will do."""
    import python_calamine as calamine  # noqa: PLC0415 - slow to import, and only workbooks need it

    data = read_all(path)
    if not data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
        return _read_xml_cells(path, layout)
    is_shown = layout.cells == "shown"
    try:
        book = open_book(path.name, data)
        pinned = [name for name in book.names if layout.sheet and fold(name) == fold(layout.sheet)]
        if layout.sheet is not None and not pinned:
            names = ", ".join(map(repr, book.all_names))
            raise DriftError(f"{path.name} has no sheet {layout.sheet!r}, only {names}.")
        others = [name for name in book.visible if name not in pinned and not _is_passed_over(name, layout)]
        if pinned or len(others) == 1:
            book.prepare((pinned or others)[0], is_shown=is_shown)
        cells = {}
        for name in pinned + others:
            if rows := book.values(name, MAX_RANKED_ROWS if pinned and name in others else None):
                cells[name] = _as_texts(rows, layout)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        if isinstance(error, calamine.PasswordError) or _has_password(data):
            raise InputError(
                f"{path.name} is protected by a password.",
                "open it in a spreadsheet program, and save a copy without one",
            ) from None
        raise damage_error(path.name, "workbook, or one that is too large", error) from None
    return _Sheets(cells, lambda sheet: book.markup(sheet, is_shown=is_shown))


def _has_password(data: bytes) -> bool:
    """Tell whether a workbook that cannot be read is encrypted. python-calamine says so only of a file on disk."""
    if data.startswith(XLS_SIGNATURE):
        return ENCRYPTED.search(data) is not None
    try:
        return b"encryption-data" in zipfile.ZipFile(io.BytesIO(data)).read("META-INF/manifest.xml")
    except (*READ_ERRORS, KeyError):
        return False


def _read_xml_cells(path: Path, layout: Layout) -> _Sheets:
    sheets = read_xml_sheets(path, layout)
    pinned = [name for name in sheets if fold(name) == fold(layout.sheet or "")]
    if layout.sheet is not None and not pinned:
        raise DriftError(f"{path.name} has no sheet {layout.sheet!r}, only {', '.join(map(repr, sheets))}.")
    cells = {
        name: _as_texts(sheet.values, layout)
        for name, sheet in sheets.items()
        if sheet.values and (name in pinned or (sheet.is_visible and not _is_passed_over(name, layout)))
    }
    return _Sheets(cells, lambda sheet: sheets[sheet].markup)


def _is_passed_over(sheet: str, layout: Layout) -> bool:
    return any(fnmatchcase(fold(sheet), fold(pattern)) for pattern in layout.other_sheets)


def _as_texts(rows: list[list[Any]], layout: Layout) -> SheetCells:
    """Turn the cells into text where they stand, since most are text already."""
    for row in rows:
        for position, cell in enumerate(row):
            if type(cell) is not str:
                row[position] = _as_text(cell, layout)
    return rows


def _as_text(cell: object, layout: Layout) -> str:
    if type(cell) is float or type(cell) is int:
        if abs(cell) < 10**MAX_EXACT_DIGITS:
            return TypedNumber(repr(cell).removesuffix(".0"))
        # A spreadsheet turns the digits after the 15th into zeros. The exponent shows that an id is so damaged.
        return TypedNumber(f"{Decimal(repr(cell)).normalize():e}")
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, (date, time)):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return as_clock(cell) if layout.cells == "shown" else f"PT{cell.total_seconds():.{MAX_EXACT_DIGITS}g}S"
    return str(getattr(cell, "value", cell))  # This is an error such as #DIV/0!, which must not pass for a blank.


FORMAT = FileFormat(
    name="excel",
    title="a workbook",
    open=open_workbook,
    options={
        "sheet": lambda sheet: f"sheet {sheet!r}",
        "other_sheets": lambda sheets: f"without the sheets {', '.join(map(repr, sheets))}",
        "cells": lambda cells: f"cells as {cells}",
        "merged": lambda merged: MERGED_PHRASES[merged],
        "zeros": lambda zeros: f"a format's leading zeros are {'kept' if zeros == 'keep' else 'dropped'}",
        **GRID_OPTIONS,
    },
    detect=detect_workbook,
    loads_whole=True,
)
