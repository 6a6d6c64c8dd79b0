"""Whether two columns say the same of linked records."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import StatisticsError, correlation, median, quantiles
from typing import NamedTuple, TypeVar

from ratchet.adapters.agreement.links import FEWEST_LINKS, Links
from ratchet.adapters.agreement.values import Values

CLOSE = 0.03
ROUGHLY, FAR = 0.5, 8
SHORTEST_PART = 4
T = TypeVar("T")


class Line(NamedTuple):
    factor: float
    offset: float = 0.0


@dataclass(frozen=True)
class Agreement:
    records: int
    """Linked records in which both have a value."""
    share: float
    """Of those, the share that agree."""
    strength: float
    """From 0 to 1: agreement beyond chance, with credit for amounts that rise and fall together on any scale."""
    line: Line | None = None
    """What turns our amounts into theirs, where they differ in much the same way in most records."""
    off_scale: int = 0
    """Records whose amounts are a power of a thousand away from the ratio that the others keep."""


@dataclass(frozen=True, eq=False)
class Linked:
    """A column's values in the linked records."""

    values: Values
    rows: list[int]

    @cached_property
    def keys(self) -> list[str | None]:
        return self.values.keys_at(self.rows)

    @cached_property
    def numbers(self) -> list[float | None]:
        numbers = self.values.numbers
        return [None] * len(self.rows) if numbers is None else numbers.gather(self.rows).to_list()


class Comparer:
    """Compares any column of one sample with any column of another."""

    def __init__(self, links: Links) -> None:
        self.links = links
        self._here: dict[Values, Linked] = {}
        self._there: dict[Values, Linked] = {}

    def agreement(self, ours: Values, theirs: Values) -> Agreement | None:
        """None where too few linked records have both values."""
        if not self.links.here:
            return None
        here = self._here.setdefault(ours, Linked(ours, self.links.here))
        there = self._there.setdefault(theirs, Linked(theirs, self.links.there))
        if theirs.series.dtype.is_numeric() and ours.numbers is not None:
            numbers = _both(here.numbers, there.numbers)
            return _of_numbers(*numbers) if len(numbers[0]) >= FEWEST_LINKS else None
        keys = _both(here.keys, there.keys)
        return _of_text(*keys) if len(keys[0]) >= FEWEST_LINKS else None


def _both(ours: list[T | None], theirs: list[T | None]) -> tuple[list[T], list[T]]:
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a is not None and b is not None]
    return [a for a, _ in pairs], [b for _, b in pairs]


def _beyond_chance(share: float, chance: float) -> float:
    # Two columns that hold one value everywhere agree on everything and show little.
    return max(0.0, share - chance) / max(1 - chance, 0.2)


def _of_text(ours: list[str], theirs: list[str]) -> Agreement:
    def shares(others: list[str]) -> tuple[float, float]:
        unequal = [(a, b) for a, b in zip(ours, others, strict=True) if a != b]
        parts = sum((a in b or b in a) and min(len(a), len(b)) >= SHORTEST_PART for a, b in unequal)
        equal = len(ours) - len(unequal)
        return (equal + parts) / len(ours), (equal + parts / 2) / len(ours)

    share, credit = shares(theirs)
    return Agreement(len(ours), share, _beyond_chance(credit, shares(theirs[1:] + theirs[:1])[1]) if share else 0.0)


def _of_numbers(ours: list[float], theirs: list[float]) -> Agreement:
    ordered = sorted(theirs)
    middle, width = median(ordered), ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]
    # Two years are not close merely because both are near 2000: the column's own spread bounds the tolerance.
    scales = [min(abs(number), max(abs(number - middle), width)) for number in theirs]

    def share(numbers: list[float], line: Line = Line(1.0), within: float = CLOSE) -> float:  # noqa: B008
        factor, offset = line
        rows = zip(numbers, theirs, scales, strict=True)
        return sum(abs(a * factor + offset - b) <= within * scale + 1e-9 for a, b, scale in rows) / len(ours)

    def holds(line: Line) -> bool:
        # Figures of different years only roughly agree, which is enough to tell millions from units.
        far = not line.offset and not 1 / FAR < line.factor < FAR
        return share(ours, line, ROUGHLY if far else CLOSE) > 0.6

    plain, together = share(ours), _rank_correlation(ours, theirs)
    ratios = [b / a for a, b in zip(ours, theirs, strict=True) if a * b > 0]
    line = None
    if ratios and plain < 0.3 and together > 0.7:
        line = next(filter(holds, (Line(median(ratios)), *_through_quartiles(ours, theirs))), None)
    best = line or Line(1.0)
    beyond = _beyond_chance(share(ours, best), share(ours[1:] + ours[:1], best))
    powers = [math.log10(ratio / best.factor) for ratio in ratios]
    off_scale = sum(abs(power) > 2 and abs(power - 3 * round(power / 3)) < 0.2 for power in powers)
    return Agreement(len(ours), plain, (beyond + together**2) / 2, line, off_scale)


def _through_quartiles(ours: list[float], theirs: list[float]) -> list[Line]:
    """For scales with different zeros, such as those of temperature."""
    (low, _, high), (their_low, _, their_high) = quantiles(ours), quantiles(theirs)
    if high == low or their_high == their_low:
        return []
    factor = (their_high - their_low) / (high - low)
    return [Line(factor, their_low - factor * low)]


def _rank_correlation(ours: list[float], theirs: list[float]) -> float:
    def ranks(numbers: list[float]) -> list[int]:
        rank = {number: place for place, number in enumerate(sorted(numbers))}
        return [rank[number] for number in numbers]

    try:
        return max(0.0, correlation(ranks(ours), ranks(theirs)))
    except StatisticsError:  # One of them is constant.
        return 0.0
