"""Ranks each pair against the other pairs of its two records."""

import numpy as np
from numpy.typing import NDArray

from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Floats

Mask = NDArray[np.bool_]


def best_pairs(pairs: Positions, odds: Floats, count: int, skipped: Mask | None = None) -> Positions:
    """Return the number of each record's best pair, or the number of pairs if it has none. Ends may be `skipped`."""
    highest, best = np.full(count, -np.inf), np.full(count, len(pairs))
    ends = [odds if skipped is None else np.where(skipped[:, side], -np.inf, odds) for side in (0, 1)]
    for records, values in zip(pairs.T, ends, strict=True):
        np.maximum.at(highest, records, values)
    for records, values in zip(pairs.T, ends, strict=True):
        numbers = np.flatnonzero((values == highest[records]) & (values > -np.inf))
        np.minimum.at(best, records[numbers], numbers)
    return best


class Ranking:
    """How each pair stands against the other pairs of its two records. Each array has a column for either record."""

    def __init__(self, pairs: Positions, odds: Floats, floor: float) -> None:
        count = pairs.max(initial=-1) + 1
        self.rival = best_pairs(pairs, odds, count)[pairs]
        """The record's best other pair. If it has none, that is the number of pairs, and its log-odds are `floor`."""
        self.leads = self.rival == np.arange(len(pairs))[:, None]
        self.rival[self.leads] = best_pairs(pairs, odds, count, self.leads)[pairs[self.leads]]
        self.rival_odds: Floats = np.append(odds, floor)[self.rival]
