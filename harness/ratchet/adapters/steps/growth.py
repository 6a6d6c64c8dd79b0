"""Bounds what a step that multiplies rows may give: in each batch, for each source row, and in all."""

from collections.abc import Callable, Iterator

import polars as pl

from ratchet.adapters.steps.base import Batches
from ratchet.adapters.steps.context import StepContext
from ratchet.adapters.steps.lineage import ROWS
from ratchet.readers import ROW
from ratchet.readers.table import BATCH_ROWS

BATCH_CELLS = 2_000_000
MAX_ROWS_FROM_ONE = 100_000
"""One source row may become this many rows, through all of the steps together."""
FREE_ROWS = 1_000_000
MAX_MEAN_GROWTH = 5_000
"""A table may have FREE_ROWS, and for each source row this many more, or one for each column of a wider file."""

_NEXT_STEP = "check its options, and that the steps do not multiply each other's rows"


def batch_height(width: int, batch: pl.DataFrame | None = None) -> int:
    """Return how many rows of `width` columns go in a batch, if they carry the source rows of rows of `batch`."""
    if batch is not None and ROWS in batch:
        width += batch.select(pl.col(ROWS).list.len().max()).item()
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, width)))


def repeated(rows: pl.DataFrame, counts: pl.Series, added_columns: int) -> Iterator[tuple[int, pl.DataFrame]]:
    """Repeat each row `counts` times. Yield the result in bounded pieces, each with the position of its first row."""
    ends = counts.cast(pl.Int64).cum_sum()
    height = batch_height(rows.width + added_columns, rows)
    for start in range(0, ends[-1], height):
        positions = pl.int_range(start, min(start + height, ends[-1]), eager=True)
        yield start, rows[ends.search_sorted(positions, side="right")]


class GrowthLimit:
    """Watches one pass over what one step gives. It judges row by row, so the cut into batches has no say."""

    def __init__(self, context: StepContext, source_columns: int) -> None:
        self._context = context
        self._mean_growth = max(MAX_MEAN_GROWTH, source_columns)
        self._height = 0
        self._last_row = 0
        self._rows_from_last = 0

    def watch(self, batches: Batches, merged_rows: Callable[[], int]) -> Batches:
        """Pass the batches on. A merged row has no one source row, so all of the `merged_rows` vouch for it."""
        for batch in batches:
            if ROWS in batch:
                self._check_total(pl.repeat(merged_rows(), batch.height, dtype=pl.Int64, eager=True))
            else:
                self._check_each(batch[ROW])
                self._check_total(batch[ROW])
            yield batch

    def _check_each(self, rows: pl.Series) -> None:
        runs = rows.rle().struct.unnest()
        lengths = runs["len"].cast(pl.Int64)
        if rows[0] == self._last_row:
            lengths[0] += self._rows_from_last
        self._last_row = rows[-1]
        self._rows_from_last = lengths[-1]
        too_many = runs["value"].filter(lengths > MAX_ROWS_FROM_ONE)
        if len(too_many):
            raise self._context.error(
                f"source row {too_many[0]} would become more than {MAX_ROWS_FROM_ONE:,} rows, which is the limit",
                _NEXT_STEP,
            )

    def _check_total(self, rows_read: pl.Series) -> None:
        heights = pl.int_range(1, len(rows_read) + 1, eager=True) + self._height
        self._height += len(rows_read)
        if (heights > rows_read * self._mean_growth + FREE_ROWS).any():
            raise self._context.error(
                f"it would give more than {FREE_ROWS:,} rows and {self._mean_growth:,} for each source row, "
                "which is the limit",
                _NEXT_STEP,
            )
