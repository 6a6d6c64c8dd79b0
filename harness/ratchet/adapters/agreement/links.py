"""Finds the records that two sources share, by whatever key or name they have in common.

It reads raw cells and no adapter, so a wrong mapping cannot mislead it, and a change to an adapter never repeats it.
"""

from collections import Counter
from functools import cached_property
from operator import eq

import polars as pl

from ratchet.adapters.agreement.profiles import fold
from ratchet.workspace.models import Frozen

MIN_LINKS = 8
MAX_LINKS = 400
MAX_COLUMNS = 100
MAX_KEYS = 16
MAX_KEY_PAIRS = 5
MIN_KEY_DISTINCT_SHARE = 0.3
MIN_SUPPORT = 0.25
MAX_SUPPORT_ROWS = 100
MIN_NAME_LETTERS = 8


class LinkedRows(Frozen):
    """Row numbers in two samples. `ours[i]` and `theirs[i]` are the same record."""

    ours: list[int] = []
    theirs: list[int] = []

    def swapped(self) -> "LinkedRows":
        return LinkedRows(ours=self.theirs, theirs=self.ours)


class KeyIndex:
    """Indexes a sample by its keys: the columns whose values mostly tell records apart."""

    def __init__(self, sample: pl.DataFrame) -> None:
        self.sample = sample

    @cached_property
    def folded(self) -> pl.DataFrame:
        return pl.DataFrame([fold(column) for column in self.sample[:, :MAX_COLUMNS]])

    @cached_property
    def entries(self) -> pl.DataFrame:
        """One row for each value of each key: the key's number, the value, its first row and how often it occurs."""
        frames = [
            self.folded.lazy()
            .select(value=pl.nth(self.folded.get_column_index(name)), row=pl.int_range(pl.len()))
            .drop_nulls()
            .group_by("value")
            .agg(pl.col("row").min(), occurrences=pl.len())
            .with_columns(key=number)
            for number, name in enumerate(self._key_columns())
        ]
        return pl.concat(frames).collect().rechunk() if frames else pl.DataFrame()

    def _key_columns(self) -> list[str]:
        distinct = {column.name: column.n_unique() for column in self.folded}
        keys = [name for name, count in distinct.items() if count >= MIN_KEY_DISTINCT_SHARE * self.folded[name].count()]
        # A wide file often has dozens of keys. Among those that are about equally distinct, the first are kept.
        keys.sort(key=lambda name: -round(5 * distinct[name] / max(1, self.folded.height)))
        return keys[:MAX_KEYS]


def link(ours: KeyIndex, theirs: KeyIndex) -> LinkedRows:
    """Link the samples by the pair of keys that the other columns support best.

    Row numbers match in any two files, but no other column then agrees, so they link nothing.
    """
    if ours.entries.is_empty() or theirs.entries.is_empty():
        return LinkedRows()
    matches = ours.entries.join(theirs.entries, on="value", suffix="_theirs")
    sizes = matches.group_by("key", "key_theirs").len().filter(pl.col("len") >= MIN_LINKS)
    largest = sizes.sort(-pl.col("len").cast(pl.Int64), "key", "key_theirs").head(MAX_KEY_PAIRS)
    best = LinkedRows()
    best_score = 0.0
    for our_key, their_key, _ in largest.rows():
        pairs = _surest(matches.filter(key=our_key, key_theirs=their_key))
        support = _support(ours.folded[pairs["row"]], theirs.folded[pairs["row_theirs"]], pairs["value"])
        if _are_unique_names(pairs):
            support += MIN_SUPPORT
        score = support * len(pairs) / (len(pairs) + 5 * MIN_LINKS)
        if support >= MIN_SUPPORT and score > best_score:
            best = LinkedRows(ours=pairs["row"].to_list(), theirs=pairs["row_theirs"].to_list())
            best_score = score
    return best


def _surest(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep the pairs whose values repeat least. Among equals, keep some from all over the file."""
    scattered = pl.col("row") * 7919 % 10007
    return pairs.sort(pl.col("occurrences") * pl.col("occurrences_theirs"), scattered, "row").head(MAX_LINKS)


def _are_unique_names(pairs: pl.DataFrame) -> bool:
    """Return whether most values are long words that occur once. Unlike counters, these do not match by chance."""
    names = pairs["value"].str.contains(rf"^\p{{L}}{{{MIN_NAME_LETTERS},}}$").sum()
    return names > len(pairs) / 2 and (pairs["occurrences"] * pairs["occurrences_theirs"]).median() == 1


def _support(ours: pl.DataFrame, theirs: pl.DataFrame, keys: pl.Series) -> float:
    """Return how many columns' worth of cells, besides the key, are equal in linked rows more often than by chance."""
    rows = min(len(keys), MAX_SUPPORT_ROWS)
    theirs = theirs.head(rows)
    positions_by_row = []
    for key, row in zip(keys.head(rows), theirs.rows(), strict=True):
        positions_by_row.append({cell: position for position, cell in enumerate(row) if cell and cell != key})
    support = 0.0
    for column in ours.head(rows):
        cells = column.to_list()
        hits = Counter(row[cell] for cell, row in zip(cells, positions_by_row, strict=True) if cell in row)
        if hits:
            position, equal = hits.most_common(1)[0]
            their_cells = theirs.to_series(position).fill_null("").to_list()
            equal_by_chance = sum(map(eq, cells, their_cells[1:] + their_cells[:1]))
            support += max(0.0, equal - equal_by_chance - 2 * equal_by_chance**0.5 - 1) / rows
    return support
