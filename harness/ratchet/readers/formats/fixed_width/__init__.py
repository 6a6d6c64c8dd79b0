"""Text whose columns are lined up with spaces or drawn with bars, as reports and database consoles print it.

The columns are found anew in each delivery, since a program that lines them up makes them as wide as the values.
Only `widths` that the user gave are pinned. `lines` finds the table, `gaps` its columns, and `cutting` its cells.
`wrapping` stops at a cell that takes two lines.
"""

from pathlib import Path

from ratchet.readers import limits, text
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.fixed_width.cutting import cut_into_rows
from ratchet.readers.formats.fixed_width.lines import split_lines
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.layout import Layout
from ratchet.readers.loaded_grid import load_rows
from ratchet.readers.rows import TextRow
from ratchet.readers.table import Table

MAX_BYTES = 50_000_000


def open_fixed_width(path: Path, layout: Layout, wanted: Wanted) -> Table:
    data = read_all(path)
    limits.check_tree(path.name, len(data), MAX_BYTES, FORMAT.title, layout)
    lines = split_lines(text.decode(path.name, data, 1, layout.encoding))
    rows = [TextRow(line, cells) for line, cells in enumerate(cut_into_rows(path.name, lines, layout, wanted), 1)]
    return load_rows(path.name, rows, layout, wanted, typed=False)


FORMAT = FileFormat(
    name="fixed",
    title="fixed-width text",
    open=open_fixed_width,
    options={"widths": lambda widths: f"widths {','.join(map(str, widths))}", **GRID_OPTIONS},
    needs_encoding=True,
    loads_whole=True,
)
