"""Reads a partner's file as a table of text. Its layout is worked out once, pinned, and checked in each delivery."""

from ratchet.readers.layouts import detect, from_frame, open_table, widen
from ratchet.readers.options import ReadOptions
from ratchet.readers.table import ROW, Column, Skipped, Table, agreed, find, with_decimal_commas

__all__ = [
    "ROW",
    "Column",
    "ReadOptions",
    "Skipped",
    "Table",
    "agreed",
    "detect",
    "find",
    "from_frame",
    "open_table",
    "widen",
    "with_decimal_commas",
]
