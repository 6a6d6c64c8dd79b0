"""The columns beside a number: those of a few codes, those of other numbers, and a running balance."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import polars as pl

from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.currencies import is_currency
from ratchet.adapters.values.numbers import split_number
from ratchet.adapters.values.words import words

MAX_DISTANCE = 40
MAX_CODES = 12
MAX_AMOUNT_LENGTH = 40
MAX_BALANCE_ROWS = 300
MIN_EXPLAINED_SHARE = 0.8
MAX_CELLS_TRIED = 100


def cells_of(source: Source, key: str) -> pl.Series:
    return source.sample.get_column(key).alias("").fill_null("").str.strip_chars()


@lru_cache(maxsize=4096)
def words_of(header: str) -> frozenset[str]:
    """Return a header's words. In a wide file, each of dozens of neighbours asks for them."""
    return frozenset(words(header))


def by_distance(source: Source, key: str, others: Iterable[str]) -> list[str]:
    """Return the other columns that are within reach, the nearest first, and of two as near the right one."""
    columns = source.sample.columns
    place = columns.index(key)
    places = [place + step * distance for distance in range(1, MAX_DISTANCE + 1) for step in (1, -1)]
    wanted = set(others)
    return [columns[place] for place in places if 0 <= place < len(columns) and columns[place] in wanted]


def is_adjacent(source: Source, key: str, other: str) -> bool:
    return abs(source.sample.columns.index(key) - source.sample.columns.index(other)) == 1


def code_columns(source: Source, key: str, others: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each column of a few codes, the nearest first, with the codes that it has beside the amounts in `key`."""
    has_amount = cache(lambda: source.sample.get_column(key).alias("").str.contains("[0-9]"))
    for other in by_distance(source, key, others):
        if source.sample.get_column(other).head(3 * MAX_CODES).n_unique() > MAX_CODES + 1:
            continue
        distinct = source.sample.get_column(other).alias("").filter(has_amount()).unique(maintain_order=True)
        codes = distinct.fill_null("").str.strip_chars().unique(maintain_order=True)
        if 0 < (codes != "").sum() <= MAX_CODES and not _is_about_another(source, other, key):
            yield other, [code for code in codes if code]


def all_codes(source: Source, key: str, sampled: list[str]) -> list[str]:
    """Add to the sample's codes those that only the rest of a large file has."""
    if source.sample.height == source.rows:
        return sampled
    cells = source.varied_cells([key])[key].alias("").drop_nulls().str.strip_chars().unique(maintain_order=True)
    return list(dict.fromkeys([*sampled, *filter(None, cells.head(2 * MAX_CODES))]))


def _is_about_another(source: Source, codes: str, key: str) -> bool:
    """Tell whether the header of the codes names another column of numbers, as `Height unit` does beside `Width`."""
    code_words = words_of(codes)
    named = [column for column in source.sample.columns if frozenset() < words_of(column) < code_words]
    return key not in named and any(holds_amounts(source, column) for column in named)


def holds_amounts(source: Source, key: str) -> bool:
    """Tell whether a column has nothing but numbers and signs for none. A blank one does."""
    cells = cells_of(source, key)
    filled = cells.filter((cells != "") & ~cells.str.to_lowercase().is_in(USUAL_NULLS))
    tried = filled.gather_every(len(filled) // MAX_CELLS_TRIED + 1)
    return sum(map(_is_amount, tried)) >= 0.9 * len(tried)


def _is_amount(cell: str) -> bool:
    parts = split_number(cell)
    return bool(parts and (not parts.prefix or is_currency(parts.prefix)) and len(parts.suffixes) <= 2)


def signs_by_balance(
    source: Source, amounts: pl.Series, groups: Sequence[str], others: Iterable[str]
) -> dict[str, int]:
    """Return for each group of rows whether it raises or lowers a running balance, or nothing if no column is one.

    Only digits are compared, so neither the decimal mark nor a currency has to be known.
    """
    sizes = _in_hundredths(amounts)
    for key in others:
        if not holds_amounts(source, key):
            continue
        balances = _in_hundredths(cells_of(source, key))
        steps = [None if old is None or new is None else new - old for old, new in pairwise(balances)]
        oldest_first = [None, *steps]
        newest_first = [step and -step for step in steps]
        readings = [_signs_of_groups(changes, sizes, groups) for changes in (oldest_first, newest_first)]
        # Where all amounts are equal, the file may run either way.
        if bool(readings[0]) != bool(readings[1]):
            return readings[0] or readings[1]
    return {}


def _signs_of_groups(
    changes: Sequence[int | None], sizes: Sequence[int | None], groups: Sequence[str]
) -> dict[str, int]:
    rows = [
        (group, change, size) for group, change, size in zip(groups, changes, sizes, strict=False) if change and size
    ]
    explained = Counter((group, change // abs(size)) for group, change, size in rows if abs(change) == abs(size))
    signs = dict(explained.keys())
    is_consistent = len(signs) == len(explained)
    return signs if is_consistent and explained.total() >= max(2, MIN_EXPLAINED_SHARE * len(rows)) else {}


def _in_hundredths(cells: pl.Series) -> list[int | None]:
    return [_hundredths(cell) for cell in cells.head(MAX_BALANCE_ROWS)]


def _hundredths(cell: str) -> int | None:
    parts = split_number(cell) if len(cell) <= MAX_AMOUNT_LENGTH else None
    if parts is None:
        return None
    runs = re.split("[^0-9]", parts.digits)
    places = len(runs[-1]) if len(runs) > 1 and len(runs[-1]) <= 2 else 0
    return int("".join(runs) + "0" * (2 - places)) * (-1 if parts.negative else 1)
