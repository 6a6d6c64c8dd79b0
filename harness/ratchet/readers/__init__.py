"""Reads a partner's file as a table of text.

A file's layout is detected once, pinned in the adapter's `[read]` table, and checked against each later delivery.
"""

from ratchet.readers.columnar import from_frame
from ratchet.readers.columns import ROW, Column, find_columns, merge_duplicates
from ratchet.readers.opening import detect, detect_tables, open_table, widen_options
from ratchet.readers.options import ReadOptions
from ratchet.readers.table import Skipped, Table
from ratchet.readers.typed_numbers import with_decimal_commas

__all__ = [
    "ROW",
    "Column",
    "ReadOptions",
    "Skipped",
    "Table",
    "detect",
    "detect_tables",
    "find_columns",
    "from_frame",
    "merge_duplicates",
    "open_table",
    "widen_options",
    "with_decimal_commas",
]
