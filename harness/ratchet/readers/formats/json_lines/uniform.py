"""Reads lines that all have the same keys, and their quotes in the same places, as text that quotes delimit.

That is how most programs export a table, and polars reads it several times faster than JSON.
"""

import json

import polars as pl

from ratchet.readers.formats.json_lines.shape import SPACE, ObjectShape
from ratchet.readers.nested import Pairs

UNESCAPED_STRING = r'"[^"\\\x00-\x1f]*"'
PUNCTUATION = " \t\r:,}"


class NotUniform(Exception):
    """An object has something that the shape has not seen, or that quotes do not delimit."""


class UniformLines:
    """The lines that are like one object. They have no key and no kind of value that is new to the shape."""

    def __init__(self, pairs: Pairs, shape: ObjectShape) -> None:
        self._quotes = 0
        self._places: dict[str, int] = {}
        """From a path to the number of quotes before its value, which is odd for a string."""
        self.pattern = self._take_object(pairs, shape, "")

    def _take_object(self, pairs: Pairs, shape: ObjectShape, prefix: str) -> str:
        if len(dict(pairs)) < len(pairs):
            raise NotUniform
        members = []
        for key, value in pairs:
            name = json.dumps(key, ensure_ascii=False)
            if "\\" in name or (member := shape.member(key)) is None:
                raise NotUniform
            self._quotes += 2
            pattern = self._take_value(value, member, prefix + key)
            members.append(f"{SPACE}{pl.escape_regex(name)}{SPACE}:{SPACE}(?:{pattern}){SPACE}")
        return rf"\{{{','.join(members)}\}}"

    def _take_value(self, value: object, shape: ObjectShape, path: str) -> str:
        if isinstance(value, tuple):
            return self._take_object(value, shape, f"{path}.")
        if isinstance(value, list) or (type(value) is str and not shape.has_strings):
            raise NotUniform
        if type(value) is not str:
            self._places[path] = self._quotes
            return shape.unquoted_pattern()
        self._places[path] = self._quotes + 1
        self._quotes += 2
        return UNESCAPED_STRING

    def read(self, lines: bytes) -> dict[str, pl.Series]:
        """Return the cells by path. Every line must match the pattern."""
        if not self._places:
            return {}
        parts = pl.read_csv(
            lines,
            separator='"',
            quote_char=None,
            has_header=False,
            infer_schema=False,
            columns=list(self._places.values()),
        )
        cells = []
        for position, quotes in enumerate(self._places.values()):
            unquoted = pl.nth(position).str.strip_chars(PUNCTUATION)
            cell = pl.nth(position).fill_null("") if quotes % 2 else pl.when(unquoted != "null").then(unquoted)
            cells.append(cell.alias(str(position)))
        return dict(zip(self._places, parts.select(cells), strict=True))
