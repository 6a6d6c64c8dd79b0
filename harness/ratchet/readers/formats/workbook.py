"""Workbooks: one sheet of an xlsx, xls or ods file."""

import io
import shlex
import zipfile
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path

from ratchet.readers import limits
from ratchet.readers.columns import Wanted, count_wanted, fold
from ratchet.readers.compression import ZIP_SIGNATURE, damage_error, read_all
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.grid import GRID_OPTIONS, load_grid
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table
from ratchet.readers.typed_numbers import TypedNumber
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
MAX_EXACT_DIGITS = 15
MAX_RANKED_ROWS = 100

SheetCells = list[list[str]]


def is_workbook(start: FileStart) -> bool:
    return start.data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def open_workbook(path: Path, layout: Layout, wanted: Wanted) -> Table:
    sheets = _read_sheets(path, layout.sheet)
    chosen = _choose_sheet(path.name, sheets, wanted)
    table = load_grid(f"{path.name} (sheet {chosen!r})", sheets[chosen], layout, wanted)
    # A lone sheet is often named for the month, so its name is not pinned.
    if len(sheets) > 1:
        table.detected = {"sheet": chosen}
    return table


def _choose_sheet(name: str, sheets: dict[str, SheetCells], wanted: Wanted) -> str:
    """Choose before any sheet is checked, so that a lesser one is never read in place of one that is refused."""
    if not sheets:
        raise InputError(f"{name} has no visible sheet with anything on it.", "name one with --read sheet=NAME")
    ranks = {sheet: _rank(cells[:MAX_RANKED_ROWS], wanted) for sheet, cells in sheets.items()}
    highest = max(ranks.values())
    best = [sheet for sheet, rank in ranks.items() if rank == highest]
    if len(best) > 1:
        raise AmbiguityError(
            f"{name} is ambiguous: sheets {', '.join(map(repr, best))} each hold a table.",
            f"choose one, as in --read {shlex.quote(f'sheet={best[0]}')}",
        )
    return best[0]


def _rank(rows: SheetCells, wanted: Wanted) -> tuple[int, bool]:
    """Return how many of the wanted columns a sheet has, and whether it has the shape of a table."""
    wanted_columns = max(count_wanted(row, wanted) for row in rows)
    wide_rows = [row for row in rows if len(row) - row.count("") > 1]
    return wanted_columns, len(wide_rows) > 1


def _read_sheets(path: Path, pinned: str | None) -> dict[str, SheetCells]:
    """Return the cells of the pinned sheet, or else of each visible one. Empty sheets are left out."""
    import python_calamine as calamine  # noqa: PLC0415 - slow to import, and only workbooks need it

    data = io.BytesIO(read_all(path))
    try:
        _check_unpacked_size(path.name, data)
        book = calamine.CalamineWorkbook.from_filelike(data)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        if pinned is None:
            names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
        else:
            names = [sheet.name for sheet in sheets if fold(sheet.name) == fold(pinned)]
            if not names:
                raise DriftError(f"{path.name} has no sheet {pinned!r}, only {', '.join(map(repr, book.sheet_names))}.")
        cells = {}
        for name in names:
            # The empty area above a table is kept, so that rows have the numbers that the spreadsheet shows.
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                cells[name] = [list(map(_as_text, row)) for row in rows]
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise damage_error(path.name, "workbook, or one that is too large or has a password", error) from None
    return cells


def _check_unpacked_size(name: str, data: io.BytesIO) -> None:
    if zipfile.is_zipfile(data):
        limits.check_loaded(name, sum(member.file_size for member in zipfile.ZipFile(data).infolist()))
    data.seek(0)


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | int):
        if abs(cell) < 10**MAX_EXACT_DIGITS:
            return TypedNumber(repr(cell).removesuffix(".0"))
        # A spreadsheet turns the digits after the 15th into zeros. The exponent shows that an id is so damaged.
        return TypedNumber(f"{Decimal(repr(cell)).normalize():e}")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return f"PT{cell.total_seconds():.{MAX_EXACT_DIGITS}g}S"
    return str(getattr(cell, "value", cell))  # This is an error such as #DIV/0!, which must not pass for a blank.


FORMAT = FileFormat(
    name="excel",
    title="a workbook",
    open=open_workbook,
    recognizes=is_workbook,
    options={"sheet": lambda sheet: f"sheet {sheet!r}", **GRID_OPTIONS},
    loads_whole=True,
)
