"""Reads CSV and its kin: in bulk where that is provably right, and row by row where it is not."""

import shlex
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl

from ratchet.readers import bulk, text
from ratchet.readers.dialect import SEP_LINE, Dialect, lines_of, pinned, sniff, unwrap, with_quoting
from ratchet.readers.footer import FOOT_ROWS
from ratchet.readers.grid import Grid
from ratchet.readers.header import Row
from ratchet.readers.options import Layout, spell
from ratchet.readers.packing import unpack
from ratchet.readers.table import Table, Wanted, count_found, find
from ratchet.readers.text import Piece
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

HEAD_BYTES = 1 << 16
PIECE_BYTES = 9 << 20
HEAD_LINES = 60
FOOT_LINES = 4 * FOOT_ROWS
WORKERS = 2


Ahead = tuple[Piece, Future[bulk.Parsed | None] | None]


def detect_dialect(path: Path, layout: Layout) -> dict[str, object]:
    """The options that `layout` needs for this file."""
    head, suffix = _head(path, layout)
    found = sniff(path.name, head, layout, suffix)
    usual = found.delimiter == "," and suffix != ".tsv"
    return {
        "delimiter": layout.delimiter if usual else found.delimiter,
        "quote": layout.quote if found.quote == '"' else found.quote,
        "escape": found.escape,
    }


def _head(path: Path, layout: Layout) -> tuple[str, str]:
    """The first lines and the extension."""
    data = b""
    with closing(text.pieces(path, layout.encoding, HEAD_BYTES)) as pieces:
        for piece in pieces:
            data += piece.data
            if len(data) > HEAD_BYTES / 2 and len(data.splitlines()) > HEAD_LINES + (layout.header_line or 0):
                break
            if len(data) > PIECE_BYTES:
                break
    with unpack(path) as source:
        return text.decode(path.name, data, 1), source.suffix


class DelimitedTable(Table):
    def __init__(self, path: Path, layout: Layout, wanted: Wanted) -> None:
        head, suffix = _head(path, layout)
        self._path, self._layout = path, layout
        self._dialect = dialect = pinned(head, layout, suffix)
        rows, fault = dialect.head(head, None)
        _check_dialect(path.name, head, rows, dialect, layout, wanted)
        if fault and (len(head) < HEAD_BYTES / 2 or not any(row.filled for row in rows)):
            list(dialect.rows(path.name, lines_of(head), 1))  # Names the fault, which may be hiding the header.
        rows = [unwrap(row) for row in rows] if '="' in head else rows
        self._stated = bool(SEP_LINE.match(head))
        self._grid = Grid(path.name, rows[self._stated :], layout, wanted)
        super().__init__(path.name, self._grid.headers, points=None)
        self._trusted = [self.columns.index(column) for column in find(self.columns, layout.multiline)]
        body = rows[self._stated + self._grid.start :]
        broken = [row for row in body if _has_break("".join(row.cells)) and not dialect.is_merged(row)]
        self._has_breaks = bool(broken or layout.multiline)
        keys = [
            c.key for n, c in enumerate(self.columns) if any(_has_break("".join(r.cells[n : n + 1])) for r in broken)
        ]
        self.pins = {"multiline": keys}

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        def parse(piece: bytes) -> bulk.Parsed | None:
            some = checked and not self._has_breaks and len(positions) < self._grid.width
            parsed = bulk.project(piece, self._dialect, self._grid, positions) if some else None
            return parsed or bulk.parse(piece, self._dialect, self._grid, self._trusted)

        tally = self._grid.tally()
        line, above = 1, self._stated + self._grid.start
        with closing(_parsed_ahead(self._pieces(), parse)) as pieces:
            for piece, ahead in pieces:
                if not above and ahead and (parsed := ahead.result()):
                    if parsed.blank_rows:
                        tally.add("blank rows", line + parsed.first_blank, parsed.blank_rows)
                    frame = parsed.frame.hstack([parsed.row_numbers(line)])
                    line += parsed.lines
                else:
                    whole = line == 1
                    rows, line, piece = self._strictly(piece, pieces, line)
                    frame = self._grid.records(rows[above:], tally, last=piece.last, whole=whole)
                    above = max(0, above - len(rows))
                self.progress, self.skipped = piece.progress, tally.skipped
                yield frame

    def _pieces(self) -> Iterator[Piece]:
        """The head and the foot are pieces of their own, so that the strict parser has little else to read."""

        def end(rest: bytes, block: bytes) -> int:
            return self._between_records(rest, block, _lines_from_end(block, FOOT_LINES))

        pieces = text.pieces(self._path, self._layout.encoding, PIECE_BYTES, end, peek=not self._has_breaks)
        for number, piece in enumerate(pieces):
            if number or piece.last:
                yield piece
            else:
                cut = self._between_records(b"", piece.data, piece.data.find(b"\n", HEAD_BYTES // 8) + 1)
                yield from (Piece(part, piece.progress) for part in (piece.data[:cut], piece.data[cut:]) if part)

    def _between_records(self, rest: bytes, block: bytes, cut: int) -> int:
        """A line end at or a little before `cut` that is outside quotes. Only speed depends on finding one."""
        quote = self._dialect.quote.encode()
        if not (self._has_breaks and quote):
            return cut
        end, quotes = cut, rest.count(quote) + block.count(quote, 0, cut)
        while quotes % 2 and end > max(0, cut - HEAD_BYTES):
            start = block.rfind(b"\n", 0, end - 1) + 1
            end, quotes = start, quotes - block.count(quote, start, end)
        return cut if quotes % 2 else end

    def _strictly(self, piece: Piece, more: Iterator[Ahead], first: int) -> tuple[list[Row], int, Piece]:
        """The rows up to the first end of a piece that is between records; the next line; that piece."""
        end, formulas = first, False

        def lines() -> Iterator[str]:
            nonlocal piece, end, formulas
            while True:
                formulas |= b'="' in piece.data
                found = lines_of(text.decode(self.name, piece.data, end))
                end += len(found)
                yield from found
                if piece.last or line == end:
                    return
                piece, _ = next(more)

        rows, line = [], first
        for row, line in self._dialect.rows(self.name, lines(), first):
            if line > row.line + 1:
                self._check_breaks(row)
            rows.append(row)
        if piece.last and rows and not piece.data.endswith((b"\n", b"\r")):
            self._check_complete(rows[-1])
        return [unwrap(row) for row in rows] if formulas else rows, line, piece

    def _check_breaks(self, row: Row) -> None:
        broken = [
            n for n, cell in enumerate(row.cells[: len(self.columns)]) if _has_break(cell) and n not in self._trusted
        ]
        if broken and len(row.cells) >= len(self.columns) and self._dialect.is_merged(row):
            key = self.columns[broken[0]].key
            raise AmbiguityError(
                f"Line {row.line} of {self.name} is ambiguous: a quote in column {key!r} either holds several lines "
                "of text, or is unclosed and swallows the records below it.",
                f"correct that line or, if it is one cell, use --read {shlex.quote(f'multiline={key}')}",
            )

    def _check_complete(self, row: Row) -> None:
        if self._layout.short_rows == "pad" and row.filled and len(row.cells) < len(self.columns):
            raise InputError(
                f"{self.name} may have been cut off: line {row.line}, its last, is short and has no line end.",
                "ask the partner to send it again, or add the line end",
            )


def _has_break(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _lines_from_end(data: bytes, count: int) -> int:
    """Where the last `count` lines begin, not counting blank rows at the very end. 0 if there are no more lines."""
    end = len(data)
    while end and not data[max(0, end - 256) : end].strip(b' ,;|"\t\r\n' + text.PADDING):
        end = max(0, end - 256)
    mark = b"\n" if b"\n" in data else b"\r"
    for _ in range(count):
        if (end := data.rfind(mark, 0, end)) < 0:
            return 0
    return end + 1


def _parsed_ahead(
    pieces: Iterator[Piece], parse: Callable[[bytes], bulk.Parsed | None]
) -> Generator[Ahead, None, None]:
    """Starts on each piece as if a record began there. The caller, who reads in order, knows whether one does."""
    waiting: deque[Ahead] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for number, piece in enumerate(pieces):
            waiting.append((piece, pool.submit(parse, piece.data) if number and not piece.last else None))
            if len(waiting) > WORKERS or not number:
                yield waiting.popleft()
        yield from waiting


def _check_dialect(name: str, head: str, rows: list[Row], dialect: Dialect, layout: Layout, wanted: Wanted) -> None:
    if (quoting := with_quoting(head, dialect, layout)) != dialect:
        change = f"quote {spell(quoting.quote)}" if quoting.quote != dialect.quote else "backslash escapes"
        raise DriftError(f"{name} is written with {change}, which the adapter does not expect.")

    def fit(rows: list[Row]) -> int:
        if wanted and not layout.columns:
            return max((count_found(row.cells, wanted) for row in rows[:HEAD_LINES]), default=0)
        # With no header to look for, only a file that does not split at all is plainly another dialect.
        return layout.delimiter == "" or any(len(row.cells) > 1 for row in rows[:HEAD_LINES])

    if (found := fit(rows)) < (len(wanted) if wanted and not layout.columns else 1):
        other = sniff(name, head, Layout(), "")
        if other.delimiter != dialect.delimiter and fit(other.head(head)[0]) > found:
            has, expected = spell(other.delimiter), spell(dialect.delimiter)
            raise DriftError(f"{name} has the delimiter {has}, but the adapter expects {expected}.")
