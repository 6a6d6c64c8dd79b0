"""How alike two columns are, judged by their profiles. Every score runs from 0 to 1."""

import math
from bisect import bisect_left, bisect_right
from operator import mul
from statistics import fmean, median

from ratchet.adapters.agreement.profiles import ColumnProfile, Histogram


def form_similarity(column: ColumnProfile, reference: ColumnProfile) -> float:
    """Score whether text has the same form, or quantities the same magnitude. A few examples do as a reference."""
    if not reference.is_quantity:
        return fmean(_coefficient(column.form[facet], reference.form[facet]) for facet in reference.form)
    both_integers = math.sqrt(column.integer_share * reference.integer_share)
    both_fractions = math.sqrt((1 - column.integer_share) * (1 - reference.integer_share))
    same_type = both_integers + both_fractions
    return _coefficient(column.magnitudes, reference.magnitudes) * (1 + same_type) / 2


def typicality(examples: ColumnProfile, column: ColumnProfile) -> float:
    """Score whether a few amounts or dates could have been picked from the column."""
    if not column.numbers or not examples.numbers:
        return 0.0
    centralities = []
    for number in examples.numbers:
        rank = (bisect_left(column.numbers, number) + bisect_right(column.numbers, number)) / 2
        share_below = rank / len(column.numbers)
        # People pick well-known, and so large, records as examples: the tails count nearly as much as the middle.
        centralities.append((2 * min(share_below, 1 - share_below)) ** 0.25)
    return (fmean(centralities) + form_similarity(column, examples)) / 2


def density_at(examples: ColumnProfile, column: ColumnProfile) -> float:
    """Score from -1 to 1 how many of the column's values are near each example. A tenth of them scores 0."""
    scores = []
    for number in examples.numbers:
        reach = abs(number) / 5
        near = bisect_right(column.numbers, number + reach) - bisect_left(column.numbers, number - reach)
        scores.append(math.log10(0.1 + 10 * near / (len(column.numbers) + 1)))
    return fmean(scores) if scores else 0.0


def distribution_similarity(column: ColumnProfile, reference: ColumnProfile) -> float:
    """Score whether the values could come from the same population. The reference needs more than a few values."""
    if reference.is_quantity:
        return 1 - _kolmogorov_smirnov_distance(column.numbers, reference.numbers)
    return (value_overlap(column, reference) + trigram_similarity(column, reference)) / 2


def trigram_similarity(first: ColumnProfile, second: ColumnProfile) -> float:
    return _coefficient(first.trigrams, second.trigrams)


def size_distance(first: ColumnProfile, second: ColumnProfile) -> float:
    """Score how far apart the usual sizes are. It is 1 from a factor of a hundred."""
    sizes = [median(profile.absolute_numbers or [1e-9]) for profile in (first, second)]
    return min(1.0, abs(math.log10(sizes[0]) - math.log10(sizes[1])) / 2)


def fraction_difference(column: ColumnProfile, examples: ColumnProfile) -> float:
    """Score whether only one of the two has fractions."""
    return float((column.integer_share < 0.95) != (examples.integer_share < 0.95))


def length_distance(column: ColumnProfile, examples: ColumnProfile) -> float:
    """Score how unlike the lengths of the values are."""
    return 1 - _coefficient(column.form["lengths"], examples.form["lengths"])


def value_overlap(first: ColumnProfile, second: ColumnProfile) -> float:
    """Score the values that both have. The root lifts the small overlap of two samples of one large vocabulary."""
    return math.sqrt(_coefficient(first.common_values, second.common_values))


def _kolmogorov_smirnov_distance(first: list[float], second: list[float]) -> float:
    """Estimate it from every fifth number of two sorted lists."""
    if not first or not second:
        return 1.0
    points = first[::5] + second[::5]
    return max(
        abs(bisect_right(first, point) / len(first) - bisect_right(second, point) / len(second)) for point in points
    )


def _coefficient(first: Histogram, second: Histogram) -> float:
    """Return the Bhattacharyya coefficient."""
    shared = first.keys() & second.keys()
    products = map(mul, map(first.__getitem__, shared), map(second.__getitem__, shared))
    # An exact sum does not depend on the order of the set.
    return min(1.0, math.fsum(products))
