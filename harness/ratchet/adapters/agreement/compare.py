"""Measures whether two columns hold the same values in linked records."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import StatisticsError, correlation, median, quantiles
from typing import NamedTuple, TypeVar

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.links import MIN_LINKS, LinkedRows

TOLERANCE = 0.03
LOOSE_TOLERANCE = 0.5
MIN_LARGE_FACTOR = 8
MIN_SUBSTRING_LENGTH = 4
T = TypeVar("T")


class LinearMap(NamedTuple):
    """It turns an amount into `amount * factor + offset`."""

    factor: float
    offset: float = 0.0

    @property
    def has_large_factor(self) -> bool:
        return not 1 / MIN_LARGE_FACTOR < self.factor < MIN_LARGE_FACTOR

    def inverse(self) -> "LinearMap":
        return LinearMap(1 / self.factor, -self.offset / self.factor)


IDENTITY = LinearMap(1.0)


@dataclass(frozen=True)
class Agreement:
    records: int
    """How many linked records have a value in both columns."""
    share: float
    """The share of those records in which the values agree."""
    strength: float
    """Agreement beyond chance, from 0 to 1. Amounts also get credit for rising and falling together on any scale."""
    linear_map: LinearMap | None = None
    """What turns our amounts into theirs, if they differ in much the same way in most records."""
    off_scale_records: int = 0
    """How many records have amounts that are a power of a thousand away from the ratio in the other records."""


@dataclass(frozen=True, eq=False)
class _LinkedValues:
    """A column's values in the linked records."""

    column: ColumnValues
    rows: list[int]

    @cached_property
    def text(self) -> list[str | None]:
        return self.column.folded_at(self.rows)

    @cached_property
    def numbers(self) -> list[float | None]:
        numbers = self.column.numbers
        return [None] * len(self.rows) if numbers is None else numbers.gather(self.rows).to_list()


class LinkedComparer:
    """Compares any column of one sample with any column of another, over the records that link them."""

    def __init__(self, links: LinkedRows) -> None:
        self.links = links
        self._ours: dict[ColumnValues, _LinkedValues] = {}
        self._theirs: dict[ColumnValues, _LinkedValues] = {}

    def agreement(self, ours: ColumnValues, theirs: ColumnValues) -> Agreement | None:
        """Return how well the columns agree, or None if too few linked records have both values."""
        if not self.links.ours:
            return None
        our_linked = self._ours.setdefault(ours, _LinkedValues(ours, self.links.ours))
        their_linked = self._theirs.setdefault(theirs, _LinkedValues(theirs, self.links.theirs))
        if theirs.series.dtype.is_numeric() and ours.numbers is not None:
            our_numbers, their_numbers = _where_both_present(our_linked.numbers, their_linked.numbers)
            return _number_agreement(our_numbers, their_numbers) if len(our_numbers) >= MIN_LINKS else None
        our_text, their_text = _where_both_present(our_linked.text, their_linked.text)
        return _text_agreement(our_text, their_text) if len(our_text) >= MIN_LINKS else None


def _where_both_present(ours: list[T | None], theirs: list[T | None]) -> tuple[list[T], list[T]]:
    pairs = [(our, their) for our, their in zip(ours, theirs, strict=True) if our is not None and their is not None]
    return [our for our, _ in pairs], [their for _, their in pairs]


def _rotated(values: list[T]) -> list[T]:
    """Move each value to another record. What still agrees then, agrees by chance."""
    return values[1:] + values[:1]


def _beyond_chance(share: float, chance: float) -> float:
    # Two columns that hold one value everywhere agree on everything and show little.
    return max(0.0, share - chance) / max(1 - chance, 0.2)


def _text_agreement(ours: list[str], theirs: list[str]) -> Agreement:
    """A value that contains the other agrees, but adds half as much strength as an equal one."""
    records = len(ours)
    equal, contained = _count_text_matches(ours, theirs)
    if not equal and not contained:
        return Agreement(records, share=0.0, strength=0.0)
    equal_by_chance, contained_by_chance = _count_text_matches(ours, _rotated(theirs))
    strength = _beyond_chance((equal + contained / 2) / records, (equal_by_chance + contained_by_chance / 2) / records)
    return Agreement(records, (equal + contained) / records, strength)


def _count_text_matches(ours: list[str], theirs: list[str]) -> tuple[int, int]:
    """Count the pairs that are equal, and the other pairs in which one value contains the other."""
    equal = contained = 0
    for our, their in zip(ours, theirs, strict=True):
        if our == their:
            equal += 1
        elif (our in their or their in our) and min(len(our), len(their)) >= MIN_SUBSTRING_LENGTH:
            contained += 1
    return equal, contained


@dataclass(frozen=True)
class _ReferenceAmounts:
    """The amounts that ours are held against."""

    numbers: list[float]

    @cached_property
    def _scales(self) -> list[float]:
        """What a tolerance is a share of, for each amount.

        Two years are not close merely because both are near 2000, so the column's own spread limits it.
        """
        ordered = sorted(self.numbers)
        middle = median(ordered)
        interquartile_range = ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]
        return [min(abs(number), max(abs(number - middle), interquartile_range)) for number in self.numbers]

    def share_matching(self, ours: list[float], linear_map: LinearMap, tolerance: float = TOLERANCE) -> float:
        factor, offset = linear_map
        rows = zip(ours, self.numbers, self._scales, strict=True)
        matches = sum(abs(our * factor + offset - their) <= tolerance * scale + 1e-9 for our, their, scale in rows)
        return matches / len(ours)


def _number_agreement(ours: list[float], theirs: list[float]) -> Agreement:
    reference = _ReferenceAmounts(theirs)
    share = reference.share_matching(ours, IDENTITY)
    rank_correlation = _rank_correlation(ours, theirs)
    ratios = [their / our for our, their in zip(ours, theirs, strict=True) if our * their > 0]
    linear_map = None
    if ratios and share < 0.3 and rank_correlation > 0.7:
        linear_map = _find_linear_map(ours, reference, median(ratios))
    best_map = linear_map or IDENTITY
    chance = reference.share_matching(_rotated(ours), best_map)
    beyond_chance = _beyond_chance(reference.share_matching(ours, best_map), chance)
    exponents = [math.log10(ratio / best_map.factor) for ratio in ratios]
    off_scale = sum(abs(exponent) > 2 and abs(exponent - 3 * round(exponent / 3)) < 0.2 for exponent in exponents)
    return Agreement(len(ours), share, (beyond_chance + rank_correlation**2) / 2, linear_map, off_scale)


def _find_linear_map(ours: list[float], reference: _ReferenceAmounts, median_ratio: float) -> LinearMap | None:
    """Return the map that makes most of our amounts match, or None. A plain factor is tried first."""
    candidates = [LinearMap(median_ratio)]
    if with_offset := _map_through_quartiles(ours, reference.numbers):
        candidates.append(with_offset)
    for candidate in candidates:
        # Figures of different years only roughly agree, which is enough to tell millions from units.
        tolerance = LOOSE_TOLERANCE if candidate.has_large_factor and not candidate.offset else TOLERANCE
        if reference.share_matching(ours, candidate, tolerance) > 0.6:
            return candidate
    return None


def _map_through_quartiles(ours: list[float], theirs: list[float]) -> LinearMap | None:
    """Fit a map with an offset, for scales with different zeros such as those of temperature."""
    our_low, _, our_high = quantiles(ours)
    their_low, _, their_high = quantiles(theirs)
    if our_high == our_low or their_high == their_low:
        return None
    factor = (their_high - their_low) / (our_high - our_low)
    return LinearMap(factor, their_low - factor * our_low)


def _rank_correlation(ours: list[float], theirs: list[float]) -> float:
    try:
        return max(0.0, correlation(_ranks(ours), _ranks(theirs)))
    except StatisticsError:  # One of them is constant.
        return 0.0


def _ranks(numbers: list[float]) -> list[int]:
    ranks = {number: rank for rank, number in enumerate(sorted(numbers))}
    return [ranks[number] for number in numbers]
