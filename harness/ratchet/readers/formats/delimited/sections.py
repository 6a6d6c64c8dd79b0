"""Reads one section of delimited text that holds several tables. Such a file is loaded whole."""

import re
from contextlib import closing
from pathlib import Path

from ratchet.readers import text
from ratchet.readers.choices import Undecided
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import PADDING
from ratchet.readers.formats.delimited.dialect import Dialect, split_lines, without_formulas
from ratchet.readers.layout import Layout
from ratchet.readers.loaded_grid import load_rows
from ratchet.readers.rows import TextRow
from ratchet.readers.sections import offer_sections
from ratchet.readers.table import Table
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import TYPED, Reading

MAX_SEARCHED_BYTES = 4 << 20
GAP_ABOVE_ROWS = re.compile(
    rb'\n[,;|\t "]*+\r?\n(?:[^\n]*+\n){1,3}?[^\w\n]*+\w[^\n,;|\t]*+[,;|\t][^\n]*+\n[^\n,;|\t]*+[,;|\t]'
)
"""This matches a blank row with at least two rows of cells soon after it."""


def open_section(path: Path, dialect: Dialect, head: list[TextRow], layout: Layout, wanted: Wanted) -> Table | None:
    """Return the pinned section, or None if the file is one table. `head` is its first rows."""
    if layout.section is None:
        if isinstance(layout, Undecided):
            offer_sections(_rows_to_search(path, dialect, head, layout), layout)
        return None
    rows = []
    for row, next_line in dialect.parse(path.name, split_lines(_read_text(path, layout)), 1):
        if next_line > row.line + 1 and not layout.multiline and dialect.is_merged(row):
            raise AmbiguityError(
                f"Line {row.line} of {path.name} is ambiguous: a quote either holds several lines of text, "
                "or is unclosed and swallows the records below it.",
                "correct that line or, if it is one cell, use --read multiline=COLUMN",
                [Reading("it is one cell", {"multiline": TYPED}, asks_for="The header of its column")],
                row.cells,
            )
        rows.append(without_formulas(row))
    return load_rows(path.name, rows, layout, wanted, typed=False)


def _rows_to_search(path: Path, dialect: Dialect, head: list[TextRow], layout: Layout) -> list[TextRow]:
    """Return all the rows of a file of modest size that may have a table below its head, and otherwise the head."""
    if path.stat().st_size > MAX_SEARCHED_BYTES:
        return head
    with closing(text.read_pieces(path, layout.encoding, MAX_SEARCHED_BYTES)) as pieces:
        data = next(pieces).data
    names_sections = len(head) > 1 and head[0].cell(0) == head[1].cell(0)
    if data.count(b"\n") <= len(head) or not (names_sections or GAP_ABOVE_ROWS.search(data)):
        return head
    return dialect.parse_head(text.decode(path.name, data, 1), None).rows


def _read_text(path: Path, layout: Layout) -> str:
    return text.decode(path.name, read_all(path), 1, layout.encoding).removeprefix("\ufeff").rstrip(PADDING.decode())
