"""Streams a text file as pieces of UTF-8 that end where lines do."""

import codecs
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.readers import limits
from ratchet.readers.compression import FileContent, decompress
from ratchet.readers.encoding import PADDING, undecodable_error

MAX_PEEK_BYTES = 1 << 18

FindCut = Callable[[bytes, bytes], int]
"""Given what is left of the block before and a new block, return where to cut the new one, or 0 to ask for more."""


class TextPiece(NamedTuple):
    data: bytes
    progress: float
    is_last: bool = False


def decode(name: str, data: bytes, first_line: int, encoding: str = "utf-8") -> str:
    """Return `data` as text, or raise a DriftError that names the line of the first bad byte."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise undecodable_error(name, encoding, first_line + data.count(b"\n", 0, error.start)) from None


def _last_line_end(rest: bytes, block: bytes) -> int:
    # A CR at the very end may be half of a CRLF.
    return block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1


def read_pieces(
    path: Path, encoding: str, size: int, find_cut: FindCut = _last_line_end, *, peek: bool = True
) -> Generator[TextPiece, None, None]:
    """Yield pieces of about `size` bytes. UTF-8 is passed on unchecked, for its parser to check.

    `peek` says that `find_cut` needs to see only the end of a block.
    """
    cutter = _Cutter(path.name, size, find_cut)
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    with decompress(path) as content:
        if peek and is_utf8 and not content.is_compressed:
            for block in _blocks_cut_in_advance(content, size, find_cut):
                yield TextPiece(cutter.without_bom(block), content.progress)
        blocks: Iterator[bytes] = iter(lambda: content.stream.read(cutter.next_size), b"")
        if not is_utf8:
            blocks = _as_utf8(path.name, blocks, encoding)
        for block in blocks:
            if data := cutter.cut(block):
                yield TextPiece(data, content.progress)
    yield TextPiece(cutter.rest.rstrip(PADDING), 1.0, is_last=True)


class _Cutter:
    """Turns blocks that end anywhere into pieces that end where `find_cut` says."""

    def __init__(self, name: str, size: int, find_cut: FindCut) -> None:
        self._name = name
        self._size = size
        self._find_cut = find_cut
        self._at_start = True
        self._rest_is_uncut = False
        self.rest = b""
        """The bytes that have come in and are in no piece yet."""

    @property
    def next_size(self) -> int:
        """How many bytes to read next. Within a long line the blocks double, so that it is copied only a few times."""
        waiting = len(self.rest) if self._rest_is_uncut else 0
        return max(self._size, min(waiting, limits.MAX_LINE_BYTES + 1 - waiting))

    def without_bom(self, block: bytes) -> bytes:
        """Remove the byte-order mark, if this is the file's first block."""
        if self._at_start:
            self._at_start = False
            return block.removeprefix(codecs.BOM_UTF8)
        return block

    def cut(self, block: bytes) -> bytes:
        """Take in a block. Return the piece that ends in it, or no bytes if none does."""
        is_small_file = self._at_start and len(block) < self._size // 8
        block = self.without_bom(block)
        if self._rest_is_uncut:
            block = self.rest + block
            self.rest = b""
        # A small file stays in one piece.
        cut = 0 if is_small_file else self._choose_cut(block)
        self._rest_is_uncut = cut == 0
        if self._rest_is_uncut:
            self.rest += block
            return b""
        piece = b"".join((self.rest, memoryview(block)[:cut]))
        self.rest = block[cut:]
        return piece

    def _choose_cut(self, block: bytes) -> int:
        if len(block) <= limits.MAX_LINE_BYTES:
            return self._find_cut(self.rest, block)
        # So much is waiting that any line end will do.
        cut = _last_line_end(self.rest, block)
        if cut == 0:
            limits.check_line(self._name, len(block))
        return cut


def _blocks_cut_in_advance(content: FileContent, size: int, find_cut: FindCut) -> Iterator[bytes]:
    """Yield all but the last blocks of a plain file. Finding each cut before reading saves a copy of the block."""
    file = content.file
    window = min(size // 2, MAX_PEEK_BYTES)
    while (start := file.tell()) + 2 * size <= content.file_size:
        file.seek(start + size - window)
        cut = find_cut(b"", file.read(window))
        file.seek(start)
        if cut == 0:
            return
        yield file.read(size - window + cut)


def _as_utf8(name: str, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    line = 1
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise undecodable_error(name, encoding, line) from None
