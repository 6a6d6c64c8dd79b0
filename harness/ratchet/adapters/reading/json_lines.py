"""Streams JSON Lines. A key may first appear on the last line, so opening the file takes a pass over it."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ratchet.adapters.reading import limits, text
from ratchet.adapters.reading.json_document import parse_json
from ratchet.adapters.reading.json_shape import Shape
from ratchet.adapters.reading.nested import Pairs, Slot, columns_of, flatten, note_slots, record_frame
from ratchet.adapters.reading.options import Layout
from ratchet.adapters.reading.table import Table, Wanted
from ratchet.errors import InputError

PIECE_BYTES = 1 << 22
LESSON_LINES = 100


class JsonLinesTable(Table):
    def __init__(self, path: Path, layout: Layout, wanted: Wanted) -> None:
        self._path, self._encoding, self._shape = path, layout.encoding, Shape()
        seen: dict[Slot, bool] = {}
        for lines, _ in self._lines():
            # The first few new lines teach the shape, which then accounts for most of the others.
            new = self._unusual(lines)
            for pairs in self._parse(new[:LESSON_LINES]):
                note_slots(path.name, seen, [flatten(path.name, pairs)])
                self._shape.learn(pairs)
            others = self._parse(self._unusual(new[LESSON_LINES:]))
            note_slots(path.name, seen, (flatten(path.name, pairs) for pairs in others))
        self._slots = columns_of(seen)
        super().__init__(path.name, [key for key, _ in self._slots], typed=True)

    def _lines(self) -> Iterator[tuple[pl.DataFrame, float]]:
        """The lines that are not blank, as `text`, each with its `number`."""
        first = 1
        for piece, progress, _ in text.pieces(self._path, self._encoding, PIECE_BYTES):
            whole = pl.Series("text", [text.decode(self._path.name, piece, first)])
            lines = whole.str.strip_suffix("\n").str.split("\n" if b"\n" in piece else "\r").explode()
            frame = lines.str.strip_chars(" \t\r\ufeff").to_frame().with_row_index("number", first)
            yield frame.filter(pl.col("text") != ""), progress
            first += len(lines)

    def _unusual(self, lines: pl.DataFrame) -> pl.DataFrame:
        return lines.filter(~self._shape.matches(lines["text"])) if lines.height else lines

    def _parse(self, lines: pl.DataFrame) -> Iterator[Pairs]:
        name = self._path.name
        for number, line in lines.iter_rows():
            if not isinstance(pairs := parse_json(name, line, number), tuple):
                raise InputError(f"Line {number} of {name} is not an object, so it is no record.", "correct that line")
            yield pairs

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for lines, progress in self._lines():
            self.progress = progress
            usual = self._shape.matches(lines["text"]) & (lines["text"].str.len_bytes() <= limits.CELL_CHARACTERS)
            try:
                parts = [self._in_bulk(lines.filter(usual))] if usual.any() and self._slots else []
            except pl.exceptions.PolarsError:
                parts = []
            odd = lines.filter(~usual) if parts else lines
            records = [flatten(self.name, pairs) for pairs in self._parse(odd)]
            parts.append(record_frame(self.name, records, self._slots).with_columns(odd["number"]))
            yield pl.concat(parts).sort("number") if records else parts[0]

    def _in_bulk(self, lines: pl.DataFrame) -> pl.DataFrame:
        cells = self._shape.read(lines["text"])
        blank = pl.repeat(None, lines.height, dtype=pl.String, eager=True)
        columns = {str(n): blank if again else cells.get(path, blank) for n, (path, again) in enumerate(self._slots)}
        return pl.DataFrame(columns).with_columns(lines["number"])
