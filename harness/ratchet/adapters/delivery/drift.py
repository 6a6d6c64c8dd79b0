"""Tells whether a delivery's yield has fallen under the approved one by more than chance explains."""

from math import exp, lgamma, log

SIGNIFICANCE = 0.01


def has_drifted(produced: int, records: int, bar: float, points: float, tests: int = 1) -> bool:
    """`tests` is how many files are put to this test, each of which is one more chance of a false alarm."""
    return binomial_tail(produced, records, bar - points / 100) < SIGNIFICANCE / tests


def binomial_tail(hits: int, trials: int, share: float) -> float:
    """Return the chance of at most this many hits, or 1 if they are not fewer than expected."""
    if hits >= trials * share:
        return 1.0
    if share >= 1:
        return 0.0
    log_ways = lgamma(trials + 1) - lgamma(hits + 1) - lgamma(trials - hits + 1)
    term = exp(log_ways + hits * log(share) + (trials - hits) * log(1 - share))
    chance = term
    for fewer in range(hits, 0, -1):
        term *= fewer / (trials - fewer + 1) * (1 - share) / share
        chance += term
        if term <= chance * 1e-12:
            break
    return chance
