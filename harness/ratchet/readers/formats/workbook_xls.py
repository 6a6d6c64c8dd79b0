"""Reads the markup of an xls sheet. python-calamine does not give number formats, so xlrd does."""

import io

from ratchet.readers.formats.workbook_markup import Markup, Place
from ratchet.readers.formats.workbook_numbers import formats_that_matter

XLWT_AUTHOR = b"\x5c\0\x70\0None    "
"""xlwt signs its files with this record. It saves empty text as the result of every formula, and nowhere else."""


def read_xls_markup(data: bytes, name: str, merged: dict[Place, Place]) -> Markup:
    import xlrd  # noqa: PLC0415 - only xls files need it

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        styles = {style.xf_index: book.format_map[style.format_key] for style in book.xf_list if not style.is_style}
        formats = formats_that_matter({index: style.format_str or "" for index, style in styles.items()})
        has_no_results = XLWT_AUTHOR in data
        rows = book.sheet_by_name(name).get_rows() if formats or has_no_results else ()
    except Exception:
        return Markup(merged=merged)
    markup = Markup(merged=merged)
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in formats:
                markup.formats[Place(row, column)] = formats[cell.xf_index]
            elif has_no_results and cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                markup.uncomputed.append(Place(row, column))
    return markup
