"""JSON Lines: one object on each line."""

import re
from pathlib import Path

from ratchet.readers import text
from ratchet.readers.columns import Wanted
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.formats.json_lines.table import open_lines
from ratchet.readers.formats.json_syntax import is_json
from ratchet.readers.layout import Layout
from ratchet.readers.table import Table

EXTENSIONS = (".jsonl", ".ndjson")
TWO_OBJECTS = re.compile(rb"[^\r\n]*\}[ \t]*[\r\n]\s*\{")
PIECE_BYTES = 1 << 23


def is_json_lines(start: FileStart) -> bool:
    if not start.text.startswith(b"{"):
        return False
    if start.extension in EXTENSIONS:
        return True
    return (is_json(start) or start.extension == ".json") and bool(TWO_OBJECTS.match(start.text))


def open_json_lines(path: Path, layout: Layout, wanted: Wanted) -> Table:
    return open_lines(path.name, lambda: text.read_pieces(path, layout.encoding, PIECE_BYTES))


FORMAT = FileFormat(
    name="jsonl",
    title="JSON Lines",
    open=open_json_lines,
    recognizes=is_json_lines,
    needs_encoding=True,
    also_accepts=("json",),
)
