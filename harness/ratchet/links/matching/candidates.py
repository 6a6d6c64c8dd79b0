"""Finds, for each record, the few others that are worth comparing with it."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from ratchet.links.matching.fields import Field
from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Bags, Matrix, chunks, frequencies

NEIGHBOURS = 6
NEIGHBOURS_WITHIN = 16
"""Within one source, a record's neighbours must reach past its duplicates, to records that are not."""
MIN_VISITS = 1_500
TOTAL_VISITS = 40_000_000
"""A record is looked up by its rarest tokens, until they lead to its share of this many others. So cost is linear."""


class Candidates:
    """The likely pairs of two sources. Of the records of one source that are alike in every field, the first stands for all.

    `pairs` has indices into `records`, of which the first `boundary` are of the first source.
    """

    def __init__(self, fields: Sequence[Field], spans: Sequence[range], advance: Callable[[float], None]) -> None:
        self.within = len(spans) == 1
        self.positions = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        key = (self.positions >= spans[0].stop).astype(np.int64)
        for field in fields:
            key = np.unique(key * len(field.texts) + field.index[self.positions], return_inverse=True)[1]
        firsts = np.unique(key, return_index=True)[1][key]
        distinct, self.stand_ins = np.unique(firsts, return_inverse=True)
        self.records = self.positions[distinct]
        self.boundary = int(np.searchsorted(self.records, spans[0].stop))
        self.bags = Bags(sparse.vstack([_tokens(fields, self.records[chunk]) for chunk in chunks(len(distinct))]))
        self.pairs = self._search(advance)
        self.likeness = self.bags.cosine(self.bags.shared(*self.pairs.T), *self.pairs.T).round(4)
        self.filled = self.bags.totals > 0
        del self.bags

    def _search(self, advance: Callable[[float], None]) -> Positions:
        count = len(self.records)
        first, second = np.arange(self.boundary), np.arange(self.boundary, count)
        searches = [(first, first)] if self.within else [(first, second), (second, first)]
        visits = max(MIN_VISITS, TOTAL_VISITS // max(count, 1))
        found, done = [], 0
        for queries, targets in searches:
            index = self._index(targets, visits)
            for chunk in chunks(len(queries)):
                rarest = self._rarest(queries[chunk], np.diff(index.indptr), visits)
                top = sp_matmul_topn(rarest, index, NEIGHBOURS_WITHIN + 1 if self.within else NEIGHBOURS).tocoo()
                ends = queries[chunk][top.row], targets[top.col]
                found.append((np.minimum(*ends) * count + np.maximum(*ends))[ends[0] != ends[1]])
                done += rarest.shape[0]
                advance(done / max(count, 1))
        keys = np.sort(np.concatenate(found))
        return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(count, 1)))

    def _index(self, targets: Positions, visits: int) -> Matrix:
        """Return, for each token that is not too frequent, its weight in each of the targets that have it."""
        counts = sum(frequencies(self.bags.matrix[targets[chunk]]) for chunk in chunks(len(targets)))
        parts = []
        for chunk in chunks(len(targets)):
            part = self.bags.matrix[targets[chunk]]
            part.data = np.take(counts, part.indices) <= visits
            part.eliminate_zeros()
            lengths = np.repeat(np.sqrt(self.bags.totals[targets[chunk]]), np.diff(part.indptr))
            part.data = np.ceil(10_000 / lengths * self.bags.rarity[part.indices]).astype(np.int32)
            parts.append(part)
        return sparse.csr_matrix(sparse.vstack(parts).T)

    def _rarest(self, queries: Positions, counts: Positions, visits: int) -> Matrix:
        part = self.bags.matrix[queries]
        part.data = counts[part.indices]
        part.eliminate_zeros()
        sizes = np.diff(part.indptr)
        order = np.argsort(np.repeat(np.arange(len(queries)), sizes) * (visits + 1) + part.data, kind="stable")
        running = np.concatenate([[0], np.cumsum(part.data[order])])
        spent = running[1:] - np.repeat(running[part.indptr[:-1]], sizes)
        part.data[order] = np.where(spent <= visits, self.bags.rarity[part.indices[order]], 0)
        part.eliminate_zeros()
        return sparse.csr_matrix(part, dtype=np.int32)


def _tokens(fields: Sequence[Field], records: Positions) -> Matrix:
    parts = [field.words.matrix[field.index[records]] for field in fields]
    parts += [field.letters.matrix[field.index[records]] for field in fields if "letters" in field.signs]
    return reduce(add, parts)
