"""A table in a web page, which many programs export under the name `.xls`. The page may be wrapped as MHTML."""

import codecs
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from ratchet.readers import limits, text
from ratchet.readers.choices import MAX_TOP_ROWS, Choice, offer_tables
from ratchet.readers.columns import Wanted, count_wanted, fold
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import check_encoding, detect_encoding, is_unicode
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.formats import workbook
from ratchet.readers.formats.workbook_cells import load_sheet
from ratchet.readers.formats.workbook_markup import Markup
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.layout import Layout
from ratchet.readers.table import Skipped, Table
from ratchet.workspace.errors import AmbiguityError, InputError

if TYPE_CHECKING:
    from ratchet.readers.formats.html_tables import PageTable

PAGE_START = (
    rb"(?is)(?:<\?.*?>\s*|<!--.*?-->\s*)*+"
    rb"<(?:!doctype html|html|head|meta|body|style|link|script|title|table|div|center|form|span|font|p|b|br|h\d)[\s>/]"
)
MHTML_START = rb"(?is)(?:MIME-Version|From|Subject|Content-Type|Date): .{0,2000}?multipart/related"
CHARSET = rb"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)"""
MAX_BYTES = 50_000_000


def is_html(start: FileStart) -> bool:
    if start.text.startswith(b"<"):
        # An XML document may have the root `table` too, but it has no `td`.
        return bool(re.match(PAGE_START, start.text) and re.search(rb"(?i)<t[dh][\s>]", start.text))
    # A title may come first. A cell of delimited text may hold a table too, but then a delimiter is before it.
    first = start.text[:1000].lower()
    is_under_title = b"<table" in first and re.match(rb'[^,;|\t"{\[]*<table[^>]*>\s*<t', first)
    return bool(is_under_title) or _is_mhtml(start.text)


def _is_mhtml(data: bytes) -> bool:
    return b"multipart/related" in data[:2500].lower() and bool(re.match(MHTML_START, data.lstrip()))


def detect_html(path: Path, layout: Layout) -> dict[str, object]:
    """Guess the encoding of a page that does not state it, unless the user has."""
    data = read_all(path)
    if layout.encoding != "utf-8" or _is_mhtml(data) or _stated_encoding(data):
        return {}
    encoding = detect_encoding(path)
    return {"encoding": encoding, "guessed": not is_unicode(encoding)}


def open_html(path: Path, layout: Layout, wanted: Wanted) -> Table:
    from ratchet.readers.formats.html_tables import read_tables  # noqa: PLC0415 - its parser is slow to import

    page = _read_page(path, layout)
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


def _read_page(path: Path, layout: Layout) -> str:
    data = read_all(path)
    limits.check_tree(path.name, len(data), MAX_BYTES, FORMAT.title, layout)
    if not _is_mhtml(data):
        if not _stated_encoding(data):
            check_encoding(path, layout, thorough=False)
        return _decode(path.name, data, _stated_encoding(data), layout)

    import email  # noqa: PLC0415 - slow to import, and few files need it

    pages = []
    for part in email.message_from_bytes(data.lstrip()).walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            stated = _codec(part.get_content_charset() or "", page) or _stated_encoding(page)
            pages.append(_decode(path.name, page, stated, layout))
    return "".join(pages)


def _decode(name: str, data: bytes, stated: str | None, layout: Layout) -> str:
    is_overridden = layout.encoding != "utf-8" and not layout.guessed and not is_unicode(layout.encoding)
    encoding = stated if stated and not (is_overridden and not _is_utf8(data)) else layout.encoding
    return text.decode(name, data, 1, encoding).removeprefix("\ufeff")


def _stated_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    stated = re.search(CHARSET, data[:4096])
    return _codec(stated[1].decode(), data) if stated else None


def _codec(charset: str, data: bytes) -> str | None:
    """Return the codec for a page that states this charset, or None if it is unknown."""
    try:
        "a".encode(charset)
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(charset).name
    # Templates state one charset whatever is put into them, and no other text passes for UTF-8 by chance.
    if name.startswith("utf") or _is_utf8(data):
        return "utf-8"
    # Browsers take these names for their larger successors, and so pages rely on that.
    return {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}.get(name, name)


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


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
        )
    return candidates[fits.index(max(fits))], False


def _as_choice(number: int, table: "PageTable") -> Choice:
    title = f"the table {table.caption!r}" if table.caption else f"table {number}"
    return Choice(title, {"section": ", ".join(table.headers)}, table.cells[:MAX_TOP_ROWS], len(table.cells))


FORMAT = FileFormat(
    name="html",
    title="an HTML table",
    open=open_html,
    recognizes=is_html,
    options={"merged": workbook.FORMAT.options["merged"], **GRID_OPTIONS},
    detect=detect_html,
    loads_whole=True,
)
