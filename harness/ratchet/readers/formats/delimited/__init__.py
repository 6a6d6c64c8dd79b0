"""Delimited text, such as CSV and TSV. It has no signature, so it is also what any unrecognized file is read as.

`sniffing` finds the `dialect`. `table` reads the file in `pieces`: in `bulk` where that is provably right, and
otherwise row by row.
"""

from dataclasses import replace
from pathlib import Path

from ratchet.readers.columns import Wanted, count_wanted
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.delimited.dialect import SEP_LINE, Dialect, split_lines, without_formulas
from ratchet.readers.formats.delimited.pieces import read_head
from ratchet.readers.formats.delimited.sections import open_section
from ratchet.readers.formats.delimited.sniffing import check_dialect, pinned_dialect, sniff, splits_into_columns
from ratchet.readers.formats.delimited.table import DelimitedTable
from ratchet.readers.formats.delimited.unusual import check_not_packed, is_split_by_spaces
from ratchet.readers.formats.fixed_width import lines as fixed_width
from ratchet.readers.grid import GRID_OPTIONS, find_grid
from ratchet.readers.layout import Layout, character_name
from ratchet.readers.table import Table
from ratchet.workspace.errors import DriftError


def detect_dialect(path: Path, layout: Layout) -> dict[str, object]:
    """Return the options that say how this file is split into cells. A default is not pinned."""
    head = read_head(path, layout)
    if layout.widths:
        return {"format": "fixed"}
    dialect = sniff(path.name, head.text, layout, head.extension)
    if layout.delimiter is None and len(layout.columns) != 1:
        rows = dialect.parse_head(head.text).rows
        is_one_column = not splits_into_columns(rows)
        if is_one_column and not layout.columns and not layout.header_line:
            check_not_packed(path.name, head.text)
        if _is_fixed_width(head.text, dialect):
            return {"format": "fixed"}
        if (is_one_column or len(rows[0].cells) == 1) and is_split_by_spaces(path.name, head.text):
            dialect = replace(dialect, delimiter=" ")
    is_default_delimiter = dialect.delimiter == "," and head.extension != ".tsv"
    return {
        "delimiter": layout.delimiter if is_default_delimiter else dialect.delimiter,
        "quote": layout.quote if dialect.quote == '"' else dialect.quote,
        "escape": dialect.escape,
    }


def _is_fixed_width(text: str, dialect: Dialect) -> bool:
    """Tell whether rules or spaces lay the text out better than the delimiter does. Figures may hold commas."""
    lines = fixed_width.split_lines(text)
    first = fixed_width.find_first_line(lines)
    if first is None:
        return False
    rows = dialect.parse_head(text).rows
    is_split = splits_into_columns(rows)
    if is_split and first + 1 not in [row.line for row in rows] and any("\n" in "".join(row.cells) for row in rows):
        return False  # The line is a part of a quoted cell.
    rule = fixed_width.rule_under(lines, first)
    if rule and fixed_width.BAR.search(lines[first]):
        return True
    if is_split:
        if dialect.delimiter == "\t":
            return bool(rule) and "-\t-" not in text  # SQL*Plus pads with tabs, but not in its rule.
        below = (lines[row.line - 1] for row in rows if first < row.line <= len(lines) and len(row.cells) > 1)
        first_split = next(below, "")
        if dialect.delimiter in lines[first] or not (" " in first_split if rule else fixed_width.has_gap(first_split)):
            return False
    return bool(rule) or fixed_width.is_lined_up(lines, first)


def open_delimited(path: Path, layout: Layout, wanted: Wanted) -> Table:
    head = read_head(path, layout)
    dialect = pinned_dialect(head.text, layout, head.extension)
    rows, has_fault = dialect.parse_head(head.text, None)
    check_dialect(path.name, head.text, rows, dialect, layout, wanted)
    has_no_header = wanted and not layout.columns and not any(count_wanted(row.cells, wanted) for row in rows)
    if has_no_header and _is_fixed_width(head.text, dialect):
        raise DriftError(f"{path.name} is fixed-width text, but the adapter expects CSV.")
    if has_fault and (head.is_whole_file or not any(row.filled for row in rows)):
        # The fault may be hiding the header. Parsing again raises the error that names it.
        list(dialect.parse(path.name, split_lines(head.text), 1))
    if '="' in head.text:
        rows = [without_formulas(row) for row in rows]
    if section := open_section(path, dialect, rows, layout, wanted):
        return section
    sep_lines = 1 if SEP_LINE.match(head.text) else 0
    grid = find_grid(path.name, rows[sep_lines:], layout, wanted)
    if sep_lines:
        grid = replace(grid, skipped_above=[("title", rows[0]), *grid.skipped_above])
    rows_above = sep_lines + grid.start
    return DelimitedTable(path, dialect, grid, rows_above, first_rows=rows[rows_above:])


FORMAT = FileFormat(
    name="csv",
    title="CSV",
    open=open_delimited,
    options={
        "delimiter": lambda delimiter: f"delimiter {character_name(delimiter)}",
        "quote": lambda quote: f"quote {character_name(quote)}",
        "escape": lambda escape: f"escape {character_name(escape)}",
        "multiline": lambda columns: f"line breaks in {', '.join(map(repr, columns))}",
        **GRID_OPTIONS,
    },
    detect=detect_dialect,
    needs_encoding=True,
)
