"""Finds records and keys that repeat more than they did. It works on hashes, which never leave the process."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ratchet.adapters.standard.finding import Difference, evidence_of_shares, unlike_all

OVERLAP = "overlap"
MIN_REPEATS = 3
MIN_RECORD_RISE = 0.1
MIN_KEY_RISE = 0.02
MIN_PROOF_OF_UNIQUENESS = 200
"""A code that never repeats in a whole delivery of so many records is taken to be unique at any size."""
HEAD_WEIGHT = 3
"""A sample of a large file shows neighbours that repeat only in its first third."""


class Repeats(NamedTuple):
    """How many of the sampled records or values of an approved delivery equal an earlier one."""

    repeats: int
    sampled: int
    is_whole: bool

    def share_among(self, total: int, *, at_most: bool = False) -> float:
        """Return the share to expect. More records have more chances to be equal, at most in proportion."""
        count = self.repeats * (1 if self.is_whole else HEAD_WEIGHT)
        if at_most:
            count += math.ceil(2 * math.sqrt(count)) + 3
        return min(1, count / self.sampled * max(1, total / self.sampled))


def count_repeats(hashes: pl.Series) -> int:
    return len(hashes) - hashes.n_unique()


def find_repeated_records(hashes: pl.Series, approved: Sequence[Repeats], noun: str) -> Difference | None:
    """`noun` says what the hashes are of: records or items."""
    return _find(hashes, approved, "duplicates", _repeating(noun))


def find_records_with_same_code(hashes: pl.Series, field: str, code: Repeats, noun: str) -> Difference | None:
    """Judge whole records, where `field` is a code that never repeated. Few repeats are then enough."""
    is_proven = code.is_whole and code.sampled >= MIN_PROOF_OF_UNIQUENESS
    by_chance = 0 if is_proven else code.share_among(len(hashes), at_most=True)
    repeats = count_repeats(hashes)
    if repeats < max(MIN_REPEATS, max(MIN_KEY_RISE, by_chance) * len(hashes)):
        return None
    message = f"{repeats:,} of {len(hashes):,} {_repeating(noun)}, {field} included, against none approved."
    return Difference("duplicates", message)


def find_repeated_keys(
    field: str, hashes: pl.Series, approved: Sequence[Repeats], *, is_key: bool
) -> Difference | None:
    """`is_key` says that the schema calls the field unique, so that no growth explains a repeat."""
    what = f"values of {field} repeat an earlier one"
    if not is_key or any(was.repeats for was in approved):
        return _find(hashes, approved, "duplicate-key", what)
    repeats = count_repeats(hashes)
    if repeats < max(MIN_REPEATS, MIN_KEY_RISE * len(hashes)):
        return None
    return Difference("duplicate-key", f"{repeats:,} of {len(hashes):,} {what}, against none approved.")


def find_overlap(repeats: int, records: int, total: int, approved: Sequence[Repeats], noun: str) -> Difference | None:
    """Judge one file, of whose `records` so many repeat an earlier one, in a delivery of `total` records."""
    # The last file meets twice as many earlier records as the average one does.
    if repeats < MIN_REPEATS or any(
        repeats / records < was.share_among(2 * total, at_most=True) + 0.4 for was in approved
    ):
        return None
    return Difference(OVERLAP, f"{repeats:,} of {records:,} {_repeating(noun)} of the delivery.")


def _repeating(noun: str) -> str:
    return f"{noun} repeat an earlier {noun.removesuffix('s')}"


def _find(hashes: pl.Series, approved: Sequence[Repeats], kind: str, what: str) -> Difference | None:
    total = len(hashes)
    repeats = count_repeats(hashes)
    if repeats < MIN_REPEATS or repeats < MIN_RECORD_RISE * total:
        return None
    are_copies = _are_copies(hashes)

    def differences(was: Repeats) -> list[Difference]:
        message = f"{repeats:,} of {total:,} {what}, against {was.repeats / was.sampled:.0%} approved."
        own_size = was.sampled if was.is_whole else total
        if are_copies and was.share_among(own_size) < min(0.3, repeats / total - MIN_RECORD_RISE):
            return [Difference(kind, message)]
        if repeats / total < was.share_among(total) + MIN_RECORD_RISE:
            return []
        if repeats / total < was.share_among(total, at_most=True) + MIN_RECORD_RISE / 2:
            return [Difference(kind, message, 0)]
        expected = round(was.share_among(total) * was.sampled)
        return [Difference(kind, message, evidence_of_shares(repeats, total, expected, was.sampled))]

    return unlike_all(map(differences, approved))


def _are_copies(hashes: pl.Series) -> bool:
    """Tell whether far too many values occur exactly twice, or exactly three times, and so on.

    Values that are equal by chance follow a mixture of Poisson laws. There, the number that occur k times is never
    much above the geometric mean of the numbers that occur k - 1 and k + 1 times.
    """
    occurrences = dict(hashes.unique_counts().rename("times").value_counts().iter_rows())
    return any(
        count >= 10 and count**2 > 20 * (occurrences.get(times - 1, 0) + 1) * (occurrences.get(times + 1, 0) + 1)
        for times, count in occurrences.items()
        if times > 1 and count * times >= MIN_RECORD_RISE * len(hashes)
    )
