"""A table in a web page, which many programs export under the name `.xls`.

`html_page` decodes the page, `html_tables` parses it, and this module chooses the table.
"""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from ratchet.readers import limits
from ratchet.readers.choices import MAX_TOP_ROWS, Choice, offer_tables
from ratchet.readers.columns import Wanted, count_wanted, fold
from ratchet.readers.compression import read_all
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats import workbook
from ratchet.readers.formats.html_page import decode_page, detect_charset
from ratchet.readers.formats.workbook_cells import load_sheet
from ratchet.readers.formats.workbook_markup import Markup
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.layout import Layout
from ratchet.readers.table import Skipped, Table
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.readings import Reading

if TYPE_CHECKING:
    from ratchet.readers.formats.html_tables import PageTable

MAX_BYTES = 50_000_000


def open_html(path: Path, layout: Layout, wanted: Wanted) -> Table:
    from ratchet.readers.formats.html_tables import read_tables  # noqa: PLC0415 - its parser is slow to import

    data = read_all(path)
    limits.check_tree(path.name, len(data), MAX_BYTES, FORMAT.title, layout)
    page = decode_page(path, data, layout)
    _check_whole(path.name, page)
    tables = read_tables(path.name, page)
    chosen, is_pinned = _choose_table(path.name, tables, layout, wanted)
    # A spanning cell is a merged one. A section that is no table of the page may be one within the table.
    as_sheet = layout.model_copy(update={"cells": "shown", "section": None if is_pinned else layout.section})
    table = load_sheet(path.name, chosen.cells, Markup(merged=chosen.merged), as_sheet, wanted)
    table.typed = False
    if other_rows := sum(len(other.cells) for other in tables if other is not chosen):
        line = len(chosen.cells) + 1 if chosen is tables[0] else 1
        table.skipped.append(Skipped(what="other section", rows=other_rows, line=line))
    return table


def _check_whole(name: str, page: str) -> None:
    """Raise InputError if the page ends inside a table, which a browser would close without a word."""
    tags = re.findall(r"(?i)<(/?)(?:table|body|html)[\s>]", page)
    if tags and not tags[-1]:
        raise InputError(f"{name} may have been cut off: it ends inside a table.", "ask the partner to send it again")


def _choose_table(name: str, tables: list["PageTable"], layout: Layout, wanted: Wanted) -> tuple["PageTable", bool]:
    """Return the table to read, and whether the layout's `section` names it."""
    pin = fold(layout.section or "")
    for matches in (
        [table for table in tables if pin in (fold(table.caption), fold(", ".join(table.headers)))],
        [table for table in tables if set(pin.split(", ")) <= set(fold(", ".join(table.headers)).split(", "))],
    ):
        if pin and len(matches) == 1:
            return matches[0], True
    filled = [table for table in tables if len(table.cells) > 1 or table.has_header_cells]
    candidates = [table for table in filled if table.width > 1] or filled
    if not candidates:
        raise InputError(f"{name} is a web page with no table of records.", "ask the partner to send the data again")
    if len(candidates) > 1 and not pin:
        offer_tables(layout, lambda: [_as_choice(number, table) for number, table in enumerate(candidates, 1)])
    fits = [max(count_wanted(row, wanted) for row in table.cells[:MAX_TOP_ROWS]) for table in candidates]
    if fits.count(max(fits)) > 1:
        largest = max(candidates, key=lambda table: len(table.cells))
        raise AmbiguityError(
            f"{name} is ambiguous: it holds {len(candidates)} tables.",
            f"name one by its headers, as in --read {shlex.quote('section=' + ', '.join(largest.headers))}",
            [
                Reading(f"table {number}", {"section": ", ".join(table.headers)})
                for number, table in enumerate(candidates, 1)
            ],
        )
    return candidates[fits.index(max(fits))], False


def _as_choice(number: int, table: "PageTable") -> Choice:
    title = f"the table {table.caption!r}" if table.caption else f"table {number}"
    return Choice(title, {"section": ", ".join(table.headers)}, table.cells[:MAX_TOP_ROWS], len(table.cells))


FORMAT = FileFormat(
    name="html",
    title="an HTML table",
    open=open_html,
    options={"merged": workbook.FORMAT.options["merged"], **GRID_OPTIONS},
    detect=detect_charset,
    loads_whole=True,
)
