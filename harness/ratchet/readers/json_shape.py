"""Picks out the lines of JSON that polars reads exactly as the strict parser does.

polars passes numbers through floats, keeps one value of a repeated key and ignores keys that it was not told of.
A line that matches the pattern of the keys seen so far has none of those.
"""

import json
from collections.abc import Iterator

import polars as pl

from ratchet.readers.nested import Pairs
from ratchet.readers.table import Number

SPACE = "[ \t]*"
STRING = r'"(?:[^"\\\x00-\x1f]|\\[^u\n]|\\u[^dD\n]|\\u[dD][89abAB]..\\u[dD][c-fC-F])*"'
# At most 15 digits and no trailing zero, so that the float prints as it was written.
FRACTIONS = [rf"-?(?:0|[1-9][0-9]{{0,{whole - 1}}})\.[0-9]{{0,{14 - whole}}}[1-9]" for whole in (3, 9, 13)]
WORD = r'"[^"\\\x00-\x1f]*"'
WORDS = rf"\[(?:{WORD}(?:, ?{WORD})*)?\]"
# A kind of value is let through only once it has been seen under its key, so that a column's `Points` are known.
KINDS = {"fraction": "|".join(FRACTIONS), "string": STRING, "other": f"true|false|0|-?[1-9][0-9]{{0,17}}|{WORDS}"}


def kind_of(value: object) -> str:
    if isinstance(value, Number):
        return "fraction" if "." in value else "other"
    return "string" if isinstance(value, str) else "other"


def matches(texts: pl.Series, pattern: str) -> pl.Series:
    try:
        return texts.str.contains(f"^{pattern}$")
    except pl.exceptions.ComputeError:  # There are too many keys for one pattern.
        return pl.repeat(False, len(texts), eager=True)


class Shape:
    """The keys of an object in their usual order, or a value."""

    def __init__(self) -> None:
        self._members: dict[str, Shape] = {}
        self._kinds: set[str] = set()

    def learn(self, pairs: Pairs) -> None:
        before = None
        for key, value in pairs:
            # A dotted key may collide with a nested one, which is for the strict parser to see.
            if "." in key or not key.isprintable():
                continue
            if key not in self._members:
                members = list(self._members.items())
                members.insert(0 if before is None else list(self._members).index(before) + 1, (key, Shape()))
                self._members = dict(members)
            if isinstance(value, tuple):
                self._members[key].learn(value)
            elif value is not None:
                self._members[key]._kinds |= {kind_of(value), "other"}
            before = key

    def read(self, lines: bytes) -> dict[str, pl.Series]:
        """The cells by path. The pattern is lax about commas, so polars may still raise."""
        return dict(self._leaves(list(pl.read_ndjson(lines, schema=self._types())), ""))

    def pattern(self) -> str:
        members = ""
        for key, shape in self._members.items():
            spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
            name = "|".join(map(pl.escape_regex, sorted(spellings)))
            values = [shape.pattern()] if shape._members else [KINDS[kind] for kind in sorted(shape._kinds)]
            members += f"(?:(?:{name}){SPACE}:{SPACE}(?:{'|'.join(['null', *values])}){SPACE},?{SPACE})?"
        return rf"\{{{SPACE}{members}\}}"

    def _types(self) -> dict[str, pl.DataType]:
        return {
            key: pl.Struct(shape._types()) if shape._members else pl.String() for key, shape in self._members.items()
        }

    def _leaves(self, columns: list[pl.Series], prefix: str) -> Iterator[tuple[str, pl.Series]]:
        for (key, shape), cells in zip(self._members.items(), columns, strict=True):
            if shape._members:
                yield from shape._leaves(list(cells.struct.unnest()), f"{prefix}{key}.")
            else:
                yield prefix + key, cells
