"""Gives as many examples as possible a record of their own that has all their values."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import polars as pl

from ratchet.adapters.examples.comparing import TextTable
from ratchet.adapters.records.columns import where

MAX_PAIRS_AT_ONCE = 2_000_000


def exact_pairs(examples: TextTable, records: TextTable) -> pl.DataFrame:
    """Return the position of each `example` that is given, and that of its `record`."""
    keys = _hashes(examples, examples.positions, examples, examples.positions, _where_given)
    wanted = pl.DataFrame({"example": examples.positions, "key": keys})
    offers = pl.concat(_offers(examples, records)).join(wanted, on="key", how="semi").sort("record")
    # It costs the other examples nothing to use up the records that suit only one kind.
    is_sole = offers["record"].is_unique()
    pairs = pair_in_order(wanted, offers.filter(is_sole))
    waiting = wanted.join(pairs, on="example", how="anti", maintain_order="left")
    shared = offers.filter(~is_sole).join(waiting, on="key", how="semi")
    if shared.is_empty():
        return pairs
    return pl.concat([pairs, pair_in_order(waiting, _share_out(waiting, shared))])


def pair_in_order(examples: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Pair the first `example` of each `key` with its first `record`, the second with the second, and so on."""
    sides = []
    for side in (examples, records):
        turn = pl.int_range(pl.len()).over("key") if side["key"].n_unique() < side.height else pl.lit(0, pl.Int64)
        sides.append(side.with_columns(turn=turn))
    return sides[0].join(sides[1], on=["key", "turn"]).select("example", "record")


def _offers(examples: TextTable, records: TextTable) -> Iterator[pl.DataFrame]:
    """Yield each `record` with the `key` that it has if only the fields of some example are looked at.

    One example stands as the model for all that give the same fields. A record is looked at in its way only if it
    agrees with one of them in the fields that every example gives. Where those tell records apart, that is once.
    """
    common = [path for path, texts in examples.texts.items() if not texts.has_nulls()]
    forms = _hashes(examples, examples.positions, examples, examples.positions, lambda own, _: own.is_null())
    models = pl.DataFrame({"model": examples.positions, "form": forms, "block": _block_hashes(examples, common)})
    models = models.select(pl.col("model").first().over("form"), "block").unique()
    blocks = pl.DataFrame({"record": records.positions, "block": _block_hashes(records, common)})
    models = models.join(blocks["block"].value_counts(), on="block")
    models = models.with_columns(share=pl.col("count").cast(pl.Int64).cum_sum() // MAX_PAIRS_AT_ONCE)
    for some in models.partition_by("share") or [models]:
        pairs = some.join(blocks, on="block")
        keys = _hashes(examples, pairs["model"], records, pairs["record"], _where_given)
        yield pl.DataFrame({"record": pairs["record"], "key": keys})


def _where_given(own: pl.Series, other: pl.Series) -> pl.Series:
    return where(own.is_not_null(), other)


def _block_hashes(table: TextTable, paths: list[str]) -> pl.Series:
    return _row_hashes([table.texts[path] for path in paths] or [pl.zeros(table.height, eager=True)])


def _row_hashes(columns: list[pl.Series], seed: int = 0) -> pl.Series:
    return pl.DataFrame({str(number): column for number, column in enumerate(columns)}).hash_rows(seed)


def _hashes(
    examples: TextTable,
    owners: pl.Series,
    other: TextTable,
    others: pl.Series,
    view: Callable[[pl.Series, pl.Series], pl.Series],
) -> pl.Series:
    """Return for each pair one hash of all that `view` makes of its two sides, in every field and every item."""
    plain, *lists = examples.beside(owners, other, others)
    hashes = _row_hashes([view(*sides) for sides in plain.texts.values()])
    for number, items in enumerate(lists, 1):
        columns = [items.places["position"], *(view(*sides) for sides in items.texts.values())]
        by_pair = items.places.with_columns(hash=_row_hashes(columns, number)).group_by("pair")
        folded = by_pair.agg(pl.col("hash").bitwise_xor()).sort("pair")
        hashes ^= pl.zeros(len(hashes), pl.UInt64, eager=True).scatter(folded["pair"], folded["hash"])
    return hashes


def _share_out(waiting: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """Decide which `key` gets each `record` that suits several."""
    by_record = offers.sort("record", "key").group_by("record", maintain_order=True).agg("key")
    pools = _Pools(by_record.group_by("key", maintain_order=True).agg("record").rows())
    for key, needed in waiting.group_by("key", maintain_order=True).len().iter_rows():
        while needed and pools.take_one(key):
            needed -= 1
    rows = [(record, key) for pool in pools.held for key, records in pool.items() for record in records]
    return pl.DataFrame(rows, schema={"record": pl.UInt32, "key": pl.UInt64}, orient="row")


class _Pools:
    """A maximum matching by augmenting paths. A pool is all the records that suit the same keys."""

    def __init__(self, pools: list[tuple[list[int], list[int]]]) -> None:
        self.held: list[dict[int, list[int]]] = [defaultdict(list) for _ in pools]
        self._free = [records[::-1] for _, records in pools]
        self._pools_of: dict[int, list[int]] = defaultdict(list)
        for pool, (keys, _) in enumerate(pools):
            for key in keys:
                self._pools_of[key].append(pool)

    def take_one(self, first: int) -> bool:
        """Give a key one more record, moving other keys to other pools if need be. Return False if there is no way."""
        gives_way: dict[int, tuple[int, int] | None] = {first: None}
        queue = deque([first])
        while queue:
            key = queue.popleft()
            for pool in self._pools_of[key]:
                if self._free[pool]:
                    self.held[pool][key].append(self._free[pool].pop())
                    self._pass_back(key, gives_way)
                    return True
                for holder, records in self.held[pool].items():
                    if records and holder not in gives_way:
                        gives_way[holder] = (key, pool)
                        queue.append(holder)
        return False

    def _pass_back(self, key: int, gives_way: dict[int, tuple[int, int] | None]) -> None:
        while step := gives_way[key]:
            taker, pool = step
            self.held[pool][taker].append(self.held[pool][key].pop())
            key = taker
