"""Turns the longest list in a JSON document into lines, one for each item, without parsing it.

Nothing is checked here. The lines and the outline are parsed afterwards, and both are valid only if the document is.
"""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ratchet.readers.text import TextPiece

if TYPE_CHECKING:
    import numpy as np

_Array: TypeAlias = "np.typing.NDArray[np.intp]"

STAND_IN = b'{"\\u0000": null}'
STAND_IN_RECORD = (("\0", None),)
FIRST_ITEMS = 200
BLOCK_BYTES = 1 << 20
PIECE_BYTES = 1 << 22


class LongList(NamedTuple):
    outline: str
    """The document, with STAND_IN as the list's only item."""
    pieces: list[TextPiece]
    items: int

    def with_first_items(self) -> str:
        """Return the document with no more than the list's first items."""
        lines = self.pieces[0].data.split(b"\n", FIRST_ITEMS)[:FIRST_ITEMS]
        return self.outline.replace(STAND_IN.decode(), b",".join(filter(None, lines)).decode())


def split_long_list(data: bytes) -> LongList | None:
    """Return the list of objects that makes up most of a document, or None if there is no such list."""
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    found = _find_brackets(data)
    if found is None:
        return None
    lines = bytearray(data.translate(bytes.maketrans(b"\r\n", b"  ")))
    view = np.frombuffer(lines, np.uint8)
    marks = view[found]
    is_opening = (marks == ord("[")) | (marks == ord("{"))
    # A bracket's depth is that of the place outside it, so the two of a pair have the same.
    depths = np.where(is_opening, 1, -1).cumsum() - is_opening
    middle = int(found.searchsorted(len(data) // 2))
    for depth in range(int(depths[middle - 1]) + 1):
        level = np.flatnonzero(depths == depth)
        place = int(level.searchsorted(middle))
        if 0 < place < len(level) and marks[level[place - 1]] == ord("["):
            inside = slice(level[place - 1] + 1, level[place])
            edges = found[inside][depths[inside] == depth + 1]
            return _split(data, lines, int(found[level[place - 1]]) + 1, int(found[level[place]]), edges)
    return None


def _split(data: bytes, lines: bytearray, start: int, end: int, edges: _Array) -> LongList | None:
    """Cut the list between `start` and `end`. `edges` are the offsets of its items' own brackets."""
    offsets: list[int] = edges.tolist()
    if not offsets or len(offsets) % 2 or lines[start : offsets[0]].strip() or lines[offsets[-1] + 1 : end].strip():
        return None
    pieces = []
    first = offsets[0]
    for closing, opening in zip(offsets[1::2], offsets[2::2], strict=False):
        if lines[closing + 1 : opening].strip() != b",":
            return None
        lines[closing + 1 : opening] = b"\n".rjust(opening - closing - 1)
        if closing - first > PIECE_BYTES:
            pieces.append(TextPiece(bytes(lines[first:opening]), closing / end))
            first = opening
    pieces.append(TextPiece(bytes(lines[first : offsets[-1] + 1]) + b"\n", 1.0, is_last=True))
    return LongList((data[:start] + STAND_IN + data[end:]).decode(), pieces, len(offsets) // 2)


def _find_brackets(data: bytes) -> "_Array | None":
    """Return the offsets of the brackets outside strings, or None if there are none or a string has a line break."""
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    view = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    found = []
    quotes_before = 0
    for start in range(0, len(view), BLOCK_BYTES):
        block = view[start : start + BLOCK_BYTES]
        quotes = np.flatnonzero(block == ord('"'))
        line_ends = np.flatnonzero((block == ord("\n")) | (block == ord("\r")))
        if ((quotes.searchsorted(line_ends) + quotes_before) % 2).any():
            return None
        # Square brackets differ from braces by one bit.
        as_braces = block | 0x20
        brackets = np.flatnonzero((as_braces == ord("{")) | (as_braces == ord("}")))
        found.append(brackets[(quotes.searchsorted(brackets) + quotes_before) % 2 == 0] + start)
        quotes_before += len(quotes)
    offsets: _Array = np.concatenate(found)
    return offsets if len(offsets) else None
