"""Streams JSON Lines. A key may first appear on the last line, so opening the file takes a pass over it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ratchet.readers import limits, text
from ratchet.readers.json_document import parse_json
from ratchet.readers.json_shape import Shape, kind_of, matches
from ratchet.readers.nested import Pairs, Slot, columns_of, flatten, note_slots, record_frame
from ratchet.readers.options import Layout
from ratchet.readers.table import ROW, Points, Table, Wanted, row_range
from ratchet.workspace.errors import InputError
from ratchet.workspace.threads import in_order

PIECE_BYTES = 1 << 23
LESSON_LINES = 100


class _Piece(NamedTuple):
    data: bytes
    line: int
    progress: float


class JsonLinesTable(Table):
    def __init__(self, path: Path, layout: Layout, wanted: Wanted) -> None:
        self._path, self._encoding, self._shape = path, layout.encoding, Shape()
        self._pattern = self._shape.pattern()
        # By first line and size, the pieces that held nothing but lines of a pattern, with that pattern.
        self._usual: dict[tuple[int, int], str] = {}
        seen: dict[Slot, bool] = {}
        kinds: dict[Slot, set[str]] = defaultdict(set)

        def note(pairs: Pairs) -> None:
            note_slots(path.name, seen, [record := flatten(path.name, pairs)])
            for slot, cell in record.items():
                kinds[slot].add(kind_of(cell))

        for piece, usual in in_order(lambda piece: (piece, self._is_usual(piece)), self._pieces()):
            if usual or self._is_usual(piece):
                continue
            # The first few new lines teach the shape, which then accounts for most of the others.
            new = self._unusual(self._lines(piece))
            for pairs in self._parse(new[:LESSON_LINES]):
                note(pairs)
                self._shape.learn(pairs)
            self._pattern = self._shape.pattern()
            for pairs in self._parse(self._unusual(new[LESSON_LINES:])):
                note(pairs)
        self._slots = columns_of(seen)
        super().__init__(path.name, [key for key, _ in self._slots], points=[_points(kinds[s]) for s in self._slots])

    def _pieces(self) -> Iterator[_Piece]:
        line = 1
        for data, progress, _ in text.pieces(self._path, self._encoding, PIECE_BYTES):
            yield _Piece(data, line, progress)
            line += data.count(b"\n") or data.count(b"\r")

    def _is_usual(self, piece: _Piece) -> bool:
        """Whether polars can read the piece as it is, which spares cutting it into lines."""
        key, pattern = (piece.line, len(piece.data)), self._pattern
        untried = self._usual.get(key) != pattern and 0 < len(piece.data) <= limits.CELL_CHARACTERS
        if untried and matches(self._text(piece), rf"(?:{pattern}\r?\n)*").item():
            self._usual[key] = pattern
        return self._usual.get(key) == pattern

    def _text(self, piece: _Piece) -> pl.Series:
        return pl.Series("text", [text.decode(self._path.name, piece.data, piece.line)])

    def _lines(self, piece: _Piece) -> pl.DataFrame:
        """The lines that are not blank, as `text`, each with its `number`."""
        lines = self._text(piece).str.split("\n" if b"\n" in piece.data else "\r").explode()
        frame = lines.str.strip_chars(" \t\r\ufeff").to_frame().with_row_index("number", piece.line)
        return frame.filter(pl.col("text") != "")

    def _unusual(self, lines: pl.DataFrame) -> pl.DataFrame:
        return lines.filter(~matches(lines["text"], self._pattern)) if lines.height else lines

    def _parse(self, lines: pl.DataFrame) -> Iterator[Pairs]:
        name = self._path.name
        for number, line in lines.iter_rows():
            if not isinstance(pairs := parse_json(name, line, number), tuple):
                raise InputError(f"Line {number} of {name} is not an object, so it is no record.", "correct that line")
            yield pairs

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for frame, progress in in_order(lambda piece: (self._read(piece), piece.progress), self._pieces()):
            self.progress = progress
            yield frame

    def _read(self, piece: _Piece) -> pl.DataFrame:
        if self._is_usual(piece) and (frame := self._in_bulk(piece.data)) is not None:
            return frame.hstack([row_range(piece.line, frame.height)])
        lines = self._lines(piece)
        usual = matches(lines["text"], self._pattern) & (lines["text"].str.len_bytes() <= limits.CELL_CHARACTERS)
        plain = lines.filter(usual)
        frame = self._in_bulk(plain["text"].str.join("\n").cast(pl.Binary).item()) if plain.height else None
        odd = lines if frame is None else lines.filter(~usual)
        records = [flatten(self.name, pairs) for pairs in self._parse(odd)]
        rest = record_frame(self.name, records, self._slots, odd["number"].cast(pl.Int64))
        if frame is None:
            return rest
        frame = frame.hstack([plain["number"].cast(pl.Int64).alias(ROW)])
        return pl.concat([frame, rest]).sort(ROW) if records else frame

    def _in_bulk(self, lines: bytes) -> pl.DataFrame | None:
        with suppress(pl.exceptions.PolarsError):
            if self._slots and (cells := self._shape.read(lines)):
                blank = pl.Series(dtype=pl.String).clear(len(next(iter(cells.values()))))
                slots = enumerate(self._slots)
                return pl.DataFrame({str(n): blank if again else cells.get(path, blank) for n, (path, again) in slots})
        return None


def _points(kinds: set[str]) -> Points:
    return "text" if "fraction" not in kinds else "both" if "string" in kinds else "numbers"
