"""The paired tests, the interval and the size of holdout that a gain needs. The same seed gives the same figures."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Literal

from ratchet.prompts.results import Outcome

TOLERANCE = 1e-9
EXACT_UNITS = 20
RESAMPLES = 4000
Z_POWER = 0.84
ASSUMED_BROKEN = 0.05
CELLS_AT_ONCE = 1_000_000


def paired_test(outcomes: Sequence[Outcome], alpha: float, seed: str) -> tuple[Literal["mcnemar", "sign-flip"], float]:
    """One-sided: how often a prompt that is no better would gain this much."""
    differences = [one.after - one.before for one in outcomes for _ in range(one.units)]
    if all(one.rows == 1 and {one.before, one.after} <= {0, 1} for one in outcomes):
        return "mcnemar", mcnemar(differences.count(1), differences.count(-1))
    return "sign-flip", sign_flip(differences, alpha, seed)


def mcnemar(fixed: int, broken: int) -> float:
    ways = tail = 1
    for fewer in range(broken):
        ways = ways * (fixed + broken - fewer) // (fewer + 1)
        tail += ways
    return tail / (1 << (fixed + broken))


def sign_flip(differences: Sequence[float], alpha: float, seed: str) -> float:
    moved = sorted(one for one in differences if abs(one) > TOLERANCE)
    observed = math.fsum(moved) - TOLERANCE
    if len(moved) <= EXACT_UNITS:
        left, right = _signed_sums(moved[::2]), sorted(_signed_sums(moved[1::2]))
        return sum(len(right) - bisect_left(right, observed - one) for one in left) / (1 << len(moved))
    import numpy as np

    patterns, width, hits = max(9999, math.ceil(100 / alpha)), math.ceil(len(moved) / 8), 0
    for noise in _noise(f"signs {seed}", patterns, width):
        bits = np.unpackbits(np.frombuffer(noise, np.uint8).reshape(-1, width), axis=1, count=len(moved))
        hits += int((np.where(bits, moved, np.negative(moved)).sum(axis=1) >= observed).sum())
    return (1 + hits) / (1 + patterns)


def interval(outcomes: Sequence[Outcome], seed: str) -> tuple[float, float]:
    """The 95% percentile bootstrap, over units, of the gain a row."""
    import numpy as np

    counts = [one.units for one in outcomes]
    differences = np.repeat([one.after - one.before for one in outcomes], counts)
    rows = np.repeat([one.rows for one in outcomes], counts)
    gains = []
    for noise in _noise(f"resamples {seed}", RESAMPLES, 4 * len(rows)):
        drawn = np.frombuffer(noise, "<u4").reshape(-1, len(rows)) % len(rows)
        gains.append(differences[drawn].sum(axis=1) / rows[drawn].sum(axis=1))
    low, high = np.quantile(np.concatenate(gains), [0.025, 0.975])
    return round(float(low), 9), round(float(high), 9)


def standard_error(differences: Sequence[float], rows: Sequence[int]) -> float:
    """Of the gain a row, given each unit's difference and its number of rows."""
    if len(rows) < 2:
        return 0.0
    gain = math.fsum(differences) / sum(rows)
    squares = math.fsum((one - gain * size) ** 2 for one, size in zip(differences, rows, strict=True))
    return math.sqrt(squares * len(rows) / (len(rows) - 1)) / sum(rows)


def can_pass(units: int, alpha: float) -> bool:
    return 0.5**units <= alpha


def units_needed(mean: float, deviation: float, alpha: float, *, right_or_wrong: bool) -> int:
    """For 80% power, from the mean and the standard deviation of the units' differences."""
    needed = (_reach(alpha) * deviation / mean) ** 2 + (2 / mean if right_or_wrong else 0)
    return math.ceil(max(needed, -math.log2(alpha)))


def smallest_gain(units: int, alpha: float) -> float | None:
    """In accuracy, that so many units prove four times in five, for a candidate that also breaks 5% of them."""
    for gain in (step / 1000 for step in range(1, 901)):
        deviation = math.sqrt(gain + 2 * ASSUMED_BROKEN - gain**2)
        if units_needed(gain, deviation, alpha, right_or_wrong=True) <= units:
            return gain
    return None


def smallest_effect(units: int, alpha: float) -> float | None:
    """The same for any score, in standard deviations of a unit's difference."""
    return _reach(alpha) / math.sqrt(units) if can_pass(units, alpha) else None


def _reach(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha) + Z_POWER


def _signed_sums(values: Sequence[float]) -> list[float]:
    sums = [0.0]
    for value in values:
        sums = [one + signed for one in sums for signed in (value, -value)]
    return sums


def _noise(seed: str, draws: int, width: int) -> Iterator[bytes]:
    """`width` random bytes for each draw, in pieces. Unlike numpy's generators, a hash is the same in every version."""
    step = max(1, CELLS_AT_ONCE // width)
    for start in range(0, draws, step):
        yield hashlib.shake_128(f"{seed} {start}".encode()).digest(min(step, draws - start) * width)
