"""JSON Lines: one object on each line."""

from pathlib import Path

from ratchet.readers import text
from ratchet.readers.columns import Wanted
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.json_lines.table import open_lines
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table

PIECE_BYTES = 1 << 23


def open_json_lines(path: Path, layout: Layout, wanted: Wanted) -> Table:
    return open_lines(path.name, lambda: text.read_pieces(path, layout.encoding, PIECE_BYTES))


FORMAT = FileFormat(
    name="jsonl",
    title="JSON Lines",
    open=open_json_lines,
    needs_encoding=True,
    also_accepts=("json",),
)
