"""Finds, for each record, the few others that are worth comparing with it."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import _has_openmp_support, sp_matmul_topn

from ratchet.links.matching.clustering import components
from ratchet.links.matching.fields import Field
from ratchet.links.matching.rivals import best_pairs
from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Bags, Floats, Matrix, by_chunk, chunks, frequencies
from ratchet.workspace.threads import WORKERS, in_order

NEIGHBOURS = 5
"""So many from each side hold nearly all true matches."""
NEIGHBOURS_WITHIN = 14
"""Within one source, a record's neighbours must reach past its duplicates, to records that are not."""
MIN_VISITS = 1_500
TOTAL_VISITS = 10_000_000
"""A record is looked up by its rarest tokens, until they lead to its share of this many others. So cost is linear."""
INDEX_SCALE = 10_000
"""Weights in the index are whole numbers of this many parts."""
MIN_QUERIES_FOR_THREADS = 2_000
"""For fewer, the threads spend more time in waiting than they save."""
SPARSE_SHARE = 0.1
"""Two records with less than this share of the usual content are under half alike, even if they are the same."""


class Candidates:
    """The likely pairs of two sources, as indices into `records`. The first source ends at `boundary`.

    Of the records of one source that are equal in every field, the first stands for its copies. Within one source,
    it is then paired with itself.
    """

    def __init__(self, fields: Sequence[Field], spans: Sequence[range]) -> None:
        self.within = len(spans) == 1
        positions = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        key, filled = (positions >= spans[0].stop).astype(np.int64), np.zeros(len(positions), bool)
        for field in fields:
            key = np.unique(key * len(field.texts) + field.index[positions], return_inverse=True)[1]
            filled |= field.index[positions] > 0
        firsts = positions[np.unique(key, return_index=True)[1][key]]
        self.records = positions[filled & (firsts == positions)]
        self.copies = positions[filled & (firsts != positions)]
        self.stand_ins = np.searchsorted(self.records, firsts[filled & (firsts != positions)])
        self.copied = np.bincount(self.stand_ins, minlength=len(self.records)) > 0
        self.boundary = int(np.searchsorted(self.records, spans[0].stop))
        self.pairs, self.likeness = np.zeros((0, 2), np.int64), np.zeros(0)
        self._fields = fields

    def sample(self, size: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Choose about this many records, each with its likest neighbour. Return them and their pairs."""
        count, distinct = len(self.records), self.pairs[:, 0] != self.pairs[:, 1]
        likest = best_pairs(self.pairs, np.where(distinct, self.likeness, -np.inf), count)
        paired = likest < len(self.pairs)
        groups = components(count, self.pairs[likest[paired]])
        # A record's place in its source is as good as a random number, and does not depend on the source's name.
        places = np.concatenate([np.arange(self.boundary), np.arange(count - self.boundary)])
        chosen = np.bincount(groups, places, count)[groups] % max(1, round(count / size)) == 0
        pairs = distinct & chosen[self.pairs].any(axis=1)
        # A runner-up must be seen with its own likest neighbour, or it would seem to have no better partner.
        touched = np.bincount(self.pairs[pairs].ravel(), minlength=count) > 0
        pairs[likest[touched]] = True
        return chosen, pairs

    def with_copies(self, odds: Floats) -> tuple[Positions, Floats]:
        """Return the pairs as positions, with their log-odds. Each copy takes over one pair of its stand-in."""
        own = self.pairs[:, 0] == self.pairs[:, 1]
        offered = np.flatnonzero(self.copied[self.pairs].any(axis=1))
        best = best_pairs(self.pairs[offered], np.where(own, np.inf, odds)[offered], len(self.records))
        paired = best[self.stand_ins] < len(offered)
        taken = offered[best[self.stand_ins[paired]]]
        partners = self.records[self.pairs[taken].sum(axis=1) - self.stand_ins[paired]]
        added = np.sort(np.column_stack([partners, self.copies[paired]]), axis=1)
        return np.concatenate([self.records[self.pairs[~own]], added]), np.concatenate([odds[~own], odds[taken]])

    def search(self, advance: Callable[[float], None]) -> None:
        """Find the `pairs`, and the `likeness` of each."""
        count = len(self.records)
        if not self.boundary or (self.boundary == count and not self.within):
            return
        bags = Bags(_tokens(self._fields, self.records))
        first, second = np.split(np.arange(count), [self.boundary])
        visits = max(MIN_VISITS, TOTAL_VISITS // count)
        # A pair is kept as one number: its lower record times the count, plus the other.
        with_themselves = np.flatnonzero(self.copied) if self.within else np.zeros(0, np.int64)
        found, done = [with_themselves * count + with_themselves], 0
        for queries, targets in [(first, first)] if self.within else [(first, second), (second, first)]:
            index = _index(bags, targets, visits)
            parts = [queries[chunk] for chunk in chunks(len(queries))]
            lookups = in_order(partial(_rarest, bags, np.diff(index.indptr), visits), parts)
            for part, rarest in zip(parts, lookups, strict=True):
                top = _likest(rarest, index, NEIGHBOURS_WITHIN + 1 if self.within else NEIGHBOURS)
                one, other = part[top.row], targets[top.col]
                found.append((np.minimum(one, other) * count + np.maximum(one, other))[one != other])
                done += rarest.shape[0]
                advance(done / count)
        keys = np.sort(np.concatenate(found))
        left, right = np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)
        padding = SPARSE_SHARE * np.median(bags.totals)
        lengths = (np.sqrt(bags.totals[left] * bags.totals[right]) + padding) / (1 + SPARSE_SHARE)
        self.pairs, self.likeness = np.column_stack([left, right]), (bags.shared(left, right) / lengths).round(4)


def _tokens(fields: Sequence[Field], records: Positions) -> Matrix:
    """Return the tokens of whole records, in which a value may stand in any field."""
    kinds = [(field, field.words) for field in fields]
    kinds += [(field, field.letters) for field in fields if "letters" in field.signs]

    def of_chunk(chunk: slice) -> Matrix:
        return reduce(add, [bags.hashed(field.index[records[chunk]]) for field, bags in kinds])

    return sparse.vstack(by_chunk(of_chunk, len(records)))


def _index(bags: Bags, targets: Positions, visits: int) -> Matrix:
    """Return, for each token that is not too frequent, its weight in each of the targets that have it."""
    usable = frequencies(bags.matrix[targets]) <= visits

    def of_chunk(chunk: slice) -> Matrix:
        part = bags.matrix[targets[chunk]]
        part.data = usable[part.indices]
        part.eliminate_zeros()
        lengths = np.repeat(np.sqrt(bags.totals[targets[chunk]]), np.diff(part.indptr))
        part.data = np.ceil(INDEX_SCALE / lengths * bags.rarity[part.indices]).astype(np.int32)
        return part

    return sparse.csr_matrix(sparse.vstack(by_chunk(of_chunk, len(targets))).T)


def _likest(queries: Matrix, index: Matrix, count: int) -> Matrix:
    """Return so many of each query's best targets. The library holds Python's lock, so it needs threads of its own."""
    threads = WORKERS if _has_openmp_support and queries.shape[0] >= MIN_QUERIES_FOR_THREADS else 1
    return sp_matmul_topn(queries, index, count, n_threads=threads).tocoo()


def _rarest(bags: Bags, counts: Positions, visits: int, queries: Positions) -> Matrix:
    """Return the rarest tokens of each query, as many as lead to `visits` targets."""
    part = bags.matrix[queries]
    part.data = counts[part.indices]
    part.eliminate_zeros()
    sizes = np.diff(part.indptr)
    ranks = np.repeat(np.arange(len(queries)), sizes) * (visits + 1) + part.data
    # This is a stable argsort, in a fraction of the time of numpy's.
    bits = part.nnz.bit_length()
    order = np.sort(ranks << bits | np.arange(part.nnz)) & (1 << bits) - 1
    running = np.concatenate([[0], np.cumsum(part.data[order])])
    spent = running[1:] - np.repeat(running[part.indptr[:-1]], sizes)
    part.data[order] = np.where(spent <= visits, bags.rarity[part.indices[order]], 0)
    part.eliminate_zeros()
    return sparse.csr_matrix(part, dtype=np.int32)
