"""Finds the records that two sources share, by whatever key or name they have in common.

It reads raw cells and no adapter, so a wrong mapping cannot mislead it, and a change to an adapter never repeats it.
"""

from collections import Counter
from functools import cached_property
from operator import eq

import polars as pl

from ratchet.adapters.agreement.profiles import fold
from ratchet.workspace.models import Frozen

FEWEST_LINKS, MAX_LINKS = 8, 400
MAX_KEYS, KEYS_TRIED, MAX_WITNESSES = 16, 5, 100
LEAST_DISTINCT = 0.3
BORNE_OUT = 0.25
NAME_LETTERS = 8


class Links(Frozen):
    """Rows of two samples that are the same records, pair by pair."""

    here: list[int] = []
    there: list[int] = []

    def turned(self) -> "Links":
        return Links(here=self.there, there=self.here)


class Index:
    """A sample's cells, folded, and its keys: the columns whose values mostly tell records apart."""

    def __init__(self, sample: pl.DataFrame) -> None:
        self.sample = sample

    @cached_property
    def folded(self) -> pl.DataFrame:
        return pl.DataFrame([fold(column) for column in self.sample[:, :MAX_WITNESSES]])

    @cached_property
    def keys(self) -> pl.DataFrame:
        distinct = {column.name: column.n_unique() for column in self.folded}
        keys = [name for name, count in distinct.items() if count >= LEAST_DISTINCT * self.folded[name].count()]
        # A wide file often has dozens of keys; the first ones are as good as any.
        keys.sort(key=lambda name: -round(5 * distinct[name] / max(1, self.folded.height)))
        frames = [
            self.folded.lazy()
            .select(value=pl.nth(self.folded.get_column_index(name)), row=pl.int_range(pl.len()))
            .drop_nulls()
            .group_by("value")
            .agg(pl.col("row").min(), repeats=pl.len())
            .with_columns(key=number)
            for number, name in enumerate(keys[:MAX_KEYS])
        ]
        return pl.concat(frames).collect() if frames else pl.DataFrame()


def link(here: Index, there: Index) -> Links:
    """The links by the key that other columns bear out best. Row numbers match in any two files, and nothing does."""
    if here.keys.is_empty() or there.keys.is_empty():
        return Links()
    matches = here.keys.join(there.keys, on="value", suffix="_there")
    sizes = matches.group_by("key", "key_there").len().filter(pl.col("len") >= FEWEST_LINKS)
    best, most = Links(), 0.0
    for key, other, _ in sizes.sort(-pl.col("len").cast(pl.Int64), "key", "key_there").head(KEYS_TRIED).rows():
        pairs = matches.filter(key=key, key_there=other)
        # Values that repeat link least surely. The multiplication scatters the rest over the file.
        pairs = pairs.sort(pl.col("repeats") * pl.col("repeats_there"), pl.col("row") * 7919 % 10007, "row")
        pairs = pairs.head(MAX_LINKS)
        support = _support(here.folded[pairs["row"]], there.folded[pairs["row_there"]], pairs["value"])
        if _are_names(pairs["value"]) and (pairs["repeats"] * pairs["repeats_there"]).median() == 1:
            support += BORNE_OUT
        merit = support * len(pairs) / (len(pairs) + 5 * FEWEST_LINKS)
        if support >= BORNE_OUT and merit > most:
            best, most = Links(here=pairs["row"].to_list(), there=pairs["row_there"].to_list()), merit
    return best


def _are_names(values: pl.Series) -> bool:
    """Long words do not coincide by chance, as counters and short codes do."""
    return bool(values.str.contains(rf"^\p{{L}}{{{NAME_LETTERS},}}$").sum() > len(values) / 2)


def _support(here: pl.DataFrame, there: pl.DataFrame, keys: pl.Series) -> float:
    """How many columns' worth of cells, beside the key, are the same in linked rows more often than by chance."""
    most = min(len(keys), MAX_LINKS // 4)
    places = []
    for key, row in zip(keys.head(most), there.head(most).rows(), strict=True):
        places.append({cell: place for place, cell in enumerate(row) if cell and cell != key})
    total = 0.0
    for column in here.head(most):
        cells = column.to_list()
        found = Counter(row[cell] for cell, row in zip(cells, places, strict=True) if cell in row)
        if found:
            place, count = found.most_common(1)[0]
            theirs = there.to_series(place).head(most).fill_null("").to_list()
            chance = sum(map(eq, cells, theirs[1:] + theirs[:1]))
            total += max(0.0, count - chance - 2 * chance**0.5 - 1) / most
    return total
