"""The columns by which each row knows the source rows that it came from."""

from collections.abc import Iterable

import polars as pl

from ratchet.readers import ROW

ROWS = "\0rows"
"""The column of all of a row's source rows, as a sorted list. A table has it only after a step that merges rows."""
UNMATCHED = "\0unmatched"
"""The column in which a join marks the rows that it did not match. It is counted, and goes no further."""

MAX_NAMED_ROWS = 5


def lineage_of(batch: pl.DataFrame) -> list[str]:
    """Return the names of the batch's columns of source rows."""
    return [ROW, ROWS] if ROWS in batch else [ROW]


def carried(batch: pl.DataFrame, keys: Iterable[str]) -> pl.DataFrame:
    """Return those of `keys` that the batch has, and then its columns of source rows."""
    present = set(batch.columns)
    names = [*(key for key in keys if key in present), *lineage_of(batch)]
    return batch if batch.columns == names else pl.DataFrame([batch.get_column(name) for name in names])


def source_rows(batch: pl.DataFrame) -> pl.Series:
    """Return the source rows of all of the batch's rows, with repeats."""
    return batch[ROWS].explode() if ROWS in batch else batch[ROW]


def merged_lineage(batch: pl.DataFrame, group: str) -> pl.DataFrame:
    """Return ROW and ROWS for each value of the column `group`, in ascending order of that column."""
    pairs = batch.select(group, ROWS).explode(ROWS) if ROWS in batch else batch.select(group, pl.col(ROW).alias(ROWS))
    merged = pairs.unique().sort(group, ROWS).group_by(group, maintain_order=True).agg(ROWS)
    return merged.select(pl.col(ROWS).list.first().alias(ROW), ROWS)


def name_rows(rows: pl.Series) -> str:
    """Return a phrase such as "source rows 2, 5 and 9", which names the first few."""
    distinct = rows.unique().sort()
    words = [str(row) for row in distinct.head(MAX_NAMED_ROWS)]
    if len(distinct) > MAX_NAMED_ROWS:
        words.append(f"{len(distinct) - MAX_NAMED_ROWS:,} more")
    if len(words) == 1:
        return f"source row {words[0]}"
    return f"source rows {', '.join(words[:-1])} and {words[-1]}"
