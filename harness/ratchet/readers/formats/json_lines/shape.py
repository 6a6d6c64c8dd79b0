"""Picks out the lines of JSON that polars reads exactly as Python's parser does.

polars passes numbers through floats, keeps one value of a repeated key, and ignores keys that it was not told of.
A line that matches the pattern of the keys seen so far has none of those problems.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

import polars as pl

from ratchet.readers.formats.json_strings import quote_lists
from ratchet.readers.nested import Pairs
from ratchet.readers.typed_numbers import TypedNumber

MAX_LIST_DEPTH = 3
SPACE = "[ \t]*"
STRING = r'"(?:[^"\\\x00-\x1f]|\\[^u\x00-\x1f]|\\u[^dD\n]|\\u[dD][89abAB]..\\u[dD][c-fC-F])*"'
FRACTIONS = [rf"-?(?:0|[1-9][0-9]{{0,{whole - 1}}})\.[0-9]{{0,{14 - whole}}}[1-9]" for whole in (3, 9, 13)]
"""These have at most 15 digits and no trailing zero, so that the float prints as it was written."""
SHORT_FRACTION = re.compile("|".join(FRACTIONS))
LONG_FRACTION = r"-?(?:0|[1-9][0-9]*)\.[0-9]+"
KEY_END = "[A-Za-z0-9_)]"
KEYED_FRACTION = rf'({KEY_END}"{SPACE}:{SPACE})({LONG_FRACTION})'
"""A quote after such a character closes a string, so this never matches inside one."""
LISTED_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt])*"'
"""A list is kept as its text, so its strings may have only the escapes that Python would write."""
LISTED_VALUE = rf"{LISTED_STRING}|true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"


def _list_of(item: str) -> str:
    return rf"\[{SPACE}(?:(?:{item}){SPACE}(?:,{SPACE}(?:{item}){SPACE})*)?\]"


def _object_of(value: str) -> str:
    member = f"{LISTED_STRING}{SPACE}:{SPACE}(?:{value}){SPACE}"
    return rf"\{{{SPACE}(?:{member}(?:,{SPACE}{member})*)?\}}"


def _nested_value(depth: int) -> str:
    if not depth:
        return LISTED_VALUE
    inner = _nested_value(depth - 1)
    return f"{LISTED_VALUE}|{_list_of(inner)}|{_object_of(inner)}"


LISTS = {f"list {depth}": _list_of(_nested_value(depth)) for depth in range(MAX_LIST_DEPTH + 1)}
"""Each is named for how deeply its items are nested."""
VALUE_PATTERNS = {
    "fraction": "|".join(FRACTIONS),
    "long fraction": LONG_FRACTION,
    "string": STRING,
    "other": "true|false|0|-?[1-9][0-9]{0,17}",
    **LISTS,
}
"""A kind of value is let through only once it has been seen under its key, so that each column's types are known."""


def value_kind(value: object) -> str:
    """Return the key of VALUE_PATTERNS that covers a value."""
    if isinstance(value, TypedNumber):
        return "fraction" if "." in value else "other"
    if isinstance(value, list):
        return f"list {min(_depth(value) - 1, MAX_LIST_DEPTH)}"
    return "string" if isinstance(value, str) else "other"


def _depth(value: object) -> int:
    if isinstance(value, tuple):
        value = [item for _, item in value]
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _needs_quotes(key: str, value: object) -> bool:
    """Tell whether a value is a fraction that a float would change, under a key that KEYED_FRACTION finds."""
    if not isinstance(value, TypedNumber) or SHORT_FRACTION.fullmatch(value):
        return False
    return bool(re.fullmatch(LONG_FRACTION, value) and re.fullmatch(KEY_END, key[-1:]))


def matches(texts: pl.Series, pattern: str) -> pl.Series:
    """Tell for each text whether the whole of it matches."""
    try:
        return texts.str.contains(f"^{pattern}$")
    except pl.exceptions.ComputeError:  # There are too many keys for one pattern.
        return pl.repeat(False, len(texts), eager=True)


class ObjectShape:
    """The keys that an object has had, in their usual order. A shape with no keys stands for a plain value."""

    def __init__(self) -> None:
        self._members: dict[str, ObjectShape] = {}
        self._kinds: set[str] = set()
        self._follows: dict[str, set[str]] = {}
        """For each key, those that have come just before it."""

    def learn(self, pairs: Pairs) -> None:
        """Widen the shape to cover this object."""
        previous_key = None
        for key, value in pairs:
            # A dotted key may collide with a nested one, which only Python's parser would notice.
            if "." in key or not key.isprintable():
                continue
            if key not in self._members:
                self._insert(key, after=previous_key)
            if previous_key is not None:
                self._follows.setdefault(key, set()).add(previous_key)
            if isinstance(value, tuple):
                self._members[key].learn(value)
            elif value is not None:
                self._members[key]._kinds |= {value_kind(value), "other"}
                if _needs_quotes(key, value):
                    self._members[key]._kinds.add("long fraction")
            previous_key = key

    def pattern(self) -> str:
        """Return a regular expression for the objects of this shape. Each key is optional, and so is each comma."""
        members = ""
        for key in self._ordered_keys():
            shape = self._members[key]
            spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
            names = "|".join(map(pl.escape_regex, sorted(spellings)))
            members += f"(?:(?:{names}){SPACE}:{SPACE}(?:{shape._value_pattern()}){SPACE},?{SPACE})?"
        return rf"\{{{SPACE}{members}\}}"

    def member(self, key: str) -> "ObjectShape | None":
        return self._members.get(key)

    @property
    def has_strings(self) -> bool:
        return "string" in self._kinds

    def unquoted_pattern(self) -> str:
        """Return a regular expression for the numbers and constants of the kinds that this value has had."""
        patterns = {"other": VALUE_PATTERNS["other"], "fraction": LONG_FRACTION}
        return "|".join(["null", *(pattern for kind, pattern in patterns.items() if kind in self._kinds)])

    def read(self, lines: bytes) -> dict[str, pl.Series]:
        """Return the cells by path, or nothing if polars finds a fault that the pattern let through."""
        if self._has_any(LISTS):
            lines = quote_lists(lines)
        if self._has_any(["long fraction"]):
            # A price such as 1.50 keeps its last zero only as a string.
            quoted = pl.Series([lines]).cast(pl.String).str.replace_all(KEYED_FRACTION, '${1}"${2}"')
            lines = quoted.cast(pl.Binary).item()
        try:
            frame = pl.read_ndjson(lines, schema=self._dtypes())
            return dict(self._flatten(frame, ""))
        except pl.exceptions.PolarsError:
            return {}

    def _has_any(self, kinds: Collection[str]) -> bool:
        return not self._kinds.isdisjoint(kinds) or any(shape._has_any(kinds) for shape in self._members.values())

    def _ordered_keys(self) -> list[str]:
        """Return an order that all the objects keep, though each may have only a few of the keys, if there is one."""
        with suppress(CycleError):
            earlier = {key: sorted(self._follows.get(key, ())) for key in self._members}
            return list(TopologicalSorter(earlier).static_order())
        return list(self._members)

    def _insert(self, key: str, after: str | None) -> None:
        position = 0 if after is None else list(self._members).index(after) + 1
        members = list(self._members.items())
        members.insert(position, (key, ObjectShape()))
        self._members = dict(members)

    def _value_pattern(self) -> str:
        if self._members:
            return f"null|{self.pattern()}"
        # The deepest kind of list covers the others.
        kinds = sorted(self._kinds.difference(LISTS)) + sorted(self._kinds.intersection(LISTS))[-1:]
        return "|".join(["null", *(VALUE_PATTERNS[kind] for kind in kinds)])

    def _dtypes(self) -> dict[str, pl.DataType]:
        return {
            key: pl.Struct(shape._dtypes()) if shape._members else pl.String() for key, shape in self._members.items()
        }

    def _flatten(self, frame: pl.DataFrame, prefix: str) -> Iterator[tuple[str, pl.Series]]:
        for (key, shape), cells in zip(self._members.items(), frame, strict=True):
            if shape._members:
                yield from shape._flatten(cells.struct.unnest(), f"{prefix}{key}.")
            else:
                yield prefix + key, cells
