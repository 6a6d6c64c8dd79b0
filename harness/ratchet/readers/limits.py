"""Limits far above what partners send, so that a broken file is refused before it exhausts the machine."""

from collections.abc import Sequence

from ratchet.readers.layout import Layout
from ratchet.workspace.errors import InputError

MAX_CELL_CHARACTERS = 10_000_000
MAX_LINE_BYTES = 64_000_000
MAX_COLUMNS = 20_000
MAX_DELIMITERS = 1_000_000
MAX_NESTING = 64
MAX_LOADED_BYTES = 1_000_000_000
"""This applies to a format that is loaded whole, once the file is decompressed."""
MAX_XML_BYTES = 25_000_000
MAX_JSON_BYTES = 14_000_000
"""These two apply to a document that is parsed as a tree, which takes about 20 times its size in memory."""
CELL_BYTES = 16
"""What polars takes for a cell besides its text. Its own estimate of a size leaves this out."""
FREE_CELLS = 3_000_000
MAX_CELLS_PER_BYTE = 2
"""Blank cells take memory too. A table may have FREE_CELLS, and so many more for each byte of its file."""


def is_too_sparse(cells: int, size: int) -> bool:
    return cells > FREE_CELLS + MAX_CELLS_PER_BYTE * size


def check_keys(name: str, columns: int, records: int, size: int) -> None:
    """Raise InputError if records of `size` bytes in all have so few keys in common that their table would be vast."""
    if is_too_sparse(columns * records, size):
        raise InputError(
            f"{name} has {columns:,} different keys, and few of them in each record, so its table would be too large.",
            "ask the partner for an export in which ids and names are values, not keys",
        )


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise _limit_error(name, f"has more than {MAX_COLUMNS:,} columns")


def check_delimiters(name: str, lines: Sequence[str]) -> None:
    """Refuse a line of millions of cells before it is split, whichever delimiter it has."""
    if max(map(len, lines), default=0) > MAX_DELIMITERS:
        for line in lines:
            if len(line) > MAX_DELIMITERS:
                unquoted = "".join(line.split('"')[::2])
                if max(map(unquoted.count, ",;|\t")) > MAX_DELIMITERS:
                    check_columns(name, MAX_DELIMITERS)


def check_nesting(name: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise nesting_error(name)


def check_cell(name: str, characters: int) -> None:
    if characters > MAX_CELL_CHARACTERS:
        raise _limit_error(name, f"has a cell of more than {MAX_CELL_CHARACTERS:,} characters")


def check_line(name: str, size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise _limit_error(name, f"has a line of more than {MAX_LINE_BYTES:,} bytes")


def check_loaded(name: str, size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise InputError(
            f"{name} unpacks to more than {MAX_LOADED_BYTES:,} bytes, the limit for a format that is loaded whole.",
            "ask the partner for CSV, JSON Lines or Parquet, which have no such limit",
        )


def check_tree(name: str, size: int, limit: int, kind: str, layout: Layout) -> None:
    if size > limit and "size" not in layout.unchecked:
        raise InputError(
            f"{name} holds more than {limit:,} bytes, the limit for {kind}.",
            "ask the partner for CSV, JSON Lines or Parquet or, "
            "to read it slowly and in about 20 times its size of memory, use --read unchecked=size",
        )


def nesting_error(name: str) -> InputError:
    return _limit_error(name, f"is nested more than {MAX_NESTING} levels deep")


def _limit_error(name: str, problem: str) -> InputError:
    return InputError(f"{name} {problem}, which is the limit.", "ask the partner for a simpler or smaller export")
