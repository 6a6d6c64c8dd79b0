"""The paired tests, the interval and the size of holdout that a gain needs. The same seed gives the same figures."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from statistics import NormalDist

from ratchet.prompts.results import Margin, TestName, UnitOutcome

TOLERANCE = 1e-9
MAX_EXACT_UNITS = 20
MIN_SIGN_PATTERNS = 9999
RESAMPLES = 4000
BISECTIONS = 50
Z_FOR_80_PERCENT_POWER = 0.84
ASSUMED_BROKEN_SHARE = 0.05
MAX_CHUNK_BYTES = 1_000_000
"""Each chunk of random bytes has its own seed, so a change to this changes the figures."""


def paired_test(
    outcomes: Sequence[UnitOutcome], alpha: float, seed: str, margin: Margin | None = None
) -> tuple[TestName, float]:
    """Return the test that suits the outcomes, and how often a prompt that is no better would gain this much.

    With a margin, it is how often a prompt that is worse by the margin would.
    """
    if margin:
        return "non-inferiority", non_inferiority(outcomes, margin)
    differences = [outcome.after - outcome.before for outcome in outcomes for _ in range(outcome.units)]
    if all(outcome.rows == 1 and {outcome.before, outcome.after} <= {0, 1} for outcome in outcomes):
        return "mcnemar", mcnemar(differences.count(1), differences.count(-1))
    return "sign-flip", sign_flip(differences, alpha, seed)


def mcnemar(fixed: int, broken: int) -> float:
    """Return the one-sided exact p: the chance of at most `broken` tails in `fixed + broken` tosses of a coin."""
    tosses = fixed + broken
    # Each binomial coefficient follows from the last, which is much faster than math.comb for each.
    coefficient = 1
    tail = 1
    for tails in range(broken):
        coefficient = coefficient * (tosses - tails) // (tails + 1)
        tail += coefficient
    return tail / (1 << tosses)


def sign_flip(differences: Sequence[float], alpha: float, seed: str) -> float:
    """Return the share of the ways to sign the differences whose sum is at least the observed one."""
    nonzero = sorted(difference for difference in differences if abs(difference) > TOLERANCE)
    observed = math.fsum(nonzero) - TOLERANCE
    if len(nonzero) <= MAX_EXACT_UNITS:
        return _exact_sign_flip(nonzero, observed)
    return _sampled_sign_flip(nonzero, observed, max(MIN_SIGN_PATTERNS, math.ceil(100 / alpha)), seed)


def non_inferiority(outcomes: Sequence[UnitOutcome], margin: Margin) -> float:
    """Return the one-sided p of the score test that the loss for a row is less than the margin.

    Flipping signs would not do: a model that fails on one row in fifty may agree on every row of a small holdout. So
    the variance is that of the likeliest distribution which does lose the margin, and that may put weight on a loss
    that no unit showed. For right-or-wrong rows this is Tango's test, with a correction for continuity.
    """
    excesses = [(outcome.units, outcome.after - outcome.before + margin.score * outcome.rows) for outcome in outcomes]
    units = sum(outcome.units for outcome in outcomes)
    mean_rows = sum(outcome.units * outcome.rows for outcome in outcomes) / units
    lead = math.fsum(count * excess for count, excess in excesses) - margin.span * mean_rows / 2
    if lead <= 0:
        return 1.0
    worst = (margin.score - margin.span) * max(outcome.rows for outcome in outcomes)
    variance = _variance_at_mean_zero(excesses, worst)
    return math.erfc(lead / math.sqrt(2 * units * variance)) / 2


def bootstrap_interval(outcomes: Sequence[UnitOutcome], seed: str) -> tuple[float, float]:
    """Return the 95% percentile interval of the mean gain for a row, resampling whole units."""
    import numpy as np  # noqa: PLC0415 - slow to import

    counts = [outcome.units for outcome in outcomes]
    differences = np.repeat([outcome.after - outcome.before for outcome in outcomes], counts)
    rows = np.repeat([outcome.rows for outcome in outcomes], counts)
    gains = []
    for chunk in _random_bytes(f"resamples {seed}", RESAMPLES, 4 * len(rows)):
        drawn = np.frombuffer(chunk, "<u4").reshape(-1, len(rows)) % len(rows)
        gains.append(differences[drawn].sum(axis=1) / rows[drawn].sum(axis=1))
    low, high = np.quantile(np.concatenate(gains), [0.025, 0.975])
    return round(float(low), 9), round(float(high), 9)


def standard_error(differences: Sequence[float], rows: Sequence[int]) -> float:
    """Return the standard error of the mean gain for a row, given each unit's difference and its number of rows."""
    if len(rows) < 2:
        return 0.0
    gain = math.fsum(differences) / sum(rows)
    squares = math.fsum((difference - gain * size) ** 2 for difference, size in zip(differences, rows, strict=True))
    return math.sqrt(squares * len(rows) / (len(rows) - 1)) / sum(rows)


def can_pass(units: int, alpha: float) -> bool:
    """Tell whether a gain on every unit would give a p as low as alpha."""
    return 0.5**units <= alpha


def units_needed(mean: float, deviation: float, alpha: float, *, right_or_wrong: bool) -> int:
    """Return the size of holdout for 80% power, from the mean and the standard deviation of the units' differences."""
    needed = (_z_needed(alpha) * deviation / mean) ** 2
    if right_or_wrong:
        needed += 2 / mean
    return math.ceil(max(needed, -math.log2(alpha)))


def smallest_gain(units: int, alpha: float) -> float | None:
    """Return the least gain in accuracy that has 80% power, for a candidate that also breaks 5% of the units."""
    for thousandths in range(1, 901):
        gain = thousandths / 1000
        deviation = math.sqrt(gain + 2 * ASSUMED_BROKEN_SHARE - gain**2)
        if units_needed(gain, deviation, alpha, right_or_wrong=True) <= units:
            return gain
    return None


def smallest_effect(units: int, alpha: float) -> float | None:
    """Return the least gain that has 80% power under any score, in standard deviations of a unit's difference."""
    return _z_needed(alpha) / math.sqrt(units) if can_pass(units, alpha) else None


def _variance_at_mean_zero(values: Sequence[tuple[int, float]], worst: float) -> float:
    """Return the variance of the likeliest distribution with a mean of zero, given counted values whose mean is above.

    Each value's weight is divided by 1 + tilt * value. What weight no tilt can place goes to the worst possible value.
    """
    low, high = 0.0, -1 / worst
    for _ in range(BISECTIONS):
        tilt = (low + high) / 2
        if sum(count * value / (1 + tilt * value) for count, value in values) > 0:
            low = tilt
        else:
            high = tilt
    total = sum(count for count, _ in values)
    weighted = [(count / total / (1 + low * value), value) for count, value in values]
    rest = max(0.0, 1 - math.fsum(weight for weight, _ in weighted))
    return math.fsum(weight * value**2 for weight, value in weighted) + rest * worst**2


def _z_needed(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha) + Z_FOR_80_PERCENT_POWER


def _exact_sign_flip(differences: Sequence[float], observed: float) -> float:
    """Meet in the middle: list the sums of each half, and count the pairs that reach the observed sum."""
    left_sums = _signed_sums(differences[::2])
    right_sums = sorted(_signed_sums(differences[1::2]))
    hits = sum(len(right_sums) - bisect_left(right_sums, observed - left) for left in left_sums)
    return hits / (1 << len(differences))


def _sampled_sign_flip(differences: Sequence[float], observed: float, patterns: int, seed: str) -> float:
    import numpy as np  # noqa: PLC0415 - slow to import

    width = math.ceil(len(differences) / 8)
    hits = 0
    for chunk in _random_bytes(f"signs {seed}", patterns, width):
        bits = np.unpackbits(np.frombuffer(chunk, np.uint8).reshape(-1, width), axis=1, count=len(differences))
        sums = np.where(bits, differences, np.negative(differences)).sum(axis=1)
        hits += int((sums >= observed).sum())
    return (1 + hits) / (1 + patterns)


def _signed_sums(values: Sequence[float]) -> list[float]:
    sums = [0.0]
    for value in values:
        sums = [total + signed for total in sums for signed in (value, -value)]
    return sums


def _random_bytes(seed: str, draws: int, width: int) -> Iterator[bytes]:
    """Yield `width` bytes for each draw, in chunks. Unlike numpy's generators, a hash is the same in every version."""
    step = max(1, MAX_CHUNK_BYTES // width)
    for start in range(0, draws, step):
        yield hashlib.shake_128(f"{seed} {start}".encode()).digest(min(step, draws - start) * width)
