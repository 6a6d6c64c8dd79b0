"""Cuts delimited text into pieces. The head and the foot, which need the strict parser, are kept small."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ratchet.readers import limits, text
from ratchet.readers.compression import decompress
from ratchet.readers.encoding import PADDING
from ratchet.readers.footer import MAX_FOOTER_ROWS
from ratchet.readers.layout import Layout
from ratchet.readers.text import TextPiece

PIECE_BYTES = 9 << 20
HEAD_BYTES = 1 << 16
HEAD_LINES = 60
FOOT_LINES = 4 * MAX_FOOTER_ROWS
BLANK_BYTES = b' ,;|"\t\r\n' + PADDING
"""These are all that a blank row is made of."""


class FileHead(NamedTuple):
    text: str
    extension: str

    @property
    def is_whole_file(self) -> bool:
        """Whether the head is so short that the file must have ended."""
        return len(self.text) < HEAD_BYTES / 2


def read_head(path: Path, layout: Layout) -> FileHead:
    """Read enough lines to find the dialect and the header."""
    min_lines = HEAD_LINES + (layout.header_line or 0)
    data = b""
    with closing(text.read_pieces(path, layout.encoding, HEAD_BYTES)) as pieces:
        for piece in pieces:
            data += piece.data
            is_enough = len(data) > HEAD_BYTES / 2 and max(data.count(b"\n"), data.count(b"\r")) > min_lines
            if is_enough or len(data) > PIECE_BYTES:
                break
    head = text.decode(path.name, data, 1)
    if len(head) > limits.MAX_DELIMITERS:
        limits.check_delimiters(path.name, head.split("\n"))
    with decompress(path) as content:
        return FileHead(head, content.extension)


def cut_into_pieces(path: Path, encoding: str, quote: bytes) -> Iterator[TextPiece]:
    """Yield a file's pieces. Give the `quote` if cells have line breaks, so that cuts can fall between records."""

    def find_cut(rest: bytes, block: bytes) -> int:
        # Any block may be the last, so its last lines are held back as the foot.
        return _outside_quotes(rest, block, _start_of_last_lines(block, FOOT_LINES), quote)

    pieces = text.read_pieces(path, encoding, PIECE_BYTES, find_cut, peek=not quote)
    for number, piece in enumerate(pieces):
        if number > 0 or piece.is_last:
            yield piece
            continue
        line_end = piece.data.find(b"\n", HEAD_BYTES // 8) + 1
        cut = _outside_quotes(b"", piece.data, line_end, quote)
        for data in (piece.data[:cut], piece.data[cut:]):
            if data:
                yield TextPiece(data, piece.progress)


def _outside_quotes(rest: bytes, block: bytes, cut: int, quote: bytes) -> int:
    """Return a line end at or a little before `cut` that is outside quotes. Only speed depends on finding one."""
    if not quote:
        return cut
    end = cut
    quotes_before = rest.count(quote) + block.count(quote, 0, cut)
    while quotes_before % 2 and end > max(0, cut - HEAD_BYTES):
        line_start = block.rfind(b"\n", 0, end - 1) + 1
        quotes_before -= block.count(quote, line_start, end)
        end = line_start
    return cut if quotes_before % 2 else end


def _start_of_last_lines(data: bytes, count: int) -> int:
    """Return where the last `count` lines begin, not counting blank rows at the end, or 0 if there are no more."""
    end = len(data)
    while end > 0:
        start = max(0, end - 256)
        if data[start:end].strip(BLANK_BYTES):
            break
        end = start
    line_end = b"\n" if b"\n" in data else b"\r"
    for _ in range(count):
        end = data.rfind(line_end, 0, end)
        if end < 0:
            return 0
    return end + 1
