"""Finds the strings and the lists in JSON without parsing it."""

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import numpy as np

SPELLINGS = {"\1": '\\"', "\2": "\\\\", "\3": ", ", "\4": ": ", "\6": '"[', "\7": ']"'}
"""Valid JSON has none of these characters, so each can stand for a text of another length. `\\5` stands for none."""


def without_escaped_quotes(data: bytes) -> "np.typing.NDArray[np.uint8]":
    """Return the bytes with a filler for each escaped quote, so that every quote begins or ends a string."""
    import numpy as np  # noqa: PLC0415 - slow to import, and few files need it

    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    return np.frombuffer(data, np.uint8)


def quote_lists(lines: bytes) -> bytes:
    """Turn each outermost list in valid JSON into a string of its text, spaced as `nested.json_text` does."""
    import numpy as np  # noqa: PLC0415 - slow to import, and few files need it

    view = np.frombuffer(lines, np.uint8)
    is_outside = ~np.logical_xor.accumulate(without_escaped_quotes(lines) == ord('"'))
    brackets = np.flatnonzero(((view == ord("[")) | (view == ord("]"))) & is_outside)
    is_opening = view[brackets] == ord("[")
    edges = brackets[np.where(is_opening, 1, -1).cumsum() == is_opening]
    sizes = np.diff(edges, prepend=0, append=len(view))
    is_in_list = np.repeat(np.arange(len(sizes)) % 2 == 1, sizes)
    is_between = is_in_list & is_outside
    marked = view.copy()
    for code, characters, places in (
        (1, b'"', is_in_list),
        (2, b"\\", is_in_list),
        (3, b",", is_between),
        (4, b":", is_between),
        (5, b" \t", is_between),
    ):
        for character in characters:
            marked[(view == character) & places] = code
    marked[edges[::2]], marked[edges[1::2]] = 6, 7
    text = pl.Series([marked.tobytes().translate(None, b"\5")]).cast(pl.String).str.replace_many(SPELLINGS)
    quoted: bytes = text.cast(pl.Binary).item()
    return quoted
