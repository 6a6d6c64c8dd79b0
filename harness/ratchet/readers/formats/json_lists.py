"""Turns the longest list in a JSON document into lines, one for each item, without parsing it.

Nothing is checked here. The lines and the outline are parsed afterwards, and both are valid only if the document is.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ratchet.readers.formats.json_strings import without_escaped_quotes
from ratchet.readers.text import TextPiece
from ratchet.workspace.threads import in_order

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

    def lists(self) -> Iterator[str]:
        """Yield each piece as a list of its own."""
        for piece in self.pieces:
            yield "[" + piece.data.decode().removesuffix("\n").replace("\n", ",") + "]"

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
    marks = np.frombuffer(data, np.uint8)[found]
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
            return _split(data, int(found[level[place - 1]]) + 1, int(found[level[place]]), edges)
    return None


def _split(data: bytes, start: int, end: int, edges: _Array) -> LongList | None:
    """Cut the list between `start` and `end`. `edges` are the offsets of its items' own brackets."""
    if not len(edges) or len(edges) % 2 or (data[start : edges[0]] + data[edges[-1] + 1 : end]).strip(b" \t\r\n"):
        return None
    openings = edges[::2]
    cuts = sorted({*openings.searchsorted(range(start, end, PIECE_BYTES)).tolist(), len(openings)})
    pieces: list[TextPiece] = []
    # A piece's edges end with the opening of the next one's first item.
    for lines in in_order(lambda cut: _as_lines(data, edges[2 * cut[0] : 2 * cut[1] + 1]), pairwise(cuts)):
        if lines is None:
            return None
        pieces.append(TextPiece(lines, (len(pieces) + 1) / (len(cuts) - 1), is_last=len(pieces) == len(cuts) - 2))
    return LongList((data[:start] + STAND_IN + data[end:]).decode(), pieces, len(openings))


def _as_lines(data: bytes, edges: _Array) -> bytes | None:
    """Return a line for each item, or None unless a comma and nothing else parts each from the next."""
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    lines = np.frombuffer(data, np.uint8)[edges[0] : edges[-1] + 1].copy()
    lines[(lines == ord("\n")) | (lines == ord("\r"))] = ord(" ")
    openings = edges[2::2] - edges[0]
    sizes = openings - (edges[1:-1:2] - edges[0]) - 1
    gaps = np.repeat(openings - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    filled = gaps[(lines[gaps] != ord(" ")) & (lines[gaps] != ord("\t"))]
    is_one_in_each = np.array_equal(openings.searchsorted(filled), np.arange(len(openings)))
    if not is_one_in_each or (lines[filled] != ord(",")).any():
        return None
    lines[gaps] = ord(" ")
    lines[openings - 1] = ord("\n")
    return lines[:-1].tobytes() if len(edges) % 2 else lines.tobytes() + b"\n"


def _find_brackets(data: bytes) -> "_Array | None":
    """Return the offsets of the brackets outside strings, or None if there are none or a string has a line break."""
    import numpy as np  # noqa: PLC0415 - slow to import, and only large files need it

    view = without_escaped_quotes(data)

    def scan(start: int) -> tuple[int, _Array, _Array, _Array]:
        """Count a block's quotes, and those before each line end and each bracket. Return the brackets too."""
        block = view[start : start + BLOCK_BYTES]
        quotes = np.flatnonzero(block == ord('"'))
        line_ends = np.flatnonzero((block == ord("\n")) | (block == ord("\r")))
        # Square brackets differ from braces by one bit.
        as_braces = block | 0x20
        brackets = np.flatnonzero((as_braces == ord("{")) | (as_braces == ord("}")))
        return len(quotes), quotes.searchsorted(line_ends), quotes.searchsorted(brackets), brackets + start

    found = []
    earlier = 0
    for quotes, before_line_ends, before_brackets, brackets in in_order(scan, range(0, len(view), BLOCK_BYTES)):
        if ((before_line_ends + earlier) % 2).any():
            return None
        found.append(brackets[(before_brackets + earlier) % 2 == 0])
        earlier += quotes
    offsets: _Array = np.concatenate(found)
    return offsets if len(offsets) else None
