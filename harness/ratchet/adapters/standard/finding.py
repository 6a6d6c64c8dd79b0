"""What an inspection reports, and when a difference is too large to be chance."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ratchet.workspace.models import Frozen

MIN_EVIDENCE = math.log(100_000)
"""A difference counts if chance would give it less than once in so many deliveries."""


class Finding(Frozen):
    """One sign that a delivery is damaged."""

    kind: str
    field: str | None = None
    file: str | None = None
    """The file of a glob that shows it, or null if it is about the whole delivery."""
    message: str


class Difference(NamedTuple):
    """A way in which a delivery is far from one approved delivery."""

    kind: str
    message: str
    evidence: float = math.inf
    """Minus the logarithm of the probability that chance alone would give it."""


class Located(NamedTuple):
    """A difference, with where it is."""

    difference: Difference
    field: str | None = None
    file: int | None = None
    """An index into the source's parts, or None for the whole delivery."""


def unlike_all(by_approved: Iterable[list[Difference]]) -> Difference | None:
    """Return the difference to report, given those from each approved delivery, or None if the delivery is fine.

    It must be far from all of them, and beyond chance from one. So a small approved sample weakens no check.
    """
    certain = []
    for differences in by_approved:
        if not differences:
            return None
        certain += [difference for difference in differences if difference.evidence >= MIN_EVIDENCE][:1]
    return certain[-1] if certain else None


def evidence_of_shares(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the log-likelihood ratio of two shares against one common share. This is half the G statistic."""
    apart = _log_likelihood(count, total) + _log_likelihood(other_count, other_total)
    return apart - _log_likelihood(count + other_count, total + other_total)


def evidence_of_distance(distance: float, total: int, other_total: int) -> float:
    """Return the evidence in a Kolmogorov-Smirnov distance between samples of these sizes."""
    return 2 * distance**2 * total * other_total / (total + other_total)


def share_above(sizes: Mapping[int, int], other: Mapping[int, int]) -> float:
    """Return the largest share of `sizes` that would have to shrink for them to lie no higher than `other`."""
    total, other_total = sum(sizes.values()), sum(other.values())
    if not total or not other_total:
        return 0
    lead = largest = 0.0
    for size in sorted({*sizes, *other}, reverse=True):
        lead += sizes.get(size, 0) / total - other.get(size, 0) / other_total
        largest = max(largest, lead)
    return largest


def _log_likelihood(count: int, total: int) -> float:
    return sum(part * math.log(part / total) for part in (count, total - count) if part > 0)
