"""Whether a delivery's yield has fallen under the approved one by more than chance explains."""

from collections.abc import Mapping, Sequence
from math import exp, lgamma, log

from ratchet.adapters.evaluation.scores import SourceScore, Yield

SIGNIFICANCE = 0.01


def drifted(
    fields: Mapping[str, Yield], records: int, approved: Sequence[SourceScore], points: float
) -> dict[str, float]:
    """By field that has drifted, its approved share: the lowest among the deliveries that were approved."""
    found = {}
    for field, counts in fields.items():
        shares = [one.fields[field].produced / one.records for one in approved if one.records and field in one.fields]
        if shares and at_most(counts.produced, records, min(shares) - points / 100) < SIGNIFICANCE:
            found[field] = min(shares)
    return found


def at_most(hits: int, trials: int, share: float) -> float:
    """The binomial chance of so few hits, or 1 where they are not few."""
    if hits >= trials * share:
        return 1.0
    if share >= 1:
        return 0.0
    ways = lgamma(trials + 1) - lgamma(hits + 1) - lgamma(trials - hits + 1)
    chance = term = exp(ways + hits * log(share) + (trials - hits) * log(1 - share))
    for fewer in range(hits, 0, -1):
        term *= fewer / (trials - fewer + 1) * (1 - share) / share
        chance += term
        if term <= chance * 1e-12:
            break
    return chance
