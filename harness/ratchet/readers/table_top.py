"""Sorts the rows above a table's first record into titles, the header, and what describes its columns."""

from collections.abc import Sequence
from typing import NamedTuple

from ratchet.readers.columns import Wanted
from ratchet.readers.header import check_titles, find_header, is_units_row
from ratchet.readers.header_rows import find_stack, find_wanted_stack, join_header
from ratchet.readers.layout import Layout
from ratchet.readers.likeness import MAX_COMPARED_ROWS
from ratchet.readers.odd_rows.descriptions import find_descriptions
from ratchet.readers.odd_rows.verdicts import check_kept, is_skipped
from ratchet.readers.rows import COMMENT_START, TextRow
from ratchet.readers.table import SkipKind
from ratchet.readers.trial import ON_TRIAL


class TableTop(NamedTuple):
    header: TextRow
    header_rows: int
    end: int
    """The index of the first row that may be a record."""
    skipped: list[tuple[SkipKind, TextRow]]
    descriptions: list[TextRow]
    """These are skipped only as `odd_rows` allows."""
    page_top: Sequence[TextRow]
    """The rows that a printed report may repeat, other than a header of one row."""


def read_top(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted) -> TableTop:
    stack = _find_header_rows(name, rows, layout, wanted)
    titles = rows[: stack.start]
    skipped = [(_kind_above_header(row), row) for row in titles]
    end = stack.stop
    if layout.columns:
        return TableTop(TextRow(0, layout.columns), 1, end, skipped, [], titles)
    header = join_header(rows[stack.start : end])
    if header.line != layout.header_line and "title" not in layout.unchecked:
        check_titles(name, [*titles, header, *rows[end : end + MAX_COMPARED_ROWS]], stack.start)
    if is_units_row(rows, end):
        skipped.append(("units", rows[end]))
        end += 1
    descriptions = []
    for odd in find_descriptions(header, rows[end : end + MAX_COMPARED_ROWS]):
        if not is_skipped(layout, odd):
            check_kept(name, layout, rows[end].line, rows[end].cells, odd)
            break
        descriptions.append(rows[end])
        end += 1
    page_top = [row for row in rows[:end] if row is not header]
    return TableTop(header, len(stack), end, skipped, descriptions, page_top)


def _find_header_rows(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted) -> range:
    """Return the indexes of the header's rows. If the layout names the columns, they are none."""
    height = 0 if layout.columns else layout.header_rows
    if height > 1 and (top := find_wanted_stack(rows, height, wanted)) is not None:
        return range(top, top + height)
    index = find_header(name, rows, layout, wanted)
    if layout.columns or height == 1:
        return range(index, index + height)
    stack = find_stack(rows, index, may_go_up=rows[index].line != layout.header_line)
    return stack if height == ON_TRIAL["header_rows"] else range(stack.start, min(len(rows), stack.start + height))


def _kind_above_header(row: TextRow) -> SkipKind:
    if not row.filled:
        return "blank"
    return "comment" if row.cells[0].startswith(COMMENT_START) else "title"
