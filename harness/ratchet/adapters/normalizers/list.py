"""The `list` normalizer: a JSON array, a Python list or items between separators."""

import ast
import csv
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from ratchet.adapters.normalizers.enum import has_vocabulary
from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.converter import CellOutcome, Converter
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.rules.preparing import prepared_counts
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    BLANKS,
    CellError,
    cell_by_cell,
    chain_parsers,
    fill_rows,
    keep_matching,
)
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

_LITERAL_START = re.compile(r"\[\s*(?:u?['\"\[{]|\]$|[-0-9].*\]$|(?:null|true|false|None|True|False)\b)", re.DOTALL)
_QUOTED_ITEM = r'"[^"\\\x00-\x1f]*"'
_IN_BRACKETS = r"^[\[{]([^\[\]{}]*)[\]}]$"
_MAY_HOLD_COMMAS = ("text", "number", "integer", "date", "datetime", "country")


class ListOptions(BaseRule):
    separator: str | None = option('Between items; `;` if left out. `""` makes a plain cell one item')


def build(rule: ListOptions, field: FieldSpec, files: Files) -> CellParser:
    name = rule.normalizer_for(field.items)
    if name is None or not rule.normalizers[name].reads_items:
        raise InputError(f"No normalizer can fill the items of {field.name}.", "leave the field out")
    if has_vocabulary(rule):
        name = "enum"
    # `extract`, `remove` and `nulls` have been applied by the time that an item is converted.
    item_rule = rule.model_copy(
        update={"normalizer": name, "extract": None, "remove": "", "unguard": False, "nulls": []}
    )
    items = Converter(item_rule, field.items, files)
    separator = _separator(rule)

    def parse_separated(cells: pl.Series) -> pl.Series:
        plain = keep_matching(cells.str.strip_chars(), r'^[^\["][^"]*$')
        lists = plain.str.split(separator) if separator else plain.reshape((-1, 1)).arr.to_list()
        return _convert_lists(lists, items, rule.nulls)

    def parse_quoted(cells: pl.Series) -> pl.Series:
        arrays = keep_matching(cells, rf"^\[{_QUOTED_ITEM}(?:, ?{_QUOTED_ITEM})*\]$")
        return _convert_lists(arrays.str.extract_all(_QUOTED_ITEM), items, rule.nulls)

    return CellParser(
        pl.List(items.dtype), partial(_parse, rule, items), chain_parsers([parse_separated, parse_quoted])
    )


def _separator(rule: BaseRule) -> str:
    return rule.separator if isinstance(rule, ListOptions) and rule.separator is not None else ";"


def _parse(rule: ListOptions, items: Converter, cells: list[str]) -> list[Any]:
    """Split every cell, and convert all their items in one batch."""
    separator = _separator(rule)
    decimal = items.rule.decimal or "."

    def item_texts(cell: str) -> list[str]:
        texts = [text for text in _split(cell, separator, decimal) if text not in rule.nulls]
        if not texts and not _is_literal(cell):
            raise CellError("has no items")
        return texts

    lists = cell_by_cell(item_texts)(cells)
    distinct = list({text for texts in lists if isinstance(texts, list) for text in texts})
    outcomes = dict(zip(distinct, items.outcomes(distinct), strict=True))
    return [_list_value(texts, outcomes) if isinstance(texts, list) else texts for texts in lists]


def _list_value(texts: list[str], outcomes: Mapping[str, CellOutcome]) -> list[Any] | CellError:
    for text in texts:
        if why := outcomes[text].why:
            return CellError(f"has an item that {why}")
    return [outcomes[text].value for text in texts]


def _convert_lists(lists: pl.Series, items: Converter, nulls: list[str]) -> pl.Series:
    """Convert a column of lists of text. A list becomes null if it has no items, or if one of them has no value."""
    texts = lists.to_frame("text").with_row_index("row").explode("text")
    texts = texts.with_columns(pl.col("text").str.strip_chars('"').str.strip_chars())
    texts = texts.filter(~pl.col("text").is_in(["", *nulls]))
    by_row = texts.with_columns(items.convert(texts["text"])["value"]).group_by("row", maintain_order=True)
    complete = by_row.agg("value", failed=pl.col("value").null_count()).filter(failed=0)
    return fill_rows(complete["value"].clear(len(lists)), complete["row"], complete["value"])


def all_items(cells: Iterable[str], rule: BaseRule) -> list[str]:
    """Return the items of all the cells that can be split."""
    separator = _separator(rule)
    items = []
    for cell in cells:
        with suppress(CellError):
            items += _split(cell, separator, ".")
    return items


def _is_literal(cell: str) -> bool:
    return bool(_LITERAL_START.match(cell))


def _split(cell: str, separator: str, decimal: str) -> list[str]:
    """Return the items of a cell as trimmed text, less the blank ones."""
    if _is_literal(cell):
        items = _split_literal(cell, decimal)
    elif len(separator) == 1 and separator not in '"\r\n' and '"' in cell:
        try:
            items = next(csv.reader([cell], delimiter=separator, skipinitialspace=separator != " ", strict=True))
        except csv.Error:
            items = cell.split(separator)
    else:
        items = cell.split(separator) if separator else [cell]
    return [text for item in items if (text := item.strip(BLANKS))]


def _split_literal(cell: str, decimal: str) -> list[str]:
    def with_decimal_mark(number: object) -> str:
        """A number outside quotes has a decimal point, whichever mark the partner's text has."""
        return str(number).replace(".", decimal)

    try:
        try:
            # Numbers keep the digits that they were written with.
            items = json.loads(cell, parse_int=str, parse_float=with_decimal_mark, parse_constant=str)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # A stray backslash is no reason to print.
                items = ast.literal_eval(cell)
        if not isinstance(items, list) or not all(isinstance(item, str | int | float | None) for item in items):
            raise CellError("is not a flat list")
        present = [item for item in items if item is not None]
        texts = [item if isinstance(item, str) else with_decimal_mark(item).lower() for item in present]
        "".join(texts).encode()  # An escape can name half a character, which no column can hold.
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise CellError("starts like a list but is not a valid one") from None
    return texts


def fit(column: ColumnSample[ListOptions]) -> Suggestion:
    if not column.rule.extract and (options := _options_for_brackets(column)):
        rule = column.rule.changed(**options)
        inside = replace(column, rule=rule, counts=prepared_counts(rule, column.counts))
        return Suggestion(options).merge(fit(inside))
    separator = _fit_separator(column) if column.rule.separator is None else column.rule.separator
    return Suggestion({"separator": separator}).merge(_fit_items(column, separator))


def _fit_items(column: ColumnSample[ListOptions], separator: str | None) -> Suggestion:
    """Have the items' normalizer choose its options, as if the items were a column."""
    rule = column.rule
    items = column.field.items
    name = rule.normalizer_for(items)
    if name is None or (name == "text" and "pattern" not in items.spec):
        return Suggestion()
    normalizer = rule.normalizers[name]
    pinned = rule.model_dump(include={"lookup", *normalizer.own_options}, exclude_defaults=True)
    item_rule = type(rule)(column=column.header, normalizer=name, **pinned)
    texts = all_items(column.counts, rule.model_copy(update={"separator": separator}))
    counts = prepared_counts(item_rule, Counter(texts))
    return normalizer.fit(replace(column, counts=counts, rule=item_rule, field=items))


def _options_for_brackets(column: ColumnSample[ListOptions]) -> dict[str, Any]:
    """Return the options for lists in brackets that are not literals: PostgreSQL's `{a,b}`, Java's `[a, b]`."""
    cells = column.counts
    if all(map(_is_literal, cells)) or not all(re.fullmatch(_IN_BRACKETS, cell) and '":' not in cell for cell in cells):
        return {}
    empty_lists = {cell: "[]" for cell in cells if len(cell) == 2}
    return {
        "extract": _IN_BRACKETS,
        "separator": column.rule.separator or ",",
        "lookup": column.rule.lookup | empty_lists,
    }


def _fit_separator(column: ColumnSample[ListOptions]) -> str | None:
    """Return what stands between the items, or None to keep the default."""
    plain = [cell for cell in column.counts if not _is_literal(cell)]
    if len(plain) < len(column.counts):
        # Whoever writes several items as a literal writes one item bare.
        return "" if plain else None
    shares = {mark: column.share(cell for cell in plain if mark in cell) for mark in (";", "|", "\n", ",")}
    # Commas also stand inside items, so they need more evidence than marks that seldom do.
    likeliest = max((";", "|", "\n"), key=shares.__getitem__)
    if shares[likeliest] and shares[likeliest] * 5 >= shares[","]:
        return likeliest
    items = column.field.items
    items_may_hold_commas = items.kind == "decimal" or (items.kind in _MAY_HOLD_COMMAS and "pattern" not in items.spec)
    return "," if shares[","] >= 0.1 or (shares[","] and not items_may_hold_commas) else None


LIST = Normalizer(
    description="A JSON array, a Python list or separated items, each read as `items` asks",
    options=ListOptions,
    build=build,
    fit=fit,
    has_items=True,
    reads_items=False,
)
