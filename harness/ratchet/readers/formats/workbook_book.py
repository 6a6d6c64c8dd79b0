"""Parses a zipped or binary workbook with python-calamine, which works in a thread while Python reads the markup."""

import io
import struct
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError

from ratchet.readers.formats import workbook_ods, workbook_xlsb
from ratchet.readers.formats.signatures import XLS_SIGNATURE
from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_size import check_sheet_sizes, check_unpacked_size
from ratchet.readers.formats.workbook_xls import read_xls_markup
from ratchet.readers.formats.workbook_xlsx import read_xlsx_markup

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class Book:
    """A workbook, of which each sheet is parsed at most once."""

    def __init__(self, name: str, data: bytes) -> None:
        import python_calamine as calamine  # noqa: PLC0415 - slow to import, and only workbooks need it

        self._data = data
        check_unpacked_size(name, data)
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(calamine.CalamineWorkbook.from_filelike, io.BytesIO(data))
            check_sheet_sizes(name, data)
        self._book = opening.result()
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.all_names = self._book.sheet_names
        self.names = [sheet.name for sheet in sheets]
        """The sheets that hold cells, and not a chart or a macro."""
        self.visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
        self._lock = threading.Lock()
        self._sheets: dict[str, CalamineSheet] = {}
        self._markups: dict[tuple[str, bool], Markup] = {}

    def prepare(self, sheet: str, *, is_shown: bool) -> None:
        """Parse the cells and the markup of a sheet that is about to be read, side by side."""
        with ThreadPoolExecutor(1) as pool:
            parsing = pool.submit(self._parse, sheet)
            try:
                self.markup(sheet, is_shown=is_shown)
            finally:
                parsing.result()  # Damage to the cells is the better account of any fault.

    def values(self, sheet: str, max_rows: int | None) -> list[list[Any]]:
        """Return a sheet's rows. The empty area above a table is kept, so that they have the spreadsheet's numbers."""
        return self._parse(sheet).to_python(skip_empty_area=False, nrows=max_rows, preserve_errors=True)

    def markup(self, sheet: str, *, is_shown: bool) -> Markup:
        """Return the markup of a sheet. Where cells are read as stored, only that of xlsx is looked at."""
        if (sheet, is_shown) not in self._markups:
            self._markups[sheet, is_shown] = self._read_markup(sheet, is_shown)
        return self._markups[sheet, is_shown]

    def _parse(self, sheet: str) -> "CalamineSheet":
        with self._lock:
            if sheet not in self._sheets:
                self._sheets[sheet] = self._book.get_sheet_by_name(sheet, load_merged_cells=self._has_merges())
            return self._sheets[sheet]

    def _has_merges(self) -> bool:
        """Tell whether the merged cells must come from python-calamine, as those of the binary kinds do."""
        if self._data.startswith(XLS_SIGNATURE):
            return True
        return workbook_xlsb.BOOK in zipfile.ZipFile(io.BytesIO(self._data)).namelist()

    def _merges(self, sheet: str) -> dict[Place, Place]:
        ranges = self._parse(sheet).merged_cell_ranges
        return {Place(top + 1, left): Place(bottom + 1, right) for (top, left), (bottom, right) in ranges}

    def _read_markup(self, sheet: str, is_shown: bool) -> Markup:
        if self._data.startswith(XLS_SIGNATURE):
            return read_xls_markup(self._data, sheet, self._merges(sheet)) if is_shown else Markup()
        try:
            archive = zipfile.ZipFile(io.BytesIO(self._data))
            if workbook_xlsb.BOOK in archive.namelist():
                return workbook_xlsb.read_xlsb_markup(archive, sheet, self._merges(sheet)) if is_shown else Markup()
            if workbook_ods.CONTENT in archive.namelist():
                return workbook_ods.read_ods_markup(archive, sheet) if is_shown else Markup()
            return read_xlsx_markup(archive, sheet, by_column=is_shown)
        except (zipfile.BadZipFile, KeyError, ValueError, ParseError, struct.error):
            return Markup()


_last_book = lru_cache(maxsize=1)(Book)


def open_book(name: str, data: bytes) -> Book:
    """Return a workbook. The last is kept if it has several sheets, since onboarding opens it again for each."""
    book = _last_book(name, data)
    if len(book.names) == 1:
        _last_book.cache_clear()
    return book
