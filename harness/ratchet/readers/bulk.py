"""Parses a piece of delimited text with polars, and keeps the result only if the strict parser would agree.

polars alone pads short rows, drops stray quotes and lets two inch marks swallow the rows between them.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ratchet.readers import limits
from ratchet.readers.dialect import Dialect
from ratchet.readers.footer import SUBTOTAL, SUBTOTAL_STARTS
from ratchet.readers.grid import Grid
from ratchet.readers.table import ROW, row_range

CR, LF = b"\r\n"
PART_BYTES = 1 << 19
"""Masks of this size stay in the processor's cache."""
# A cell that sorts between these begins with a visible ASCII character, so it is not blank.
FIRST_VISIBLE, LAST_VISIBLE = "!", "\x7f"


class Parsed(NamedTuple):
    frame: pl.DataFrame
    lines: int
    blank_rows: int = 0
    first_blank: int = 0
    """How many lines are above the first blank row."""
    starts: pl.Series | None = None
    """How many lines are above each record, or None if each line is one record."""

    def row_numbers(self, first_line: int) -> pl.Series:
        """Return the ROW column, given the number of the piece's first line."""
        if self.starts is None:
            return row_range(first_line, self.frame.height)
        return (self.starts + first_line).alias(ROW)


def parse(piece: bytes, dialect: Dialect, grid: Grid, trusted: Sequence[int]) -> Parsed | None:
    """None unless the piece is nothing but whole records and blank rows. Line breaks pass in the `trusted` columns."""
    piece = _unspaced(piece, dialect) if dialect.spaced else piece
    if parsed := _records(piece, dialect, grid, trusted):
        return parsed
    blank = re.compile(rb"\n[ %b]*\r?(?=\n)" % re.escape(dialect.delimiter.encode()))
    runs = blank.split(b"\n" + piece)
    if len(runs) == 1:
        return None
    parsed = _records(b"".join(runs)[1:], dialect, grid, trusted)
    # If a cell has a line break, a blank line may have been a part of it.
    if not parsed or parsed.lines != parsed.frame.height:
        return None
    import numpy as np

    lengths = [run.count(b"\n") for run in runs]
    blanks_above = np.repeat(np.arange(len(runs)), lengths)[: parsed.lines]
    starts = pl.Series(np.arange(parsed.lines) + blanks_above)
    return Parsed(parsed.frame, parsed.lines + len(runs) - 1, len(runs) - 1, lengths[0], starts)


def _unspaced(piece: bytes, dialect: Dialect) -> bytes:
    """Without the spaces before cells. A stray quote misleads this, and is then caught by `_count_marks`."""
    quote = dialect.quote.encode()
    parts = piece.split(quote) if quote else [piece]
    outside = quote.join(parts[::2]).lstrip(b" ")
    for edge in (dialect.delimiter.encode(), b"\n"):
        while edge + b" " in outside:
            outside = outside.replace(edge + b" ", edge)
    parts[::2] = outside.split(quote) if quote else [outside]
    return quote.join(parts)


def _records(piece: bytes, dialect: Dialect, grid: Grid, trusted: Sequence[int]) -> Parsed | None:
    if not _is_plain(piece, dialect) or (marks := _count_marks(piece, dialect)) is None:
        return None
    frame = _scan(piece, dialect, grid, range(grid.span))
    if frame is None or _has_other_rows(frame, grid):
        return None
    lines, syntax = marks
    # Every byte is in a cell, ends one, or is a quote or CR. A short row or a blank line upsets the sum.
    in_cells = frame.select(pl.all().str.len_bytes().sum()).row(0)
    if sum(in_cells) + frame.height * grid.span + syntax != len(piece) or any(in_cells[grid.width :]):
        return None
    if lines == frame.height:
        return Parsed(frame, lines)
    if _may_be_merged(frame, dialect, trusted):
        return None
    breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
    heights = breaks.cast(pl.Int64) + 1
    return Parsed(frame, lines, starts=heights.cum_sum() - heights)


def _may_be_merged(frame: pl.DataFrame, dialect: Dialect, trusted: Sequence[int]) -> bool:
    """True wherever `Dialect.is_merged` is, for a row with a line break that is not trusted."""
    cells = pl.exclude([str(position) for position in trusted])
    delimiters = cells.str.count_matches(dialect.delimiter, literal=True)
    suspect = cells.str.contains("\n", literal=True) & (delimiters >= frame.width - 1)
    if not (suspects := frame.filter(pl.any_horizontal(False, suspect))).height:
        return False
    mark = pl.escape_regex(dialect.delimiter)
    cell = rf"[^{mark}\r\n]*"
    line = rf"[\s\x1c-\x1f]*|(?:{cell}{mark}){{{frame.width - 1}}}{cell}"
    rows = pl.concat_str(pl.all().fill_null(""), separator=dialect.delimiter)
    merged = rows.str.contains(rf"^[\s\x1c-\x1f]*[^\r\n]*(?:[\r\n](?:{line}))*$", strict=False)
    return bool(suspects.select(merged.fill_null(True).any()).item())


def project(piece: bytes, dialect: Dialect, grid: Grid, positions: Sequence[int]) -> Parsed | None:
    """Some columns of a piece that is known to be sound. None unless each of its lines is a record."""
    if dialect.spaced or not _is_plain(piece, dialect) or (b"\r" in piece and _count_marks(piece, dialect) is None):
        return None
    # The first column shows blank rows. The last makes polars split each line to its end, and not skip by quotes.
    frame = _scan(piece, dialect, grid, sorted({0, *positions, grid.span - 1}))
    if frame is None or _has_other_rows(frame, grid):
        return None
    # A comment is a short row, which cannot be seen in a few of its columns.
    if frame.to_series().str.starts_with("# ").any():
        return None
    # A bare count parses no cells, which makes it the quickest way to count lines without loading numpy.
    unquoted = pl.scan_csv(piece, has_header=False, schema={"0": pl.String}, quote_char=None)
    lines = unquoted.select(pl.len()).collect().item()
    last = piece[piece.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace")
    return Parsed(frame, lines) if lines == frame.height and not dialect.head(last)[1] else None


def _is_plain(piece: bytes, dialect: Dialect) -> bool:
    """Whether the piece is free of all that polars does not do."""
    return (
        bool(dialect.delimiter)
        and piece.endswith(b"\n")
        and len(piece) <= limits.CELL_CHARACTERS
        and not piece.startswith("\ufeff".encode())
        and not (dialect.escape and dialect.escape.encode() in piece)
        and not (b"=" in piece and b'="' in piece)
    )


def _count_marks(piece: bytes, dialect: Dialect) -> tuple[int, int] | None:
    """The lines, and the quotes and CRs that belong to no cell. None if one of those is out of place."""
    # numpy does these passes at memory speed and lets other threads run, which the methods of bytes do not.
    import numpy as np

    data = np.frombuffer(piece, np.uint8)
    parts = [(start, data[start : start + PART_BYTES]) for start in range(0, len(data), PART_BYTES)]

    def places(byte: int) -> "np.typing.NDArray[np.intp]":
        return np.concatenate([np.flatnonzero(part == byte) + start for start, part in parts])

    quotes = np.empty(0, np.intp)
    syntax = 0
    if dialect.quote and dialect.quote.encode() in piece:
        quote = ord(dialect.quote)
        quotes = places(quote)
        borders = np.zeros(256, np.bool_)
        borders[[ord(dialect.delimiter), quote, CR, LF]] = True
        # Before the first byte comes the last, which is a line end.
        before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]
        if len(quotes) % 2 or not (borders[before].all() and borders[after].all()):
            return None
        syntax = len(quotes) - int(np.count_nonzero(before == quote))
    if b"\r" in piece:
        returns = places(CR)
        if (data[returns + 1] != LF).any():
            return None
        syntax += int(np.count_nonzero(np.searchsorted(quotes, returns) % 2 == 0))
    return sum(int(np.count_nonzero(part == LF)) for _, part in parts), syntax


def _scan(piece: bytes, dialect: Dialect, grid: Grid, positions: Sequence[int]) -> pl.DataFrame | None:
    try:
        scan = pl.scan_csv(
            piece,
            has_header=False,
            schema={str(position): pl.String for position in range(grid.span)},
            separator=dialect.delimiter,
            quote_char=dialect.quote or None,
            empty_string_is_null=False,
        )
        return scan.select(map(str, positions)).collect(engine="in-memory")
    except (pl.exceptions.PolarsError, OSError):
        return None


def _has_other_rows(frame: pl.DataFrame, grid: Grid) -> bool:
    """Whether a row is blank, a subtotal or the header again, as far as these columns show."""
    cells = frame.to_series().fill_null("")
    odd = (cells < FIRST_VISIBLE) | (cells > LAST_VISIBLE) | (cells == grid.headers[0])
    # Two comparisons cost less than a search for each way in which a subtotal begins.
    odd |= (cells >= min(SUBTOTAL_STARTS)) & (cells < max(SUBTOTAL_STARTS) + LAST_VISIBLE)
    if not odd.any():
        return False
    rows, first = frame.filter(odd), pl.first()
    blank = pl.all_horizontal(pl.all().fill_null("").str.contains(r"^[\s\x1c-\x1f]*$"))
    return bool(rows.select((blank | first.is_in(grid.first_headers) | first.str.contains(SUBTOTAL)).any()).item())
