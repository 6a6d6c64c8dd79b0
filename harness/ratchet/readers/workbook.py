"""Reads one sheet of an xlsx, xls or ods workbook."""

import io
import shlex
import zipfile
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path

from ratchet.readers import limits
from ratchet.readers.grid import load_grid
from ratchet.readers.options import Layout
from ratchet.readers.packing import damaged, whole
from ratchet.readers.table import Number, Table, Wanted, count_found, fold
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

EXACT_DIGITS = 15


def open_workbook(path: Path, layout: Layout, wanted: Wanted) -> Table:
    sheets = _sheets(path, layout.sheet)
    tables: dict[str, Table] = {}
    faults: dict[str, InputError] = {}
    for sheet, cells in sheets.items():
        try:
            tables[sheet] = load_grid(f"{path.name} (sheet {sheet!r})", cells, layout, wanted)
        except InputError as error:
            faults[sheet] = error

    def rank(sheet: str) -> tuple[int, bool]:
        """A sheet that is refused still competes, or a lesser one would be read in its place."""
        found = max(count_found(row, wanted) for row in sheets[sheet][:100]) if wanted else 0
        return found, sum(sum(map(bool, row)) > 1 for row in sheets[sheet][:100]) > 1

    if not sheets:
        raise InputError(f"{path.name} has no visible sheet with anything on it.", "name one with --read sheet=NAME")
    ranks = {sheet: rank(sheet) for sheet in sheets}
    best = [sheet for sheet in sheets if ranks[sheet] == max(ranks.values())]
    if len(best) > 1:
        raise AmbiguityError(
            f"{path.name} is ambiguous: sheets {', '.join(map(repr, best))} each hold a table.",
            f"choose one, as in --read {shlex.quote(f'sheet={best[0]}')}",
        )
    if best[0] in faults:
        raise faults[best[0]]
    # A lone sheet is often named for the month, so its name is not held against the next delivery.
    tables[best[0]].pins = {"sheet": best[0]} if len(sheets) > 1 else {}
    return tables[best[0]]


def _sheets(path: Path, name: str | None) -> dict[str, list[list[str]]]:
    """The cells of the named sheet, or of each visible one that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = io.BytesIO(whole(path))
    try:
        if zipfile.is_zipfile(data):
            limits.check_whole(path.name, sum(part.file_size for part in zipfile.ZipFile(data).infolist()))
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if name is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        elif not (names := [sheet.name for sheet in sheets if fold(sheet.name) == fold(name)]):
            raise DriftError(f"{path.name} has no sheet {name!r}, only {', '.join(map(repr, book.sheet_names))}.")
        loaded = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        cells = {name: sheet.to_python(skip_empty_area=False, preserve_errors=True) for name, sheet in loaded.items()}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise damaged(path.name, "workbook, or one that is too large or has a password", error) from None
    return {sheet: [list(map(_text, row)) for row in rows] for sheet, rows in cells.items() if rows}


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | int):
        # A spreadsheet turns the digits after the 15th into zeros. The exponent gives away an id so damaged.
        exact = abs(cell) < 10**EXACT_DIGITS
        return Number(repr(cell).removesuffix(".0") if exact else f"{Decimal(repr(cell)).normalize():e}")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return f"PT{cell.total_seconds():.{EXACT_DIGITS}g}S"
    return str(getattr(cell, "value", cell))  # An error such as #DIV/0!, which must not pass for a blank.
