"""Summarizes what a column's values look like, as a few small histograms."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from statistics import fmean

import polars as pl

from ratchet.adapters.values.cells import unnamed, without_blanks
from ratchet.workspace.models import Frozen

MAX_PROFILED_VALUES = 200
MAX_COMMON_VALUES = 1000
MAX_CHARACTERS = 80
Histogram = dict[str, float]
"""It holds the square root of each share, so the dot product of two is their Bhattacharyya coefficient."""


class ColumnProfile(Frozen):
    count: int
    """How many values are not blank."""
    filled_share: float
    distinct_share: float
    """Distinct values divided by values. It is 1 for a key."""
    is_quantity: bool
    """Quantities are compared by their numbers, so the histograms of their text are empty."""
    form: dict[str, Histogram]
    """Histograms of the values' shapes, lengths, word counts and classes of character."""
    trigrams: Histogram
    common_values: Histogram
    numbers: list[float]
    """Evenly spaced picks from the sorted numbers. It is empty for text."""
    top_counts: list[int]
    """How often the commonest value occurs, and the next, if there is one."""

    @cached_property
    def magnitudes(self) -> Histogram:
        return _smoothed(math.copysign(1.5 * math.log10(1 + 10 * abs(number)), number) for number in self.numbers)

    @cached_property
    def integer_share(self) -> float:
        return fmean(map(float.is_integer, self.numbers)) if self.numbers else 0.0

    @cached_property
    def absolute_numbers(self) -> list[float]:
        """The numbers without signs or zeros, sorted."""
        return sorted(abs(number) for number in self.numbers if number)


def fold(text: pl.Series) -> pl.Series:
    """Drop what partners spell differently: case, accents, spaces and punctuation."""
    start = pl.first().str.head(2 * MAX_CHARACTERS)
    if unnamed(text).str.contains(r"[^\x00-\x7f]").any():
        start = start.str.normalize("NFKD")
    bare = start.str.to_lowercase().str.replace_all(r"\.0+$|[^\p{L}\p{N}]", "")
    return without_blanks(text.to_frame().select(bare).to_series())


def evenly_spaced(series: pl.Series, limit: int) -> pl.Series:
    """Return at most `limit` values, taken at equal steps through the series."""
    return series if len(series) <= limit else series.gather(_even_positions(len(series), limit))


@lru_cache(maxsize=256)
def _even_positions(length: int, count: int) -> pl.Series:
    step = length / count
    return pl.Series([int((index + 0.5) * step) for index in range(count)], dtype=pl.get_index_type())


def build_profile(values: pl.Series, numbers: pl.Series | None, *, is_quantity: bool) -> ColumnProfile:
    """`values` are text, or else quantities in order. `numbers` are in order too, and have no nulls."""
    present = values.drop_nulls().rename("value")
    counts = _run_lengths(present) if is_quantity else present.value_counts()
    strings = [] if is_quantity else evenly_spaced(present, MAX_PROFILED_VALUES).str.head(MAX_CHARACTERS).to_list()
    ordered = [] if numbers is None else evenly_spaced(numbers, MAX_PROFILED_VALUES).to_list()
    return ColumnProfile(
        count=len(present),
        filled_share=len(present) / max(1, len(values)),
        distinct_share=len(counts) / max(1, len(present)),
        is_quantity=is_quantity,
        form={
            "shapes": _histogram(Counter(map(_shape, strings))),
            "lengths": _smoothed(4 * math.log(len(value)) for value in strings),
            "words": _smoothed(2 * math.log(value.count(" ") + 1) for value in strings),
            "characters": _histogram(Counter("".join(strings).translate(_CHARACTER_CLASSES))),
        },
        trigrams=_trigrams(strings),
        common_values={} if is_quantity else _common_values(counts),
        numbers=ordered,
        top_counts=sorted(counts["count"].top_k(2).to_list(), reverse=True),
    )


def _run_lengths(ordered: pl.Series) -> pl.DataFrame:
    """Count sorted values, which takes a fraction of the time that hashing them would."""
    return ordered.to_frame().select(count=pl.first().rle().struct.field("len"))


def _trigrams(strings: list[str]) -> Histogram:
    trigrams = []
    for value in strings:
        padded = f" {value.lower()} "
        trigrams += [padded[start : start + 3] for start in range(len(padded) - 2)]
    return _histogram(Counter(trigrams))


def _common_values(counts: pl.DataFrame) -> Histogram:
    # Ties are broken the same way in every column, so two long columns keep the same part of a vocabulary.
    order = ["count", pl.col("value").str.tail(MAX_CHARACTERS).str.reverse(), "value"]
    kept = counts.top_k(MAX_COMMON_VALUES, by=order) if len(counts) > MAX_COMMON_VALUES else counts
    merged: Counter[str] = Counter()
    for value, count in zip(fold(kept["value"]).to_list(), kept["count"].to_list(), strict=True):
        if value:
            merged[value] += count
    return _histogram(merged)


def _histogram(counts: Counter[str]) -> Histogram:
    total = counts.total()
    roots = {count: round(math.sqrt(count / total), 4) for count in set(counts.values())}
    return {key: roots[count] for key, count in counts.items()}


def _smoothed(positions: Iterable[float]) -> Histogram:
    """Count each position in its own bin and in the two beside it, so that near misses are similar."""
    counts: Counter[str] = Counter()
    for position, count in Counter(map(round, positions)).items():
        for offset, weight in ((-1, 1), (0, 3), (1, 1)):
            counts[str(position + offset)] += weight * count
    return _histogram(counts)


def _character_class(character: str) -> str:
    """Return A or a for an ASCII letter, é for another Latin letter, ж for other scripts, and 9 for a digit."""
    if character.isdigit():
        return "9"
    if not character.isalpha():
        return character
    if character.isascii():
        return "A" if character.isupper() else "a"
    return "é" if ord(character) < 0x250 else "ж"


class _CharacterClasses(dict[int, str]):
    """A table for `str.translate` that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = _character_class(chr(code))
        return self[code]


_CHARACTER_CLASSES = _CharacterClasses()
_REPEATS = re.compile(r"(?<=A)A+(?=A)|(?<=a)a+|(?<=9)9+|(?<=ж)ж+")


def _shape(value: str) -> str:
    """Return the shape of the first word: "Acme Ltd" is Aa, "LPPT" is AA, "sku-041" is a-9."""
    classes = value.partition(" ")[0].translate(_CHARACTER_CLASSES).replace("é", "a")
    return _REPEATS.sub("", classes)[:6]
