"""Picks out the lines of JSON that polars reads exactly as the strict parser does.

polars passes numbers through floats, keeps one value of a repeated key and ignores keys that it was not told of.
A line that matches the pattern of the keys seen so far has none of those.
"""

import json
from collections.abc import Iterator

import polars as pl

from ratchet.adapters.reading.nested import Pairs

SPACE = "[ \t]*"
STRING = r'"(?:[^"\\\x00-\x1f]|\\[^u]|\\u[^dD]|\\u[dD][89abAB]..\\u[dD][c-fC-F])*"'
# At most 15 digits and no trailing zero, so that the float prints as it was written.
FRACTIONS = [rf"-?(?:0|[1-9][0-9]{{0,{whole - 1}}})\.[0-9]{{0,{14 - whole}}}[1-9]" for whole in (3, 9, 13)]
WORD = r'"[^"\\\x00-\x1f]*"'
WORDS = rf"\[(?:{WORD}(?:, ?{WORD})*)?\]"
VALUE = "|".join([STRING, "true|false|0|-?[1-9][0-9]{0,17}", *FRACTIONS, WORDS])


class Shape:
    """The keys of an object in their usual order, or a value."""

    def __init__(self) -> None:
        self._members: dict[str, Shape] = {}
        self._has_value = False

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
            else:
                self._members[key]._has_value |= value is not None
            before = key

    def matches(self, lines: pl.Series) -> pl.Series:
        try:
            return lines.str.contains(f"^{self._pattern()}$")
        except pl.exceptions.ComputeError:  # There are too many keys for one pattern.
            return pl.repeat(False, len(lines), eager=True)

    def read(self, lines: pl.Series) -> dict[str, pl.Series]:
        """The cells by path. The pattern is lax about commas, so polars may still raise."""
        frame = pl.read_ndjson(lines.str.join("\n").cast(pl.Binary).item(), schema=self._types())
        return dict(self._leaves(list(frame), ""))

    def _pattern(self) -> str:
        members = ""
        for key, shape in self._members.items():
            spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
            name = "|".join(map(pl.escape_regex, sorted(spellings)))
            value = shape._pattern() if shape._members else VALUE if shape._has_value else "null"
            members += f"(?:(?:{name}){SPACE}:{SPACE}(?:null|{value}){SPACE},?{SPACE})?"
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
