"""Brings together the rows that share a key, wherever they are. Of a large file, only the keys stay in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from ratchet.readers.table import BATCH_ROWS
from ratchet.workspace.scratch import scratch_folder

GROUP = "\0group"
"""The column of group numbers, counted from 1 in the order of each group's first row."""
MAX_CELLS_IN_MEMORY = 4_000_000
_BATCH = "\0batch"


def in_groups(batches: Iterable[pl.DataFrame], keys: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Yield batches of whole groups, sorted by GROUP and else in order. A row with a null in its key stands alone."""
    remaining = iter(batches)
    held = []
    cells = 0
    for batch in remaining:
        held.append(batch)
        cells += batch.height * batch.width
        if cells > MAX_CELLS_IN_MEMORY:
            with scratch_folder() as folder:
                yield from _through_disk(chain(held, remaining), keys, folder)
            return
    if held:
        rows = pl.concat(held)
        groups = _number_groups(pl.DataFrame([rows[key] for key in keys]))
        placed = rows.hstack([groups, _batch_numbers(groups)]).sort(GROUP, maintain_order=True)
        yield from placed.partition_by(_BATCH, include_key=False)


def _through_disk(batches: Iterable[pl.DataFrame], keys: Sequence[str], folder: Path) -> Iterator[pl.DataFrame]:
    """Store the rows, number their groups, and deal them out to a file for each batch that will be yielded."""
    stored: list[Path] = []
    for batch in batches:
        stored.append(folder / f"{len(stored)}.arrow")
        batch.write_ipc(stored[-1])
    key_columns = pl.scan_ipc(stored, glob=False).select(pl.selectors.by_name(keys)).collect()
    groups = _number_groups(key_columns)
    del key_columns
    places = pl.DataFrame([groups, _batch_numbers(groups)])

    pieces: dict[int, list[Path]] = defaultdict(list)
    start = 0
    for path in stored:
        batch = _take(path)
        placed = batch.hstack(places.slice(start, batch.height))
        start += batch.height
        for (number,), piece in placed.partition_by(_BATCH, as_dict=True, include_key=False).items():
            pieces[number].append(folder / f"{path.stem}-{number}.arrow")
            piece.write_ipc(pieces[number][-1])
    for number in sorted(pieces):
        yield pl.concat(map(_take, pieces[number])).sort(GROUP, maintain_order=True)


def _take(path: Path) -> pl.DataFrame:
    frame = pl.read_ipc(path.read_bytes())
    path.unlink()
    return frame


def _number_groups(keys: pl.DataFrame) -> pl.Series:
    # A key may have any name, and polars takes some for patterns.
    names = [f"key {position}" for position in range(keys.width)]
    keys.columns = names
    position = pl.col("position")
    lacks_key = pl.any_horizontal(pl.col(names).is_null())
    firsts = keys.with_row_index("position").select(
        position, first=pl.when(lacks_key).then(position).otherwise(position.min().over(names))
    )
    number_at_first = (pl.col("first") == position).cum_sum()
    return firsts.select(number_at_first.gather(pl.col("first")).cast(pl.Int64).alias(GROUP)).to_series()


def _batch_numbers(groups: pl.Series) -> pl.Series:
    """Give each row a batch, so that a batch has about as many rows as a reader's, and no group is cut."""
    sizes = groups.unique_counts()
    rows_before = sizes.cum_sum() - sizes
    return (rows_before // BATCH_ROWS).gather(groups - 1).alias(_BATCH)
