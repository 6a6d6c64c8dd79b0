"""What a column's values look like, as a few small histograms, and how alike two columns are by them."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from operator import mul
from statistics import fmean

import polars as pl

from ratchet.workspace.models import Frozen

LOOKED_AT = 200
COMMONEST = 1000
LONGEST = 80
Histogram = dict[str, float]
"""Holds the square root of each share, so that two of them multiply out to their Bhattacharyya coefficient."""


class Profile(Frozen):
    count: int
    filled: float
    distinct: float
    """Distinct values for each value: 1 for a key."""
    measured: bool
    looks: dict[str, Histogram]
    """By facet: shapes, lengths, numbers of words, and kinds of character."""
    trigrams: Histogram
    commonest: Histogram
    numbers: list[float]
    """An even spread of the sorted numbers; empty for text."""
    sizes: Histogram
    whole: float
    """The share of the numbers that have no fraction."""


def fold(text: pl.Series) -> pl.Series:
    """Drops what partners spell differently: case, accents, spaces and punctuation."""
    lower = pl.first().str.head(2 * LONGEST).str.normalize("NFKD").str.to_lowercase()
    bare = lower.str.replace_all(r"\.0+$|[^\p{L}\p{N}]", "")
    return text.to_frame().select(bare.replace("", None)).to_series()


def spread(series: pl.Series, most: int) -> pl.Series:
    step = max(1.0, len(series) / most)
    return series.gather([int((index + 0.5) * step) for index in range(min(most, len(series)))])


def profile_of(text: pl.Series, numbers: pl.Series | None, *, measured: bool) -> Profile:
    present = text.drop_nulls().rename("value")
    counts = present.value_counts()
    seen = [] if measured else spread(present, LOOKED_AT).str.head(LONGEST).to_list()
    ordered = [] if numbers is None else spread(numbers.drop_nulls().sort(), LOOKED_AT).to_list()
    padded = [f" {value.lower()} " for value in seen]
    return Profile(
        count=len(present),
        filled=len(present) / max(1, len(text)),
        distinct=len(counts) / max(1, len(present)),
        measured=measured,
        looks={
            "shapes": _histogram(Counter(map(_shape, seen))),
            "lengths": _blurred(4 * math.log(len(value)) for value in seen),
            "words": _blurred(2 * math.log(value.count(" ") + 1) for value in seen),
            "characters": _histogram(Counter("".join(seen).translate(_KINDS))),
        },
        trigrams=_histogram(Counter([value[at : at + 3] for value in padded for at in range(len(value) - 2)])),
        commonest={} if measured else _commonest(counts),
        numbers=ordered,
        sizes=_blurred(math.copysign(1.5 * math.log10(1 + 10 * abs(number)), number) for number in ordered),
        whole=fmean([number.is_integer() for number in ordered] or [0]),
    )


def likeness(one: Profile, reference: Profile) -> float:
    """From 0 to 1: whether the values have the same form, or the same size. A few examples do as a reference."""
    if reference.measured:
        whole = math.sqrt(one.whole * reference.whole) + math.sqrt((1 - one.whole) * (1 - reference.whole))
        return _common(one.sizes, reference.sizes) * (1 + whole) / 2
    return fmean(_common(one.looks[facet], reference.looks[facet]) for facet in reference.looks)


def typical(examples: Profile, column: Profile) -> float:
    """From 0 to 1: whether a few amounts or days could have been picked from the column."""
    if not column.numbers or not examples.numbers:
        return 0.0
    ordered, places = column.numbers, []
    for number in examples.numbers:
        below = (bisect_left(ordered, number) + bisect_right(ordered, number)) / 2 / len(ordered)
        # People pick well-known, and so large, records as examples: the tails count nearly as much as the middle.
        places.append((2 * min(below, 1 - below)) ** 0.25)
    return (fmean(places) + likeness(column, examples)) / 2


def kinship(one: Profile, reference: Profile) -> float:
    """From 0 to 1: whether the values could be drawn from the same stock. It needs a reference of some size."""
    if reference.measured:
        return _same_spread(one.numbers, reference.numbers)
    return (overlap(one, reference) + _common(one.trigrams, reference.trigrams)) / 2


def overlap(one: Profile, other: Profile) -> float:
    """From 0 to 1. The root lifts the small overlap that two samples of one large vocabulary have."""
    return math.sqrt(_common(one.commonest, other.commonest))


def _same_spread(one: list[float], other: list[float]) -> float:
    """One less the Kolmogorov-Smirnov distance."""
    if not one or not other:
        return 0.0
    marks = one[::5] + other[::5]
    return 1 - max(abs(bisect_right(one, mark) / len(one) - bisect_right(other, mark) / len(other)) for mark in marks)


def _common(one: Histogram, other: Histogram) -> float:
    both = one.keys() & other.keys()
    # An exact sum does not depend on the order of a set.
    return min(1.0, math.fsum(map(mul, map(one.__getitem__, both), map(other.__getitem__, both))))


def _commonest(counts: pl.DataFrame) -> Histogram:
    # Ties fall the same way in every column, so two long columns keep the same part of a vocabulary.
    kept = counts.top_k(COMMONEST, by=["count", pl.col("value").str.tail(LONGEST).str.reverse(), "value"])
    merged: Counter[str] = Counter()
    for key, count in zip(fold(kept["value"]).to_list(), kept["count"].to_list(), strict=True):
        if key:
            merged[key] += count
    return _histogram(merged)


def _histogram(counts: Counter[str]) -> Histogram:
    total = counts.total()
    roots = {count: round(math.sqrt(count / total), 4) for count in set(counts.values())}
    return {key: roots[count] for key, count in counts.items()}


def _blurred(positions: Iterable[float]) -> Histogram:
    """Each position also counts for its neighbours, so that near misses are alike."""
    counts: Counter[str] = Counter()
    for position, count in Counter(map(round, positions)).items():
        for offset, weight in ((-1, 1), (0, 3), (1, 1)):
            counts[str(position + offset)] += weight * count
    return _histogram(counts)


class _Kinds(dict[int, str]):
    """For `str.translate`: A and a for Latin letters, é for accented ones, ж for other scripts, 9 for digits."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isalpha():
            character = ("A" if character.isupper() else "a") if code < 0x80 else "é" if code < 0x250 else "ж"
        self[code] = "9" if character.isdigit() else character
        return self[code]


_KINDS = _Kinds()
_RUNS = re.compile(r"(?<=A)A+(?=A)|(?<=a)a+|(?<=9)9+|(?<=ж)ж+")


def _shape(value: str) -> str:
    """The shape of the first word: "Acme Ltd" is Aa, "LPPT" is AA, "sku-041" is a-9."""
    return _RUNS.sub("", value.partition(" ")[0].translate(_KINDS).replace("é", "a"))[:6]
