"""Reads the records of delimited text: each piece in bulk if that is provably right, and otherwise row by row."""

import re
import shlex
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from ratchet.readers import limits, text
from ratchet.readers.columns import ROW, find_columns
from ratchet.readers.formats.delimited import bulk
from ratchet.readers.formats.delimited.bulk import ParsedPiece
from ratchet.readers.formats.delimited.dialect import Dialect, has_formulas, split_lines, without_formulas
from ratchet.readers.formats.delimited.pieces import cut_into_pieces
from ratchet.readers.grid import Grid, RowAccount
from ratchet.readers.odd_rows.verdicts import Verdicts
from ratchet.readers.rows import TextRow
from ratchet.readers.table import SkipCounter, Table, rows_frame
from ratchet.readers.text import TextPiece
from ratchet.readers.totals import ColumnSum
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.readings import Reading

BULK_THREADS = 2
MIN_BULK_BYTES = 1 << 15
"""The strict parser reads a smaller file before polars has started on it."""

_StartedPiece = tuple[TextPiece, Future[ParsedPiece | None] | None]
"""A piece, with its bulk parse if one was started."""


class _LineFeed:
    """Gives the strict parser the lines of a piece, and of the next ones for as long as a record is unfinished."""

    def __init__(self, name: str, piece: TextPiece, later_pieces: Iterator[_StartedPiece], first_line: int) -> None:
        self._name = name
        self._later_pieces = later_pieces
        self.piece = piece
        """The last piece that was taken."""
        self.next_row_line = first_line
        """The line after the last finished row. Whoever takes the rows keeps this up to date."""
        self.has_formulas = False

    def __iter__(self) -> Iterator[str]:
        next_piece_line = self.next_row_line
        while True:
            self.has_formulas |= has_formulas(self.piece.data)
            lines = split_lines(text.decode(self._name, self.piece.data, next_piece_line))
            limits.check_delimiters(self._name, lines)
            next_piece_line += len(lines)
            yield from lines
            if self.piece.is_last or self.next_row_line == next_piece_line:
                return
            self.piece, _ = next(self._later_pieces)


class DelimitedTable(Table):
    def __init__(self, path: Path, dialect: Dialect, grid: Grid, rows_above: int, first_rows: list[TextRow]) -> None:
        """`rows_above` counts the rows before the first that may be a record. `first_rows` are some that follow."""
        super().__init__(path.name, grid.headers)
        self.depends_on_wanted = True
        self.suits_its_own_columns = grid.layout.header_rows == 1
        self._path = path
        self._dialect = dialect
        self._grid = grid
        self._rows_above = rows_above
        self._has_one_line_for_each_row_above = bool(first_rows) and first_rows[0].line == rows_above + 1
        self._multiline = [self.columns.index(column) for column in find_columns(self.columns, grid.layout.multiline)]
        """The positions of the columns whose line breaks are never questioned."""
        self._earlier_sums: dict[int, ColumnSum] = {}
        self._odd_rows: Verdicts | None = None
        has_breaks = bool(first_rows) and first_rows[-1].line - first_rows[0].line >= len(first_rows)
        may_have_breaks = first_rows if has_breaks else first_rows[-1:]
        with_breaks = [row for row in may_have_breaks if _has_break("".join(row.cells)) and not dialect.is_merged(row)]
        self._expects_breaks = bool(with_breaks or grid.layout.multiline)
        self.detected = {"multiline": [self.columns[position].key for position in self._find_breaks(with_breaks)]}

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        account = RowAccount(self._grid)
        for frame, progress in self._read(positions, checked, account, with_foot=True):
            self.progress = progress
            self.skipped = account.skipped
            self.titles = self._grid.titles
            self.row_options = account.row_options
            yield frame

    def _add_up(self, positions: Sequence[int]) -> dict[int, ColumnSum]:
        """Add up columns as far as the last piece. Only a file with a total pays for this second pass."""
        if missing := [position for position in positions if position not in self._earlier_sums]:
            sums = dict.fromkeys(missing, ColumnSum())
            for frame, _ in self._read(missing, True, RowAccount(self._grid), with_foot=False):
                sums = {position: added.plus(ColumnSum.of(frame[str(position)])) for position, added in sums.items()}
            self._earlier_sums |= sums
        return self._earlier_sums

    def _read(
        self, positions: list[int], checked: bool, account: RowAccount, *, with_foot: bool
    ) -> Iterator[tuple[pl.DataFrame, float]]:
        """Yield the records of each piece, with the share of the file that has been read."""
        # A full read has shown that there is nothing to ask, so odd rows matter only if they are skipped.
        odd_rows = self._grid.layout.odd_rows
        is_watched = odd_rows != "keep" and not (checked and odd_rows is None)

        def is_plain(frame: pl.DataFrame) -> bool:
            odd = self._find_odd_rows(frame) if is_watched else {}
            return not (odd and frame[ROW].is_in(list(odd)).any())

        pieces = self._pieces()
        first = next(pieces)
        if (
            with_foot
            and first.is_last
            and (frame := self._read_plain_file(first.data, account, is_watched)) is not None
        ):
            yield frame, 1.0
            return
        parse = partial(self._parse_in_bulk, positions, checked and not is_watched)
        for number, (parsed, piece) in enumerate(self._parse(chain([first], pieces), parse, account, is_plain)):
            if isinstance(parsed, pl.DataFrame):
                account.records += parsed.height
                yield parsed, piece.progress
            elif with_foot or not piece.is_last:
                find_odd = self._grid.find_odd_rows if number == 0 and piece.is_last else self._find_odd_rows
                earlier = self._add_up if piece.is_last else None
                yield self._grid.records(parsed, account, earlier, find_odd if is_watched else None), piece.progress

    def _read_plain_file(self, data: bytes, account: RowAccount, is_watched: bool) -> pl.DataFrame | None:
        """Return the records of a file that is one piece, or None if any row below its top needs a closer look."""
        top = re.match(rb"(?:[^\r\n]*\r?\n){%d}" % self._rows_above, data)
        if len(data) < MIN_BULK_BYTES or top is None or not self._has_one_line_for_each_row_above:
            return None
        body = data[top.end() :]
        parsed = bulk.parse(body if body.endswith(b"\n") else body + b"\n", self._dialect, self._grid, self._multiline)
        if parsed is None or parsed.frame.is_empty():
            return None
        frame = parsed.numbered(self._rows_above + 1)
        if not self._grid.are_all_records(frame, is_watched=is_watched):
            return None
        parsed.count_blanks(account, self._rows_above + 1)
        account.add_records(frame.height, is_last=True)
        return frame

    def _pieces(self) -> Iterator[TextPiece]:
        quote = self._dialect.quote.encode() if self._expects_breaks else b""
        return cut_into_pieces(self._path, self._grid.layout.encoding, quote)

    def _find_odd_rows(self, frame: pl.DataFrame) -> Verdicts:
        """Return the odd rows of the whole file, once a frame has a suspect. Only such a file pays for this pass."""
        if self._odd_rows is None:
            self._odd_rows = self._grid.odd_row_finder.find(frame, self._candidates)
        return self._odd_rows or {}

    def _candidates(self) -> Iterator[pl.DataFrame]:
        """Yield every row that may be a record."""
        parse = partial(self._parse_in_bulk, [], False)
        for parsed, _ in self._parse(self._pieces(), parse, SkipCounter(), lambda _: True):
            if isinstance(parsed, pl.DataFrame):
                yield parsed
            else:
                yield rows_frame(self._grid.sort_plain_rows(parsed)[0], self._grid.width)

    def _parse(
        self,
        pieces: Iterator[TextPiece],
        parse: Callable[[bytes], ParsedPiece | None],
        skips: SkipCounter,
        is_plain: Callable[[pl.DataFrame], bool],
    ) -> Iterator[tuple[pl.DataFrame | list[TextRow], TextPiece]]:
        """Yield each piece as a frame, if it was parsed in bulk and `is_plain`, and otherwise as its rows."""
        rows_to_pass = self._rows_above
        line = 1
        with closing(_start_parsing(pieces, parse)) as started:
            for piece, future in started:
                parsed = future.result() if future and rows_to_pass == 0 else None
                if parsed and is_plain(frame := parsed.numbered(line)):
                    parsed.count_blanks(skips, line)
                    line += parsed.lines
                    yield frame, piece
                    continue
                feed = _LineFeed(self.name, piece, started, line)
                rows = self._parse_strictly(feed)
                yield rows[rows_to_pass:], feed.piece
                rows_to_pass = max(0, rows_to_pass - len(rows))
                line = feed.next_row_line

    def _parse_in_bulk(self, positions: list[int], checked: bool, data: bytes) -> ParsedPiece | None:
        may_skip_columns = checked and not self._expects_breaks and len(positions) < self._grid.width
        if may_skip_columns and (parsed := bulk.parse_columns(data, self._dialect, self._grid, positions)):
            return parsed
        return bulk.parse(data, self._dialect, self._grid, self._multiline)

    def _parse_strictly(self, feed: _LineFeed) -> list[TextRow]:
        rows = []
        for row, next_line in self._dialect.parse(self.name, feed, feed.next_row_line):
            feed.next_row_line = next_line
            if next_line > row.line + 1:
                self._check_not_merged(row)
            rows.append(row)
        if rows and feed.piece.is_last and not feed.piece.data.endswith((b"\n", b"\r")):
            self._check_not_cut_off(rows[-1])
        return [without_formulas(row) for row in rows] if feed.has_formulas else rows

    def _find_breaks(self, rows: Sequence[TextRow]) -> list[int]:
        """Return the positions of the columns in which any of the rows has a line break."""
        positions: set[int] = set()
        for row in rows:
            cells = row.cells[: len(self.columns)]
            positions.update([position for position, cell in enumerate(cells) if _has_break(cell)])
        return sorted(positions)

    def _check_not_merged(self, row: TextRow) -> None:
        unexpected = [position for position in self._find_breaks([row]) if position not in self._multiline]
        if unexpected and len(row.cells) >= len(self.columns) and self._dialect.is_merged(row):
            key = self.columns[unexpected[0]].key
            raise AmbiguityError(
                f"Line {row.line} of {self.name} is ambiguous: a quote in column {key!r} either holds several lines "
                "of text, or is unclosed and swallows the records below it.",
                f"correct that line or, if it is one cell, use --read {shlex.quote(f'multiline={key}')}",
                [Reading("it is one cell of several lines", {"multiline": key})],
                row.cells,
            )

    def _check_not_cut_off(self, last_row: TextRow) -> None:
        if self._grid.layout.short_rows == "pad" and last_row.filled and len(last_row.cells) < len(self.columns):
            raise InputError(
                f"{self.name} may have been cut off: line {last_row.line}, its last, is short and has no line end.",
                "ask the partner to send it again, or add the line end",
            )


def _has_break(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _start_parsing(
    pieces: Iterator[TextPiece], parse: Callable[[bytes], ParsedPiece | None]
) -> Generator[_StartedPiece, None, None]:
    """Start to parse each piece but the head and the foot, a few ahead of the caller, as if a record began there.

    The caller, who reads in order, knows whether one does.
    """
    waiting: deque[_StartedPiece] = deque()
    with ThreadPoolExecutor(BULK_THREADS) as pool:
        for number, piece in enumerate(pieces):
            if number == 0:
                yield piece, None
                continue
            waiting.append((piece, None if piece.is_last else pool.submit(parse, piece.data)))
            if len(waiting) > BULK_THREADS:
                yield waiting.popleft()
        yield from waiting
