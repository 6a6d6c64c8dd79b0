"""Finds the record that a missed example is most likely about. This shapes the report, and never the verdict."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ratchet.adapters.examples.comparing import NO_VALUE, TextTable
from ratchet.adapters.examples.pairing import pair_in_order
from ratchet.adapters.examples.values import ITEM_SEPARATOR
from ratchet.adapters.records.columns import lists_of

MAX_LOOKALIKES = 3
"""Values single a record out if no more records than this would share them by chance."""
MAX_SCANS = 2_000
MAX_SCANNED_RECORDS = 20_000_000
MAX_JOINS = 30
SCANS_FOR_A_JOIN = 12
FEW_EXAMPLES = 200

Positions = NDArray[np.intp]


def nearest_pairs(examples: TextTable, records: TextTable, missed: pl.Series, spare: pl.Series) -> pl.DataFrame:
    """Pair each missed `example` with a spare `record` of its own, where one is like it."""
    search = _Search(examples, records, missed, spare)
    for _ in range(MAX_JOINS):
        if len(search.waiting) <= min(FEW_EXAMPLES, search.scan_limit) or not search.join_on_right_fields():
            break
    search.scan_the_rest()
    found = np.flatnonzero(search.nearest >= 0)
    return pl.DataFrame({"example": missed.gather(found), "record": spare.gather(search.nearest[found])})


class _Search:
    """Scans every record for a few examples. Many examples mostly differ in the same way, and are paired by joins."""

    def __init__(self, examples: TextTable, records: TextTable, missed: pl.Series, spare: pl.Series) -> None:
        wanted, offered, weights, is_given = [], [], [], []
        for own, other in zip(_whole_fields(examples), _whole_fields(records), strict=True):
            own = own.gather(missed)
            counts = other.alias("text").value_counts()
            holders = own.to_frame("text").join(counts, on="text", how="left", maintain_order="left")["count"]
            weights.append(np.log(max(records.height, 1) / holders.fill_null(1).to_numpy()))
            is_given.append(own.fill_null(NO_VALUE).ne(NO_VALUE).to_numpy())
            wanted.append(own.hash().to_numpy())
            offered.append(other.gather(spare).hash().to_numpy())
        # Each of these has a row for each field.
        self._wanted = np.array(wanted)
        self._offered = np.array(offered)
        self._is_given = np.array(is_given)
        self._weights = np.array(weights)
        """How much it says that a record has an example's value: the rarer the value, the more."""
        self._enough = math.log(max(records.height, 1) / MAX_LOOKALIKES) - 1e-9
        self._free = np.arange(len(spare))
        self.nearest = np.full(len(missed), -1)

    @property
    def waiting(self) -> Positions:
        return np.flatnonzero(self.nearest < 0)

    @property
    def scan_limit(self) -> int:
        return min(MAX_SCANS, MAX_SCANNED_RECORDS // max(len(self._free), 1))

    def join_on_right_fields(self) -> bool:
        """Learn from a few examples which fields are right, and pair all on those. Return whether that was learnt."""
        waiting = self.waiting
        probes = np.random.default_rng(len(waiting)).permutation(waiting)[:SCANS_FOR_A_JOIN]
        found = [(*best, example) for example in probes if (best := self._scan(example))]
        if not found:
            return False
        _, column, example = max(found)
        fields = np.flatnonzero(self._agreement(example, column))
        given = self._is_given[fields][:, waiting]
        evidence = (self._weights[fields][:, waiting] * given).sum(axis=0)
        waiting = waiting[self._is_alike(evidence, given.sum(axis=0), self._is_given[:, waiting].sum(axis=0))]
        pairs = pair_in_order(
            pl.DataFrame({"example": waiting, "key": _keys(self._wanted[fields][:, waiting])}),
            pl.DataFrame({"record": np.arange(len(self._free)), "key": _keys(self._offered[fields])}),
        )
        self._take(pairs["example"].to_numpy(), pairs["record"].to_numpy())
        return True

    def scan_the_rest(self) -> None:
        """The examples with the best evidence choose first."""
        found = [(best[0], example) for example in self.waiting[: self.scan_limit] if (best := self._scan(example))]
        is_taken = np.zeros(len(self._free), dtype=bool)
        for _, example in sorted(found, key=lambda pair: -pair[0]):
            if best := self._scan(example, is_taken):
                self.nearest[example] = self._free[best[1]]
                is_taken[best[1]] = True

    def _scan(self, example: int, is_taken: NDArray[np.bool_] | None = None) -> tuple[float, int] | None:
        """Return the score and the column of the free record that is most like an example, if any is like it."""
        fields = np.flatnonzero(self._is_given[:, example])
        evidence = np.zeros(len(self._free))
        agreeing = np.zeros(len(self._free), dtype=np.int32)
        for field in fields:
            is_same = self._offered[field] == self._wanted[field, example]
            np.add(evidence, self._weights[field, example], out=evidence, where=is_same)
            agreeing += is_same
        is_alike = self._is_alike(evidence, agreeing, np.array(len(fields)))
        columns = np.flatnonzero(is_alike if is_taken is None else is_alike & ~is_taken)
        if not len(columns):
            return None
        scores = evidence[columns] + agreeing[columns]
        return float(scores.max()), int(columns[scores.argmax()])

    def _is_alike(
        self, evidence: NDArray[np.float64], agreeing: NDArray[np.int32], given: NDArray[np.int32]
    ) -> NDArray[np.bool_]:
        """The shared values single the record out, or they are most of the example's, or all but one."""
        is_most = (agreeing * 2 > given) | (agreeing + 1 == given)
        return np.asarray((agreeing > 0) & ((evidence >= self._enough) | is_most))

    def _agreement(self, example: int, column: int) -> NDArray[np.bool_]:
        return np.asarray((self._offered[:, column] == self._wanted[:, example]) & self._is_given[:, example])

    def _take(self, examples: Positions, columns: Positions) -> None:
        self.nearest[examples] = self._free[columns]
        self._free = np.delete(self._free, columns)
        self._offered = np.ascontiguousarray(np.delete(self._offered, columns, axis=1))


def _keys(fields: NDArray[np.uint64]) -> pl.Series:
    return pl.DataFrame({str(number): row for number, row in enumerate(fields)}).hash_rows()


def _whole_fields(table: TextTable) -> list[pl.Series]:
    """Return a text of each field for each row. That of a field in a list has all its items, and so has its first."""
    columns = list(table.texts.values())
    for items in table.lists.values():
        for texts in items.texts.values():
            lists = lists_of(texts.replace(NO_VALUE, None), items.places["owner"], table.height)
            columns += [lists.list.join(ITEM_SEPARATOR), lists.list.first()]
    return columns
