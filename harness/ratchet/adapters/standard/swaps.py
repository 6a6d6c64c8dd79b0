"""Finds two fields that have changed places."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations

import polars as pl

from ratchet.adapters.standard.comparison import MIN_VALUES, comparable, weight_of_evidence
from ratchet.adapters.standard.finding import MIN_EVIDENCE, evidence_of_distance, share_above
from ratchet.adapters.standard.measuring import form_of
from ratchet.adapters.standard.profile import VARIETY_DRAWS, FieldProfile

MIN_DISTANCE = 0.35
MIN_ORDERED_RECORDS = 20
MAX_ORDERED_RECORDS = 2000
MAX_ORDERED_FIELDS = 24


def swapped_fields(
    now: Mapping[str, FieldProfile], approved: Mapping[str, Sequence[FieldProfile]]
) -> list[tuple[str, str]]:
    """Return the pairs in which each field is far from its own approved values and close to those of the other."""
    moved: dict[str, tuple[float, float]] = {}
    for field, profile in now.items():
        if profile.values >= MIN_VALUES and (own := comparable(profile, approved[field])):
            distance = min(_distance(profile, was) for was in own)
            if distance >= MIN_DISTANCE:
                largest = max(own, key=lambda was: was.values)
                evidence = evidence_of_distance(distance, profile.values, largest.values)
                moved[field] = distance, evidence * weight_of_evidence(profile, largest)

    def resembles(field: str, other: str) -> bool:
        others = comparable(now[field], approved[other])
        return any(_distance(now[field], was) <= moved[field][0] / 2 for was in others)

    return [
        (one, other)
        for one, other in combinations(moved, 2)
        if moved[one][1] + moved[other][1] >= MIN_EVIDENCE and resembles(one, other) and resembles(other, one)
    ]


def _distance(one: FieldProfile, other: FieldProfile) -> float:
    """Return the largest share by which two profiles differ in any respect."""
    distances = [share_above(one.sizes, other.sizes), share_above(other.sizes, one.sizes)]
    distances += [abs(one.share(trait) - other.share(trait)) for trait in {*one.traits, *other.traits} - {"late_day"}]
    if one.variety and other.variety:
        distances.append(min(1, abs(one.variety - other.variety) / (0.6 * VARIETY_DRAWS)))
    return max(distances)


def ordered_fields(records: pl.DataFrame) -> list[tuple[str, str]]:
    """Return the pairs in which the first field is never below the second, though their ranges overlap.

    Such an order is a fact of each record, as with a high and a low. One between separate ranges may end with a season.
    """
    records = records.gather_every(records.height // MAX_ORDERED_RECORDS + 1)
    quantities = [values for values in records if form_of(values) != "text"][:MAX_ORDERED_FIELDS]
    pairs = []
    for high, low in permutations(quantities, 2):
        if high.dtype != low.dtype or (high < low).any() or (high > low).sum() < MIN_ORDERED_RECORDS:
            continue
        if (high.sort(nulls_last=True) < low.sort(descending=True, nulls_last=True)).sum() >= MIN_VALUES:
            pairs.append((high.name, low.name))
    return pairs


def reversed_fields(
    records: pl.DataFrame, approved: Mapping[str, Sequence[FieldProfile]]
) -> list[tuple[str, str, int]]:
    """Return the pairs whose approved order is the other way round in nearly all records, with how many those are."""
    pairs = []
    for high, profiles in approved.items():
        orders = [set(was.never_below) for was in profiles if was.values >= MIN_ORDERED_RECORDS]
        for low in sorted(set.intersection(*orders) & approved.keys() if orders else ()):
            if records[high].dtype == records[low].dtype:
                below = int((records[high] < records[low]).sum())
                if below >= max(MIN_VALUES, 9 * (records[high] > records[low]).sum()):
                    pairs.append((high, low, below))
    return pairs
