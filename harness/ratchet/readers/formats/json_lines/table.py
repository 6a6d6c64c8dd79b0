"""Reads lines of JSON objects. A key may first appear on the last line, so opening them takes a pass."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from ratchet.readers import limits, text
from ratchet.readers.columns import ROW, CellTypes
from ratchet.readers.formats.json_lines.shape import ObjectShape, matches, value_kind
from ratchet.readers.formats.json_lines.uniform import NotUniform, UniformLines
from ratchet.readers.formats.json_syntax import parse_json
from ratchet.readers.nested import Pairs, Slot, SlotFinder, check_cells, flatten, record_frame
from ratchet.readers.table import SkipCounter, Table, row_range
from ratchet.readers.text import TextPiece
from ratchet.workspace.errors import InputError
from ratchet.workspace.threads import in_order

MAX_LEARNED_LINES = 100
MAX_LESSONS = 4
"""The shape learns from so many new lines of a piece, up to so many times, and then accounts for most of the others."""


def open_lines(name: str, read_pieces: Callable[[], Iterable[TextPiece]]) -> Table:
    """Open the lines that `read_pieces` gives each time that it is called."""
    reader = _LineReader(name, read_pieces)
    finder = SlotFinder(name)
    kinds: dict[Slot, set[str]] = defaultdict(set)
    for pairs in reader.learn_shape():
        record = flatten(name, pairs)
        finder.add(record)
        for slot, cell in record.items():
            kinds[slot].add(value_kind(cell))
    slots = finder.slots()
    limits.check_keys(name, len(slots), reader.lines, reader.size)
    return JsonLinesTable(name, reader, slots, [_cell_types(kinds[slot]) for slot in slots])


def _cell_types(kinds: set[str]) -> CellTypes:
    if "fraction" not in kinds:
        return "text"
    return "both" if "string" in kinds else "numbers"


def _all_match(lines: pl.Series, pattern: str) -> bool:
    return bool(matches(lines, rf"(?:{pattern} *\r?\n)*").item())


class _LinesPiece(NamedTuple):
    data: bytes
    first_line: int
    progress: float
    line_ends: int

    @property
    def key(self) -> tuple[int, int]:
        return self.first_line, len(self.data)

    @property
    def lines(self) -> int:
        return self.line_ends + (self.data[-1:] not in (b"", b"\n" if b"\n" in self.data else b"\r"))


class _LineReader:
    """Reads with polars the lines that fit the shape of those seen before, and the others with Python's parser."""

    def __init__(self, name: str, read_pieces: Callable[[], Iterable[TextPiece]]) -> None:
        self._name = name
        self._read_pieces = read_pieces
        self.lines = 0
        self.size = 0
        """How many bytes the last pass has come to. `lines` counts their lines."""
        self._shape = ObjectShape()
        self._pattern = self._shape.pattern()
        self._line_ends: dict[tuple[int, int], int] = {}
        self._fitted: dict[tuple[int, int], str] = {}
        """From a piece's first line and size to a pattern that all its lines fit."""
        self._uniform: dict[tuple[int, int], UniformLines] = {}
        """The same for the pieces whose lines are all alike, which stays so however the shape grows."""

    def pieces(self) -> Iterator[_LinesPiece]:
        line = 1
        self.size = 0
        for piece in self._read_pieces():
            key = (line, len(piece.data))
            if key not in self._line_ends:
                self._line_ends[key] = piece.data.count(b"\n") or piece.data.count(b"\r")
            line_ends = self._line_ends[key]
            self.lines = line + line_ends
            self.size += len(piece.data)
            yield _LinesPiece(piece.data, line, piece.progress, line_ends)
            line += line_ends

    def learn_shape(self) -> Iterator[Pairs]:
        """Go through the file, and yield each object that may have a new key or a new kind of value."""
        for piece, fitted in in_order(lambda piece: (piece, self._all_lines_fit(piece)), self.pieces()):
            # The shape may have grown since another thread tried the piece.
            if fitted or self._all_lines_fit(piece):
                continue
            new_lines = self._misfits(self._lines(piece))
            for _ in range(MAX_LESSONS):
                for pairs in self._parse(new_lines[:MAX_LEARNED_LINES]):
                    yield pairs
                    self._shape.learn(pairs)
                new_lines = new_lines[MAX_LEARNED_LINES:]
                if (pattern := self._shape.pattern()) == self._pattern:
                    break
                self._pattern = pattern
                new_lines = self._misfits(new_lines)
            yield from self._parse(new_lines)

    def read(self, piece: _LinesPiece, slots: list[Slot]) -> pl.DataFrame:
        """Return the records of a piece, with a column for each slot, and ROW."""
        if self._all_lines_fit(piece):
            cells = self._uniform.get(piece.key, self._shape).read(piece.data)
            if (whole := self._bulk_frame(cells, slots)) is not None:
                return whole.hstack([row_range(piece.first_line, whole.height)])
        lines = self._lines(piece)
        fits = matches(lines["text"], self._pattern) & (lines["text"].str.len_bytes() <= limits.MAX_CELL_CHARACTERS)
        fitting = lines.filter(fits)
        frame = None
        if fitting.height:
            frame = self._bulk_frame(self._shape.read(fitting["text"].str.join("\n").cast(pl.Binary).item()), slots)
        if frame is None:
            return self._read_one_by_one(lines, slots)
        frame = frame.hstack([fitting[ROW]])
        if fitting.height == lines.height:
            return frame
        return pl.concat([frame, self._read_one_by_one(lines.filter(~fits), slots)]).sort(ROW)

    def _all_lines_fit(self, piece: _LinesPiece) -> bool:
        """Tell whether polars can read the piece as it is, which spares cutting it into lines."""
        pattern = self._pattern
        if piece.key in self._uniform or self._fitted.get(piece.key) == pattern:
            return True
        if not 0 < len(piece.data) <= limits.MAX_CELL_CHARACTERS:
            return False
        content = self._text(piece)
        if (uniform := self._like_first_line(piece)) and _all_match(content, uniform.pattern):
            self._uniform[piece.key] = uniform
            return True
        if not _all_match(content, pattern):
            return False
        self._fitted[piece.key] = pattern
        return True

    def _like_first_line(self, piece: _LinesPiece) -> UniformLines | None:
        try:
            first = parse_json(self._name, piece.data[: piece.data.find(b"\n") + 1].decode())
            return UniformLines(first, self._shape) if isinstance(first, tuple) else None
        except (InputError, NotUniform):
            return None

    def _text(self, piece: _LinesPiece) -> pl.Series:
        try:
            return pl.Series("text", [piece.data]).cast(pl.String)
        except pl.exceptions.PolarsError:
            return pl.Series("text", [text.decode(self._name, piece.data, piece.first_line)])  # This names the line.

    def _lines(self, piece: _LinesPiece) -> pl.DataFrame:
        """Return the ROW and the `text` of each line that is not blank."""
        line_end = "\n" if b"\n" in piece.data else "\r"
        lines = self._text(piece).str.split(line_end).explode().str.strip_chars(" \t\r\ufeff")
        return pl.DataFrame([row_range(piece.first_line, len(lines)), lines]).filter(pl.col("text") != "")

    def _misfits(self, lines: pl.DataFrame) -> pl.DataFrame:
        return lines.filter(~matches(lines["text"], self._pattern)) if lines.height else lines

    def _parse(self, lines: pl.DataFrame) -> Iterator[Pairs]:
        name = self._name
        for number, line in lines.iter_rows():
            value = parse_json(name, line, number)
            if not isinstance(value, tuple):
                raise InputError(
                    f"Line {number} of {name} is not an object, so it is not a record.", "correct that line"
                )
            yield value

    def _read_one_by_one(self, lines: pl.DataFrame, slots: list[Slot]) -> pl.DataFrame:
        name = self._name
        records = [flatten(name, pairs) for pairs in self._parse(lines)]
        return record_frame(name, records, slots, lines[ROW])

    def _bulk_frame(self, cells: dict[str, pl.Series], slots: list[Slot]) -> pl.DataFrame | None:
        """Return the records of lines that fit the shape, or None if polars could not read them after all."""
        if not cells or not slots:
            return None
        height = len(next(iter(cells.values())))
        blank = pl.Series(dtype=pl.String).clear(height)
        columns = {}
        for position, (path, repeats) in enumerate(slots):
            # No line that fits the shape repeats a key.
            columns[str(position)] = blank if repeats else cells.get(path, blank)
        frame = pl.DataFrame(columns)
        check_cells(self._name, frame)
        return frame


class JsonLinesTable(Table):
    def __init__(self, name: str, reader: _LineReader, slots: list[Slot], types: list[CellTypes]) -> None:
        super().__init__(name, [path for path, _ in slots], types=types)
        self.suits_its_own_columns = True
        self._reader = reader
        self._slots = slots

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        def read(piece: _LinesPiece) -> tuple[pl.DataFrame, _LinesPiece]:
            return self._reader.read(piece, self._slots), piece

        skips = SkipCounter()
        for frame, piece in in_order(read, self._reader.pieces()):
            if blank_lines := piece.lines - frame.height:
                records_above = (frame[ROW] == row_range(piece.first_line, frame.height)).sum()
                skips.add("blank", piece.first_line + int(records_above), blank_lines)
            self.skipped = skips.skipped
            self.progress = piece.progress
            yield frame
