"""Lists: a JSON array, a Python list or items between separators."""

import ast
import csv
import json
import re
import warnings
from typing import TYPE_CHECKING, Any

import polars as pl

from ratchet.adapters.normalizers import BLANKS, Normalizer, Unreadable, filled, in_turn
from ratchet.adapters.normalizers.texts import only
from ratchet.adapters.rules.rule import Rule

if TYPE_CHECKING:
    from ratchet.adapters.rules.converter import Converter

_LITERAL = re.compile(r"\[\s*(?:u?['\"\[{]|\]$|[-0-9].*\]$|(?:null|true|false|None|True|False)\b)", re.DOTALL)
_WORD = r'"[^"\\\x00-\x1f]*"'


def is_literal(cell: str) -> bool:
    return bool(_LITERAL.match(cell))


def split(cell: str, separator: str | None, decimal: str = ".") -> list[str]:
    """The items of a cell as trimmed text, less the blank ones."""
    separator = ";" if separator is None else separator
    if is_literal(cell):
        items = _literal(cell, decimal)
    elif len(separator) == 1 and separator not in '"\r\n' and '"' in cell:
        try:
            items = next(csv.reader([cell], delimiter=separator, skipinitialspace=separator != " ", strict=True))
        except csv.Error:
            items = cell.split(separator)
    else:
        items = cell.split(separator) if separator else [cell]
    return [text for item in items if (text := item.strip(BLANKS))]


def list_of(item: "Converter", rule: Rule) -> Normalizer:
    separator = ";" if rule.separator is None else rule.separator

    def read(cell: str) -> list[Any]:
        texts = [text for text in split(cell, separator, rule.decimal or ".") if text not in rule.nulls]
        if not texts and not is_literal(cell):
            raise Unreadable("has no items")
        outcomes = list(map(item.remembered, texts))
        if why := next(filter(None, (outcome.why for outcome in outcomes)), ""):
            raise Unreadable(f"has an item that {why}")
        return [outcome.value for outcome in outcomes]

    def gathered(lists: pl.Series) -> pl.Series:
        items = lists.to_frame("text").with_row_index("row").explode("text")
        items = items.with_columns(pl.col("text").str.strip_chars('"').str.strip_chars())
        items = items.filter(~pl.col("text").is_in(["", *rule.nulls]))
        values = items.with_columns(item.convert(items["text"])["value"]).group_by("row", maintain_order=True)
        whole = values.agg("value", failed=pl.col("value").null_count()).filter(failed=0)
        return filled(whole["value"].clear(len(lists)), whole["row"], whole["value"])

    def separated(cells: pl.Series) -> pl.Series:
        plain = only(cells.str.strip_chars(), r'^[^\["][^"]*$')
        return gathered(plain.str.split(separator) if separator else plain.reshape((-1, 1)).arr.to_list())

    def quoted(cells: pl.Series) -> pl.Series:
        return gathered(only(cells, rf"^\[{_WORD}(?:, ?{_WORD})*\]$").str.extract_all(_WORD))

    return Normalizer(pl.List(item.dtype), read, in_turn([separated, quoted]))


def _literal(cell: str, decimal: str) -> list[str]:
    def marked(number: object) -> str:
        """A number outside quotes has a decimal point, whatever the partner's text has."""
        return str(number).replace(".", decimal)

    try:
        try:
            # Numbers keep the digits that they were written with.
            items = json.loads(cell, parse_int=str, parse_float=marked, parse_constant=str)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # A stray backslash is no reason to print.
                items = ast.literal_eval(cell)
        if not isinstance(items, list) or not all(isinstance(item, str | int | float | None) for item in items):
            raise Unreadable("is not a flat list")
        texts = [item if isinstance(item, str) else marked(item).lower() for item in items if item is not None]
        "".join(texts).encode()  # An escape can name half a character, which no column can hold.
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise Unreadable("starts like a list but is not a valid one") from None
    return texts
