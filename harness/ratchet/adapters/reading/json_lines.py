"""Streams JSON Lines. A key may first appear on the last line, so opening the file takes a pass over it."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ratchet.adapters.reading import text
from ratchet.adapters.reading.json_document import parse_json
from ratchet.adapters.reading.nested import Record, Slot, columns_of, flatten, note_slots, record_frame
from ratchet.adapters.reading.options import Layout
from ratchet.adapters.reading.table import Table, Wanted
from ratchet.errors import InputError

PIECE_BYTES = 1 << 22


class JsonLinesTable(Table):
    def __init__(self, path: Path, layout: Layout, wanted: Wanted) -> None:
        self._path, self._encoding = path, layout.encoding
        seen: dict[Slot, bool] = {}
        for lines, _ in self._lines():
            note_slots(path.name, seen, self._parse(lines))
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

    def _parse(self, lines: pl.DataFrame) -> Iterator[Record]:
        name = self._path.name
        for number, line in lines.iter_rows():
            if not isinstance(pairs := parse_json(name, line, number), tuple):
                raise InputError(f"Line {number} of {name} is not an object, so it is no record.", "correct that line")
            yield flatten(name, pairs)

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for lines, progress in self._lines():
            self.progress = progress
            yield record_frame(self.name, list(self._parse(lines)), self._slots)
