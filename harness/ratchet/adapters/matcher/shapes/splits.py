"""Finds the columns whose cells hold lists."""

from collections.abc import Iterator

import polars as pl

from ratchet.adapters.matcher.shapes.preview import MAX_EXAMINED_CELLS
from ratchet.adapters.matcher.shapes.shape import Move, Shape

SEPARATORS = {"|": 0.5, ";": 0.45, "\n": 0.3, ",": 0.2}
"""How plausible it is that a column with each of these holds lists."""
OBJECTS = 0.9
VALUES = 0.25
MIN_LIST_SHARE = 0.15
MAX_ITEM_LENGTH = 120
MAX_SPLITS = 3
COUNTED_ITEMS = (r"^\s*{count} ?[x×] {item}$", r"^{item} [x×] ?{count}\s*$")
COUNTED = 0.8
"""How plausible it is that a column holds lists, if each of their items has a count, as in `2 x Bolt`."""


def splits(shape: Shape) -> Iterator[Move]:
    table = shape.preview
    moves = []
    for key in table.examined:
        if key in table.numeric:
            continue
        cells = table.rows[key].drop_nulls().head(MAX_EXAMINED_CELLS)
        if move := _nested_split(key, cells) or _text_split(key, cells):
            moves.append(move)
    yield from sorted(moves, key=lambda move: -move.plausibility)[:MAX_SPLITS]


def _nested_split(key: str, cells: pl.Series) -> Move | None:
    if not (cells.str.starts_with("[") & cells.str.ends_with("]")).all():
        return None
    has_objects = cells.str.contains(r"^\[\s*\{").any()
    step = {"do": "split", "column": key}
    return Move("split", [step], f"Each item of {key} is a row.", OBJECTS if has_objects else VALUES, about=[key])


def _text_split(key: str, cells: pl.Series) -> Move | None:
    for separator, plausibility in SEPARATORS.items():
        if cells.str.contains(separator, literal=True).sum() < MIN_LIST_SHARE * len(cells):
            continue
        lists = cells.str.split(separator)
        # `Smith, Ann` always has two parts, and prose has long ones.
        is_fixed = separator == "," and lists.list.len().n_unique() == 1
        items = lists.explode(empty_as_null=True)
        if not is_fixed and (items.str.len_chars() <= MAX_ITEM_LENGTH).all():
            step = {"do": "split", "column": key, "separator": separator}
            note = f"Each item of {key} is a row."
            return Move("split", [step], note, COUNTED if count_pattern(items) else plausibility, about=[key])
    return None


def count_pattern(items: pl.Series) -> str | None:
    """Return the one of `COUNTED_ITEMS` in which all the items are written, if there is one."""
    for pattern in COUNTED_ITEMS:
        if len(items) and items.str.contains(pattern.format(count=r"\d+", item=".+")).all():
            return pattern
    return None
