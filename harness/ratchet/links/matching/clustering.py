"""Joins scored pairs into entities, the surest first."""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ratchet.links.matching.rules import MatchRules
from ratchet.links.matching.table import Positions, Table
from ratchet.links.matching.tokens import Floats

MIN_SUPPORT = 0.4
"""Two groups are joined only if this share of the pairs between them are above the cut. It stops chains."""
MAX_EXPECTED = 32
"""A record has few candidates, so it is expected to be linked with no more than this many of a large group."""


def components(count: int, pairs: Positions) -> Positions:
    """Return, for each record, the lowest position that these pairs connect it with."""
    graph = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    labels = connected_components(graph, directed=False)[1]
    lowest: Positions = np.unique(labels, return_index=True)[1][labels]
    return lowest


def margins(scored: pl.DataFrame, rules: MatchRules) -> Floats:
    """Return how far each pair's score is above the cut of its comparison."""
    cuts = np.array([comparison.cut for comparison in rules.compare])
    return np.asarray(scored["score"].to_numpy() - cuts[scored["comparison"].to_numpy()], np.float64)


def above_their_cuts(scored: pl.DataFrame, rules: MatchRules) -> pl.DataFrame:
    return scored.filter(margins(scored, rules) > 0)


def cluster(table: Table, scored: pl.DataFrame, rules: MatchRules, same: Positions, different: Positions) -> Positions:
    """Return, for each record, the lowest position in its entity."""
    above = above_their_cuts(scored, rules).sort("score", "left", "right", descending=[True, False, False])
    links = above.select("left", "right").to_numpy().astype(np.int64)
    groups = _Groups(table, scored, above, rules, components(table.values.height, same), different)
    joined = np.array([groups.join(left, right) for left, right in zip(*links.T.tolist(), strict=True)], bool)
    return components(table.values.height, np.concatenate([same, links[joined]]))


class _Groups:
    """The entities so far. Each is known by one of its records."""

    def __init__(
        self,
        table: Table,
        scored: pl.DataFrame,
        above: pl.DataFrame,
        rules: MatchRules,
        start: Positions,
        different: Positions,
    ) -> None:
        names, count = list(table.spans), len(start)
        self.group: list[int] = start.tolist()
        self.source = [number for number, span in enumerate(table.spans.values()) for _ in span]
        bits = [0 if name in rules.duplicates else 1 << number for number, name in enumerate(names)]
        self.taken = [bits[source] for source in self.source]
        self.members: dict[int, list[int]] = {}
        for record in np.flatnonzero(start != np.arange(count)).tolist():
            group = self.group[record]
            self.members.setdefault(group, [group]).append(record)
            self.taken[group] |= self.taken[record]
        self.apart: dict[int, list[int]] = defaultdict(list)
        for left, right in different.tolist():
            self.apart[self.group[left]].append(right)
            self.apart[self.group[right]].append(left)
        compared = {frozenset(comparison.sources) for comparison in rules.compare if comparison.cut < 1}
        self.compared = [[frozenset((one, other)) in compared for other in names] for one in names]
        self.candidates = np.bincount(scored.select("left", "right").to_numpy().ravel(), minlength=count).tolist()
        links = sparse.csr_array((np.ones(len(above), bool), (above["left"], above["right"])), shape=(count, count))
        links += links.T
        self.starts, self.linked = links.indptr.tolist(), links.indices

    def join(self, left: int, right: int) -> bool:
        """Join the groups of these two records if the rules allow it, and return whether they were joined."""
        one, other = self.group[left], self.group[right]
        if one == other or self.taken[one] & self.taken[other]:
            return False
        small, large = self.members.get(one, [one]), self.members.get(other, [other])
        if len(small) > len(large):
            one, other, small, large = other, one, large, small
        if any(self.group[record] == other for record in self.apart.get(one, ())):
            return False
        if len(large) > 1 and not self._supported(small, large):
            return False
        for record in small:
            self.group[record] = other
        large += small
        self.members[other] = large
        self.members.pop(one, None)
        self.taken[other] |= self.taken[one]
        if one in self.apart:
            self.apart[other] += self.apart.pop(one)
        return True

    def _supported(self, small: list[int], large: list[int]) -> bool:
        target, sources = self.group[large[0]], [self.source[record] for record in self._witnesses(large)]
        found = expected = 0
        for record in self._witnesses(small):
            linked = self.linked[self.starts[record] : self.starts[record + 1]].tolist()
            found += [self.group[other] for other in linked].count(target)
            compared = self.compared[self.source[record]]
            expected += min(self.candidates[record], sum(map(compared.__getitem__, sources)))
        return found >= MIN_SUPPORT * expected

    def _witnesses(self, group: list[int]) -> list[int]:
        """Return the records whose links count. A copy has one pair only, so its missing links prove nothing."""
        return [record for record in group[:MAX_EXPECTED] if self.candidates[record] > 1]
