"""Tunes the provisional cuts by a few answers of a person."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, logit

from ratchet.links.matching.rules import Comparison, MatchRules
from ratchet.links.matching.tokens import Floats

Pair = tuple[int, int]
Replies = Mapping[Pair, bool | None]

BATCHES = (8, 6, 6)
MAX_POOLS = 4
"""Comparisons share their questions beyond this many, since fewer than five answers say little about a cut."""
SHIFTS = np.arange(-8, 40, 0.1)
"""How far the right cut may be from the estimate, in log-odds."""
TRUST = 0.8
SPREAD = 1.0
"""The chance that the estimate is good, and how far off it may be even so."""
BLUR = 1.5
"""Over this many log-odds around the right cut, matches and mismatches are mixed."""
YES_BELOW = 0.04
YES_ABOVE = np.array([0.97, 0.9, 0.7])
"""The chance of a yes far below the right cut, and far above it, in easy data and in hard. People err too."""


@dataclass(frozen=True)
class Tuning:
    questions: list[Pair]
    """The next pairs to put to a person. There are none when the tuning is done."""
    asked: list[Pair]
    """The pairs whose answers have been used."""
    rules: MatchRules


def tune(scored: pl.DataFrame, rules: MatchRules, answers: Replies) -> Tuning:
    """Replay the tuning from its start, as far as the answers reach."""
    estimates = {number: _log_odds(one.cut) for number, one in enumerate(rules.compare) if one.provisional}
    lowest = {number: float(expit(estimate + SHIFTS[0])) for number, estimate in estimates.items()}
    in_reach = pl.col("score") > pl.col("comparison").replace_strict(lowest, default=1.0, return_dtype=pl.Float64)
    links = _unbeaten(scored.filter(in_reach), rules)
    pools = [_Pool(links, {number: estimates[number] for number in group}) for group in _groups(estimates)]
    asked: list[Pair] = []
    bridges = _Bridges(rules, pools)
    for size in BATCHES:
        known = {pair: answers[pair] for pair in asked}
        batch = bridges.ask(size, known) if len(estimates) > len(pools) else []
        waiting = [pool for pool in pools if len(pool.asked) < len(pool.heights)]
        shares = [len(range(place, size - len(batch), len(waiting))) for place in range(len(waiting))]
        batch += [pair for pool, share in zip(waiting, shares, strict=True) for pair in pool.ask(share, known)]
        if questions := [pair for pair in batch if pair not in answers]:
            return Tuning(questions, asked + [pair for pair in batch if pair in answers], rules)
        asked += batch
    compare = list(rules.compare)
    unrelated = bridges.unrelated(answers)
    for pool in pools:
        shift = pool.shift(answers)
        for number in pool.numbers:
            compare[number] = _moved(compare[number], np.inf if number in unrelated else shift)
    return Tuning([], asked, rules.model_copy(update={"compare": compare}))


def _unbeaten(scored: pl.DataFrame, rules: MatchRules) -> pl.DataFrame:
    """Return the pairs that no rival beats, the best first. A record has one partner in a source of no duplicates."""
    parts = [scored.clear()]
    for number, comparison in enumerate(rules.compare):
        pairs = scored.filter(comparison=number)
        beaten = pl.lit(False)
        for source, other_side in zip(sorted(comparison.sources), ("right", "left"), strict=True):
            if source not in rules.duplicates:
                beaten |= pl.col("score") < pl.col("score").max().over(other_side)
        parts.append(pairs.filter(~beaten))
    return pl.concat(parts).sort("score", "left", "right", descending=[True, False, False])


def _log_odds(share: float) -> float:
    return float(logit(np.clip(share, 1e-12, 1 - 1e-12)))


def _moved(comparison: Comparison, shift: float) -> Comparison:
    odds = _log_odds(comparison.cut) + shift
    # Three digits are kept after any leading nines or zeros.
    cut = round(float(expit(odds)), 3 + int(min(abs(odds), 25) / np.log(10)))
    return comparison.model_copy(update={"cut": cut, "provisional": False, "unrelated": cut == 1})


def _groups(estimates: Mapping[int, float]) -> list[list[int]]:
    """Group comparisons with like estimates, the highest first. Those that share nothing all have high ones."""
    numbers = sorted(estimates, key=lambda number: -estimates[number])
    gaps = np.diff([estimates[number] for number in numbers])
    breaks = np.sort(np.argsort(gaps, kind="stable")[: MAX_POOLS - 1]) + 1
    return [group.tolist() for group in np.split(np.array(numbers, int), breaks)]


class _Pool:
    """The possible links of comparisons whose cuts move together. A link's height is its log-odds over the cut."""

    def __init__(self, links: pl.DataFrame, estimates: Mapping[int, float]) -> None:
        self.numbers = list(estimates)
        links = links.filter(pl.col("comparison").is_in(self.numbers))
        cuts = links["comparison"].replace_strict(estimates, return_dtype=pl.Float64).to_numpy()
        heights = (logit(links["score"].to_numpy().clip(1e-12, 1 - 1e-12)) - cuts).round(4)
        order = np.argsort(-heights, kind="stable")
        self.heights, self.pairs = heights[order], links.select("left", "right").to_numpy()[order]
        self.comparisons: list[int] = links["comparison"].gather(order).to_list()
        self.asked: dict[Pair, int] = {}

    def ask(self, count: int, answers: Replies) -> list[Pair]:
        """Choose the links nearest to where the cut may be, and first of all the best link."""
        # The square root gives the unlikely cuts their turn, so that a bad estimate is found out.
        doubt = np.cumsum(np.sqrt(self._belief(answers)))
        targets = SHIFTS[np.searchsorted(doubt, doubt[-1] * (np.arange(count, 0, -1) - 0.5) / max(count, 1))]
        if not any(answers.get(pair) for pair in self.asked):
            targets[:1] = SHIFTS[-1]
        before = len(self.asked)
        for target in targets[: len(self.heights) - before]:
            distances = np.abs(self.heights - target)
            distances[list(self.asked.values())] = np.inf
            left, right = self.pairs[row := int(distances.argmin())].tolist()
            self.asked[left, right] = row
        return list(self.asked)[before:]

    def shift(self, answers: Replies) -> float:
        """Return how far to move the cuts. It is infinite if nothing should be linked."""
        if not any(answers[pair] for pair in self.asked):
            return np.inf
        median = float(SHIFTS[np.searchsorted(np.cumsum(self._belief(answers)), 0.5)])
        return median if median < self.heights[0] else np.inf

    def _belief(self, answers: Replies) -> Floats:
        """Return the chance that each of `SHIFTS` is the right one."""
        good = np.exp(-((SHIFTS / SPREAD) ** 2) / 2)
        anywhere = max(self.heights[0], 0) + 2 * BLUR > SHIFTS
        chances = np.tile(TRUST * good / good.sum() + (1 - TRUST) * anywhere / anywhere.sum(), (len(YES_ABOVE), 1))
        for pair, row in self.asked.items():
            if answers.get(pair) is not None:
                yes = YES_BELOW + np.outer(YES_ABOVE - YES_BELOW, expit((self.heights[row] - SHIFTS) / BLUR))
                chances *= yes if answers[pair] else 1 - yes
        belief: Floats = chances.sum(axis=0) / chances.sum()
        return belief


class _Bridges:
    """Finds which sources have been shown to share records. In a pool, a yes on one comparison would open them all."""

    def __init__(self, rules: MatchRules, pools: list[_Pool]) -> None:
        self._compare = rules.compare
        self._pools = pools

    def ask(self, most: int, answers: Replies) -> list[Pair]:
        """Choose the best links between sources that no yes connects, as few as would connect them all."""
        groups = self._groups(answers)
        chosen: list[Pair] = []
        for _, pool, row in sorted(self._best_links(), key=lambda link: -link[0]):
            if len(chosen) < most and _connect(groups, self._compare[pool.comparisons[row]]):
                left, right = pool.pairs[row].tolist()
                pool.asked[left, right] = row
                chosen.append((left, right))
        return chosen

    def unrelated(self, answers: Replies) -> set[int]:
        """Return the comparisons between sources that no yes connects, if the questions have tried to."""
        groups = self._groups(answers)
        tried = [self._compare[pool.comparisons[row]].sources for pool in self._pools for row in pool.asked.values()]
        doubted = {groups[name] for one, other in tried if groups[one] != groups[other] for name in (one, other)}
        ends = {number: {groups[name] for name in one.sources} for number, one in enumerate(self._compare)}
        return {number for number, both in ends.items() if len(both) > 1 and both & doubted}

    def _best_links(self) -> Iterator[tuple[float, _Pool, int]]:
        """Yield the height, the pool and the row of each comparison's best link that has not been asked."""
        for pool in self._pools:
            rows = np.delete(np.arange(len(pool.heights)), list(pool.asked.values()))
            for row in rows[np.unique(np.array(pool.comparisons, int)[rows], return_index=True)[1]].tolist():
                yield pool.heights[row], pool, row

    def _groups(self, answers: Replies) -> dict[str, str]:
        """Return, for each source, one of those that it is known to be connected with."""
        groups = {name: name for comparison in self._compare for name in comparison.sources}
        for comparison in self._compare:
            if not comparison.provisional and comparison.cut < 1:
                _connect(groups, comparison)
        for pool in self._pools:
            for pair, row in pool.asked.items():
                if answers.get(pair):
                    _connect(groups, self._compare[pool.comparisons[row]])
        return groups


def _connect(groups: dict[str, str], comparison: Comparison) -> bool:
    """Put a comparison's sources in one group, and return whether they were in two."""
    kept, merged = (groups[name] for name in comparison.sources)
    groups.update({name: kept for name, group in groups.items() if group == merged})
    return kept != merged
