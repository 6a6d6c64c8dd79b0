"""Parses a piece of delimited text with polars, and keeps the result only if the strict parser would agree.

polars alone pads short rows, drops stray quotes, and lets two inch marks swallow the rows between them.
numpy makes the passes over the bytes, because it is quicker than the methods of `bytes` and lets other threads run.
"""

import codecs
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import ROW
from ratchet.readers.formats.delimited.dialect import Dialect, has_formulas
from ratchet.readers.grid import Grid
from ratchet.readers.plain_rows import SPACES, has_rows_to_skip
from ratchet.readers.rows import COMMENT_START
from ratchet.readers.table import SkipCounter, row_range

if TYPE_CHECKING:
    import numpy as np

_Offsets: TypeAlias = "np.typing.NDArray[np.intp]"

CR = ord("\r")
LF = ord("\n")
MASK_BYTES = 1 << 19
"""A mask of this size stays in the processor's cache."""


class ParsedPiece(NamedTuple):
    frame: pl.DataFrame
    lines: int
    starts: pl.Series | None = None
    """How many lines of the piece are above each record, or None if each line is one record."""
    blank_rows: int = 0
    first_blank: int = 0
    """How many lines of the piece are above its first blank row."""

    def numbered(self, first_line: int) -> pl.DataFrame:
        """Return the frame with its ROW column, given the number of the piece's first line."""
        if self.starts is None:
            return self.frame.hstack([row_range(first_line, self.frame.height)])
        return self.frame.hstack([(self.starts + first_line).alias(ROW)])

    def count_blanks(self, skips: SkipCounter, first_line: int) -> None:
        if self.blank_rows:
            skips.add("blank", first_line + self.first_blank, self.blank_rows)


class _Syntax(NamedTuple):
    quotes: "_Offsets | None"
    size: int
    """How many quotes and CRs belong to no cell."""


def parse(piece: bytes, dialect: Dialect, grid: Grid, multiline: Sequence[int]) -> ParsedPiece | None:
    """Parse a piece, or return None unless it is nothing but whole records and blank rows.

    `multiline` gives the positions of the columns whose line breaks are never questioned.
    """
    if len(dialect.delimiter.encode()) != 1:
        return None
    if dialect.spaced:
        piece = _without_spacing(piece, dialect)
    if parsed := _parse_records(piece, dialect, grid, multiline):
        return parsed
    if not dialect.spaced and _has_padded_quotes(piece, dialect):
        piece = _without_spacing(piece, dialect)
        if parsed := _parse_records(piece, dialect, grid, multiline):
            return parsed
    return _parse_between_blanks(piece, dialect, grid, multiline)


def parse_columns(piece: bytes, dialect: Dialect, grid: Grid, positions: Sequence[int]) -> ParsedPiece | None:
    """Parse some columns of a piece that has passed a full read. Return None unless each of its lines is a record."""
    if dialect.spaced or not _is_plain(piece, dialect) or _has_padded_quotes(piece, dialect):
        return None
    if b"\r" in piece and _find_syntax(piece, dialect) is None:
        return None
    # The first column shows blank rows. The last makes polars split each line to its end, and not skip by quotes.
    frame = _scan(piece, dialect, grid, sorted({0, *positions, grid.usual_length - 1}))
    if frame is None or has_rows_to_skip(frame, grid.header_starts):
        return None
    # A comment is a short row, which cannot be seen in a few of its columns.
    if frame.to_series().str.starts_with(COMMENT_START).any():
        return None
    lines = _count_lines(piece)
    last_line = piece[piece.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace")
    if lines != frame.height or dialect.parse_head(last_line).has_fault:
        return None
    return ParsedPiece(frame, lines)


def _parse_records(piece: bytes, dialect: Dialect, grid: Grid, multiline: Sequence[int]) -> ParsedPiece | None:
    syntax = _find_syntax(piece, dialect) if _is_plain(piece, dialect) else None
    if syntax is None:
        return None
    frame = _scan(piece, dialect, grid, range(grid.usual_length))
    if frame is None or has_rows_to_skip(frame, grid.header_starts):
        return None
    # Every byte is in a cell, ends one, or is a quote or a CR. A short row or a blank line upsets the sum.
    column_bytes = [cells.str.len_bytes().sum() for cells in frame]
    cell_ends = frame.height * grid.usual_length
    if sum(column_bytes) + cell_ends + syntax.size != len(piece) or any(column_bytes[grid.width :]):
        return None
    lines = _count_lines(piece)
    if lines == frame.height:
        return ParsedPiece(frame, lines)
    if syntax.quotes is None:
        return None
    starts = _record_starts(piece, syntax.quotes)
    has_breaks = starts.shift(-1, fill_value=lines) - starts > 1
    if _may_be_merged(frame.filter(has_breaks), dialect, multiline):
        return None
    return ParsedPiece(frame, lines, starts)


def _parse_between_blanks(piece: bytes, dialect: Dialect, grid: Grid, multiline: Sequence[int]) -> ParsedPiece | None:
    """Take the blank rows out of a piece, and parse the rest."""
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    # A match takes the line end before its row, so the first line is given one.
    blank_row = re.compile(rb"\n[ %b]*\r?(?=\n)" % re.escape(dialect.delimiter.encode()))
    runs = blank_row.split(b"\n" + piece)
    blank_rows = len(runs) - 1
    if blank_rows == 0:
        return None
    parsed = _parse_records(b"".join(runs)[1:], dialect, grid, multiline)
    # If a cell has a line break, a blank line may have been a part of it.
    if parsed is None or parsed.starts is not None:
        return None
    records_in_runs = [run.count(b"\n") for run in runs]
    blanks_above = np.repeat(np.arange(len(runs)), records_in_runs)[: parsed.lines]
    starts = pl.Series(np.arange(parsed.lines) + blanks_above)
    return ParsedPiece(parsed.frame, parsed.lines + blank_rows, starts, blank_rows, first_blank=records_in_runs[0])


def _has_padded_quotes(piece: bytes, dialect: Dialect) -> bool:
    """Tell whether a space may stand between a quoted cell and its delimiter."""
    quote = dialect.quote.encode()
    if not quote or quote not in piece or dialect.delimiter == " ":
        return False
    # polars searches several times as fast as `bytes` does, and lets other threads run.
    escaped = pl.escape_regex(dialect.quote)
    text = pl.Series([piece]).cast(pl.String, strict=False)
    return bool(text.str.contains(f"{escaped} | {escaped}").item())


def _without_spacing(piece: bytes, dialect: Dialect) -> bytes:
    """Remove the spaces after quoted cells and, in a spaced dialect, those before any cell.

    A stray quote misleads this, and is then caught by `_find_syntax`.
    """
    quote = dialect.quote.encode()
    # Every other part is outside quotes. Those are joined, so that they can be changed all at once.
    parts = piece.split(quote) if quote else [piece]
    outside = quote.join(parts[::2])
    delimiter = dialect.delimiter.encode()
    if dialect.spaced:
        outside = outside.lstrip(b" ")
        for edge in (delimiter, b"\n"):
            while edge + b" " in outside:
                outside = outside.replace(edge + b" ", edge)
    if quote and quote + b" " in outside:
        outside = re.sub(rb"%b +(?=[%b\r\n])" % (re.escape(quote), re.escape(delimiter)), quote, outside)
    parts[::2] = outside.split(quote) if quote else [outside]
    return quote.join(parts)


def _is_plain(piece: bytes, dialect: Dialect) -> bool:
    """Tell whether the piece is free of all that polars does not handle."""
    return (
        len(dialect.delimiter.encode()) == 1
        and piece.endswith(b"\n")
        and len(piece) <= limits.MAX_CELL_CHARACTERS
        and not piece.startswith(codecs.BOM_UTF8)
        and not (dialect.escape and dialect.escape.encode() in piece)
        and not has_formulas(piece)
    )


def _scan(piece: bytes, dialect: Dialect, grid: Grid, positions: Sequence[int]) -> pl.DataFrame | None:
    try:
        scan = pl.scan_csv(
            piece,
            has_header=False,
            schema={str(position): pl.String for position in range(grid.usual_length)},
            separator=dialect.delimiter,
            quote_char=dialect.quote or None,
            empty_string_is_null=False,
        )
        return scan.select(map(str, positions)).collect(engine="in-memory")
    except (pl.exceptions.PolarsError, OSError):
        return None


def _may_be_merged(frame: pl.DataFrame, dialect: Dialect, multiline: Sequence[int]) -> bool:
    """Tell whether `Dialect.is_merged` may hold for a row that has a line break outside the `multiline` columns."""
    cells = pl.exclude([str(position) for position in multiline])
    has_many_delimiters = cells.str.count_matches(dialect.delimiter, literal=True) >= frame.width - 1
    suspects = frame.filter(pl.any_horizontal(False, cells.str.contains("\n", literal=True) & has_many_delimiters))
    if suspects.is_empty():
        return False
    delimiter = pl.escape_regex(dialect.delimiter)
    cell = rf"[^{delimiter}\r\n]*"
    blank_or_record = rf"{SPACES}|(?:{cell}{delimiter}){{{frame.width - 1}}}{cell}"
    rows = pl.concat_str(pl.all().fill_null(""), separator=dialect.delimiter)
    is_merged = rows.str.contains(rf"^{SPACES}[^\r\n]*(?:[\r\n](?:{blank_or_record}))*$", strict=False)
    return bool(suspects.select(is_merged.fill_null(True).any()).item())


def _find_syntax(piece: bytes, dialect: Dialect) -> _Syntax | None:
    """Find the quotes and CRs. Return None if a quote is not at the edge of a cell, or a CR has no LF after it."""
    has_quotes = bool(dialect.quote) and dialect.quote.encode() in piece
    if not has_quotes and b"\r" not in piece:
        return _Syntax(None, 0)
    import numpy as np  # noqa: PLC0415 - slow to import, and many files do not need it

    data = np.frombuffer(piece, np.uint8)
    quotes = np.empty(0, np.intp)
    size = 0
    if has_quotes:
        quote = ord(dialect.quote)
        quotes = _offsets_of(quote, piece)
        is_edge = np.zeros(256, np.bool_)
        is_edge[[ord(dialect.delimiter), quote, CR, LF]] = True
        # Before the first byte comes the last, which is a line end.
        before_opening = data[quotes[::2] - 1]
        after_closing = data[quotes[1::2] + 1]
        if len(quotes) % 2 or not (is_edge[before_opening].all() and is_edge[after_closing].all()):
            return None
        # One quote of each doubled pair is text.
        size = len(quotes) - int(np.count_nonzero(before_opening == quote))
    if b"\r" in piece:
        returns = _offsets_of(CR, piece)
        if (data[returns + 1] != LF).any():
            return None
        size += len(_unquoted_indexes(returns, quotes))
    return _Syntax(quotes, size)


def _record_starts(piece: bytes, quotes: _Offsets) -> pl.Series:
    """Return how many lines are above each record. A record ends with each line that ends outside quotes."""
    last_lines = pl.Series(_unquoted_indexes(_offsets_of(LF, piece), quotes))
    return (last_lines + 1).shift(1, fill_value=0)


def _unquoted_indexes(offsets: _Offsets, quotes: _Offsets) -> _Offsets:
    """Return the indexes of the offsets that have an even number of quotes before them."""
    is_unquoted = quotes.searchsorted(offsets) % 2 == 0
    indexes: _Offsets = is_unquoted.nonzero()[0]
    return indexes


def _offsets_of(byte: int, piece: bytes) -> _Offsets:
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    data = np.frombuffer(piece, np.uint8)
    starts = range(0, len(data), MASK_BYTES)
    return np.concatenate([np.flatnonzero(data[start : start + MASK_BYTES] == byte) + start for start in starts])


def _count_lines(piece: bytes) -> int:
    if len(piece) < MASK_BYTES:
        return piece.count(b"\n")
    # A bare count parses no cells, which makes it the quickest way to count lines without loading numpy.
    unquoted = pl.scan_csv(piece, has_header=False, schema={"0": pl.String}, quote_char=None)
    return int(unquoted.select(pl.len()).collect().item())
