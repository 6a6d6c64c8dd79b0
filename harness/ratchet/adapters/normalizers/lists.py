"""Lists: a JSON array, a Python list or items between separators."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Callable
from typing import Any

import polars as pl

from ratchet.adapters.normalizers import BLANKS, Normalizer, Unreadable
from ratchet.adapters.rules import Rule

_LITERAL = re.compile(r"\[\s*(?:u?['\"\[{]|\]$|[-0-9].*\]$|(?:null|true|false|None|True|False)\b)", re.DOTALL)


def is_literal(cell: str) -> bool:
    return bool(_LITERAL.match(cell))


def split(cell: str, separator: str | None) -> list[str]:
    """The items of a cell as trimmed text, less the blank ones."""
    separator = ";" if separator is None else separator
    if is_literal(cell):
        items = _literal(cell)
    elif len(separator) == 1 and separator not in '"\r\n' and '"' in cell:
        try:
            items = next(csv.reader([cell], delimiter=separator, skipinitialspace=separator != " ", strict=True))
        except csv.Error:
            items = cell.split(separator)
    else:
        items = cell.split(separator) if separator else [cell]
    return [text for item in items if (text := item.strip(BLANKS))]


def list_of(item: Normalizer, broken: Callable[[Any], str], rule: Rule) -> Normalizer:
    def read(cell: str) -> list[Any]:
        texts = [text for text in split(cell, rule.separator) if text not in rule.nulls]
        if not texts and not is_literal(cell):
            raise Unreadable("has no items")
        try:
            values = [item.read(text) for text in texts]
        except Unreadable as error:
            raise Unreadable(f"has an item that {error}") from None
        if why := next(filter(None, map(broken, values)), ""):
            raise Unreadable(f"has an item that {why}")
        return values

    return Normalizer(pl.List(item.dtype), read)


def _literal(cell: str) -> list[str]:
    try:
        try:
            # Numbers stay as they were written, so that an id keeps its digits.
            items = json.loads(cell, parse_int=str, parse_float=str, parse_constant=str)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # A stray backslash is no reason to print.
                items = ast.literal_eval(cell)
        if not isinstance(items, list) or not all(isinstance(item, str | int | float | None) for item in items):
            raise Unreadable("is not a flat list")
        texts = [str(item).lower() if isinstance(item, bool) else str(item) for item in items if item is not None]
        "".join(texts).encode()  # An escape can name half a character, which no column can hold.
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise Unreadable("starts like a list but is not a valid one") from None
    return texts
