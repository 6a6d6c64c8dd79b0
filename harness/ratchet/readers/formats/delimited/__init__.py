"""Delimited text, such as CSV and TSV. It has no signature, so it is also what any unrecognized file is read as.

`sniffing` finds the `dialect`. `table` reads the file in `pieces`: in `bulk` where that is provably right, and
otherwise row by row.
"""

from dataclasses import replace
from pathlib import Path

from ratchet.readers.columns import Wanted
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.delimited.dialect import SEP_LINE, split_lines, without_formulas
from ratchet.readers.formats.delimited.pieces import read_head
from ratchet.readers.formats.delimited.sections import open_section
from ratchet.readers.formats.delimited.sniffing import check_dialect, pinned_dialect, sniff
from ratchet.readers.formats.delimited.table import DelimitedTable
from ratchet.readers.grid import GRID_OPTIONS, find_grid
from ratchet.readers.layout import Layout, character_name
from ratchet.readers.table import Table


def detect_dialect(path: Path, layout: Layout) -> dict[str, object]:
    """Return the options that say how this file is split into cells. A default is not pinned."""
    head = read_head(path, layout)
    dialect = sniff(path.name, head.text, layout, head.extension)
    is_default_delimiter = dialect.delimiter == "," and head.extension != ".tsv"
    return {
        "delimiter": layout.delimiter if is_default_delimiter else dialect.delimiter,
        "quote": layout.quote if dialect.quote == '"' else dialect.quote,
        "escape": dialect.escape,
    }


def open_delimited(path: Path, layout: Layout, wanted: Wanted) -> Table:
    head = read_head(path, layout)
    dialect = pinned_dialect(head.text, layout, head.extension)
    rows, has_fault = dialect.parse_head(head.text, None)
    check_dialect(path.name, head.text, rows, dialect, layout, wanted)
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
    extensions=(".csv", ".tsv"),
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
